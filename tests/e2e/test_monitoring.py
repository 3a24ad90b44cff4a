"""The metrics, and deploy/'s rules and dashboard against a real Prometheus on loopback."""

import json
import re
import shutil
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from ruamel.yaml import YAML

import wayfix
from support.programs import ROOT, Server, free_port, run, run_wayfix, succeeded, wait_until
from support.recordings import Recording, read_yaml
from support.streams import LEARN, RawStream, channel_to, frame_of
from wayfix.v1.frame_pb2 import Frame, Image
from wayfix.v1.localization_service_pb2 import PACING_LIVE

CONFIGURATION = ROOT / "deploy" / "prometheus"
MANUAL = (ROOT / "docs" / "monitoring.md").read_text()
RULES = [r for group in read_yaml(CONFIGURATION / "alerts.yml")["groups"] for r in group["rules"]]
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/wayfix.json").read_text())
ODD = 'a"} 1\\n\nup{job="wayfix"} 0 # é\\'


def promtool(*arguments, text=None):
    outcome = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr


def names_in(server):
    return set(re.findall(r"^# TYPE (\S+)", server.fetch("/metrics").decode(), re.M))


@contextmanager
def prometheus(folder, server, token):
    """Runs deploy/'s configuration, only faster, and yields a function that asks its API."""
    shutil.copytree(CONFIGURATION, folder)
    (folder / "site/targets").mkdir(parents=True)
    (folder / "site/targets/a.yml").write_text(f'- targets: ["127.0.0.1:{server.http_port}"]')
    (folder / "site/prometheus.token").write_text(token)
    shutil.copy(server.env["WAYFIX_CA_FILE"], folder / "site")
    path = folder / "prometheus.yml"
    promtool("check", "config", path)
    quick = {"global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"}}
    YAML(typ="safe").dump(read_yaml(path) | quick, path)
    address = f"127.0.0.1:{free_port()}"

    def ask(endpoint, **query):
        url = f"http://{address}/api/v1/{endpoint}?{urllib.parse.urlencode(query)}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            return json.load(answer)["data"]

    def is_scraping():
        assert process.poll() is None
        with suppress(OSError):
            return ask("query", query="count_over_time(wayfix_workers[1m]) > 1")["result"]
        return False

    options = [f"--web.listen-address={address}", f"--storage.tsdb.path={folder / 'data'}"]
    process = subprocess.Popen(["prometheus", f"--config.file={path}", *options])
    try:
        wait_until(is_scraping)
        yield ask
    finally:
        process.kill()
        process.wait()


def drive_live(client, map, robot, frames, **options):
    """Sends each frame once the one before it is answered, so that none is skipped."""
    results = []
    with client.live(map, results.append, robot=robot, max_age_s=600, **options) as stream:
        for sent, frame in enumerate(frames):
            stream.submit(frame)
            wait_until(lambda sent=sent: len(results) > sent)


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    run_wayfix("simulate", folder, "--places", 4, "--passes", 1, "--seed", 7, "--range", "none")
    return Recording(folder / "pass-1")


@pytest.fixture(scope="module")
def watched(tmp_path_factory, archive, survey, elsewhere):
    """A server with TLS, scraped while one robot learned and another got lost."""
    folder = tmp_path_factory.mktemp("watched")
    access = folder / "access"
    made = succeeded(run("wayfix-server", "access", "init", access, "--host", "localhost"))
    tokens = dict(map(str.split, made.splitlines()))
    env = {"WAYFIX_CA_FILE": str(access / "ca.crt"), "WAYFIX_TOKEN": tokens["admin"]}
    with Server(folder, "--access", access, env=env) as server:
        server.run("maps", "import", ODD, archive)
        server.run("maps", "rename", ODD, survey.places[-1], ODD)
        with (
            prometheus(folder / "prometheus", server, tokens["viewer"]) as ask,
            wayfix.Client(
                server.address, token=tokens["admin"], ca_file=access / "ca.crt"
            ) as client,
        ):
            frames = [view.frame for view in survey.views()]
            drive_live(client, ODD, ODD, frames, cameras=[survey.camera], landmarks="learn")
            strange = [path.read_bytes() for path in elsewhere.paths]
            drive_live(client, ODD, "astray", strange, landmarks="off")
            wait_until(lambda: ask("query", query="wayfix_lost_robots > 0")["result"])
            yield SimpleNamespace(server=server, ask=ask)


def test_alert_rules_pass_their_own_tests():
    promtool("test", "rules", CONFIGURATION / "alerts_test.yml")


def test_every_alert_is_tested_and_links_to_its_section_of_the_manual():
    names = [rule["alert"] for rule in RULES]
    cases = (CONFIGURATION / "alerts_test.yml").read_text()

    assert re.findall(r"^### (Wayfix\w+)$", MANUAL, re.M) == names
    for name, rule in zip(names, RULES, strict=True):
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{name.lower()}"
        assert name in cases


def test_metrics_follow_the_conventions_and_are_those_of_the_manual(watched):
    promtool("check", "metrics", text=watched.server.fetch("/metrics").decode())

    assert names_in(watched.server) == set(re.findall(r"`((?:wayfix|process)_\w+)`", MANUAL))


def test_every_query_of_the_dashboard_gives_a_number(watched):
    queries = [
        target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())
    ]
    (every_map,) = (v["allValue"] for v in DASHBOARD["templating"]["list"] if v["name"] == "map")

    assert len(queries) > 20
    for query in queries:
        filled = query.replace("$map", every_map).replace("$__rate_interval", "10m")
        values = [row["value"][1] for row in watched.ask("query", query=filled)["result"]]
        assert set(values) - {"NaN"}, query


def test_every_alert_runs_and_selects_series_that_exist(watched):
    for rule in RULES:
        watched.ask("query", query=rule["expr"])
        selectors = re.findall(r"\b(?:wayfix_\w+|up)\b(?:\{.*?\})?", rule["expr"])
        assert selectors
        for selector in selectors:
            assert watched.ask("query", query=selector)["result"], selector


def test_of_the_robots_only_the_lost_one_raises_an_alert(watched):
    query = 'last_over_time(ALERTS{robot!=""}[1h])'
    alerts = wait_until(lambda: watched.ask("query", query=query)["result"])

    raised = {(alert["metric"]["alertname"], alert["metric"]["robot"]) for alert in alerts}
    assert raised == {("WayfixRobotLost", "astray")}


def test_odd_names_stay_text_in_labels(watched):
    (robot,) = watched.ask("query", query='wayfix_robot_info{robot!="astray"}')["result"]

    assert [robot["metric"][label] for label in ("map", "robot", "place")] == [ODD] * 3
    assert [row["value"][1] for row in watched.ask("query", query="up")["result"]] == ["1"]


def test_counts_agree_with_the_results(site, survey):
    with RawStream(channel_to(site), robot="cart", landmarks=LEARN) as stream:
        results = [stream.ask(frame_of(survey, index)) for index in range(12)]
        stream.ask(Frame(image=Image(data=b"no picture")))
        metrics = site.metrics()

    marks = [mark for result in results for mark in result.landmarks]
    added = sum(mark.event == mark.EVENT_ADDED for mark in marks)
    assert added > 0
    assert metrics['wayfix_frames_total{map="site",status="localized"}'] == 12
    assert metrics['wayfix_frames_total{map="site",status="bad_frame"}'] == 1
    assert metrics['wayfix_landmark_events_total{event="added",map="site"}'] == added
    assert metrics['wayfix_map_landmarks{map="site"}'] == len(site.landmarks())
    assert metrics['wayfix_streams{map="site"}'] == 1
    weight = metrics['wayfix_segmentation_weight_total{map="site",segmentation="stereo"}']
    assert weight == pytest.approx(sum(mark.weights.stereo for mark in marks), rel=1e-4)


def test_a_robot_parked_in_an_unknown_place_is_not_lost(site, elsewhere):
    noise = np.random.default_rng(1)
    with RawStream(channel_to(site), robot="parked", pacing=PACING_LIVE) as stream:
        for _ in range(30):
            picture = np.clip(elsewhere.image(20) + noise.normal(0, 3, (240, 320, 3)), 0, 255)
            jpeg = cv2.imencode(".jpg", picture.astype(np.uint8))[1].tobytes()
            result = stream.ask(Frame(image=Image(data=jpeg)))

    assert result.status in (wayfix.Status.STATUS_UNKNOWN_PLACE, wayfix.Status.STATUS_AMBIGUOUS)
    assert site.metrics()['wayfix_robot_lost_frames{map="site",robot="parked"}'] == 1
    assert site.metrics()['wayfix_lost_robots{map="site"}'] == 0


def test_series_stay_bounded_and_leave_with_their_maps(start_server):
    server = start_server()

    def add(names):
        with wayfix.Client(server.address) as client, channel_to(server) as channel:
            for name in map(str, names):
                client.create_map(name)
                with RawStream(channel, name, robot=name, pacing=PACING_LIVE) as stream:
                    stream.ask(Frame(image=Image(data=b"no picture")))
        return server.metrics()

    some, more = add(range(110)), add(range(110, 150))
    server.run("maps", "delete", "0", "--yes")

    assert len(more) == len(some)
    assert sum(series.startswith("wayfix_robot_info") for series in more) == 100
    assert sum(v for series, v in more.items() if series.startswith("wayfix_frames_total")) == 150
    assert (
        'wayfix_frames_total{map="0",status="bad_frame"}' in more.keys() - server.metrics().keys()
    )
