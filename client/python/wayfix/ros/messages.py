"""ROS messages in Wayfix's terms. They may be rclpy's, or read from a ROS 1 or ROS 2 bag."""

import struct
from typing import Any, TypeAlias

import numpy as np

from wayfix.frames import Array, camera
from wayfix.geometry import Matrix, near_pose, pose_matrix, rigid
from wayfix.v1.frame_pb2 import Calibration, Image, PoseBelief, Range
from wayfix.v1.geometry_pb2 import Pose, Quaternion, Vector3

Message: TypeAlias = Any

# Before its PNG, compressed_depth_image_transport puts a format and two constants.
_DEPTH_HEADER = struct.Struct("<iff")
_DEPTH_UNITS_M = {"16UC1": 0.001, "mono16": 0.001, "32FC1": 1.0}


def stamp_ns(message: Message) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """ROS 1 allowed a leading slash, which tf ignores."""
    return frame_id.lstrip("/")


def transform_matrix(transform: Message) -> Matrix:
    t, q = transform.translation, transform.rotation
    return rigid((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))


def image(message: Message) -> Image:
    """From an Image or a CompressedImage, without decoding."""
    if hasattr(message, "format"):
        return Image(data=bytes(message.data))
    return Image(
        encoding=message.encoding,
        data=bytes(message.data),
        width=message.width,
        height=message.height,
        stride=message.step,
        big_endian=bool(message.is_bigendian),
    )


def samples(raw: Image, dtype: str, channels: int = 1, rows: int | None = None) -> Array:
    """A raw image as rows, columns and channels, in this machine's byte order."""
    sample = np.dtype(dtype).newbyteorder(">" if raw.big_endian else "<")
    rows = rows or raw.height
    row_bytes = raw.width * channels * sample.itemsize
    stride = raw.stride or row_bytes
    data = raw.data
    if not rows or not row_bytes or stride < row_bytes or len(data) < rows * stride:
        raise ValueError(
            f"{len(data)} bytes in rows of {stride} are no {raw.width} x {raw.height} "
            f"{raw.encoding} image"
        )
    strides = (stride, channels * sample.itemsize, sample.itemsize)
    return np.ndarray((rows, raw.width, channels), sample, data, strides=strides).astype(dtype)


def _floats(values: Array) -> Image:
    height, width = values.shape[:2]
    return Image(encoding="32FC1", width=width, height=height, data=values.astype("<f4").tobytes())


def _compressed_depth(message: Message) -> Range:
    data = bytes(message.data)
    if data.startswith(b"\x89PNG"):
        return Range(kind=Range.KIND_DEPTH, image=Image(data=data), unit=0.001)
    png = data[_DEPTH_HEADER.size :]
    if not png.startswith(b"\x89PNG"):
        raise ValueError(f"depth compressed as '{message.format}' is not supported; use PNG")
    if not message.format.startswith("32FC1"):
        return Range(kind=Range.KIND_DEPTH, image=Image(data=png), unit=0.001)
    import cv2  # Only this form needs OpenCV, which a robot has from ROS.

    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    inverse = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    if inverse is None:
        raise ValueError("the compressed depth image is damaged")
    depth = np.divide(scale, inverse - offset, out=np.zeros(inverse.shape), where=inverse > 0)
    return Range(kind=Range.KIND_DEPTH, image=_floats(depth), unit=1)


def range_of(message: Message) -> Range:
    """From a DisparityImage, or a depth Image or CompressedImage in the units of REP 118."""
    if hasattr(message, "min_disparity"):
        disparity = samples(image(message.image), "f4")
        disparity[~(disparity >= message.min_disparity)] = 0
        return Range(kind=Range.KIND_DISPARITY, image=_floats(disparity), unit=1)
    if hasattr(message, "format"):
        return _compressed_depth(message)
    if message.encoding not in _DEPTH_UNITS_M:
        raise ValueError(f"depth is encoded as '{message.encoding}'; must be 16UC1 or 32FC1")
    return Range(kind=Range.KIND_DEPTH, image=image(message), unit=_DEPTH_UNITS_M[message.encoding])


def _field(message: Message, name: str) -> Any:
    """ROS 1 spells some fields in capitals."""
    return getattr(message, name if hasattr(message, name) else name.upper())


def baseline_m(disparity: Message) -> float:
    return abs(float(_field(disparity, "t")))


def is_rectified(image_topic: str) -> bool:
    """By image_proc's names: image_rect, image_rect_color, rect/image."""
    return any(word in ("rect", "rectified") for word in image_topic.replace("/", "_").split("_"))


def calibration(info: Message, *, rectified: bool) -> Calibration | None:
    """From a CameraInfo; None if uncalibrated. Binning is a resizing, which needs no help."""
    matrix = np.array(_field(info, "k"), dtype=np.float64).reshape(3, 3)
    projection = np.array(_field(info, "p"), dtype=np.float64).reshape(3, 4)
    distortion = [] if rectified else list(_field(info, "d"))
    if rectified and projection[0, 0] > 0:
        matrix = projection[:, :3]
    if not matrix[0, 0] > 0:
        return None
    fisheye = not rectified and info.distortion_model in ("equidistant", "fisheye")
    if not fisheye and not any(distortion):
        distortion = []
    elif not fisheye and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise ValueError(f"the distortion model '{info.distortion_model}' is not supported")
    size = (info.width, info.height)
    if info.roi.width and info.roi.height:
        size = (info.roi.width, info.roi.height)
        matrix[:2, 2] -= (info.roi.x_offset, info.roi.y_offset)
    distortion = distortion[:4] if fisheye else distortion
    return camera(matrix, size, distortion=distortion, fisheye=fisheye).calibration


def gaussian_belief(message: Message) -> PoseBelief:
    """From a PoseWithCovarianceStamped."""
    return near_pose(pose_matrix(message.pose.pose), message.pose.covariance)


def particle_belief(message: Message) -> PoseBelief:
    """From Nav2's ParticleCloud, or a PoseArray, whose particles count alike."""
    if hasattr(message, "particles"):
        weighted = [(particle.pose, particle.weight) for particle in message.particles]
    else:
        weighted = [(pose, 1.0) for pose in message.poses]
    belief = PoseBelief()
    for pose, weight in weighted:
        p, q = pose.position, pose.orientation
        belief.particles.particles.add(
            map_from_base=Pose(
                position=Vector3(x=p.x, y=p.y, z=p.z),
                orientation=Quaternion(x=q.x, y=q.y, z=q.z, w=q.w),
            ),
            weight=weight,
        )
    return belief
