import math

import pytest

from wayfix import Result, Status
from wayfix.geometry import planar, pose_message, separation
from wayfix.ros.seeding import AT_A_VIEW, VERIFIED, Seeder
from wayfix.v1.result_pb2 import Candidate

TICK_NS = 10**8


class Robot:
    """Drives north from (10, 20) at 1 m/s, which odometry takes for east from (0, 0)."""

    def __init__(self):
        self.seeder = Seeder(interval_s=10)
        self.tick = 100
        self.drive(10)

    def truth(self, ticks_ago=0, error_m=0):
        return planar(10 + error_m, 20 + (self.tick - ticks_ago) / 10, math.pi / 2)

    def drive(self, ticks):
        for _ in range(ticks):
            self.tick += 1
            self.seeder.add_odometry(self.tick * TICK_NS, planar(self.tick / 10, 0, 0))

    def amcl_says(self, error_m):
        self.seeder.add_amcl_pose(self.tick * TICK_NS, self.truth(0, error_m))

    def hears(self, ticks_ago=4, error_m=0, advance=5, **fields):
        self.drive(advance)
        pose = pose_message(self.truth(ticks_ago, error_m))
        result = Result(**{"status": Status.STATUS_LOCALIZED, "pose": pose, **fields})
        result.capture_time.FromNanoseconds((self.tick - ticks_ago) * TICK_NS)
        return self.seeder.add_result(result, self.tick * TICK_NS)


@pytest.fixture
def robot():
    lost = Robot()
    lost.amcl_says(error_m=5)
    return lost


def test_third_agreeing_result_seeds_a_pose_advanced_by_odometry(robot):
    first, second, fix = (robot.hears() for _ in range(3))

    assert first is None and second is None
    assert separation(fix.map_from_base, robot.truth()) == pytest.approx((0, 0), abs=1e-6)
    assert (fix.time_ns, fix.spread) == (robot.tick * TICK_NS, VERIFIED)


def test_amcl_that_has_said_nothing_is_seeded():
    robot = Robot()

    assert [robot.hears() is not None for _ in range(3)] == [False, False, True]


def test_amcl_that_was_right_long_ago_is_left_alone(robot):
    robot.amcl_says(error_m=0.2)
    robot.drive(300)

    assert not any(robot.hears() for _ in range(10))


def test_results_that_disagree_seed_nothing(robot):
    assert not any(robot.hears(error_m=i % 2) for i in range(10))


def test_stale_results_seed_nothing(robot):
    assert not any(robot.hears(ticks_ago=11) for _ in range(10))


def test_one_frame_is_one_witness(robot):
    assert not any(robot.hears(advance=0) for _ in range(10))


def test_a_lost_frame_starts_the_count_again(robot):
    statuses = [Status.STATUS_LOCALIZED] * 2 + [Status.STATUS_AMBIGUOUS]

    assert not any(robot.hears(status=status) for status in statuses * 3)


def test_seeds_come_no_more_often_than_the_interval(robot):
    seeded = [i for i in range(45) if robot.hears()]

    assert seeded == [2, 22, 42]


def test_without_a_verified_pose_the_views_is_used_with_a_wide_spread(robot):
    for _ in range(3):
        view = pose_message(robot.truth(ticks_ago=-1) @ planar(0, 0, -0.2))
        best = Candidate(view_map_from_base=view, heading_offset_rad=0.2)
        fix = robot.hears(pose=None, candidates=[best])

    assert separation(fix.map_from_base, robot.truth()) == pytest.approx((0, 0), abs=1e-6)
    assert fix.spread == AT_A_VIEW
    assert fix.spread.covariance()[0] == 1


def test_time_that_starts_over_forgets_the_run(robot):
    robot.hears()
    robot.hears()
    robot.tick = 0

    assert [robot.hears() is not None for _ in range(3)] == [False, False, True]
