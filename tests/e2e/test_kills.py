"""SIGKILL at seeded moments. WAYFIX_TEST_KILLS says how many; `./dev kills` makes it 200."""

import json
import os
import random
import time

import pytest

from support.programs import run, succeeded

KILLS = int(os.environ.get("WAYFIX_TEST_KILLS", "8"))
WORKLOADS = ["learning", "training", "importing", "deleting"]


def contents(site):
    """Each map's totals. A map that is half there would show other ones."""
    keys = ("places", "views", "landmarks", "model_version", "problem")
    return {m["name"]: tuple(m.get(key) for key in keys) for m in site.json("maps", "list")}


@pytest.mark.parametrize("workload", WORKLOADS)
def test_what_was_reported_survives_and_a_map_is_wholly_old_or_new(workload, site, archive, drive):
    command = {
        "learning": ["localize", "site", drive.folder, "--landmarks", "learn", "--json"],
        "training": ["train", "site", drive.folder],
        "importing": ["maps", "import", "copy", archive],
        "deleting": ["maps", "delete", "site", "--yes"],
    }[workload]

    def reset():
        if "copy" in contents(site):
            site.run("maps", "delete", "copy", "--yes")
        site.run("maps", "import", "site", archive, "--replace")

    old = contents(site)
    began = time.monotonic()
    site.run(*command)
    duration_s = time.monotonic() - began
    new = contents(site)
    # `train` adds its views in one step and swaps the model in another.
    uploaded = {name: (*new[name][:3], *old[name][3:]) for name in old.keys() & new.keys()}

    moments = random.Random(workload)
    for _ in range(KILLS // len(WORKLOADS)):
        reset()
        client = site.spawn(*command)
        time.sleep(moments.uniform(0.1, 1.2) * duration_s)
        site.kill()
        time.sleep(0.1)
        client.kill()
        output = client.communicate()[0]
        assert "DAMAGED" not in succeeded(run("wayfix-server", "check", "--data", site.data))
        site.start()

        if workload == "learning":
            results = [json.loads(line) for line in output.splitlines() if line.endswith("}")]
            reported = {mark["id"] for r in results for mark in r.get("landmarks", [])}
            assert reported <= site.landmarks("--all").keys()
        elif client.returncode == 0:
            assert contents(site) == new
        else:
            assert contents(site) in (
                [old, uploaded, new] if workload == "training" else [old, new]
            )
