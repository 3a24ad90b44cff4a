"""ROS 2's .db3 files."""

import contextlib
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from wayfix.bag.containers.part import Channel, Part, Record, type_name

_DAMAGE = "it was cut short, as by a power cut; `sqlite3 FILE .recover` may save more of it"


class SqliteFile(Part):
    def __init__(self, path: Path, resources: contextlib.ExitStack) -> None:
        super().__init__(path)
        # A killed recorder leaves its last messages in the write-ahead log, which `immutable`
        # would pass over. Without a log, `immutable` lets a bag on a read-only disk open.
        log = Path(f"{path.resolve()}-wal")
        mode = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
        self._database = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)
        resources.callback(self._database.close)
        try:
            self._database.execute("SELECT count(*) FROM sqlite_master")
        except sqlite3.DatabaseError:
            # With this, SQLite opens a file that is shorter than its header says.
            self._database.execute("PRAGMA writable_schema = ON")
            self.damage = _DAMAGE
        definitions: dict[str, str] = {}
        with contextlib.suppress(sqlite3.DatabaseError):  # Before Iron there is no such table.
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions.update(self._database.execute(f"{query} WHERE encoding = 'ros2msg'"))
        topics = self._rows("SELECT id, name, type, serialization_format FROM topics")
        self._channels = {
            number: Channel(name, type_name(kind), serialization, definitions.get(kind, ""))
            for number, name, kind, serialization in topics
        }
        self.counts.update(dict.fromkeys(self._channels.values(), 0))
        for number, time_ns in self._rows("SELECT topic_id, timestamp FROM messages"):
            if number in self._channels:
                self._count(self._channels[number], time_ns)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        wanted = [number for number, channel in self._channels.items() if channel.topic in topics]
        marks = ", ".join("?" * len(wanted))
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({marks})"
        for number, time_ns, data in self._rows(f"{query} ORDER BY id", *wanted):
            yield self._channels[number], time_ns, data

    def _rows(self, query: str, *values: int) -> Iterator[Any]:
        """As far as the pages are whole."""
        try:
            yield from self._database.execute(query, values)
        except sqlite3.DatabaseError as error:
            # An operational error in a whole file means a lock, or a database of another kind.
            if isinstance(error, sqlite3.OperationalError) and not self.damage:
                raise
            self.damage = _DAMAGE
