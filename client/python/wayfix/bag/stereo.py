"""The right camera of a stereo pair."""

from dataclasses import dataclass

import numpy as np

from wayfix.bag import calibrations
from wayfix.bag.bag import Bag, Topic
from wayfix.bag.calibrations import CameraInfo
from wayfix.bag.pictures import picture_size
from wayfix.bag.roles import Role
from wayfix.ros import messages

# How drivers name the two cameras of a pair.
_SIDES = (("left", "right"), ("Left", "Right"), ("infra1", "infra2"), ("cam0", "cam1"))
# Longer than any robot is wide. Old OAK drivers give centimetres where metres belong.
_LONGEST_BASELINE_M = 3


@dataclass(frozen=True)
class RightCamera:
    info: CameraInfo | None
    baseline_m: float
    """0 if the bag does not give it."""
    raw: bool
    """Whether the pair has yet to be rectified, which `wayfix` then does."""


def is_named_pair(left: Topic, right: Topic) -> bool:
    return any(a in left.name and left.name.replace(a, b) == right.name for a, b in _SIDES)


def is_right_of_pair(bag: Bag, right: Topic) -> bool:
    """Names alone could be those of two cameras that look left and right."""
    lefts = [topic for topic in bag.with_role(Role.IMAGE) if is_named_pair(topic, right)]
    infos = [info for topic in (*lefts, right) for info in calibrations.candidates(bag, topic)]
    return bool(lefts) and any(messages.offset_m(info.first) for info in infos)


def partner(bag: Bag, left: Topic) -> Topic | None:
    return next((t for t in bag.with_role(Role.IMAGE) if is_named_pair(left, t)), None)


def right_camera(
    bag: Bag, left: Topic, left_info: CameraInfo | None, size: tuple[int, int], right: Topic
) -> RightCamera:
    """Raises ValueError, with a reason that follows the right topic's name, if they are no pair."""
    if is_named_pair(right, left):
        raise ValueError("is the left camera of the pair; swap --image and --range")
    if messages.is_rectified(left.name) != messages.is_rectified(right.name):
        raise ValueError("and the images are not both rectified, nor both raw")
    if (own := picture_size(bag, right)) != size:
        raise ValueError(f"is {own[0]} x {own[1]}, but the images are {size[0]} x {size[1]}")
    info = None
    baseline_m = 0.0
    if left_info:
        topics = [t for t in calibrations.candidates(bag, right) if t is not left_info.topic]
        if len(topics) == 1:
            try:
                info = calibrations.read(bag, topics[0], right, size)
            except ValueError as reason:
                raise ValueError(f"has a calibration that {reason}") from None
            baseline_m = messages.pair_baseline_m(left_info.message, info.message)
    if not (left_info and info and baseline_m):
        if left_info and left_info.calibration.distortion:
            raise ValueError("cannot be rectified, since its CameraInfo gives no baseline")
        return RightCamera(None, 0, raw=False)
    swapped = messages.offset_m(left_info.message) > messages.offset_m(info.message)
    if swapped and not is_named_pair(left, right):
        raise ValueError("is the left camera of the pair; swap --image and --range")
    if baseline_m > _LONGEST_BASELINE_M:
        raise ValueError(
            f"has a baseline of {baseline_m:.3g} m in its CameraInfo; "
            f"must be at most {_LONGEST_BASELINE_M} m"
        )
    first, second = (messages.camera_matrices(each.message)[2][:, :3] for each in (left_info, info))
    raw = not messages.is_rectified(left.name)
    if raw:  # `wayfix` gives both rectified images the left one's principal point.
        second[0, 2] = first[0, 2]
    # A ZED's raw topics have a baseline, but each its own camera matrix for a projection.
    if not np.allclose(first, second, atol=0.1):
        raise ValueError(
            "has another focal length or principal point in its projection matrix than the left "
            "camera, so the CameraInfo holds no rectification for the pair"
        )
    return RightCamera(info, baseline_m, raw)
