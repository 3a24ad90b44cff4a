"""A robot laps a rendered building that slowly changes, against a map that it refreshes and one
that stays as it was surveyed. Prints a Markdown table."""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wayfix
from support.programs import Server, run_wayfix
from support.recordings import Recording, read_poses
from support.streams import RawStream, channel_to
from wayfix.frames import frame_message
from wayfix.geometry import inverse
from wayfix.v1.result_pb2 import STATUS_LOCALIZED

LAPS_A_ROW = 5
FRAME_NS = 5 * 10**8


def one_drive(laps: list[Recording]) -> Iterator[list[wayfix.Frame]]:
    """Each lap's frames, with a clock and odometry that run on from the lap before."""
    clock = itertools.count(10**18, FRAME_NS)
    odom_from_map = np.eye(4)
    for lap in laps:
        own = read_poses(lap.folder / "odometry.txt")
        odometry = [odom_from_map @ lap.poses[0] @ inverse(own[0]) @ pose for pose in own]
        odom_from_map = odometry[-1] @ inverse(lap.poses[-1])
        yield [
            wayfix.Frame(path.read_bytes(), time_ns=next(clock), odom_from_base=pose)
            for path, pose in zip(lap.paths, odometry, strict=True)
        ]


class Robot:
    """One stream, and the score of its frames since the last report."""

    def __init__(self, server: Server, camera: wayfix.Camera, refresh: bool) -> None:
        self._stream = RawStream(channel_to(server), cameras=[camera], refresh=refresh)
        self._fixes: list[bool] = []
        self._errors_cm: list[float] = []
        self.worst_lap = 1.0

    def drive(self, frames: list[wayfix.Frame], lap: Recording) -> None:
        for frame, truth in zip(frames, lap.poses, strict=True):
            result = self._stream.ask(frame_message(frame))
            self._fixes.append(result.status == STATUS_LOCALIZED)
            if result.HasField("pose"):
                error = wayfix.pose_matrix(result.pose) - truth
                self._errors_cm.append(100 * float(np.linalg.norm(error[:3, 3])))
        self.worst_lap = min(self.worst_lap, float(np.mean(self._fixes[-len(frames) :])))

    def report(self) -> str:
        """Fixes, poses, and the median and 95th percentile of the poses' errors."""
        fixes, errors = self._fixes, self._errors_cm
        self._fixes, self._errors_cm = [], []
        spread = "{:.1f}, {:.1f}".format(*np.percentile(errors, [50, 95])) if errors else ""
        return f"{np.mean(fixes):.1%} | {len(errors) / len(fixes):.1%} | {spread}"


def sizes(server: Server, archive: Path) -> str:
    """Views, and megabytes of the map's archive and of the server's tables and blob files."""
    server.run("maps", "export", "site", archive, "--replace")
    disk = server.metrics()["wayfix_rocksdb_disk_bytes"]
    return f"{server.summary()['views']} | {archive.stat().st_size / 1e6:.0f} | {disk / 1e6:.0f}"


def compare(building: Path, count: int, refreshed: Server, surveyed: Server) -> None:
    for server in (refreshed, surveyed):
        server.run("train", "site", building / "pass-1", "--topology", building / "topology.yaml")
    client = wayfix.Client(refreshed.address)
    client.set_refreshing("site", True)
    survey = client.list_structure("site")
    laps = [Recording(building / f"pass-{number + 2}") for number in range(count)]
    robot, control = Robot(refreshed, laps[0].camera, True), Robot(surveyed, laps[0].camera, False)

    print(f"The survey has {len(survey)} views. Errors are the median and 95th percentile.\n")
    scores = "Fixes | Poses | Error, cm"
    print(f"| Laps | {scores} | Views | Map, MB | Disk, MB | Unrefreshed: {scores} |")
    print("|---" * 10 + "|")
    for number, (lap, frames) in enumerate(zip(laps, one_drive(laps), strict=True), 1):
        robot.drive(frames, lap)
        control.drive(frames, lap)
        client.train("site")  # The server would by itself, but at a moment that varies.
        if number % LAPS_A_ROW == 0:
            row = [robot.report(), sizes(refreshed, building / "site.wayfix"), control.report()]
            print(f"| {number - LAPS_A_ROW + 1} to {number} | {' | '.join(row)} |", flush=True)
    moved = client.list_structure("site")[: len(survey)] != survey
    print(f"\nFixes in the worst lap: {robot.worst_lap:.1%}; unrefreshed {control.worst_lap:.1%}.")
    print(f"Views ever added: {client.list_views('site')[-1].id - len(survey)}.")
    print(f"The surveyed views have {'moved' if moved else 'not moved'}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev refreshing", description=__doc__)
    parser.add_argument("--laps", type=int, default=50, help="[50]")
    parser.add_argument("--change", type=float, default=0.1, help="share replaced a lap [0.1]")
    parser.add_argument("--seed", type=int, default=11, help="[11]")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        building, *folders = (Path(name) / each for each in ("building", "refreshed", "surveyed"))
        run_wayfix(
            *("simulate", building, "--places", 4, "--range", "none", "--seed", arguments.seed),
            *("--passes", arguments.laps + 1, "--change", arguments.change),
        )
        for folder in folders:
            folder.mkdir()
        patient = ("--idle-seconds", 600)
        with Server(folders[0], *patient) as refreshed, Server(folders[1], *patient) as surveyed:
            compare(building, arguments.laps, refreshed, surveyed)


main()
