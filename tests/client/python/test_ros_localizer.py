"""The node as a robot's localizer: a process with real rclpy, against a scripted server."""

import numpy as np
import pytest

from support.recordings import BODY_FROM_OPTICAL
from wayfix.geometry import planar, pose_matrix, rigid, separation
from wayfix.ros.messages import stamp_ns, transform_matrix
from wayfix.v1.result_pb2 import Tracking

pytest.importorskip("rclpy", reason="PyPI has ROS 2 only for Python 3.11 on x86-64")

from rclpy.qos import ReliabilityPolicy
from ros_robot import Robot
from std_msgs.msg import String

from wayfix.ros.reports import stamped_pose

MOUNTING = "0 0 1 -0.5 0.5 -0.5 0.5"


@pytest.fixture
def robot():
    with Robot.running() as running:
        yield running


def transforms(robot):
    """What the node has published of map to odom."""
    links = (link for message in robot.heard["tf"] for link in message.transforms)
    return [link for link in links if link.header.frame_id == "map"]


def is_near(a, b):
    return max(separation(a, b)) < 1e-4


def publishes(robot, map_from_odom):
    return any(
        is_near(transform_matrix(t.transform), map_from_odom) for t in transforms(robot)[-1:]
    )


def launch_as_localizer(robot, scripted):
    """tf alone has the true odometry, as when a filter improves on the wheels' topic."""
    robot.send_tf("base_footprint", "base_link", rigid((0, 0, 0.1), (0, 0, 0, 1)), "tf_static")
    robot.send_tf("base_link", "cam", BODY_FROM_OPTICAL, "tf_static")
    robot.habits = [
        lambda: robot.send_tf("odom", "base_footprint", robot.odom_from_base),
        robot.send_image,
    ]
    robot.launch("localization.launch.xml", server=scripted.address, grid="site.yaml")


def test_transform_is_level_post_dated_and_goes_on_through_a_lost_link(robot, scripted):
    level = scripted.map_from_odom
    scripted.map_from_odom = rigid((0, 0, 0.07), (0, 0, 0, 1)) @ level
    launch_as_localizer(robot, scripted)
    robot.run_until(lambda: publishes(robot, level))

    scripted.up = False
    robot.run_until(lambda: "the link is cut" in robot.diagnosis("server"))
    assert robot.diagnosis("localization") == "on odometry alone: no answer"
    robot.habits, last_ns = [], robot.time_ns
    robot.run_until(lambda: stamp_ns(robot.heard["wayfix/tracked_pose"][-1]) == last_ns)
    robot.run_until(lambda: stamp_ns(transforms(robot)[-1]) == last_ns + 10**9)

    assert publishes(robot, level) and transforms(robot)[-1].child_frame_id == "odom"
    assert robot.heard["wayfix/tracked_pose"][-1].pose.covariance[0] > 0.01


def test_node_gives_way_to_another_publisher_of_the_transform(robot, scripted):
    launch_as_localizer(robot, scripted)
    robot.run_until(lambda: transforms(robot))

    robot.habits.append(lambda: robot.send_tf("slam_map", "odom", np.eye(4)))
    robot.run_until(lambda: "another node publishes 'slam_map'" in robot.diagnosis("localization"))
    robot.run(10)
    count = len(transforms(robot))
    robot.run(20)
    assert len(transforms(robot)) == count

    robot.habits.pop()
    robot.run_until(lambda: len(transforms(robot)) > count)


def test_initial_pose_gives_a_transform_where_the_camera_knows_nothing(robot, scripted):
    scripted.map_from_odom = None
    scripted.fields = {"status": "STATUS_UNKNOWN_PLACE", "reason": "nothing fits"}
    robot.step_m = 0
    launch_as_localizer(robot, scripted)
    robot.run_until(lambda: robot.diagnosis("localization") == "no transform: nothing fits")
    scripted.answering.clear()  # Unlike a real server, it would not go on from the pose.
    map_from_odom = planar(3, -2, 1)
    rviz = np.diag([0.25, 0.25, 0, 0, 0, 0.068])

    pose = stamped_pose("map", 0, map_from_odom @ robot.odom_from_base, rviz)
    robot.publish_once("initialpose", pose, subscribers=2)

    robot.run_until(lambda: publishes(robot, map_from_odom))
    robot.run_until(lambda: scripted.starts[-1].HasField("resume"))
    variances = np.diag(np.reshape(scripted.starts[-1].resume.map_from_base.covariance, (6, 6)))
    assert variances[0] == pytest.approx(0.25) and variances.min() > 0


def test_wrong_amcl_is_seeded_once_the_track_is_confirmed_and_nothing_goes_to_tf(robot, scripted):
    robot.habits.append(lambda: robot.send_amcl_pose(robot.odom_from_base))
    robot.launch(
        server=scripted.address, base_from_camera=MOUNTING, seed_initial_pose="true", tf="tf"
    )
    robot.run_until(lambda: len(robot.heard["wayfix/tracked_pose"]) > 25)
    assert not robot.heard["initialpose"]
    calls = len(scripted.starts)

    scripted.fields["tracking"] = Tracking(confirmed_m=2.1)
    (seed,) = robot.run_until(lambda: robot.heard["initialpose"])

    behind_m = (robot.time_ns - stamp_ns(seed)) / 10**8 * robot.step_m
    truth = scripted.map_from_odom @ robot.odom_from_base @ planar(-behind_m, 0, 0)
    assert is_near(pose_matrix(seed.pose.pose), truth) and seed.pose.covariance[0] == 0.0625
    robot.run(10)
    assert len(scripted.starts) == calls, "its own seed is no initial pose to the node"
    assert not robot.heard["tf"]


def test_node_follows_a_lift_and_a_change_of_maps(robot, scripted):
    robot.launch(server=scripted.address, base_from_camera=MOUNTING, also_maps="1, 2", robot="c-7")
    robot.run_until(lambda: robot.heard["wayfix/tracked_pose"] and robot.last("wayfix/map"))
    assert (scripted.starts[-1].robot, scripted.starts[-1].also_maps) == ("c-7", ["1", "2"])

    scripted.fields["map"] = "1"
    robot.run_until(lambda: robot.last("wayfix/map") == "1")

    robot.publish_once("wayfix/enter_map", String(data="2"))
    robot.run_until(lambda: any(frame.pose_belief.map == "2" for frame in scripted.frames))

    del scripted.fields["map"]
    assert robot.set_parameter("map", "yard").successful
    robot.run_until(lambda: scripted.starts[-1].map == robot.last("wayfix/map") == "yard")
    assert not scripted.starts[-1].HasField("resume")

    robot.run_until(lambda: robot.diagnosis("localization") == "localized in hall")
    robot.run(5)
    assert robot.set_parameter("also_maps", ["shed"]).successful
    robot.run_until(lambda: scripted.starts[-1].also_maps == ["shed"])
    assert scripted.starts[-1].resume.map == "yard"
    assert "name the map" in robot.set_parameter("map", "").reason


def test_cameras_share_a_stream_and_each_is_heard_as_reliably_as_it_sends(robot, scripted):
    robot.habits.append(lambda: robot.send_image("rear", qos=10))
    mountings = f"{MOUNTING}; -0.4 0 1 -0.5 -0.5 0.5 0.5"
    robot.launch(server=scripted.address, also_images="rear/image", base_from_camera=mountings)

    def reliabilities(topic):
        subscriptions = robot.node.get_subscriptions_info_by_topic(topic)
        return [subscription.qos_profile.reliability for subscription in subscriptions]

    robot.run_until(lambda: reliabilities("/r1/rear/image") == [ReliabilityPolicy.RELIABLE])
    robot.run_until(lambda: len({frame.camera for frame in scripted.frames[-2:]}) == 2)
    robot.run_until(lambda: robot.heard["wayfix/result"])

    assert reliabilities("/r1/cam/image") == [ReliabilityPolicy.BEST_EFFORT]
    places = {c.name: c.base_from_camera.position.x for c in scripted.starts[-1].cameras}
    assert places == {"/r1/cam/image": 0, "/r1/rear/image": -0.4}
    result = robot.heard["wayfix/result"][-1]
    values = {pair.key: pair.value for pair in result.status[0].values}
    assert 50 * 10**9 < stamp_ns(result) <= robot.time_ns
    assert (values["status"], values["place"], values["probability"]) == (
        "LOCALIZED",
        "hall",
        "0.9000",
    )


def test_camera_of_unknown_place_gives_places_and_no_pose(robot, scripted):
    robot.launch(server=scripted.address)

    robot.run_until(lambda: robot.last("wayfix/place") == "hall" and len(scripted.frames) > 10)
    robot.run_until(lambda: "does not join" in robot.diagnosis("inputs"))

    assert not any(frame.HasField("odom_from_base") for frame in scripted.frames)
    assert not robot.heard["wayfix/pose"] and not robot.heard["wayfix/tracked_pose"]
