"""TLS, tokens and origins, on loopback."""

import base64
import re
import ssl
import urllib.error
from types import SimpleNamespace

import grpc
import pytest
from google.protobuf import message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from support.programs import ROOT, run, succeeded, wait_until
from support.streams import LEARN, RawStream, channel_to, ending_of, frame_of
from wayfix.v1 import localization_service_pb2, map_service_pb2

# Every other call is an admin's.
READING_CALLS = {"Localize", "LocalizeFrame", "ListMaps", "DescribeMap", "WatchTraining"}
READING_CALLS |= {"ListViews", "GetViewImage", "ListStructure", "ListLandmarks", "GetLandmark"}
DENIED, UNKNOWN = grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.UNAUTHENTICATED


def access(*arguments):
    return succeeded(run("wayfix-server", "access", *arguments))


@pytest.fixture
def keys(tmp_path):
    folder = tmp_path / "access"
    tokens = dict(map(str.split, access("init", folder, "--host", "wayfix.test").splitlines()))
    tokens["outsider"] = access(
        "grant", folder, "outsider", "--role", "admin", "--map", "other"
    ).strip()
    tokens |= {"nobody": "", "guesser": "wayfix_" + "0" * 64}
    env = {"WAYFIX_CA_FILE": str(folder / "ca.crt"), "WAYFIX_TOKEN": tokens["admin"]}
    return SimpleNamespace(folder=folder, tokens=tokens, env=env)


@pytest.fixture
def secured(start_server, keys, archive):
    server = start_server("--access", keys.folder, env=keys.env)
    server.run("maps", "import", "site", archive)
    yield server
    written = server.log.read_text() + (keys.folder / "tokens.yaml").read_text()
    assert "wayfix_" not in written


def tls_channel(server, keys):
    credentials = grpc.ssl_channel_credentials((keys.folder / "ca.crt").read_bytes())
    return grpc.secure_channel(server.address, credentials, [("grpc.enable_http_proxy", 0)])


def bearing(token):
    return [("authorization", f"Bearer {token}")] if token else []


def call(channel, method, token):
    """Calls any method about the map "site", and returns the code that it ends with."""
    request = message_factory.GetMessageClass(method.input_type)()
    named = request.start if method.client_streaming else request
    if hasattr(named, "map"):
        named.map = "site"
    path = f"/{method.containing_service.full_name}/{method.name}"
    responses = channel.stream_stream(path)(
        iter([request.SerializeToString()]), metadata=bearing(token)
    )
    return ending_of(responses)[0]


def http_code(server, *arguments, **keywords):
    try:
        server.fetch(*arguments, **keywords)
    except urllib.error.HTTPError as error:
        return error.code
    return 200


def test_every_rpc_asks_for_its_role_and_its_map(secured, keys):
    channel = tls_channel(secured, keys)
    methods = [
        method
        for module in (localization_service_pb2, map_service_pb2)
        for service in module.DESCRIPTOR.services_by_name.values()
        for method in service.methods
    ]
    assert len(methods) >= 24
    for method in sorted(methods, key=lambda method: method.name == "DeleteMap"):
        unless_reading = None if method.name in READING_CALLS else DENIED
        for who, refusal in {
            "nobody": UNKNOWN,
            "guesser": UNKNOWN,
            "outsider": None if method.name == "ListMaps" else DENIED,
            "viewer": unless_reading,
            "robot": unless_reading,
            "admin": None,
        }.items():
            code = call(channel, method, keys.tokens[who])
            assert (code if code in (DENIED, UNKNOWN) else None) == refusal, (method.name, who)


def test_only_a_learner_learns_and_a_token_lists_only_its_maps(secured, keys):
    def open_stream(who, start):
        channel = tls_channel(secured, keys)
        return ending_of(
            lambda: RawStream(channel, metadata=bearing(keys.tokens[who]), **start).close()
        )

    for start in ({"landmarks": LEARN}, {"refresh": True}):
        assert open_stream("viewer", start)[0] == DENIED
        assert open_stream("robot", start)[0] == grpc.StatusCode.OK
    secured.env["WAYFIX_TOKEN"] = keys.tokens["outsider"]
    assert secured.json("maps", "list") == []
    assert secured.fetch("/api/maps") == b"[]"


def test_every_http_path_asks_for_a_token_and_its_map(secured, keys, survey):
    source = (ROOT / "server/http/http_server.cc").read_text()
    paths = re.findall(r'(Get|Post|file)\(\s*"(/[^"]*)"', source)
    assert len(paths) >= 16
    for verb, path in paths:
        names_maps = path == "/metrics" or (path.startswith("/api/") and path != "/api/maps")
        expected = {"nobody": 401, "guesser": 401, "outsider": 403 if names_maps else 200}
        body = survey.paths[0].read_bytes()[:600] if verb == "Post" else None
        for who, token in keys.tokens.items():
            code = http_code(secured, f"{path}?map=site&id=1", body, dict(bearing(token)))
            assert code == (200 if path == "/readyz" else expected.get(who, 200)), (path, who)
    typed = base64.b64encode(f"anyone:{keys.tokens['viewer']}".encode()).decode()
    assert http_code(secured, "/", headers={"Authorization": f"Basic {typed}"}) == 200


def test_health_is_open_and_reflection_is_not(secured, keys):
    channel = tls_channel(secured, keys)
    health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING
    with pytest.raises(grpc.RpcError):
        ProtoReflectionDescriptorDatabase(channel).get_services()
    assert secured.metrics()["wayfix_certificate_expiry_timestamp_seconds"] > 1.7e9


def test_revoking_a_token_ends_its_open_stream_without_a_restart(secured, keys, survey):
    with RawStream(tls_channel(secured, keys), metadata=bearing(keys.tokens["robot"])) as stream:
        assert stream.ask(frame_of(survey, 0)).votes
        access("revoke", keys.folder, "robot")
        wait_until(lambda: ending_of(lambda: stream.ask(frame_of(survey, 0)))[0] == UNKNOWN)
    assert secured.summary()["name"] == "site"

    grants = keys.folder / "tokens.yaml"
    grants.write_text(grants.read_text().replace("maps:", "map:"))
    wait_until(lambda: secured.attempt("maps", "list").returncode == 1)


def test_mutual_tls_wants_a_certificate_from_the_sites_authority(start_server, keys, tmp_path):
    server = start_server("--access", keys.folder, "--mutual-tls", env=keys.env)
    assert http_code(server, "/metrics") == 403
    assert "no answer" in server.refusal("maps", "list")
    access("init", tmp_path / "elsewhere", "--host", "wayfix.test")
    for authority, name in ((tmp_path / "elsewhere", "stranger"), (keys.folder, "cart")):
        access("certify", authority, tmp_path / name)
        files = [str(tmp_path / f"{name}.{kind}") for kind in ("crt", "key")]
        server.env |= dict(zip(("WAYFIX_CERT_FILE", "WAYFIX_KEY_FILE"), files, strict=True))
        assert (server.attempt("maps", "list").returncode == 0) == (name == "cart")
    tls = ssl.create_default_context(cafile=keys.env["WAYFIX_CA_FILE"])
    tls.load_cert_chain(*files)
    assert http_code(server, "/metrics", tls=tls) == 200


def test_behind_a_proxy_tokens_are_still_needed(start_server, keys):
    server = start_server("--access", keys.folder, "--behind-tls-proxy")
    assert "needs a token" in server.refusal("maps", "list")
    with pytest.raises(grpc.RpcError):
        ProtoReflectionDescriptorDatabase(channel_to(server)).get_services()
    server.env["WAYFIX_TOKEN"] = keys.tokens["viewer"]
    assert server.json("maps", "list") == []


def test_renewing_the_certificate_keeps_the_authority_and_the_tokens(secured, keys):
    before = (keys.folder / "tls.crt").read_text()
    assert access("init", keys.folder, "--host", "10.0.0.7") == ""
    assert (keys.folder / "tls.crt").read_text() != before
    secured.crash_and_restart()
    assert secured.summary()["name"] == "site"


@pytest.mark.parametrize("port", ["--listen", "--http"])
def test_off_loopback_the_server_wants_access_control_and_says_how(port, tmp_path):
    outcome = run("wayfix-server", "--data", tmp_path / "data", port, "0.0.0.0:0")
    assert outcome.returncode == 1
    assert "wayfix-server access init" in outcome.stderr
    assert not (tmp_path / "data").exists()


def test_another_sites_page_gets_nothing_from_a_loopback_server(site):
    for headers in (
        {"Host": f"rebound.test:{site.http_port}"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert http_code(site, "/api/view?map=site&id=1", headers=headers) == 403
        assert http_code(site, "/api/localize?map=site", b"x", headers) == 403
    assert http_code(site, "/api/maps", headers={"Origin": site.url}) == 200


def test_a_stream_needs_a_token_for_every_map_that_it_names(secured, keys):
    secured.run("maps", "create", "other")
    channel = tls_channel(secured, keys)

    def code(**start):
        request = localization_service_pb2.LocalizeRequest(start=start).SerializeToString()
        localize = channel.stream_stream("/wayfix.v1.LocalizationService/Localize")
        return ending_of(localize(iter([request]), metadata=bearing(keys.tokens["outsider"])))[0]

    assert code(map="other") == grpc.StatusCode.OK
    assert code(map="other", also_maps=["site"]) == DENIED
