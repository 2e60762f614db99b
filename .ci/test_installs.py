"""Installs the product with pip, as a user would, and runs it away from the checkout.

Each install fetches every dependency and compiles every kernel, so `make installs` runs these, not `make test`.
"""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import httpx
import pytest

from streamreid.synthetic.crossing import write_recording

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.timeout(1800)


def output(*command, cwd=None):
    return subprocess.check_output(command, cwd=cwd, text=True)


def commit_copy(folder):
    """A repository of the working files, as the checkout may have no history or changes that are not committed."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv"))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in ("init --quiet", "add --all", "commit --quiet --message copy", "clean --quiet --force -dx"):
        output(*git, *step.split(), cwd=folder)
    return folder


def package_files(site, *packages):
    """The files of each package, as they are named within it."""
    folders = [site / package for package in packages]
    return [{path.relative_to(folder) for path in folder.rglob("*") if path.is_file()} for folder in folders]


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_install_runs_the_demo_and_a_site(kind, tmp_path, monkeypatch):
    for name in ("NUMBA_CACHE_DIR", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    source = commit_copy(tmp_path / "source")
    files = package_files(source, "streamreid", "plugins")
    location = f"git+{source.as_uri()}"
    if kind == "wheel":
        output(sys.executable, "-m", "build", "--outdir", tmp_path, source)  # by way of the source archive
        (wheel,) = tmp_path.glob("*.whl")
        location = wheel.as_uri()
    venv.create(tmp_path / "env", with_pip=True)
    install = [tmp_path / "env/bin/python", "-m", "pip", "install", "--quiet", "--no-compile"]
    command = tmp_path / "env/bin/streamreid"

    # The demo must need no extra.
    output(*install, location, cwd=tmp_path)
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    assert package_files(site, "streamreid", "streamreid_plugins") == files
    source.rename(hidden := tmp_path / "hidden")
    assert "synthetic" in output(command, "demo", cwd=tmp_path)
    assert (tmp_path / "streamreid-demo" / "demo.png").stat().st_size > 10_000
    assert list(site.glob("streamreid/identity/**/*.nbi")), "other kernels were run"

    hidden.rename(source)
    output(*install, f"streamreid[run] @ {location}", cwd=tmp_path)
    shutil.rmtree(source)
    write_recording(tmp_path, 100)
    options = ["--detector", "motion", "--state", "state", "--address", "tcp://127.0.0.1:0", "--web", "0"]
    with subprocess.Popen(
        [command, "run", "door.mp4", *options], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as run:
        try:
            console = next(line for line in run.stdout if line.startswith("console at")).split()[-1]
            assert any("no recording is left" in line for line in run.stdout)
            assert "<script" in httpx.get(console, trust_env=False, timeout=60).text
        finally:
            run.terminate()
        run.communicate()
    assert run.returncode == 0
    visits = json.loads(output(command, "visits", "--state", "state", "--from", "2000-01-01", "--json", cwd=tmp_path))
    assert {visit["camera"] for visit in visits} == {"door"}
    shutil.rmtree(tmp_path / "env")  # a gigabyte, which pytest would keep
