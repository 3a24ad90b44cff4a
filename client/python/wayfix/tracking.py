"""The robot's pose between a server's answers, and without them."""

import math
import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from wayfix.geometry import (
    Matrix,
    checked_covariance,
    checked_pose,
    inverse,
    near_pose,
    pose_matrix,
    pose_message,
    yaw_of,
)
from wayfix.odometry import Odometry
from wayfix.streaming import was_looked_at
from wayfix.v1.frame_pb2 import Frame, PoseBelief
from wayfix.v1.localization_service_pb2 import OdometryNoise, Resume, StreamStarted
from wayfix.v1.result_pb2 import Result

# For a pose that is set before any server has stated its own.
_FIRST_LIMITS = StreamStarted(
    odometry_noise=OdometryNoise(
        position_m=0.02,
        heading_rad=0.004,
        turn_rad=0.015,
        distance_bias=0.02,
        turn_bias=0.01,
        veer_rad_per_m=0.002,
    ),
    max_sigma_m=3,
)


@dataclass(frozen=True, eq=False)
class TrackedPose:
    """Where the robot is.

    Attributes:
        time_ns: The time of the odometry that the pose was carried to.
        map: The name of the map that it is in.
        map_from_base: The pose, as a 4 x 4 matrix.
        covariance: 6 x 6, over x, y, z and rotation about the map's x, y, z, as in ROS.
        odom_from_base: That odometry.
    """

    time_ns: int
    map: str
    map_from_base: Matrix
    covariance: Matrix
    odom_from_base: Matrix

    @property
    def map_from_odom(self) -> Matrix:
        return self.map_from_base @ inverse(self.odom_from_base)

    @property
    def sigma_m(self) -> float:
        """The root of the expected squared error in position."""
        return math.sqrt(max(np.trace(self.covariance[:3, :3]), 0))


def _lever(offset: Matrix) -> Matrix:
    """Carries a pose's error to a point `offset` away: a small turn r moves it by r x offset."""
    x, y, z = offset
    jacobian = np.eye(9)
    jacobian[:3, 3:6] = [[0, z, -y], [-z, 0, x], [y, -x, 0]]
    return jacobian


@dataclass(frozen=True, eq=False)
class _Estimate:
    pose: TrackedPose
    # 9 x 9, over the pose and odometry's three biases.
    joint_covariance: Matrix

    @classmethod
    def of(cls, pose: TrackedPose, noise: OdometryNoise) -> "_Estimate":
        # The server corrects odometry's biases, but here it is applied as it comes.
        biases = (noise.distance_bias, noise.turn_bias, noise.veer_rad_per_m)
        joint = np.diag([0.0] * 6 + [sigma**2 for sigma in biases])
        joint[:6, :6] = pose.covariance
        return cls(pose, joint)

    def advanced(self, time_ns: int, odom_from_base: Matrix, noise: OdometryNoise) -> "_Estimate":
        """A Kalman filter's prediction, P' = F P F^T + Q, where Q is a random walk on the floor."""
        before = self.pose
        map_from_base = before.map_from_odom @ odom_from_base
        shift = map_from_base[:3, 3] - before.map_from_base[:3, 3]
        metres = math.hypot(*shift)
        turn = yaw_of(map_from_base[:3, :3] @ before.map_from_base[:3, :3].T)
        biases = np.eye(9)
        biases[:3, 6], biases[5, 7:] = shift, (turn, metres)
        position = noise.position_m**2 * metres
        heading = noise.heading_rad**2 * metres + noise.turn_rad**2 * abs(turn)
        walk = np.diag([position, position, 0, 0, 0, heading, 0, 0, 0])
        # The errors enter halfway along the step, so that odometry's rate hardly matters.
        half = _lever(shift / 2)
        jacobian = half @ biases @ half
        joint = jacobian @ self.joint_covariance @ jacobian.T + half @ walk @ half.T
        pose = TrackedPose(time_ns, before.map, map_from_base, joint[:6, :6], odom_from_base)
        return _Estimate(pose, joint)


class PoseTracker:
    """Carries the server's tracked pose on by odometry. Threads may share one.

    It holds all that a robot knows of its pose, and so outlives calls and streams.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()  # Guards everything below.
        self._odometry = Odometry()
        self._has_own_odometry = False  # Rather than only that of frames.
        self._limits = _FIRST_LIMITS
        self._estimate: _Estimate | None = None
        self._prior: PoseBelief | None = None
        self._epoch = 0

    def add_odometry(self, time_ns: int, odom_from_base: ArrayLike) -> None:
        """Takes odometry at any rate, on the frames' clock. A reset of it withdraws the pose."""
        matrix = checked_pose(odom_from_base)
        with self._lock:
            self._has_own_odometry = True
            self._add(time_ns, matrix)

    def pose(self) -> TrackedPose | None:
        """The pose at the newest odometry, or None if there is none or it is too uncertain."""
        with self._lock:
            if self._estimate is None:
                return None
            pose = self._estimate.pose
        arrays = (pose.map_from_base, pose.covariance, pose.odom_from_base)
        return TrackedPose(pose.time_ns, pose.map, *(array.copy() for array in arrays))

    def enter_map(self, map: str) -> None:
        """Says that the robot is in this map now, which withdraws a pose in any other."""
        with self._lock:
            self._prior = PoseBelief(map=map)
            if self._estimate is not None and self._estimate.pose.map != map:
                self._start_over()

    def set_pose(self, map: str, map_from_base: ArrayLike, covariance: ArrayLike) -> None:
        """Starts tracking afresh from this pose, taken as that at the newest odometry."""
        matrix, spread = checked_pose(map_from_base), checked_covariance(covariance)
        with self._lock:
            self._start_over()
            self._prior = near_pose(matrix, spread, map=map)
            if newest := self._odometry.newest:
                pose = TrackedPose(newest[0], map, matrix, spread, newest[1])
                self._keep(_Estimate.of(pose, self._limits.odometry_noise))

    def forget(self) -> None:
        """Withdraws the pose, and forgets the odometry so far."""
        with self._lock:
            self._odometry = Odometry()
            self._start_over()

    def odometry_at(self, time_ns: int, *, or_oldest: bool = False) -> Matrix | None:
        """odom_from_base, if known. With `or_oldest`, the oldest stands in for earlier times."""
        with self._lock:
            if or_oldest and (oldest_ns := self._odometry.oldest_ns) is not None:
                time_ns = max(time_ns, oldest_ns)
            return self._odometry.at(time_ns)

    # The rest is for a LiveStream.

    @property
    def has_odometry(self) -> bool:
        return self._has_own_odometry

    @property
    def epoch(self) -> int:
        """Counts the times that the robot gave up its track. Calls begun before then are stale."""
        return self._epoch

    @property
    def prior(self) -> PoseBelief | None:
        """What the robot has said of its whereabouts, until a server has taken it in."""
        return self._prior

    def carried(self, prior: PoseBelief) -> PoseBelief:
        """The prior as of now, since the robot may have driven on while it waited."""
        if prior.HasField("gaussian") and (pose := self.pose()):
            return near_pose(pose.map_from_base, pose.covariance, map=pose.map)
        return prior

    def drop_prior(self, prior: PoseBelief) -> None:
        with self._lock:
            if self._prior is prior:
                self._prior = None

    def add_frame_odometry(self, time_ns: int, odom_from_base: Matrix) -> None:
        with self._lock:
            if not self._has_own_odometry:
                self._add(time_ns, odom_from_base)

    def adopt_limits(self, started: StreamStarted) -> None:
        if started.max_sigma_m > 0:
            with self._lock:
                self._limits = started

    def resume(self) -> Resume | None:
        """The pose as carried, since the server could only guess the way driven meanwhile."""
        if (pose := self.pose()) is None:
            return None
        return Resume(
            map=pose.map,
            map_from_base=near_pose(pose.map_from_base, pose.covariance).gaussian,
            odom_from_base=pose_message(pose.odom_from_base),
        )

    def apply(self, result: Result, frame: Frame, epoch: int) -> bool:
        """Takes a result at its frame's time. False if its call is from an earlier epoch."""
        with self._lock:
            if epoch != self._epoch:
                return False
            if not frame.HasField("odom_from_base"):
                if result.tracking.interruption:
                    self._estimate = None
            elif result.HasField("tracked_pose"):
                self._replay_from(result, frame)
            elif was_looked_at(result):
                self._estimate = None
            return True

    def _replay_from(self, result: Result, frame: Frame) -> None:
        pose = TrackedPose(
            frame.capture_time.ToNanoseconds(),
            result.map,
            pose_matrix(result.tracked_pose),
            np.reshape(result.tracked_pose_covariance, (6, 6)),
            pose_matrix(frame.odom_from_base),
        )
        estimate = _Estimate.of(pose, self._limits.odometry_noise)
        for sample in self._odometry.after(pose.time_ns):
            estimate = estimate.advanced(*sample, self._limits.odometry_noise)
        self._keep(estimate)

    def _add(self, time_ns: int, odom_from_base: Matrix) -> None:
        if self._odometry.is_straggler(time_ns):
            return
        if not self._odometry.add(time_ns, odom_from_base):
            self._start_over()
        elif self._estimate is not None:
            self._keep(
                self._estimate.advanced(time_ns, odom_from_base, self._limits.odometry_noise)
            )

    def _keep(self, estimate: _Estimate) -> None:
        self._estimate = estimate if estimate.pose.sigma_m <= self._limits.max_sigma_m else None

    def _start_over(self) -> None:
        self._estimate = None
        self._epoch += 1
