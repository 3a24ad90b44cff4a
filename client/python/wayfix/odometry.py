"""A robot's recent odometry."""

import bisect
from collections.abc import Iterator

import numpy as np

from wayfix.geometry import Matrix, separation
from wayfix.track import Track, interpolate

_KEPT_NS = 10 * 10**9
# A sample older than the newest by more than this is no straggler: the clock was set back.
_LONGEST_DELAY_NS = 10**9
# Accelerating at 1 m/s² for this long, a robot leaves its steady course by 2 cm. Slower
# odometry is forecast until its next sample is due.
_FORECAST_NS = 2 * 10**8
# Beyond any indoor or yard vehicle. The allowances cover samples that are stamped in bursts.
_FASTEST_M_S, _ALLOWANCE_M = 20.0, 0.5
_FASTEST_RAD_S, _ALLOWANCE_RAD = 10.0, 0.5


class Odometry:
    """The last ten seconds of odom_from_base."""

    def __init__(self) -> None:
        self._track = Track()

    @property
    def newest(self) -> tuple[int, Matrix] | None:
        return (self._track.times_ns[-1], self._track.poses[-1]) if self._track.poses else None

    @property
    def oldest_ns(self) -> int | None:
        return self._track.times_ns[0] if self._track.poses else None

    def is_straggler(self, time_ns: int) -> bool:
        """Whether a sample of this time is a repeat, or was overtaken on its way."""
        return self.newest is not None and 0 <= self.newest[0] - time_ns <= _LONGEST_DELAY_NS

    def add(self, time_ns: int, odom_from_base: Matrix) -> bool:
        """False if odometry was reset, so that the sample does not follow from those before."""
        follows = self._follows(time_ns, odom_from_base)
        if not follows or (self.newest is not None and time_ns < self.newest[0]):
            self._track = Track()
        self._track.add(time_ns, odom_from_base)
        self._track.forget_before(time_ns - _KEPT_NS)
        return follows

    def at(self, time_ns: int) -> Matrix | None:
        """Between the samples or, at a steady speed, shortly after them. Otherwise None."""
        if self.newest is None:
            return None
        newest_ns, newest = self.newest
        period_ns = newest_ns - self._track.times_ns[-2:][0]
        if not 0 < time_ns - newest_ns <= max(_FORECAST_NS, min(period_ns, _LONGEST_DELAY_NS)):
            return self._track.at(time_ns)
        earlier = self._track.at(2 * newest_ns - time_ns)
        return None if earlier is None else interpolate(earlier, newest, 2)

    def after(self, time_ns: int) -> Iterator[tuple[int, Matrix]]:
        """The later samples, and in any case the newest."""
        times_ns, poses = self._track.times_ns, self._track.poses
        first = min(bisect.bisect_right(times_ns, time_ns), len(times_ns) - 1)
        return zip(times_ns[first:], poses[first:], strict=True)

    def _follows(self, time_ns: int, odom_from_base: Matrix) -> bool:
        if self.newest is None:
            return True
        seconds = max(time_ns - self.newest[0], 0) / 1e9
        # A driver that has restarted reports exactly its origin, however long it was away.
        if np.array_equal(odom_from_base, np.eye(4)):
            seconds = 0
        metres, radians = separation(self.newest[1], odom_from_base)
        return (
            metres <= _ALLOWANCE_M + _FASTEST_M_S * seconds
            and radians <= _ALLOWANCE_RAD + _FASTEST_RAD_S * seconds
        )
