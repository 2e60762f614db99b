"""With no download asked for, nothing connects to another machine, and no library leaves an id in the home folder.

Each command runs in a network namespace that has only loopback, so nothing can get out. strace sees what the native
libraries try there as well as what Python does.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from streamreid.synthetic.crossing import write_recording
from tests.identity.test_model import needs_openvino, network, openvino_network
from tests.tracks.test_built_in_tracker import ANCHORS, columns, detector

_ISOLATED = ["unshare", "--net", "--map-root-user"]
# `run` plays the video to its end and is stopped; then come a replay and the list of models.
_COMMANDS = """
import subprocess, sys

streamreid, models = [sys.executable, "-m", "streamreid"], sys.argv[1:]
run = subprocess.Popen([*streamreid, "run", "door.mp4", "--state", "state", *models], stdout=subprocess.PIPE)
assert any(b"no recording is left" in line for line in run.stdout)
run.terminate()
assert run.wait() == 0
subprocess.check_call([*streamreid, "replay", "--video", "door", "door.mp4", "--out", "out", *models])
subprocess.check_call([*streamreid, "models"])
"""


@pytest.fixture
def observe(tmp_path):
    """Runs Python, and gives each (port, host) that it tried and the files that it left in the home folder."""
    tools = all(map(shutil.which, ["unshare", "ip", "strace"]))
    if not tools or subprocess.run([*_ISOLATED, "strace", "true"], capture_output=True).returncode:
        pytest.skip("this needs unshare, ip and strace, and leave to make a network namespace")
    (home := tmp_path / "home").mkdir()
    # Libraries hold their telemetry back where they see signs of CI, so little of the environment is passed on.
    kept = {name: os.environ[name] for name in ("PATH", "NUMBA_CACHE_DIR") if name in os.environ}
    environment = kept | {"HOME": str(home), "MPLCONFIGDIR": str(tmp_path), "STREAMREID_MODELS": str(tmp_path)}

    def run(*arguments):
        trace = "strace -f --seccomp-bpf -qq -o calls -e trace=connect,sendto,sendmsg,sendmmsg"
        script = f"ip link set lo up && {trace} {shlex.join([sys.executable, *map(str, arguments)])}"
        done = subprocess.run([*_ISOLATED, "sh", "-c", script], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        addresses = set(re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', (tmp_path / "calls").read_text()))
        return addresses, [file for file in home.rglob("*") if file.is_file()]

    return run


@pytest.mark.parametrize("runtime", ["none", "onnxruntime", pytest.param("openvino", marks=needs_openvino)])
def test_only_the_service_is_connected_to(observe, tmp_path, runtime):
    pytest.importorskip("trackers")
    write_recording(tmp_path, 25)
    options = ["--detector", "motion"]
    if runtime == "onnxruntime":
        detector(tmp_path, columns(ANCHORS)).rename(tmp_path / "yolox_nano.onnx")
        options = ["--model", network(tmp_path / "net.onnx")]
    elif runtime == "openvino":
        openvino_network(tmp_path / "person-reidentification-retail-0288.xml")
        options += ["--model", "omz-0288"]
    addresses, left_at_home = observe("-c", _COMMANDS, *options)
    assert {host for _, host in addresses} == {"127.0.0.1"}
    assert "53" not in {port for port, _ in addresses}, "a name was looked up"
    assert left_at_home == []
    assert (tmp_path / "out" / "door.txt").read_text()
