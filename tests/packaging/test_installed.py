"""The main job, from the installation that tools/check-packages names by WAYFIX_TEST_PROGRAMS."""

import os
import re
import subprocess

import cv2
import numpy as np

from support.programs import PROGRAMS, ROOT


def test_trains_localizes_and_learns(site, drive):
    results = site.json("localize", "site", drive.folder, "--landmarks", "learn")

    assert np.mean(np.array([result.get("place") for result in results]) == drive.places) > 0.7
    assert site.landmarks()
    assert b"<title>Wayfix</title>" in site.fetch("/")


def test_reads_a_video_through_the_media_module(site, survey, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (320, 240))
    for index in range(24, 29):
        video.write(survey.image(index))
    video.release()

    results = site.json("localize", "site", tmp_path / "a.avi")

    assert len(results) == 5
    assert results[-1]["place"] == survey.places[28]


def test_example_builds_against_the_library_as_the_manual_says(site, survey, tmp_path):
    (project,) = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/installing.md").read_text(), re.S)
    as_component = """
        add_library(component SHARED robot.cc)
        target_link_libraries(component PRIVATE Wayfix::client)
    """
    (tmp_path / "CMakeLists.txt").write_text(project + as_component)
    (tmp_path / "robot.cc").write_text((ROOT / "client/examples/robot.cc").read_text())
    build = tmp_path / "build"
    prefix = f"-DCMAKE_PREFIX_PATH={PROGRAMS.parent}"
    subprocess.run(["cmake", "-GNinja", "-S", tmp_path, "-B", build, prefix], check=True)
    subprocess.run(["cmake", "--build", build], check=True)

    said = subprocess.check_output(
        [build / "robot", "site", *survey.paths[20:29]], env=os.environ | site.env, text=True
    )

    assert f"STATUS_LOCALIZED {survey.places[28]}" in said
    assert str(ROOT) not in (build / "build.ninja").read_text()
