"""Poses over time, and tf's tree of them."""

import bisect
import math

import numpy as np

from wayfix.geometry import Matrix, inverse, quaternion_of, rigid, separation
from wayfix.ros.messages import Message, frame_name, stamp_ns, transform_matrix

# Over a longer gap, the way between two samples is known only if they are all but equal.
_LONGEST_GAP_NS = 10**9
_STILL_M = 0.05
_STILL_RAD = math.radians(2)


def interpolate(a: Matrix, b: Matrix, share: float) -> Matrix:
    """Along the straight line and the shortest turn from `a` to `b`."""
    turn = quaternion_of(inverse(a) @ b)
    half_angle = math.atan2(np.linalg.norm(turn[:3]), turn[3])
    scale = math.sin(share * half_angle) / math.sin(half_angle) if half_angle else 0
    pose = a @ rigid((0, 0, 0), (*(scale * turn[:3]), math.cos(share * half_angle)))
    pose[:3, 3] += share * (b[:3, 3] - a[:3, 3])
    return pose


class Track:
    """One frame's pose in another, sampled in time."""

    def __init__(self) -> None:
        self.times_ns: list[int] = []
        self.poses: list[Matrix] = []

    def add(self, time_ns: int, pose: Matrix) -> None:
        index = bisect.bisect_right(self.times_ns, time_ns)
        self.times_ns.insert(index, time_ns)
        self.poses.insert(index, pose)

    def forget_before(self, time_ns: int) -> None:
        count = bisect.bisect_left(self.times_ns, time_ns)
        del self.times_ns[:count], self.poses[:count]

    def at(self, time_ns: int) -> Matrix | None:
        """None outside the samples and in long gaps: it never guesses."""
        after = bisect.bisect_left(self.times_ns, time_ns)
        if after < len(self.times_ns) and self.times_ns[after] == time_ns:
            return self.poses[after]
        if after in (0, len(self.times_ns)):
            return None
        start_ns, end_ns = self.times_ns[after - 1 : after + 1]
        a, b = self.poses[after - 1 : after + 1]
        if end_ns - start_ns > _LONGEST_GAP_NS:
            metres, radians = separation(a, b)
            if metres > _STILL_M or radians > _STILL_RAD:
                return None
        return interpolate(a, b, (time_ns - start_ns) / (end_ns - start_ns))


class TransformTree:
    """Every frame's parent, and its pose there."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Matrix] = {}
        self._moving: dict[str, Track] = {}
        self._second_parents: dict[str, str] = {}

    def add(self, message: Message, *, static: bool) -> None:
        """Takes a TFMessage."""
        for stamped in message.transforms:
            parent, child = frame_name(stamped.header.frame_id), frame_name(stamped.child_frame_id)
            pose = transform_matrix(stamped.transform)
            if not np.isfinite(pose).all():
                continue
            if self._parents.setdefault(child, parent) != parent:
                self._second_parents[child] = parent
            elif static:
                self._static[child] = pose
            else:
                self._moving.setdefault(child, Track()).add(stamp_ns(stamped), pose)

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [frame]
        while (parent := self._parents.get(frames[-1])) is not None:
            if other := self._second_parents.get(frames[-1]):
                raise ValueError(f"in tf, '{frames[-1]}' has two parents: '{parent}' and '{other}'")
            if parent in frames:
                raise ValueError(f"in tf, '{parent}' is its own ancestor")
            frames.append(parent)
        return frames

    def connects(self, target: str, source: str) -> bool:
        return self.lineage(target)[-1] == self.lineage(source)[-1]

    def always_at_parent(self, frame: str) -> bool:
        poses = [self._static[frame]] if frame in self._static else self._moving[frame].poses
        return bool(np.allclose(poses, np.eye(4), atol=1e-9))

    def lookup(self, target: str, source: str, time_ns: int = 0) -> Matrix | None:
        """target_from_source, or None if tf does not say."""
        targets, sources = self.lineage(target), self.lineage(source)
        shared = next((frame for frame in sources if frame in targets), None)
        if shared is None:
            return None
        shared_from_target = self._compose(targets[: targets.index(shared)], time_ns)
        shared_from_source = self._compose(sources[: sources.index(shared)], time_ns)
        if shared_from_target is None or shared_from_source is None:
            return None
        return inverse(shared_from_target) @ shared_from_source

    def _compose(self, frames: list[str], time_ns: int) -> Matrix | None:
        pose = np.eye(4)
        for frame in frames:
            link = self._static[frame] if frame in self._static else self._moving[frame].at(time_ns)
            if link is None:
                return None
            pose = link @ pose
        return pose
