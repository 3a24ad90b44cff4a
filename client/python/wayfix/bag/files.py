"""Images, range and calibration as the files of a recording."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from wayfix.frames import Array
from wayfix.geometry import Matrix, quaternion_of
from wayfix.ros.messages import is_central, samples
from wayfix.v1.frame_pb2 import Calibration, Image, Range

_JPEG_QUALITY = 95
_JPEG_START = b"\xff\xd8"
_JPEG_END = b"\xff\xd9"

# OpenCV names a Bayer pattern by its second row and column.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
# Sample type, channels, and the conversion to grey or BGR.
_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **dict.fromkeys(("mono8", "8UC1"), ("u1", 1, None)),
    **dict.fromkeys(("mono16", "16UC1"), ("u2", 1, None)),
    **dict.fromkeys(("bgr8", "8UC3"), ("u1", 3, None)),
    "bgr16": ("u2", 3, None),
    "rgb8": ("u1", 3, cv2.COLOR_RGB2BGR),
    "rgb16": ("u2", 3, cv2.COLOR_RGB2BGR),
    "bgra16": ("u2", 4, cv2.COLOR_BGRA2BGR),
    "rgba16": ("u2", 4, cv2.COLOR_RGBA2BGR),
    "bgra8": ("u1", 4, cv2.COLOR_BGRA2BGR),
    "rgba8": ("u1", 4, cv2.COLOR_RGBA2BGR),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), ("u1", 2, cv2.COLOR_YUV2BGR_YUYV)),
    **dict.fromkeys(("uyvy", "yuv422"), ("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    "nv12": ("u1", 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": ("u1", 1, cv2.COLOR_YUV2BGR_NV21),
    **{f"bayer_{name}8": ("u1", 1, code) for name, code in _BAYER.items()},
    **{f"bayer_{name}16": ("u2", 1, code) for name, code in _BAYER.items()},
    "32FC1": ("f4", 1, None),
}


def decode(image: Image) -> Array:
    """Grey or BGR, with the source's bit depth."""
    try:
        if not image.encoding:
            return _decode_file(image.data)
        if image.encoding not in _ENCODINGS:
            raise ValueError(f"the encoding '{image.encoding}' is not supported")
        dtype, channels, conversion = _ENCODINGS[image.encoding]
        rows = image.height * 3 // 2 if image.encoding in ("nv12", "nv21") else image.height
        pixels = samples(image, dtype, channels, rows)
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise ValueError(f"the image cannot be decoded: {error.err}") from None


def _decode_file(data: bytes, flags: int = cv2.IMREAD_UNCHANGED) -> Array:
    is_jpeg = data.startswith(_JPEG_START)
    # Some cameras leave out the end marker, without which OpenCV refuses a whole picture.
    content = np.frombuffer(data + _JPEG_END if is_jpeg else data, np.uint8)
    pixels = cv2.imdecode(content, flags) if data else None
    if pixels is None:
        raise ValueError("the compressed image is damaged, or neither JPEG nor PNG")
    # libjpeg fills what is missing with middle grey, and OpenCV does not pass its warning on.
    if is_jpeg and (not data.rstrip(b"\0").endswith(_JPEG_END) or np.all(pixels[-1, -1] == 128)):
        _check_is_whole_jpeg(data)
    return pixels


def _check_is_whole_jpeg(data: bytes) -> None:
    import av  # Slow to load, and few bags need it.

    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.options = {"err_detect": "explode"}
    try:
        decoder.decode(av.Packet(data))
    except av.InvalidDataError:
        raise ValueError("the JPEG is cut short, so pixels are missing") from None


def size_of(pixels: Array) -> tuple[int, int]:
    return pixels.shape[1], pixels.shape[0]


def same_shape(a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Whether one size can be the other, resized."""
    return math.isclose(a[0] * b[1], a[1] * b[0], rel_tol=0.01)


def _encode(extension: str, pixels: Array) -> tuple[str, bytes]:
    options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY] if extension == ".jpg" else []
    return extension, cv2.imencode(extension, pixels, options)[1].tobytes()


def image_file(image: Image, pixels: Array) -> tuple[str, bytes]:
    """The extension and content, given the decoded pixels. A JPEG or PNG keeps its bytes."""
    data = b"" if image.encoding else image.data
    # ROS and the server ignore an EXIF rotation, but the reader of a recording obeys it.
    turned = b"Exif\0\0" in data[:4096] and not np.array_equal(
        _decode_file(data, cv2.IMREAD_GRAYSCALE),
        _decode_file(data, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION),
    )
    if data.startswith(_JPEG_START) and not turned:
        return ".jpg", data if _JPEG_END in data[len(data) // 2 :] else data + _JPEG_END
    if data.startswith(b"\x89PNG"):
        return ".png", data
    if pixels.dtype.kind == "f":
        return _encode(".pfm", np.nan_to_num(pixels, nan=0, posinf=0, neginf=0))
    return _encode(".jpg" if pixels.dtype == np.uint8 else ".png", pixels)


def range_values(measured: Range) -> Array:
    """Metres or pixels, with 0 for unknown."""
    counts = decode(measured.image)
    if counts.size != counts.shape[0] * counts.shape[1]:
        raise ValueError("range is in colour; must have one channel")
    values = counts.reshape(counts.shape[:2]).astype(np.float32) * np.float32(measured.unit)
    return np.where(np.isfinite(values) & (values > 0), values, 0)


def resized(values: Array, size: tuple[int, int]) -> Array:
    """Without blending, which would invent distances between an edge and what is behind it."""
    if not same_shape(own := size_of(values), size):
        raise ValueError(f"it is {own[0]} x {own[1]}, but the image is {size[0]} x {size[1]}")
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)


def depth_file(depth_m: Array) -> tuple[str, bytes]:
    """A PNG of millimetres, in which what is too far for 16 bits is unknown."""
    millimetres = np.rint(depth_m * 1000)
    millimetres[millimetres > np.iinfo(np.uint16).max] = 0
    if not millimetres.any():
        raise ValueError("no pixel has a depth between 1 mm and 65 m")
    return _encode(".png", millimetres.astype(np.uint16))


def disparity_file(disparity_px: Array) -> tuple[str, bytes]:
    if not disparity_px.any():
        raise ValueError("no pixel has a disparity")
    return _encode(".pfm", disparity_px.astype(np.float32))


def camera_info_text(
    calibration: Calibration,
    baseline_m: float = 0,
    rectification: tuple[Array, Array] | None = None,
) -> str:
    """ROS's camera_info YAML. The right camera of a pair has the baseline in its projection.

    A raw camera of a pair has a `rectification`: its rotation, and the matrix after it.
    """
    c = calibration
    distortion = list(c.distortion) or [0.0] * 5
    model = "rational_polynomial" if len(distortion) > 5 else "plumb_bob"
    if c.lens == Calibration.LENS_EQUIDISTANT:
        model = "equidistant"

    def matrix(name: str, rows: Array | Sequence[Sequence[float]]) -> str:
        numbers = np.ravel(rows).tolist()
        return f"{name}:\n  rows: {len(rows)}\n  cols: {len(rows[0])}\n  data: {numbers}\n"

    own = np.array([[c.fx, 0, c.cx], [0, c.fy, c.cy], [0, 0, 1]])
    rotation, rectified = rectification or (np.eye(3), own)
    shift = [0 - rectified[0, 0] * baseline_m, 0, 0]
    return (
        f"image_width: {c.width}\nimage_height: {c.height}\ndistortion_model: {model}\n"
        + ("" if is_central(c.cx, c.cy, (c.width, c.height)) else "cropped: true\n")
        + matrix("camera_matrix", own)
        + matrix("distortion_coefficients", [distortion])
        + matrix("rectification_matrix", rotation)
        + matrix("projection_matrix", np.column_stack([rectified, shift]))
    )


def seconds_text(time_ns: int) -> str:
    return "{}.{:09d}".format(*divmod(time_ns, 10**9))


def tum_line(time_ns: int, pose: Matrix | None) -> str:
    """A frame without a pose has its time alone."""
    if pose is None:
        return f"{seconds_text(time_ns)}\n"
    numbers = " ".join(f"{value:.8f}" for value in (*pose[:3, 3], *quaternion_of(pose)))
    return f"{seconds_text(time_ns)} {numbers}\n"
