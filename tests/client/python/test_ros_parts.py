"""The node's parts, with serialised messages handed to their callbacks."""

import dataclasses
import sys
import types
from unittest.mock import MagicMock
from xml.etree import ElementTree

import numpy as np
import pytest
from ros_messages import Ros

from support.programs import ROOT
from support.recordings import BODY_FROM_OPTICAL
from wayfix import PoseTracker, Result
from wayfix.geometry import planar, pose_matrix, rigid
from wayfix.ros.pairing import Pairing
from wayfix.ros.settings import Settings

pytest.importorskip("rclpy", reason="PyPI has ROS 2 only for Python 3.11 on x86-64")

from wayfix.ros.amcl import Amcl
from wayfix.ros.camera_input import CameraInput
from wayfix.ros.odometry_input import OdometryInput
from wayfix.ros.reasons import ReasonLog
from wayfix.ros.tf_input import TfInput

ROS = Ros()
BASE_FROM_BODY = planar(-0.4, 0, np.pi)
PITCHED_DOWN = rigid((0, 0, 1), (0, 0.5, 0, 0.866))
MATRIX = [50, 0, 4, 0, 50, 3, 0, 0, 1]


class OfflineNode:
    """PyPI has neither tf2_msgs nor nav2_msgs, so their bytes are handed to the callbacks."""

    def __init__(self):
        self.handlers = {}
        self.get_logger = MagicMock()
        self.create_timer = MagicMock()

    def resolve_topic_name(self, name, only_expand=False):
        return f"/{name.lstrip('/')}"

    def create_subscription(self, kind, topic, handler, qos):
        self.handlers[topic.lstrip("/")] = handler

    def deliver(self, topic, message):
        self.handlers[topic](ROS.round_trip(message))


@pytest.fixture
def node(monkeypatch):
    for module in ("tf2_msgs.msg", "nav2_msgs.msg"):
        names = types.SimpleNamespace(TFMessage=object, ParticleCloud=object)
        monkeypatch.setitem(sys.modules, module, names)
    return OfflineNode()


def watch(node, links, model="plumb_bob", **settings):
    """The camera's input after one image from the frame "eye", and what it has sent."""
    sent = []
    camera = CameraInput(
        node, Settings("site", **settings), TfInput(node), 0, lambda *p: sent.append(p)
    )
    for link in links:
        node.deliver("tf_static", ROS.tf(0, *link))
    node.deliver("camera_info", ROS.camera_info((8, 6), MATRIX, d=[0.1] * 5, model=model))
    node.deliver("image", ROS.image(7, np.zeros((6, 8), np.uint8), "mono8"))
    return camera, sent


def test_camera_is_described_from_static_tf_camera_info_and_disparity(node):
    links = [("base_link", "mount", BASE_FROM_BODY), ("mount", "eye", BODY_FROM_OPTICAL)]
    _, sent = watch(node, links, range="disparity")

    node.deliver("disparity", ROS.disparity(7, np.full((6, 8), 9, "<f4"), 0.125, least=0))

    ((frame, camera),) = sent
    assert frame.range.kind == frame.range.KIND_DISPARITY and frame.capture_time.seconds == 7
    assert (camera.calibration.fx, camera.calibration.baseline_m) == (50, 0.125)
    expected = BASE_FROM_BODY @ BODY_FROM_OPTICAL
    np.testing.assert_allclose(pose_matrix(camera.base_from_camera), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("more_links", "axes", "turn"),
    [
        ([("eye", "eye_optical_frame", BODY_FROM_OPTICAL)], "auto", BODY_FROM_OPTICAL),
        ([], "body", BODY_FROM_OPTICAL),
        ([], "optical", np.eye(4)),
        ([(parent, "base_link", np.eye(4)) for parent in ("a", "b")], "body", BODY_FROM_OPTICAL),
    ],
)
def test_optical_frame_is_found_from_an_upright_one(node, more_links, axes, turn):
    links = [("base_link", "eye", BASE_FROM_BODY), *more_links]

    _, ((_, camera),) = watch(node, links, camera_axes=axes)

    np.testing.assert_allclose(
        pose_matrix(camera.base_from_camera), BASE_FROM_BODY @ turn, atol=1e-9
    )


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([], "does not join 'base_link' and 'eye'"),
        ([("base_link", "eye", BASE_FROM_BODY)], "camera_axes:=body"),
        ([("base_link", "eye", PITCHED_DOWN)], "camera_axes:=body"),
        ([(parent, "eye", BODY_FROM_OPTICAL) for parent in ("base_link", "mast")], "two parents"),
        ([("mast", "eye", np.eye(4)), ("eye", "mast", np.eye(4))], "its own ancestor"),
    ],
)
def test_doubtful_tf_gives_no_mounting_but_frames_go_on(node, links, cause):
    camera_input, ((frame, camera),) = watch(node, links)

    assert frame.image.width == 8 and not camera.HasField("base_from_camera")
    assert cause in camera_input.problem


def test_unusable_calibration_and_range_hold_no_frame_back(node):
    camera_input, sent = watch(node, [], model="homemade", range="depth")

    node.deliver("depth", ROS.image(7, np.zeros((6, 8, 3), np.uint8), "rgb8"))

    ((frame, camera),) = sent
    assert not frame.HasField("range") and not camera.HasField("calibration")
    assert "homemade" in camera_input.problem and "rgb8" in camera_input.problem


def test_odometry_of_the_footprint_is_carried_to_the_base_and_another_clock_is_noticed(node):
    samples, tf = [], TfInput(node)
    odometry = OdometryInput(
        node, Settings("site", publish_tf=True), tf, lambda *s: samples.append(s)
    )
    tf.static()
    node.deliver("tf_static", ROS.tf(0, "base_footprint", "base_link", planar(0.2, 0, 0)))

    node.deliver("tf", ROS.tf(3, "odom", "pallet", planar(7, 7, 0)))
    assert "no odometry on tf from 'odom'" in odometry.problem
    node.deliver("tf", ROS.tf(3, "odom", "base_footprint", planar(1, 0, np.pi / 2)))

    ((time_ns, odom_from_base),) = samples
    assert time_ns == 3 * 10**9 and not odometry.problem
    np.testing.assert_allclose(odom_from_base, planar(1, 0.2, np.pi / 2), atol=1e-9)
    odometry.note_image(40 * 10**9)
    assert "+37 s" in odometry.problem


def test_particles_become_the_pose_belief_only_in_the_maps_frame(node):
    amcl = Amcl(node, Settings("site", pose_belief="particle_cloud"), PoseTracker(), print)
    particles = [ROS.make("nav2_msgs/Particle", ROS.pose(planar(x, 0, 0)), x / 4) for x in (1, 3)]

    def deliver(frame):
        cloud = ROS.make("nav2_msgs/ParticleCloud", ROS.header(1, frame), particles)
        node.deliver("particle_cloud", cloud)

    deliver("odom")
    assert amcl.pose_belief is None
    deliver("map")
    sent = [(p.map_from_base.position.x, p.weight) for p in amcl.pose_belief.particles.particles]
    assert sent == [(1, 0.25), (3, 0.75)] and amcl.pose_belief.map == "site"
    amcl.change_map("attic")
    assert amcl.pose_belief is None


def test_launch_file_passes_every_parameter_with_its_default():
    root = ElementTree.parse(ROOT / "client/python/launch/wayfix.launch.xml").getroot()
    defaults = {arg.get("name"): arg.get("default") for arg in root.iter("arg")}
    params = {param.get("name"): param for param in root.iter("param")}

    for name, default in dataclasses.asdict(Settings("site")).items():
        is_text = isinstance(default, str | tuple)
        assert params[name].get("value") == f"$(var {name})"
        assert (params[name].get("type") == "str") == is_text
        if name not in ("map", "server"):
            assert defaults[name] == ((default or "") if is_text else str(default).lower())


@pytest.mark.parametrize("given", [["1", "2"], [1, 2], "1,2", " 1 , 2, ", "['1', 2]"])
def test_lists_are_read_as_people_type_them(given):
    assert Settings.of({"map": 0, "also_maps": given}).maps == ("0", "1", "2")


def test_name_cannot_rearrange_the_log():
    node = MagicMock()

    ReasonLog(node).add(Result(status="STATUS_AMBIGUOUS", reason="Zoë\u202e\x1b[2J or\nhall"))

    node.get_logger().info.assert_called_once_with(r"AMBIGUOUS: Zoë\u202e\x1b[2J or\nhall")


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
