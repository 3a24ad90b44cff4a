"""Stands in for tf2_msgs, which PyPI's ROS lacks.

A TFMessage is a sequence of TransformStamped. Once this is imported, rclpy's nodes carry one over
real DDS, with the QoS that they ask for, as text that holds those messages' serialised bytes.
"""

from dataclasses import dataclass

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import String

_create_publisher, _create_subscription = Node.create_publisher, Node.create_subscription


@dataclass
class TFMessage:
    transforms: list


def create_publisher(node, kind, *arguments, **options):
    if kind is not TFMessage:
        return _create_publisher(node, kind, *arguments, **options)
    publisher = _create_publisher(node, String, *arguments, **options)
    publish = publisher.publish
    publisher.publish = lambda message: publish(
        String(data=" ".join(serialize_message(each).hex() for each in message.transforms))
    )
    return publisher


def create_subscription(node, kind, topic, callback, *arguments, **options):
    def unpack(text):
        words = map(bytes.fromhex, text.data.split())
        callback(TFMessage([deserialize_message(word, TransformStamped) for word in words]))

    carried = (String, topic, unpack) if kind is TFMessage else (kind, topic, callback)
    return _create_subscription(node, *carried, *arguments, **options)


Node.create_publisher, Node.create_subscription = create_publisher, create_subscription
