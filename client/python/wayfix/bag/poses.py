"""The camera's pose at each image's time, in the map and by odometry."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wayfix.bag.bag import Bag, Topic
from wayfix.bag.report import Report
from wayfix.bag.roles import Role
from wayfix.geometry import Matrix, pose_matrix, rigid
from wayfix.ros.messages import frame_name
from wayfix.ros.transforms import TransformTree
from wayfix.track import Track

# REP 103: a body frame has x forward and z up, an optical frame z forward and y down.
_BODY_FROM_OPTICAL = rigid((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))


@dataclass(frozen=True)
class PoseOptions:
    map_frame: str = "map"
    camera_frame: str | None = None
    camera_axes: Literal["optical", "body"] | None = None
    odometry: str | None = None
    """A topic, a tf frame, "none", or None to find it."""


@dataclass(frozen=True)
class Trajectory:
    poses: dict[int, Matrix]
    """frame_from_camera, at those of the images' times that the source covers."""
    frame: str
    source: str


class _NoPosesError(Exception):
    """The bag does not say where the camera was. The message says why."""


class PoseFinder:
    """Each method gives None, and says why in the report, if the bag lacks what it needs."""

    def __init__(
        self, bag: Bag, tree: TransformTree, image: Topic, options: PoseOptions, report: Report
    ) -> None:
        self._bag = bag
        self._tree = tree
        self._image = image
        self._options = options
        self._report = report
        self._map = frame_name(options.map_frame)
        self._camera = frame_name(options.camera_frame or image.frame)

    def in_map(self, times_ns: list[int]) -> Trajectory | None:
        try:
            self._check_reaches_map()
            return self._through_tf(self._map, times_ns)
        except _NoPosesError as reason:
            self._report.notes.append(f"No poses in a map: {reason}.")
            return None

    def by_odometry(self, times_ns: list[int]) -> Trajectory | None:
        named = self._options.odometry
        if named == "none":
            return None
        try:
            return self._find_odometry(times_ns) if named is None else self._named(named, times_ns)
        except _NoPosesError as reason:
            if named is not None:
                raise ValueError(f"--odometry is {named}, but {reason}") from None
            self._report.notes.append(f"No odometry: {reason}.")
            return None

    def _named(self, name: str, times_ns: list[int]) -> Trajectory:
        is_topic = any(topic.name.strip("/") == name.strip("/") for topic in self._bag.topics)
        in_tf = frame_name(name) in self._lineage(self._camera)[1:]
        # "odom" is often both, and only a topic begins with a slash.
        if in_tf and not (is_topic and name.startswith("/")):
            return self._through_tf(frame_name(name), times_ns)
        return self._from_topic(self._bag.named(name, "--odometry", Role.ODOMETRY), times_ns)

    def _find_odometry(self, times_ns: list[int]) -> Trajectory:
        """tf comes first, since where a robot has several sources it holds the fused one."""
        topics = self._own_odometry_topics()
        declared = {topic.frame for topic in topics}
        reason = "neither tf nor an Odometry topic gives any"
        for frame in self._lineage(self._camera)[1:]:
            if frame in declared or ("odom" in frame.lower() and not _is_z_down(frame)):
                try:
                    if self._tree.lookup(frame, self._camera, -1) is not None:  # Only if static.
                        raise _NoPosesError(f"in tf, the camera is fixed to '{frame}'")
                    found = self._through_tf(frame, times_ns)
                except _NoPosesError as error:
                    reason = str(error)
                    break
                for topic in topics:
                    self._report.pass_over(
                        topic, "gave way to tf's odometry; --odometry chooses it"
                    )
                return found
        if len(topics) > 1:
            raise _NoPosesError("the bag has several Odometry topics; choose one with --odometry")
        if not topics:
            raise _NoPosesError(reason)
        self._report.pass_over(topics[0], "gives no pose of the camera")
        return self._from_topic(topics[0], times_ns)

    def _own_odometry_topics(self) -> list[Topic]:
        """Those that can be REP 105's odometry, of the robot that carries the camera."""
        topics = []
        for topic in self._bag.with_role(Role.ODOMETRY):
            if topic.frame == self._map and "odom" not in self._map:
                self._report.pass_over(topic, "is in the map's frame, so it may jump")
            elif _is_z_down(topic.frame):
                self._report.pass_over(topic, f"is in '{topic.frame}', whose z axis points down")
            else:
                topics.append(topic)
        if len(topics) > 1:
            root = self._lineage(self._camera)[-1]
            topics = [t for t in topics if self._lineage(_body(t))[-1] == root] or topics
        robot = self._image.name.strip("/").partition("/")[0]
        return [topic for topic in topics if topic.name.startswith(f"/{robot}/")] or topics

    def _from_topic(self, topic: Topic, times_ns: list[int]) -> Trajectory:
        body = _body(topic)
        if self._lineage(body)[-1] != self._lineage(self._camera)[-1]:
            raise _NoPosesError(
                f"tf does not say where the camera's frame '{self._camera}' is on '{body}'; if it "
                f"sits at the origin and looks ahead, add --camera-frame {body} --camera-axes body"
            )
        track = Track()
        for _, time_ns, message in self._bag.read(topic):
            pose = pose_matrix(message.pose.pose)
            same_frames = frame_name(message.child_frame_id or body) == body
            if same_frames and np.isfinite(pose).all():
                track.add(time_ns, pose)
        if len(track.poses) > 1 and np.allclose(track.poses, np.eye(4)):
            raise _NoPosesError("the Odometry messages hold speeds at most, and no poses")

        def odom_from_camera(time_ns: int) -> Matrix | None:
            pose, mount = track.at(time_ns), self._tree.lookup(body, self._camera, time_ns)
            return None if pose is None or mount is None else pose @ mount

        poses = self._sample(odom_from_camera, times_ns, "the Odometry topic")
        self._report.use(topic)
        return Trajectory(poses, topic.frame, f"from {topic.name}")

    def _through_tf(self, frame: str, times_ns: list[int]) -> Trajectory:
        poses = self._sample(lambda t: self._tree.lookup(frame, self._camera, t), times_ns, "tf")
        return Trajectory(poses, frame, "through tf")

    def _sample(
        self, pose_at: Callable[[int], Matrix | None], times_ns: list[int], source: str
    ) -> dict[int, Matrix]:
        """Poses of the camera's optical frame."""
        poses = {time_ns: pose for time_ns in times_ns if (pose := pose_at(time_ns)) is not None}
        if not poses:
            raise _NoPosesError(
                f"{source} covers none of the images' times; are they on different clocks?"
            )
        axes = self._options.camera_axes
        if axes == "body":
            return {time_ns: pose @ _BODY_FROM_OPTICAL for time_ns, pose in poses.items()}
        upright = np.median([pose[2, 2] for pose in poses.values()]) > 0.8
        if upright and axes is None and "optical" not in self._camera:
            raise ValueError(
                f"the z axis of '{self._camera}' points up. If its x axis is the way the camera "
                "looks, add --camera-axes body; if the camera does face the ceiling, "
                "--camera-axes optical"
            )
        return poses

    def _lineage(self, frame: str) -> list[str]:
        try:
            return self._tree.lineage(frame)
        except ValueError as contradiction:
            raise _NoPosesError(str(contradiction)) from None

    def _check_reaches_map(self) -> None:
        if not self._bag.with_role(Role.TRANSFORMS):
            raise _NoPosesError("the bag has no tf")
        lineage = self._lineage(self._camera)
        if len(lineage) == 1 and self._camera != self._map:
            raise _NoPosesError(
                f"tf has no frame above '{self._camera}'; name the camera's with --camera-frame"
            )
        if self._lineage(self._map)[-1] != lineage[-1]:
            advice = "" if "odom" in lineage[-1] else "; name the map's frame with --map-frame"
            raise _NoPosesError(f"tf leads only to '{lineage[-1]}', not to '{self._map}'{advice}")
        if self._map in lineage[1:]:
            child = lineage[lineage.index(self._map) - 1]
            if "odom" in child and self._tree.always_at_parent(child):
                raise _NoPosesError(
                    f"'{self._map}' is only another name for '{child}', as no localizer ran"
                )


def _body(odometry: Topic) -> str:
    """The frame whose pose the topic gives. Old drivers leave it blank, and mean the base."""
    return frame_name(getattr(odometry.first, "child_frame_id", "")) or "base_link"


def _is_z_down(frame: str) -> bool:
    """REP 103 marks north-east-down frames with a suffix."""
    return re.search("(^|[_/])(ned|frd)$", frame.lower()) is not None
