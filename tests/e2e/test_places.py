"""What a robot is told about where it is, in the rendered building."""

import itertools
import queue

import cv2
import numpy as np
import pytest

import wayfix
from support.programs import PATIENCE_S, Server, run_wayfix
from support.recordings import Recording
from wayfix import Frame, PoseBelief, View
from wayfix.v1 import map_service_pb2
from wayfix.v1.result_pb2 import (
    STATUS_AMBIGUOUS,
    STATUS_FEATURELESS,
    STATUS_LOCALIZED,
    STATUS_UNKNOWN_PLACE,
)

# A frame this near a doorway may be given the place on either side.
DOORWAY_FRAMES = 4
# From a twin corridor back to the far side of the room before it.
APPROACH_FRAMES = 20


class Drive:
    """A pass as frames, and the truth about them."""

    def __init__(self, folder):
        self.recording = Recording(folder)
        self.places = self.recording.places
        self.names = list(dict.fromkeys(self.places))
        self.everywhere = range(len(self.places))

    def frames(self, indices, **fields):
        return [Frame(self.recording.paths[i].read_bytes(), **fields) for i in indices]

    def views(self, indices):
        return map(View, self.frames(indices), (self.places[i] for i in indices))

    def through(self, *places):
        return [i for i, place in enumerate(self.places) if place in places]

    def inside(self, place):
        return self.through(place)[DOORWAY_FRAMES:-DOORWAY_FRAMES]

    def assert_followed(self, indices, results, share=0.9):
        """No fix is wrong, and `share` of the frames have one."""
        fixes = [(i, r.place) for i, r in zip(indices, results, strict=True) if r.place]
        for i, place in fixes:
            near = np.take(
                self.places, range(i - DOORWAY_FRAMES, i + DOORWAY_FRAMES + 1), mode="wrap"
            )
            assert place in near, f"frame {i}"
        assert len(fixes) >= share * len(results)


class Map:
    _numbers = itertools.count()

    def __init__(self, client):
        self.client, self.name = client, f"map-{next(self._numbers)}"

    def learn(self, views, camera=None):
        self.client.add_views(
            self.name, views, recording=f"pass-{next(self._numbers)}", camera=camera
        )
        return self.client.train(self.name)

    def remove(self, place):
        self.client.maps.RemovePlace(map_service_pb2.RemovePlaceRequest(map=self.name, place=place))

    def ask(self, frames, **options):
        return list(self.client.stream(self.name, frames, landmarks="off", **options))


def simulate(factory, *options):
    folder = factory.mktemp("rendered")
    run_wayfix("simulate", folder, "--range", "none", *options)
    return folder


def sure_of(place):
    return PoseBelief(places={"places": [{"place": place, "weight": 1}]})


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server, wayfix.Client(server.address) as own:
        yield own


@pytest.fixture(scope="module")
def passes(tmp_path_factory):
    options = ("--twins", "--wing", 3, "--passes", 3, "--both-ways", "--rear")
    folder = simulate(tmp_path_factory, *options)
    return lambda name: Drive(folder / name)


@pytest.fixture(scope="module")
def noon(passes):
    return passes("pass-1")


@pytest.fixture(scope="module")
def evening(passes):
    return passes("pass-3")


@pytest.fixture(scope="module")
def twins(noon):
    return noon.names[1], noon.names[3]


@pytest.fixture(scope="module")
def rooms(noon):
    """Six places in a row, with no twin among them."""
    return noon.names[4:]


@pytest.fixture(scope="module")
def whole(client, noon):
    trained = Map(client)
    trained.report = trained.learn(noon.views(noon.everywhere))
    return trained


@pytest.fixture
def empty(client):
    return Map(client)


def test_another_pass_is_followed_all_the_way_round(whole, evening):
    evening.assert_followed(evening.everywhere, whole.ask(evening.frames(evening.everywhere)))


@pytest.mark.parametrize("step", [3, -1])
def test_a_robot_is_followed_at_any_speed_and_in_reverse(whole, evening, rooms, step):
    route = evening.through(*rooms)[::step]
    evening.assert_followed(route, whole.ask(evening.frames(route)))


def test_training_names_the_twins_and_what_was_seen_one_way(whole, noon, twins):
    worst = {(pair.place, pair.mistaken_for) for pair in whole.report.confusions[:2]}
    assert worst == {twins, twins[::-1]}
    assert set(whole.report.seen_one_way) == set(noon.names)


@pytest.mark.parametrize("which", [0, 1])
def test_a_twin_corridor_is_ambiguous_until_the_robot_leaves_it(whole, evening, twins, which):
    beyond = evening.inside(evening.names[evening.names.index(twins[which]) + 1])
    route = range(evening.inside(twins[which])[0], beyond[-1] + 1)
    results = whole.ask(evening.frames(route))

    for result in results[:5]:
        assert result.status == STATUS_AMBIGUOUS
        assert {candidate.place for candidate in result.candidates[:2]} == set(twins)
        assert all(0.3 < candidate.probability < 0.7 for candidate in result.candidates[:2])
    evening.assert_followed(route, results, share=0)
    evening.assert_followed(beyond, results[-len(beyond) :], share=0.7)
    assert results[-1].status == STATUS_LOCALIZED


@pytest.mark.parametrize("which", [0, 1])
def test_a_pose_belief_chooses_between_twins(whole, evening, twins, which):
    frames = evening.frames(evening.inside(twins[which])[:6], pose_belief=sure_of(twins[which]))
    assert {result.place for result in whole.ask(frames)[1:]} == {twins[which]}


def test_an_unmapped_wing_is_unknown_until_it_is_added(empty, noon, passes):
    wing = passes("wing")
    new = [name for name in wing.names if name not in noon.names]
    route = [i for name in new for i in wing.inside(name)]
    empty.learn(noon.views(noon.everywhere))

    before = empty.ask(wing.frames(wing.everywhere))
    report = empty.learn(wing.views(wing.through(*new)))

    assert {before[i].status for i in route} == {STATUS_UNKNOWN_PLACE}
    assert report.parts_reused > report.parts_trained / 2
    wing.assert_followed(wing.everywhere, empty.ask(wing.frames(wing.everywhere)))


def test_a_covered_lens_is_featureless_and_the_belief_outlasts_it(whole, evening, twins):
    inside = evening.inside(twins[1])[1]
    glow = np.random.default_rng(0).normal(12, 2, (240, 320)).astype(np.uint8)
    frames = evening.frames(range(inside - APPROACH_FRAMES, inside + 1))

    *_, covered, after = whole.ask([*frames[:-1], glow, frames[-1]])

    assert (covered.status, covered.place) == (STATUS_FEATURELESS, "")
    assert after.place == twins[1]


def test_a_carried_robot_drops_the_old_place_at_once_and_recovers(whole, evening, rooms):
    for old, new in itertools.permutations(rooms[::2], 2):
        results = whole.ask(evening.frames(evening.inside(old)[:6] + evening.inside(new)[:5]))

        assert results[5].place == old
        assert {result.place for result in results[6:]} <= {"", new}
        assert results[-1].place == new


def test_a_confident_and_wrong_pose_belief_is_overruled(whole, evening, rooms):
    for claimed, true in itertools.permutations(rooms[::2], 2):
        results = whole.ask(evening.frames(evening.inside(true)[:5], pose_belief=sure_of(claimed)))

        assert {result.place for result in results} <= {"", true}
        assert results[-1].place == true


def test_a_parked_robot_does_not_grow_surer(whole, evening, passes, twins, rooms):
    noise = np.random.default_rng(0)
    wing = passes("wing")
    spots = [(evening, twins[0]), (evening, rooms[0]), (wing, wing.names[-1])]
    for drive, place in spots:
        image = drive.recording.image(drive.inside(place)[3])
        frames = [(image + noise.normal(0, 2, image.shape)).clip(0, 255) for _ in range(25)]

        results = whole.ask(frame.astype(np.uint8) for frame in frames)
        alone = whole.ask((frame.astype(np.uint8) for frame in frames[-10:]), independent=True)

        parked = np.mean([result.candidates[0].probability for result in results[-10:]])
        assert parked < np.mean([result.candidates[0].probability for result in alone]) + 0.05
        assert np.ptp([result.candidates[0].probability for result in results]) < 0.15


@pytest.mark.parametrize("stage", ["use_shortlist", "use_alignment", "use_votes"])
def test_the_best_candidate_is_right_with_any_one_stage_off(whole, evening, rooms, stage):
    route = [i for room in rooms for i in evening.inside(room)]
    results = whole.ask(evening.frames(route), independent=True, parameters={stage: False})

    best = [result.candidates[0].place for result in results]
    assert np.mean(np.take(evening.places, route) == best) > 0.8


def test_a_rear_camera_knows_a_route_that_is_driven_the_other_way(whole, passes, rooms):
    front, rear = passes("pass-2"), passes("pass-2-rear")
    route = front.through(*rooms)
    turns = zip(front.frames(route, camera="front"), rear.frames(route, camera="rear"), strict=True)

    both = whole.ask(
        itertools.chain(*turns), cameras=[wayfix.Camera(name="front"), wayfix.Camera(name="rear")]
    )

    def share_alone(camera):
        return np.mean([bool(result.place) for result in whole.ask(camera.frames(route))])

    rear_share = share_alone(rear)
    assert share_alone(front) < 0.5
    assert rear_share > 0.85
    front.assert_followed(route, both[::2], share=0.8 * rear_share)


def test_the_belief_survives_a_model_swap(empty, noon, evening, twins):
    empty.learn(noon.views(noon.everywhere))
    inside = evening.inside(twins[1])[1]
    answers = queue.SimpleQueue()

    with empty.client.live(empty.name, answers.put, landmarks="off", max_age_s=PATIENCE_S) as robot:

        def ask(index):
            robot.submit(*evening.frames([index]))
            return answers.get(timeout=PATIENCE_S)

        *_, before = map(ask, range(inside - APPROACH_FRAMES, inside))
        empty.remove(noon.names[0])  # Which renumbers every station.
        empty.client.train(empty.name)
        after = ask(inside)

    assert after.model_version > before.model_version
    assert after.place == twins[1]


def test_a_second_pass_reinforces_the_first(empty, noon, evening, passes, rooms):
    third = passes("pass-2-rear")
    empty.learn(noon.views(noon.through(*rooms)))
    report = empty.learn(evening.views(evening.through(*rooms)))
    route = third.through(*rooms)

    results = empty.ask(third.frames(route), independent=True)

    assert not report.confusions
    assert STATUS_AMBIGUOUS not in {result.status for result in results}
    third.assert_followed(route, results)


def test_a_removed_place_is_never_claimed(empty, noon, evening, rooms):
    empty.learn(noon.views(noon.through(*rooms)))
    empty.remove(rooms[2])
    route, gone = evening.through(*rooms), evening.through(rooms[2])

    stale = empty.ask(evening.frames(route))
    report = empty.client.train(empty.name)

    assert report.parts_reused > report.parts_trained
    for results in (stale, empty.ask(evening.frames(route))):
        assert rooms[2] not in {c.place for result in results for c in result.candidates}
        kept = [pair for pair in zip(route, results, strict=True) if pair[0] not in gone]
        evening.assert_followed(*zip(*kept, strict=True))
        # The last views before it look some way into it.
        assert not any(results[route.index(i)].place for i in gone[7:-DOORWAY_FRAMES])


def test_a_map_of_one_place_knows_it_from_the_others(empty, noon, evening, rooms):
    empty.learn(noon.views(noon.through(rooms[2])))
    route = evening.through(*rooms)

    results = dict(zip(route, empty.ask(evening.frames(route)), strict=True))

    assert {results[i].place for i in evening.inside(rooms[2])} == {rooms[2]}
    elsewhere = evening.through(rooms[0], *rooms[4:])
    assert {results[i].status for i in elsewhere} == {STATUS_UNKNOWN_PLACE}


def test_one_photograph_of_each_place_is_enough(empty, noon, evening, rooms):
    spots = [noon.inside(room)[0] for room in rooms]
    report = empty.learn(noon.views(spots))
    positions = np.array(evening.recording.poses)[:, :3, 3]
    distances = (np.linalg.norm(positions - noon.recording.poses[i][:3, 3], axis=1) for i in spots)

    results = empty.ask(evening.frames(map(np.argmin, distances)), independent=True)

    assert [result.candidates[0].place for result in results] == rooms
    assert sum(result.status == STATUS_LOCALIZED for result in results) >= len(rooms) - 1
    assert set(report.need_more_views) == set(rooms)


def test_the_heading_offset_is_the_turn_from_the_view(empty, noon, rooms):
    spot = noon.inside(rooms[0])[3]
    empty.learn(noon.views(noon.through(rooms[0])), camera=noon.recording.camera)
    matrix = np.reshape(noon.recording.matrix, (3, 3))
    for left_rad in (-0.2, 0.1):
        # The optical frame's y points down, so a turn to the left carries the scene about +y.
        turn = matrix @ cv2.Rodrigues(np.array([0, left_rad, 0]))[0] @ np.linalg.inv(matrix)
        turned = cv2.warpPerspective(noon.recording.image(spot), turn, (320, 240))

        (result,) = empty.ask([turned], cameras=[noon.recording.camera])

        assert result.candidates[0].heading_offset_rad == pytest.approx(left_rad, abs=0.03)


def test_a_bumper_in_every_picture_makes_no_false_fix(empty, noon, evening, passes, rooms):
    bumper = cv2.resize(noon.recording.image(20), (320, 80))

    def fitted(drive, indices):
        return [np.vstack([drive.recording.image(i)[:160], bumper]) for i in indices]

    route, wing = noon.through(*rooms), passes("wing")
    empty.learn(map(View, fitted(noon, route), (noon.places[i] for i in route)))

    assert not any(r.place for r in empty.ask(fitted(wing, wing.through(*wing.names[-2:]))))
    route = evening.through(*rooms)
    evening.assert_followed(route, empty.ask(fitted(evening, route)))


@pytest.mark.parametrize(
    "mount",
    [
        "--roll 15",
        "--height 0.7",
        "--fov 100 --image-width 480 --image-height 270",
        "--fov 60",
    ],
)
def test_another_camera_needs_no_new_map(empty, survey, tmp_path_factory, mount):
    empty.learn(Drive(survey.folder).views(range(len(survey.paths))), camera=survey.camera)
    other = Drive(simulate(tmp_path_factory, "--places", 4, *mount.split()) / "pass-2")
    camera = wayfix.camera(other.recording.matrix, other.recording.image(0).shape[1::-1])

    results = empty.ask(other.frames(other.everywhere), cameras=[camera])

    other.assert_followed(other.everywhere, results, share=0.7)


@pytest.mark.parametrize("posed", [False, True])
def test_unlabelled_laps_are_cut_into_places_and_joined(empty, survey, drive, posed):
    def lap(recording, order):
        for i in order:
            yield View(recording.paths[i].read_bytes(), "", recording.poses[i] if posed else None)

    count = len(survey.paths)
    blank = View(np.zeros((240, 320), np.uint8))
    first = empty.learn([blank, *lap(survey, sorted([*range(count), *[20] * 10]))])
    second = empty.learn(lap(drive, range(len(drive.paths))))

    assert 4 <= first.places <= 8
    assert first.views <= count
    assert second.places == first.places
    results = empty.ask(path.read_bytes() for path in survey.paths)
    assert {result.status for result in results} == {STATUS_LOCALIZED}
    visits = [place for place, _ in itertools.groupby(result.place for result in results)]
    assert len(set(visits)) == first.places
