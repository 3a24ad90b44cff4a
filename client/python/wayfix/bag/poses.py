"""The camera's pose in the map at each image's time, through tf."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wayfix.bag.bag import Bag, Role, Topic
from wayfix.geometry import Matrix, rigid
from wayfix.ros.messages import frame_name
from wayfix.ros.transforms import TransformTree

# REP 103: a body frame has x forward and z up, an optical frame z forward and y down.
_BODY_FROM_OPTICAL = rigid((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))


@dataclass(frozen=True)
class PoseOptions:
    map_frame: str = "map"
    camera_frame: str | None = None
    camera_axes: Literal["optical", "body"] | None = None


class NoPosesError(Exception):
    """The bag does not say where the camera was in the map. The message says why."""


def camera_poses(
    bag: Bag, image: Topic, times_ns: list[int], options: PoseOptions
) -> dict[int, Matrix]:
    """map_from_camera, at those of the times that tf covers."""
    tree = _read_transforms(bag, image)
    map_frame = frame_name(options.map_frame)
    camera_frame = frame_name(options.camera_frame or image.frame)
    _check_reaches_map(tree, map_frame, camera_frame)
    found = ((time_ns, tree.lookup(map_frame, camera_frame, time_ns)) for time_ns in times_ns)
    poses = {time_ns: pose for time_ns, pose in found if pose is not None}
    if not poses:
        raise NoPosesError("tf covers none of the images' times; are they on different clocks?")
    if options.camera_axes == "body":
        return {time_ns: pose @ _BODY_FROM_OPTICAL for time_ns, pose in poses.items()}
    upright = np.median([pose[2, 2] for pose in poses.values()]) > 0.8
    if upright and options.camera_axes is None and "optical" not in camera_frame:
        raise ValueError(
            f"the z axis of '{camera_frame}' points up. If its x axis is the way the camera looks, "
            "add --camera-axes body; if the camera does face the ceiling, --camera-axes optical"
        )
    return poses


def _read_transforms(bag: Bag, image: Topic) -> TransformTree:
    """In a fleet's bag, takes the tf topics of the image's own robot, and the global ones."""

    def namespace(topic: Topic) -> str:
        return topic.name.rpartition("/")[0] + "/"

    topics = bag.with_role(Role.TRANSFORMS)
    if not topics:
        raise NoPosesError("the bag has no tf")
    own = [topic for topic in topics if image.name.startswith(namespace(topic))]
    if not own and len({namespace(topic) for topic in topics}) > 1:
        raise NoPosesError(f"the bag has several tf trees, none in the namespace of {image.name}")
    tree = TransformTree()
    for name, _, message in bag.read(*(topic.name for topic in own or topics)):
        tree.add(message, static=name.endswith("tf_static"))
    return tree


def _check_reaches_map(tree: TransformTree, map_frame: str, camera_frame: str) -> None:
    lineage = tree.lineage(camera_frame)
    advice = "name it with --map-frame if it is the map's frame. Odometry is not: it drifts"
    if len(lineage) == 1 and camera_frame != map_frame:
        raise NoPosesError(
            f"tf has no frame '{camera_frame}'; name the camera's with --camera-frame"
        )
    if not tree.connects(map_frame, camera_frame):
        raise NoPosesError(f"tf leads only to '{lineage[-1]}', not to '{map_frame}'; {advice}")
    if map_frame in lineage[1:]:
        child = lineage[lineage.index(map_frame) - 1]
        if "odom" in child and tree.always_at_parent(child):
            raise NoPosesError(
                f"'{map_frame}' is only another name for '{child}', as no localizer ran; "
                f"to accept odometry's drift, add --map-frame {child}"
            )
