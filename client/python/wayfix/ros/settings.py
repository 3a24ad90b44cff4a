"""The node's parameters."""

import math
from dataclasses import dataclass

_CHOICES = {
    "image_transport": ("raw", "compressed"),
    "range": ("none", "depth", "compressed_depth", "disparity"),
    "pose_belief": ("none", "pose", "particle_cloud", "pose_array"),
    "landmarks": ("off", "recognize", "learn"),
}


@dataclass(frozen=True)
class Settings:
    """Each field is a ROS parameter of that name; docs/ros2.md describes them."""

    map: str = ""
    server: str = ""
    robot: str = ""
    image_transport: str = "raw"
    range: str = "none"
    pose_belief: str = "pose"
    landmarks: str = "recognize"
    max_rate_hz: float = 10.0
    map_frame: str = "map"
    base_frame: str = "base_link"
    base_from_camera: str = ""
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
        self.mounting()

    def mounting(self) -> list[float]:
        """`base_from_camera` as seven numbers, or none."""
        try:
            numbers = [float(word) for word in self.base_from_camera.split()]
        except ValueError:
            numbers = [math.nan]
        if numbers and not (len(numbers) == 7 and abs(math.hypot(*numbers[3:]) - 1) < 0.1):
            raise ValueError(
                f"base_from_camera is '{self.base_from_camera}'; must be 'x y z qx qy qz qw'"
            )
        return numbers
