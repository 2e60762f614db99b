"""`replay --video`: recordings that have no tracks."""

import numpy as np
import pytest

from streamreid import InputError
from streamreid.cameras.tracking import Tracking
from streamreid.evaluation.idf1 import idf1
from streamreid.synthetic.crossing import PASS
from tests.replay.support import replay, table

pytest.importorskip("trackers")


def test_videos_and_tracked_cameras_share_identities_and_files(door, tmp_path):
    video, tracks = door
    videos = ["--video", "hall", video, "--video", "yard", video, "--detector", "motion"]
    said = replay(*videos, "--camera", "door", video, tracks, "--out", tmp_path, "--render")
    assert "hall: 150 frames" in said
    hall, yard, given = (table(tmp_path / f"{name}.txt") for name in ("hall", "yard", "door"))
    people = table(tracks)
    people[:, 1] %= 2
    assert idf1([people] * 3, [hall, yard, given]) > 85
    assert np.array_equal(hall[:, 2:], yard[:, 2:]) and hall[:, 0].max() == 3 * PASS
    assert "hall" in (tmp_path / "visits.csv").read_text()
    assert {"report.html", "hall.live.txt", "hall.annotated.mp4"} <= {file.name for file in tmp_path.iterdir()}


def test_mistakes_are_refused_and_nothing_is_written(door, tmp_path):
    video, tracks = door
    (tmp_path / "junk.onnx").write_text("junk")
    (tmp_path / "site.toml").write_text('[service]\nmodel = "absent.onnx"')
    for arguments, cause in [
        (["--camera", "door", video, tracks, "--config", tmp_path / "site.toml"], "absent.onnx"),
        ([], "give --video NAME VIDEO, or --camera"),
        (["--camera", "door", video, tracks, "--detector", "motion"], "--detector is for --video"),
        (["--camera", "door", video, tracks, "--video", "door", video, "--detector", "motion"], "would both write"),
        (["--video", "door", video, "--detector", "yolox-huge"], "one of yolox-nano, yolox-tiny, yolox-s, motion"),
        (["--video", "door", video, "--detector", tmp_path / "junk.onnx"], "cannot load the detector"),
    ]:
        with pytest.raises(InputError, match=cause):
            replay(*arguments, "--out", tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_tracking_starts_afresh_at_a_new_size_or_an_earlier_time():
    tracking, runs = Tracking(20, None), []
    for height, timestamp in [(40, 1), (40, 2), (60, 3), (60, 2), (60, 4)]:
        tracking.rows(np.zeros((height, 80, 3), np.uint8), timestamp)
        runs.append(tracking.run)
    assert runs == [0, 0, 1, 2, 2]


def test_the_default_detector_on_real_footage(shared_data, tmp_path, monkeypatch):
    (tmp_path / "yolox_nano.onnx").symlink_to(shared_data / "models" / "yolox_nano_reexport.onnx")
    monkeypatch.setenv("STREAMREID_MODELS", str(tmp_path))
    scene = shared_data / "scenes" / "pets"
    replay("--video", "cam1", scene / "cam1.mp4", "--out", tmp_path / "out")
    assert idf1([table(scene / "cam1.truth.txt")], [table(tmp_path / "out" / "cam1.txt")]) >= 78
