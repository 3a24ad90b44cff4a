"""The examples and commands, run as a user would. WAYFIX_TEST_VENV picks another installation."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ros_messages import Ros

from support.programs import ROOT, run_wayfix, succeeded
from support.programs import run as run_program
from support.recordings import BODY_FROM_OPTICAL
from wayfix.geometry import inverse, planar, pose_matrix, separation

EXAMPLES = ROOT / "client" / "python" / "examples"
SCRIPTS = Path(os.environ.get("WAYFIX_TEST_VENV", sys.prefix)) / "bin"


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYFIX_SERVER", server.address)

    def script(name, *arguments):
        command = [SCRIPTS / name, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    return script


def test_localize_example_prints_the_place(run, survey):
    lines = run("python", EXAMPLES / "localize.py", "site", survey.paths[28])

    assert lines == [f"STATUS_LOCALIZED {survey.places[28]}"]


def test_cpp_example_prints_the_place(server, survey):
    arguments = ["site", *survey.paths[22:29]]

    lines = succeeded(run_program("wayfix-example-robot", *arguments, env=server.env))

    assert f"STATUS_LOCALIZED {survey.places[28]}" in lines


def test_train_and_stream_example_follows_a_drive(run, survey, drive, tmp_path):
    for path, place in zip(survey.paths, survey.places, strict=True):
        (tmp_path / place).mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / place)

    trained, *lines = run(
        "python", EXAMPLES / "train_and_stream.py", "own", ".", drive.folder / "rgb"
    )

    assert trained == f"trained 4 places on {len(survey.paths)} views"
    right = [line.split()[1] == place for line, place in zip(lines, drive.places, strict=True)]
    assert np.mean(right) > 0.7


def test_bag_becomes_a_map_that_gives_poses(run, client, building, survey, tmp_path):
    ros = Ros()
    map_from_odom = planar(3, -2, 0.7)
    messages = [
        ("/cam/camera_info", ros.camera_info((320, 240), survey.matrix)),
        ("/tf_static", ros.tf(0, "base_link", "eye", BODY_FROM_OPTICAL)),
    ]
    for i, pose in enumerate(survey.poses):
        odom_from_base = inverse(map_from_odom) @ pose @ inverse(BODY_FROM_OPTICAL)
        messages += [
            ("/tf", ros.tf(1 + i / 2, "map", "odom", map_from_odom)),
            ("/tf", ros.tf(1 + i / 2, "odom", "base_link", odom_from_base)),
            ("/cam/image/compressed", ros.compressed(1 + i / 2, survey.paths[i].read_bytes())),
        ]
        if i != 5:  # A lost message.
            messages.append(("/cam/depth", ros.image(1 + i / 2, survey.depth_mm(i), "16UC1")))

    run("wayfix-bag", ros.write_bag(tmp_path, messages), "survey")
    run_wayfix("train", "bagged", tmp_path / "survey", "--topology", building / "topology.yaml")

    result = client.localize("bagged", survey.image(28), camera=survey.camera)
    assert result.place == survey.places[28]
    assert separation(pose_matrix(result.pose), survey.poses[28])[0] < 0.05
