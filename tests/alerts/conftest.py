import subprocess
from contextlib import ExitStack

import pytest

from streamreid.service.config import read_config
from streamreid.service.server import Server


@pytest.fixture
def site(tmp_path):
    """Starts services in this process from the text of a settings file."""
    with ExitStack() as stack:

        def start(text="", state="state"):
            (path := tmp_path / "site.toml").write_text(text)
            config = read_config(path, address="tcp://127.0.0.1:0", state=str(tmp_path / state))
            return stack.enter_context(Server(config))

        yield start


@pytest.fixture
def certificate(tmp_path):
    """A self-signed one for 127.0.0.1, and its key."""
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key], check=True)
    return cert, key
