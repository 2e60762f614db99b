"""The accuracy regression check, on real footage. Its floors lie a little under docs/measurements.md."""

import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.scenes import load, read_rows
from benchmarks.visits import large_flows, logged_and_true
from streamreid.evaluation.idf1 import idf1


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "streamreid", *map(str, arguments)], capture_output=True, check=True)


def replayed(scene, out, tracks="tracks"):
    """The final, the live and the tracker's own IDF1, and the identities for each person."""
    videos = sorted(scene.glob("*.mp4"))
    cameras = [("--camera", video.stem, video, video.with_suffix(f".{tracks}.txt")) for video in videos]
    command("replay", *(word for camera in cameras for word in camera), "--out", out)
    truth = [read_rows(video.with_suffix(".truth.txt")) for video in videos]
    final, live = ([read_rows(out / f"{video.stem}{end}") for video in videos] for end in (".txt", ".live.txt"))
    for rows in final + live:
        decided = rows[rows[:, 1] >= 0, :2]
        assert len(np.unique(decided, axis=0)) == len(decided), "an identity is on two boxes of one frame"
    own = [read_rows(camera[3]) + np.eye(6)[1] * 10_000 * place for place, camera in enumerate(cameras)]
    people, identities = (len(set(np.vstack(rows)[:, 1]) - {-1}) for rows in (truth, final))
    return [*(idf1(truth, found) for found in (final, live, own)), identities / people]


def test_idf1_counts_one_identity_for_one_person_across_cameras():
    def rows(*identities):
        return np.array([[frame, identity, 0, 0, 10, 10] for frame, identity in enumerate(identities)], float)

    assert idf1([rows(1, 1), rows(1, 1)], [rows(7, 7), rows(7, 7)]) == 100
    assert idf1([rows(1, 1), rows(1, 1)], [rows(7, 7), rows(8, -1)]) == 50


def test_the_five_scenes(shared_data, tmp_path):
    scenes = ("corridors", "office", "pets", "street", "terrace")
    final, live, own, count = np.array([replayed(shared_data / "scenes" / name, tmp_path / name) for name in scenes]).T
    assert (final > own).all()
    assert (live > own).all()
    assert final.mean() >= 82
    assert live.mean() >= 74
    assert (abs(count - 1) <= 0.25).all()


@pytest.mark.parametrize("scene", ["pets", "street"])
def test_a_tracker_that_is_right_loses_little(shared_data, tmp_path, scene):
    assert replayed(shared_data / "scenes" / scene, tmp_path, "truth")[0] >= 98


@pytest.mark.parametrize(("crops", "floor"), [("ward", 86), ("caviar4reid", 55)])
def test_open_set_rates(shared_data, crops, floor):
    report = command("evaluate", "open-set", shared_data / "crops" / f"{crops}.zip", "--json")
    assert json.loads(report.stdout)["ccr_at_eer"] >= floor


@pytest.mark.parametrize("scene", ["corridors", "office"])
def test_visitors_dwell_and_flows(shared_data, scene):
    logged, true = logged_and_true(load(shared_data / "scenes" / scene))
    assert logged.visitors == pytest.approx(true.visitors, rel=0.15)
    assert sum(place.dwell for place in logged.places) == pytest.approx(sum(p.dwell for p in true.places), rel=0.05)
    flows = large_flows(logged, true).values()
    assert len(flows) >= 4 and all(found == pytest.approx(count, rel=0.2) for found, count in flows)
