"""Training checks a survey against its pictures, and the option that it names mends the map."""

import json
import re
import shutil

import numpy as np
import pytest

import wayfix
from wayfix.geometry import inverse
from wayfix.v1.map_pb2 import PassGeometry


def copy_of(recording, folder, edit_rows=lambda rows: rows):
    shutil.copytree(recording.folder, folder)
    np.savetxt(folder / "poses.txt", edit_rows(np.loadtxt(folder / "poses.txt")), "%.6f")
    return folder


def w_first(rows):
    return rows[:, [0, 1, 2, 3, 7, 4, 5, 6]]


def three_frames_late(rows):
    rows[3:, 1:] = rows[:-3, 1:].copy()
    return rows


def geometry(server):
    return server.json("maps", "show", "site")[0]["geometry"]


def errors_m(server, drive):
    results = server.json("localize", "site", drive.folder)
    return [
        np.linalg.norm([result["pose"]["position"].get(axis, 0) for axis in "xyz"] - pose[:3, 3])
        for result, pose in zip(results, drive.poses, strict=True)
        if "pose" in result
    ]


@pytest.mark.parametrize(
    ("edit_rows", "slip", "option"),
    [
        (w_first, [], r"--quaternion-order wxyz"),
        (three_frames_late, [], r"--time-offset 1\.\d\d"),
        (np.copy, ["--range-unit", 0.005], None),
    ],
)
def test_contradicted_recording_gives_no_pose_until_it_is_sent_as_advised(
    start_server, survey, drive, tmp_path, edit_rows, slip, option
):
    server = start_server()
    folder = copy_of(survey, tmp_path / "monday", edit_rows)

    refusal = server.refusal("train", "site", folder, *slip)

    assert "monday contradicts its pictures" in refusal
    assert geometry(server)["passes"][0]["fit"] == "FIT_CONTRADICTED"
    assert geometry(server)["share_giving_pose"] == 0
    assert server.summary()["views"] == len(survey.paths)
    assert errors_m(server, drive) == []

    if option is None:
        assert "5 times what its poses imply" in refusal and "try without them" in refusal
    server.run("train", "site", folder, *(re.search(option, refusal)[0].split() if option else []))

    (mended,) = geometry(server)["passes"]
    assert (mended["fit"], mended["views"]) == ("FIT_CONSISTENT", len(survey.paths))
    assert geometry(server)["share_giving_pose"] > 0.8
    assert np.median(errors_m(server, drive)) < 0.05


def test_contradicted_recording_fails_no_later_command(start_server, survey, drive, tmp_path):
    server = start_server()
    wrong = copy_of(survey, tmp_path / "may" / "lap", w_first)
    failed = server.attempt("train", "site", wrong, "--json")
    assert failed.returncode == 1
    assert "wxyz" in json.loads(failed.stdout)["report"]["geometry"]["passes"][0]["finding"]

    server.run("train", "site")
    report = server.run("train", "site", copy_of(drive, tmp_path / "june" / "lap"))

    for text in (report, server.run("maps", "show", "site")):
        assert re.search(r"\n[34]\d% of the map can give a pose", text) and "wxyz" in text


def test_map_says_what_its_views_lack(start_server, survey, tmp_path):
    folder = copy_of(survey, tmp_path / "monday")
    (folder / "poses.txt").unlink()
    (folder / "odometry.txt").unlink()
    shutil.rmtree(folder / "depth")

    report = start_server().run("train", "site", folder, "--every", 4)

    assert "0% of the map can give a pose" in report
    assert re.search(r"monday: \d+ views have no pose", report)
    assert "pictures alone have no scale" in report


def test_report_names_poses_outside_the_grid(start_server, building, survey, tmp_path):
    folder = copy_of(survey, tmp_path / "monday", lambda rows: rows + 500 * np.eye(8)[1])
    arguments = ("--topology", building / "map.yaml", "--every", 4)

    assert "outside the grid" in start_server().run("train", "site", folder, *arguments)


def test_python_client_finds_the_contradiction_in_the_report(start_server, survey):
    views = [
        wayfix.View(path.read_bytes(), place, inverse(pose))
        for path, place, pose in zip(survey.paths, survey.places, survey.poses, strict=True)
    ]
    with wayfix.Client(start_server().address) as client:
        upload = client.add_views("site", views, recording="monday", camera=survey.camera)
        (checked,) = client.train("site").geometry.passes

    assert list(upload.pass_ids) == [checked.pass_id] and checked.recording == "monday"
    assert checked.fit == PassGeometry.FIT_CONTRADICTED and "inverted" in checked.finding
