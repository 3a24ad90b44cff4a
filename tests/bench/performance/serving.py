"""Throughput, latency, overload and stopping."""

import threading
import time

from bench.performance.rig import megabytes, print_table
from support.programs import wait_until

ROBOTS = 8
MODE = "recognize"


def capacity(rig, workers):
    with rig.server("--workers", workers) as server:
        rig.furnish(server)
        # Faster than any core answers, so that a frame is always waiting.
        return rig.load(server, 2 * workers, 150, MODE)["frames_per_second"]


def train_until(over, server):
    while not over.is_set():
        server.attempt("train", "route", "--from-scratch")


def seconds_to_stop(rig, server):
    clients = [
        server.spawn(*rig.load_arguments(ROBOTS, 10, "learn")),
        server.spawn("train", "route", "--tune", "--from-scratch"),
    ]
    wait_until(
        lambda: server.summary()["streams"] == ROBOTS and server.summary("route")["training"]
    )
    time.sleep(1)
    began = time.monotonic()
    server.stop()
    seconds = time.monotonic() - began
    for client in clients:
        client.kill()
        client.wait()
    return seconds


def report(rig):
    one, two = capacity(rig, 1), capacity(rig, 2)
    rows = [
        [
            "Load",
            "Answers a second",
            "p50, ms",
            "p99, ms",
            "p99 over idle p50",
            "Skipped",
            "Fairness",
            "Memory, MB",
        ]
    ]
    with rig.server("--workers", 2) as server:
        rig.furnish(server)
        rig.load(server, 2, 40, MODE)  # Fills the caches.
        idle = rig.load(server, 1, 20, MODE)

        def add(name, load):
            latency = load["latency_ms"]
            rows.append(
                [
                    name,
                    f"{load['frames_per_second']:.0f}",
                    f"{latency['p50']:.1f}",
                    f"{latency['p99']:.1f}",
                    f"{latency['p99'] / idle['latency_ms']['p50']:.1f}",
                    f"{load['skipped'] / load['submitted']:.0%}",
                    f"{load['fairness']:.2f}",
                    megabytes(server),
                ]
            )

        add("One robot", idle)
        add("70%", rig.load(server, ROBOTS, 0.7 * two / ROBOTS, MODE))
        add("500%", rig.load(server, ROBOTS, 5 * two / ROBOTS, MODE))
        add("500%, again", rig.load(server, ROBOTS, 5 * two / ROBOTS, MODE))
        over = threading.Event()
        trainer = threading.Thread(target=train_until, args=(over, server))
        trainer.start()
        add("70%, while training", rig.load(server, ROBOTS, 0.7 * two / ROBOTS, MODE))
        over.set()
        trainer.join()
        stop_s = seconds_to_stop(rig, server)
    print_table("Live robots on two workers", *rows)
    print(
        f"\nOne worker answers {one:.0f} frames a second, and two {two:.0f}: {two / one:.2f} times."
    )
    print(
        f"SIGTERM with {ROBOTS} learning streams and a training ends the server in {stop_s:.2f} s."
    )
