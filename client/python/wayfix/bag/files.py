"""Images, range and calibration as the files of a recording."""

import cv2
import numpy as np

from wayfix.frames import Array
from wayfix.geometry import Matrix, quaternion_of
from wayfix.ros.messages import samples
from wayfix.v1.frame_pb2 import Calibration, Image, Range

_JPEG_QUALITY = 95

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
            decoded = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_UNCHANGED)
            if decoded is None:
                raise ValueError("the compressed image is damaged, or neither JPEG nor PNG")
            return decoded
        if image.encoding not in _ENCODINGS:
            raise ValueError(f"the encoding '{image.encoding}' is not supported")
        dtype, channels, conversion = _ENCODINGS[image.encoding]
        rows = image.height * 3 // 2 if image.encoding in ("nv12", "nv21") else image.height
        pixels = samples(image, dtype, channels, rows)
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise ValueError(f"the image cannot be decoded: {error.err}") from None


def size_of(image: Image) -> tuple[int, int]:
    height, width = decode(image).shape[:2]
    return width, height


def _encode(extension: str, pixels: Array) -> tuple[str, bytes]:
    options = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY] if extension == ".jpg" else []
    return extension, cv2.imencode(extension, pixels, options)[1].tobytes()


def image_file(image: Image) -> tuple[str, bytes]:
    """The extension and content. A JPEG or PNG keeps its bytes."""
    pixels = decode(image)
    for signature, extension in ((b"\xff\xd8", ".jpg"), (b"\x89PNG", ".png")):
        if not image.encoding and image.data.startswith(signature):
            return extension, image.data
    return _encode(".jpg" if pixels.dtype == np.uint8 else ".png", pixels)


def range_file(measured: Range) -> tuple[str, bytes]:
    """Depth as a PNG of millimetres, or disparity as a PFM of pixels."""
    values = np.nan_to_num(decode(measured.image) * measured.unit, nan=0, posinf=0, neginf=0)
    if measured.kind == Range.KIND_DISPARITY:
        return _encode(".pfm", values.astype(np.float32))
    millimetres = np.rint(values * 1000)
    millimetres[(millimetres < 0) | (millimetres > np.iinfo(np.uint16).max)] = 0
    return _encode(".png", millimetres.astype(np.uint16))


def camera_info_text(calibration: Calibration, baseline_m: float = 0) -> str:
    """ROS's camera_info YAML. The right camera of a pair has the baseline in its projection."""
    c = calibration
    distortion = list(c.distortion) or [0.0] * 5
    model = "rational_polynomial" if len(distortion) > 5 else "plumb_bob"
    if c.lens == Calibration.LENS_EQUIDISTANT:
        model = "equidistant"

    def matrix(name: str, rows: int, numbers: list[float]) -> str:
        return f"{name}:\n  rows: {rows}\n  cols: {len(numbers) // rows}\n  data: {numbers}\n"

    shift = 0 - c.fx * baseline_m
    return (
        f"image_width: {c.width}\nimage_height: {c.height}\ndistortion_model: {model}\n"
        + matrix("camera_matrix", 3, [c.fx, 0, c.cx, 0, c.fy, c.cy, 0, 0, 1])
        + matrix("distortion_coefficients", 1, distortion)
        + matrix("rectification_matrix", 3, [1, 0, 0, 0, 1, 0, 0, 0, 1])
        + matrix("projection_matrix", 3, [c.fx, 0, c.cx, shift, 0, c.fy, c.cy, 0, 0, 0, 1, 0])
    )


def seconds_text(time_ns: int) -> str:
    return "{}.{:09d}".format(*divmod(time_ns, 10**9))


def tum_line(time_ns: int, pose: Matrix) -> str:
    numbers = " ".join(f"{value:.8f}" for value in (*pose[:3, 3], *quaternion_of(pose)))
    return f"{seconds_text(time_ns)} {numbers}\n"
