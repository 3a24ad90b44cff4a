"""Streams that refresh a map of the rendered building."""

import dataclasses
import json
import shutil
from datetime import datetime

import cv2
import numpy as np
import pytest

import wayfix
from support.cluster import Postgres
from support.programs import run_wayfix, wait_until
from support.recordings import Recording, read_poses
from wayfix.v1.result_pb2 import STATUS_LOCALIZED


def simulate(tmp_path_factory, *options):
    folder = tmp_path_factory.mktemp("laps")
    run_wayfix("simulate", folder, "--places", 4, "--range", "none", *options)
    return [Recording(lap) for lap in sorted(folder.glob("pass-*"))]


@pytest.fixture(scope="module")
def night(tmp_path_factory, drive):
    """The drive, as grainy as in poor light once the robot has its first poses."""
    folder = tmp_path_factory.mktemp("night") / "lap"
    shutil.copytree(drive.folder, folder, ignore=shutil.ignore_patterns("depth"))
    lap, noise = Recording(folder), np.random.default_rng(1)
    for i, path in enumerate(lap.paths):
        grainy = drive.image(i) + noise.normal(0, 65 if i >= 3 else 0, (240, 320, 3))
        cv2.imwrite(str(path), grainy.clip(0, 255).astype(np.uint8))
    return lap


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """A building with the same plan, and other contents."""
    return simulate(tmp_path_factory, "--seed", 2, "--passes", 1)[0]


@pytest.fixture(scope="module")
def refits(tmp_path_factory, drive):
    """The drive's pictures four times over. Each time, one room shows something quite new."""
    others = (simulate(tmp_path_factory, "--seed", seed, "--passes", 1)[0] for seed in range(3, 7))
    rooms = (other.paths[20:32] for other in others)
    return [[p.read_bytes() for p in drive.paths[:20] + room + drive.paths[32:]] for room in rooms]


@pytest.fixture
def client(site):
    """Its map "site" may be refreshed."""
    with wayfix.Client(site.address) as own:
        own.set_refreshing("site", True)
        yield own


def frames_of(lap, images=None):
    """With the lap's odometry. `images` take the place of its pictures."""
    images = images or [path.read_bytes() for path in lap.paths]
    odometry = read_poses(lap.folder / "odometry.txt")
    return [
        wayfix.Frame(image, source=str(i), time_ns=10**18 + i * 5 * 10**8, odom_from_base=pose)
        for i, (image, pose) in enumerate(zip(images, odometry, strict=False))
    ]


def offer(client, lap, images=None, map="site", **options):
    options = {"cameras": [lap.camera], "refresh": True, **options}
    return list(client.stream(map, frames_of(lap, images), **options))


def offered(results):
    return sum(result.refreshing.views_offered for result in results)


def summary(client, map="site"):
    return client.describe_map(map).summary


def refresh(client, lap, images=None, map="site", **options):
    """Drives a lap, trains at once, and returns how many refreshed views the map has then."""
    offer(client, lap, images, map, **options)
    client.train(map)
    return summary(client, map).refreshed_views


def relit(lap, gain=0.8):
    return [cv2.convertScaleAbs(lap.image(i), alpha=gain) for i in range(len(lap.paths))]


def share_found(client, lap, map="site"):
    """Of single frames, those with a pose within 25 cm of the truth."""
    results = client.stream(map, relit(lap), cameras=[lap.camera], independent=True)
    return np.mean(
        [
            result.HasField("pose")
            and np.linalg.norm((wayfix.pose_matrix(result.pose) - truth)[:3, 3]) < 0.25
            for result, truth in zip(results, lap.poses, strict=True)
        ]
    )


def test_it_takes_an_admins_leave_and_a_stream_that_asks(site, survey, night):
    unallowed = site.attempt("localize", "site", night.folder, "--refresh")
    assert unallowed.returncode == 0 and "no admin has allowed it" in unallowed.stderr
    site.run("maps", "refresh", "site", "on")
    site.run("localize", "site", night.folder, "--landmarks", "learn")
    site.run("train", "site")

    assert site.summary()["views"] == len(survey.paths)
    assert "Refreshing is on" in site.run("maps", "show", "site")
    refused = site.metrics()['wayfix_refresh_frames_total{map="site",outcome="refused"}']
    assert refused == len(night.paths)


def test_what_cannot_be_refreshed_is_refused_with_the_reason(site, drive):
    site.run("maps", "create", "empty")
    assert "train the map first" in site.refusal("maps", "refresh", "empty", "on")
    single = ("localize", "site", drive.folder, "--refresh", "--independent")
    assert "does not go with independent" in site.refusal(*single)
    assert "say what to undo" in site.refusal("maps", "undo", "site", "--yes")
    backwards = ("--since", "1h", "--until", "2h", "--yes")
    assert "must be later" in site.refusal("maps", "undo", "site", *backwards)


def test_the_server_trains_poor_stretches_in_and_repeats_add_nothing(site, client, night):
    surveyed = client.list_structure("site")

    before = offer(client, night, robot="cart")
    count = offered(before)
    assert count > 0
    wait_until(lambda: summary(client).model_version > 1)

    assert summary(client).refreshed_views == count
    assert client.list_structure("site")[: len(surveyed)] == surveyed
    after = offer(client, night, relit(night))
    assert offered(after) == 0
    assert sum(r.pose_inliers for r in after) > sum(r.pose_inliers for r in before)
    assert f"{count} views by cart" in site.run("maps", "show", "site")
    assert site.metrics()['wayfix_map_refreshed_views{map="site"}'] == count


def test_an_unchanged_site_gains_nothing(client, drive):
    assert offered(offer(client, drive)) == 0


def test_two_robots_before_one_training_add_each_spot_once(client, drive, refits):
    count = offered(offer(client, drive, refits[0], robot="one"))

    assert 0 < count <= refresh(client, drive, refits[1], robot="two") < 1.5 * count


def test_a_fourth_visit_replaces_another_and_the_survey_stays(client, drive, refits):
    surveyed = client.list_views("site")

    counts = [refresh(client, drive, images) for images in refits]

    growth = np.diff([0, *counts])
    assert min(growth[:3]) >= 6 and growth[3] < min(growth[:3]) / 2
    views = client.list_views("site")
    assert views[: len(surveyed)] == surveyed
    assert views[-1].id - len(views) >= 6, "no view has made way"


def test_a_wrong_map_adds_nothing(client, elsewhere):
    assert refresh(client, elsewhere) == 0


def test_a_robot_that_strays_off_the_map_for_good_adds_nothing(client, drive, elsewhere):
    images = [path.read_bytes() for path in drive.paths[:25] + elsewhere.paths[25:]]
    assert refresh(client, drive, images) == 0


def test_a_stretch_that_ends_where_odometry_rules_out_adds_nothing(client, drive, elsewhere):
    images = [path.read_bytes() for path in drive.paths[:20] + elsewhere.paths[20:35] + drive.paths]
    assert refresh(client, drive, images) == 0


def test_a_covered_lens_adds_nothing(client, drive, elsewhere):
    noise = np.random.default_rng(1)
    images = relit(drive, 1)
    images[15:25] = noise.normal(12, 2, (10, 240, 320)).astype(np.uint8)
    cloth = cv2.resize(elsewhere.image(9)[100:130, 100:140], (320, 240))
    images[35:45] = (cloth + noise.normal(0, 2, (10, *cloth.shape))).clip(0, 255).astype(np.uint8)

    assert refresh(client, drive, images) == 0


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_a_wrong_calibration_adds_nothing_and_is_named(client, night, factor):
    matrix = np.reshape(night.matrix, (3, 3)) @ np.diag([factor, factor, 1])

    results = offer(client, night, cameras=[wayfix.camera(matrix, (320, 240))])

    assert offered(results) == 0
    assert any("calibrate it again" in result.refreshing.reason for result in results)


def test_a_map_without_poses_is_refreshed_by_fixes_alone(client, survey, night, elsewhere):
    images = (path.read_bytes() for path in survey.paths)
    client.add_views("plain", list(map(wayfix.View, images, survey.places)), recording="survey")
    client.train("plain")
    client.set_refreshing("plain", True)

    assert refresh(client, elsewhere, map="plain", cameras=[]) == 0
    assert refresh(client, night, map="plain", cameras=[]) > 20
    for view in client.list_views("plain")[len(survey.paths) :]:
        index = int(view.source)
        assert view.place in night.places[max(0, index - 4) : index + 5]
        assert not view.HasField("map_from_camera")


def test_odometry_extends_the_map_through_an_unmapped_stretch(client, survey, drive):
    views = list(survey.views())
    client.add_views("part", views[:22] + views[52:], recording="survey", camera=survey.camera)
    client.train("part")
    client.set_refreshing("part", True)
    before = share_found(client, survey, "part")
    blind = [dataclasses.replace(frame, odom_from_base=None) for frame in frames_of(drive)]
    without = client.stream("part", blind, cameras=[drive.camera], refresh=True)
    assert offered(without) == 0

    assert refresh(client, drive, map="part") > 10

    assert before < 0.8 and share_found(client, survey, "part") > 0.9
    for view in client.list_views("part")[len(views) - 30 :]:
        error = wayfix.pose_matrix(view.map_from_camera) - drive.poses[int(view.source)]
        assert view.place and np.linalg.norm(error[:3, 3]) < 0.25


def test_a_rollback_returns_to_a_persons_model_and_pauses(site, client, drive, refits):
    for version, images in enumerate(refits[:2], 2):
        assert offered(offer(client, drive, images)) > 0
        wait_until(lambda version=version: summary(client).model_version == version)

    assert client.roll_back("site").model_version == 1

    site.crash_and_restart()
    results = offer(client, drive, refits[2])
    assert offered(results) == 0 and "rollback has paused" in results[-1].refreshing.reason
    assert "no earlier model" in site.refusal("maps", "rollback", "site")
    assert summary(client).model_version == 1
    client.set_refreshing("site", True)
    wait_until(lambda: summary(client).model_version == 4)


def test_a_persons_untrained_changes_are_not_put_into_service(client, night):
    client.remove_views("site", view_ids=[1])

    results = offer(client, night)

    assert offered(results) == 0 and "wayfix train" in results[-1].refreshing.reason


def test_train_waits_for_the_servers_own_training(client, night):
    assert offered(offer(client, night)) > 0
    wait_until(lambda: summary(client).training or summary(client).model_version > 1)

    assert client.train("site").model_version == 3
    assert summary(client).previous_model_version == 1


def test_undo_removes_what_a_robot_or_a_span_of_time_added(site, client, survey, drive, refits):
    first = refresh(client, drive, refits[0], robot="one", landmarks="learn")
    start = datetime.now()
    second = refresh(client, drive, refits[1], robot="two") - first
    end = datetime.now()
    third = refresh(client, drive, refits[2], robot="two") - first - second
    assert min(first, second, third) > 0

    version = summary(client).model_version
    assert client.undo_learning("site", robot="nobody").views == 0
    assert summary(client).model_version == version
    assert client.undo_learning("site", since=start, until=end).views == second
    undone = json.loads(site.run("maps", "undo", "site", "--robot", "one", "--yes", "--json"))

    assert int(undone["views"]) == first and int(undone["landmarks"]) > 0
    after = summary(client)
    assert (after.views, after.landmarks) == (len(survey.paths) + third, 0)
    assert not after.needs_training


def test_refreshed_views_and_their_robot_outlive_an_export(site, client, night, tmp_path):
    count = refresh(client, night, robot="cart")
    client.export_map("site", tmp_path / "site.wayfix")
    client.import_map("copy", tmp_path / "site.wayfix")

    assert client.undo_learning("copy", robot="cart").views == count


def stale_places(server):
    places = server.json("maps", "show", "site")[0]["places"]
    return {place["name"] for place in places if place.get("views_stopped_matching")}


def test_stale_places_are_known_after_a_restart(site, elsewhere):
    site.run("localize", "site", elsewhere.folder, "--use-poses")
    stale = stale_places(site)

    site.stop()
    site.start()
    assert stale_places(site) == stale != set()
    site.crash_and_restart()
    assert stale_places(site) == stale


def test_an_unchanged_place_is_never_stale(site, client, survey, tmp_path_factory):
    backwards = simulate(tmp_path_factory, "--both-ways")[1]
    for _ in range(2):
        site.run("localize", "site", backwards.folder, "--use-poses", "--landmarks", "learn")
        assert stale_places(site) == set()

    # A robot whose own estimate is half a lap out, and one with a covered lens.
    beliefs = [wayfix.near_pose(pose, 0.01 * np.eye(6)) for pose in survey.poses]
    images = relit(survey)
    half = len(images) // 2
    for pictures in (images[half:] + images[:half], [np.zeros_like(images[0])] * len(images)):
        frames = [wayfix.Frame(p, pose_belief=b) for p, b in zip(pictures, beliefs, strict=True)]
        list(client.stream("site", frames))
        assert stale_places(site) == set()


def test_a_cluster_trains_in_what_any_server_was_offered(start_server, archive, night):
    with Postgres() as database:
        one, two = (start_server("--cluster", database.url) for _ in range(2))
        one.run("maps", "import", "site", archive)
        one.run("maps", "refresh", "site", "on")
        with wayfix.Client(two.address) as client:
            wait_until(lambda: any(each.refresh_mode for each in client.list_maps()))
            count = offered(offer(client, night))
            assert count > 0
            wait_until(lambda: summary(client).training or summary(client).model_version > 1)
        one.run("train", "site")

        with wayfix.Client(one.address) as client:
            assert (summary(client).model_version, summary(client).refreshed_views) == (3, count)
            results = offer(client, night, relit(night))
        assert offered(results) == 0 and results[-1].status == STATUS_LOCALIZED
