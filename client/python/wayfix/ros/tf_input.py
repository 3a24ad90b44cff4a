"""What the node hears on tf's topics."""

from collections.abc import Callable

from rclpy.qos import QoSProfile

from wayfix.ros.messages import Message
from wayfix.ros.topics import LATCHED, Node, listen
from wayfix.ros.transforms import TransformTree

# That of tf2_ros's broadcasters and listeners: reliable, and 100 deep.
TF_QOS = QoSProfile(depth=100)


class TfInput:
    """Subscribes only once asked, since /tf is busy and a robot may have no tf at all."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._static: TransformTree | None = None
        self._handlers: list[Callable[[Message], None]] = []

    def static(self) -> TransformTree:
        """All that /tf_static has said so far."""
        if self._static is None:
            tree = self._static = TransformTree()
            self._listen("/tf_static", lambda message: tree.add(message, static=True), LATCHED)
        return self._static

    def on_transform(self, handler: Callable[[Message], None]) -> None:
        """Calls the handler with each TransformStamped on /tf."""
        if not self._handlers:
            self._listen("/tf", self._on_message, TF_QOS)
        self._handlers.append(handler)

    def _listen(self, topic: str, handler: Callable[[Message], None], qos: QoSProfile) -> None:
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError as error:
            raise ValueError(f"cannot read {topic}: {error}") from None
        listen(self._node, TFMessage, topic, handler, qos)

    def _on_message(self, message: Message) -> None:
        for stamped in message.transforms:
            for handler in self._handlers:
                handler(stamped)
