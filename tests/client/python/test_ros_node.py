"""The node as a process with real rclpy and DDS on loopback, against a real server."""

import json
import subprocess

import numpy as np
import pytest

from support.programs import free_port
from support.recordings import BODY_FROM_OPTICAL, read_poses
from wayfix.geometry import inverse, planar, pose_matrix, separation
from wayfix.ros.messages import stamp_ns, transform_matrix

pytest.importorskip("rclpy", reason="PyPI has ROS 2 only for Python 3.11 on x86-64")

from ros_robot import NODE, Robot
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

# The camera looks backwards from 0.4 m behind the base, 1.1 m up.
MOUNTING = "-0.4 0 1.1 -0.5 -0.5 0.5 0.5"
BASE_FROM_CAMERA = planar(-0.4, 0, np.pi) @ BODY_FROM_OPTICAL
BASE_FROM_CAMERA[2, 3] = 1.1


@pytest.fixture
def robot():
    with Robot.running() as running:
        yield running


def send_view(robot, recording, index):
    size = {"header": robot.header("eye"), "width": 320, "height": 240}
    robot.publish("cam/camera_info", CameraInfo(**size, k=list(map(float, recording.matrix))))
    jpeg = CompressedImage(header=size["header"], data=recording.paths[index].read_bytes())
    robot.publish("cam/image/compressed", jpeg)
    rgb = recording.image(index)[..., ::-1].tobytes()
    robot.publish("cam/image", Image(**size, encoding="rgb8", step=960, data=rgb))
    depth = recording.depth_mm(index).tobytes()
    robot.publish("depth", Image(**size, encoding="16UC1", step=640, data=depth))


def park(robot, recording, index, amcl_error_m):
    """Gives the base's true pose."""
    map_from_base = recording.poses[index] @ inverse(BASE_FROM_CAMERA)
    robot.step_m = 0
    robot.habits = [
        robot.send_odometry,
        lambda: robot.send_amcl_pose(planar(amcl_error_m, 0, 0) @ map_from_base),
        lambda: send_view(robot, recording, index),
    ]
    return map_from_base


def test_node_publishes_place_landmarks_and_the_bases_pose(robot, server, survey):
    map_from_base = park(robot, survey, 28, amcl_error_m=0)
    robot.launch(server=server.address, base_from_camera=MOUNTING, range="depth", landmarks="learn")

    robot.run_until(
        lambda: (
            len(robot.heard["wayfix/pose"]) > 8
            and json.loads(robot.last("wayfix/landmarks"))["landmarks"]
        )
    )

    assert robot.last("wayfix/status") == "LOCALIZED"
    assert (robot.last("wayfix/map"), robot.last("wayfix/place")) == ("site", survey.places[28])
    pose = robot.heard["wayfix/pose"][-1]
    assert pose.header.frame_id == "map" and pose.header.stamp.sec >= 50
    assert max(separation(pose_matrix(pose.pose.pose), map_from_base)) < 0.05


def test_node_asks_to_refresh_and_tells_why_it_may_not(robot, server, survey):
    park(robot, survey, 28, amcl_error_m=0)
    robot.launch(server=server.address, base_from_camera=MOUNTING, refresh="true")

    robot.run_until(lambda: "not refreshing: no admin has allowed it" in robot.diagnosis("server"))


def test_single_view_never_seeds_amcl(robot, server, survey):
    park(robot, survey, 28, amcl_error_m=6)
    robot.launch(
        server=server.address,
        base_from_camera=MOUNTING,
        image_transport="compressed",
        seed_initial_pose="true",
    )

    robot.run_until(lambda: len(robot.heard["wayfix/pose"]) > 20)

    assert not robot.heard["initialpose"]


def test_driving_robot_gets_its_transform_and_its_wrong_amcl_a_seed(robot, server, drive):
    to_base = inverse(BASE_FROM_CAMERA)
    odometry = [pose @ to_base for pose in read_poses(drive.folder / "odometry.txt")]
    index, indices = 0, {}

    def send_frame():
        indices[robot.time_ns] = index
        robot.send_tf("odom", "base_link", odometry[index])
        robot.send_amcl_pose(planar(6, 0, 0) @ drive.poses[index] @ to_base)
        send_view(robot, drive, index)

    def is_answered():
        return any(indices[stamp_ns(last)] == index for last in robot.heard["wayfix/result"][-1:])

    robot.habits = [send_frame]
    robot.launch(
        "localization.launch.xml",
        server=server.address,
        base_from_camera=MOUNTING,
        image_transport="compressed",
        seed_initial_pose="true",
        max_rate_hz="2",
    )
    while not (robot.heard["initialpose"] and index >= 15):
        robot.run_until(is_answered)
        index += 1

    seed = robot.heard["initialpose"][0]
    seeded_at = indices[stamp_ns(seed)]
    assert seeded_at > 1
    assert max(separation(pose_matrix(seed.pose.pose), drive.poses[seeded_at] @ to_base)) < 0.1
    links = [link for message in robot.heard["tf"] for link in message.transforms]
    link = [link for link in links if link.header.frame_id == "map"][-1]
    at = indices[stamp_ns(link) - 10**9]
    map_from_base = transform_matrix(link.transform) @ odometry[at]
    assert np.linalg.norm((map_from_base - drive.poses[at] @ to_base)[:2, 3]) < 0.1


def test_node_without_a_server_says_so_and_names_no_place(robot):
    address = f"127.0.0.1:{free_port()}"
    robot.launch(server=address)

    robot.run_until(lambda: address in robot.diagnosis("server") and robot.heard["wayfix/place"])
    robot.run_until(lambda: robot.heard["wayfix/status"])

    assert (robot.last("wayfix/status"), robot.last("wayfix/place")) == ("NO_ANSWER", "")


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [("range:=sonar", "range is 'sonar'"), ("max_rate_hz:=fast", "max_rate_hz is 'fast'")],
)
def test_bad_parameter_ends_the_node_with_the_cause(parameter, cause):
    command = [NODE, "--ros-args", "-p", "map:=12", "-p", parameter]

    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert ended.returncode == 1 and cause in ended.stderr
