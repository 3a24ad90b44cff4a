"""The server's peak memory under the heaviest clients that the default limits allow."""

import multiprocessing
import statistics
import time
from types import SimpleNamespace

from bench.performance.rig import megabytes, print_table
from support import crowd
from support.streams import RawStream, channel_to
from wayfix.v1 import localization_service_pb2 as api
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.frame_pb2 import Frame
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import STATUS_BAD_FRAME

WORKERS = 64
# The cap counts address space that can be written, touched or not, so stacks are kept small.
CAP = ["prlimit", f"--data={2 * 10**9}", f"--stack={1 << 20}"]


def loads(server):
    def burst(streams, frame, **options):
        channels = [channel_to(server) for _ in range(min(streams, 16))]
        spread = [channels[i % len(channels)] for i in range(streams)]
        results = crowd.burst(spread, frame, map="route", **options)
        return [result.reason for result in results if result.status == STATUS_BAD_FRAME]

    def answered(streams, frame, **options):
        refusals = burst(streams, frame.SerializeToString(), **options)
        assert not refusals, refusals

    def upload(frame):
        start = maps.AddViewsRequest(start={"map": "site", "recording": "heavy"})
        view = maps.AddViewsRequest(view={"frame": frame, "place": "heavy"})
        assert not MapServiceStub(channel_to(server)).AddViews(iter([start, view])).rejected

    def photograph():
        server.fetch("/api/localize?map=route", crowd.huge_png(4))

    separate = {
        "4 frames of 63 MiB of empty particles": lambda: burst(4, crowd.frame_of_empty_particles()),
        "6 PNGs of 64 megapixels, 16-bit with alpha, with depth": lambda: answered(
            6, crowd.huge_frame()
        ),
        "40 batch streams of a 57 MiB frame": lambda: answered(40, crowd.raw_frame()),
        "32 batch streams of three raw 1080p frames": lambda: answered(
            32, crowd.raw_frame(1920, 1080), frames_each=3
        ),
        "400 live streams of three raw VGA frames": lambda: answered(
            400, crowd.raw_frame(640, 480), frames_each=3, pacing=api.PACING_LIVE
        ),
        "2 uploads and 2 photographs of the largest kinds": lambda: crowd.at_once(
            lambda: upload(crowd.huge_frame()), lambda: upload(crowd.raw_frame()), *[photograph] * 2
        ),
    }
    return separate | {"All of these at once": lambda: crowd.at_once(*separate.values())}


def ask_as_a_robot(address, picture, pipe):
    """Runs in a process of its own, so that the heavy clients' copying is not in its times."""
    frame = Frame(image={"data": picture.read_bytes()})
    waits = []
    with RawStream(channel_to(SimpleNamespace(address=address)), map="route") as robot:
        pipe.send("ready")
        while not waits or not pipe.poll(0.1):
            start = time.monotonic()
            assert robot.ask(frame).status != STATUS_BAD_FRAME
            waits.append(1000 * (time.monotonic() - start))
    pipe.send(waits)


def measure(rig, name):
    picture = min(rig.query.glob("*.[jp][pn]g"))
    with rig.server("--workers", WORKERS, wrapper=CAP) as server:
        rig.furnish(server)
        before = megabytes(server)
        pipe, far_end = multiprocessing.Pipe()
        multiprocessing.get_context("spawn").Process(
            target=ask_as_a_robot, args=(server.address, picture, far_end), daemon=True
        ).start()
        far_end.close()
        pipe.recv()
        loads(server)[name]()
        pipe.send("stop")
        waits = pipe.recv()
        peak = crowd.peak_megabytes(server)
        return name, before, peak, round(statistics.median(waits)), round(max(waits))


def report(rig):
    print_table(
        f"Memory, with {WORKERS} workers",
        ["Load", "Before, MB", "Peak, MB", "A robot's median wait, ms", "Its longest, ms"],
        *[measure(rig, name) for name in loads(None)],
    )
