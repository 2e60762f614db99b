from contextlib import ExitStack

import pytest

from streamreid import Client
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.server import Server
from tests.service.support import PATIENT


@pytest.fixture
def serve(tmp_path):
    """Starts services in this process, on free ports, all with the test's one state folder."""
    with ExitStack() as stack:

        def start(identity=None, pool=None, visits=None, places=None, **service):
            service = {"address": "tcp://127.0.0.1:0", "state": str(tmp_path / "state")} | service
            tables = {"identity": identity, "visits": visits, "places": places}
            config = Config(ServiceSettings(**service), **{name: table for name, table in tables.items() if table})
            return stack.enter_context(Server(config, pool))

        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def client(server):
    with Client(server.address, timeout=PATIENT) as client:
        yield client
