"""How well automatic places fit the rooms of the rendered building. Prints a Markdown table."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from support.automatic_places import (
    places_of_frames,
    rooms_of_places,
    share_in_own_room,
    unlabelled,
)
from support.programs import Server, run_wayfix
from support.recordings import Recording

# The files that go with the pictures, and whether the map has the building's grid.
SURVEYS = {
    "pictures": ((), False),
    "odometry": (("camera.yaml", "odometry.txt"), False),
    "depth": (("camera.yaml", "depth"), False),
    "grid": (("poses.txt",), True),
}


def measure(building: Path, survey: str) -> tuple[float, int, float, int]:
    """The first lap's share and places, and then the second lap's share and new places."""
    extras, has_grid = SURVEYS[survey]
    options = ("--topology", building / "map.yaml") if has_grid else ()
    scratch = building / survey
    scratch.mkdir()
    laps = []
    with Server(scratch) as server:
        for name in ("pass-1", "pass-2"):
            lap = Recording(building / name)
            server.run("train", "site", unlabelled(lap, scratch / name, *extras), *options)
            laps.append((places_of_frames(server, name, len(lap.paths)), lap.places))
    first, second = laps
    room_of = rooms_of_places(*first)
    return (
        share_in_own_room(*first),
        len(room_of),
        share_in_own_room(*second, room_of),
        len(set(second[0]) - set(room_of)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev places", description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=range(11, 15), help="[11 to 14]")
    parser.add_argument("--survey", choices=SURVEYS, action="append", help="[all]")
    arguments = parser.parse_args()
    print("| Survey | In their own room | Worst seed | Places | Second lap | Its new places |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        buildings = {seed: Path(scratch) / str(seed) for seed in arguments.seeds}
        for seed, building in buildings.items():
            run_wayfix("simulate", building, "--seed", seed)
        for survey in arguments.survey or SURVEYS:
            rows = [measure(building, survey) for building in buildings.values()]
            shares, places, again, added = np.transpose(rows)
            print(
                f"| {survey} | {shares.mean():.0%} | {shares.min():.0%} "
                f"| {places.min():.0f} to {places.max():.0f} | {again.mean():.0%} "
                f"| {added.sum():.0f} |",
                flush=True,
            )


main()
