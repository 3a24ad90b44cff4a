"""A simulated robot with one plain camera and drifting wheels steers by Wayfix's pose alone."""

import json

from support.programs import run


def test_a_robot_laps_the_building_through_a_cut_in_its_link(site):
    outcome = run("wayfix-closed-loop", "site", 4, 2, env=site.env)

    assert outcome.returncode == 0, outcome.stderr
    *lines, arrival = map(json.loads, outcome.stdout.splitlines())
    assert arrival["goal_error_m"] <= 0.1
    assert arrival["odometry_error_m"] > 0.3
    assert arrival["streams"] == 2

    poses = [line for line in lines if "sigma_m" in line]
    in_cut = [pose for pose in poses if pose["cut"]]
    assert len(in_cut) == 10 * 25
    # It drives over 5 m in the cut, and each adds the default 0.02² m² along both x and y.
    assert in_cut[-1]["sigma_m"] ** 2 - in_cut[0]["sigma_m"] ** 2 > 5 * 2 * 0.02**2
    assert all(pose["error_m"] <= 3 * pose["sigma_m"] + 0.05 for pose in poses)
    # The new stream goes on with the old one's track.
    results = [line for line in lines if "status" in line]
    resumed = [result for result in results if result["time_s"] > in_cut[0]["time_s"]]
    assert resumed
    assert all(result["tracked"] and not result["interrupted"] for result in resumed)
