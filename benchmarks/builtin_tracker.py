"""IDF1 from video alone: the built-in tracker and then the engine, on annotated scenes.

python -m benchmarks.builtin_tracker SCENE... [--detector NAME|FILE] [--model NAME|FILE]

One run can be off by a few points either way, so the same tracks are also played backwards and mirrored.
"""

from pathlib import Path

import numpy as np
import typer

from benchmarks import scenes
from benchmarks.variations import backwards, mirrored
from streamreid import models
from streamreid.cameras.recording import Recording, load_untracked
from streamreid.replay.tracking import tracked


def _table(recording: Recording) -> np.ndarray:
    table = np.array([(index + 1, row.track_id, *row.box) for index, rows in recording.rows.items() for row in rows])
    table[:, 4:] -= table[:, 2:4]
    return table


def main(folders: list[Path], detector: str = models.DEFAULT_DETECTOR, model: str | None = None) -> None:
    print("| Final / live | The tracker alone | As recorded | Backwards | Mirrored |")
    for folder in folders:
        untracked = [load_untracked(video.stem, str(video)) for video in sorted(folder.glob("*.mp4"))]
        recordings = tracked(untracked, models.detector_file(detector), lambda: None)
        scene = [scenes.load_camera(Path(recording.video), _table(recording)) for recording in recordings]
        altered = (scene, list(map(backwards, scene)), list(map(mirrored, scene)))
        results = [scenes.run(each, scenes.Witness(model=model)) for each in altered]
        cells = " | ".join(f"{result.final:.1f} / {result.live:.1f}" for result in results)
        print(f"| {folder.name} | {results[0].tracker:.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
