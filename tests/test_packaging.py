"""What is packaged, and what it imports. .ci/test_installs.py installs it and runs it away from the checkout."""

import configparser
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_every_package_is_listed():
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    folders = [
        path.parent.relative_to(ROOT) for top in ("streamreid", "plugins") for path in (ROOT / top).rglob("*.py")
    ]
    found = {".".join(folder.parts).replace("plugins", "streamreid_plugins", 1) for folder in folders}
    assert set(config["options"]["packages"].split()) == found


def test_every_dependency_has_a_lowest_version():
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    extras = [value for name, value in config["options.extras_require"].items() if name != "dev"]
    requirements = " ".join([config["options"]["install_requires"], *extras]).split()
    assert [each for each in requirements if not re.match(r"[a-z0-9-]+>=[0-9.]+", each)] == []


@pytest.mark.parametrize("code", ["from streamreid import Client", "from streamreid.cli.main import build; build()"])
def test_the_client_and_the_help_load_neither_numba_nor_faiss(code):
    check = f"import sys; {code}; print(sorted({{'numba', 'faiss'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


@pytest.mark.parametrize("start", [["-m", "streamreid", "--help"], ["-c", "from streamreid import Client, Decision"]])
def test_a_headless_opencv_beside_ours_is_reported_once_with_the_cure(tmp_path, start):
    def warnings():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run([sys.executable, *start], env=environment, capture_output=True, text=True).stderr

    assert warnings() == ""
    (record := tmp_path / "opencv_python_headless-5.0.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: opencv-python-headless\nVersion: 5.0.0\n")
    assert warnings().count("pip uninstall -y opencv-python opencv-python-headless && pip install") == 1
