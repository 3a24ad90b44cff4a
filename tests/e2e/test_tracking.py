"""The tracked pose, and streams with several maps, in the rendered building."""

import grpc
import numpy as np
import pytest

import wayfix
from support.programs import Server, run_wayfix
from support.recordings import Recording, read_poses
from wayfix import Frame, PoseBelief
from wayfix.v1.result_pb2 import STATUS_AMBIGUOUS, STATUS_BAD_FRAME, STATUS_FEATURELESS, Learning

DARK = np.zeros((240, 320), np.uint8)


@pytest.fixture(scope="module")
def tower(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tower")
    run_wayfix("simulate", folder, "--places", 4, "--floors", 2, "--range", "none")
    return folder


@pytest.fixture(scope="module")
def client(tmp_path_factory, tower):
    """Has the maps `one` and `two`, and `copy` of a floor that is the same as the first."""
    with Server(tmp_path_factory.mktemp("server")) as server, wayfix.Client(server.address) as own:
        for name, floor, step in (("one", 1, 1), ("two", 2, 1), ("copy", 1, 2)):
            survey = Recording(tower / f"floor-{floor}" / "pass-1")
            images = (path.read_bytes() for path in survey.paths)
            views = list(map(wayfix.View, images, survey.places, survey.poses))[::step]
            own.add_views(name, views, recording="survey", camera=survey.camera)
            own.train(name)
        yield own


class Lap(Recording):
    def __init__(self, folder):
        super().__init__(folder)
        self.frames = [
            Frame(path.read_bytes(), time_ns=10**18 + i * 5 * 10**8, odom_from_base=odometry)
            for i, (path, odometry) in enumerate(
                zip(self.paths, read_poses(folder / "odometry.txt"), strict=True)
            )
        ]

    def error(self, index, result):
        return np.linalg.norm((wayfix.pose_matrix(result.tracked_pose) - self.poses[index])[:3, 3])


@pytest.fixture
def laps(tower):
    return [Lap(tower / f"floor-{floor}" / "pass-2") for floor in (1, 2)]


def sigma(result):
    return np.sqrt(np.trace(np.reshape(result.tracked_pose_covariance, (6, 6))[:3, :3]))


def changed(frame, **fields):
    return Frame(**{**vars(frame), **fields})


def test_the_pose_goes_on_through_darkness_within_its_covariance(client, laps):
    lap = laps[0]
    frames = [changed(f, image=DARK) if 25 <= i < 50 else f for i, f in enumerate(lap.frames)]

    results = list(client.stream("one", frames, cameras=[lap.camera]))

    assert {result.status for result in results[25:50]} == {STATUS_FEATURELESS}
    for i, result in list(enumerate(results))[3:]:
        assert lap.error(i, result) < 3 * sigma(result)
        assert not result.tracking.interruption
        moved = wayfix.pose_matrix(result.map_from_odom) @ frames[i].odom_from_base
        assert moved == pytest.approx(wayfix.pose_matrix(result.tracked_pose), abs=1e-9)
    assert sigma(results[49]) > 2 * sigma(results[24])
    assert lap.error(52, results[52]) < 0.1
    assert results[-1].tracking.confirmed_m > 10


def test_a_carried_robot_gets_no_fix_until_three_poses_agree(client, laps):
    lap = laps[0]
    unawares = lap.frames[19].odom_from_base @ np.linalg.inv(lap.frames[44].odom_from_base)
    later = [changed(f, odom_from_base=unawares @ f.odom_from_base) for f in lap.frames[45:50]]

    after = list(client.stream("one", lap.frames[:20] + later, cameras=[lap.camera]))[20:]

    assert after[0].status == STATUS_AMBIGUOUS
    assert "odometry contradicts" in after[0].reason
    assert not after[0].HasField("pose")
    assert sum("carried" in result.tracking.interruption for result in after) == 1
    assert lap.error(49, after[-1]) < 0.1


def test_a_pose_that_is_too_uncertain_is_withdrawn(client, laps):
    lap = laps[0]
    frames = lap.frames[:10] + [changed(frame, image=DARK) for frame in lap.frames[10:]]
    limit = {"tracking_max_sigma_m": "0.15"}

    results = list(client.stream("one", frames, cameras=[lap.camera], parameters=limit))

    assert results[11].HasField("tracked_pose")
    assert not results[-1].HasField("tracked_pose")
    assert not results[-1].HasField("map_from_odom")


def test_a_ride_is_followed_from_floor_to_floor_and_learns_only_there(client, laps):
    frames = [
        changed(frame, odom_from_base=None) for frame in laps[1].frames[:15] + laps[0].frames[30:45]
    ]

    results = list(client.stream("one", frames, also_maps=["two"], landmarks="learn"))

    for name, part in (("two", results[:15]), ("one", results[15:])):
        assert {result.map for result in part if result.place} == {name}
        assert sum(bool(result.place) for result in part) >= 12
    for result in results:
        assert (result.learning.outcome == Learning.OUTCOME_COMMITTED) == bool(result.place)
    assert all(client.describe_map(name).summary.landmarks > 0 for name in ("one", "two"))


def test_identical_floors_are_ambiguous_until_the_robot_says_which(client, laps):
    lap = laps[0]
    frames = lap.frames[:30]
    frames[15] = changed(frames[15], pose_belief=PoseBelief(map="copy"))

    results = list(client.stream("one", frames, also_maps=["copy"], cameras=[lap.camera]))

    for result in results[:15]:
        assert result.status == STATUS_AMBIGUOUS
        assert {candidate.map for candidate in result.candidates[:2]} == {"one", "copy"}
        assert not result.HasField("tracked_pose")
    assert {(result.map, bool(result.place)) for result in results[16:]} == {("copy", True)}


def test_bad_odometry_and_unknown_maps_are_named(client, laps):
    frame = laps[0].frames[0]
    (lost,) = client.stream("one", [changed(frame, pose_belief=PoseBelief(map="two"))])
    assert (lost.status, lost.reason) == (
        STATUS_BAD_FRAME,
        "the pose belief: the stream has no map 'two'",
    )

    for options, code in (
        ({"also_maps": ["three"]}, grpc.StatusCode.NOT_FOUND),
        ({"also_maps": list("abcdefghijklmnop")}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"odometry_noise": wayfix.OdometryNoise(position_m=-1)}, grpc.StatusCode.INVALID_ARGUMENT),
    ):
        with pytest.raises(wayfix.WayfixError) as refusal:
            list(client.stream("one", [frame], **options))
        assert refusal.value.code == code
