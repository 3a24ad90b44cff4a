"""One verdict: odd surveys and mounts, nonsense that must not be believed, and the reasons."""

import random

import cv2
import numpy as np
import pytest

import wayfix
from support.programs import Server, run_wayfix
from support.recordings import Recording
from wayfix import View
from wayfix.v1.result_pb2 import STATUS_LOCALIZED

DOORWAY_FRAMES = 4


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server, wayfix.Client(server.address) as own:
        yield own


@pytest.fixture(scope="module")
def passes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    options = ("--seed", 5, "--places", 6, "--passes", 3, "--both-ways", "--range", "none")
    run_wayfix("simulate", folder, *options)
    return [Recording(folder / f"pass-{number}") for number in (1, 2, 3)]


@pytest.fixture(scope="module")
def mapped(client, passes):
    """From one camera with poses, and no range."""
    noon = passes[0]
    views = map(View, images_of(noon), noon.places, noon.poses)
    client.add_views("site", views, recording="noon", camera=noon.camera)
    client.train("site")
    return "site"


def images_of(recording):
    return [recording.image(i) for i in range(len(recording.paths))]


def share_found(recording, results):
    """Of the frames with a fix, none of which may be wrong."""
    for i, result in enumerate(results):
        near = np.take(
            recording.places, range(i - DOORWAY_FRAMES, i + DOORWAY_FRAMES + 1), mode="wrap"
        )
        assert not result.place or result.place in near, f"frame {i}"
    return np.mean([bool(result.place) for result in results])


def errors_of(recording, results):
    """Metres and degrees, of each pose returned."""
    pairs = zip(results, recording.poses, strict=True)
    steps = [
        np.linalg.inv(truth) @ wayfix.pose_matrix(r.pose)
        for r, truth in pairs
        if r.HasField("pose")
    ]
    turns = [np.degrees(np.linalg.norm(cv2.Rodrigues(step[:3, :3])[0])) for step in steps]
    return np.array([np.linalg.norm(step[:3, 3]) for step in steps]), np.array(turns)


def test_a_survey_without_range_gives_poses_and_only_with_a_fix(client, mapped, passes):
    evening = passes[2]
    results = list(client.stream(mapped, images_of(evening), cameras=[evening.camera]))

    metres, _ = errors_of(evening, results)
    assert len(metres) > 0.8 * len(results)
    assert np.median(metres) < 0.05
    assert metres.max() < 0.5
    for result in results:
        fix = result.status == STATUS_LOCALIZED
        assert fix or not result.HasField("pose")
        assert bool(result.reason) != fix
        assert bool(result.no_pose_reason) == (fix and not result.HasField("pose"))


def test_a_route_driven_the_other_way_gets_no_pose_turned_round(client, mapped, passes):
    back = passes[1]
    results = list(client.stream(mapped, images_of(back), cameras=[back.camera]))

    metres, degrees = errors_of(back, results)
    assert not any(metres > 0.5)
    assert not any(degrees > 20)
    assert sum(not result.place for result in results) > len(results) / 2


def test_a_verified_pose_localizes_from_a_roll_that_no_view_has(client, mapped, passes):
    noon = passes[0]
    turn = cv2.getRotationMatrix2D((159.5, 119.5), 55, 1)
    frames = [cv2.warpAffine(noon.image(i), turn, (320, 240)) for i in range(20, 40)]

    results = list(
        client.stream(mapped, frames, cameras=[noon.camera], parameters={"use_warp": "false"})
    )

    assert sum(result.HasField("pose") for result in results) >= 12


def test_a_fix_without_a_pose_says_what_it_lacks(client, mapped, passes):
    noon = passes[0]
    (uncalibrated,) = client.stream(mapped, [noon.image(30)])
    (unasked,) = client.stream(mapped, [noon.image(30)], cameras=[noon.camera], landmarks="off")
    assert "calibration" in uncalibrated.no_pose_reason
    assert "landmarks off" in unasked.no_pose_reason


@pytest.mark.parametrize(
    ("roll_deg", "tilt_deg"), [(180, 0), (90, 0), (-90, 0), (30, 0), (0, 20), (0, -20)]
)
def test_a_camera_mounted_askew_is_recognised(client, mapped, passes, roll_deg, tilt_deg):
    evening = passes[2]
    matrix = np.reshape(evening.matrix, (3, 3))
    rotation = cv2.Rodrigues(np.radians([tilt_deg, 0, roll_deg]))[0]

    def askew(image):
        if roll_deg % 90 == 0 and tilt_deg == 0:
            return np.ascontiguousarray(np.rot90(image, roll_deg // 90))
        return cv2.warpPerspective(image, matrix @ rotation @ np.linalg.inv(matrix), (320, 240))

    results = list(client.stream(mapped, map(askew, images_of(evening)), landmarks="off"))
    assert share_found(evening, results) > 0.7


def test_a_poster_of_a_mapped_spot_is_not_that_spot(client, mapped, passes, tmp_path):
    run_wayfix("simulate", tmp_path, "--seed", 6, "--places", 4, "--passes", 1, "--range", "none")
    frames = images_of(Recording(tmp_path / "pass-1"))[:30]
    for i, frame in enumerate(frames):
        frame[40:160, 20 + 4 * i : 180 + 4 * i] = cv2.resize(passes[0].image(30), (160, 120))

    assert not any(result.place for result in client.stream(mapped, frames, landmarks="off"))


@pytest.mark.parametrize("survey", ["shuffled", "one by one", "nine passes"])
def test_any_sensible_survey_works(client, passes, survey):
    noon, evening = passes[0], passes[2]
    views = list(zip(images_of(noon), noon.places, strict=True))
    shuffled = random.Random(0).sample(views, len(views))
    uploads = {
        "shuffled": [sorted(shuffled, key=lambda view: view[1])],
        "one by one": [[view] for view in shuffled],
        "nine passes": [
            [(np.roll(image, k - 4, 1), place) for image, place in views] for k in range(9)
        ],
    }[survey]
    for number, upload in enumerate(uploads):
        client.add_views(survey, (View(*view) for view in upload), recording=str(number))
    client.train(survey)

    results = list(client.stream(survey, images_of(evening), landmarks="off"))
    assert share_found(evening, results) > 0.85
