"""The pose that a client keeps between answers."""

import math

import numpy as np
import pytest
from scripted_server import COVARIANCE, NOISE, tracked_result

import wayfix
from support.programs import wait_until
from wayfix.frames import frame_message
from wayfix.geometry import planar, pose_matrix, separation
from wayfix.v1.localization_service_pb2 import StreamStarted
from wayfix.v1.result_pb2 import Tracking

MAP_FROM_ODOM = planar(10, 20, math.pi / 2)
IMAGE = np.zeros((4, 4), np.uint8)


def ns(seconds):
    return round(seconds * 1e9)


def on_circle(seconds):
    """At 1 m/s round a circle of 2 m, away from the odometry's origin."""
    return planar(5 + 2 * math.sin(seconds / 2), 2 - 2 * math.cos(seconds / 2), seconds / 2)


def straight(seconds):
    return planar(1 + seconds, 0, 0)


def drive(tracker, way, start_s, end_s, rate_hz=50):
    for seconds in np.linspace(start_s, end_s, round((end_s - start_s) * rate_hz) + 1):
        tracker.add_odometry(ns(seconds), way(seconds))


def answer(tracker, way, seconds, map_from_odom=MAP_FROM_ODOM, **fields):
    frame = frame_message(wayfix.Frame(IMAGE, time_ns=ns(seconds), odom_from_base=way(seconds)))
    tracker.apply(tracked_result(frame, map_from_odom, **fields), frame, tracker.epoch)


def tracking_from_the_start(way):
    tracker = wayfix.PoseTracker()
    tracker.adopt_limits(StreamStarted(odometry_noise=NOISE, max_sigma_m=3))
    tracker.add_odometry(0, way(0))
    answer(tracker, way, 0)
    return tracker


def assert_near(a, b, tolerance=1e-6):
    assert max(separation(a, b)) < tolerance


def test_late_result_gives_the_same_pose_as_a_prompt_one():
    prompt, late = tracking_from_the_start(on_circle), tracking_from_the_start(on_circle)
    corrected = planar(0.2, 0, 0.01) @ MAP_FROM_ODOM
    drive(prompt, on_circle, 0, 1)
    answer(prompt, on_circle, 1, corrected)
    drive(prompt, on_circle, 1, 4)
    drive(late, on_circle, 0, 4)

    answer(late, on_circle, 1, corrected)

    assert late.pose().time_ns == ns(4)
    assert_near(late.pose().map_from_base, corrected @ on_circle(4))
    assert_near(late.pose().map_from_odom, corrected)
    np.testing.assert_allclose(late.pose().covariance, prompt.pose().covariance, atol=1e-12)


@pytest.mark.parametrize("rate_hz", [1, 10, 200])
def test_covariance_grows_by_noise_and_bias_at_any_rate(rate_hz):
    tracker = tracking_from_the_start(straight)

    drive(tracker, straight, 0, 10, rate_hz)

    # The robot drives along the map's y. A heading walk of q a metre adds q d^3 / 3 sideways,
    # and a veer of b a metre moves it by b d^2 / 2.
    walk = 1e-4 + 0.1**2 * 10
    along = walk + (0.02 * 10) ** 2
    sideways = walk + 1e-4 * 10**2 + 0.01**2 * 10**3 / 3 + (0.002 * 10**2 / 2) ** 2
    heading = 1e-4 + 0.01**2 * 10 + (0.002 * 10) ** 2
    variances = np.diag(tracker.pose().covariance)[[0, 1, 5]]
    assert variances == pytest.approx([sideways, along, heading], rel=0.002)


def test_covariance_is_that_of_simulated_drifting_robots():
    tracker = tracking_from_the_start(on_circle)
    drive(tracker, on_circle, 0, 5, rate_hz=20)
    random = np.random.default_rng(1)
    states = np.array([10, 25, math.pi / 2]) + random.normal(0, 0.01, (20_000, 3))
    sigmas = np.sqrt([0.1**2 * 0.05, 0.1**2 * 0.05, 0.01**2 * 0.05 + 0.1**2 * 0.025])
    speeds, turn_shares, veers = random.normal([1, 1, 0], [0.02, 0.01, 0.002], states.shape).T

    for _ in range(100):
        heading = states[:, 2] + 0.0125
        turns = 0.5 * turn_shares + veers
        step = np.column_stack([speeds * np.cos(heading), speeds * np.sin(heading), turns])
        states += 0.05 * step + random.normal(0, sigmas, states.shape)

    planar_part = tracker.pose().covariance[np.ix_([0, 1, 5], [0, 1, 5])]
    np.testing.assert_allclose(planar_part, np.cov(states.T), rtol=0.05, atol=0.002)


def test_parked_robot_grows_no_less_certain():
    tracker = tracking_from_the_start(straight)

    drive(tracker, lambda _: straight(0), 0, 60, rate_hz=5)

    np.testing.assert_allclose(tracker.pose().covariance, COVARIANCE, atol=1e-7)


def test_pose_is_withdrawn_past_the_servers_limit_and_returns_with_a_result():
    tracker = tracking_from_the_start(straight)

    drive(tracker, straight, 0, 44, rate_hz=2)
    assert 2.8 < tracker.pose().sigma_m < 3
    drive(tracker, straight, 44, 47, rate_hz=2)
    assert tracker.pose() is None
    answer(tracker, straight, 47)
    assert tracker.pose().sigma_m == pytest.approx(0.01 * math.sqrt(3))


@pytest.mark.parametrize(("gap_s", "after"), [(0.02, planar(0.1, 0, 0)), (8, np.eye(4))])
def test_reset_of_odometry_withdraws_the_pose_and_voids_earlier_frames(gap_s, after):
    tracker = tracking_from_the_start(straight)
    drive(tracker, straight, 0, 5)
    epoch = tracker.epoch
    frame = frame_message(wayfix.Frame(IMAGE, time_ns=ns(5), odom_from_base=straight(5)))

    tracker.add_odometry(ns(5 + gap_s), after)

    assert not tracker.apply(tracked_result(frame, MAP_FROM_ODOM), frame, epoch)
    assert tracker.pose() is None and tracker.resume() is None


def test_pose_outlives_stragglers_a_gap_and_a_clock_that_is_set_back():
    tracker = tracking_from_the_start(straight)
    drive(tracker, straight, 0, 2)

    tracker.add_odometry(ns(1.5), straight(1.5))
    assert tracker.pose().time_ns == ns(2)
    tracker.add_odometry(ns(54), straight(7))
    tracker.add_odometry(ns(20), straight(7.02))

    assert tracker.pose().time_ns == ns(20)
    assert_near(tracker.pose().map_from_base, MAP_FROM_ODOM @ straight(7.02))


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        ({"status": "STATUS_SKIPPED"}, True),
        ({"status": "STATUS_BAD_FRAME"}, True),
        ({"status": "STATUS_UNKNOWN_PLACE"}, False),
        ({"tracking": Tracking(interruption="carried")}, False),
    ],
)
def test_result_without_a_tracked_pose_withdraws_it_if_its_frame_was_looked_at(fields, kept):
    tracker = tracking_from_the_start(straight)

    answer(tracker, straight, 0, None, **fields)

    assert (tracker.pose() is not None) == kept


def test_odometry_is_interpolated_and_forecast_only_briefly():
    tracker = wayfix.PoseTracker()
    drive(tracker, on_circle, 0, 1, rate_hz=20)

    assert_near(tracker.odometry_at(ns(0.51)), on_circle(0.51), 1e-3)
    assert_near(tracker.odometry_at(ns(1.08)), on_circle(1.08), 5e-3)
    assert tracker.odometry_at(ns(1.3)) is None and tracker.odometry_at(ns(-1)) is None


def test_callers_arrays_are_not_shared():
    tracker = tracking_from_the_start(straight)
    reused = straight(0.1)
    tracker.add_odometry(ns(0.1), reused)

    reused[0, 3] = 99
    tracker.pose().map_from_base[0, 3] = 99

    assert_near(tracker.pose().map_from_base, MAP_FROM_ODOM @ straight(0.1))


class Robot:
    """Drives straight, with a frame and five samples of odometry at each step."""

    def __init__(self, stream):
        self.stream = stream
        self.seconds = 0

    def step(self):
        drive(self.stream, straight, self.seconds, self.seconds + 0.1)
        self.seconds += 0.1
        self.stream.submit(wayfix.Frame(IMAGE, time_ns=ns(self.seconds - 0.03)))

    def run_until(self, condition):
        wait_until(lambda: self.step() or condition(), timeout_s=30)


@pytest.fixture
def robot(scripted):
    mounted = wayfix.camera(np.eye(3), (4, 4), base_from_camera=np.eye(4))
    options = {"also_maps": ["attic", "site"], "cameras": [mounted], "max_age_s": 30}
    with wayfix.Client(scripted.address).live("site", lambda _: None, **options) as stream:
        driver = Robot(stream)
        driver.run_until(stream.pose)
        yield driver


def test_frames_carry_the_odometry_of_their_capture_time(robot, scripted):
    frame = scripted.frames[-1]

    assert scripted.starts[0].also_maps == ["attic"] and not scripted.starts[0].HasField("resume")
    assert_near(
        pose_matrix(frame.odom_from_base), straight(frame.capture_time.ToNanoseconds() / 1e9)
    )
    with pytest.raises(ValueError, match="time_ns"):
        robot.stream.submit(IMAGE)


def test_pose_goes_on_through_a_lost_link_and_the_next_call_resumes_it(robot, scripted):
    scripted.up = False
    robot.run_until(lambda: robot.stream.outage)
    for _ in range(100):
        robot.step()

    pose = robot.stream.pose()
    assert_near(pose.map_from_base, MAP_FROM_ODOM @ straight(robot.seconds))
    assert pose.sigma_m > 0.3

    scripted.up = True
    robot.run_until(lambda: robot.stream.pose().sigma_m < 0.1)
    resume = scripted.starts[-1].resume
    assert resume.map == "site" and resume.map_from_base.covariance[0] > 1e-4
    resumed = pose_matrix(resume.map_from_base.pose)
    assert_near(resumed, MAP_FROM_ODOM @ pose_matrix(resume.odom_from_base))


def test_result_too_late_for_the_callback_still_corrects_the_pose(scripted, monkeypatch):
    results, clock = [], [0]
    monkeypatch.setattr("wayfix.live.time", type("Time", (), {"monotonic": lambda: clock[0]}))
    scripted.answering.clear()
    with wayfix.Client(scripted.address).live("site", results.append) as stream:
        stream.submit(wayfix.Frame(IMAGE, time_ns=0, odom_from_base=straight(0)))
        wait_until(lambda: scripted.frames)
        drive(stream, straight, 0, 2)
        clock[0] = 2
        scripted.answering.set()
        pose = wait_until(stream.pose)

    assert not results
    assert_near(pose.map_from_base, MAP_FROM_ODOM @ straight(2))


def test_lifts_prior_waits_out_a_lost_link_and_is_sent_once(robot, scripted):
    scripted.up = False
    robot.run_until(lambda: robot.stream.outage)

    robot.stream.enter_map("attic")
    assert robot.stream.pose() is None
    robot.step()
    scripted.fields["map"] = "attic"
    scripted.frames.clear()
    scripted.up = True
    robot.run_until(lambda: len(scripted.frames) > 4)

    assert [frame.pose_belief.map for frame in scripted.frames[:5]] == ["attic", "", "", "", ""]
    assert not scripted.starts[-1].HasField("resume")
    assert robot.stream.pose().map == "attic"
    with pytest.raises(ValueError, match="'cellar'; must be one of"):
        robot.stream.enter_map("cellar")


def test_pose_that_is_set_holds_at_once_and_restarts_the_servers_track(robot, scripted):
    scripted.answering.clear()
    map_from_odom = planar(-3, 4, 1)

    robot.stream.set_pose(map_from_odom @ straight(robot.seconds), 0.04 * np.eye(6))
    assert_near(robot.stream.pose().map_from_odom, map_from_odom)
    robot.run_until(lambda: scripted.frames[-1].pose_belief.HasField("gaussian"))

    resume = scripted.starts[-1].resume
    resumed = pose_matrix(resume.map_from_base.pose)
    assert_near(resumed, map_from_odom @ pose_matrix(resume.odom_from_base))
    with pytest.raises(ValueError, match="positive semidefinite"):
        robot.stream.set_pose(np.eye(4), -np.eye(6))


def test_batch_stream_resumes_from_its_last_result(scripted):
    frames = [wayfix.Frame(IMAGE, time_ns=ns(i), odom_from_base=straight(i)) for i in range(12)]
    scripted.cut_after = 5

    results = list(wayfix.Client(scripted.address).stream("site", frames))

    assert [result.sequence for result in results] == list(range(12))
    assert_near(pose_matrix(scripted.starts[1].resume.odom_from_base), straight(4))
    assert scripted.starts[1].resume.map_from_base.pose == results[4].tracked_pose
