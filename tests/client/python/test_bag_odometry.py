import math

import numpy as np
import pytest
from bags import ROS, driving, images
from ros_messages import Ros

from support.recordings import read_poses
from wayfix.geometry import planar

MOUNT = driving()[:2]
# At t = 10.5 the base is 1 m along odom's x axis, and the rear camera looks back from behind it.
ODOM_FROM_CAMERA = [[0, 0, -1, 0.5], [1, 0, 0, 0.2], [0, -1, 0, 1], [0, 0, 0, 1]]


def wheels(topic="/odom", speed=2, frame="odom", body="base_link", ros=ROS):
    def message(time_s):
        pose = ros.pose(planar(speed * (time_s - 10), 0, 0))
        still = ros.make("geometry_msgs/Vector3", 0, 0, 0)
        twist = ros.make("geometry_msgs/Twist", still, still)
        return ros.make(
            "nav_msgs/Odometry",
            ros.header(time_s, frame),
            body,
            ros.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
            ros.make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
        )

    return [(topic, message(time_s)) for time_s in (10, 11)]


def assert_odometry(out):
    np.testing.assert_allclose(read_poses(out / "odometry.txt"), [ODOM_FROM_CAMERA], atol=1e-6)


def test_odometry_lies_beside_the_map_poses(convert, out):
    map_from_odom = planar(10, 20, math.pi / 2)

    convert(images(10.5) + driving(map_from_odom=map_from_odom))

    assert_odometry(out)
    expected = [map_from_odom @ ODOM_FROM_CAMERA]
    np.testing.assert_allclose(read_poses(out / "poses.txt"), expected, atol=1e-6)


@pytest.mark.parametrize("version", [1, 2])
def test_odometry_topic_is_interpolated_and_moved_to_the_camera(convert, out, version):
    ros = Ros(version)

    printed = convert(images(10.5, ros=ros) + driving(ros)[:2] + wheels(ros=ros), ros=ros)

    assert_odometry(out)
    assert printed.count("/odom") == 1
    assert not (out / "poses.txt").exists()


def test_tf_comes_before_a_topic(convert, out):
    printed = convert(images(10.5) + driving() + wheels("/wheels", speed=3))

    assert_odometry(out)
    assert "/wheels gave way to tf's odometry; --odometry chooses it (2 messages)" in printed


@pytest.mark.parametrize(("source", "x"), [("/odom", 1), ("odom", 0.5)])
def test_user_names_the_topic_or_the_frame(convert, out, source, x):
    convert(images(10.5) + driving() + wheels(speed=3), "--odometry", source)

    assert read_poses(out / "odometry.txt")[0][0, 3] == pytest.approx(x)


def test_each_robot_of_a_fleet_keeps_its_own_odometry(convert, out):
    fleet = wheels("/a/odom", speed=9) + wheels("/b/odom") + driving(prefix="/b")[:2]

    convert(fleet + images(10.5, topic="/b/cam/image"))

    assert_odometry(out)


def test_image_that_odometry_does_not_cover_keeps_its_time_alone(convert, out):
    printed = convert(images(9, 10.5) + driving())

    lines = (out / "odometry.txt").read_text().splitlines()
    assert [len(line.split()) for line in lines] == [1, 8]
    assert "1 images are at times that odometry does not cover" in printed


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (wheels(), "tf does not say where the camera's frame 'eye' is on 'base_link'"),
        (MOUNT + wheels() + wheels("/vo"), "several Odometry topics; choose one with --odometry"),
        ([*MOUNT, ("/tf_static", ROS.tf(0, "odom", "base_link", np.eye(4)))], "fixed to 'odom'"),
        (MOUNT + wheels(speed=0), "hold speeds at most"),
        (MOUNT + wheels(frame="map"), "/odom is in the map's frame"),
        (MOUNT + wheels(frame="odom_ned"), "z axis points down"),
    ],
)
def test_odometry_is_not_guessed(convert, out, messages, cause):
    assert cause in convert(images(10.5) + messages)
    assert not (out / "odometry.txt").exists()


def test_camera_can_be_declared_to_sit_on_the_base(convert, out):
    convert(images(10.5) + wheels(), "--camera-frame", "base_link", "--camera-axes", "body")

    pose = read_poses(out / "odometry.txt")[0]
    np.testing.assert_allclose(pose[:3, 2:], [[1, 1], [0, 0], [0, 0]], atol=1e-6)


def test_moving_link_overrules_a_static_one_to_another_parent(convert, out):
    footprint = [("/tf_static", ROS.tf(0, "base_footprint", "base_link", planar(7, 0, 0)))]

    printed = convert(images(10.5) + footprint + driving())

    assert_odometry(out)
    assert "static link from 'base_footprint' to 'base_link' was not used" in printed


def test_two_moving_parents_give_frames_without_poses(convert, out):
    rival = [("/tf", ROS.tf(10, "map", "base_link", planar(7, 0, 0)))]

    assert "'base_link' has two parents" in convert(images(10.5) + driving() + rival)
    assert sorted(path.name for path in out.iterdir()) == ["rgb", "times.txt"]
