"""What each model in the folder of models costs, and what the engine costs with a network: one thread, one run.

python -m benchmarks.models SCENES [--model omz-0277]

The engine's cost is set beside that of running the same network on every box. Nothing is downloaded but `--model`.
"""

import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks.engine_speed import seconds_and_boxes
from streamreid import Engine, models, registry
from streamreid.features.extractor import load_network


class _Counting(Engine):
    crops = 0

    def match(self, plan, samples):
        self.crops += len(samples)
        return super().match(plan, samples)


def _one_run(model: str) -> Callable[[], object]:
    """On one crop, or on one 768x576 frame."""
    noise = partial(np.random.default_rng(0).integers, 0, 256, dtype=np.uint8)
    if model in models.MODELS and models.MODELS[model].kind == models.DETECTOR:
        return partial(registry.load("detectors", "yolo")(models.fetch(model)), noise((576, 768, 3)))
    network = load_network(model)
    return partial(network.describe, noise((1, *network.size[::-1], 3)))


def _seconds(run: Callable[[], object]) -> float:
    return float(np.median(timeit.repeat(run, number=1, repeat=100)))


def main(folder: Path, model: str = "omz-0277") -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for name in (name for name, entry in models.MODELS.items() if not entry.missing()):
        print(f"{name}: {_seconds(_one_run(name)) * 1e3:.1f} ms", flush=True)
    print(f"\n| With {model} | Crops a box | us a box | On every box, us | Ratio |")
    network, totals = _one_run(model), np.zeros(4)
    for scene in sorted(path for path in folder.iterdir() if path.is_dir()):
        engine = _Counting(model=model)
        engine.warm_up()
        seconds, boxes = seconds_and_boxes(scene, engine)
        row = engine.crops, seconds, _seconds(network) * boxes, boxes
        totals += row
        _print(scene.name, *row)
    _print("All", *totals)


def _print(name: str, crops: float, ours: float, theirs: float, boxes: float) -> None:
    costs = f"{ours / boxes * 1e6:.0f} | {theirs / boxes * 1e6:.0f} | 1/{theirs / ours:.1f}"
    print(f"| {name} | {crops / boxes:.3f} | {costs} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
