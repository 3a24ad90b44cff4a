"""ROS messages in Wayfix's terms. They may be rclpy's, or read from a ROS 1 or ROS 2 bag."""

import re
import struct
from typing import Any, TypeAlias

import numpy as np

from wayfix.frames import Array, camera
from wayfix.geometry import Matrix, near_pose, pose_matrix, rigid
from wayfix.ros import rvl
from wayfix.v1.frame_pb2 import Calibration, Image, PoseBelief, Range
from wayfix.v1.geometry_pb2 import Pose, Quaternion, Vector3

Message: TypeAlias = Any

# Before its PNG or RVL, compressed_depth_image_transport puts a format and two constants.
_DEPTH_HEADER = struct.Struct("<iff")
_RVL_SIZE = struct.Struct("<II")
_PNG = b"\x89PNG"
_PNG_BITS_AT = 24
_DEPTH_UNITS_M = {"16UC1": 0.001, "mono16": 0.001, "32FC1": 1.0}
# The RealSense SDK's and depthai's spellings of ROS's encodings.
_ENCODINGS = {"YUYV": "yuyv", "UYVY": "uyvy", "NV12": "nv12", "8UC4": "bgra8"}
# Distortion models, in lower case and without separators. The RealSense SDK projects all three of
# its Brown-Conrady models through the forward polynomial, whatever their names say.
_RADIAL_TANGENTIAL = {
    *("plumbbob", "rationalpolynomial", "radtan", "radialtangential"),
    *("brownconrady", "inversebrownconrady", "modifiedbrownconrady"),
}
_EQUIDISTANT = {"equidistant", "equi", "fisheye", "kannalabrandt4"}
# As a share of the side. A matrix for images of half the size is off by a quarter.
_MOST_OFF_CENTRE = 0.15


def stamp_ns(message: Message) -> int:
    stamp = message.header.stamp if hasattr(message, "header") else message.timestamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """ROS 1 allowed a leading slash, which tf ignores."""
    return frame_id.lstrip("/")


def transform_matrix(transform: Message) -> Matrix:
    t, q = transform.translation, transform.rotation
    return rigid((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))


def image(message: Message) -> Image:
    """From an Image or a CompressedImage, undecoded where the server can do that.

    `wayfix.ros.video` reads the topics that carry video.
    """
    if hasattr(message, "format"):
        return _compressed_image(message)
    if hasattr(message, "pts"):
        raise ValueError(f"video encoded as '{message.encoding}' is not supported")
    if message.encoding.lower() in ("jpeg", "mjpeg", "mjpg"):
        return Image(data=bytes(message.data))
    return Image(
        encoding=_ENCODINGS.get(message.encoding, message.encoding),
        data=bytes(message.data),
        width=message.width,
        height=message.height,
        stride=message.step,
        big_endian=bool(message.is_bigendian),
    )


def _compressed_image(message: Message) -> Image:
    data = bytes(message.data)
    source = message.format.partition(";")[0].strip()
    if source == "zstd":
        raise ValueError("images compressed as 'zstd' are not supported; use JPEG or PNG")
    # compressed_image_transport stores a Bayer mosaic as a grey picture.
    if source.startswith("bayer_") and (mosaic := _decoded(data)).ndim == 2:
        return _raw(mosaic, re.sub(r"\d+$", str(8 * mosaic.itemsize), source))
    return Image(data=data)


def _decoded(file: bytes) -> Array:
    import cv2  # Few forms need OpenCV, which a robot has from ROS.

    pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED) if file else None
    if pixels is None:
        raise ValueError("the compressed image is damaged")
    return pixels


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


def _raw(values: Array, encoding: str) -> Image:
    height, width = values.shape[:2]
    data = values.astype(values.dtype.newbyteorder("<")).tobytes()
    return Image(encoding=encoding, width=width, height=height, data=data)


def _floats(values: Array) -> Image:
    return _raw(values.astype(np.float32), "32FC1")


def _compressed_depth(message: Message) -> Range:
    data = bytes(message.data)
    bare = data.startswith(_PNG)
    code = data if bare else data[_DEPTH_HEADER.size :]
    if code.startswith(_PNG) and code[_PNG_BITS_AT : _PNG_BITS_AT + 1] == b"\x10":
        counts = Image(data=code)
    elif "rvl" in message.format.lower() and len(code) >= _RVL_SIZE.size:
        counts = _raw(rvl.decode(code[_RVL_SIZE.size :], *_RVL_SIZE.unpack_from(code)), "16UC1")
    else:
        raise ValueError(
            f"depth compressed as '{message.format}' is neither a 16-bit PNG nor RVL; "
            "use the compressedDepth transport"
        )
    if not message.format.startswith("32FC1"):
        return Range(kind=Range.KIND_DEPTH, image=counts, unit=0.001)
    if bare:
        raise ValueError("32FC1 depth in a plain PNG has lost its scale; use compressedDepth")
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    inverse = samples(counts, "u2") if counts.encoding else _decoded(code)
    depth = np.divide(scale, inverse - offset, out=np.zeros(inverse.shape), where=inverse > 0)
    return Range(kind=Range.KIND_DEPTH, image=_floats(depth), unit=1)


def _is_negated(disparity: Message, values: Array) -> bool:
    """A ZED's disparities are all negative. Its ROS 1 driver negates the baseline to match, and
    its ROS 2 driver does not."""
    negative = values[values < 0]
    if not negative.size or (values > 0).any():
        return False
    least, most = disparity.min_disparity, disparity.max_disparity
    if _field(disparity, "t") < 0 or least > most:
        return True
    # stereo_image_proc fills a frame without matches with one value, just under the least.
    if negative.min() == negative.max():
        return bool(least > 0 and not np.isclose(negative[0], least - 1))
    return bool(least >= 0)


def _disparity(message: Message) -> Range:
    if message.image.encoding != "32FC1":
        raise ValueError(f"disparity is encoded as '{message.image.encoding}'; must be 32FC1")
    values = np.nan_to_num(samples(image(message.image), "f4"), nan=0, posinf=0, neginf=0)
    if _is_negated(message, values):
        values = np.abs(values)
    else:
        values[values < max(0, min(message.min_disparity, message.max_disparity))] = 0
    return Range(kind=Range.KIND_DISPARITY, image=_floats(values), unit=1)


def range_of(message: Message) -> Range:
    """From a DisparityImage, or a depth Image or CompressedImage in the units of REP 118."""
    if hasattr(message, "min_disparity"):
        return _disparity(message)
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


def camera_matrices(info: Message) -> tuple[Array, Array, Array]:
    """A CameraInfo's K, R and P, for the region of interest if it has one."""
    k, r, p = (np.array(_field(info, name), np.float64).reshape(3, -1) for name in "krp")
    if info.roi.width and info.roi.height:
        k[:2, 2] -= (info.roi.x_offset, info.roi.y_offset)
        p[:2, 2] -= (info.roi.x_offset, info.roi.y_offset)
    return k, r, p


def offset_m(info: Message) -> float:
    """How far right of its pair's first camera this one is, by its projection matrix."""
    p = camera_matrices(info)[2]
    return float(-p[0, 3] / p[0, 0]) if p[0, 0] > 0 else 0.0


def pair_baseline_m(left_info: Message, right_info: Message) -> float:
    """0 if neither gives it. OAK's driver puts it in the left camera's, with either sign."""
    left_m, right_m = offset_m(left_info), offset_m(right_info)
    return abs(right_m - left_m) or abs(right_m)


def is_rectified(image_topic: str) -> bool:
    """By image_proc's names (image_rect, image_rect_color, rect/image) and their like."""
    words = re.split("[/_]", image_topic.lower())
    return not {"rect", "rectified", "undistorted"}.isdisjoint(words)


def _lens(info: Message) -> tuple[bool, list[float]]:
    """Whether it is a fisheye, and as many coefficients as its model takes."""
    model = re.sub("[-_ ]", "", info.distortion_model.lower())
    given = [float(value) for value in _field(info, "d")]
    used = max((index + 1 for index, value in enumerate(given) if value), default=0)
    fisheye = model in _EQUIDISTANT
    if not fisheye and not used:
        return False, []
    # Both kinds of lens can have four coefficients, but only one has more.
    if not fisheye and model not in _RADIAL_TANGENTIAL and (model or len(given) <= 4):
        raise ValueError(
            f"the distortion model '{info.distortion_model}' is not supported; "
            "must be plumb_bob, rational_polynomial, radtan or equidistant"
        )
    count = 4 if fisheye else 5 if used <= 5 else 8
    if used > count:
        raise ValueError(
            f"the distortion model '{info.distortion_model}' has {used} coefficients; "
            f"all after the first {count} must be zero"
        )
    return fisheye, (given + [0.0] * count)[:count]


def is_central(cx: float, cy: float, size: tuple[int, int]) -> bool:
    """Whether a principal point is where an uncropped image of that size has it."""
    return max(abs(cx / size[0] - 0.5), abs(cy / size[1] - 0.5)) < _MOST_OFF_CENTRE


def _check_size_fits(matrix: Array, size: tuple[int, int], *, may_be_crop: bool) -> None:
    """A crop can put the principal point anywhere. A matrix for another resolution has both of
    its coordinates off by one factor, and one for a turned image has them exchanged."""
    cx, cy = matrix[:2, 2]
    scaled = cx > 0 and cy > 0 and abs(cx / size[0] * size[1] / cy - 1) < _MOST_OFF_CENTRE
    if not is_central(cx, cy, size) and (scaled or is_central(cy, cx, size) or not may_be_crop):
        raise ValueError(
            f"the principal point ({cx:g}, {cy:g}) is far from the middle of {size[0]} x "
            f"{size[1]}, so the matrix is for images of another size"
        )


def calibration(
    info: Message, *, rectified: bool, image_size: tuple[int, int] = (0, 0)
) -> Calibration | None:
    """From a CameraInfo; None if uncalibrated. Binning is a resizing, which needs no help.

    `image_size`, if it is known, stands in for a size that the message leaves at zero.
    """
    matrix, _, projection = camera_matrices(info)
    if rectified and projection[0, 0] > 0:
        matrix = projection[:, :3]
    if not (matrix[0, 0] > 1 and matrix[1, 1] > 1):  # Some drivers' blank is the identity.
        return None
    fisheye, distortion = (False, []) if rectified else _lens(info)
    if not np.isfinite([*matrix.ravel(), *distortion]).all():
        raise ValueError("the calibration holds a number that is not finite")
    if info.roi.width and info.roi.height:
        size = (info.roi.width, info.roi.height)
    else:
        size = (info.width, info.height) if info.width and info.height else image_size
        if not all(size):
            return None
        _check_size_fits(
            matrix, size, may_be_crop=bool(info.width) and image_size in ((0, 0), size)
        )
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
