"""The `wayfix` program, as a user meets it."""

import csv
import json
import re
import shutil

import cv2
import numpy as np
import pytest

from support.programs import Endpoint, run, run_wayfix, wait_until

MAP_YAML = """image: map.pgm
resolution: 0.5
origin: [1, 2, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""


def copy_frames(recording, folder, indices):
    folder.mkdir()
    for index in indices:
        shutil.copy(recording.paths[index], folder)
    return folder


@pytest.mark.parametrize(
    "command",
    ["train", "localize", "eval", "load", "inspect", "maps", "landmarks", "simulate", "demo"],
)
def test_help_has_examples(command):
    assert f"Examples:\n  wayfix {command} " in run_wayfix(command, "--help")


def test_a_command_that_lacks_its_second_word_lists_them():
    outcome = Endpoint().attempt("maps")

    assert outcome.returncode == 2
    assert "rollback" in outcome.stderr


def test_an_absent_server_is_named(survey):
    nobody = Endpoint()

    assert nobody.address in nobody.refusal("maps", "list")
    assert nobody.address in nobody.refusal("load", "site", survey.folder)


def test_inspect_shows_a_grid(tmp_path):
    (tmp_path / "map.yaml").write_text(MAP_YAML)
    (tmp_path / "map.pgm").write_text("P2 3 2 255\n254 254 254\n0 0 205\n")

    assert run_wayfix("inspect", "--topology", tmp_path / "map.yaml").splitlines() == [
        "Grid of 3x2 cells of 0.5 m, from (1, 2) at 0°",
        "3 free, 2 occupied, 1 unknown",
    ]


def test_bad_images_get_their_cause_and_stop_nothing(site, survey, tmp_path):
    folder = copy_frames(survey, tmp_path / "odd", [28])
    (folder / "cut.jpg").write_bytes(survey.paths[0].read_bytes()[:900])
    (folder / "empty.jpg").touch()
    cv2.imwrite(str(folder / "blank.png"), np.zeros((240, 320), np.uint8))
    cv2.imwrite(str(folder / "dot.png"), np.zeros((1, 1), np.uint8))

    outcome = site.attempt("localize", "site", folder, "--independent", "--json")

    results = {r["source"]: r for r in map(json.loads, outcome.stdout.splitlines())}
    assert results["odd/000028.jpg"]["place"] == survey.places[28]
    for name in ("blank.png", "dot.png"):
        assert results[f"odd/{name}"]["status"] == "STATUS_FEATURELESS"
    for name, cause in {"cut.jpg": "cut short", "empty.jpg": "empty"}.items():
        assert cause in results[f"odd/{name}"]["reason"]
    assert outcome.returncode == 1
    assert "2 bad frames" in outcome.stderr


def test_a_refused_training_stores_nothing(start_server, survey, tmp_path):
    server = start_server()
    labels = tmp_path / "labels.csv"
    labels.write_text("frame,place\n000000.jpg,lobby\ngone.jpg,lobby\n")
    (tmp_path / "cut.jpg").write_bytes(survey.paths[0].read_bytes()[:900])

    for arguments, cause in [
        ([survey.folder, "--labels", labels], 'row 3: there is no frame "gone.jpg"'),
        ([survey.folder, "--set", "speed=9"], "no parameter 'speed'"),
        ([tmp_path / "cut.jpg"], "cut short"),
        ([], "no map 'new'"),
    ]:
        assert cause in server.refusal("train", "new", *arguments)
    assert server.json("maps", "list") == []
    server.run("maps", "create", "new")
    assert "no views" in server.refusal("train", "new")


def test_a_drive_sorted_into_folders_is_followed(start_server, survey, drive, tmp_path):
    for path, place in zip(survey.paths, survey.places, strict=True):
        (tmp_path / place).mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / place)
    server = start_server()

    server.run("train", "site", tmp_path)

    (figures,) = server.json("eval", "site", drive.folder, "--landmarks", "off")
    assert figures["place_accuracy"]["count"] > 0.85 * len(drive.paths)


def test_a_training_starts_again_on_a_server_that_crashed(site):
    training = site.spawn("train", "site", "--from-scratch", "--json")
    wait_until(lambda: site.summary()["training"] or training.poll() is not None)

    site.crash_and_restart()

    report = json.loads(training.communicate()[0])["report"]
    assert report["model_version"] == site.summary()["model_version"] != "1"


def test_what_destroys_asks_first(site, archive, tmp_path):
    before = site.summary()
    (tmp_path / "taken").write_text("mine")

    for *arguments, remedy in [
        ("maps", "delete", "site", "--yes"),
        ("maps", "remove", "site", "--place", "lobby", "--yes"),
        ("landmarks", "delete", "site", "--since", "1h", "--yes"),
        ("maps", "import", "site", archive, "--replace"),
        ("maps", "export", "site", tmp_path / "taken", "--replace"),
    ]:
        assert remedy in site.refusal(*arguments)
    assert (site.summary(), (tmp_path / "taken").read_text()) == (before, "mine")


def test_eval_scores_reports_and_changes_nothing(site, drive, tmp_path):
    site.run("maps", "rename", "site", "lobby", "=<script>")
    before = site.summary()
    page, table, poses = (tmp_path / name for name in ("r.html", "r.csv", "r.tum"))
    outputs = ["--report", page, "--csv", table, "--trajectory", poses]
    folder = shutil.copytree(drive.folder, tmp_path / "drive")
    (folder / "labels.csv").unlink()

    (figures,) = site.json("eval", "site", folder, *outputs)

    rows = list(csv.DictReader(table.read_text().splitlines()))
    right = sum(row["place"] == row["true_place"] for row in rows)
    assert figures["place_accuracy"] == {"count": right, "total": len(drive.paths)}
    assert right > 0.85 * len(rows)
    assert rows[2]["true_place"] == "'=<script>"
    assert len(poses.read_text().splitlines()) == figures["posed"]["count"] > 0
    assert "=&lt;script&gt;" in page.read_text()
    assert not re.search("<script|https?:", page.read_text())
    assert site.summary() == before


def test_load_accounts_for_every_frame(site, drive):
    options = ["--robots", 3, "--rate", 4, "--seconds", 2, "--landmarks", "off"]

    (report,) = site.json("load", "site", drive.folder, *options)

    fates = [report[fate] for fate in ("answered", "skipped", "late", "lost")]
    assert report["submitted"] == sum(fates) == 3 * 4 * 2
    assert sum(report["answered_by_robot"]) == sum(report["frames_by_status"].values()) == fates[0]
    assert report["latency_ms"]["max"] >= report["server_ms"]["total"] > 0


def test_demo_runs_on_photographs(survey, drive, tmp_path):
    folders = [
        copy_frames(recording, tmp_path / name, range(0, 30, 2))
        for name, recording in (("monday", survey), ("tuesday", drive))
    ]

    outcome = run("wayfix", "demo", *folders, "--picture", tmp_path / "frames.jpg")

    assert "of 15 frames localized" in outcome.stdout, outcome.stderr
    assert cv2.imread(str(tmp_path / "frames.jpg")).shape[1] > 3 * 480
