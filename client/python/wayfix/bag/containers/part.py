"""One file of a bag."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Channel:
    """A topic, and how its messages are laid out."""

    topic: str
    type: str
    """As "package/Type"."""
    serialization: str
    """ROS's are "ros1" and "cdr"."""
    definition: str
    """In ROS's .msg language; empty if the file has none."""


# A message's channel, the time at which it was recorded, and its bytes.
Record = tuple[Channel, int, bytes]


class Part:
    """Subclasses open the file and fill in the attributes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[Channel] = Counter()
        self.start_ns = 0
        self.end_ns = 0
        self.damage = ""
        """If only some of the file can be read: the cause, and the remedy."""

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        raise NotImplementedError

    def _count(self, channel: Channel, time_ns: int) -> None:
        self.start_ns = min(self.start_ns or time_ns, time_ns)
        self.end_ns = max(self.end_ns, time_ns)
        self.counts[channel] += 1


def type_name(spelled: str) -> str:
    return spelled.replace("/msg/", "/")
