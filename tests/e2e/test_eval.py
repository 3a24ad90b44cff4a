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
