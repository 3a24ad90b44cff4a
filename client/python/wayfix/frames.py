"""Frames, views and cameras made of NumPy arrays."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wayfix.geometry import pose_message
from wayfix.v1 import frame_pb2
from wayfix.v1.frame_pb2 import Calibration, Camera, Image, PoseBelief, Range

Array: TypeAlias = NDArray[Any]

# By bytes in a sample and channels. Colour is in OpenCV's order.
_ENCODINGS = {(1, 1): "mono8", (1, 3): "bgr8", (1, 4): "bgra8", (2, 1): "mono16", (2, 3): "bgr16"}


@dataclass(frozen=True)
class Frame:
    """What one camera captured at one moment.

    Attributes:
        image: Rows of uint8 or uint16 pixels, or the bytes of a JPEG or PNG file.
        encoding: ROS's name for the array's layout, such as "rgb8" or "bayer_rggb8". Without it,
            colour is taken as BGR.
        depth: Floats in metres, or uint16 in millimetres.
        disparity: Floats in pixels, or OpenCV's int16 in sixteenths of a pixel.
        right: The right image of a rectified pair, in the same encoding.
        source: Any text; the result echoes it.
        time_ns: The capture time on the robot's clock.
        camera: The name of one of the stream's cameras; empty for the first.
        pose_belief: Where the robot itself thinks it is.
        odom_from_base: The robot's odometry at the capture time, as a 4 x 4 matrix.
    """

    image: Array | bytes
    _: KW_ONLY
    encoding: str = ""
    depth: Array | None = None
    disparity: Array | None = None
    right: Array | bytes | None = None
    source: str = ""
    time_ns: int | None = None
    camera: str = ""
    pose_belief: PoseBelief | None = None
    odom_from_base: ArrayLike | None = None


FrameLike: TypeAlias = Frame | frame_pb2.Frame | Array | bytes


@dataclass(frozen=True)
class View:
    """A training frame. Without a place, its pose or its appearance chooses one."""

    frame: FrameLike
    place: str = ""
    map_from_camera: ArrayLike | None = None


def camera(
    matrix: ArrayLike,
    size: tuple[int, int],
    *,
    distortion: ArrayLike = (),
    fisheye: bool = False,
    baseline_m: float = 0,
    base_from_camera: ArrayLike | None = None,
    name: str = "",
) -> Camera:
    """A camera from OpenCV's 3 x 3 matrix and distortion, for images of (width, height)."""
    k = _camera_matrix(matrix)
    calibration = Calibration(
        width=size[0],
        height=size[1],
        fx=k[0, 0],
        fy=k[1, 1],
        cx=k[0, 2],
        cy=k[1, 2],
        lens=Calibration.LENS_EQUIDISTANT if fisheye else Calibration.LENS_RADIAL_TANGENTIAL,
        distortion=np.asarray(distortion, dtype=np.float64).ravel().tolist(),
        baseline_m=baseline_m,
    )
    pose = None if base_from_camera is None else pose_message(base_from_camera)
    return Camera(name=name, calibration=calibration, base_from_camera=pose)


def _camera_matrix(matrix: ArrayLike) -> Array:
    k = np.asarray(matrix, dtype=np.float64)
    if k.size != 9:
        raise ValueError(f"a camera matrix is 3 x 3, not {k.shape}")
    k = k.reshape(3, 3)
    if not np.isfinite(k).all() or np.tril(k, -1).any() or min(k[0, 0], k[1, 1]) <= 0:
        hint = "; it looks transposed" if k[2, :2].any() and not k[:2, 2].any() else ""
        raise ValueError(
            "a camera matrix is [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with positive fx and fy, "
            f"not {k.tolist()}{hint}"
        )
    return k


def frame_message(frame: FrameLike) -> frame_pb2.Frame:
    """Always a copy, so that the caller may reuse its buffers."""
    if isinstance(frame, frame_pb2.Frame):
        message = frame_pb2.Frame()
        message.CopyFrom(frame)
        return message
    if not isinstance(frame, Frame):
        frame = Frame(frame)
    message = frame_pb2.Frame(
        source=frame.source,
        camera=frame.camera,
        image=_image(frame.image, frame.encoding),
        range=_range(frame),
        pose_belief=frame.pose_belief,
    )
    if frame.time_ns is not None:
        message.capture_time.FromNanoseconds(frame.time_ns)
    if frame.odom_from_base is not None:
        message.odom_from_base.CopyFrom(pose_message(frame.odom_from_base))
    return message


def _raw(array: Array, encoding: str) -> Image:
    if array.ndim not in (2, 3):
        raise ValueError(f"an image has rows, columns and perhaps channels, not {array.shape}")
    rows, columns = array.shape[:2]
    if encoding in ("nv12", "nv21"):
        rows = rows * 2 // 3  # The colour plane lies under the picture.
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return Image(encoding=encoding, width=columns, height=rows, data=little_endian.tobytes())


def _image(image: Array | bytes, encoding: str) -> Image:
    if isinstance(image, bytes):
        return Image(data=image)
    if not isinstance(image, np.ndarray):
        raise TypeError(
            f"an image is a NumPy array or the bytes of a JPEG or PNG, not {type(image).__name__}"
        )
    channels = image.shape[2] if image.ndim == 3 else 1
    encoding = encoding or _ENCODINGS.get((image.itemsize, channels), "")
    if image.dtype.kind != "u" or image.itemsize > 2 or not encoding:
        raise ValueError(
            f"an image of {image.dtype} with shape {image.shape} is not supported; "
            "give uint8 or uint16, as (rows, columns) or (rows, columns, channels)"
        )
    return _raw(image, encoding)


def _measurement(array: Array, kind: Range.Kind.ValueType) -> Range:
    if array.ndim == 3 and array.shape[2] != 1:
        raise ValueError(f"depth and disparity have one channel, not {array.shape[2]}")
    if array.dtype.kind == "f":
        return Range(kind=kind, image=_raw(array.astype(np.float32, copy=False), "32FC1"), unit=1)
    if kind == Range.KIND_DEPTH and array.dtype.name == "uint16":
        return Range(kind=kind, image=_raw(array, "16UC1"), unit=0.001)
    if kind == Range.KIND_DISPARITY and array.dtype.name == "int16":
        return Range(kind=kind, image=_raw(array, "16SC1"), unit=1 / 16)
    raise ValueError(f"the unit of {array.dtype} is unknown; give floats, in metres or pixels")


def _range(frame: Frame) -> Range | None:
    if sum(form is not None for form in (frame.depth, frame.disparity, frame.right)) > 1:
        raise ValueError("give only one of depth, disparity and right")
    if frame.depth is not None:
        return _measurement(frame.depth, Range.KIND_DEPTH)
    if frame.disparity is not None:
        return _measurement(frame.disparity, Range.KIND_DISPARITY)
    if frame.right is not None:
        return Range(kind=Range.KIND_RIGHT_IMAGE, image=_image(frame.right, frame.encoding))
    return None
