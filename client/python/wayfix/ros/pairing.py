"""Matches images with the range images taken at the same moment."""

from collections import deque

from wayfix.ros.messages import Message, stamp_ns

SAME_MOMENT_NS = 25_000_000
# Range comes after its image when it is computed from it.
_LONGEST_WAIT_S = 0.2
_QUEUE_LENGTH = 16

Pair = tuple[Message, Message | None]


class Pairing:
    """Images come out in order; one whose range never comes, comes out alone."""

    def __init__(self) -> None:
        self._images: deque[tuple[float, Message]] = deque(maxlen=_QUEUE_LENGTH)
        self._ranges: deque[Message] = deque(maxlen=_QUEUE_LENGTH)

    def add_image(self, image: Message, now_s: float) -> None:
        self._images.append((now_s, image))

    def add_range(self, range_image: Message) -> None:
        self._ranges.append(range_image)

    def take_ready(self, now_s: float) -> list[Pair]:
        pairs: list[Pair] = []
        while self._images:
            arrived_s, image = self._images[0]
            partner = self._partner(stamp_ns(image))
            if partner is None and now_s - arrived_s < _LONGEST_WAIT_S:
                break
            self._images.popleft()
            pairs.append((image, partner))
        return pairs

    def _partner(self, time_ns: int) -> Message | None:
        def gap_ns(range_image: Message) -> int:
            return abs(stamp_ns(range_image) - time_ns)

        nearest = min(self._ranges, key=gap_ns, default=None)
        return nearest if nearest is not None and gap_ns(nearest) <= SAME_MOMENT_NS else None
