"""Maps that training builds without being given poses."""

import re
import shlex
import shutil

import cv2
import numpy as np
import pytest

import wayfix
from support.programs import Server, run_wayfix
from support.recordings import Recording, read_yaml
from wayfix.geometry import inverse, rigid


def excerpt(recording, folder, *extras, frames=slice(None)):
    """Some frames with their calibration and times. Extras: depth, odometry, poses."""
    (folder / "rgb").mkdir(parents=True)
    shutil.copy(recording.folder / "camera.yaml", folder)
    if "depth" in extras:
        (folder / "depth").mkdir()
    for path in recording.paths[frames]:
        shutil.copy(path, folder / "rgb")
        if "depth" in extras:
            shutil.copy(recording.folder / "depth" / f"{path.stem}.png", folder / "depth")
    tables = [name for name in extras if name != "depth"]
    for name in tables:
        np.savetxt(folder / f"{name}.txt", table(recording, name)[frames], "%.6f")
    if not tables:
        np.savetxt(folder / "times.txt", table(recording)[frames, 0], "%.6f")
    return folder


def table(recording, name="poses"):
    return np.loadtxt(recording.folder / f"{name}.txt")


def geometry(server):
    return server.json("maps", "show", "site")[0]["geometry"]


def trajectory(server, *options):
    path = server.data.parent / "trajectory.txt"
    server.run("maps", "trajectory", "site", path, "--replace", *options)
    return np.loadtxt(path, ndmin=2)


def truth_at(rows, recording):
    truth = table(recording)
    return truth[np.abs(truth[:, 0] - rows[:, :1]).argmin(axis=1)]


def fit(rows, recording):
    """The truth_from_map that fits the positions best."""
    ours, theirs = rows[:, 1:4], truth_at(rows, recording)[:, 1:4]
    u, _, vt = np.linalg.svd((theirs - theirs.mean(0)).T @ (ours - ours.mean(0)))
    truth_from_map = np.eye(4)
    truth_from_map[:3, :3] = u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt
    truth_from_map[:3, 3] = theirs.mean(0) - truth_from_map[:3, :3] @ ours.mean(0)
    return truth_from_map


def worst_error_m(rows, recording, truth_from_map=None):
    motion = np.eye(4) if truth_from_map is None else truth_from_map
    moved = rows[:, 1:4] @ motion[:3, :3].T + motion[:3, 3]
    return np.linalg.norm(moved - truth_at(rows, recording)[:, 1:4], axis=1).max()


@pytest.fixture(scope="module")
def solved_archive(tmp_path_factory, survey):
    folder = tmp_path_factory.mktemp("solved")
    with Server(folder) as trainer:
        trainer.run("train", "site", excerpt(survey, folder / "monday", "depth"))
        trainer.run("maps", "export", "site", folder / "site.wayfix")
    return folder / "site.wayfix"


@pytest.fixture
def solved(start_server, solved_archive):
    """A server whose map "site" was built from the survey's depth alone."""
    server = start_server()
    server.run("maps", "import", "site", solved_archive)
    return server


def test_range_alone_gives_an_upright_map_on_its_floor(solved, survey, drive):
    rows = trajectory(solved)
    truth_from_map = fit(rows, survey)

    assert worst_error_m(rows, survey, truth_from_map) < 0.08
    assert truth_from_map[2, 2] > np.cos(np.radians(1)) and abs(truth_from_map[2, 3]) < 0.05
    assert solved.summary()["solved_frame"] and geometry(solved)["share_giving_pose"] > 0.9
    assert re.search(
        r"monday: Solved \d+ poses and closed 1 loop", solved.run("maps", "show", "site")
    )
    errors_m = [
        np.linalg.norm(
            [result["pose"]["position"].get(axis, 0) for axis in "xyz"]
            - (inverse(truth_from_map) @ pose)[:3, 3]
        )
        for result, pose in zip(
            solved.json("localize", "site", drive.folder), drive.poses, strict=True
        )
        if "pose" in result
    ]
    assert len(errors_m) > len(drive.poses) / 2 and np.median(errors_m) < 0.08


def test_a_solved_frame_is_marked_and_another_localizers_pose_is_ignored(solved, drive):
    belief = wayfix.near_pose(drive.poses[10], 0.01 * np.eye(6))
    camera = wayfix.camera(drive.matrix, (320, 240), base_from_camera=np.eye(4))
    with wayfix.Client(solved.address) as client:
        frame = wayfix.Frame(drive.image(10), pose_belief=belief)
        (result,) = client.stream("site", [frame], cameras=[camera])

    assert result.solved_frame and result.place and not result.contradicts_pose_belief
    assert "the pose belief was ignored" in result.reason


def test_frame_survives_training_from_scratch_and_the_loss_of_its_first_recording(
    solved, survey, drive, tmp_path
):
    before = trajectory(solved)
    solved.run("train", "site", "--from-scratch")
    assert np.median(np.linalg.norm((trajectory(solved) - before)[:, 1:4], axis=1)) < 0.005

    solved.run("train", "site", excerpt(drive, tmp_path / "tuesday", "depth"))
    solved.run("maps", "remove", "site", "--recording", "monday", "--yes")
    solved.run("train", "site", "--from-scratch")

    assert worst_error_m(trajectory(solved), drive, fit(before, survey)) < 0.15
    assert solved.summary()["solved_frame"]


def test_plain_camera_is_placed_by_the_structure(site, drive, tmp_path):
    site.run("train", "site", excerpt(drive, tmp_path / "tuesday"))

    rows = trajectory(site, "--recording", "tuesday")
    assert len(rows) > 0.7 * geometry(site)["passes"][1]["views"]
    assert worst_error_m(rows, drive) < 0.3
    assert not site.summary().get("solved_frame")


def test_first_training_takes_the_frame_of_the_poses_that_it_has(start_server, survey, tmp_path):
    server = start_server()
    unposed = excerpt(survey, tmp_path / "unposed", "depth", frames=slice(20, None))
    posed = excerpt(survey, tmp_path / "posed", "poses", frames=slice(20))

    server.run("train", "site", unposed, posed)

    assert worst_error_m(trajectory(server, "--recording", "unposed"), survey) < 0.15
    assert not server.summary().get("solved_frame")


def test_later_poses_move_nothing_until_the_printed_realignment(solved, survey, drive, tmp_path):
    before = trajectory(solved)

    report = solved.run("train", "site", excerpt(drive, tmp_path / "tuesday", "poses"))

    assert np.abs(trajectory(solved, "--recording", "monday") - before)[:, 1:4].max() < 0.02
    assert solved.summary()["solved_frame"]
    solved.run(*shlex.split(re.search(r"To adopt theirs: wayfix (.*)", report)[1]))
    assert worst_error_m(trajectory(solved, "--recording", "monday"), survey) < 0.15
    assert not solved.summary().get("solved_frame")
    assert "realign" not in solved.run("maps", "show", "site")


def test_later_poses_that_fit_no_frame_are_not_offered(solved, survey, tmp_path):
    folder = excerpt(survey, tmp_path / "monday", "depth", "poses")
    np.savetxt(folder / "poses.txt", table(survey) * [1, 3, 3, 3, 1, 1, 1, 1], "%.6f")

    report = solved.attempt("train", "site", folder).stdout

    assert "No realignment brings" in report and "To adopt" not in report


def test_odometry_that_is_reset_on_the_way_tears_nothing(start_server, survey, tmp_path):
    folder = excerpt(survey, tmp_path / "monday", "odometry")
    odometry = table(survey, "odometry")
    odometry[30:, 1] += 20
    np.savetxt(folder / "odometry.txt", odometry, "%.6f")
    server = start_server()

    server.run("train", "site", folder)

    rows = trajectory(server)
    assert len(rows) == server.summary()["views"]
    assert worst_error_m(rows, survey, fit(rows, survey)) < 0.25


def test_part_that_joins_nothing_is_named_until_a_recording_joins_it(
    start_server, survey, tmp_path
):
    server = start_server()
    east = excerpt(survey, tmp_path / "east", "depth", frames=slice(20))
    west = excerpt(survey, tmp_path / "west", "depth", frames=slice(38, 52))

    report = server.run("train", "site", east, west)

    assert re.search(r"west: No pose was solved for west/.* would join it", report)
    assert geometry(server)["passes"][1]["views"] > 0
    assert not geometry(server)["passes"][1].get("views_giving_pose")

    between = excerpt(survey, tmp_path / "between", "depth", frames=slice(20, 38))
    assert "No pose" not in server.run("train", "site", between)
    rows = trajectory(server)
    assert worst_error_m(rows, survey, fit(rows, survey)) < 0.15


def test_odometry_that_contradicts_its_pictures_gives_no_pose_until_it_is_mended(
    start_server, survey, tmp_path
):
    server = start_server()
    folder = excerpt(survey, tmp_path / "monday", "odometry")
    np.savetxt(folder / "odometry.txt", table(survey, "odometry")[:, [0, 1, 2, 3, 7, 4, 5, 6]])

    refusal = server.refusal("train", "site", folder)

    assert "its odometry" in refusal and "--quaternion-order wxyz" in refusal
    assert not geometry(server).get("share_giving_pose") and server.summary()["places"] > 0
    server.run("train", "site")

    server.run("train", "site", folder, "--quaternion-order", "wxyz")
    rows = trajectory(server)
    assert worst_error_m(rows, survey, fit(rows, survey)) < 0.25
    assert fit(rows, survey)[2, 2] > np.cos(np.radians(1))


def test_corrected_poses_take_the_solved_ones_along(site, survey, drive, tmp_path):
    site.run("train", "site", excerpt(drive, tmp_path / "tuesday", "depth", frames=slice(20)))
    corrected = shutil.copytree(survey.folder, tmp_path / survey.folder.name)
    np.savetxt(corrected / "poses.txt", table(survey) + 0.4 * np.eye(8)[1], "%.6f")

    site.run("train", "site", corrected)

    back = rigid([-0.4, 0, 0], [0, 0, 0, 1])
    assert worst_error_m(trajectory(site, "--recording", "tuesday"), drive, back) < 0.1


@pytest.mark.parametrize("cause", ["too little motion", "too little texture"])
def test_weak_recording_gives_places_and_names_the_cause(start_server, survey, tmp_path, cause):
    folder = excerpt(survey, tmp_path / "monday", "depth", frames=slice(8))
    random = np.random.default_rng(0)
    for i, path in enumerate(sorted(folder.glob("rgb/*"))):
        if cause == "too little motion":
            image = survey.image(0) + random.normal(0, 1, (240, 320, 3))
            cv2.imwrite(str(folder / "depth" / f"{path.stem}.png"), survey.depth_mm(0))
        else:
            image = cv2.GaussianBlur(survey.image(i), (0, 0), 25)
        cv2.imwrite(str(path), image.clip(0, 255).astype(np.uint8))
    server = start_server()

    assert cause in server.run("train", "site", folder, "--segments", 2)
    assert server.summary()["places"] == 2 and not server.summary().get("solved_frame")


def test_no_frame_is_made_beside_a_topology(start_server, building, survey, tmp_path):
    folder = excerpt(survey, tmp_path / "monday", "depth")
    shutil.copy(survey.folder / "labels.csv", folder)
    server = start_server()

    report = server.run("train", "site", folder, "--topology", building / "topology.yaml")

    assert "lie in a frame that no usable view is posed in" in report
    assert not server.summary().get("solved_frame")


def test_topology_drawn_in_the_solved_frame_gives_the_places(solved, survey, drive, tmp_path):
    (tmp_path / "halves.yaml").write_text(
        "places:\n"
        "  - {name: near, outline: [[-50, -50], [2, -50], [2, 50], [-50, 50]]}\n"
        "  - {name: far, outline: [[2, -50], [50, -50], [50, 50], [2, 50]]}\n"
    )
    again = excerpt(survey, tmp_path / "monday", "depth")
    later = excerpt(drive, tmp_path / "tuesday", "depth")

    solved.run("train", "site", again, later, "--topology", tmp_path / "halves.yaml")

    views = {
        place["name"]: place["views"] for place in solved.json("maps", "show", "site")[0]["places"]
    }
    assert set(views) == {"near", "far"}
    assert abs(views["near"] - (trajectory(solved)[:, 1] < 2).sum()) <= 2


# Depth alone loses track at the twins' doors, so it must leave them out.
@pytest.mark.parametrize(("extra", "share"), [("depth", 0.6), ("odometry", 1)])
def test_twin_corridors_do_not_fold_the_map(start_server, twins, tmp_path, extra, share):
    server = start_server()

    server.run("train", "site", excerpt(twins, tmp_path / "monday", extra))

    rows = trajectory(server)
    assert geometry(server)["passes"][0]["views_solved"] >= share * server.summary()["views"]
    assert worst_error_m(rows, twins, fit(rows, twins)) < 0.6


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    run_wayfix("simulate", folder, "--twins", "--passes", 1)
    return Recording(folder / "pass-1")


def test_demo_maps_its_survey_again_without_poses(survey, drive, tmp_path):
    monday = excerpt(survey, tmp_path / "monday", "depth", "poses", frames=slice(20))
    tuesday = excerpt(drive, tmp_path / "tuesday", frames=slice(10))

    printed = run_wayfix("demo", monday, tuesday, "--picture", tmp_path / "frames.jpg")

    assert "again with no poses, from its pictures and range alone" in printed
    assert 0 < float(re.search(r"([\d.]+) cm from the true poses", printed)[1]) < 8


def test_points_lie_between_floor_and_ceiling(solved, tmp_path):
    solved.run("maps", "points", "site", tmp_path / "site.ply")

    header, body = (tmp_path / "site.ply").read_bytes().split(b"end_header\n", 1)
    points = np.frombuffer(body, [("position", "<f8", 3), ("colour", "u1", 3)])
    assert f"element vertex {len(points)}\n".encode() in header and len(points) > 1000
    assert np.mean(np.abs(points["position"][:, 2] - 1.4) < 1.5) > 0.98
    assert points["colour"].std() > 10
    assert "--replace" in solved.refusal("maps", "points", "site", tmp_path / "site.ply")


def test_grid_has_the_walls_and_leaves_the_way_free(solved, building, survey, drive, tmp_path):
    solved.run("maps", "grid", "site", tmp_path / "site: #1.yaml")

    def cells(path):
        """Each cell's shade and position."""
        header = read_yaml(path)
        shades = cv2.imread(str(path.parent / header["image"]), cv2.IMREAD_GRAYSCALE)[::-1]
        positions = (np.indices(shades.shape)[::-1].reshape(2, -1).T + 0.5) * header["resolution"]
        return shades.ravel(), positions + header["origin"][:2]

    shades, positions = cells(tmp_path / "site: #1.yaml")
    truth_from_map = fit(trajectory(solved), survey)
    positions = positions @ truth_from_map[:2, :2].T + truth_from_map[:2, 3]
    plan, plan_positions = cells(building / "map.yaml")

    def distances(points, others):
        return np.array([np.linalg.norm(others - point, axis=1).min() for point in points])

    assert distances(table(drive)[:, 1:3], positions[shades == 254]).max() < 0.06
    assert distances(table(drive)[:, 1:3], positions[shades == 0]).min() > 0.2
    # One lap sees only the outer walls, and furniture hides some of those.
    assert np.mean(distances(plan_positions[plan == 0][::10], positions[shades == 0]) < 0.15) > 0.3
    assert distances(positions[shades == 254][::50], plan_positions[plan > 250]).max() < 0.3
    solved.run("train", "site", "--topology", tmp_path / "site: #1.yaml")


def test_files_that_cannot_be_made_are_refused_with_the_cause(solved, survey, tmp_path):
    assert "no recording" in solved.refusal(
        "maps", "trajectory", "site", tmp_path / "t", "--recording", "x"
    )
    assert "resolution" in solved.refusal(
        "maps", "grid", "site", tmp_path / "g.yaml", "--resolution", 0
    )
    solved.run("train", "plain", excerpt(survey, tmp_path / "plain", frames=slice(8)))
    assert "has a pose" in solved.refusal("maps", "points", "plain", tmp_path / "p.ply")
    solved.run("train", "flat", excerpt(survey, tmp_path / "flat", "poses", frames=slice(8)))
    assert "range" in solved.refusal("maps", "grid", "flat", tmp_path / "g.yaml")
