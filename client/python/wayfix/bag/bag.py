"""A ROS 1 or ROS 2 bag, and what its topics hold."""

import contextlib
import enum
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wayfix.bag.storage import open_storage
from wayfix.ros.messages import Message, frame_name, stamp_ns


class Role(enum.Enum):
    IMAGE = "image"
    DEPTH = "depth"
    DISPARITY = "disparity"
    CALIBRATION = "calibration"
    TRANSFORMS = "transforms"
    OTHER = ""


_ROLES = {
    "sensor_msgs/msg/Image": Role.IMAGE,
    "sensor_msgs/msg/CompressedImage": Role.IMAGE,
    "stereo_msgs/msg/DisparityImage": Role.DISPARITY,
    "sensor_msgs/msg/CameraInfo": Role.CALIBRATION,
    "tf2_msgs/msg/TFMessage": Role.TRANSFORMS,
    "tf/msg/tfMessage": Role.TRANSFORMS,
}


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int
    role: Role
    first: Message | None
    """Its first message, unless its role is OTHER."""

    @property
    def frame(self) -> str:
        return frame_name(self.first.header.frame_id) if self.first else ""


def _holds_depth(topic: str, image: Message) -> bool:
    form: str = image.format if hasattr(image, "format") else image.encoding
    if "compressedDepth" in form or form.startswith("32FC1"):
        return True
    # Infrared and thermal cameras use the same 16 bits.
    return form.startswith(("16UC1", "mono16")) and "depth" in topic.lower()


class Bag:
    """Open inside a `with` block. Raises ValueError for what is not a readable bag."""

    def __init__(self, path: Path) -> None:
        if path.name == "metadata.yaml":
            path = path.parent
        if not path.exists():
            raise ValueError(f"there is no {path}")
        if path.is_dir() and not (path / "metadata.yaml").exists():
            raise ValueError(f"{path} has no metadata.yaml, so it is not a ROS 2 bag")
        self._path = path
        self._resources = contextlib.ExitStack()
        self.topics: list[Topic] = []

    def __enter__(self) -> "Bag":
        with contextlib.ExitStack() as resources:
            with self._explaining_damage():
                self._storage = open_storage(self._path, resources)
            listed = sorted(self._storage.topics.items())
            self.topics = [self._describe(name, kind, count) for name, (kind, count) in listed]
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def with_role(self, *roles: Role) -> list[Topic]:
        return [topic for topic in self.topics if topic.role in roles]

    def read(self, *names: str) -> Iterator[tuple[str, int, Message]]:
        """Topic, time and message, in the order recorded. The time is the header's, if set."""
        with self._explaining_damage():
            for name, recorded_ns, message in self._storage.read(names):
                stamped_ns = stamp_ns(message) if hasattr(message, "header") else 0
                yield name, stamped_ns or recorded_ns, message

    @contextlib.contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each container and codec has its own.
            cause = str(error) or type(error).__name__
            raise ValueError(f"{self._path} is no readable ROS 1 or ROS 2 bag: {cause}") from error

    def _describe(self, name: str, message_type: str, count: int) -> Topic:
        role = _ROLES.get(message_type, Role.OTHER)
        first = None if role == Role.OTHER else next((m for _, _, m in self.read(name)), None)
        if first is None:
            role = Role.OTHER
        elif role == Role.IMAGE and _holds_depth(name, first):
            role = Role.DEPTH
        return Topic(name, message_type.replace("/msg/", "/"), count, role, first)
