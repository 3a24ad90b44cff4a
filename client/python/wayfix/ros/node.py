"""wayfix-ros: a ROS 2 node that localizes a robot from its cameras, through a Wayfix server."""

import contextlib
import sys
from typing import Any

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import String

from wayfix.geometry import Matrix
from wayfix.ros import parameters
from wayfix.ros.amcl import Amcl
from wayfix.ros.camera_input import CameraInput
from wayfix.ros.diagnostics import Diagnostics, Health
from wayfix.ros.link import Link
from wayfix.ros.map_to_odom import MapToOdom
from wayfix.ros.messages import Message
from wayfix.ros.odometry_input import OdometryInput
from wayfix.ros.reasons import ReasonLog
from wayfix.ros.reports import Reports
from wayfix.ros.sensor_topic import every
from wayfix.ros.settings import Settings
from wayfix.ros.tf_input import TfInput
from wayfix.ros.topics import Node, listen, warn
from wayfix.tracking import PoseTracker
from wayfix.v1.frame_pb2 import Camera, Frame
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, Result

# Poses go out with odometry, but at most 50 times a second.
_SHORTEST_POSE_PERIOD_NS = 19_000_000


class Bridge:
    """Joins a node's topics to a live stream. Its methods run on the executor's thread."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._settings = settings
        self._tracker = PoseTracker()
        self._last_result: Result | None = None
        self._last_pose_ns = 0
        self._reasons = ReasonLog(node)
        self._reports = Reports(node, settings.map_frame)
        self._link = Link(node, settings, self._tracker, self._on_result)
        self._diagnostics = Diagnostics(node, settings, self._link.robot)
        self._amcl = Amcl(node, settings, self._tracker, self._on_initial_pose)

        tf = TfInput(node)
        self._map_to_odom = MapToOdom(node, settings, tf) if settings.publish_tf else None
        self._odometry = OdometryInput(node, settings, tf, self._on_odometry)
        self._cameras = [
            CameraInput(node, settings, tf, index, self._on_frame)
            for index in range(1 + len(settings.also_images))
        ]
        topics = [camera.topic for camera in self._cameras]
        if len(set(topics)) < len(topics):
            raise ValueError(f"image and also_images are {topics}; must all differ")
        listen(node, String, "~/enter_map", self._on_enter_map, 10)
        parameters.on_change(node, self._on_parameters)
        every(node, 1.0, self._report_health)

    def close(self) -> None:
        self._link.close()

    def _on_frame(self, frame: Frame, camera: Camera) -> None:
        if self._amcl.pose_belief and camera.HasField("base_from_camera"):
            frame.pose_belief.CopyFrom(self._amcl.pose_belief)
        self._odometry.note_image(frame.capture_time.ToNanoseconds())
        self._link.submit(frame, camera)

    def _on_odometry(self, time_ns: int, odom_from_base: Matrix) -> None:
        if not self._link.follows_base:
            return
        self._tracker.add_odometry(time_ns, odom_from_base)
        if abs(time_ns - self._last_pose_ns) < _SHORTEST_POSE_PERIOD_NS:
            return
        self._last_pose_ns = time_ns
        if pose := self._tracker.pose():
            self._reports.publish_map(pose.map)
            self._reports.publish_tracked_pose(pose)
        if self._map_to_odom is not None:
            self._map_to_odom.update(time_ns, pose)

    def _on_result(self, result: Result) -> None:
        self._last_result = result
        self._reasons.add(result)
        if result.status == STATUS_LOCALIZED and self._tracker.pose() is None:
            self._reports.publish_map(result.map or self._settings.map)
        self._reports.publish_result(result)
        if self._link.follows_base:
            self._reports.publish_verified_pose(result)
            self._amcl.consider(result)

    def _on_initial_pose(self, map_from_base: Matrix, covariance: Matrix) -> None:
        map = self._reports.map or self._settings.map
        self._tracker.set_pose(map, map_from_base, covariance)
        self._node.get_logger().info(f"starting from the initial pose, in the map {map!r}")

    def _on_enter_map(self, message: Message) -> None:
        if message.data not in self._settings.maps:
            maps = list(self._settings.maps)
            raise ValueError(f"{message.data!r} is not among map and also_maps: {maps}")
        self._enter_map(message.data)

    def _on_parameters(self, values: dict[str, Any]) -> None:
        self._settings = self._settings.changed(values)
        self._link.change_maps(self._settings)
        if "map" in values or self._reports.map not in ("", *self._settings.maps):
            self._enter_map(self._settings.map)

    def _enter_map(self, map: str) -> None:
        self._tracker.enter_map(map)
        self._amcl.change_map(map)
        self._reports.publish_map(map)

    def _report_health(self) -> None:
        health = Health(
            link_problem=self._link.problem,
            camera_problems=[camera.problem for camera in self._cameras],
            odometry_problem=self._odometry.problem,
            tf_problem=self._map_to_odom.problem if self._map_to_odom else "",
            pose=self._tracker.pose(),
            last_result=self._last_result,
        )
        self._diagnostics.publish(health)
        if health.link_problem:
            self._reports.publish_silence()
            warn(
                self._node, "; ".join(filter(None, [health.link_problem, *health.camera_problems]))
            )
        elif health.odometry_problem and health.last_result and self._settings.publish_tf:
            warn(self._node, health.odometry_problem)


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("wayfix")
    try:
        bridge = Bridge(node, parameters.read_settings(node))
    except (ValueError, OSError, ImportError, NameValidationException) as error:
        sys.exit(f"wayfix-ros: {error}")
    with (
        contextlib.closing(bridge),
        contextlib.suppress(KeyboardInterrupt, ExternalShutdownException),
    ):
        rclpy.spin(node)
    node.destroy_node()
    rclpy.try_shutdown()
