"""A ROS 1 or ROS 2 bag, and what its topics hold."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wayfix.bag.containers.part import Part
from wayfix.bag.deserializer import deserialize
from wayfix.bag.parts import explaining_damage, open_parts
from wayfix.bag.roles import Role, role_of_image, role_of_type
from wayfix.ros.messages import Message, frame_name, stamp_ns

_REALSENSE_STREAM = re.compile(r"/device_\d+/sensor_\d+/[A-Za-z]+_\d+(?=/)")


def realsense_stream(topic: str) -> str | None:
    """The prefix that a stream's topics share in a bag from the RealSense SDK or its Viewer."""
    match = _REALSENSE_STREAM.match(topic)
    return match[0] if match else None


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    type: str
    count: int
    role: Role
    first: Message | None = None
    """Its first message, if its type is one that is read."""
    problem: str = ""
    """Why it has no first message, although its type is one that is read."""

    @property
    def frame(self) -> str:
        """Empty if its messages name none. The RealSense SDK names none, so streams stand in."""
        if stream := realsense_stream(self.name):
            return stream.lstrip("/")
        name = frame_name(getattr(getattr(self.first, "header", self.first), "frame_id", ""))
        return "" if name == "0" else name


def names(topics: Sequence[Topic]) -> str:
    return ", ".join(topic.name for topic in topics) or "none"


class Bag:
    """Open inside a `with` block. Raises ValueError for what is not a readable bag."""

    def __init__(self, paths: Sequence[Path], *, alone: bool = False) -> None:
        self._paths = paths
        self._alone = alone
        self._resources = contextlib.ExitStack()
        self._parts: list[Part] = []
        self._notes: list[str] = []
        self._undecodable: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.topics: list[Topic] = []

    def __enter__(self) -> "Bag":
        with contextlib.ExitStack() as resources:
            self._parts = open_parts(self._paths, resources, self._notes, alone=self._alone)
            counts: Counter[tuple[str, str]] = Counter()
            for part in self._parts:
                for channel, count in part.counts.items():
                    counts[channel.topic, channel.type] += count
            self.topics = [self._describe(*key, count) for key, count in sorted(counts.items())]
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def notes(self) -> list[str]:
        """About the bag's files, and about messages that were wanted and could not be decoded."""
        notes = list(self._notes)
        for part in self._parts:
            if part.damage:
                count = part.counts.total()
                notes.append(f"Read the {count} whole messages of {part.path.name}: {part.damage}.")
        for topic, problems in self._undecodable.items():
            notes += [f"Left out {n} messages of {topic}: {why}." for why, n in problems.items()]
        return notes

    def with_role(self, *roles: Role) -> list[Topic]:
        return [topic for topic in self.topics if topic.role in roles]

    def named(self, name: str, option: str, *roles: Role) -> Topic:
        """The topic that a command line's option names."""
        fitting = self.with_role(*roles)
        for topic in fitting:
            if topic.name.strip("/") == name.strip("/"):
                return topic
        raise ValueError(f"{option} is {name}; the bag's topics of that kind are: {names(fitting)}")

    def read(self, *topics: Topic) -> Iterator[tuple[Topic, int, Message]]:
        """Topic, time and message, in the order recorded. The time is the header's, if set."""
        problems: defaultdict[str, Counter[str]] = defaultdict(Counter)
        yield from self._read(topics, problems)
        self._undecodable.update(problems)

    def _read(
        self, topics: Sequence[Topic], problems: defaultdict[str, Counter[str]]
    ) -> Iterator[tuple[Topic, int, Message]]:
        wanted = {(topic.name, topic.type): topic for topic in topics}
        for part in self._parts:
            held = {c.topic for c, n in part.counts.items() if n and (c.topic, c.type) in wanted}
            with explaining_damage(part.path):
                for channel, recorded_ns, data in part.records(held) if held else ():
                    if (topic := wanted.get((channel.topic, channel.type))) is None:
                        continue
                    try:
                        message = deserialize(channel, data)
                    except ValueError as problem:
                        problems[topic.name][str(problem)] += 1
                        continue
                    stamped = hasattr(message, "header") or hasattr(message, "timestamp")
                    yield topic, (stamp_ns(message) if stamped else 0) or recorded_ns, message

    def _describe(self, name: str, message_type: str, count: int) -> Topic:
        role = role_of_type(message_type)
        unread = Topic(name, message_type, count, Role.OTHER)
        if role == Role.OTHER:
            return unread
        problems: defaultdict[str, Counter[str]] = defaultdict(Counter)
        first = next((message for _, _, message in self._read([unread], problems)), None)
        if first is None:
            problem = next(iter(problems[name]), "it has no whole message")
            return Topic(name, message_type, count, Role.OTHER, problem=problem)
        if role == Role.IMAGE:
            role = role_of_image(name, first)
        return Topic(name, message_type, count, role, first)
