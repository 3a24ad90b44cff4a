"""When to tell AMCL where the robot is. Plain logic, with times passed in."""

import math
from dataclasses import replace

import numpy as np

from wayfix.geometry import Matrix, inverse, on_floor, pose_matrix, separation
from wayfix.tracking import PoseTracker, TrackedPose
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, Result

# After either, the camera has seen enough that is new for a look-alike to have given itself away.
_CONFIRMED_M = 2.0
_CONFIRMED_RAD = math.pi / 2
_FRESH_NS = 10**9
# A tracked pose is usually far better, but AMCL needs some spread to work with.
_SIGMA_M = 0.25
_SIGMA_RAD = math.radians(10)
_WRONG_SIGMAS = 3


def _is_confirmed(result: Result) -> bool:
    """Whether this frame's verified pose continues a track that odometry has long borne out."""
    tracking = result.tracking
    return (
        result.status == STATUS_LOCALIZED
        and result.HasField("pose")
        and result.HasField("tracked_pose")
        and not tracking.interruption
        and (tracking.confirmed_m >= _CONFIRMED_M or tracking.confirmed_rad >= _CONFIRMED_RAD)
    )


class _Reach:
    """Whether a track's verified poses lie well apart.

    The server sums odometry's steps, and so in time counts a parked robot's jitter as a drive.
    """

    def __init__(self) -> None:
        self._first: Matrix | None = None
        self._confirmed = (0.0, 0.0)
        self.is_wide = False

    def add(self, result: Result) -> None:
        tracking = result.tracking
        if tracking.interruption:
            self._first, self.is_wide = None, False
        if not (result.HasField("pose") and result.HasField("tracked_pose")):
            return
        pose = pose_matrix(result.tracked_pose)
        confirmed = (tracking.confirmed_m, tracking.confirmed_rad)
        if self._first is None or confirmed < self._confirmed:  # A new track counts from zero.
            self._first, self.is_wide = pose, False
        self._confirmed = confirmed
        metres, radians = separation(self._first, pose)
        self.is_wide |= metres >= _CONFIRMED_M / 2 or radians >= _CONFIRMED_RAD / 2


class Seeder:
    """Proposes the tracked pose when odometry has confirmed it and AMCL is far from it."""

    def __init__(self, tracker: PoseTracker, map: str, interval_s: float) -> None:
        """`map` is the one in whose frame AMCL works."""
        self._tracker = tracker
        self._map = map
        self._interval_ns = round(interval_s * 1e9)
        self._unanchored_amcl: tuple[int, Matrix] | None = None
        self._amcl_map_from_odom: Matrix | None = None
        self._seeded_ns: int | None = None
        self._reach = _Reach()

    def add_amcl_pose(self, time_ns: int, map_from_base: Matrix) -> None:
        self._unanchored_amcl = (time_ns, map_from_base)
        self._anchor_amcl()

    def add_result(self, result: Result, now_ns: int) -> TrackedPose | None:
        """The pose to publish, if any, as of the newest odometry."""
        self._anchor_amcl()
        self._reach.add(result)
        pose = self._tracker.pose()
        if (
            pose is None
            or result.solved_frame
            or not (_is_confirmed(result) and self._reach.is_wide)
        ):
            return None
        if not result.map == pose.map == self._map or pose.sigma_m > _SIGMA_M:
            return None
        if abs(now_ns - result.capture_time.ToNanoseconds()) > _FRESH_NS:
            return None
        if self._seeded_ns is not None and 0 <= now_ns - self._seeded_ns < self._interval_ns:
            return None
        if not self._amcl_is_wrong(pose):
            return None
        self._seeded_ns = now_ns
        covariance = np.diag([_SIGMA_M**2, _SIGMA_M**2, 0, 0, 0, _SIGMA_RAD**2])
        return replace(pose, map_from_base=on_floor(pose.map_from_base), covariance=covariance)

    def _amcl_is_wrong(self, pose: TrackedPose) -> bool:
        if self._unanchored_amcl is not None:
            return False  # AMCL has spoken of a moment that odometry has not reached.
        if self._amcl_map_from_odom is None:
            return True
        amcl = self._amcl_map_from_odom @ on_floor(pose.odom_from_base)
        metres, radians = separation(amcl, on_floor(pose.map_from_base))
        return metres > _WRONG_SIGMAS * _SIGMA_M or radians > _WRONG_SIGMAS * _SIGMA_RAD

    def _anchor_amcl(self) -> None:
        if self._unanchored_amcl is None:
            return
        time_ns, map_from_base = self._unanchored_amcl
        # AMCL publishes only after motion, so an old pose still held at the oldest odometry.
        odom_from_base = self._tracker.odometry_at(time_ns, or_oldest=True)
        if odom_from_base is not None:
            self._amcl_map_from_odom = on_floor(map_from_base) @ inverse(on_floor(odom_from_base))
            self._unanchored_amcl = None
