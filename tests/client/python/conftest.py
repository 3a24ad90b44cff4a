import pytest
from bags import ROS
from scripted_server import ScriptedServer

import wayfix
from support.programs import Server
from wayfix.bag.cli import main as wayfix_bag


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


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def convert(tmp_path, out, capsys):
    """Writes messages as a bag, converts it to `out`, and returns what was printed."""

    def run(messages, *options, ros=ROS, storage="SQLITE3"):
        wayfix_bag([str(ros.write_bag(tmp_path, messages, storage)), str(out), *options])
        return capsys.readouterr().out

    return run


@pytest.fixture
def scripted():
    with ScriptedServer() as running:
        yield running
