"""Publishes the transform that makes the node a robot's localizer."""

import random
from collections import deque

from geometry_msgs.msg import TransformStamped

from wayfix.geometry import inverse, on_floor, quaternion_of
from wayfix.ros.messages import Message, frame_name, stamp_ns
from wayfix.ros.settings import Settings
from wayfix.ros.tf_input import TF_QOS, TfInput
from wayfix.ros.topics import Node, warn
from wayfix.tracking import TrackedPose

# AMCL publishes with each scan, so a running one is heard within this.
_FIRST_LISTEN_S = 2.0
# Drawn at random, or two nodes that both gave way would start again together.
_GIVE_WAY_S = (5.0, 10.0)
_LONGEST_STEP_S = 1.0


def _fingerprint(stamped: Message) -> tuple[int, float, float]:
    """Humble's rclpy does not say who sent a message, so the node knows its own by content."""
    return stamp_ns(stamped), stamped.transform.translation.x, stamped.transform.translation.y


class MapToOdom:
    """Stays silent while anyone else gives the odometry frame a parent."""

    def __init__(self, node: Node, settings: Settings, tf: TfInput) -> None:
        from tf2_msgs.msg import TFMessage

        self._node = node
        self._settings = settings
        self._static = tf.static()
        self._kind = TFMessage
        self._publisher = node.create_publisher(TFMessage, "/tf", TF_QOS)
        self._sent: deque[tuple[int, float, float]] = deque(maxlen=10 * TF_QOS.depth)
        # Counted on odometry's clock, since nobody publishes while a simulation is paused.
        self._silence_s = _FIRST_LISTEN_S
        self._last_ns: int | None = None
        self._rival = ""
        tf.on_transform(self._on_transform)

    @property
    def problem(self) -> str:
        odom_frame = self._settings.odom_frame
        if not (parent := self._static.parent(odom_frame) or self._rival):
            return ""
        return (
            f"another node publishes '{parent}' to '{odom_frame}', so this one does not; "
            "stop that node, or set AMCL's tf_broadcast to false"
        )

    def update(self, time_ns: int, pose: TrackedPose | None) -> None:
        """Takes the time of the newest odometry, and the pose then."""
        if self._last_ns is not None:
            self._silence_s -= min(max(time_ns - self._last_ns, 0) / 1e9, _LONGEST_STEP_S)
        self._last_ns = time_ns
        if self._silence_s <= 0:
            self._rival = ""
        if problem := self.problem:
            warn(self._node, problem)
        elif pose is not None and self._silence_s <= 0:
            self._publish(pose)

    def _publish(self, pose: TrackedPose) -> None:
        # Costmaps sort obstacles by height, so height and tilt are left to odometry.
        map_from_odom = on_floor(pose.map_from_base) @ inverse(on_floor(pose.odom_from_base))
        # tf never extrapolates, so the stamp lies ahead for lookups at the present to succeed.
        time_ns = pose.time_ns + round(self._settings.transform_tolerance_s * 1e9)
        stamped = TransformStamped(child_frame_id=self._settings.odom_frame)
        stamped.header.frame_id = self._settings.map_frame
        stamped.header.stamp.sec, stamped.header.stamp.nanosec = divmod(time_ns, 10**9)
        t, q = stamped.transform.translation, stamped.transform.rotation
        t.x, t.y, t.z = map_from_odom[:3, 3].tolist()
        q.x, q.y, q.z, q.w = quaternion_of(map_from_odom).tolist()
        self._sent.append(_fingerprint(stamped))
        self._publisher.publish(self._kind(transforms=[stamped]))

    def _on_transform(self, stamped: Message) -> None:
        is_of_odom = frame_name(stamped.child_frame_id) == self._settings.odom_frame
        if is_of_odom and _fingerprint(stamped) not in self._sent:
            self._rival = frame_name(stamped.header.frame_id)
            self._silence_s = random.uniform(*_GIVE_WAY_S)
