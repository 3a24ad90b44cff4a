"""What every subscription of the node shares."""

import functools
import time
from collections.abc import Callable
from typing import Any, TypeAlias

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from wayfix.ros.messages import Message
from wayfix.text import printable

Node: TypeAlias = Any

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def warn(node: Node, text: str) -> None:
    """Logs each text once in ten seconds. rclpy's throttle would let one text hide the others."""
    _warn_once(node, text, int(time.monotonic() / 10))


@functools.lru_cache(maxsize=64)
def _warn_once(node: Node, text: str, period: int) -> None:
    node.get_logger().warning(printable(text))


def listen(
    node: Node,
    kind: type,
    topic: str,
    handler: Callable[[Message], None],
    qos: QoSProfile | int = qos_profile_sensor_data,
) -> Any:
    """Subscribes. What the handler refuses is logged and stops nothing."""

    def guarded(message: Message) -> None:
        try:
            handler(message)
        except ValueError as error:
            warn(node, f"{topic}: {error}")

    return node.create_subscription(kind, topic, guarded, qos)
