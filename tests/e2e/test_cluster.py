"""Several servers on one PostgreSQL."""

import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from support.cluster import Postgres, Proxy
from support.programs import Server, run, wait_until
from support.streams import LEARN, RawStream, channel_to, frame_of
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, LandmarkReport, Learning


@pytest.fixture
def database():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def pair(database, start_server, archive):
    servers = [
        start_server("--cluster", database.url, "--cluster-log-seconds", 1) for _ in range(2)
    ]
    servers[0].run("maps", "import", "site", archive)
    assert servers[1].summary()["model_version"] == "1"
    return servers


def exported(server):
    chunks = MapServiceStub(channel_to(server)).ExportMap(maps.MapRequest(map="site"))
    return b"".join(chunk.data for chunk in chunks)


class Robot(threading.Thread):
    """Learns lap after lap, reconnecting whenever it is cut off."""

    def __init__(self, endpoint, name, recording, first_frame):
        super().__init__(name=name, daemon=True)
        self._endpoint = endpoint
        self._frames = (
            frame_of(recording, i % len(recording.paths)) for i in itertools.count(first_frame)
        )
        self.results = []
        self.parked = threading.Event()
        self.start()

    def run(self):
        while not self.parked.wait(0.1):
            metadata = [("x-robot-id", self.name)]
            try:
                with RawStream(
                    channel_to(self._endpoint), metadata=metadata, robot=self.name, landmarks=LEARN
                ) as stream:
                    while not self.parked.wait(0.05):
                        self.results.append(stream.ask(next(self._frames)))
            except grpc.RpcError:
                continue


def await_every(robots, outcome):
    """Waits until each robot has been localized afresh, with that outcome of learning."""
    for robot, seen in [(robot, len(robot.results)) for robot in robots]:
        wait_until(
            lambda robot=robot, seen=seen: any(
                (result.status, result.learning.outcome) == (STATUS_LOCALIZED, outcome)
                for result in robot.results[seen + 3 :]
            )
        )


def test_a_fleet_learns_through_a_dead_server_a_restart_of_postgres_and_an_empty_server(
    database, start_server, archive, survey, drive
):
    servers = [start_server("--cluster", database.url, "--workers", 1) for _ in range(3)]
    with Proxy(servers) as proxy:
        proxy.run("maps", "import", "site", archive)
        robots = [Robot(proxy, f"robot-{i}", (survey, drive)[i % 2], 11 * i) for i in range(5)]
        await_every(robots, Learning.OUTCOME_COMMITTED)

        busiest = max(servers, key=lambda server: server.summary().get("streams", 0))
        busiest.kill()
        await_every(robots, Learning.OUTCOME_COMMITTED)
        busiest.start()

        database.crash()
        await_every(robots, Learning.OUTCOME_PAUSED)
        assert all(server.is_ready() for server in servers)
        assert "PostgreSQL is away" in robots[0].results[-1].learning.reason
        database.start()
        await_every(robots, Learning.OUTCOME_COMMITTED)

        replaced = max(servers, key=lambda server: server.summary().get("streams", 0))
        replaced.kill()
        shutil.rmtree(replaced.data)
        replaced.start()
        await_every(robots, Learning.OUTCOME_COMMITTED)
        for robot in robots:
            robot.parked.set()
            robot.join()

    reported = [mark for robot in robots for result in robot.results for mark in result.landmarks]
    added = [mark.id for mark in reported if mark.event == LandmarkReport.EVENT_ADDED]
    assert len(added) == len(set(added)) > 20
    assert {str(mark.id) for mark in reported} <= servers[0].landmarks("--all").keys()
    assert len({exported(server) for server in servers}) == 1
    for server in servers:
        assert database.password not in server.log.read_text()
        assert database.password not in Path(f"/proc/{server.process.pid}/cmdline").read_text()


def test_a_thing_seen_through_two_servers_at_once_is_added_once(pair, site, survey):
    def learn(server, together):
        with RawStream(channel_to(server), landmarks=LEARN) as stream:
            results = []
            for i in range(25):
                together.wait()
                results.append(stream.ask(frame_of(survey, i)))
        assert {result.learning.outcome for result in results} == {Learning.OUTCOME_COMMITTED}
        return {mark.id for result in results for mark in result.landmarks}

    alone = learn(site, threading.Barrier(1))
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(learn, pair, [threading.Barrier(2)] * 2)
    stored = pair[0].landmarks()
    assert stored == pair[1].landmarks()
    assert len(stored) <= 1.2 * len(alone)
    assert len(first & second) >= 0.8 * len(stored)
    assert all(stored[str(id)]["sightings"] >= 1 for id in first & second if str(id) in stored)


def test_one_server_trains_all_swap_and_another_can_take_over(pair, survey):
    first, second = pair
    request = maps.TrainRequest(map="site", tune=True, from_scratch=True)
    training = MapServiceStub(channel_to(first)).Train(request)
    next(training)
    assert "already training" in second.refusal("train", "site")
    first.kill()
    wait_until(lambda: second.attempt("train", "site").returncode == 0)

    with RawStream(channel_to(first.start())) as stream:
        assert stream.started.model_version == 2
        second.run("maps", "rollback", "site")
        wait_until(lambda: stream.ask(frame_of(survey, 3)).model_version == 1)
        second.run("maps", "delete", "site", "--yes")
        with pytest.raises(grpc.RpcError, match="has been deleted"):
            stream.receive()


def test_a_server_that_missed_the_trimmed_log_catches_up_before_it_is_ready(pair, database, survey):
    present, absent = pair
    present.run("localize", "site", survey.folder, "--landmarks", "learn")
    learned = absent.landmarks()
    absent.stop()
    present.run("landmarks", "delete", "site", *list(learned)[:5], "--yes")
    present.run("maps", "rename", "site", survey.places[0], "dock")
    deletions = "SELECT count(*) FROM wayfix.records WHERE value IS NULL AND map > 0"
    wait_until(lambda: database.query(deletions) == "0")

    database.crash()
    absent.launch()
    wait_until(lambda: "waiting for the cluster" in absent.log.read_text())
    assert not absent.is_ready()
    database.start()
    wait_until(absent.is_ready)
    assert len(absent.landmarks()) == len(learned) - 5
    assert exported(absent) == exported(present)


def test_a_folder_belongs_to_one_cluster_or_to_none(pair, site, database, tmp_path):
    def refusal(server, *options):
        server.stop()
        ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        outcome = run("wayfix-server", "--data", server.data, *ports, *options)
        assert outcome.returncode == 1
        return outcome.stderr

    assert "holds a single server's maps" in refusal(site, "--cluster", database.url)
    assert "is a cluster's copy" in refusal(pair[0])
    database.query("DROP SCHEMA wayfix CASCADE")
    wait_until(lambda: not pair[1].metrics()["wayfix_change_log_reachable"])
    assert "the copy of another database" in refusal(pair[1], "--cluster", database.url)

    (pair[1].data / "CLUSTER").unlink()
    with Server(pair[1].data.parent) as rescued:
        assert rescued.summary()["model_version"] == "1"
