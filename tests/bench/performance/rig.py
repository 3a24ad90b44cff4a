"""Recordings, servers and tables for the benchmark."""

import itertools
import os
from pathlib import Path

from support.programs import Server, run_wayfix


def print_table(title, *rows):
    print(f"\n### {title}\n")
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def cpu_seconds(server):
    return server.metrics()["process_cpu_seconds_total"]


def megabytes(server):
    return round(server.metrics()["process_resident_memory_bytes"] / 1e6)


def client_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


class Rig:
    """Recordings that are not given are rendered, at 640 by 480."""

    def __init__(self, scratch: Path, route, sequence, seconds):
        self.scratch = scratch
        self.seconds = seconds
        self._numbers = itertools.count()
        if not route or not sequence:
            building = scratch / "building"
            run_wayfix("simulate", building, "--image-width", 640, "--image-height", 480)
            route = route or [building / "pass-1" / "rgb", building / "pass-2" / "rgb"]
            sequence = sequence or building / "pass-1"
        self.mapped, self.query = route
        self.sequence = sequence

        with self.server() as server:
            trained = server.json("train", "route", self.mapped, "--segments", 9)
            self.training = trained[0]["report"]
            server.run("train", "site", sequence, "--segments", 4)
            server.run("localize", "site", sequence, "--landmarks", "learn")
            for map in ("route", "site"):
                server.run("maps", "export", map, scratch / map)

    def server(self, *options, **keywords):
        folder = self.scratch / f"server-{next(self._numbers)}"
        folder.mkdir()
        return Server(folder, *options, **keywords)

    def furnish(self, endpoint):
        """Gives it "route", with places only, and "site", with landmarks and poses too."""
        for map in ("route", "site"):
            endpoint.run("maps", "import", map, self.scratch / map)

    def load_arguments(self, robots, rate_hz, landmarks, seconds=None):
        target = ["route", self.query] if landmarks == "off" else ["site", self.sequence]
        pace = [
            "--robots",
            robots,
            "--rate",
            f"{rate_hz:.2f}",
            "--seconds",
            seconds or self.seconds,
        ]
        return ["load", *target, *pace, "--landmarks", landmarks]

    def load(self, endpoint, *arguments, **keywords):
        return endpoint.json(*self.load_arguments(*arguments, **keywords))[0]
