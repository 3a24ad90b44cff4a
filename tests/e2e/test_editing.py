"""Changing a map: uploads, places, landmarks and its frame."""

import shutil
import threading

import numpy as np
import pytest

import wayfix
from support.streams import LEARN, RawStream, channel_to, frame_of
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import LandmarkReport


def point(position):
    return np.array([position.get(axis, 0) for axis in "xyz"])


def learn(site, recording, *options):
    site.run("localize", "site", recording.folder, "--landmarks", "learn", "--use-poses", *options)
    return site.landmarks()


def test_a_cut_upload_stores_nothing_and_sending_again_adds_nothing_twice(start_server, survey):
    server = start_server()
    server.run("maps", "create", "site")
    stub = MapServiceStub(channel_to(server))

    def upload(count, then=lambda: None):
        yield maps.AddViewsRequest(start={"map": "site", "recording": "walk"})
        for i in range(count):
            yield maps.AddViewsRequest(view={"frame": frame_of(survey, i), "place": "hall"})
        then()

    sent, cut = threading.Event(), threading.Event()
    call = stub.AddViews.future(upload(9, lambda: sent.set() or cut.wait()))
    sent.wait()
    call.cancel()
    cut.set()
    assert stub.AddViews(upload(6)).added == 6
    assert stub.AddViews(upload(12)) == maps.AddViewsResponse(added=6, unchanged=6, pass_ids=[1])
    assert [each["views"] for each in server.json("maps", "show", "site")[0]["passes"]] == [12]


def test_a_stream_that_is_sent_again_adds_nothing_twice(site, survey):
    def send():
        with RawStream(channel_to(site), robot="cart", landmarks=LEARN) as stream:
            return [stream.ask(frame_of(survey, i)) for i in range(12)]

    def boxes(result, event):
        return [mark.box for mark in result.landmarks if mark.event == event]

    def overlap(a, b):
        across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
        down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
        return max(across, 0) * max(down, 0) / (a.width * a.height)

    first, again = send(), send()
    assert len(site.landmarks()) > 3
    for before, after in zip(first, again, strict=True):
        for box in boxes(before, LandmarkReport.EVENT_ADDED):
            assert any(
                overlap(box, seen) > 0.8 for seen in boxes(after, LandmarkReport.EVENT_RECOGNIZED)
            )
            assert all(overlap(new, box) < 0.6 for new in boxes(after, LandmarkReport.EVENT_ADDED))


def test_relabelling_replaces_the_places_and_keeps_their_landmarks(start_server, survey, tmp_path):
    site = start_server()
    shutil.copytree(survey.folder / "rgb", tmp_path / "walk")
    site.run("train", "site", tmp_path / "walk", "--segments", 3)
    before = learn(site, survey)
    (tmp_path / "labels.csv").write_text(
        "frame,place\n" + "".join(f"{p.name},hall\n" for p in survey.paths)
    )
    site.run("train", "site", tmp_path / "walk", "--labels", tmp_path / "labels.csv")
    assert (site.summary()["places"], site.summary()["views"]) == (1, len(survey.paths))
    assert site.landmarks().keys() == before.keys()
    assert {mark.get("place") for mark in learn(site, survey).values()} <= {"hall", ""}
    assert site.landmarks("--place", "hall")


def test_renaming_merging_and_removing_places_lose_no_landmark(site, survey):
    before = learn(site, survey)
    first, second, third, _ = dict.fromkeys(survey.places)
    site.run("maps", "rename", "site", first, "café")
    site.run("maps", "merge", "site", second, "--into", "café")
    site.run("maps", "remove", "site", "--place", third, "--yes")
    fates = {first: "café", second: "café", third: ""}
    assert {id: mark.get("place") for id, mark in site.landmarks().items()} == {
        id: fates.get(mark["place"], mark["place"]) for id, mark in before.items()
    }
    results = site.json("localize", "site", survey.folder, "--use-poses")
    in_second = [r for r, place in zip(results, survey.places, strict=True) if place == second]
    assert np.mean([r.get("place") == "café" for r in in_second]) > 0.8
    assert not any(r.get("contradicts_pose_belief") for r in in_second)
    assert third not in str(results)


def test_realigning_moves_views_outlines_and_landmarks_together(site, survey):
    def state():
        places = site.json("maps", "show", "site")[0]["topology"]["places"]
        with wayfix.Client(site.address) as client:
            pose = client.localize("site", survey.paths[9].read_bytes(), camera=survey.camera).pose
        points = [mark["position"] for mark in site.landmarks().values() if "position" in mark]
        points += [corner for place in places for corner in place["outline"]]
        return np.array([*map(point, points), wayfix.pose_matrix(pose)[:3, 3]])

    learn(site, survey)
    x, y, z = state().T
    site.run("maps", "realign", "site", "--x", 10, "--y", 0, "--yaw", 90)
    assert state() == pytest.approx(np.stack([10 - y, x, z], axis=1), abs=0.02)
    assert not site.summary().get("needs_training")
    assert "no earlier model" in site.refusal("maps", "rollback", "site")


def test_one_robots_additions_since_a_time_can_be_deleted(site, survey):
    def visit(robot, frames):
        with RawStream(channel_to(site), robot=robot, landmarks=LEARN) as stream:
            for i in frames:
                stream.ask(frame_of(survey, i))
        return site.landmarks()

    early = visit("cart", range(20))
    others = visit("tug", range(20, 40))
    late = [mark for id, mark in visit("cart", range(40, 60)).items() if id not in others]
    since = min(mark["added_time"] for mark in late)
    site.run("landmarks", "delete", "site", "--robot", "cart", "--since", since, "--yes")
    assert early.keys() < others.keys() == site.landmarks().keys()


def test_a_rollback_reaches_an_open_stream(site, survey):
    with RawStream(channel_to(site)) as stream:
        site.run("train", "site", "--recipe", "paper")
        assert stream.ask(frame_of(survey, 3)).model_version == 2
        site.run("maps", "rollback", "site")
        result = stream.ask(frame_of(survey, 4))
    assert (result.model_version, result.place) == (1, survey.places[4])
    assert site.summary()["previous_model_version"] == "2"
