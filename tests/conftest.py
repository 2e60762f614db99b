import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that import onnxruntime before the product does
# The workers already fill the cores, so a pool of threads in each would only spin.
for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(pool, "1")
# The tests start hundreds of processes, each of which would otherwise compile every module that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# A shell starts background jobs with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# `warm_up` compiles the kernels that describe crops and then those that decide. Embeddings need only the latter, so
# a second process can compile them meanwhile.
_WARM_UPS = (
    "from streamreid import Engine; Engine().warm_up()",
    """
import numpy as np
from streamreid import Engine

engine, random = Engine(), np.random.default_rng(0)
boxes = [[16 * place, 0, 16 * place + 16, 64] for place in range(3)]
for step in range(30):
    engine.update("camera", None, boxes, [0, 1, 2 + step // 8], step, embeddings=random.random((3, 16)))
""",
)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail each test that would be skipped")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More workers than cores, as many tests wait for a camera or a timer. Past eight they only cost memory."""
    return min((os.cpu_count() or 1) + 2, 8)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Fill numba's cache before the workers start, or each of them would compile every kernel."""
    if session.config.getoption("numprocesses", None):
        for process in [subprocess.Popen([sys.executable, "-c", code]) for code in _WARM_UPS]:
            process.wait()  # If the engine is broken, its tests will say how.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file on one worker, so that its fixtures are made once. A test may name another group."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}.{item.path.stem}"))


def _refuse_skip(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("no_skips"):
        file, line, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{reason} ({file}:{line}), which --no-skips does not allow"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _refuse_skip((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _refuse_skip((yield), collector.config)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real footage, which is not part of the project."""
    folder = Path(os.environ.get("STREAMREID_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}; set STREAMREID_DATA")
    return folder


@pytest.fixture(autouse=True, scope="session")
def private_state_folder(tmp_path_factory):
    """Keep services that tests start away from the developer's own saved gallery."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def mosquitto(tmp_path_factory):
    """A real broker on loopback, running."""
    from benchmarks.mosquitto import PROGRAM, Mosquitto

    if not PROGRAM:
        pytest.skip("this needs mosquitto")
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto")).start()
    yield broker
    broker.kill()
