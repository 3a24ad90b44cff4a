"""The wayfix-bag command."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from wayfix.text import printable

try:
    from wayfix.bag.bag import Bag
    from wayfix.bag.convert import Outcome, check_is_free, convert
    from wayfix.bag.parts import is_bag_name
    from wayfix.bag.poses import PoseOptions
    from wayfix.bag.report import Report, counted
    from wayfix.bag.roles import Role
    from wayfix.bag.selection import Selection, select
except ModuleNotFoundError as missing:
    sys.exit(f"wayfix-bag needs {missing.name}: install the package with its extra, wayfix[bag]")

_EXAMPLES = """examples:
  wayfix-bag survey_bag                  list its topics
  wayfix-bag survey_bag survey --rate 2  write two frames a second as the recording `survey`
  wayfix-bag fleet.bag rear --image /rear/image_raw --range none
  wayfix-bag camera.bag tf.bag survey    read two files as one bag
"""


def _rate(text: str) -> float:
    rate_hz = float(text)
    if not 0 < rate_hz <= 1e6:
        raise argparse.ArgumentTypeError(f"{text} must be a positive number of frames a second")
    return rate_hz


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="wayfix-bag",
        usage="%(prog)s BAG... [OUT_DIR] [OPTION...]",
        description="Lists a ROS 1 or ROS 2 bag's topics, or turns it into a Wayfix recording.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "paths",
        metavar="BAG... [OUT_DIR]",
        type=Path,
        nargs="+",
        help=".bag, .mcap or .db3 files, or a folder of them; then a new or empty folder",
    )
    add("--alone", action="store_true", help="read one part of a split bag without the others")
    add("--image", metavar="TOPIC", help="needed if the bag has several cameras")
    add("--range", metavar="TOPIC", help="depth, disparity or a pair's right camera; or 'none'")
    add("--camera-info", metavar="TOPIC", help="the calibration, or 'none'")
    add("--rate", metavar="HZ", type=_rate, help="keep at most this many frames a second")
    add("--odometry", metavar="SOURCE", help="an Odometry topic, a tf frame, or 'none'")
    add("--map-frame", metavar="FRAME", default="map", help="the map's tf frame (default: map)")
    add("--camera-frame", metavar="FRAME", help="the camera's tf frame (default: the images')")
    add("--camera-axes", choices=("optical", "body"), help="whether that frame looks along z or x")
    return parser


def _list_topics(bag: Bag) -> None:
    rows = [("TOPIC", "TYPE", "MESSAGES", "USE")]
    rows += [(printable(t.name), printable(t.type), str(t.count), t.role.value) for t in bag.topics]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for name, kind, count, role in rows:
        print(f"{name:{widths[0]}}  {kind:{widths[1]}}  {count:>{widths[2]}}  {role}".rstrip())
    if not bag.with_role(Role.IMAGE):
        print("\nIt has no camera topic.")
    for note in bag.notes():
        print(printable(note))


def _print_contents(selection: Selection, outcome: Outcome) -> None:
    if (source := selection.range) and outcome.with_range:
        kind = "right images" if source.right else source.folder
        how = ", reprojected into the images" if source.reprojection else ""
        if source.right and not source.right.baseline_m:
            how = "; with no baseline in a CameraInfo, they give no metres"
        print(printable(f"  {kind} for {outcome.with_range}, from {source.topic.name}{how}"))
    if selection.info is not None:
        print("  calibration")
    for kind, trajectory in (("poses", outcome.in_map), ("odometry", outcome.odometry)):
        if trajectory is not None:
            print(printable(f"  {kind} in '{trajectory.frame}', {trajectory.source}"))


def _write_recording(bag: Bag, folder: Path, given: argparse.Namespace) -> None:
    report = Report()
    poses = PoseOptions(given.map_frame, given.camera_frame, given.camera_axes, given.odometry)
    try:
        selection = select(
            bag, report, image=given.image, range=given.range, camera_info=given.camera_info
        )
        outcome = convert(bag, selection, folder, report, rate_hz=given.rate, poses=poses)
    except ValueError as error:
        # A topic may be missing only because the bag was cut short.
        raise ValueError("\n".join([str(error), *bag.notes()])) from None
    frames = counted(outcome.frames, "frame")
    print(printable(f"Wrote {frames} of {selection.image.name} to {folder}"))
    _print_contents(selection, outcome)
    for line in report.lines(bag):
        print(printable(line))
    print(f"Next: wayfix train MAP {shlex.quote(str(folder))}")


def main(arguments: Sequence[str] | None = None) -> None:
    given = _parser().parse_intermixed_args(arguments)
    *bags, last = given.paths
    lists = not bags or (is_bag_name(last) and last.is_file())
    try:
        if not lists:
            check_is_free(last)
        with Bag(given.paths if lists else bags, alone=given.alone) as bag:
            if lists:
                _list_topics(bag)
            else:
                _write_recording(bag, last, given)
    except (ValueError, OSError) as error:
        sys.exit("\n".join(map(printable, f"wayfix-bag: {error}".split("\n"))))
    except KeyboardInterrupt:
        sys.exit(130)
