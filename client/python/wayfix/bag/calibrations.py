"""Finds the CameraInfo that belongs to an image topic."""

import re
from dataclasses import dataclass

import numpy as np

from wayfix.bag import files
from wayfix.bag.bag import Bag, Topic, names
from wayfix.bag.roles import Role
from wayfix.bag.tf import namespace
from wayfix.ros import messages
from wayfix.ros.messages import Message
from wayfix.v1.frame_pb2 import Calibration

_TRANSPORT = re.compile("/(compressed|compressedDepth|ffmpeg|foxglove|h264|h265|zstd)$")


@dataclass(frozen=True)
class CameraInfo:
    topic: Topic
    message: Message
    calibration: Calibration
    """Of the topic's images as they are, raw or rectified."""


def without_transport(topic: Topic) -> str:
    return _TRANSPORT.sub("", topic.name)


def candidates(bag: Bag, image: Topic) -> list[Topic]:
    """The CameraInfo topics beside the image topic, else under it, else in its frame."""
    infos = bag.with_role(Role.CALIBRATION)
    base = without_transport(image)
    for folder in (base.rpartition("/")[0] + "/", base + "/"):
        if beside := [topic for topic in infos if namespace(topic) == folder]:
            return [topic for topic in beside if topic.frame == image.frame] or beside
    # Registered depth is in the colour camera's frame, but its driver drops the distortion.
    in_frame = [topic for topic in infos if topic.frame == image.frame]
    depths = {without_transport(t).rpartition("/")[0] + "/" for t in bag.with_role(Role.DEPTH)}
    return [topic for topic in in_frame if namespace(topic) not in depths] or in_frame


def choose(bag: Bag, image: Topic, name: str | None) -> Topic | None:
    if name is not None:
        return bag.named(name, "--camera-info", Role.CALIBRATION)
    topics = candidates(bag, image)
    if len(topics) > 1:
        raise ValueError(f"choose the calibration with --camera-info: {names(topics)}")
    return topics[0] if topics else None


def read(bag: Bag, topic: Topic, image: Topic, size: tuple[int, int]) -> CameraInfo:
    """Raises ValueError, with a reason that follows the topic's name, if it cannot serve."""
    rectified = messages.is_rectified(image.name)
    found: CameraInfo | None = None
    for _, _, message in bag.read(topic):
        try:
            calibration = messages.calibration(message, rectified=rectified, image_size=size)
        except ValueError as error:
            raise ValueError(f"cannot serve: {error}") from None
        if calibration is None:  # Some drivers publish a blank until they have loaded theirs.
            continue
        found = found or CameraInfo(topic, message, calibration)
        if calibration != found.calibration and not _alike(calibration, found.calibration):
            raise ValueError("changes during the bag, and a recording has one calibration")
    if found is None:
        raise ValueError("is that of an uncalibrated camera")
    width, height = found.calibration.width, found.calibration.height
    if not files.same_shape((width, height), size):
        raise ValueError(f"is for {width} x {height}, but the images are {size[0]} x {size[1]}")
    return found


def _alike(a: Calibration, b: Calibration) -> bool:
    """Allows for autofocus and for cameras that calibrate themselves as they warm up."""
    first, second = (np.array([c.fx, c.fy, c.cx, c.cy]) / c.width for c in (a, b))
    return bool(np.allclose(first, second, rtol=0.03, atol=0))
