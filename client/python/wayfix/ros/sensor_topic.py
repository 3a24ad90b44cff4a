"""Subscriptions to large messages, and the timers that they need."""

import functools
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile, ReliabilityPolicy

from wayfix.ros.messages import Message
from wayfix.ros.topics import Node, listen

_DEPTH = 5
_CHECK_PERIOD_S = 0.25


def every(node: Node, period_s: float, callback: Callable[[], None]) -> None:
    """A timer that also runs while simulated time stands still."""
    node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class SensorTopic:
    """Subscribes as reliably as the topic's publishers allow.

    Best effort loses a whole image with any one of its fragments, but a reliable subscriber
    hears nothing from a best-effort publisher.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, handler: Callable[[Message], None]
    ) -> None:
        self._node = node
        self._listen = functools.partial(listen, node, kind, topic, handler)
        self._topic = node.resolve_topic_name(topic)
        self._reliability = ReliabilityPolicy.BEST_EFFORT
        self._subscription = self._listen(QoSProfile(depth=_DEPTH, reliability=self._reliability))
        every(node, _CHECK_PERIOD_S, self._match_publishers)

    def _match_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        reliable = offered == {ReliabilityPolicy.RELIABLE}
        wanted = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        if offered and wanted != self._reliability:
            self._reliability = wanted
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._listen(QoSProfile(depth=_DEPTH, reliability=wanted))
