import os
import subprocess
import sys

import grpc
import numpy as np
import pytest

import wayfix
from support.programs import free_port, wait_until
from support.proxy import StallingProxy
from wayfix import Frame, Status, View
from wayfix.geometry import separation
from wayfix.streaming import Trail
from wayfix.v1.result_pb2 import Candidate, LandmarkReport


def share_right(results, recording):
    return np.mean([r.place == place for r, place in zip(results, recording.places, strict=True)])


def test_one_frame_is_localized_in_any_form(client, survey):
    bgr = survey.image(28)
    forms = [
        bgr,
        survey.paths[28].read_bytes(),
        Frame(bgr[..., ::-1], encoding="rgb8"),
        bgr[..., 1].astype(np.uint16) * 16,
    ]

    assert [client.localize("site", form).place for form in forms] == [survey.places[28]] * 4


def test_calibrated_frame_gets_its_pose(client, drive):
    errors = []
    for index in range(4, len(drive.paths), 6):
        result = client.localize("site", drive.image(index), camera=drive.camera)
        if result.HasField("pose"):
            errors.append(separation(wayfix.pose_matrix(result.pose), drive.poses[index])[0])

    assert len(errors) >= 3
    assert np.median(errors) < 0.1


def test_stream_answers_every_frame_in_order_and_a_bad_one_stops_nothing(client, drive):
    frames = [
        Frame(p.read_bytes(), source=p.name, time_ns=i * 5 * 10**8)
        for i, p in enumerate(drive.paths)
    ]

    bad, *results = client.stream("site", [b"", *frames], robot="Zoë 1/2", landmarks="off")

    assert bad.status == Status.STATUS_BAD_FRAME and bad.reason
    assert [result.source for result in results] == [path.name for path in drive.paths]
    assert results[3].capture_time.ToNanoseconds() == 1_500_000_000
    assert share_right(results, drive) > 0.7


def test_stream_loses_nothing_when_the_server_is_killed(server, drive):
    results = []
    with wayfix.Client(server.address, patience_s=60) as client:
        for result in client.stream("site", map(drive.image, range(30)), landmarks="off"):
            results.append(result)
            if len(results) == 10:
                server.crash_and_restart()

    assert [result.sequence for result in results] == list(range(30))


def test_learned_landmarks_are_recognised(client, survey):
    client.create_map("bare")
    frames = [Frame(survey.image(i), depth=survey.depth_mm(i) / 1000) for i in range(0, 30, 3)]

    def reported(mode, event):
        results = client.stream("bare", frames, landmarks=mode)
        return {seen.id for result in results for seen in result.landmarks if seen.event == event}

    added = reported("learn", LandmarkReport.EVENT_ADDED)

    assert len(added & reported("recognize", LandmarkReport.EVENT_RECOGNIZED)) >= 3


def test_training_reports_progress_and_a_repeated_upload_adds_nothing(client, survey):
    views = [View(survey.image(i), survey.places[i]) for i in range(0, 30, 3)] + [View(b"?", "x")]
    progress = []

    first = client.add_views("small", views, recording="few")
    again = client.add_views("small", views, recording="few")
    report = client.train("small", recipe="paper", on_progress=progress.append)

    assert (first.added, again.added, first.rejected[0].source) == (10, 0, "few/10")
    assert (report.views, report.model_version) == (10, 1)
    assert progress[-1].report == report
    assert "small" in [summary.name for summary in client.list_maps()]


def test_training_starts_again_after_a_crash_and_keeps_the_recipe(start_server, survey):
    server = start_server()
    crashes = [server.crash_and_restart]
    with wayfix.Client(server.address, patience_s=60) as client:
        client.add_views("site", list(survey.views())[:30:3], recording="few")
        client.train("site", recipe="paper")
        client.add_views("site", survey.views(), recording="all")

        report = client.train("site", on_progress=lambda _: crashes and crashes.pop()())

        assert (report.views, crashes) == (len(survey.paths), [])
    assert server.summary()["recipe"] == "RECIPE_PAPER"


def test_callers_mistake_in_an_upload_reaches_the_caller(client):
    with pytest.raises(TypeError, match="not NoneType"):
        client.add_views("mistaken", [View(None, "hall")], recording="r")


def test_unknown_map_is_an_error_that_names_it(client, survey):
    image = survey.image(0)
    for call in (
        lambda: client.localize("nowhere", image),
        lambda: list(client.stream("nowhere", [image])),
        lambda: client.train("nowhere"),
    ):
        with pytest.raises(wayfix.WayfixError, match="nowhere") as raised:
            call()
        assert raised.value.code == grpc.StatusCode.NOT_FOUND


def test_absent_server_is_an_error_once_patience_runs_out():
    address = f"127.0.0.1:{free_port()}"

    with pytest.raises(wayfix.WayfixError, match=address):
        wayfix.Client(address, patience_s=0.2).list_maps()


def test_names_go_to_the_systems_resolver_and_calls_past_any_proxy(server):
    program = f"import wayfix; print(wayfix.Client('localhost:{server.port}').list_maps()[0].name)"
    environment = {name: value for name, value in os.environ.items() if "GRPC" not in name}
    environment |= {"GRPC_VERBOSITY": "debug", "https_proxy": f"http://127.0.0.1:{free_port()}"}
    environment |= {"no_proxy": "", "GRPC_TRACE": "dns_resolver"}

    ended = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)

    assert ended.returncode == 0, ended.stderr
    # Only the system's resolver writes to this trace.
    assert b"starting resolution" in ended.stderr


def keep_submitting(stream, image, results):
    """Until a frame submitted from now on is localized."""
    first = stream.submit(image)
    wait_until(
        lambda: stream.submit(image) and any(r.sequence >= first and r.place for r in results)
    )


def test_live_stream_outlives_a_stall_and_a_crash(server, survey):
    results = []
    image = survey.image(28)
    with StallingProxy(server.port) as proxy:
        client = wayfix.Client(proxy.address)
        with client.live("site", results.append, robot="r", landmarks="off") as stream:
            keep_submitting(stream, image, results)
            proxy.stall()
            keep_submitting(stream, image, results)
    with wayfix.Client(server.address).live("site", results.append, landmarks="off") as stream:
        results.clear()
        keep_submitting(stream, image, results)
        server.crash_and_restart()
        keep_submitting(stream, image, results)

    assert results[-1].place == survey.places[28]


def test_burst_of_live_frames_is_cut_down_to_the_newest(client, survey):
    results = []
    jpeg = survey.paths[0].read_bytes()
    with client.live("site", results.append, max_age_s=60) as stream:
        last = [stream.submit(jpeg) for _ in range(300)][-1]
        wait_until(lambda: results and results[-1].sequence == last)

    assert len(results) < 150


def test_live_stream_raises_what_reconnecting_cannot_mend(client, survey):
    with (
        client.live("nowhere", print) as stream,
        pytest.raises(wayfix.WayfixError, match="nowhere"),
    ):
        wait_until(lambda: stream.submit(survey.image(0)) < 0)


def test_resumed_stream_is_half_as_sure_after_ten_seconds(monkeypatch):
    clock = iter([100, 110])
    monkeypatch.setattr("wayfix.streaming.time.monotonic", lambda: next(clock, 110))
    trail = Trail()

    trail.note(wayfix.Result(candidates=[Candidate(place="hall", view_id=7, probability=0.8)]))

    (place,) = trail.pose_belief().places.places
    assert (place.place, place.view_id, place.weight) == ("hall", 7, 0.4)
