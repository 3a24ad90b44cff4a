"""`wayfix eval` on maps and recordings that come with less than full labels."""

import shutil


def pictures_alone(recording, folder):
    return shutil.copytree(recording.folder / "rgb", folder)


def test_automatic_places_need_no_labels(start_server, survey, drive, tmp_path):
    server = start_server()
    server.run("train", "site", pictures_alone(survey, tmp_path / "survey"))
    query = pictures_alone(drive, tmp_path / "drive")

    (counted,) = server.json("eval", "site", query, "--report", tmp_path / "report.html")
    (judged,) = server.json("eval", "site", query, "--same-route")

    assert counted["right_fixes"]["total"] == 0
    assert counted["fixes"] == judged["localized"]
    missed = sum(group["frames"] for group in counted["failures"])
    assert counted["fixes"]["count"] + missed == len(drive.paths)
    assert judged["right_fixes"]["count"] > 0.7 * len(drive.paths)
    assert "Floor plan" not in (tmp_path / "report.html").read_text()


def test_a_fix_that_faces_the_wrong_way_is_wrong(site, drive, tmp_path):
    turned = shutil.copytree(drive.folder, tmp_path / "turned")
    rows = [line.split() for line in (turned / "poses.txt").read_text().splitlines()]
    # Half a turn about the camera's own y axis.
    lines = [
        f"{' '.join(row[:4])} {-z} {w} {x} {-y}\n"
        for row in rows
        for x, y, z, w in [map(float, row[4:])]
    ]
    (turned / "poses.txt").write_text("".join(lines))

    (figures,) = site.json("eval", "site", turned, "--report", tmp_path / "report.html")

    assert figures["right_fixes"]["count"] == 0
    assert figures["failures"][0]["reason"] == "faces the wrong way"
    assert figures["failures"][0]["frames"] > 0.7 * len(drive.paths)
    assert "Floor plan" in (tmp_path / "report.html").read_text()


def test_a_solved_frame_is_aligned_and_the_tracked_pose_scored(
    start_server, survey, drive, tmp_path
):
    server = start_server()
    unposed = shutil.copytree(survey.folder, tmp_path / "survey")
    (unposed / "poses.txt").unlink()
    server.run("train", "site", unposed)

    (figures,) = server.json("eval", "site", drive.folder, "--report", tmp_path / "report.html")

    plan = (tmp_path / "report.html").read_text().split('aria-label="Floor plan"')[1]
    assert f">{survey.places[28]}</text>" in plan.split("</svg>")[0]
    assert server.summary()["solved_frame"]
    assert figures["right_fixes"]["count"] > 0.8 * len(drive.paths)
    assert figures["position_error_m"]["p50"] < 0.1
    assert figures["tracked_within_1m_5deg"]["count"] > 0.9 * len(drive.paths)
