"""The files that bags come in, behind one interface."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from mcap.reader import McapReader, make_reader
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from wayfix.ros.messages import Message


class Storage(Protocol):
    topics: dict[str, tuple[str, int]]
    """Each topic's type, as "package/msg/Type", and number of messages."""

    def read(self, topics: Sequence[str]) -> Iterator[tuple[str, int, Message]]:
        """Topic, time recorded and message, for at least one of the bag's topics."""


class _Rosbag:
    def __init__(self, reader: AnyReader) -> None:
        self._reader = reader
        self.topics = {name: (t.msgtype or "", t.msgcount) for name, t in reader.topics.items()}

    def read(self, topics: Sequence[str]) -> Iterator[tuple[str, int, Message]]:
        connections = [c for c in self._reader.connections if c.topic in topics]
        for connection, time_ns, data in self._reader.messages(connections):
            yield connection.topic, time_ns, self._reader.deserialize(data, connection.msgtype)


class _Ros1Mcap:
    """A ROS 1 bag after `mcap convert`, which rosbags does not open."""

    def __init__(self, reader: McapReader) -> None:
        self._reader = reader
        self._types = get_typestore(Stores.EMPTY)
        self.topics: dict[str, tuple[str, int]] = {}
        summary = reader.get_summary()
        if summary is None or summary.statistics is None:
            raise ValueError("it has no index; mend it with `mcap recover`")
        for channel in summary.channels.values():
            schema = summary.schemas[channel.schema_id]
            kind = schema.name.replace("/", "/msg/")
            self._types.register(get_types_from_msg(schema.data.decode(), kind))
            count = summary.statistics.channel_message_counts.get(channel.id, 0)
            self.topics[channel.topic] = (kind, count + self.topics.get(channel.topic, ("", 0))[1])

    def read(self, topics: Sequence[str]) -> Iterator[tuple[str, int, Message]]:
        for _, channel, message in self._reader.iter_messages(topics):
            kind = self.topics[channel.topic][0]
            yield channel.topic, message.log_time, self._types.deserialize_ros1(message.data, kind)


def open_storage(path: Path, resources: ExitStack) -> Storage:
    if path.is_file() and path.suffix == ".mcap":
        mcap = make_reader(resources.enter_context(path.open("rb")))
        if mcap.get_header().profile == "ros1":
            return _Ros1Mcap(mcap)
    # Bags from before Iron hold no message definitions.
    reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
    return _Rosbag(resources.enter_context(reader))
