"""Where landmarks lie, through corrected surveys, removed views and robots that are lost."""

import numpy as np
import pytest

import wayfix
from support.landmarks import learn, positions, shift
from wayfix.geometry import rigid

FRAMES = range(40)


def send(server, recording, new_from_old, frames=FRAMES, name="survey"):
    """Uploads frames of a recording, each with its pose moved by `new_from_old(index)`."""
    views = [
        wayfix.View(view.frame, view.place, new_from_old(i) @ recording.poses[i])
        for i, view in enumerate(recording.views())
        if i in frames
    ]
    with wayfix.Client(server.address) as client:
        client.add_views("site", views, recording=name, camera=recording.camera)


def expect_moved(server, before, new_from_old, tolerance_m=1e-6):
    after = positions(server)
    assert len(before) >= 10
    assert after.keys() == before.keys()
    for id, position in before.items():
        expected = (new_from_old @ [*position, 1])[:3]
        assert np.linalg.norm(after[id] - expected) < tolerance_m, id


@pytest.fixture
def surveyed(start_server, survey):
    """Posed views that are not trained, and the landmarks of a robot that agrees with them."""
    server = start_server()
    send(server, survey, lambda _: np.eye(4))
    learn(server, survey, FRAMES)
    return server


def test_landmarks_follow_a_corrected_survey(surveyed, survey):
    before = positions(surveyed)
    correction = rigid([2, -1, 0], [0, 0, 0.1, 1])
    send(surveyed, survey, lambda _: correction)
    expect_moved(surveyed, before, correction)


def test_correcting_one_stray_pose_moves_no_landmark(surveyed, survey):
    before = positions(surveyed)
    send(surveyed, survey, lambda i: shift(1) if i % 7 == 3 else np.eye(4))
    expect_moved(surveyed, before, np.eye(4))


def test_correcting_a_later_pass_moves_no_landmark(surveyed, drive):
    before = positions(surveyed)
    for error_m in (0.1, 0.6):
        send(surveyed, drive, lambda _, error_m=error_m: shift(error_m), name="drive")
    expect_moved(surveyed, before, np.eye(4))


def test_landmarks_outlive_their_views_and_hang_from_those_that_are_left(surveyed, drive):
    before = positions(surveyed)
    send(surveyed, drive, lambda _: np.eye(4), name="drive")
    surveyed.run("maps", "remove", "site", "--recording", "survey", "--yes")
    expect_moved(surveyed, before, np.eye(4))

    send(surveyed, drive, lambda _: shift(1), name="drive")
    expect_moved(surveyed, before, shift(1))

    surveyed.run("maps", "remove", "site", "--recording", "drive", "--yes")
    surveyed.run("maps", "realign", "site", "--x", 2, "--y", 0, "--yaw", 0)
    expect_moved(surveyed, before, shift(3))


@pytest.fixture
def without_views(start_server):
    server = start_server()
    server.run("maps", "create", "site")
    return server


def test_a_robot_three_metres_off_leaves_no_trace_once_its_additions_are_deleted(
    without_views, survey, drive
):
    server = without_views
    learn(server, survey, FRAMES, robot="cart")
    before = positions(server)
    learn(server, drive, range(len(drive.paths)), robot="lost", error=shift(3))
    assert "lost" in {mark["added_by"] for mark in server.landmarks().values()}

    server.run("landmarks", "delete", "site", "--robot", "lost", "--yes")
    expect_moved(server, before, np.eye(4))


def test_deleting_a_robots_additions_takes_back_the_positions_that_it_gave(without_views, survey):
    server = without_views
    learn(server, survey, FRAMES, robot="cart", error=None)
    carts = server.landmarks().keys()
    learn(server, survey, FRAMES, robot="lost", error=shift(3))
    wrong = {id: position for id, position in positions(server).items() if id in carts}

    server.run("landmarks", "delete", "site", "--robot", "lost", "--yes")
    assert server.landmarks().keys() == carts
    assert not positions(server)

    learn(server, survey, FRAMES, robot="cart")
    placed = positions(server)
    errors_m = [np.linalg.norm(placed[id] + [3, 0, 0] - wrong[id]) for id in wrong.keys() & placed]
    assert len(errors_m) >= 10
    assert max(errors_m) < 0.3


def test_learning_waits_until_a_corrected_survey_has_been_trained(site, survey):
    send(site, survey, lambda _: shift(0.2), frames=range(len(survey.paths)))
    reasons = {result.learning.reason for result in learn(site, survey, range(5), error=None)}
    assert reasons == {"the views' poses have changed since the model was trained"}
    assert not site.landmarks()

    site.run("train", "site")
    learn(site, survey, range(10), error=shift(0.2))
    assert positions(site)
