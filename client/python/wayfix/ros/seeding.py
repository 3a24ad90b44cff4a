"""When to tell AMCL where the robot is. Plain logic, with times passed in."""

import itertools
import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from wayfix.geometry import Matrix, inverse, planar, pose_matrix, separation, yaw_of
from wayfix.ros.transforms import Track
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, Result

_AGREEING_RESULTS = 3
_FRESH_NS = 10**9
_LONGEST_RUN_NS = 5 * 10**9
_ODOMETRY_KEPT_NS = 10 * 10**9
# Odometry often trails the camera by a message.
_ODOMETRY_LAG_NS = 10**8


@dataclass(frozen=True)
class Spread:
    """Standard deviations of a pose on the floor."""

    metres: float
    radians: float

    def covariance(self) -> list[float]:
        variances = [self.metres**2, self.metres**2, 0, 0, 0, self.radians**2]
        return [float(value) for value in np.diag(variances).ravel()]

    def covers(self, a: Matrix, b: Matrix, deviations: float) -> bool:
        metres, radians = separation(a, b)
        return metres <= deviations * self.metres and radians <= deviations * self.radians


# A verified pose is usually far better, but AMCL needs some spread to work with.
VERIFIED = Spread(0.25, math.radians(10))
AT_A_VIEW = Spread(1.0, math.radians(25))


@dataclass(frozen=True)
class Fix:
    time_ns: int
    map_from_base: Matrix
    spread: Spread
    odom_from_base: Matrix

    def advanced(self, time_ns: int, odom_from_base: Matrix) -> "Fix":
        pose = self.map_from_base @ inverse(self.odom_from_base) @ odom_from_base
        return Fix(time_ns, _on_floor(pose), self.spread, odom_from_base)


def _on_floor(pose: Matrix) -> Matrix:
    return planar(pose[0, 3], pose[1, 3], yaw_of(pose))


def _estimate(result: Result) -> tuple[Matrix, Spread] | None:
    if result.status != STATUS_LOCALIZED:
        return None
    if result.HasField("pose"):
        return pose_matrix(result.pose), VERIFIED
    if result.candidates and (best := result.candidates[0]).HasField("view_map_from_base"):
        turn = planar(0, 0, best.heading_offset_rad)
        return pose_matrix(best.view_map_from_base) @ turn, AT_A_VIEW
    return None


class Seeder:
    """Proposes a pose when three fresh results in a row agree with each other and not with AMCL."""

    def __init__(self, interval_s: float) -> None:
        self._interval_ns = round(interval_s * 1e9)
        self._odometry = Track()
        self._run: deque[Fix] = deque(maxlen=_AGREEING_RESULTS)
        self._unanchored_amcl: tuple[int, Matrix] | None = None
        self._amcl_fix: Fix | None = None
        self._seeded_ns: int | None = None

    def add_odometry(self, time_ns: int, odom_from_base: Matrix) -> None:
        if self._odometry.times_ns and time_ns < self._odometry.times_ns[-1] - _FRESH_NS:
            # Simulated time has started over.
            self._odometry = Track()
            self._run.clear()
            self._unanchored_amcl = self._amcl_fix = self._seeded_ns = None
        self._odometry.add(time_ns, odom_from_base)
        self._anchor_amcl()
        self._odometry.forget_before(time_ns - _ODOMETRY_KEPT_NS)

    def add_amcl_pose(self, time_ns: int, map_from_base: Matrix) -> None:
        self._unanchored_amcl = (time_ns, map_from_base)
        self._anchor_amcl()

    def add_result(self, result: Result, now_ns: int) -> Fix | None:
        """The pose to publish, if any, as of the newest odometry."""
        time_ns = result.capture_time.ToNanoseconds()
        estimate = _estimate(result)
        odom_from_base = self._odometry_at(time_ns)
        if estimate is None or odom_from_base is None or abs(now_ns - time_ns) > _FRESH_NS:
            self._run.clear()
            return None
        if self._run and time_ns <= self._run[-1].time_ns:
            return None  # The same frame again is no further witness.
        self._run.append(Fix(time_ns, *estimate, odom_from_base))
        if len(self._run) < _AGREEING_RESULTS or time_ns - self._run[0].time_ns > _LONGEST_RUN_NS:
            return None
        if self._seeded_ns is not None and now_ns - self._seeded_ns < self._interval_ns:
            return None
        fix = self._agreed_correction()
        if fix is not None:
            self._seeded_ns = now_ns
            self._run.clear()
        return fix

    def _agreed_correction(self) -> Fix | None:
        latest = (self._odometry.times_ns[-1], self._odometry.poses[-1])
        fixes = [fix.advanced(*latest) for fix in self._run]
        widest = max((fix.spread for fix in fixes), key=lambda spread: spread.metres)
        poses = [fix.map_from_base for fix in fixes]
        if not all(widest.covers(a, b, 1.5) for a, b in itertools.combinations(poses, 2)):
            return None
        if self._unanchored_amcl is not None:
            return None  # AMCL has spoken of a moment that odometry has not reached.
        if self._amcl_fix is not None:
            amcl = self._amcl_fix.advanced(*latest).map_from_base
            if any(widest.covers(amcl, pose, 3) for pose in poses):
                return None
        best = min(reversed(fixes), key=lambda fix: fix.spread.metres)
        return replace(best, spread=widest)

    def _anchor_amcl(self) -> None:
        if self._unanchored_amcl is None or not self._odometry.times_ns:
            return
        time_ns, map_from_base = self._unanchored_amcl
        # AMCL publishes only after motion, so an old pose still held at the oldest odometry.
        odom_from_base = self._odometry_at(max(time_ns, self._odometry.times_ns[0]))
        if odom_from_base is not None:
            self._amcl_fix = Fix(time_ns, map_from_base, VERIFIED, odom_from_base)
            self._unanchored_amcl = None

    def _odometry_at(self, time_ns: int) -> Matrix | None:
        times_ns = self._odometry.times_ns
        if times_ns and 0 < time_ns - times_ns[-1] <= _ODOMETRY_LAG_NS:
            return self._odometry.poses[-1]
        return self._odometry.at(time_ns)
