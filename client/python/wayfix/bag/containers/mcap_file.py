"""MCAP files, of ROS 2 or converted from ROS 1."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path

from mcap import records
from mcap.reader import make_reader
from mcap.stream_reader import StreamReader

from wayfix.bag.containers.part import Channel, Part, Record, type_name


def _channel(channel: records.Channel, schema: records.Schema | None) -> Channel:
    is_msg = schema is not None and schema.encoding in ("ros1msg", "ros2msg")
    definition = schema.data.decode(errors="replace") if schema and is_msg else ""
    kind = type_name(schema.name) if schema else ""
    return Channel(channel.topic, kind, channel.message_encoding, definition)


class McapFile(Part):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._indexed: dict[int, Channel] = {}
        with path.open("rb") as file:
            reader = make_reader(file)
            try:
                summary = reader.get_summary()
            except Exception:  # What stands where the footer should be can fail in any way.
                summary = None
        if summary and summary.chunk_indexes and (statistics := summary.statistics):
            self.start_ns, self.end_ns = statistics.message_start_time, statistics.message_end_time
            for number, listed in summary.channels.items():
                channel = _channel(listed, summary.schemas.get(listed.schema_id))
                self._indexed[number] = channel
                self.counts[channel] += statistics.channel_message_counts.get(number, 0)
        if not self.counts.total():
            for channel, time_ns, _ in self._scan():
                self._count(channel, time_ns)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if not self._indexed:
            yield from (record for record in self._scan() if record[0].topic in topics)
            return
        with self.path.open("rb") as file:
            try:
                for _, _, message in make_reader(file, validate_crcs=True).iter_messages(topics):
                    yield self._indexed[message.channel_id], message.log_time, message.data
            except Exception as error:  # Each compression has its own.
                raise ValueError(f"a chunk is damaged ({error}); run `mcap recover`") from error

    def _scan(self) -> Iterator[Record]:
        """From the start, as far as the records are whole."""
        schemas: dict[int, records.Schema] = {}
        channels: dict[int, Channel] = {}
        with self.path.open("rb") as file, contextlib.suppress(Exception):
            limit = self.path.stat().st_size
            for record in StreamReader(file, validate_crcs=True, record_size_limit=limit).records:
                if isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    channels[record.id] = _channel(record, schemas.get(record.schema_id))
                elif isinstance(record, records.Message):
                    yield channels[record.channel_id], record.log_time, record.data
            return
        self.damage = "it was cut short, as by a power cut; `mcap recover` mends the file"
