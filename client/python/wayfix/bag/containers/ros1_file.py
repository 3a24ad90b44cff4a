"""ROS 1's .bag files."""

import contextlib
import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32

from wayfix.bag.containers.part import Channel, Part, Record, type_name

_VERSION_LINE = b"#ROSBAG V2.0\n"


class Ros1File(Part):
    def __init__(self, path: Path, resources: contextlib.ExitStack) -> None:
        super().__init__(path)
        self._reader: Reader | None = None
        try:
            self._reader = reader = resources.enter_context(Reader(path))
        except ReaderError as error:
            if "not supported" in str(error):  # Another version, or encryption.
                raise
            self.damage = (
                "its recording never finished, or it was cut short, so it has no index; "
                "`rosbag reindex` mends the file"
            )
            for channel, time_ns, _ in self._scan():
                self._count(channel, time_ns)
            return
        self.start_ns, self.end_ns = reader.start_time, reader.end_time
        self._channels: dict[int, Channel] = {}
        for listed in reader.connections:
            channel = Channel(listed.topic, type_name(listed.msgtype), "ros1", listed.msgdef.data)
            self._channels[listed.id] = channel
            self.counts[channel] += listed.msgcount

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if self._reader is None:
            yield from (record for record in self._scan() if record[0].topic in topics)
        elif wanted := [each for each in self._reader.connections if each.topic in topics]:
            for connection, time_ns, data in self._reader.messages(wanted):
                yield self._channels[connection.id], time_ns, data

    def _scan(self) -> Iterator[Record]:
        """From the start, as far as the records are whole. rosbags itself needs the index."""
        with self.path.open("rb") as file, contextlib.suppress(Exception):
            file.seek(len(_VERSION_LINE))
            yield from _messages(file, self.path.stat().st_size, {})


def _messages(source: BinaryIO, size: int, channels: dict[int, Channel]) -> Iterator[Record]:
    """A chunk that was still open has a length of zero, and its records follow it."""
    while source.tell() < size:
        header = Header.read(source)
        kind = header.get_uint8("op")
        data = read_bytes(source, read_uint32(source))
        if kind == RecordType.CHUNK and data:
            chunk = decompressors[header.get_string("compression")](data)
            yield from _messages(io.BytesIO(chunk), len(chunk), channels)
        elif kind == RecordType.CONNECTION:
            fields = Header.read(io.BytesIO(len(data).to_bytes(4, "little") + data))
            channels[header.get_uint32("conn")] = Channel(
                header.get_string("topic"),
                type_name(fields.get_string("type")),
                "ros1",
                fields.get_string("message_definition"),
            )
        elif kind == RecordType.MSGDATA:
            yield channels[header.get_uint32("conn")], header.get_time("time"), data
