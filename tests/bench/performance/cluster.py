"""What a cluster costs, and how long a failover takes. Everything runs on one machine."""

import contextlib
import json
import signal
import time
from statistics import median

from bench.performance.rig import print_table
from support.cluster import Postgres, Proxy
from support.programs import wait_until


def commit_ms(rig, server):
    server.run("maps", "create", "empty")
    results = server.json("localize", "empty", rig.sequence, "--landmarks", "learn")
    times = [r["timing"]["commit_ms"] for r in results if r["timing"].get("commit_ms")]
    return f"{median(times):.1f} ms, in {len(times) / len(results):.0%} of a first pass's frames"


def seconds_to_spread(first, second):
    """From a commit's answer on one server until another shows it unasked. The worst of ten."""
    series, times = 'wayfix_map_landmarks{map="empty"}', []
    for id in list(first.landmarks(map="empty"))[:10]:
        left = first.metrics()[series] - 1
        first.run("landmarks", "delete", "empty", id, "--yes")
        began = time.monotonic()
        wait_until(lambda left=left: second.metrics()[series] == left)
        times.append(time.monotonic() - began)
    return max(times)


def frames_per_second(rig, servers):
    clients = [
        server.spawn(*rig.load_arguments(2, 150, "recognize"), "--json") for server in servers
    ]
    return sum(json.loads(client.communicate()[0])["frames_per_second"] for client in clients)


def failover_s(rig, proxy, servers, number):
    client = proxy.spawn(*rig.load_arguments(6, 10, "off", seconds=8), "--json")
    time.sleep(3)
    busiest = max(servers, key=lambda server: server.summary("route")["streams"])
    busiest.process.send_signal(number)
    gap_ms = json.loads(client.communicate()[0])["longest_gap_ms"]
    busiest.crash_and_restart()
    return f"{gap_ms / 1000:.2f} s"


def report(rig):
    with rig.server() as alone:
        rows = [["Measure", "Result"], ["A commit to RocksDB, median", commit_ms(rig, alone)]]
    with Postgres() as database, contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(
                rig.server("--cluster", database.url, wrapper=["taskset", "-c", core])
            )
            for core in (0, 1, 0)
        ]
        rig.furnish(servers[0])
        rows.append(["A commit to PostgreSQL, median", commit_ms(rig, servers[0])])
        rows.append(
            [
                "Until another server shows a change, worst",
                f"{seconds_to_spread(*servers[:2]):.2f} s",
            ]
        )
        one, two = frames_per_second(rig, servers[:1]), frames_per_second(rig, servers[:2])
        rows.append(
            [
                "Frames a second, one and two pinned servers",
                f"{one:.0f} and {two:.0f} ({two / one:.2f} times)",
            ]
        )
        proxy = stack.enter_context(Proxy(servers))
        for fate, number in {
            "stopped": signal.SIGTERM,
            "killed": signal.SIGKILL,
            "frozen": signal.SIGSTOP,
        }.items():
            rows.append(
                [
                    f"A robot's longest pause when its server is {fate}",
                    failover_s(rig, proxy, servers, number),
                ]
            )
    print_table("Cluster", *rows)
