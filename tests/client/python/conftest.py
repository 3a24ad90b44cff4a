"""A real server with a map of the rendered building, shared by the tests that need one."""

import os

import pytest
from support import Recording, Server, run_wayfix

import wayfix

# Nothing here may reach another machine, or take settings from this one.
for name in [name for name in os.environ if name.startswith(("WAYFIX_", "ROS_"))]:
    if name != "WAYFIX_TEST_VENV":
        del os.environ[name]
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)


@pytest.fixture(scope="session")
def building(tmp_path_factory):
    folder = tmp_path_factory.mktemp("building")
    run_wayfix("simulate", folder, "--places", 4)
    return folder


@pytest.fixture(scope="session")
def survey(building):
    return Recording(building / "pass-1")


@pytest.fixture(scope="session")
def drive(building):
    return Recording(building / "pass-2")


@pytest.fixture(scope="session")
def server(tmp_path_factory, survey):
    with Server(tmp_path_factory.mktemp("server")) as running:
        with wayfix.Client(running.address) as client:
            client.add_views("site", survey.views(), recording="survey", camera=survey.camera)
            client.train("site")
        yield running


@pytest.fixture
def client(server):
    with wayfix.Client(server.address) as connected:
        yield connected
