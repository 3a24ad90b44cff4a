"""The main job, on a real server with a real RocksDB."""

import json
import math

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import wayfix
from support.programs import run
from support.streams import LEARN, RawStream, channel_to, ending_of, frame_of
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.frame_pb2 import Frame, Image, PoseBelief
from wayfix.v1.localization_service_pb2 import PACING_BATCH
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import STATUS_BAD_FRAME, STATUS_LOCALIZED, Weights


def marks(results, event):
    return [m for result in results for m in result.get("landmarks", []) if m["event"] == event]


def test_two_robots_learn_at_once_and_a_restart_keeps_their_landmarks(site, survey, drive):
    robots = [
        site.spawn(
            "localize", "site", each.folder, "--landmarks", "learn", "--json", "--robot", name
        )
        for name, each in {"first": survey, "second": drive}.items()
    ]
    passes = [
        [json.loads(line) for line in robot.communicate()[0].splitlines()] for robot in robots
    ]
    for results, recording in zip(passes, (survey, drive), strict=True):
        assert len(results) == len(recording.paths)
        assert all(result["votes"] for result in results)
        assert (
            np.mean([r.get("place") == p for r, p in zip(results, recording.places, strict=True)])
            > 0.8
        )
    stored = site.landmarks()
    added = [mark["id"] for results in passes for mark in marks(results, "EVENT_ADDED")]
    assert sorted(added) == sorted(site.landmarks("--all"))
    assert len({json.dumps(mark["weights"]) for mark in stored.values()}) > 10

    site.stop()
    site.start()
    seen = marks(site.json("localize", "site", survey.folder), "EVENT_RECOGNIZED")
    assert len({mark["id"] for mark in seen}) > len(stored) / 2
    for mark in seen:
        assert Weights(**mark["weights"]) == Weights(**stored[mark["id"]]["weights"])
    assert site.landmarks() == stored
    assert site.metrics()['wayfix_landmark_events_total{event="recognized",map="site"}'] == len(
        seen
    )


def test_a_bad_frame_gets_its_cause_in_order_and_the_stream_goes_on(site, survey):
    good = frame_of(survey, 5)
    lost = PoseBelief(gaussian={"pose": {"position": {"x": math.nan}}})
    small = {
        "kind": "KIND_DEPTH",
        "unit": 1,
        "image": Image(encoding="mono8", data=b"1", width=1, height=1),
    }
    bad = {
        "is empty": Frame(),
        "cut short": Frame(image={"data": good.image.data[:900]}),
        "the raw buffer has 3 bytes": Frame(
            image={"encoding": "rgb8", "data": b"abc", "width": 9, "height": 9}
        ),
        "it is 1x1, but the image is 320x240": Frame(image=good.image, range=small),
        "the pose belief: the position is (nan": Frame(image=good.image, pose_belief=lost),
        "base_from_camera": Frame(image=good.image, pose_belief={"gaussian": {}}),
        "no camera 'rear'": Frame(image=good.image, camera="rear"),
    }
    with RawStream(channel_to(site), pacing=PACING_BATCH, landmarks=LEARN) as stream:
        for sequence, frame in enumerate(bad.values()):
            frame.sequence = sequence
            stream.send(frame)
        for sequence, cause in enumerate(bad):
            result = stream.receive()
            assert (result.sequence, result.status) == (sequence, STATUS_BAD_FRAME)
            assert cause in result.reason
        assert not site.landmarks()
        result = stream.ask(frame_of(survey, 5, source="cart/5", capture_time={"seconds": 7}))
    assert (result.status, result.source, result.capture_time.seconds) == (
        STATUS_LOCALIZED,
        "cart/5",
        7,
    )


@pytest.mark.parametrize(
    ("start", "code", "cause"),
    [
        ({"map": "nowhere"}, grpc.StatusCode.NOT_FOUND, "no map 'nowhere'"),
        ({"parameters": {"speed": "9"}}, grpc.StatusCode.INVALID_ARGUMENT, "no parameter 'speed'"),
        ({"cameras": [{}, {}]}, grpc.StatusCode.INVALID_ARGUMENT, "two cameras"),
    ],
)
def test_a_bad_start_ends_the_call_with_its_cause(site, start, code, cause):
    ending = ending_of(lambda: RawStream(channel_to(site), **start))
    assert ending[0] == code
    assert cause in ending[1]


def test_the_pose_is_the_robots_base(site, survey):
    camera = wayfix.Camera(
        calibration=survey.camera.calibration, base_from_camera={"position": {"z": 2}}
    )
    with wayfix.Client(site.address) as client:
        result = client.localize("site", survey.paths[9].read_bytes(), camera=camera)
    base = survey.poses[9] @ [0, 0, -2, 1]
    assert wayfix.pose_matrix(result.pose)[:, 3] == pytest.approx(base, abs=0.1)
    assert len(result.pose_covariance) == 36


def test_unmapped_rooms_with_the_same_bricks_and_tiles_give_no_wrong_pose(start_server, tmp_path):
    server = start_server()
    size = ["--image-width", 480, "--image-height", 360]
    server.run("simulate", tmp_path / "site", "--wing", 2, "--passes", 1, *size)
    server.run("train", "site", tmp_path / "site" / "pass-1")
    results = server.json("localize", "site", tmp_path / "site" / "wing")
    errors_m = [
        np.linalg.norm([result["pose"]["position"].get(axis, 0) for axis in "xyz"] - truth[1:4])
        for result, truth in zip(results, np.loadtxt(tmp_path / "site/wing/poses.txt"), strict=True)
        if "pose" in result
    ]
    assert sum(result["status"] == "STATUS_UNKNOWN_PLACE" for result in results) > 10
    assert len(errors_m) > 30
    assert max(errors_m) < 0.5
    assert all(result["status"] == "STATUS_LOCALIZED" for result in results if "pose" in result)


def test_places_whose_views_have_stopped_matching_are_named(site, building, tmp_path):
    site.run("simulate", tmp_path / "refitted", "--places", 4, "--seed", 2, "--passes", 1)
    site.run("localize", "site", building / "pass-2", "--use-poses")
    assert "stopped matching" not in site.run("maps", "show", "site")
    site.crash_and_restart()
    site.run("localize", "site", tmp_path / "refitted" / "pass-1", "--use-poses")
    assert "stopped matching" in site.run("maps", "show", "site")


def test_listings_come_in_pages(site, survey):
    site.run("localize", "site", survey.folder, "--landmarks", "learn")
    site.run("landmarks", "delete", "site", *list(site.landmarks())[:9], "--yes")
    stub = MapServiceStub(channel_to(site))

    def pages(method, request, field):
        while True:
            page = method(request)
            yield from (str(item.id) for item in getattr(page, field))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    request = maps.ListLandmarksRequest(map="site", page_size=4, include_retired=True)
    assert list(pages(stub.ListLandmarks, request, "landmarks")) == list(site.landmarks("--all"))
    views = pages(stub.ListViews, maps.ListViewsRequest(map="site", page_size=7), "views")
    assert list(views) == [str(i + 1) for i in range(len(survey.paths))]


def test_health_and_reflection_are_on(start_server):
    channel = channel_to(start_server())
    health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING
    services = ProtoReflectionDescriptorDatabase(channel).get_services()
    assert {"wayfix.v1.LocalizationService", "wayfix.v1.MapService"} <= set(services)


def test_sigterm_ends_streams_and_a_training_cleanly(site, survey):
    with RawStream(channel_to(site), landmarks=LEARN) as stream:
        stream.ask(frame_of(survey, 0))
        request = maps.TrainRequest(map="site", tune=True, from_scratch=True)
        training = MapServiceStub(channel_to(site)).Train(request)
        next(training)
        site.stop()
        for call in (stream.call, training):
            assert ending_of(call) == (grpc.StatusCode.UNAVAILABLE, "the server is stopping")
    events = [json.loads(line)["event"] for line in site.log.read_text().splitlines()]
    assert events[-1] == "stopped"
    assert site.start().summary()["model_version"] == "1"


def test_a_cancelled_training_leaves_the_old_model(site):
    stub = MapServiceStub(channel_to(site))
    training = stub.Train(maps.TrainRequest(map="site", tune=True, from_scratch=True))
    next(training)
    training.cancel()
    watched = stub.WatchTraining(maps.MapRequest(map="site"))
    next(watched)
    site.run("maps", "cancel", "site")
    assert ending_of(watched)[0] == grpc.StatusCode.CANCELLED
    assert site.summary()["model_version"] == "1"


def test_a_second_server_names_the_folder_or_the_port_in_use(site, tmp_path):
    def refusal(data, listen="127.0.0.1:0", http="127.0.0.1:0"):
        return run("wayfix-server", "--data", data, "--listen", listen, "--http", http).stderr

    assert "is in use by another wayfix-server" in refusal(site.data)
    assert f"cannot listen on {site.address}" in refusal(tmp_path, listen=site.address)
    assert "cannot listen on" in refusal(tmp_path, http=f"127.0.0.1:{site.http_port}")


def test_a_configuration_file_sets_options_and_unknown_keys_are_errors(start_server, tmp_path):
    file = tmp_path / "server.yaml"
    file.write_bytes(b"\xef\xbb\xbf# Ours\r\nworkers: 3\r\n\r\nmutual_tls: false\r\n")
    assert start_server("--config", file).metrics()["wayfix_workers"] == 3
    assert start_server("--config", file, "--workers", 1).metrics()["wayfix_workers"] == 1
    file.write_text("workers: 3\nmax_steams: 9\n")
    assert (
        "line 2: 'max_steams' is not a setting"
        in run("wayfix-server", "check", "--config", file).stderr
    )
