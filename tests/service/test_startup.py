import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

# In a process of its own, where no other test has loaded a kernel.
SESSION = """
import gc
from numba.core.dispatcher import Dispatcher
from streamreid.synthetic.cards import portrait
from streamreid.synthetic.crowd import changing_line_up
from streamreid import Client
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.server import Server

def loaded():
    return {(k.__name__, s) for k in gc.get_objects() if isinstance(k, Dispatcher) for s in k.signatures}

settings = ServiceSettings(address="tcp://127.0.0.1:0", save=False)
with Server(Config(settings)) as server, Client(server.address, timeout=60) as client:
    at_start, crowd = loaded(), changing_line_up(0, stay=10)
    for index in range(400):
        frame, boxes, ids = crowd.shoot()
        client.update("door", frame if index % 9 else frame[:, :, 0], boxes, ids, index / 5)
    client.enroll("Ada", portrait(1))
    client.search(portrait(2))
    print(bool(at_start), loaded() - at_start)
"""


def test_nothing_compiles_once_the_service_listens():
    output = subprocess.check_output([sys.executable, "-c", SESSION], cwd=Path(__file__).parents[2], text=True)
    assert output == "True set()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_zeromqs_threads_do_not_interrupt_the_loop(server):
    def policies(name):
        found = set()
        for task in Path("/proc/self/task").iterdir():
            with suppress(OSError):  # it has just ended
                if (task / "comm").read_text().startswith(name):
                    found.add(os.sched_getscheduler(int(task.name)))
        return found

    server.local.stats()
    assert os.SCHED_BATCH in policies("ZMQbg/IO")
    assert policies("streamreid-loop") == {os.sched_getscheduler(0)}
