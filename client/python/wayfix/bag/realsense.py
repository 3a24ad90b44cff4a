"""What bags from the RealSense SDK and its Viewer keep in topics of their own."""

import re

from wayfix.bag.bag import Bag, Topic, realsense_stream
from wayfix.geometry import Matrix, inverse
from wayfix.ros.messages import transform_matrix


def depth_unit_m(bag: Bag, depth: Topic) -> float | None:
    """Metres for each count, which users set and which differs among models."""
    stream = realsense_stream(depth.name)
    if stream is None:
        return None
    if unit_m := getattr(depth.first, "depth_units", 0):
        return float(unit_m)
    option = stream.rpartition("/")[0] + "/option/Depth[ _]Units/value"
    topics = [topic for topic in bag.topics if re.fullmatch(option, topic.name)]
    return next((float(message.data) for _, _, message in bag.read(*topics)), None)


def image_from_depth(bag: Bag, image: Topic, depth: Topic) -> Matrix | None:
    """STREAM/tf/N holds stream_from_reference, for the device's reference number N."""

    def from_references(topic: Topic) -> dict[tuple[str, str], Matrix]:
        prefix = f"{realsense_stream(topic.name)}/tf/"
        topics = [t for t in bag.topics if t.name.startswith(prefix) and "Transform" in t.type]
        return {
            (prefix.split("/")[1], link.name.removeprefix(prefix)): transform_matrix(message)
            for link, _, message in bag.read(*topics)
        }

    to_image, to_depth = from_references(image), from_references(depth)
    shared = sorted(to_image.keys() & to_depth.keys())
    return to_image[shared[0]] @ inverse(to_depth[shared[0]]) if shared else None
