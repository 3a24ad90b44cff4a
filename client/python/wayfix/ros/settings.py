"""The node's parameters."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wayfix.geometry import Matrix, rigid
from wayfix.ros.messages import frame_name

_CHOICES = {
    "image_transport": ("raw", "compressed"),
    "range": ("none", "depth", "compressed_depth", "disparity", "right"),
    "pose_belief": ("none", "pose", "particle_cloud", "pose_array"),
    "landmarks": ("off", "recognize", "learn"),
    "camera_axes": ("auto", "optical", "body"),
}
_LARGEST = {
    "transform_tolerance_s": 60,
    "odometry_position_m": 1,
    "odometry_heading_rad": 1,
    "odometry_turn_rad": 1,
}
_MOST_CAMERAS = 8


@dataclass(frozen=True)
class Settings:
    """Each field is a ROS parameter of that name; docs/ros2.md describes them."""

    map: str = ""
    also_maps: tuple[str, ...] = ()
    server: str = ""
    robot: str = ""
    image_transport: str = "raw"
    also_images: tuple[str, ...] = ()
    range: str = "none"
    pose_belief: str = "pose"
    landmarks: str = "recognize"
    refresh: bool = False
    max_rate_hz: float = 10.0
    map_frame: str = "map"
    odom_frame: str = "odom"
    base_frame: str = "base_link"
    base_from_camera: str = ""
    camera_axes: str = "auto"
    odometry_position_m: float = 0.0
    odometry_heading_rad: float = 0.0
    odometry_turn_rad: float = 0.0
    publish_tf: bool = False
    transform_tolerance_s: float = 1.0
    seed_initial_pose: bool = False
    seed_interval_s: float = 10.0

    def __post_init__(self) -> None:
        if not self.map:
            raise ValueError("name the map, as in: --ros-args -p map:=office")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} is '{value}'; must be one of {', '.join(choices)}")
        for name in ("max_rate_hz", "seed_interval_s"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} is {getattr(self, name)}; must be positive")
        for name, largest in _LARGEST.items():
            if not 0 <= getattr(self, name) <= largest:
                raise ValueError(f"{name} is {getattr(self, name)}; must be from 0 to {largest}")
        if len(self.also_images) >= _MOST_CAMERAS:
            raise ValueError(
                f"also_images has {len(self.also_images)} topics; must have under {_MOST_CAMERAS}"
            )
        if self.publish_tf and len({self.map_frame, self.odom_frame, self.base_frame}) < 3:
            raise ValueError("with publish_tf, map_frame, odom_frame and base_frame must differ")
        if self.publish_tf and self.landmarks == "off":
            raise ValueError("landmarks is 'off', which gives no poses; publish_tf needs them")
        self.mountings()

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        return dataclasses.replace(self, **_typed(values))

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """From parameters as ROS gives them."""
        return cls(**_typed(values))

    @property
    def maps(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.map, *self.also_maps)))

    def mountings(self) -> list[Matrix | None]:
        """`base_from_camera` for each camera, or None where it is left to tf."""
        texts = self.base_from_camera.split(";")
        cameras = 1 + len(self.also_images)
        if len(texts) > cameras:
            raise ValueError(f"base_from_camera has {len(texts)} poses, for {cameras} camera(s)")
        return [_mounting(text) for text in texts + [""] * (cameras - len(texts))]


def _mounting(text: str) -> Matrix | None:
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = [math.nan]
    if not numbers:
        return None
    if not (
        len(numbers) == 7
        and math.isfinite(sum(numbers))
        and abs(math.hypot(*numbers[3:]) - 1) < 0.1
    ):
        raise ValueError(f"base_from_camera is '{text}'; must be 'x y z qx qy qz qw'")
    return rigid(numbers[:3], numbers[3:])


def _names(value: Any) -> tuple[str, ...]:
    """From a list or, since a launch file cannot pass an empty one, from text with commas."""
    if isinstance(value, str):
        words = value.strip().removeprefix("[").removesuffix("]").split(",")
        return tuple(name for word in words if (name := word.strip().strip("'\"")))
    return tuple(map(str, [value] if isinstance(value, int | float) else value or ()))


def _typed(values: Mapping[str, Any]) -> dict[str, Any]:
    """ROS types a value by its looks: a map named 12 is a number, and `off` is false."""
    typed: dict[str, Any] = {}
    for name, value in values.items():
        default = getattr(Settings, name)
        if isinstance(default, tuple):
            typed[name] = _names(value)
        elif isinstance(default, str) and isinstance(value, str | int | float):
            text = "off" if value is False else str(value)
            typed[name] = frame_name(text) if name.endswith("_frame") else text
        elif type(value) is type(default) or (type(value), type(default)) == (int, float):
            typed[name] = value
        else:
            raise ValueError(f"{name} is {value!r}; must be like {default!r}")
    return typed
