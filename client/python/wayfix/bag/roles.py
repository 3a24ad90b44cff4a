"""What a topic holds, judged by its type, its encoding and drivers' names."""

import enum
import re

from wayfix.ros.messages import Message


class Role(enum.Enum):
    IMAGE = "image"
    DEPTH = "depth"
    DISPARITY = "disparity"
    CALIBRATION = "calibration"
    TRANSFORMS = "transforms"
    ODOMETRY = "odometry"
    OTHER = ""


_ROLES = {
    "sensor_msgs/Image": Role.IMAGE,
    "sensor_msgs/CompressedImage": Role.IMAGE,
    "ffmpeg_image_transport_msgs/FFMPEGPacket": Role.IMAGE,
    "foxglove_msgs/CompressedVideo": Role.IMAGE,
    "stereo_msgs/DisparityImage": Role.DISPARITY,
    "sensor_msgs/CameraInfo": Role.CALIBRATION,
    "tf2_msgs/TFMessage": Role.TRANSFORMS,
    "tf/tfMessage": Role.TRANSFORMS,
    "nav_msgs/Odometry": Role.ODOMETRY,
}
# OAK's driver publishes depth as stereo/image_raw, and a ZED's its confidence as floats.
_WORDS = {
    **dict.fromkeys(("depth", "distance", "range", "stereo", "tof"), Role.DEPTH),
    **dict.fromkeys(("ir", "infra", "infrared", "thermal", "temperature"), Role.IMAGE),
    **dict.fromkeys(("amplitude", "intensity"), Role.IMAGE),
    **dict.fromkeys(("confidence", "conf", "disparity", "noise"), Role.OTHER),
}
_SIDES = {"left", "right"}


def role_of_type(message_type: str) -> Role:
    return _ROLES.get(message_type, Role.OTHER)


def encoding_of(image: Message) -> str:
    return str(image.format if hasattr(image, "format") else image.encoding)


def has_16_bit_grey(image: Message) -> bool:
    is_png = bytes(image.data[:4]) == b"\x89PNG" and bytes(image.data[24:26]) == b"\x10\0"
    return is_png or encoding_of(image).startswith(("16UC1", "mono16"))


def role_of_image(topic: str, image: Message) -> Role:
    """Depth, infrared, heat and confidence share their encodings, so the name decides."""
    encoding = encoding_of(image)
    is_float = encoding.startswith("32FC1")
    is_packed = "compressedDepth" in encoding
    # In aligned_depth_to_infra1, what follows "to" is the viewpoint and not the content.
    words = re.findall("[a-z]+", re.sub("_to_[a-z]+|compresseddepth$", "", topic.lower()))
    # stereo/left/image_raw is one camera of a pair, and cam0 is another way to say so.
    if not _SIDES.isdisjoint(words) or re.search(r"stereo/cam\d", topic):
        words = [word for word in words if word != "stereo"]
    named = next((_WORDS[word] for word in reversed(words) if word in _WORDS), None)
    if not (is_float or is_packed or has_16_bit_grey(image)):
        return Role.OTHER if named == Role.OTHER else Role.IMAGE
    if named is None and (is_float or is_packed or "depth" in topic.lower()):
        return Role.DEPTH
    if named == Role.IMAGE and is_packed:
        return Role.OTHER
    return Role.IMAGE if named is None else named
