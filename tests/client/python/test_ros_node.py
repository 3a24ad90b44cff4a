"""The node with real rclpy and DDS on loopback, against a real server."""

import json
import signal
import subprocess
import sys
import types
from collections import defaultdict
from pathlib import Path
from unittest.mock import MagicMock
from xml.etree import ElementTree

import numpy as np
import pytest
from ros_messages import Ros

from support.programs import free_port, wait_until
from support.recordings import BODY_FROM_OPTICAL
from wayfix import Result
from wayfix.geometry import inverse, planar, pose_matrix, separation
from wayfix.ros.pairing import Pairing
from wayfix.ros.settings import Settings

rclpy = pytest.importorskip("rclpy", reason="PyPI has ROS 2 only for Python 3.11 on x86-64")

from geometry_msgs.msg import PoseWithCovarianceStamped  # noqa: E402
from nav_msgs.msg import Odometry  # noqa: E402
from rclpy.qos import qos_profile_sensor_data  # noqa: E402
from rosgraph_msgs.msg import Clock  # noqa: E402
from sensor_msgs.msg import CameraInfo, CompressedImage, Image  # noqa: E402
from std_msgs.msg import Header, String  # noqa: E402

from wayfix.ros.amcl import Amcl, stamped_pose  # noqa: E402
from wayfix.ros.camera_input import CameraInput  # noqa: E402
from wayfix.ros.reasons import ReasonLog  # noqa: E402

NODE = Path(sys.prefix) / "bin" / "wayfix-ros"
LAUNCH_FILE = Path(sys.prefix) / "share" / "wayfix" / "launch" / "wayfix.launch.xml"
# The camera looks backwards from 0.4 m behind the base, 1.1 m up.
MOUNTING = "-0.4 0 1.1 -0.5 -0.5 0.5 0.5"
BASE_FROM_CAMERA = planar(-0.4, 0, np.pi) @ BODY_FROM_OPTICAL
BASE_FROM_CAMERA[2, 3] = 1.1


def launch_command(**given):
    """What `ros2 launch` would run for the launch file, which PyPI's ROS cannot."""
    root = ElementTree.parse(LAUNCH_FILE).getroot()
    values = {arg.get("name"): arg.get("default") for arg in root.iter("arg")} | given

    def value(text):
        return values[text.removeprefix("$(var ").removesuffix(")")]

    node = root.find("node")
    command = [NODE.with_name(node.get("exec")), "--ros-args"]
    command += ["-r", f"__ns:={value(node.get('namespace'))}"]
    for param in node.iter("param"):
        command += ["-p", f"{param.get('name')}:={value(param.get('value'))}"]
    for remap in node.iter("remap"):
        command += ["-r", f"{remap.get('from')}:={value(remap.get('to'))}"]
    return [*command, "-p", f"base_from_camera:={MOUNTING}"]


class Robot:
    """Parked at one frame of a recording, in the namespace /r1, on simulated time."""

    def __init__(self, recording, index):
        self.node = rclpy.create_node("robot", namespace="/r1")
        self.recording, self.index = recording, index
        self.map_from_base = recording.poses[index] @ inverse(BASE_FROM_CAMERA)
        self.time_ns = 50 * 10**9
        self.heard = defaultdict(list)
        self.process = None
        self.has_odometry = True
        self._publishers = {}
        for topic in ("wayfix/status", "wayfix/place", "wayfix/landmarks"):
            self.node.create_subscription(String, topic, self.heard[topic].append, 10)
        for topic in ("wayfix/pose", "initialpose"):
            kind = PoseWithCovarianceStamped
            self.node.create_subscription(kind, topic, self.heard[topic].append, 10)

    def launch(self, **arguments):
        common = {"map": "site", "namespace": "/r1", "use_sim_time": "true", "image": "cam/image"}
        self.process = subprocess.Popen(launch_command(**common | arguments))

    def publish(self, topic, message):
        if topic not in self._publishers:
            qos = qos_profile_sensor_data
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        self._publishers[topic].publish(message)

    def tick(self, amcl_error_m):
        assert self.process.poll() is None
        self.time_ns += 10**8
        header = Header(frame_id="eye")
        header.stamp.sec, header.stamp.nanosec = divmod(self.time_ns, 10**9)
        self.publish("/clock", Clock(clock=header.stamp))
        if self.has_odometry:
            self.publish("odom", Odometry(header=header))
        amcl = planar(amcl_error_m, 0, 0) @ self.map_from_base
        covariance = (0.01 * np.eye(6)).ravel().tolist()
        self.publish("amcl_pose", stamped_pose("map", self.time_ns, amcl, covariance))
        size = {"header": header, "width": 320, "height": 240}
        self.publish(
            "cam/camera_info", CameraInfo(**size, k=list(map(float, self.recording.matrix)))
        )
        jpeg = self.recording.paths[self.index].read_bytes()
        self.publish(
            "cam/image/compressed", CompressedImage(header=header, format="jpg", data=jpeg)
        )
        rgb = self.recording.image(self.index)[..., ::-1].tobytes()
        self.publish("cam/image", Image(**size, encoding="rgb8", step=960, data=rgb))
        depth = self.recording.depth_mm(self.index).tobytes()
        self.publish("depth", Image(**size, encoding="16UC1", step=640, data=depth))
        for _ in range(8):
            rclpy.spin_once(self.node, timeout_sec=0.005)

    def run_until(self, condition, amcl_error_m=0):
        wait_until(lambda: self.tick(amcl_error_m) or condition())

    def last(self, topic):
        return self.heard[topic][-1].data if self.heard[topic] else None


@pytest.fixture
def robot(survey):
    rclpy.init()
    parked = Robot(survey, 28)
    yield parked
    try:
        parked.process.send_signal(signal.SIGINT)
        assert parked.process.wait(30) == 0
    finally:
        parked.process.kill()
        rclpy.shutdown()


def test_node_publishes_place_landmarks_and_the_bases_pose(robot, server, survey):
    robot.launch(server=server.address, range="depth", landmarks="learn", seed_initial_pose="true")

    robot.run_until(
        lambda: (
            len(robot.heard["wayfix/pose"]) > 8
            and json.loads(robot.last("wayfix/landmarks"))["landmarks"]
        )
    )

    assert (robot.last("wayfix/status"), robot.last("wayfix/place")) == (
        "LOCALIZED",
        survey.places[28],
    )
    pose = robot.heard["wayfix/pose"][-1]
    assert pose.header.frame_id == "map" and pose.header.stamp.sec >= 50
    assert max(separation(pose_matrix(pose.pose.pose), robot.map_from_base)) < 0.05
    assert not robot.heard["initialpose"], "AMCL was right"


@pytest.mark.parametrize(("landmarks", "variance"), [("recognize", 0.0625), ("off", 1)])
def test_node_seeds_amcl_when_it_is_wrong(robot, server, landmarks, variance):
    robot.launch(
        server=server.address,
        image_transport="compressed",
        landmarks=landmarks,
        seed_initial_pose="true",
    )

    # Topics are discovered in any order, and without camera_info there is no verified pose yet.
    robot.has_odometry = False
    robot.run_until(lambda: landmarks == "off" or robot.heard["wayfix/pose"], amcl_error_m=6)
    robot.has_odometry = True
    robot.run_until(lambda: robot.heard["initialpose"], amcl_error_m=6)

    seed = robot.heard["initialpose"][0].pose
    metres, radians = separation(pose_matrix(seed.pose), robot.map_from_base)
    assert metres < 2 * variance**0.5 and radians < 0.3
    assert seed.covariance[0] == variance


def test_node_without_a_server_says_so_and_names_no_place(robot):
    robot.launch(server=f"127.0.0.1:{free_port()}")

    robot.run_until(lambda: robot.heard["wayfix/status"] and robot.heard["wayfix/place"])

    assert (robot.last("wayfix/status"), robot.last("wayfix/place")) == ("NO_ANSWER", "")


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [("range:=sonar", "range is 'sonar'"), ("max_rate_hz:=fast", "max_rate_hz is 'fast'")],
)
def test_bad_parameter_ends_the_node_with_the_cause(parameter, cause):
    command = [NODE, "--ros-args", "-p", "map:=12", "-p", parameter]

    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert ended.returncode == 1 and cause in ended.stderr


class OfflineNode:
    """PyPI has neither tf2_msgs nor nav2_msgs, so their bytes are handed to the callbacks."""

    def __init__(self):
        self.handlers = {}
        self.get_logger = MagicMock()

    def resolve_topic_name(self, name, only_expand=False):
        return f"/{name}"

    def create_subscription(self, kind, topic, handler, qos):
        self.handlers[topic.lstrip("/")] = handler

    def deliver(self, topic, message):
        self.handlers[topic](Ros().round_trip(message))


@pytest.fixture
def offline_node(monkeypatch):
    for module in ("tf2_msgs.msg", "nav2_msgs.msg"):
        names = types.SimpleNamespace(TFMessage=object, ParticleCloud=object)
        monkeypatch.setitem(sys.modules, module, names)
    return OfflineNode()


def test_camera_is_described_from_static_tf_camera_info_and_disparity(offline_node):
    ros, sent = Ros(), []
    CameraInput(offline_node, Settings("site", range="disparity"), lambda *pair: sent.append(pair))

    offline_node.deliver("tf_static", ros.tf(0, "base_link", "mount", planar(-0.4, 0, np.pi)))
    offline_node.deliver("tf_static", ros.tf(0, "mount", "eye", BODY_FROM_OPTICAL))
    offline_node.deliver("camera_info", ros.camera_info((8, 6), [50, 0, 4, 0, 50, 3, 0, 0, 1]))
    offline_node.deliver("image", ros.image(7, np.zeros((6, 8), np.uint8), "mono8"))
    offline_node.deliver("disparity", ros.disparity(7, np.full((6, 8), 9, "<f4"), 0.125, least=0))

    ((frame, camera),) = sent
    assert frame.range.kind == frame.range.KIND_DISPARITY and frame.capture_time.seconds == 7
    assert (camera.calibration.fx, camera.calibration.baseline_m) == (50, 0.125)
    expected = planar(-0.4, 0, np.pi) @ BODY_FROM_OPTICAL
    np.testing.assert_allclose(pose_matrix(camera.base_from_camera), expected, atol=1e-9)


def test_particles_become_the_pose_belief_only_in_the_maps_frame(offline_node):
    ros = Ros()
    amcl = Amcl(offline_node, Settings("site", pose_belief="particle_cloud"))
    particles = [ros.make("nav2_msgs/Particle", ros.pose(planar(x, 0, 0)), x / 4) for x in (1, 3)]

    def deliver(frame):
        cloud = ros.make("nav2_msgs/ParticleCloud", ros.header(1, frame), particles)
        offline_node.deliver("particle_cloud", cloud)

    deliver("odom")
    assert amcl.pose_belief is None
    deliver("map")
    sent = [(p.map_from_base.position.x, p.weight) for p in amcl.pose_belief.particles.particles]
    assert sent == [(1, 0.25), (3, 0.75)]


def test_ordinary_reasons_are_logged_once_and_only_faults_as_warnings():
    node = MagicMock()
    log = ReasonLog(node)
    for inliers in range(50):
        log.add(Result(status="STATUS_UNKNOWN_PLACE", reason=f"only {inliers} points fit"))
        log.add(Result(status="STATUS_LOCALIZED", no_pose_reason="the camera has no calibration"))
    log.add(Result(status="STATUS_BAD_FRAME", reason="the image is cut short"))

    assert [call.args[0] for call in node.get_logger().info.call_args_list] == [
        "UNKNOWN_PLACE: only 0 points fit",
        "no pose: the camera has no calibration",
    ]
    node.get_logger().warning.assert_called_once_with("the image is cut short")


def test_image_waits_briefly_for_its_range_and_then_goes_alone():
    ros, pairing = Ros(), Pairing()
    first, second, depth = (ros.compressed(time_s, b"") for time_s in (1, 1.1, 1.11))
    pairing.add_image(first, now_s=0)
    pairing.add_image(second, now_s=0.1)
    pairing.add_range(depth)

    assert pairing.take_ready(now_s=0.15) == []
    assert [partner for _, partner in pairing.take_ready(now_s=0.25)] == [None, depth]
