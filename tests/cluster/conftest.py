import subprocess
import sys
from pathlib import Path

import pytest

from streamreid_plugins.cluster.private import private_environment
from tests.cluster.support import actors, until


@pytest.fixture(scope="module")
def cluster():
    script = Path(__file__).with_name("two_nodes.py")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in private_environment().items():
            patch.setenv(name, value)
        command = [sys.executable, script]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as nodes:
            nodes.address = nodes.stdout.readline().strip()
            assert nodes.address.startswith("127.0.0.1:")
            yield nodes


@pytest.fixture
def two_nodes(cluster):
    """The file's one cluster, with no actor of an earlier test on it."""
    until(lambda: not actors(cluster, "Worker") and not actors(cluster, "Owner"))
    return cluster
