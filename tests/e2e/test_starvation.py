"""Batch work and probes, while others take all that they can."""

import contextlib
import resource
import socket
import threading
import urllib.request

import pytest

from support import crowd
from support.programs import PATIENCE_S
from support.streams import RawStream, channel_to, frame_of
from wayfix.v1 import localization_service_pb2 as api
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.frame_pb2 import Frame
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import STATUS_NO_MODEL, STATUS_SKIPPED


@pytest.mark.parametrize("work", ["stream", "upload"])
def test_batch_work_goes_on_while_live_robots_saturate_the_workers(
    start_server, archive, survey, work
):
    server = start_server("--workers", 1)
    server.run("maps", "import", "site", archive)
    channel = channel_to(server)
    # Stereo matching makes each frame far dearer to answer than to send.
    image = frame_of(survey, 5).image
    frame = Frame(image=image, range={"kind": "KIND_RIGHT_IMAGE", "image": image})
    count = 5
    done = threading.Event()

    def do_batch_work():
        if work == "stream":
            for _ in range(count):
                batch.send(frame)
            for _ in range(count):
                batch.receive()
        else:
            start = maps.AddViewsRequest(start={"map": "site", "recording": "again"})
            views = [maps.AddViewsRequest(view={"frame": frame})] * count
            MapServiceStub(channel).AddViews(iter([start, *views]), timeout=PATIENCE_S)
        done.set()

    with contextlib.ExitStack() as stack:
        batch = stack.enter_context(RawStream(channel, pacing=api.PACING_BATCH))
        robots = [stack.enter_context(RawStream(channel)) for _ in range(16)]
        for robot in robots:
            robot.send(frame)
        worker = threading.Thread(target=do_batch_work)
        worker.start()
        # Each robot asks again as soon as it is answered, so live frames are always waiting.
        live = 0
        while not done.is_set() and live < 100 * count:
            for robot in robots:
                live += robot.receive().status != STATUS_SKIPPED
                robot.send(frame)
        finished_under_load = done.is_set()
        worker.join()
    assert finished_under_load


SLOW_PHOTOGRAPH = (
    b"POST /api/localize?map=site HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9000000\r\n\r\n"
)
ENDLESS_HEADER = b"GET /readyz HTTP/1.1\r\nX-Slow: "


@pytest.mark.parametrize("opening", [SLOW_PHOTOGRAPH, ENDLESS_HEADER], ids=["upload", "header"])
@pytest.mark.parametrize("count", [12, 300])
def test_probes_answer_while_slow_clients_hold_the_http_port(start_server, opening, count):
    server = start_server()
    server.run("maps", "create", "site")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    connections = []
    over = threading.Event()

    def trickle():
        while not over.wait(0.2):
            for connection in list(connections):
                with contextlib.suppress(OSError):
                    connection.send(b"x")

    with contextlib.ExitStack() as stack:
        trickler = threading.Thread(target=trickle)
        trickler.start()
        stack.callback(trickler.join)
        stack.callback(over.set)
        for _ in range(count):
            connection = socket.create_connection(("127.0.0.1", server.http_port), timeout=8)
            stack.enter_context(connection).sendall(opening)
            connections.append(connection)

        # The wait is shorter than the server's patience with any of the slow clients.
        assert opener.open(server.url + "/readyz", timeout=8).read() == b"ready\n"
        assert b"wayfix_streams" in opener.open(server.url + "/metrics", timeout=8).read()
        check = channel_to(server).unary_unary("/grpc.health.v1.Health/Check")
        assert check(b"", timeout=8) == b"\x08\x01"  # SERVING


def test_idle_connections_make_way_for_new_ones_and_a_stream_keeps_its_own(start_server, survey):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    server = start_server("--max-streams", 1)
    server.run("maps", "create", "site")
    with contextlib.ExitStack() as stack:
        robot = stack.enter_context(RawStream(channel_to(server)))
        # The server takes 1,024 connections more than streams.
        for _ in range(1030):
            idle = stack.enter_context(crowd.begin_calls(server, crowd.HEALTH_CHECK, 1, length=0))
            assert crowd.first_frames(idle, crowd.DATA, 1)[0].endswith(b"\x08\x01")
        assert server.summary()["name"] == "site"
        assert robot.ask(frame_of(survey, 0)).status == STATUS_NO_MODEL
