"""The pictures of an image topic, whether its messages are stills or video."""

from collections import Counter
from collections.abc import Container, Iterator

from wayfix.bag import files
from wayfix.bag.bag import Bag, Topic
from wayfix.ros import messages
from wayfix.ros.video import VideoDecoder, codec_of
from wayfix.v1.frame_pb2 import Image


def read_pictures(
    bag: Bag, topic: Topic, problems: Counter[str], wanted_ns: Container[int] | None = None
) -> Iterator[tuple[int, Image]]:
    """Time and picture, for the wanted times or for all. Messages without one are counted."""

    def is_wanted(time_ns: int) -> bool:
        return wanted_ns is None or time_ns in wanted_ns

    if codec := codec_of(topic.first):
        decoder = VideoDecoder(codec)
        waiting_ns: set[int] = set()

        def taken(pictures: list[tuple[int, Image]]) -> list[tuple[int, Image]]:
            waiting_ns.difference_update(time_ns for time_ns, _ in pictures)
            return [picture for picture in pictures if is_wanted(picture[0])]

        for _, time_ns, message in bag.read(topic):
            if is_wanted(time_ns):
                waiting_ns.add(time_ns)
            yield from taken(decoder.add(message, time_ns))
        yield from taken(decoder.finish())
        if waiting_ns:
            problems[f"{codec} video gives no pictures until a whole key frame"] += len(waiting_ns)
        return
    for _, time_ns, message in bag.read(topic):
        if is_wanted(time_ns):
            try:
                yield time_ns, messages.image(message)
            except ValueError as problem:
                problems[str(problem)] += 1


def picture_size(bag: Bag, topic: Topic) -> tuple[int, int]:
    """Width and height of the first picture that can be decoded."""
    problems: Counter[str] = Counter()
    for _, picture in read_pictures(bag, topic, problems):
        try:
            return files.size_of(files.decode(picture))
        except ValueError as problem:
            problems[str(problem)] += 1
    raise ValueError(problems.most_common(1)[0][0])
