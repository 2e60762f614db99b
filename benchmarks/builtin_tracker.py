"""IDF1 behind the built-in tracker, beside that behind a real detector's tracks.

python -m benchmarks.builtin_tracker VIDEO TRACKS TRUTH [DETECTOR.onnx]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from streamreid import Engine, registry
from streamreid.cameras.video import open_video
from streamreid.evaluation.idf1 import idf1
from streamreid.replay.recording import load_recording
from streamreid.replay.run import run_replay
from streamreid.tracks import Row, mot_line


def track(location: str, detector: Path | None, into: Path) -> Path:
    video = open_video(location)
    tracker = registry.load("trackers", "bytetrack")(video.fps, detector)
    with into.open("w") as file:
        for number, time in enumerate(video.times(), 1):
            video.grab()
            for box, track_id in zip(*tracker.update(video.retrieve(), time), strict=True):
                print(mot_line(number, track_id, Row(track_id, tuple(box))), file=file)
    return into


def report(name: str, video: str, tracks: Path, truth: np.ndarray) -> None:
    (outcome,) = run_replay(Engine(), [load_recording("camera", video, tracks)])
    scores = {"tracker": idf1([truth], [read(tracks)])}
    for kind, identities in (("final", outcome.final), ("live", outcome.live)):
        lines = [mot_line(index + 1, identity, row) for index, row, identity in outcome.rows(identities)]
        scores[kind] = idf1([truth], [read(lines)])
    print(f"{name:<24}", "  ".join(f"{kind} {score:.1f}" for kind, score in scores.items()))


def read(rows: Path | list[str]) -> np.ndarray:
    return np.loadtxt(rows, delimiter=",", usecols=range(6), ndmin=2)


def main(video: str, tracks: str, truth: str, detector: str | None = None) -> None:
    report("given tracks", video, Path(tracks), read(Path(truth)))
    with tempfile.TemporaryDirectory() as folder:
        own = track(video, Path(detector) if detector else None, Path(folder) / "tracks.txt")
        report(detector or "background subtraction", video, own, read(Path(truth)))


if __name__ == "__main__":
    main(*sys.argv[1:])
