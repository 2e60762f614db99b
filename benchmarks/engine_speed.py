"""The cost of `Engine.update` on recorded scenes, beside OSNet x0.25 on every box: one thread, one run.

python -m benchmarks.engine_speed SCENES OSNET.onnx
"""

import time
from pathlib import Path

import cv2
import typer
from threadpoolctl import threadpool_limits

from benchmarks.osnet import Yardstick
from benchmarks.scenes import corners, read_rows, rows_by_frame
from streamreid import Engine


def seconds_and_boxes(scene: Path, engine: Engine) -> tuple[float, int]:
    """Every frame is passed, with or without people, straight after it is decoded. Decoding is not counted."""
    frames, seconds, boxes = [], 0.0, 0
    for video in sorted(scene.glob("*.mp4")):
        capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        tracks, fps = read_rows(video.with_suffix(".tracks.txt")), capture.get(cv2.CAP_PROP_FPS)
        rows, count = rows_by_frame(tracks), int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        frames += [(index / fps, video.stem, capture, tracks[rows[index + 1]]) for index in range(count)]
    for timestamp, camera, capture, here in sorted(frames, key=lambda frame: frame[:2]):
        arguments = camera, capture.read()[1], corners(here), here[:, 1].astype(int), timestamp
        start = time.perf_counter()
        engine.update(*arguments)
        seconds += time.perf_counter() - start
        boxes += len(here)
    return seconds, boxes


def main(folder: Path, osnet: Path, with_model: bool = True) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    yardstick = Yardstick(osnet)
    for model in (None, osnet) if with_model else (None,):
        Engine(model=model).warm_up()
        print(f"\n| {'With' if model else 'No'} model | us a box | OSNet, us a box | Ratio |")
        totals = [0.0, 0.0, 0.0]
        for scene in sorted(path for path in folder.iterdir() if path.is_dir()):
            seconds, boxes = seconds_and_boxes(scene, Engine(model=model))
            row = seconds, yardstick.seconds_per_box() * boxes, boxes
            totals = [total + value for total, value in zip(totals, row, strict=True)]
            _print(scene.name, *row)
        _print("All", *totals)


def _print(name: str, ours: float, theirs: float, boxes: float) -> None:
    print(f"| {name} | {ours / boxes * 1e6:.0f} | {theirs / boxes * 1e6:.0f} | 1/{theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
