"""A robot's side of the node's topics, with real rclpy and DDS on loopback."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String

from support.programs import wait_until
from wayfix.geometry import planar, quaternion_of
from wayfix.ros.reports import stamped_pose
from wayfix.ros.topics import LATCHED

STAND_INS = Path(__file__).with_name("stand_ins")
sys.path.append(str(STAND_INS))
from tf2_msgs.msg import TFMessage  # noqa: E402

NODE = Path(sys.prefix) / "bin" / "wayfix-ros"
LAUNCH_FILES = Path(sys.prefix) / "share" / "wayfix" / "launch"
COVARIANCE = 0.01 * np.eye(6)
_HEARD = {
    String: ("wayfix/status", "wayfix/place", "wayfix/landmarks", "wayfix/map"),
    PoseWithCovarianceStamped: ("wayfix/pose", "wayfix/tracked_pose", "initialpose"),
    DiagnosticArray: ("wayfix/result", "/diagnostics"),
    TFMessage: ("tf",),
}


def launch_command(file, values):
    """What `ros2 launch` would run of the node, which PyPI's ROS cannot."""

    def expand(text):
        return re.sub(r"\$\(var (\w+)\)", lambda match: values[match[1]], text)

    root = ElementTree.parse(LAUNCH_FILES / file).getroot()
    values = {arg.get("name"): arg.get("default") for arg in root.findall("arg")} | values
    if (include := root.find("include")) is not None:
        passed = {arg.get("name"): expand(arg.get("value")) for arg in include}
        return launch_command(include.get("file").removeprefix("$(dirname)/"), values | passed)
    node = root.find("node")
    command = [NODE.with_name(node.get("exec")), "--ros-args"]
    command += ["-r", f"__ns:={expand(node.get('namespace'))}"]
    for param in node.iter("param"):
        value = expand(param.get("value"))
        quoted = json.dumps(value) if param.get("type") == "str" else value
        command += ["-p", f"{param.get('name')}:={quoted}"]
    for remap in node.iter("remap"):
        command += ["-r", f"{remap.get('from')}:={expand(remap.get('to'))}"]
    return command


class Robot:
    """In the namespace /r1, on simulated time. It drives straight on, before a blank wall."""

    def __init__(self):
        self.node = rclpy.create_node("robot", namespace="/r1")
        self.time_ns = 50 * 10**9
        self.odom_from_base = planar(1, 0, 0)
        self.step_m = 0.05
        self.heard = defaultdict(list)
        self.process = None
        # What it does at each tick.
        self.habits = [self.send_odometry, self.send_image]
        self._publishers = {}
        for kind, topics in _HEARD.items():
            for topic in topics:
                qos = LATCHED if topic == "wayfix/map" else 100
                self.node.create_subscription(kind, topic, self.heard[topic].append, qos)

    @classmethod
    @contextlib.contextmanager
    def running(cls):
        rclpy.init()
        robot = cls()
        try:
            yield robot
            robot.process.send_signal(signal.SIGINT)
            assert robot.process.wait(30) == 0
        finally:
            if robot.process:
                robot.process.kill()
            rclpy.shutdown()

    def launch(self, file="wayfix.launch.xml", **arguments):
        common = {"map": "site", "namespace": "/r1", "use_sim_time": "true", "image": "cam/image"}
        environment = os.environ | {"PYTHONPATH": str(STAND_INS), "PYTHONDONTWRITEBYTECODE": "1"}
        self.process = subprocess.Popen(launch_command(file, common | arguments), env=environment)

    def header(self, frame):
        header = Header(frame_id=frame)
        header.stamp.sec, header.stamp.nanosec = divmod(self.time_ns, 10**9)
        return header

    def publish(self, topic, message, qos=qos_profile_sensor_data):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        self._publishers[topic].publish(message)

    def publish_once(self, topic, message, subscribers=1):
        publisher = self.node.create_publisher(type(message), topic, 10)
        self.run_until(lambda: publisher.get_subscription_count() >= subscribers)
        self.run(5)  # For the subscriber to have found the publisher too.
        publisher.publish(message)

    def send_odometry(self, child="base_link"):
        message = Odometry(header=self.header("odom"), child_frame_id=child)
        message.pose = stamped_pose("odom", 0, self.odom_from_base, COVARIANCE).pose
        self.publish("odom", message)

    def send_image(self, camera="cam", qos=qos_profile_sensor_data):
        size = {"header": self.header(camera), "width": 8, "height": 6}
        self.publish(
            f"{camera}/camera_info", CameraInfo(**size, k=np.array([9.0, 0, 4, 0, 9, 3, 0, 0, 1]))
        )
        self.publish(
            f"{camera}/image", Image(**size, encoding="mono8", step=8, data=bytes(48)), qos
        )

    def send_amcl_pose(self, map_from_base):
        self.publish("amcl_pose", stamped_pose("map", self.time_ns, map_from_base, COVARIANCE))

    def send_tf(self, parent, child, pose, topic="tf"):
        link = TransformStamped(header=self.header(parent), child_frame_id=child)
        t, q = link.transform.translation, link.transform.rotation
        t.x, t.y, t.z = pose[:3, 3].tolist()
        q.x, q.y, q.z, q.w = quaternion_of(pose).tolist()
        self.publish(topic, TFMessage([link]), LATCHED if "static" in topic else 100)

    def set_parameter(self, name, value):
        service = self.node.create_client(SetParameters, "wayfix/set_parameters")
        self.run_until(service.service_is_ready)
        parameter = Parameter(name, value=value).to_parameter_msg()
        answer = service.call_async(SetParameters.Request(parameters=[parameter]))
        self.run_until(answer.done)
        return answer.result().results[0]

    def tick(self):
        assert self.process.poll() is None
        self.time_ns += 10**8
        self.odom_from_base = self.odom_from_base @ planar(self.step_m, 0, 0)
        self.publish("/clock", Clock(clock=self.header("").stamp))
        for habit in self.habits:
            habit()
        for _ in range(16):
            rclpy.spin_once(self.node, timeout_sec=0.001)

    def run_until(self, condition):
        return wait_until(lambda: self.tick() or condition())

    def run(self, ticks):
        end_ns = self.time_ns + ticks * 10**8
        self.run_until(lambda: self.time_ns >= end_ns)

    def last(self, topic):
        return self.heard[topic][-1].data if self.heard[topic] else None

    def diagnosis(self, name):
        """The latest text of that entry."""
        entries = [entry for array in self.heard["/diagnostics"][-1:] for entry in array.status]
        return next((e.message for e in entries if e.name == f"r1/wayfix: {name}"), "")
