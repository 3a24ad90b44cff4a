"""What `wayfix` and `wayfix-server` say of the files that people bring."""

import re

import cv2
import numpy as np
import pytest

from support.programs import run, run_wayfix

CAMERA = "K: [100, 0, 64, 0, 100, 48, 0, 0, 1]\n"


def write(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels)


def texture(seed, size=(128, 96)):
    coarse = np.random.default_rng(seed).integers(0, 150, (12, 16), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def test_inspect_says_which_answers_a_recording_supports(tmp_path):
    def supports():
        return re.search(r"Supports +(.*)", run_wayfix("inspect", tmp_path))[1]

    write(tmp_path / "rgb/1.png", texture(1))
    assert supports() == "places; poses need a calibration, and range, odometry or given poses"
    write(tmp_path / "right/1.png", np.roll(texture(1), -4, axis=1))
    (tmp_path / "camera.yaml").write_text(CAMERA)
    assert supports() == "places; poses need the pair's baseline"
    write(tmp_path / "depth/1.png", np.full((48, 64), 2000, np.uint16))
    assert supports() == "places and poses; tracking needs odometry"
    (tmp_path / "odometry.txt").write_text("0 0 0 0 0 0 0 1\n")
    assert supports() == "places, poses and tracking"


def test_inspect_names_the_frames_that_training_leaves_out(start_server, tmp_path):
    walk = tmp_path / "walk"
    for index in range(7):
        write(walk / f"rgb/{index}.png", texture(index))
        write(walk / f"depth/{index}.png", np.full((96, 128), 2000, np.uint16))
    (walk / "camera.yaml").write_text(CAMERA)
    (walk / "imu.csv").write_text("")
    (walk / "rgb/1.png").write_bytes((walk / "rgb/1.png").read_bytes()[:200])
    write(walk / "rgb/2.png", texture(2, (96, 96)))
    write(walk / "depth/3.png", np.full((96, 96), 2000, np.uint16))
    write(walk / "depth/4.png", texture(4))

    inspected = run("wayfix", "inspect", walk)
    trained = start_server().attempt("train", "site", walk, "--segments", 1)

    foreseen = dict(re.findall(r"\((\S+)\): left out: (.*)", inspected.stdout))
    assert foreseen == dict(re.findall(r"left out walk/(\S+): (.*)", trained.stderr))
    assert sorted(foreseen) == ["1.png", "2.png", "3.png", "4.png"]
    assert inspected.stderr.count("imu.csv") == trained.stderr.count("imu.csv") == 1


def test_a_label_in_another_case_means_the_place_that_the_map_has(start_server, tmp_path):
    server = start_server()
    for seed, folder in enumerate(("monday/Lobby", "tuesday/lobby")):
        for index in range(3):
            write(tmp_path / folder / f"{index}.png", texture(10 * seed + index))
        server.run("train", "site", (tmp_path / folder).parent)

    assert [place["name"] for place in server.json("maps", "show", "site")[0]["places"]] == [
        "Lobby"
    ]


def test_a_projectors_dots_are_named_and_noise_is_not(tmp_path):
    rng = np.random.default_rng(1)
    scene = texture(1, (640, 360)).astype(np.float32)
    spots = (rng.random(scene.shape) < 0.005) * np.float32(500)
    write(
        tmp_path / "lit/1.png",
        (scene + cv2.GaussianBlur(spots, (0, 0), 1)).clip(0, 255).astype(np.uint8),
    )
    write(tmp_path / "noisy/1.png", rng.normal(scene + 50, 15).clip(0, 255).astype(np.uint8))

    assert "infrared projector" in run("wayfix", "inspect", tmp_path / "lit").stderr
    assert run("wayfix", "inspect", tmp_path / "noisy").stderr == ""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("log_level:\u00a0info", "no-break space"),
        ("data: \u00a0/maps", "no-break space"),
        ("data: “/maps”", "curly quotation marks"),
        ("max_image_pixels: 64,000,000", "in digits alone"),
        ("cache_megabytes: 2GB", "no separator or unit"),
        ("workers: -1", "must be from 0 to 1024"),
        ("log_level: info.", "'info.' must be info, warning or error"),
        ("mutual_tls: maybe", "must be true or false"),
        ("listen: 50051", "must be HOST:PORT"),
        ("listen: [::]:50051", "quotation marks"),
        ("Workers: 2", "did you mean 'workers'?"),
        ("workers = 2", "'=' for a colon"),
        ("workers:2", "needs a space after it"),
        ("  workers: 2", "indented"),
        ("workers:", "has no value"),
        ("max_views: 8", "set twice"),
    ],
)
def test_a_slip_in_the_configuration_is_named_with_its_line(tmp_path, line, cause):
    file = tmp_path / "server.yaml"
    file.write_text(f"max_views: 9 # “few”\n{line}\nmax_places: 9\n", "utf-8")

    outcome = run("wayfix-server", "check", "--data", tmp_path / "none", "--config", file)

    assert outcome.returncode == 2
    assert "line 2: " in outcome.stderr
    assert cause in outcome.stderr
