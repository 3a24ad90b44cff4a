"""Too many frames, clients that misbehave, and every limit."""

import itertools
import os
import struct
import threading
import zlib

import cv2
import grpc
import numpy as np

from support.programs import PROGRAMS, wait_until
from support.proxy import StallingProxy
from support.streams import LEARN, RawStream, channel_to, ending_of, frame_of
from wayfix.v1 import localization_service_pb2 as api
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.frame_pb2 import Frame
from wayfix.v1.localization_service_pb2_grpc import LocalizationServiceStub
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import STATUS_BAD_FRAME, STATUS_LOCALIZED, STATUS_SKIPPED

EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED


def test_an_overloaded_server_skips_old_frames_and_answers_every_robots_newest(
    start_server, archive, survey
):
    server = start_server("--workers", 1)
    server.run("maps", "import", "site", archive)
    # Stereo matching makes each frame far dearer to answer than to send.
    image = frame_of(survey, 5).image
    frames = [
        Frame(sequence=i, image=image, range={"kind": "KIND_RIGHT_IMAGE", "image": image})
        for i in range(100)
    ]
    streams = [RawStream(channel_to(server), robot=f"robot-{i}") for i in range(8)]
    for frame, stream in itertools.product(frames, streams):
        stream.send(frame)

    skips = 0
    for stream in streams:
        with stream:
            results = [stream.receive() for _ in frames]
        assert [result.sequence for result in results] == list(range(len(frames)))
        assert results[-1].status == STATUS_LOCALIZED
        skips += sum(result.status == STATUS_SKIPPED for result in results)
    assert server.metrics()['wayfix_frames_total{map="site",status="skipped"}'] == skips > 0


def test_clients_that_never_send_never_read_or_vanish_are_dropped(start_server, archive, survey):
    server = start_server("--idle-seconds", 2)
    server.run("maps", "import", "site", archive)
    over = threading.Event()

    def silence(*first):
        yield from first
        over.wait()

    stub = LocalizationServiceStub(channel_to(server))
    unstarted = stub.Localize(silence())
    upload = MapServiceStub(channel_to(server)).AddViews.future(
        silence(maps.AddViewsRequest(start={"map": "site", "recording": "walk"}))
    )
    with StallingProxy(server.port) as proxy, RawStream(channel_to(server)) as mute:
        vanished = RawStream(channel_to(proxy))
        proxy.stall()
        # It never stops sending, so only the results that pile up can give it away.
        chatter = api.LocalizeRequest(frame={"source": "x" * 4000})
        deaf = LocalizationServiceStub(channel_to(server, ("grpc.http2.bdp_probe", 0))).Localize(
            itertools.chain([api.LocalizeRequest(start={"map": "site"})], itertools.repeat(chatter))
        )
        next(deaf)
        with RawStream(channel_to(server)) as good:

            def only_the_good_one_is_left():
                assert good.ask(frame_of(survey, 5)).status == STATUS_LOCALIZED
                return server.metrics()['wayfix_streams{map="site"}'] == 1

            wait_until(only_the_good_one_is_left)
        assert (
            ending_of(mute.call)[0] == ending_of(unstarted)[0] == grpc.StatusCode.DEADLINE_EXCEEDED
        )
        assert ending_of(upload.result)[0] == grpc.StatusCode.CANCELLED
        vanished.close()
        deaf.cancel()
    over.set()


def test_deleting_a_map_ends_its_streams(site, survey):
    with RawStream(channel_to(site), landmarks=LEARN) as stream:
        for i in range(40):
            stream.send(frame_of(survey, i))
        site.run("maps", "delete", "site", "--yes")
        assert ending_of(stream.call) == (grpc.StatusCode.NOT_FOUND, "map 'site' has been deleted")


def tiny_files_of_huge_images():
    pixel = np.zeros((8, 8, 3), np.uint8)
    png = cv2.imencode(".png", pixel)[1].tobytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    yield png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    jpeg = cv2.imencode(".jpg", pixel)[1].tobytes()
    size = jpeg.index(b"\xff\xc0") + 5
    yield jpeg[:size] + struct.pack(">HH", 60_000, 60_000) + jpeg[size + 4 :]


def test_each_default_limit_refuses_under_a_cap_on_memory_and_time(start_server, survey):
    # Any of the images would take 10 GB. AddressSanitizer sets aside more than any cap allows.
    caps = ["--cpu=60"] + ([] if "asan" in os.fspath(PROGRAMS) else [f"--data={2 << 30}"])
    server = start_server("--workers", 2, wrapper=["prlimit", *caps])
    server.run("maps", "create", "site")
    channel = channel_to(server)
    image = frame_of(survey, 0).image

    crowd = Frame(image=image, pose_belief={"particles": {"particles": [{}] * 100_001}})
    with RawStream(channel) as stream:
        for file in tiny_files_of_huge_images():
            depth = {"kind": "KIND_DEPTH", "unit": 1, "image": {"data": file}}
            for frame in (Frame(image={"data": file}), Frame(image=image, range=depth)):
                assert "the limit is 64 megapixels" in stream.ask(frame).reason
        result = stream.ask(crowd)
        assert (result.status, "the limit is 100000" in result.reason) == (STATUS_BAD_FRAME, True)
        stream.send(Frame(image={"data": bytes(64 << 20)}))
        code, message = ending_of(stream.call)
        assert (code, str(64 << 20) in message) == (EXHAUSTED, True)

    places = [{"name": str(i)} for i in range(10_001)]
    request = maps.SetTopologyRequest(map="site", topology={"places": places})
    assert ending_of(lambda: MapServiceStub(channel).SetTopology(request)) == (
        EXHAUSTED,
        "that makes 10001 places; the limit is 10000 (max_places)",
    )
    assert "the limit is 200" in server.refusal("maps", "create", "é" * 101)

    wait_until(lambda: not server.summary().get("streams"))
    streams = [RawStream(channel) for _ in range(512)]
    assert ending_of(lambda: RawStream(channel)) == (
        EXHAUSTED,
        "that makes 513 streams; the limit is 512 (max_streams)",
    )
    for stream in streams:
        stream.close()


def test_too_many_views_are_refused_whole(start_server, survey):
    server = start_server("--max-views", 10)
    server.run("maps", "create", "site")
    assert "the limit is 10 (max_views)" in server.refusal("train", "site", survey.folder)
    assert not server.summary().get("views")


def test_a_full_shard_gives_up_a_landmark_and_says_so(start_server, survey):
    server = start_server("--max-shard-landmarks", 12)
    server.run("maps", "create", "site")
    results = server.json("localize", "site", survey.folder, "--landmarks", "learn")
    assert len(server.landmarks()) == 12
    assert "REASON_SHARD_FULL" in {
        gone["reason"] for r in results for gone in r.get("forgotten", [])
    }
