"""Landmarks that users make and name, through the command line and the Python client."""

import asyncio
import re

import cv2
import grpc
import numpy as np
import pytest

import wayfix
import wayfix.aio
from support.landmarks import learn, positions
from support.recordings import BODY_FROM_OPTICAL

FRAMES = range(12)


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def drive(server, survey, frames, *, depth=True, hidden=None, landmarks="recognize"):
    """`hidden` maps a frame's index to a box that is painted over."""

    def frame(i):
        image = survey.image(i)
        if hidden:
            x, y, width, height = hidden[i]
            noise = np.random.default_rng(i).integers(
                0, 256, (height // 4, width // 4, 3), np.uint8
            )
            image[y : y + height, x : x + width] = cv2.resize(noise, (width, height))
        return wayfix.Frame(image, depth=survey.depth_mm(i) if depth else None)

    camera = wayfix.camera(survey.matrix, (320, 240), base_from_camera=BODY_FROM_OPTICAL)
    with wayfix.Client(server.address) as client:
        return list(
            client.stream("site", map(frame, frames), cameras=[camera], landmarks=landmarks)
        )


def box_of(report):
    return report.box.x, report.box.y, report.box.width, report.box.height


@pytest.fixture
def thing(start_server, survey):
    """The frame, box and position of the landmark that learning recognises most often."""
    server = start_server()
    server.run("maps", "create", "site")
    results = learn(server, survey, FRAMES)
    marks = server.landmarks()
    id = max(positions(server), key=lambda id: marks[id]["sightings"])
    index, report = next(
        (i, report) for i, r in enumerate(results) for report in r.landmarks if report.id == int(id)
    )
    return index, box_of(report), positions(server)[id]


def add_dock(site, survey, thing):
    index, box, _ = thing
    view, corners = survey.paths[index].name, ",".join(map(str, box))
    return site.json("landmarks", "add", "site", "dock 3", "--view", view, "--box", corners)[0]


def test_a_box_in_a_view_is_reported_by_name_with_its_offset(site, survey, thing):
    index, _, position = thing
    dock = add_dock(site, survey, thing)
    assert np.linalg.norm(positions(site)[dock["id"]] - position) < 0.1

    for depth in (True, False):
        frames = range(index, index + 3)
        for i, result in zip(frames, drive(site, survey, frames, depth=depth), strict=True):
            (report,) = result.landmarks
            expected = BODY_FROM_OPTICAL @ np.linalg.inv(survey.poses[i]) @ [*position, 1]
            assert (report.name, report.moved) == ("dock 3", False)
            assert np.linalg.norm(xyz(report.position_in_base) - expected[:3]) < 0.15
    assert re.search(r'"dock 3" \d+\.\d\d m away', site.run("localize", "site", survey.folder))


def test_a_named_landmark_goes_missing_and_survives_a_restart_and_an_export(
    site, survey, thing, tmp_path
):
    add_dock(site, survey, thing)
    seen = drive(site, survey, FRAMES)
    hidden = {i: box_of(r.landmarks[0]) for i, r in enumerate(seen) if r.landmarks}
    for _ in range(3):
        drive(site, survey, hidden, hidden=hidden, landmarks="learn")
    site.run("landmarks", "delete", "site", "--since", "1h", "--yes")
    site.crash_and_restart()
    site.run("maps", "export", "site", tmp_path / "site.wayfix")
    site.run("maps", "import", "copy", tmp_path / "site.wayfix")

    (line,) = [line for line in site.run("maps", "show", "copy").splitlines() if "dock 3" in line]
    assert line.split()[-1] == "missing"
    assert site.metrics()['wayfix_named_landmarks{map="site",condition="missing"}'] == 1
    drive(site, survey, hidden, landmarks="learn")
    assert site.metrics()['wayfix_named_landmarks{map="site",condition="present"}'] == 1


def test_names_are_unique_and_can_be_changed_and_taken_away(start_server, survey):
    server = start_server()
    server.run("maps", "create", "site")
    learn(server, survey, FRAMES)
    first, second, *_ = positions(server)
    server.run("landmarks", "name", "site", first, "lift B")
    assert "already called" in server.refusal("landmarks", "name", "site", second, "lift B")

    async def rename():
        async with wayfix.aio.AsyncClient(server.address) as client:
            return await client.name_landmark("site", int(first), "lift C", accept_move=True)

    assert not asyncio.run(rename()).HasField("position")
    with wayfix.Client(server.address) as client:
        client.name_landmark("site", int(second), "lift B")
        named = client.describe_map("site").named_landmarks
        assert {mark.name for mark in named} == {"lift B", "lift C"}
        client.name_landmark("site", int(first), "")
        assert client.delete_landmarks("site", ids=[int(second)]) == 1
        assert not client.describe_map("site").named_landmarks


def test_a_bad_view_or_box_is_refused_with_its_cause(site, survey, tmp_path):
    site.run("landmarks", "view", "site", survey.paths[0].name, tmp_path / "view.jpg")
    assert cv2.imread(str(tmp_path / "view.jpg")).shape == (240, 320, 3)
    add = ("landmarks", "add", "site", "dock", "--view")
    assert "has no view" in site.refusal(*add, "nowhere.jpg", "--box", "0,0,50,50")
    dropped = survey.paths[0].stem + "a.jpg"
    assert survey.paths[1].name in site.refusal(*add, dropped, "--box", "0,0,50,50")
    assert "320 x 240" in site.refusal(*add, "1", "--box", "300,0,50,50")
    with wayfix.Client(site.address) as client:
        with pytest.raises(wayfix.WayfixError, match="must hold at least") as refusal:
            client.add_landmark("site", "dock", view_id=1, box=(0, 0, 4, 4))
        assert refusal.value.code == grpc.StatusCode.INVALID_ARGUMENT
        assert not client.list_landmarks("site")
