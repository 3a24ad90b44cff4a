"""The wayfix-bag command."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

try:
    from wayfix.bag.bag import Bag, Role
    from wayfix.bag.convert import convert
    from wayfix.bag.poses import PoseOptions
    from wayfix.bag.selection import select
except ModuleNotFoundError as missing:
    sys.exit(f"wayfix-bag needs {missing.name}: install the package with its extra, wayfix[bag]")

_EXAMPLES = """examples:
  wayfix-bag survey_bag                  list its topics
  wayfix-bag survey_bag survey --rate 2  write two frames a second as the recording `survey`
  wayfix-bag fleet.bag rear --image /rear/image_raw --range none
"""


def _rate(text: str) -> float:
    rate_hz = float(text)
    if not 0 < rate_hz <= 1e6:
        raise argparse.ArgumentTypeError(f"{text} must be a positive number of frames a second")
    return rate_hz


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="wayfix-bag",
        description="Lists a ROS 1 or ROS 2 bag's topics, or turns it into a Wayfix recording.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("bag", metavar="BAG", type=Path, help="a .bag, .mcap or .db3 file, or a ROS 2 bag's folder")
    add("folder", metavar="OUT_DIR", type=Path, nargs="?", help="a new or empty folder")
    add("--image", metavar="TOPIC", help="needed if the bag has several cameras")
    add("--range", metavar="TOPIC", help="depth or disparity, registered to the images; or 'none'")
    add("--camera-info", metavar="TOPIC", help="the calibration, or 'none'")
    add("--rate", metavar="HZ", type=_rate, help="keep at most this many frames a second")
    add("--map-frame", metavar="FRAME", default="map", help="the map's tf frame (default: map)")
    add("--camera-frame", metavar="FRAME", help="the camera's tf frame (default: the images')")
    add("--camera-axes", choices=("optical", "body"), help="whether that frame looks along z or x")
    return parser


def _list_topics(bag: Bag) -> None:
    rows = [("TOPIC", "TYPE", "MESSAGES", "USE")]
    rows += [(t.name, t.type, str(t.count), t.role.value) for t in bag.topics]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for name, kind, count, role in rows:
        print(f"{name:{widths[0]}}  {kind:{widths[1]}}  {count:>{widths[2]}}  {role}".rstrip())
    if not bag.with_role(Role.IMAGE):
        print("\nIt has no camera topic.")


def _write_recording(bag: Bag, given: argparse.Namespace) -> None:
    selection = select(bag, image=given.image, range=given.range, camera_info=given.camera_info)
    poses = PoseOptions(given.map_frame, given.camera_frame, given.camera_axes)
    outcome = convert(bag, selection, given.folder, rate_hz=given.rate, poses=poses)
    frames = "1 frame" if outcome.frames == 1 else f"{outcome.frames} frames"
    print(f"Wrote {frames} of {selection.image.name} to {given.folder}")
    if selection.range is not None and outcome.with_range:
        print(
            f"  {selection.range.role.value} for {outcome.with_range}, from {selection.range.name}"
        )
    if selection.calibration is not None:
        print("  calibration")
    if outcome.posed:
        print(f"  poses in '{given.map_frame}', through tf")
    for note in outcome.notes:
        print(note)
    print(f"Next: wayfix train MAP {shlex.quote(str(given.folder))}")


def main(arguments: Sequence[str] | None = None) -> None:
    given = _parser().parse_args(arguments)
    try:
        with Bag(given.bag) as bag:
            if given.folder is None:
                _list_topics(bag)
            else:
                _write_recording(bag, given)
    except (ValueError, OSError) as error:
        sys.exit(f"wayfix-bag: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
