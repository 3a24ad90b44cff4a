import math

import cv2
import numpy as np
import pytest

import wayfix
from wayfix.frames import frame_message
from wayfix.geometry import planar, pose_message, separation
from wayfix.track import Track

GREY = np.zeros((2, 3), np.uint8)


def test_poses_survive_the_wire_for_any_rotation():
    random = np.random.default_rng(1)
    for axis_angle in [*random.normal(0, 2, (200, 3)), *math.pi * np.eye(3), np.zeros(3)]:
        pose = np.eye(4)
        pose[:3, :3] = cv2.Rodrigues(axis_angle)[0]
        pose[:3, 3] = random.normal(0, 10, 3)
        np.testing.assert_allclose(wayfix.pose_matrix(pose_message(pose)), pose, atol=1e-9)


def test_quarter_turn_left_has_the_textbook_quaternion():
    turn = pose_message([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]).orientation

    assert (turn.x, turn.y, turn.z, turn.w) == pytest.approx((0, 0, 0.5**0.5, 0.5**0.5))


@pytest.mark.parametrize(
    "pose", [np.eye(3), 2 * np.eye(4), planar(1, 2, 0).T, np.diag([1, 1, -1, 1])]
)
def test_matrix_that_is_no_pose_is_refused(pose):
    with pytest.raises(ValueError, match="a pose is"):
        pose_message(pose)


def test_absent_pose_is_not_the_identity():
    with pytest.raises(ValueError, match="there is no pose"):
        wayfix.pose_matrix(wayfix.Result().pose)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[500, 0, 0], [0, 500, 0], [320, 240, 1]], "looks transposed"),
        ([500, 0, 320, 0, 0, 240, 0, 0, 1], "positive fx and fy"),
        ([500, 0, math.nan, 0, 500, 240, 0, 0, 1], "nan"),
        (np.eye(3, 4), r"3 x 3, not \(3, 4\)"),
    ],
)
def test_matrix_that_is_no_cameras_is_refused(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        wayfix.camera(matrix, (640, 480))


def test_track_turns_the_short_way_and_never_guesses():
    track = Track()
    track.add(10**9, planar(4, 0, math.radians(-170)))
    track.add(0, planar(0, 0, math.radians(170)))
    track.add(5 * 10**9, planar(9, 0, 0))

    quarter_way = planar(1, 0, math.radians(175))
    assert separation(track.at(250_000_000), quarter_way) == pytest.approx((0, 0), abs=1e-6)
    assert [track.at(time_ns) for time_ns in (-1, 3 * 10**9, 6 * 10**9)] == [None] * 3


def test_view_of_a_big_endian_array_is_sent_packed_and_little_endian():
    image = frame_message(np.array([[1, 9, 2], [3, 9, 4]], ">u2")[:, ::2]).image

    assert (image.encoding, image.width, image.height) == ("mono16", 2, 2)
    assert image.data == bytes([1, 0, 2, 0, 3, 0, 4, 0])


@pytest.mark.parametrize(
    ("form", "dtype", "encoding", "unit"),
    [
        ("depth", "uint16", "16UC1", 0.001),
        ("depth", "float64", "32FC1", 1),
        ("disparity", "int16", "16SC1", 0.0625),
        ("disparity", "float32", "32FC1", 1),
    ],
)
def test_range_carries_the_unit_of_its_type(form, dtype, encoding, unit):
    measured = frame_message(wayfix.Frame(GREY, **{form: GREY.astype(dtype)})).range

    assert (measured.image.encoding, measured.unit) == (encoding, unit)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (None, "not NoneType"),
        ("frame.jpg", "not str"),
        (GREY.astype(float), "float64"),
        (np.zeros((3, 20, 30), np.uint8), r"\(3, 20, 30\)"),
        (wayfix.Frame(GREY, depth=GREY), "unit of uint8"),
        (wayfix.Frame(GREY, disparity=GREY.astype(np.uint16)), "unit of uint16"),
        (wayfix.Frame(GREY, depth=GREY, right=GREY), "only one"),
    ],
)
def test_what_is_no_frame_is_refused_with_the_cause(frame, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        frame_message(frame)
