"""The files of deploy/ and docker-compose.yml, as far as they can be tried without containers."""

import os
import shutil
import subprocess
from contextlib import suppress

import grpc
import kubernetes_validate
import pytest
from google.protobuf.empty_pb2 import Empty
from ruamel.yaml import YAML

import wayfix
from support.programs import PROGRAMS, ROOT, Endpoint, run, wait_until
from support.recordings import read_yaml

DEPLOY = ROOT / "deploy"
SERVICES = read_yaml(ROOT / "docker-compose.yml")["services"]
MANIFESTS = {
    manifest["kind"]: manifest
    for name in read_yaml(DEPLOY / "kubernetes/kustomization.yaml")["resources"]
    for manifest in YAML(typ="safe").load_all(DEPLOY / "kubernetes" / name)
}


def set_up(folder, *arguments):
    path = f"{PROGRAMS}:{os.environ['PATH']}"
    subprocess.run([DEPLOY / "compose/setup", folder, *arguments], env={"PATH": path}, check=True)


@pytest.fixture
def secrets(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("the script gives files to other users, which takes root")
    set_up(tmp_path, "single", "wayfix.test")
    set_up(tmp_path, "cluster")
    return tmp_path


def test_each_secret_is_for_its_container_alone(secrets):
    files = {str(path.relative_to(secrets)): path.stat() for path in secrets.rglob("*")}
    owners = {name: stat.st_uid for name, stat in files.items() if stat.st_mode & 0o077 == 0}
    server = MANIFESTS["Deployment"]["spec"]["template"]["spec"]["securityContext"]["runAsUser"]

    assert f"USER {server}:" in (DEPLOY / "image/Dockerfile").read_text()
    assert owners == {
        "access/ca.key": 0,
        "access/tls.key": server,
        "client/admin.token": 0,
        "client/grafana.password": int(SERVICES["grafana"]["user"]),
        "client/robot.token": 0,
        "client/viewer.token": 0,
        "pgpass": server,
        "postgres.password": 0,
        "prometheus.token": int(SERVICES["prometheus"]["user"]),
        "proxy.pem": int(SERVICES["haproxy"]["user"]),
    }


def test_a_second_start_changes_only_the_certificate(secrets):
    before = {path: path.read_text() for path in secrets.rglob("*") if path.is_file()}

    set_up(secrets, "single")
    set_up(secrets, "cluster")

    changed = {path.name for path, text in before.items() if path.read_text() != text}
    assert changed == {"tls.crt", "tls.key", "proxy.pem"}


def test_proxy_with_tls_keeps_robots_in_place_and_passes_over_a_dead_server(secrets, start_server):
    env = {
        "WAYFIX_CA_FILE": str(secrets / "client/ca.crt"),
        "WAYFIX_TOKEN_FILE": str(secrets / "client/admin.token"),
    }
    servers = [start_server("--access", secrets / "access", env=env) for _ in range(3)]
    proxy = Endpoint(env)
    words = {
        name: SERVICES["haproxy"]["environment"][name].replace("/site", str(secrets))
        for name in ("PROXY_BIND", "SERVER_TRANSPORT")
    }
    words["PROXY_BIND"] = words["PROXY_BIND"].replace(":50051", proxy.address)
    for number, server in enumerate(servers, 1):
        words |= {f"SERVER_{number}": server.address, f"CHECK_PORT_{number}": str(server.http_port)}
        server.run("maps", "create", number)  # They share nothing, so this tells them apart.
    token = (secrets / "client/admin.token").read_text().strip()
    client = wayfix.Client(proxy.address, token=token, ca_file=secrets / "ca.crt")

    def placement():
        """The server of each of thirty robots, or nothing while a call fails."""
        with suppress(grpc.RpcError):
            robots = ([*client.metadata, ("x-robot-id", f"cart-{i}")] for i in range(30))
            return [client.maps.ListMaps(Empty(), metadata=each).maps[0].name for each in robots]
        return []

    def settled_on(numbers):
        first = placement()
        return set(first) == numbers and placement() == first and first

    haproxy = subprocess.Popen(
        ["/usr/sbin/haproxy", "-f", DEPLOY / "haproxy/haproxy.cfg"], env=words
    )
    try:
        wait_until(lambda: proxy.attempt("maps", "list").returncode == 0)
        stranger = run("wayfix", "maps", "list", env=proxy.env | {"WAYFIX_TOKEN_FILE": ""})
        before = wait_until(lambda: settled_on({"1", "2", "3"}))
        servers[0].kill()
        after = wait_until(lambda: settled_on({"2", "3"}))
    finally:
        client.close()
        haproxy.kill()
        haproxy.wait()

    assert {old for old, new in zip(before, after, strict=True) if old != new} == {"1"}
    assert "needs a token" in stranger.stderr


def test_compose_publishes_only_ports_that_ask_for_a_secret():
    published = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}

    assert published.keys() == {"server", "haproxy", "grafana"}
    assert all("--access" in SERVICES[name]["command"] for name in SERVICES if "server" in name)
    assert all(port.startswith("127.0.0.1:") for port in published["grafana"])
    assert "GF_SECURITY_ADMIN_PASSWORD__FILE" in SERVICES["grafana"]["environment"]


def test_compose_mounts_files_that_exist():
    sources = {v.split(":")[0] for service in SERVICES.values() for v in service["volumes"]}

    assert [s for s in sources if s.startswith(".") and not (ROOT / s).exists()] == []


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs Compose 2 as docker-compose")
def test_compose_accepts_the_file():
    command = ["docker-compose", "--profile", "cluster", "config", "--services"]

    assert set(subprocess.check_output(command, cwd=ROOT, text=True).split()) == SERVICES.keys()


@pytest.mark.parametrize("kind", MANIFESTS)
def test_manifest_fits_the_kubernetes_schema(kind):
    kubernetes_validate.validate(MANIFESTS[kind], "1.34", strict=True)


def test_service_and_budget_select_the_pods():
    pod = MANIFESTS["Deployment"]["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    image = read_yaml(DEPLOY / "image/server.yaml")
    service = MANIFESTS["Service"]["spec"]

    assert service["selector"] == pod["metadata"]["labels"]
    assert (
        MANIFESTS["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == service["selector"]
    )
    ports = {port["name"]: f"0.0.0.0:{port['containerPort']}" for port in container["ports"]}
    assert [ports[p["targetPort"]] for p in service["ports"]] == [image["listen"], image["http"]]
    assert {m["mountPath"] for m in container["volumeMounts"]} == {image["data"], image["access"]}


def test_health_check_of_the_image_follows_the_server(secrets, start_server):
    options = ["--config", DEPLOY / "image/server.yaml"]
    env = {"WAYFIX_CA_FILE": str(secrets / "ca.crt")}
    server = start_server(*options, "--access", secrets / "access", env=env)
    check = ["wayfix-server", *options, "ready", "--http", f"127.0.0.1:{server.http_port}"]

    assert run(*check).returncode == 0
    server.stop()
    assert run(*check).returncode == 1


def test_debian_configuration_starts_a_server(start_server):
    assert start_server("--config", DEPLOY / "debian/server.yaml").json("maps", "list") == []
