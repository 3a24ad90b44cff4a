"""Several servers on one PostgreSQL."""

import itertools
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from support.cluster import Postgres, Proxy
from support.programs import Server, run, succeeded, wait_until
from support.streams import LEARN, RawStream, channel_to, frame_of
from wayfix.v1 import map_service_pb2 as maps
from wayfix.v1.map_service_pb2_grpc import MapServiceStub
from wayfix.v1.result_pb2 import STATUS_LOCALIZED, LandmarkReport, Learning

CONNECTIONS = 8  # Of each server.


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


def await_every(robots, outcome, timeout_s=120):
    """Waits until each robot has been localized afresh, with that outcome of learning."""
    for robot, seen in [(robot, len(robot.results)) for robot in robots]:
        wait_until(
            lambda robot=robot, seen=seen: any(
                (result.status, result.learning.outcome) == (STATUS_LOCALIZED, outcome)
                for result in robot.results[seen + 3 :]
            ),
            timeout_s,
        )


def park(robots):
    for robot in robots:
        robot.parked.set()
    for robot in robots:
        robot.join()


def is_reachable(server):
    return server.metrics()["wayfix_change_log_reachable"] == 1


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
        park(robots)

    reported = [mark for robot in robots for result in robot.results for mark in result.landmarks]
    added = [mark.id for mark in reported if mark.event == LandmarkReport.EVENT_ADDED]
    assert len(added) == len(set(added)) > 20
    assert {str(mark.id) for mark in reported} <= servers[0].landmarks("--all").keys()
    assert len({exported(server) for server in servers}) == 1
    for server in servers:
        assert database.password not in server.log.read_text()
        assert database.password not in Path(f"/proc/{server.process.pid}/cmdline").read_text()


def test_without_its_standby_learning_pauses_and_backends_stay_bounded(
    pair, database, survey, drive
):
    busy, idle = pair
    robots = [Robot(busy, f"robot-{i}", (survey, drive)[i % 2], 11 * i) for i in range(5)]
    await_every(robots, Learning.OUTCOME_COMMITTED)

    database.require_standbys("ANY 1 (standby_a, standby_b)")
    await_every(robots, Learning.OUTCOME_PAUSED, timeout_s=30)
    paused_from = [len(robot.results) for robot in robots]
    assert not is_reachable(busy)
    assert "commit overdue" in busy.log.read_text()
    wait_until(lambda: not is_reachable(idle))

    # Each query that times out is replaced by another, on a new connection.
    seen = set()

    def count_backends_seen():
        ours = "SELECT pid FROM pg_stat_activity WHERE application_name = 'wayfix'"
        backends = database.query(ours).split()
        assert len(backends) <= len(pair) * (CONNECTIONS + 1)  # One may be replacing another.
        seen.update(backends)
        return len(seen)

    at_first = count_backends_seen()
    wait_until(lambda: count_backends_seen() >= at_first + 8)
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    assert (
        int(database.query(waiting)) <= 2 * len(pair) + 1
    )  # Barriers, trims and the map's commit.
    assert "synchronous standbys" in idle.log.read_text()
    for robot, start in zip(robots, paused_from, strict=True):
        later = robot.results[start:]
        assert {result.learning.outcome for result in later} == {Learning.OUTCOME_PAUSED}
        assert len(later) > 5

    idle.crash_and_restart()
    assert not is_reachable(idle)
    database.require_standbys("")
    await_every(robots, Learning.OUTCOME_COMMITTED)
    wait_until(lambda: is_reachable(busy) and is_reachable(idle))
    park(robots)


def test_a_frozen_database_pauses_learning_before_its_queries_time_out(pair, database, survey):
    with RawStream(channel_to(pair[0]), landmarks=LEARN) as stream:
        results = (stream.ask(frame_of(survey, i)) for i in itertools.cycle(range(25)))
        assert next(results).learning.outcome == Learning.OUTCOME_COMMITTED
        with database.frozen():
            first = next(r for r in results if r.learning.outcome == Learning.OUTCOME_PAUSED)
            assert "has not finished a commit" in first.learning.reason
            assert next(results).timing.commit_ms == 0
            assert not is_reachable(pair[0])
        wait_until(lambda: next(results).learning.outcome == Learning.OUTCOME_COMMITTED)


@pytest.mark.parametrize("standby_is_behind", [False, True])
def test_a_promoted_standby_has_all_that_was_reported(
    standby_is_behind, database, start_server, archive, survey, drive
):
    with Postgres(primary=database) as standby:
        database.require_standbys("ANY 1 (walreceiver)")
        url = f"{database.url.removesuffix('/postgres')},127.0.0.1:{standby.port}/postgres"
        servers = [start_server("--cluster", url, "--workers", 1) for _ in range(2)]
        servers[0].run("maps", "import", "site", archive)
        servers[1].summary()
        robots = [
            Robot(servers[i % 2], f"robot-{i}", (survey, drive)[i % 2], 11 * i) for i in range(4)
        ]
        await_every(robots, Learning.OUTCOME_COMMITTED)

        if standby_is_behind:
            # A commit whose wait is cancelled succeeds on the primary, and can be read there.
            standby.crash()
            cut = [len(robot.results) for robot in robots]
            cancel = (
                "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
            )
            head = "SELECT max(version) FROM wayfix.heads"
            replicated = database.query(head)
            while any(
                len(robot.results) < seen + 10 for robot, seen in zip(robots, cut, strict=True)
            ):
                database.query(cancel)
                time.sleep(0.05)
            assert int(database.query(head)) > int(replicated)
            assert {robot.results[-1].learning.outcome for robot in robots} == {
                Learning.OUTCOME_PAUSED
            }
            shown = [server.landmarks("--all").keys() for server in servers]

        database.crash()
        if standby_is_behind:
            standby.start()
        standby.promote()
        if standby_is_behind:
            park(robots)
            kept = start_server("--cluster", url).landmarks("--all").keys()
            assert all(ids <= kept for ids in shown)
            robots.append(Robot(servers[0], "late", survey, 0))
        await_every([robot for robot in robots if robot.is_alive()], Learning.OUTCOME_COMMITTED)
        park(robots)

        newcomer = start_server("--cluster", url)
        marks = [mark for robot in robots for result in robot.results for mark in result.landmarks]
        added = [mark.id for mark in marks if mark.event == LandmarkReport.EVENT_ADDED]
        assert len(added) == len(set(added)) > 0
        assert {str(mark.id) for mark in marks} <= newcomer.landmarks("--all").keys()
        wait_until(lambda: all(is_reachable(server) for server in servers))
        assert len({exported(server) for server in [*servers, newcomer]}) == 1


def test_a_role_needs_only_to_own_the_schema(database, start_server, archive):
    database.query(f"CREATE ROLE tenant LOGIN PASSWORD '{database.password}'")
    database.query("CREATE SCHEMA wayfix AUTHORIZATION tenant")
    url = database.url.replace("//wayfix:", "//tenant:")
    start_server("--cluster", url).run("maps", "import", "site", archive)
    assert start_server("--cluster", url).summary()["model_version"] == "1"


def test_train_blames_an_absent_database_and_outlasts_its_restart(database, start_server, archive):
    server = start_server("--cluster", database.url)
    server.run("maps", "import", "site", archive)
    with ThreadPoolExecutor() as pool:
        # The lock holds the training at its first commit, so that the crash cannot miss it.
        pool.submit(
            database.query, "BEGIN; LOCK wayfix.changes IN SHARE MODE; SELECT pg_sleep(120)"
        )
        wait_until(
            lambda: database.query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
        )
        training = pool.submit(server.attempt, "train", "site", "--from-scratch")
        wait_until(lambda: server.summary().get("training"))
        database.crash()
        wait_until(lambda: "training failed" in server.log.read_text())
        refusal = server.refusal("train", "site")
        database.start()
        assert "PostgreSQL is away" in refusal
        assert "no answer from" not in refusal and "TLS" not in refusal
        assert "Trained model 2" in succeeded(training.result())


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
    wait_until(lambda: not is_reachable(pair[1]))
    assert "the copy of another database" in refusal(pair[1], "--cluster", database.url)

    (pair[1].data / "CLUSTER").unlink()
    with Server(pair[1].data.parent) as rescued:
        assert rescued.summary()["model_version"] == "1"
