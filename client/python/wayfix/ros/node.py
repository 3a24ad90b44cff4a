"""wayfix-ros: a ROS 2 node that streams one camera to a Wayfix server."""

import contextlib
import dataclasses
import json
import queue
import socket
import sys
import time
from typing import Any, cast

import rclpy
from geometry_msgs.msg import PoseWithCovarianceStamped
from google.protobuf.json_format import MessageToDict
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import String

from wayfix.client import Client, Landmarks
from wayfix.connection import WayfixError
from wayfix.geometry import pose_matrix
from wayfix.live import LiveStream
from wayfix.ros.amcl import Amcl, stamped_pose
from wayfix.ros.camera_input import CameraInput
from wayfix.ros.reasons import ReasonLog
from wayfix.ros.settings import Settings
from wayfix.ros.topics import Node, warn
from wayfix.v1.frame_pb2 import Camera, Frame
from wayfix.v1.result_pb2 import Result, Status

_SILENCE_S = 3
_REOPEN_AFTER_S = 5


class Bridge:
    """Joins a node's topics to a live stream. Its methods run on the executor's thread."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._settings = settings
        self._client = Client(settings.server)
        self._stream: LiveStream | None = None
        self._camera: Camera | None = None  # As the stream was told.
        self._reopen_at = 0.0
        self._reasons = ReasonLog(node)
        self._answered_at = time.monotonic()
        self._results: queue.SimpleQueue[Result] = queue.SimpleQueue()
        self._wake = node.create_guard_condition(self._publish_results)

        self._status = node.create_publisher(String, "~/status", 10)
        self._place = node.create_publisher(String, "~/place", 10)
        self._landmarks = node.create_publisher(String, "~/landmarks", 10)
        self._pose = node.create_publisher(PoseWithCovarianceStamped, "~/pose", 10)
        self._amcl = Amcl(node, settings)
        self._input = CameraInput(node, settings, self._submit)
        node.create_timer(1.0, self._report_silence)

    def close(self) -> None:
        self._close_stream()
        self._client.close()

    def _submit(self, frame: Frame, camera: Camera) -> None:
        if self._amcl.pose_belief and camera.HasField("base_from_camera"):
            frame.pose_belief.CopyFrom(self._amcl.pose_belief)
        if camera != self._camera:
            self._close_stream()
            self._camera = camera
        if time.monotonic() < self._reopen_at:
            return
        self._stream = self._stream or self._open_stream(camera)
        try:
            self._stream.submit(frame)
        except WayfixError as error:  # Such as a map that is not there yet.
            self._node.get_logger().error(f"{error}; trying again in {_REOPEN_AFTER_S} s")
            self._close_stream()
            self._reopen_at = time.monotonic() + _REOPEN_AFTER_S

    def _open_stream(self, camera: Camera) -> LiveStream:
        def hand_over(result: Result) -> None:
            self._results.put(result)
            self._wake.trigger()

        settings = self._settings
        return self._client.live(
            settings.map,
            hand_over,
            robot=settings.robot or socket.gethostname() + self._node.get_fully_qualified_name(),
            cameras=[camera],
            landmarks=cast(Landmarks, settings.landmarks),
        )

    def _close_stream(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None
        self._results = queue.SimpleQueue()  # They were for the camera as it was described.

    def _publish_results(self) -> None:
        while not self._results.empty():
            self._publish(self._results.get())

    def _publish(self, result: Result) -> None:
        self._answered_at = time.monotonic()
        self._reasons.add(result)
        self._status.publish(String(data=Status.Name(result.status).removeprefix("STATUS_")))
        self._place.publish(String(data=result.place))
        seen = Result(capture_time=result.capture_time, landmarks=result.landmarks)
        report = {"landmarks": [], **MessageToDict(seen, preserving_proto_field_name=True)}
        self._landmarks.publish(String(data=json.dumps(report)))
        if self._camera is None or not self._camera.HasField("base_from_camera"):
            return  # The result's poses are then the camera's, not the robot's.
        # Somewhere unmapped, bricks and floor tiles can verify a pose that is far off.
        if result.HasField("pose") and result.status != Status.STATUS_UNKNOWN_PLACE:
            time_ns, covariance = result.capture_time.ToNanoseconds(), list(result.pose_covariance)
            self._pose.publish(
                stamped_pose(
                    self._settings.map_frame, time_ns, pose_matrix(result.pose), covariance
                )
            )
        self._amcl.consider(result)

    def _report_silence(self) -> None:
        """So that nobody goes on acting on the last place."""
        if time.monotonic() - self._answered_at < _SILENCE_S:
            return
        self._status.publish(String(data="NO_ANSWER"))
        self._place.publish(String())
        if self._stream is not None and (outage := self._stream.outage):
            warn(self._node, f"no answer: {outage}")
        elif self._camera is None:
            warn(self._node, f"no image yet on {self._node.resolve_topic_name('image')}")


def read_settings(node: Node) -> Settings:
    """ROS types a value by its looks: a map named 12 is a number, and `off` is false."""
    values: dict[str, Any] = {}
    for field in dataclasses.fields(Settings):
        descriptor = ParameterDescriptor(dynamic_typing=True, read_only=True)
        value = node.declare_parameter(field.name, field.default, descriptor).value
        if isinstance(field.default, str):
            value = "off" if value is False else str(value)
        elif isinstance(field.default, bool) != isinstance(value, bool) or isinstance(value, str):
            raise ValueError(f"{field.name} is {value!r}; must be like {field.default}")
        values[field.name] = value
    return Settings(**values)


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("wayfix")
    try:
        bridge = Bridge(node, read_settings(node))
    except (ValueError, OSError, ImportError) as error:
        sys.exit(f"wayfix-ros: {error}")
    with (
        contextlib.closing(bridge),
        contextlib.suppress(KeyboardInterrupt, ExternalShutdownException),
    ):
        rclpy.spin(node)
    node.destroy_node()
    rclpy.try_shutdown()
