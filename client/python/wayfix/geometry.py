"""Poses as 4 x 4 matrices in metres, named `target_from_source`."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wayfix.v1.frame_pb2 import PoseBelief
from wayfix.v1.geometry_pb2 import GaussianPose, Pose, Quaternion, Vector3

Matrix = NDArray[np.float64]


class _Point(Protocol):
    x: float
    y: float
    z: float


class _Rotation(_Point, Protocol):
    w: float


class PoseLike(Protocol):
    """The API's Pose, or ROS's."""

    @property
    def position(self) -> _Point: ...
    @property
    def orientation(self) -> _Rotation: ...


def rigid(translation: ArrayLike, xyzw: ArrayLike) -> Matrix:
    """A quaternion of zeros, as an absent one reads, is no rotation."""
    quaternion = np.asarray(xyzw, dtype=np.float64)
    x, y, z, w = quaternion / (np.linalg.norm(quaternion) or 1)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = translation
    return matrix


def planar(x: float, y: float, yaw: float) -> Matrix:
    return rigid((x, y, 0), (0, 0, math.sin(yaw / 2), math.cos(yaw / 2)))


def yaw_of(matrix: Matrix) -> float:
    return math.atan2(matrix[1, 0], matrix[0, 0])


def on_floor(pose: Matrix) -> Matrix:
    """Without height and tilt."""
    return planar(pose[0, 3], pose[1, 3], yaw_of(pose))


def quaternion_of(matrix: Matrix) -> Matrix:
    """(x, y, z, w), with w >= 0."""
    r = matrix[:3, :3]
    # 4 q q^T is linear in the rotation. Its largest row is the best conditioned multiple of q.
    outer = np.empty((4, 4))
    outer[:3, :3] = r + r.T + (1 - np.trace(r)) * np.eye(3)
    outer[3, :3] = outer[:3, 3] = r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]
    outer[3, 3] = 1 + np.trace(r)
    row: Matrix = outer[np.argmax(np.diag(outer))]
    return row / math.copysign(np.linalg.norm(row), row[3])


def inverse(matrix: Matrix) -> Matrix:
    return np.asarray(np.linalg.inv(matrix), dtype=np.float64)


def separation(a: Matrix, b: Matrix) -> tuple[float, float]:
    """The distance in metres and the angle in radians between two poses."""
    cosine = (np.trace(a[:3, :3].T @ b[:3, :3]) - 1) / 2
    return math.dist(a[:3, 3], b[:3, 3]), math.acos(np.clip(cosine, -1, 1))


def pose_matrix(pose: PoseLike) -> Matrix:
    """The matrix of a pose message, such as a result's. An absent pose raises ValueError."""
    if isinstance(pose, Pose) and not pose.ListFields():
        raise ValueError('there is no pose; ask first, as in result.HasField("pose")')
    p, q = pose.position, pose.orientation
    return rigid((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))


def checked_pose(pose: ArrayLike) -> Matrix:
    """A copy of a caller's matrix, or ValueError if it is no pose."""
    matrix = np.array(pose, dtype=np.float64)
    if matrix.shape != (4, 4):
        raise ValueError(f"a pose is a 4 x 4 matrix, not {matrix.shape}")
    rotation = matrix[:3, :3]
    if not (
        np.isfinite(matrix).all()
        and np.allclose(rotation.T @ rotation, np.eye(3), atol=0.01)
        and np.linalg.det(rotation) > 0
        and np.allclose(matrix[3], (0, 0, 0, 1))
    ):
        raise ValueError(f"a pose is a rotation and a translation over (0, 0, 0, 1), not\n{matrix}")
    return matrix


def checked_covariance(covariance: ArrayLike) -> Matrix:
    """A caller's 36 numbers as a 6 x 6 matrix, or ValueError if they are no covariance."""
    matrix = np.array(covariance, dtype=np.float64)
    if matrix.size != 36:
        raise ValueError(f"a pose's covariance has 6 x 6 numbers, not {matrix.shape}")
    matrix = matrix.reshape(6, 6)
    if not (
        np.isfinite(matrix).all()
        and np.allclose(matrix, matrix.T)
        and np.linalg.eigvalsh(matrix)[0] > -1e-9
    ):
        raise ValueError(f"a covariance is symmetric and positive semidefinite, not\n{matrix}")
    return matrix


def pose_message(pose: ArrayLike) -> Pose:
    matrix = checked_pose(pose)
    x, y, z, w = quaternion_of(matrix)
    return Pose(
        position=Vector3(x=matrix[0, 3], y=matrix[1, 3], z=matrix[2, 3]),
        orientation=Quaternion(x=x, y=y, z=z, w=w),
    )


def near_pose(map_from_base: ArrayLike, covariance: ArrayLike, *, map: str = "") -> PoseBelief:
    """A Gaussian pose belief. The covariance is 6 x 6, as in ROS's PoseWithCovariance."""
    numbers = np.asarray(covariance, dtype=np.float64).ravel().tolist()
    gaussian = GaussianPose(pose=pose_message(map_from_base), covariance=numbers)
    return PoseBelief(gaussian=gaussian, map=map)
