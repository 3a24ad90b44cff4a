"""What earlier releases stored, and what they make of this one's data."""

import contextlib
import json
import lzma
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest

import wayfix
from support.cluster import Postgres
from support.landmarks import positions, shift
from support.programs import Server, wait_until
from wayfix.v1 import map_service_pb2 as maps

SAMPLES = Path(__file__).parent / "format-1"
EXPECTED = json.loads((SAMPLES / "contents.json").read_text())


@contextlib.contextmanager
def cluster_of_format_1():
    with Postgres() as database:
        database.restore(lzma.decompress((SAMPLES / "cluster.sql.xz").read_bytes()))
        yield database


@pytest.fixture(params=["folder", "archive", "cluster"])
def sample(request, tmp_path):
    """A server with the map "sample", which format 1 stored."""
    with contextlib.ExitStack() as stack:
        options = []
        if request.param == "folder":
            with tarfile.open(SAMPLES / "data.tar.xz") as packed:
                packed.extractall(tmp_path)
        elif request.param == "cluster":
            options = ["--cluster", stack.enter_context(cluster_of_format_1()).url]
        server = stack.enter_context(Server(tmp_path, *options))
        if request.param == "archive":
            server.run("maps", "import", "sample", SAMPLES / "sample.wayfix")
        yield server


def test_the_stored_sample_of_format_1_opens_whole(sample):
    shown = sample.json("maps", "show", "sample")[0]
    assert shown["topology"] == EXPECTED["topology"]
    passes = [{key: each[key] for key in ("id", "recording", "views")} for each in shown["passes"]]
    assert passes == EXPECTED["passes"]
    landmarks = sample.landmarks("--all", map="sample")
    for mark in landmarks.values():
        name, condition, persistence = map(mark.pop, ("name", "condition", "persistence"))
        active = mark["state"] == "STATE_ACTIVE"
        assert (name, condition == "CONDITION_PRESENT", persistence > 0) == ("", active, active)
    assert landmarks == EXPECTED["landmarks"]
    assert (sample.data / "FORMAT").read_text() == "2\n"

    # A model of an older kind is trained again, unasked.
    def answer():
        result = sample.json("localize", "sample", SAMPLES / "query")[0]
        return result["status"] != "STATUS_NO_MODEL" and result

    result = wait_until(answer)
    assert result["place"] == EXPECTED["place"]
    assert result["landmarks"]


def test_landmarks_of_format_1_follow_a_corrected_survey(sample):
    before = positions(sample, "sample")
    assert len(before) == 13
    with wayfix.Client(sample.address) as client:
        # The files that were first sent are gone, so the stored pictures take over as the survey.
        views = client.maps.ListViews(maps.ListViewsRequest(map="sample")).views
        requests = [maps.GetViewImageRequest(map="sample", view_id=view.id) for view in views]
        images = [client.maps.GetViewImage(request).data for request in requests]

        def send(new_from_old):
            poses = [new_from_old @ wayfix.pose_matrix(view.map_from_camera) for view in views]
            places = [view.place for view in views]
            client.add_views("sample", map(wayfix.View, images, places, poses), recording="again")

        send(shift(0))
        sample.run("maps", "remove", "sample", "--recording", "walk", "--yes")
        send(shift(1))
    after = positions(sample, "sample")
    assert after.keys() == before.keys()
    for id, position in before.items():
        assert after[id] == pytest.approx(position + np.array([1, 0, 0])), id


def test_a_server_of_format_1_cannot_follow_an_upgraded_cluster(tmp_path):
    # What such a server asks as it starts, and before it applies any change.
    queries = [
        "SELECT id, format FROM wayfix.cluster",
        "SELECT id, map FROM wayfix.cluster LEFT JOIN wayfix.heads ON version > 0",
    ]
    with cluster_of_format_1() as database:
        assert all(database.query(query) for query in queries)
        with Server(tmp_path, "--cluster", database.url):
            for query in queries:
                with pytest.raises(subprocess.CalledProcessError) as refusal:
                    database.query(query)
                assert "the cluster has format 2" in refusal.value.stderr


def test_a_running_server_stops_writing_to_a_cluster_of_a_later_format(tmp_path):
    with Postgres() as database, Server(tmp_path, "--cluster", database.url) as server:
        database.query("UPDATE wayfix.identity SET format = 3")
        wait_until(lambda: "the cluster has format 3" in server.log.read_text())
        assert "use a newer release" in server.refusal("maps", "create", "site")
