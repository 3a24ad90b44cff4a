"""The heaviest clients that the limits allow, against a server with a cap on its memory."""

import itertools
import os
import zlib

import cv2
import grpc
import numpy as np
import pytest

from support import crowd
from support.programs import PROGRAMS, wait_until
from support.streams import RawStream, channel_to, ending_of, frame_of
from wayfix.v1 import localization_service_pb2 as api
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.frame_pb2 import Frame
from wayfix.v1.localization_service_pb2_grpc import LocalizationServiceStub
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import STATUS_BAD_FRAME, STATUS_LOCALIZED, STATUS_NO_MODEL, Result

EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED


def start_capped(start_server, megabytes):
    """An allocation past the cap fails. AddressSanitizer sets aside more than any cap allows."""
    caps = [] if "asan" in os.fspath(PROGRAMS) else [f"--data={megabytes * 10**6}"]
    # Stacks count against the cap whole, though little of each is ever touched.
    server = start_server("--workers", 8, wrapper=["prlimit", f"--stack={2 << 20}", *caps])
    server.run("maps", "create", "site")
    return server


@pytest.fixture
def capped(start_server):
    return start_capped(start_server, 2000)


def test_a_frame_full_of_empty_particles_is_a_bad_frame_and_its_stream_goes_on(capped, survey):
    channel = channel_to(capped)
    particles = crowd.frame_of_empty_particles(sequence=7, source="crowd")
    frames = [particles, frame_of(survey, 0).SerializeToString()]
    call = crowd.open_stream(channel, [crowd.field(2, frame) for frame in frames])
    bad, good = (response.result for response in call)
    assert good.status == STATUS_NO_MODEL

    single = channel.unary_unary(crowd.LOCALIZE_FRAME, response_deserializer=Result.FromString)
    for result in (bad, single(crowd.field(1, b"site") + crowd.field(2, particles))):
        assert (result.status, result.sequence, result.source) == (STATUS_BAD_FRAME, 7, "crowd")
        assert "the limit is 100000 (max_particles)" in result.reason


def test_no_other_list_is_expanded_before_it_is_judged(capped):
    channel = channel_to(capped)
    site = crowd.field(1, b"site")
    for method, request, culprit in [
        ("SetTopology", crowd.field(2, crowd.empty_elements(1, 63)), "Topology.places"),
        ("MergePlaces", crowd.empty_elements(2, 63), "MergePlacesRequest.places"),
        ("DeleteLandmarks", crowd.field(2, b"\x01" * (63 << 20)), "DeleteLandmarksRequest.ids"),
        ("DescribeMap", crowd.empty_elements(15, 63), "DescribeMapRequest"),
    ]:
        call = channel.unary_unary(f"/wayfix.v1.MapService/{method}").future(site + request)
        assert call.code() == EXHAUSTED
        assert f"{culprit} has too many elements" in call.details()

    cameras = crowd.field(1, site + crowd.empty_elements(3, 63))
    code, message = ending_of(channel.stream_stream(crowd.LOCALIZE)(iter([cameras])))
    assert (code, "StreamStart.cameras has too many" in message) == (EXHAUSTED, True)


def test_a_message_far_over_the_limit_is_refused_from_its_length(capped):
    channel = channel_to(capped)
    huge = bytes(129 << 20)
    refusal = (
        EXHAUSTED,
        f"the message has {len(huge)} bytes; the limit is {64 << 20} (max_message_bytes)",
    )
    assert ending_of(crowd.open_stream(channel, [huge])) == refusal
    assert ending_of(lambda: channel.unary_unary(crowd.LOCALIZE_FRAME)(huge)) == refusal


def test_small_files_of_huge_images_are_all_answered(capped):
    channel = channel_to(capped)
    frame = crowd.huge_frame()
    upload = [
        maps.AddViewsRequest(start={"map": "site", "recording": "walk"}),
        maps.AddViewsRequest(view={"frame": frame, "place": "hall"}),
    ]
    results, uploaded, page = crowd.at_once(
        lambda: crowd.burst([channel] * 4, frame.SerializeToString()),
        lambda: MapServiceStub(channel).AddViews(iter(upload)),
        lambda: capped.fetch("/api/localize?map=site", frame.image.data),
    )
    assert [result.status for result in results] == [STATUS_NO_MODEL] * 4
    assert uploaded.added == 1
    assert b"not been trained" in page


def test_many_streams_that_send_large_frames_at_once_are_all_answered(start_server):
    # Their bytes are twice the cap.
    capped = start_capped(start_server, 1000)
    # Half share a connection, where a stream that waits must not hold up the others.
    channels = [channel_to(capped)] * 16 + [channel_to(capped) for _ in range(16)]
    results = crowd.burst(channels, crowd.raw_frame().SerializeToString())
    assert [result.status for result in results] == [STATUS_NO_MODEL] * 32


def test_idle_streams_and_stalled_large_frames_leave_room_for_a_robot(site, survey):
    channel = channel_to(site)
    idle = [RawStream(channel) for _ in range(64)]
    large = crowd.raw_frame().SerializeToString()
    assert len(crowd.burst([channel], large)) == 1

    with crowd.stalled_messages(site, count=8, length=len(large)), RawStream(channel) as robot:
        assert robot.ask(frame_of(survey, 5)).status == STATUS_LOCALIZED
        assert robot.ask(crowd.raw_frame(1920, 1080)).status != STATUS_BAD_FRAME
    # The room that they held comes back when they go.
    assert len(crowd.burst([channel], large)) == 1
    for stream in idle:
        stream.close()


def test_stalled_messages_lose_their_room_once_a_robot_needs_it(capped):
    request = api.LocalizeFrameRequest(map="site", frame=crowd.raw_frame(1920, 1080))
    ask = LocalizationServiceStub(channel_to(capped)).LocalizeFrame
    with crowd.stalled_messages(capped, count=3, length=16 << 20) as invited:
        assert min(invited) > 1000
        # The wait is shorter than both the idle time and the server's pings.
        assert ask(request, timeout=40).status == STATUS_NO_MODEL


def test_a_call_that_needs_no_token_gets_no_room(capped):
    with crowd.stalled_messages(capped, 32, 2 << 20, crowd.HEALTH_CHECK) as invited:
        assert invited == [5] * 32  # Only the prefix that each has sent.


def test_few_long_results_are_kept_for_a_client_that_does_not_read(start_server):
    server = start_server("--idle-seconds", 2)
    server.run("maps", "create", "site")
    channel = channel_to(server, ("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 65535))
    chatter = api.LocalizeRequest(frame={"source": "x" * 4000}).SerializeToString()
    call = crowd.open_stream(channel, itertools.repeat(chatter), pacing=api.PACING_LIVE)
    wait_until(lambda: server.metrics()['wayfix_streams{map="site"}'] == 0)
    call.cancel()
    counts = [n for name, n in server.metrics().items() if name.startswith("wayfix_frames_total")]
    # The client's window takes 16 results, and the server's as many again.
    assert 16 < sum(counts) < 64


def test_an_interlaced_png_is_the_same_picture(site, survey):
    picture = cv2.cvtColor(cv2.imread(str(survey.paths[5])), cv2.COLOR_BGR2RGB)
    adam7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
    adam7.append((0, 1, 1, 2))

    def candidates(passes):
        rows = [row for x, y, dx, dy in passes for row in picture[y::dy, x::dx]]
        packed = zlib.compress(b"".join(b"\0" + np.ascontiguousarray(r).tobytes() for r in rows))
        png = crowd.png_of(*picture.shape[1::-1], 8, 2, packed, interlaced=len(passes) > 1)
        with RawStream(channel_to(site), pacing=api.PACING_BATCH) as stream:
            return list(stream.ask(Frame(image={"data": png})).candidates)

    assert candidates(adam7) == candidates([(0, 0, 1, 1)]) != []
