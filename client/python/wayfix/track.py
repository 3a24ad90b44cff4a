"""Poses over time."""

import bisect
import math

import numpy as np

from wayfix.geometry import Matrix, inverse, quaternion_of, rigid, separation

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
