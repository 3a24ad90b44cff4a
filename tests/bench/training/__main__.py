"""How training, frames and memory grow with a map, on a real server. Prints a Markdown table.

Both maps are the first places of one rendered building, and answer the same frames.
"""

import argparse
import contextlib
import itertools
import os
import random
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wayfix
from support.programs import Server, run, succeeded
from support.recordings import Recording

LANDMARKS_PER_PLACE = 100
LEARNING_FRAMES = 300
LOST_FRAMES = 500
SAME_SPOT_M = 1
Figures = dict[str, float]


def cpu_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


class Trial:
    """One map, from its first view to serving it."""

    def __init__(self, folder: Path, survey: Recording, drive: Recording, places: int) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self.server = Server(folder, "--workers", 1)
        self.survey, self.drive, self.places = survey, drive, places
        names = list(dict.fromkeys(survey.places))
        self.views = survey.places.index(names[places])
        self.figures: Figures = {"Places": places, "Views": self.views}

    def measure(self) -> Figures:
        with self._serving() as client:
            self._train(client)
        with self._serving() as client:
            self._localize(client)
            learning = self._frames(self.drive, range(len(self.drive.paths))[:LEARNING_FRAMES])
            list(client.stream("site", learning, landmarks="learn"))
        succeeded(run("large-map", "copy", self.server.data, LANDMARKS_PER_PLACE * self.places))
        began = time.monotonic()
        with self._serving() as client:
            self.figures["Start to ready, s"] = time.monotonic() - began
            self.figures["Landmarks"] = client.describe_map("site").summary.landmarks
            # Two frames of every place, which fills both caches.
            everywhere = self._frames(self.survey, range(0, self.views, 10))
            list(client.stream("site", everywhere, independent=True))
            self.figures["Peak memory serving, MB"] = peak_megabytes(self.server)
        return self.figures

    @contextlib.contextmanager
    def _serving(self) -> Iterator[wayfix.Client]:
        with self.server:
            with wayfix.Client(self.server.address) as client:
                yield client
            self.server.stop()

    @contextlib.contextmanager
    def _timing(self, figure: str, scale: float = 1) -> Iterator[None]:
        before = cpu_seconds(self.server)
        yield
        self.figures[figure] = scale * (cpu_seconds(self.server) - before)

    @staticmethod
    def _frames(recording: Recording, indices: range | list[int]) -> Iterator[wayfix.Frame]:
        return (wayfix.Frame(recording.paths[i].read_bytes()) for i in indices)

    def _add(self, client: wayfix.Client, name: str, indices: range) -> None:
        frames = self._frames(self.survey, indices)
        labels = (self.survey.places[i] for i in indices)
        client.add_views("site", map(wayfix.View, frames, labels), recording=name)

    def _train(self, client: wayfix.Client) -> None:
        self._add(client, "survey", range(self.views))
        with self._timing("Training, CPU s"):
            client.train("site")
        _, annex = next(itertools.groupby(self.survey.places[self.views :]))
        with self._timing("Adding a place, CPU s"):
            self._add(client, "annex", range(self.views, self.views + len(list(annex))))
            client.train("site")
        share = self.figures["Adding a place, CPU s"] / self.figures["Training, CPU s"]
        self.figures["Adding a place, % of training"] = 100 * share
        self.figures["Peak memory training, MB"] = peak_megabytes(self.server)

    def _localize(self, client: wayfix.Client) -> None:
        in_order = list(range(len(self.drive.paths)))
        shuffled = random.Random(0).sample(in_order, min(LOST_FRAMES, len(in_order)))
        for name, indices in (("Tracked", in_order), ("Lost", shuffled)):
            frames = self._frames(self.drive, indices)
            with self._timing(f"{name} frame, CPU ms", 1000 / len(indices)):
                results = list(
                    client.stream("site", frames, landmarks="off", independent=name == "Lost")
                )
            right = sum(map(self._is_right, indices, results))
            fixes = sum(bool(result.place) for result in results)
            self.figures[f"{name} frames localized, %"] = 100 * fixes / len(indices)
            self.figures[f"{name} recall at 1, %"] = 100 * right / len(indices)

    def _is_right(self, frame: int, result: wayfix.Result) -> bool:
        if not result.candidates:
            return False
        view_pose = self.survey.poses[result.candidates[0].view_id - 1]
        return bool(np.linalg.norm((view_pose - self.drive.poses[frame])[:3, 3]) <= SAME_SPOT_M)


def print_table(small: Figures, large: Figures) -> None:
    def text(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 or value == round(value) else f"{value:.3g}"

    print("| | Smaller map | Larger map | Ratio |\n|---|---|---|---|")
    for name in small:
        ratio = "" if "%" in name else f"{large[name] / small[name]:.2f}"
        print(f"| {name} | {text(small[name])} | {text(large[name])} | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev scale", description=__doc__)
    parser.add_argument("small", type=int, nargs="?", default=100, help="places [100]")
    parser.add_argument("large", type=int, nargs="?", default=1000, help="places [1000]")
    parser.add_argument("--keep", type=Path, help="a folder to leave pictures and data in")
    options = parser.parse_args()
    if not 4 <= options.small < options.large:
        parser.error("the smaller map needs 4 places or more, and fewer than the larger")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if not (folder / "survey").exists():
            succeeded(run("large-map", "render", folder, options.large + 1, options.small))
        survey, drive = Recording(folder / "survey"), Recording(folder / "drive")
        sizes = (options.small, options.large)
        print_table(*(Trial(folder / f"map-{n}", survey, drive, n).measure() for n in sizes))


main()
