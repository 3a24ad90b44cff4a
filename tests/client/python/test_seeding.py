import math

import numpy as np
import pytest
from scripted_server import tracked_result

import wayfix
from wayfix.frames import frame_message
from wayfix.geometry import planar, separation
from wayfix.ros.seeding import Seeder
from wayfix.v1.result_pb2 import Candidate, Tracking

TICK_NS = 10**8
MAP_FROM_ODOM = planar(10, 20, math.pi / 2)


class Robot:
    """Drives north from (10, 20) at 1 m/s, which odometry takes for east from (0, 0)."""

    def __init__(self):
        self.tracker = wayfix.PoseTracker()
        self.seeder = Seeder(self.tracker, "site", interval_s=10)
        self.tick = 100
        self.step_m = 0.1
        self.drive(20)
        for _ in range(4):
            self.hears(tracking=Tracking())

    def odometry(self, ticks_ago=0):
        return planar((self.tick - ticks_ago) * self.step_m, 0, 0)

    def drive(self, ticks):
        for _ in range(ticks):
            self.tick += 1
            self.tracker.add_odometry(self.tick * TICK_NS, self.odometry())

    def amcl_says(self, error_m=0, error_rad=0):
        pose = MAP_FROM_ODOM @ self.odometry() @ planar(0, error_m, error_rad)
        self.seeder.add_amcl_pose(self.tick * TICK_NS, pose)

    def hears(self, ticks_ago=4, without=(), **fields):
        self.drive(5)
        time_ns, odometry = (self.tick - ticks_ago) * TICK_NS, self.odometry(ticks_ago)
        frame = frame_message(wayfix.Frame(b"", time_ns=time_ns, odom_from_base=odometry))
        fields = {"tracking": Tracking(confirmed_m=2.5), **fields}
        result = tracked_result(frame, MAP_FROM_ODOM, **fields)
        for name in without:
            result.ClearField(name)
        self.tracker.apply(result, frame, self.tracker.epoch)
        return self.seeder.add_result(result, self.tick * TICK_NS)


@pytest.fixture
def robot():
    lost = Robot()
    lost.amcl_says(error_m=5)
    return lost


@pytest.mark.parametrize("tracking", [Tracking(confirmed_m=2), Tracking(confirmed_rad=1.6)])
def test_confirmed_track_seeds_a_pose_advanced_by_odometry(robot, tracking):
    seed = robot.hears(tracking=tracking)

    assert max(separation(seed.map_from_base, MAP_FROM_ODOM @ robot.odometry())) < 1e-6
    assert seed.time_ns == robot.tick * TICK_NS
    assert np.sqrt(np.diag(seed.covariance)) == pytest.approx([0.25, 0.25, 0, 0, 0, math.pi / 18])


@pytest.mark.parametrize(
    "doubt",
    [
        {"tracking": Tracking()},
        {"tracking": Tracking(confirmed_m=1.9, confirmed_rad=1.5)},
        {"tracking": Tracking(confirmed_m=9, interruption="carried")},
        {"solved_frame": True},
        {"map": "attic"},
        {"status": "STATUS_AMBIGUOUS"},
        {"ticks_ago": 11},
        {"without": ["pose"]},
        {"without": ["pose", "tracked_pose"], "candidates": [Candidate(view_map_from_base={})]},
    ],
)
def test_doubtful_results_seed_nothing_however_many(robot, doubt):
    assert not any(robot.hears(**doubt) for _ in range(10))


def test_parked_robot_seeds_nothing_when_its_jitter_has_added_up(robot):
    robot.step_m = 0
    robot.hears(tracking=Tracking(interruption="odometry was reset"))

    assert not any(robot.hears(tracking=Tracking(confirmed_rad=i)) for i in range(10))
    assert robot.tracker.pose()


def test_amcl_that_has_said_nothing_or_faces_the_wrong_way_is_seeded(robot):
    robot.amcl_says(error_rad=math.pi)

    assert Robot().hears() and robot.hears()


def test_amcl_that_was_right_long_ago_is_left_alone(robot):
    robot.amcl_says(error_m=0.2)
    robot.drive(300)

    assert not any(robot.hears() for _ in range(10))


def test_seeds_come_no_more_often_than_the_interval(robot):
    assert [i for i in range(45) if robot.hears()] == [0, 20, 40]


def test_time_that_starts_over_does_not_hold_seeds_back(robot):
    assert robot.hears()
    robot.tick = 10

    assert robot.hears()
