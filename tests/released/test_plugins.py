"""Plugins that were written for version 0.1.0, in each of its groups."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released.support import COMMAND, FRAMES, blocks

ENTRY_POINTS = {
    "formats": "spotter = streamreid_example:Spotter",
    "trackers": "doorway = streamreid_example:Doorway",
    "extractors": "bands = streamreid_example:Bands",
    "sources": "noise = described:Noise",
    "adapters": "keyed = described:keyed",
    "commands": "refuse = described:refuse",
    "rankers": "euclidean = ranker:euclidean",
}


@pytest.fixture
def run(folder):
    """Runs a program for which the plugins are installed."""
    site = shutil.copytree(Path(__file__).with_name("plugins"), folder / "site")
    (site / "ranker.py").write_text(blocks("python", "evaluation")[0])
    (record := site / "released-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: released\nVersion: 1.0\n")
    groups = [f"[streamreid.{group}]\n{entry}\n" for group, entry in ENTRY_POINTS.items()]
    (record / "entry_points.txt").write_text("".join(groups))
    environment = os.environ | {"PYTHONPATH": str(site)}
    return lambda *command: subprocess.run(command, env=environment, capture_output=True, text=True)


def test_a_format_and_an_extractor(run, folder, walk):
    rows = [(n, name, *box) for n, frame in enumerate(walk, 1) for name, box in zip("ab", frame[1], strict=True)]
    (folder / "door.spots").write_text("".join(f"SPOT {' '.join(map(str, row))}\n" for row in rows))
    (folder / "site.toml").write_text("[identity]\nfeatures = 'bands'\n")
    done = run(
        *COMMAND, "replay", "--camera", "door", "door.mp4", "door.spots", "--out", "result", "--config", "site.toml"
    )
    assert done.returncode == 0, done.stderr
    assert len((folder / "result" / "door.txt").read_text().splitlines()) == 2 * FRAMES


def test_a_source_and_a_tracker(run, service):
    options = ["--tracker", "doorway", "--output", "jsonl", "--address", service.address]
    done = run(*COMMAND, "feed", "--camera", "door", "--video", "noise", *options)
    assert done.returncode == 0, done.stderr
    rows = map(json.loads, done.stdout.splitlines())
    assert {(row["track_id"], row["x1"], row["x2"]) for row in rows} == {("visitor", 50, 100)}


def test_a_ranker(run, crop_set):
    done = run(*COMMAND, "evaluate", "cmc", crop_set, "--method", "euclidean", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["rank1"] == 100


def test_an_adapter(run):
    code = "from streamreid import adapters; print(adapters.keyed({'a': (1, 2, 3, 4)}).track_ids)"
    assert run(sys.executable, "-c", code).stdout == "['a']\n"


def test_a_command(run):
    done = run(*COMMAND, "refuse", "not today")
    assert (done.returncode, done.stderr) == (1, "error: not today\n")
