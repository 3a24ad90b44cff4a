"""Chooses the topics that make one camera's recording."""

import math
from dataclasses import dataclass, replace

from wayfix.bag import files
from wayfix.bag.bag import Bag, Role, Topic
from wayfix.ros import messages
from wayfix.v1.frame_pb2 import Calibration


@dataclass(frozen=True)
class Selection:
    image: Topic
    range: Topic | None
    calibration: Calibration | None
    notes: list[str]
    """What was left out, and why."""


def select(bag: Bag, *, image: str | None, range: str | None, camera_info: str | None) -> Selection:
    """Each argument names a topic, or is None to find the one that fits; "none" leaves one out."""
    if image is not None:
        chosen = _named(bag, image, "--image", Role.IMAGE)
    elif len(cameras := bag.with_role(Role.IMAGE)) == 1:
        chosen = cameras[0]
    elif cameras:
        raise ValueError(f"choose a camera with --image: {_names(cameras)}")
    else:
        raise ValueError("the bag has no camera topic (sensor_msgs/Image or CompressedImage)")
    notes: list[str] = []
    size = _first_size(bag, chosen)
    calibration = _calibration(bag, chosen, size, camera_info, notes)
    ranged = _range(bag, chosen, size, range, notes)
    distorted = calibration is not None and any(calibration.distortion)
    if range is None and ranged is not None and ranged.role == Role.DISPARITY and distorted:
        notes.append(f"No range: {ranged.name} belongs to rectified images, and these are not.")
        ranged = None
    return Selection(chosen, ranged, calibration, notes)


def _names(topics: list[Topic]) -> str:
    return ", ".join(topic.name for topic in topics) or "none"


def _named(bag: Bag, name: str, option: str, *roles: Role) -> Topic:
    fitting = bag.with_role(*roles)
    for topic in fitting:
        if topic.name.strip("/") == name.strip("/"):
            return topic
    raise ValueError(f"{option} is {name}; the bag's topics of that kind are: {_names(fitting)}")


def _first_size(bag: Bag, topic: Topic) -> tuple[int, int]:
    """Of the first message that can be decoded."""
    problem = None
    for _, _, message in bag.read(topic.name):
        try:
            if topic.role == Role.IMAGE:
                return files.size_of(messages.image(message))
            return files.size_of(messages.range_of(message).image)
        except ValueError as error:
            problem = error
    raise ValueError(f"{topic.name}: {problem}")


def _misfit(bag: Bag, topic: Topic, size: tuple[int, int]) -> str:
    try:
        width, height = _first_size(bag, topic)
    except ValueError as error:
        return str(error)
    if (width, height) == size:
        return ""
    return f"{topic.name} is {width} x {height}, but the images are {size[0]} x {size[1]}"


def _range(
    bag: Bag, image: Topic, size: tuple[int, int], name: str | None, notes: list[str]
) -> Topic | None:
    if name == "none":
        return None
    if name is not None:
        topic = _named(bag, name, "--range", Role.DEPTH, Role.DISPARITY, Role.IMAGE)
        if topic.role == Role.IMAGE:  # Sixteen bits that the topic's name did not give away.
            topic = replace(topic, role=Role.DEPTH)
        if misfit := _misfit(bag, topic, size):
            raise ValueError(f"{misfit}; range must be registered to the images")
        return topic
    registered = []
    reasons = []
    for topic in bag.with_role(Role.DEPTH, Role.DISPARITY):
        if topic.frame != image.frame:
            reasons.append(f"{topic.name} is in the frame '{topic.frame}', not '{image.frame}'")
        elif misfit := _misfit(bag, topic, size):
            reasons.append(misfit)
        else:
            registered.append(topic)
    if len(registered) > 1:
        raise ValueError(f"choose the range with --range: {_names(registered)}")
    if reasons and not registered:
        notes.append(f"No range, since none is registered to the images: {'; '.join(reasons)}.")
    return registered[0] if registered else None


def _info_topics(bag: Bag, image: Topic) -> list[Topic]:
    """The image topic's sibling, else those in its frame."""
    infos = bag.with_role(Role.CALIBRATION)
    camera = image.name.removesuffix("/compressed").rpartition("/")[0]
    siblings = [topic for topic in infos if topic.name.rpartition("/")[0] == camera]
    return siblings or [topic for topic in infos if topic.frame == image.frame]


def _calibration(
    bag: Bag, image: Topic, size: tuple[int, int], name: str | None, notes: list[str]
) -> Calibration | None:
    if name == "none":
        return None
    if name is None:
        topics = _info_topics(bag, image)
    else:
        topics = [_named(bag, name, "--camera-info", Role.CALIBRATION)]
    if len(topics) > 1:
        raise ValueError(f"choose the calibration with --camera-info: {_names(topics)}")
    if not topics:
        notes.append(
            "No calibration: no CameraInfo topic lies beside the images or in their frame."
        )
        return None
    calibration = messages.calibration(topics[0].first, rectified=messages.is_rectified(image.name))
    if calibration is None:
        notes.append(f"No calibration: {topics[0].name} is that of an uncalibrated camera.")
    elif not math.isclose(calibration.width * size[1], calibration.height * size[0], rel_tol=0.01):
        notes.append(
            f"No calibration: {topics[0].name} is for {calibration.width} x {calibration.height}, "
            f"but the images are {size[0]} x {size[1]}."
        )
        return None
    return calibration
