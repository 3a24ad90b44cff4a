"""The rendered building and real servers, for the tests that need them."""

import os

import pytest

from support.programs import Server, run_wayfix
from support.recordings import Recording

# Nothing here may reach another machine, or take settings from this one.
for name in [name for name in os.environ if name.startswith(("WAYFIX_", "ROS_", "PG"))]:
    if not name.startswith("WAYFIX_TEST_"):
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
def archive(tmp_path_factory, building, survey):
    """A trained map of the survey, with the building's topology and no landmarks."""
    folder = tmp_path_factory.mktemp("archive")
    with Server(folder) as trainer:
        trainer.run("train", "site", survey.folder, "--topology", building / "topology.yaml")
        trainer.run("maps", "export", "site", folder / "site.wayfix")
    return folder / "site.wayfix"


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts servers with the options given, and ends them after the test."""
    servers = []

    def start(*options, **keywords):
        servers.append(Server(tmp_path_factory.mktemp("server"), *options, **keywords))
        return servers[-1].start()

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def site(start_server, archive):
    """A server of the test's own, with the archive as the map "site"."""
    server = start_server()
    server.run("maps", "import", "site", archive)
    return server
