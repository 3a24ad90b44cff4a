"""Turns a channel's bytes into messages. Only channels that are read have their types parsed."""

import functools
from collections.abc import Iterator

import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from wayfix.bag.containers.part import Channel
from wayfix.bag.parts import ZSTD_MAGIC
from wayfix.ros.messages import Message

# Bags from before Iron hold no definitions, and rosbags does not know these.
_VIDEO_FIELDS = {
    "ffmpeg_image_transport_msgs/FFMPEGPacket": (
        "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, "
        "uint8 flags, bool is_bigendian, uint8[] data"
    ),
    "foxglove_msgs/CompressedVideo": (
        "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format"
    ),
}
# The RealSense SDK writes one field more than its definition of an Image has.
_REALSENSE_IMAGE_FIELDS = (
    "std_msgs/Header header, uint32 height, uint32 width, string encoding, uint8 is_bigendian, "
    "uint32 step, uint8[] data, float32 depth_units"
)


def deserialize(channel: Channel, data: bytes) -> Message:
    """Raises ValueError for bytes that fit none of the layouts that the type may have."""
    if channel.serialization not in ("ros1", "cdr"):
        raise ValueError(f"they are serialized as '{channel.serialization}', not by ROS")
    for name, definition, standard in _layouts(channel):
        try:
            store = _store(name, definition, standard)
            if channel.serialization == "ros1":
                return store.deserialize_ros1(data, name)
            if data.startswith(ZSTD_MAGIC):  # From --compression-mode message.
                data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
            return store.deserialize_cdr(data, name)
        except Exception:  # rosbags lets many kinds through.
            continue
    raise ValueError(f"the bytes do not fit the definition of {channel.type}")


def _layouts(channel: Channel) -> Iterator[tuple[str, str, Stores]]:
    """A type's name, its definition, and the store that holds the types that it leaves out."""
    name = channel.type.replace("/", "/msg/")
    standard = Stores.ROS1_NOETIC if channel.serialization == "ros1" else Stores.ROS2_HUMBLE
    if channel.definition:
        yield name, channel.definition, Stores.EMPTY
    yield name, _VIDEO_FIELDS.get(channel.type, "").replace(", ", "\n"), standard
    if channel.type == "sensor_msgs/Image":
        yield "realsense/msg/Image", _REALSENSE_IMAGE_FIELDS.replace(", ", "\n"), standard


@functools.cache
def _store(name: str, definition: str, standard: Stores) -> Typestore:
    store = get_typestore(standard)
    if definition:
        store.register(get_types_from_msg(definition, name))
    return store
