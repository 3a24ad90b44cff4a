"""Chooses the topics that make one camera's recording."""

from dataclasses import dataclass

from wayfix.bag import calibrations, stereo
from wayfix.bag.bag import Bag, Topic, names
from wayfix.bag.calibrations import CameraInfo
from wayfix.bag.pictures import picture_size
from wayfix.bag.ranges import RangeFinder, RangeSource
from wayfix.bag.report import Report, why_unused
from wayfix.bag.roles import Role
from wayfix.bag.tf import read_tf
from wayfix.ros.transforms import TransformTree


@dataclass(frozen=True)
class Selection:
    image: Topic
    range: RangeSource | None
    info: CameraInfo | None
    tree: TransformTree


def select(
    bag: Bag, report: Report, *, image: str | None, range: str | None, camera_info: str | None
) -> Selection:
    """Each keyword names a topic, or is None to find the one that fits; "none" leaves one out."""
    chosen = _only_camera(bag, range) if image is None else bag.named(image, "--image", Role.IMAGE)
    try:
        size = picture_size(bag, chosen)
    except ValueError as error:
        raise ValueError(f"{chosen.name}: {error}") from None
    info = None if camera_info == "none" else _info(bag, chosen, size, camera_info, report)
    tree = read_tf(bag, chosen, report)
    finder = RangeFinder(bag, tree, chosen, size, info)
    source = None
    if range != "none":
        source = finder.find(report) if range is None else finder.named(range)
    used = [chosen, info and info.topic, source and source.topic, source and source.info_topic]
    report.use(*(topic for topic in used if isinstance(topic, Topic)))
    return Selection(chosen, source, info, tree)


def _only_camera(bag: Bag, range: str | None) -> Topic:
    """A stereo pair is one camera, and its left image is the picture."""
    topics = bag.with_role(Role.IMAGE)
    cameras = [topic for topic in topics if topic.name.strip("/") != (range or "").strip("/")]
    if len(cameras) == 2:
        cameras = [topic for topic in cameras if not stereo.is_right_of_pair(bag, topic)]
    if len(cameras) > 1:
        raise ValueError(f"choose a camera with --image: {names(cameras)}")
    if not cameras:
        lines = ["the bag has no camera topic (Image, CompressedImage or H.264 video)"]
        lines += [f"  {t.name} {why}" for t in bag.with_role(Role.OTHER) if (why := why_unused(t))]
        raise ValueError("\n".join(lines))
    return cameras[0]


def _info(
    bag: Bag, image: Topic, size: tuple[int, int], name: str | None, report: Report
) -> CameraInfo | None:
    topic = calibrations.choose(bag, image, name)
    if topic is None:
        report.notes.append(
            "No calibration: no CameraInfo topic lies beside the images or in their frame."
        )
        return None
    try:
        return calibrations.read(bag, topic, image, size)
    except ValueError as reason:
        report.use(topic)  # The note names it.
        report.notes.append(f"No calibration: {topic.name} {reason}.")
        return None
