"""From odometry's topics to odom_from_base."""

import time
from collections.abc import Callable

from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy

from wayfix.geometry import Matrix, pose_matrix
from wayfix.ros.messages import Message, frame_name, stamp_ns, transform_matrix
from wayfix.ros.settings import Settings
from wayfix.ros.tf_input import TfInput
from wayfix.ros.topics import Node, listen

# Deep enough to outlast the handling of an image.
_QOS = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
_SILENCE_S = 3


class OdometryInput:
    """Calls `on_odometry` with each sample's time and pose.

    map to odom is right only for the odometry that tf carries, which a filter often makes differ
    from the `odom` topic's. So a node that publishes it reads tf, as AMCL does.
    """

    def __init__(
        self,
        node: Node,
        settings: Settings,
        tf: TfInput,
        on_odometry: Callable[[int, Matrix], None],
    ) -> None:
        self._settings = settings
        self._tf = tf
        self._on_odometry = on_odometry
        self._heard_at = -float("inf")
        self._newest_ns: int | None = None
        self._images_ahead_s = 0.0
        if settings.publish_tf:
            self._source = f"tf from '{settings.odom_frame}' to '{settings.base_frame}'"
            tf.on_transform(self._on_transform)
        else:
            self._source = node.resolve_topic_name("odom")
            listen(node, Odometry, "odom", self._on_message, _QOS)

    @property
    def problem(self) -> str:
        if time.monotonic() - self._heard_at > _SILENCE_S:
            return f"no odometry on {self._source}"
        if abs(self._images_ahead_s) > _SILENCE_S:
            return (
                f"images are stamped {self._images_ahead_s:+.0f} s from the odometry on "
                f"{self._source}; they must be on one clock"
            )
        return ""

    def note_image(self, time_ns: int) -> None:
        if self._newest_ns is not None:
            self._images_ahead_s = (time_ns - self._newest_ns) / 1e9

    def _on_message(self, message: Message) -> None:
        base_frame = self._settings.base_frame
        child = frame_name(message.child_frame_id) or base_frame
        if not self._take(stamp_ns(message), child, pose_matrix(message.pose.pose)):
            raise ValueError(
                f"it is of '{child}', which /tf_static does not join to '{base_frame}'"
            )

    def _on_transform(self, stamped: Message) -> None:
        if frame_name(stamped.header.frame_id) == self._settings.odom_frame:
            child = frame_name(stamped.child_frame_id)
            self._take(stamp_ns(stamped), child, transform_matrix(stamped.transform))

    def _take(self, time_ns: int, child: str, odom_from_child: Matrix) -> bool:
        """Odometry is often of base_footprint, from which base_link hangs."""
        odom_from_base = odom_from_child
        if child != self._settings.base_frame:
            child_from_base = self._tf.static().lookup(child, self._settings.base_frame)
            if child_from_base is None:
                return False
            odom_from_base = odom_from_child @ child_from_base
        self._on_odometry(time_ns, odom_from_base)
        self._heard_at, self._newest_ns = time.monotonic(), time_ns
        return True
