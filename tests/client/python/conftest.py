import pytest

import wayfix
from support.programs import Server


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
