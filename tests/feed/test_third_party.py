import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from streamreid.synthetic.crossing import scene
from tests.feed.support import FRAMES

EXAMPLE = Path(__file__).parents[2] / "examples" / "streamreid-example"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment in which pip has installed the example."""
    folder = tmp_path_factory.mktemp("example")
    source = shutil.copytree(EXAMPLE, folder / "source")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder / "site", source]
    subprocess.run(pip, check=True)
    return os.environ | {"PYTHONPATH": str(folder / "site")}


def test_its_format_and_extractor_run_in_replay(installed, door, tmp_path):
    rows = [(number + 1, *track) for number in range(FRAMES) for track in scene(number)[1]]
    (tmp_path / "spots").write_text("".join(f"SPOT {f} t{i} {x} {y} {x + w} {y + h}\n" for f, i, x, y, w, h in rows))
    (tmp_path / "site.toml").write_text("[identity]\nfeatures = 'bands'\n")
    arguments = ["replay", "--camera", "door", door[0], "spots", "--config", "site.toml", "--out", "."]
    done = subprocess.run(
        [sys.executable, "-m", "streamreid", *arguments], cwd=tmp_path, env=installed, stdout=subprocess.PIPE
    )
    assert b"160 boxes, 4 tracks -> 2 identities" in done.stdout


def test_its_tracker_runs_in_feed(installed, feed, door):
    arguments = ("--camera", "plugin", "--video", door[0], "--tracker", "doorway", "--fps", 200, "--output", "jsonl")
    run = feed(*arguments, env=installed)
    assert run.finish() == 0
    assert {(row["track_id"], row["x1"], row["x2"]) for row in run.rows} == {("visitor", 160, 320)}
