"""Chooses the topic that gives the images their range, and fits its messages to them."""

import math
import re
from dataclasses import dataclass

import numpy as np

from wayfix.bag import calibrations, files, realsense, stereo
from wayfix.bag.bag import Bag, Topic, names, realsense_stream
from wayfix.bag.calibrations import CameraInfo
from wayfix.bag.report import Report
from wayfix.bag.reprojection import Reprojection
from wayfix.bag.roles import Role, has_16_bit_grey
from wayfix.geometry import Matrix, separation
from wayfix.ros import messages
from wayfix.ros.messages import Message
from wayfix.ros.transforms import TransformTree

# A depth camera further from the images' camera than this sees too much that it does not.
_NEIGHBOUR_M = 0.3
_NEIGHBOUR_RAD = math.radians(15)


@dataclass(frozen=True)
class RangeSource:
    topic: Topic
    folder: str
    """The recording's: depth, disparity or right."""
    unit_m: float | None = None
    """For depth that is not in the units of REP 118."""
    reprojection: Reprojection | None = None
    right: stereo.RightCamera | None = None
    info_topic: Topic | None = None
    """Its own CameraInfo, if that is needed."""

    def file(self, message: Message, size: tuple[int, int]) -> tuple[str, bytes]:
        """The extension and content, for an image of (width, height).

        A right camera's message is given as its picture.
        """
        if self.right is not None:
            pixels = files.decode(message)
            if files.size_of(pixels) != size:
                raise ValueError("they differ in size from the left image")
            return files.image_file(message, pixels)
        measured = messages.range_of(message)
        measured.unit = self.unit_m or measured.unit
        values = files.range_values(measured)
        if self.folder == "disparity":
            return files.disparity_file(files.resized(values, size) * (size[0] / values.shape[1]))
        if self.reprojection is not None:
            return files.depth_file(self.reprojection.apply(values, size))
        return files.depth_file(files.resized(values, size))


@dataclass(frozen=True)
class RangeFinder:
    """Its private methods raise ValueError with a reason that follows the range topic's name."""

    bag: Bag
    tree: TransformTree
    image: Topic
    size: tuple[int, int]
    info: CameraInfo | None

    def named(self, name: str) -> RangeSource:
        """The user's word stands in for whatever the bag leaves open."""
        topic = self.bag.named(name, "--range", Role.DEPTH, Role.DISPARITY, Role.IMAGE)
        try:
            if topic is self.image:
                raise ValueError("is the image topic itself")
            if topic.role == Role.IMAGE and not self._may_be_depth(topic):
                return self._pair(topic)
            return self._measured(topic, vouched=True)
        except ValueError as reason:
            raise ValueError(f"--range: {topic.name} {reason}") from None

    def find(self, report: Report) -> RangeSource | None:
        fitting = []
        for topic in self.bag.with_role(Role.DEPTH, Role.DISPARITY):
            try:
                fitting.append(self._measured(topic, vouched=False))
            except ValueError as reason:
                report.pass_over(topic, str(reason))
        for topic in self.bag.with_role(Role.IMAGE):
            if self._may_be_depth(topic):
                report.pass_over(topic, "has 16 bits; if they are depth in mm, give it as --range")
        if fitting:
            best = [source for source in fitting if _rank(source) == min(map(_rank, fitting))]
            if len({calibrations.without_transport(source.topic) for source in best}) > 1:
                raise ValueError(f"choose the range with --range: {names([s.topic for s in best])}")
            return max(best, key=lambda source: source.topic.count)
        if right := stereo.partner(self.bag, self.image):
            try:
                source = self._pair(right)
                if source.info_topic is None:
                    raise ValueError(
                        "has no CameraInfo with a baseline; if the pair is rectified, give it as "
                        "--range"
                    )
                return source
            except ValueError as reason:
                report.pass_over(right, str(reason))
        return None

    def _may_be_depth(self, topic: Topic) -> bool:
        """Sixteen bits that the topic's name did not give away."""
        paired = stereo.is_named_pair(self.image, topic) or stereo.is_named_pair(topic, self.image)
        return has_16_bit_grey(topic.first) and not paired

    def _pair(self, topic: Topic) -> RangeSource:
        right = stereo.right_camera(self.bag, self.image, self.info, self.size, topic)
        info_topic = right.info.topic if right.info else None
        return RangeSource(topic, "right", right=right, info_topic=info_topic)

    def _measured(self, topic: Topic, *, vouched: bool) -> RangeSource:
        size = self._size(topic)
        folder = "disparity" if topic.role == Role.DISPARITY else "depth"
        unit_m = realsense.depth_unit_m(self.bag, topic)
        if folder == "disparity" and not vouched and self.info and self.info.calibration.distortion:
            raise ValueError("belongs to rectified images, and these are not")
        misfit = ""
        if not files.same_shape(size, self.size):
            misfit = f"is {size[0]} x {size[1]}, but the images are {self.size[0]} x {self.size[1]}"
        says_registered = re.search("align|regist", topic.name) is not None
        same_frame = topic.frame == self.image.frame
        if not misfit and (
            (same_frame and topic.frame) or (says_registered and (same_frame or vouched))
        ):
            return RangeSource(topic, folder, unit_m)

        own = self._own_info(topic, size) if folder == "depth" else None
        mount = self._image_from(topic)
        if own and self.info and mount is not None:
            moved = Reprojection(own.calibration, self.info.calibration, mount)
            return RangeSource(topic, folder, unit_m, moved, info_topic=own.topic)
        if realsense_stream(topic.name):
            raise ValueError(
                "is not registered to the images, as the RealSense SDK never records it so, and "
                "the bag lacks a calibration or the extrinsics to reproject it"
            )
        if misfit:
            raise ValueError(f"{misfit}; range must be registered to the images")
        if vouched or (
            same_frame and own and self.info and own.calibration == self.info.calibration
        ):
            return RangeSource(topic, folder, unit_m)
        if same_frame:
            raise ValueError(
                "names no frame; if it is registered to the images, give it as --range"
            )
        raise ValueError(
            f"is in the frame '{topic.frame}', not '{self.image.frame}', and cannot be reprojected "
            "without both calibrations and tf that puts the cameras side by side"
        )

    def _size(self, topic: Topic) -> tuple[int, int]:
        """Of the first message that can be decoded."""
        problem = None
        for _, _, message in self.bag.read(topic):
            try:
                return files.size_of(files.range_values(messages.range_of(message)))
            except ValueError as error:
                problem = error
        raise ValueError(f"cannot be read: {problem}")

    def _own_info(self, depth: Topic, size: tuple[int, int]) -> CameraInfo | None:
        topics = calibrations.candidates(self.bag, depth)
        if len(topics) != 1 or (self.info and topics[0] is self.info.topic):
            return None
        try:
            return calibrations.read(self.bag, topics[0], depth, size)
        except ValueError:
            return None

    def _image_from(self, depth: Topic) -> Matrix | None:
        """Known only for a depth camera that is fixed beside the images' camera."""
        if realsense_stream(depth.name):
            mount = realsense.image_from_depth(self.bag, self.image, depth)
        elif depth.frame and self.image.frame:
            mount = self._fixed_link(depth)
        else:
            return None
        if mount is None:
            return None
        metres, radians = separation(mount, np.eye(4))
        return mount if metres <= _NEIGHBOUR_M and radians <= _NEIGHBOUR_RAD else None

    def _fixed_link(self, depth: Topic) -> Matrix | None:
        """ROS 1's drivers repeat their fixed links on /tf, so a link at time 0 is not enough."""
        try:
            static = self.tree.lookup(self.image.frame, depth.frame)
            if static is not None:
                return static
            times_ns = (time_ns for _, time_ns, _ in self.bag.read(depth))
            found = (self.tree.lookup(self.image.frame, depth.frame, t) for t in times_ns)
            links = [link for link in found if link is not None]
        except ValueError:
            return None
        return links[0] if links and np.allclose(links, links[0], atol=1e-4) else None


def _rank(source: RangeSource) -> tuple[bool, bool]:
    """What a driver registered comes first, and depth before the disparity that it came from."""
    return source.reprojection is not None, source.folder == "disparity"
