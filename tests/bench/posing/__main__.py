"""What a long RGB-D recording without poses costs to train on. Prints a Markdown table.

The recording is a lap of the rendered building at 30 frames a second.
"""

import argparse
import os
import re
import tempfile
from pathlib import Path

import numpy as np

from support.programs import Server, run, succeeded


def link_start(lap: Path, folder: Path, frames: int) -> None:
    """The lap's first frames, with their depth, times and calibration."""
    for images in ("rgb", "depth"):
        (folder / images).mkdir(parents=True)
        for path in sorted((lap / images).iterdir())[:frames]:
            os.link(path, folder / images / path.name)
    os.link(lap / "camera.yaml", folder / "camera.yaml")
    np.savetxt(folder / "times.txt", np.loadtxt(lap / "poses.txt")[:frames, 0], "%.6f")


def error_cm(solved: Path, lap: Path) -> float:
    """Root mean square, after the best rigid fit."""
    rows, truth = np.loadtxt(solved), np.loadtxt(lap / "poses.txt")
    ours, theirs = rows[:, 1:4], truth[np.searchsorted(truth[:, 0], rows[:, 0] - 1e-4), 1:4]
    ours, theirs = ours - ours.mean(0), theirs - theirs.mean(0)
    u, _, vt = np.linalg.svd(theirs.T @ ours)
    rotation = u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt
    return 100 * float(np.sqrt(np.mean(np.sum((ours @ rotation.T - theirs) ** 2, axis=1))))


def measure(lap: Path, folder: Path, frames: int) -> str:
    link_start(lap, folder / "recording", frames)
    with Server(folder) as server:
        training = server.spawn("train", "site", folder / "recording")
        training.communicate()
        assert training.returncode == 0
        process = Path(f"/proc/{server.process.pid}")
        fields = (process / "stat").read_text().rpartition(")")[2].split()
        seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0])
        (geometry,) = server.json("maps", "show", "site")[0]["geometry"]["passes"]
        server.run("maps", "trajectory", "site", folder / "solved.txt")
    return (
        f"| {frames:,} | {geometry['views_solved']} of {geometry['views']} | {seconds:.1f} s "
        f"| {peak_kb / 2**20:.2f} GB | {error_cm(folder / 'solved.txt', lap):.1f} cm |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev posing", description=__doc__)
    parser.add_argument("frames", type=int, nargs="?", default=6000, help="[6000]")
    frames = parser.parse_args().frames
    if frames < 1000:
        parser.error("a lap needs 1000 frames or more")
    with tempfile.TemporaryDirectory() as scratch:
        lap = Path(scratch) / "lap"
        succeeded(run("large-map", "lap", lap, frames))
        print("| Frames | Kept views with a pose | Server's CPU | Its peak memory | Error |")
        print("|---|---|---|---|---|")
        for count in (frames // 10, frames):
            print(measure(lap, Path(scratch) / str(count), count), flush=True)


main()
