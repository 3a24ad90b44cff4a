"""The topics on which the node says where the robot is."""

import json
from collections.abc import Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseWithCovarianceStamped
from google.protobuf.json_format import MessageToDict
from numpy.typing import ArrayLike
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from wayfix.geometry import Matrix, pose_matrix, quaternion_of
from wayfix.ros.messages import Message
from wayfix.ros.reasons import status_name
from wayfix.ros.topics import Node
from wayfix.tracking import TrackedPose
from wayfix.v1.result_pb2 import Result, Status

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_LEVELS = {
    Status.STATUS_LOCALIZED: OK,
    Status.STATUS_NO_MODEL: ERROR,
    Status.STATUS_BAD_FRAME: ERROR,
}


def stamped_pose(frame: str, time_ns: int, pose: Matrix, covariance: ArrayLike) -> Message:
    message = PoseWithCovarianceStamped()
    message.header.frame_id = frame
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(time_ns, 10**9)
    p, q = message.pose.pose.position, message.pose.pose.orientation
    p.x, p.y, p.z = pose[:3, 3].tolist()
    q.x, q.y, q.z, q.w = quaternion_of(pose).tolist()
    message.pose.covariance = np.ravel(covariance).astype(float).tolist()
    return message


def entry(name: str, level: bytes, text: str, values: Mapping[str, str]) -> Message:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=text, values=pairs)


def stamped_entries(time_ns: int, entries: list[Message]) -> Message:
    message = DiagnosticArray(status=entries)
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(time_ns, 10**9)
    return message


class Reports:
    def __init__(self, node: Node, map_frame: str) -> None:
        self._node = node
        self._map_frame = map_frame
        self._status = node.create_publisher(String, "~/status", 10)
        self._place = node.create_publisher(String, "~/place", 10)
        self._landmarks = node.create_publisher(String, "~/landmarks", 10)
        self._result = node.create_publisher(DiagnosticArray, "~/result", 10)
        self._pose = node.create_publisher(PoseWithCovarianceStamped, "~/pose", 10)
        self._tracked = node.create_publisher(PoseWithCovarianceStamped, "~/tracked_pose", 10)
        latest = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._map = node.create_publisher(String, "~/map", latest)
        self.map = ""  # As last published.

    def publish_result(self, result: Result) -> None:
        self._status.publish(String(data=status_name(result)))
        self._place.publish(String(data=result.place))
        seen = Result(capture_time=result.capture_time, landmarks=result.landmarks)
        report = {"landmarks": [], **MessageToDict(seen, preserving_proto_field_name=True)}
        self._landmarks.publish(String(data=json.dumps(report)))
        values = {
            "status": status_name(result),
            "map": result.map,
            "place": result.place,
            "probability": f"{result.candidates[0].probability if result.candidates else 0:.4f}",
            "off_map_probability": f"{result.off_map_probability:.4f}",
            "reason": result.reason,
            "no_pose_reason": result.no_pose_reason,
            "camera": result.camera,
        }
        level = _LEVELS.get(result.status, WARN)
        summary = entry("result", level, result.reason or result.place, values)
        self._result.publish(stamped_entries(result.capture_time.ToNanoseconds(), [summary]))

    def publish_verified_pose(self, result: Result) -> None:
        # Somewhere unmapped, bricks and floor tiles can verify a pose that is far off.
        if result.HasField("pose") and result.status != Status.STATUS_UNKNOWN_PLACE:
            time_ns, pose = result.capture_time.ToNanoseconds(), pose_matrix(result.pose)
            self._pose.publish(stamped_pose(self._map_frame, time_ns, pose, result.pose_covariance))

    def publish_tracked_pose(self, pose: TrackedPose) -> None:
        self._tracked.publish(
            stamped_pose(self._map_frame, pose.time_ns, pose.map_from_base, pose.covariance)
        )

    def publish_map(self, map: str) -> None:
        if map != self.map:
            self.map = map
            self._node.get_logger().info(f"in the map {map!r}")
            self._map.publish(String(data=map))

    def publish_silence(self) -> None:
        """So that nobody goes on acting on the last place."""
        self._status.publish(String(data="NO_ANSWER"))
        self._place.publish(String())
