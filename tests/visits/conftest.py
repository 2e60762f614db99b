from tests.service.conftest import client, serve, server  # noqa: F401
