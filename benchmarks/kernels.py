"""Time per 64x128 person crop, on one thread, of `surf` and of every installed extractor, beside `cv2.SIFT`.

python benchmarks/kernels.py CROPS [--model FILE.onnx]
"""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from streamreid import StreamReidError, registry
from streamreid.crops import fit
from streamreid.evaluation.datasets import load_crops
from streamreid.features import surf
from streamreid.features.extractor import Extractor, load_extractor
from streamreid_plugins.local_features.descriptors import DESCRIPTORS
from streamreid_plugins.local_features.detectors import DETECTORS

SIFT_PER_OPENCV_SURF = 5.5  # no wheel ships SURF; side by side, this ratio ranged from 4.3 to 5.6

Job = tuple[Callable[[np.ndarray], object], list[np.ndarray]]


def extractors(model: Path | None) -> dict[str, Extractor]:
    names = [name for name in registry.names("extractors") if name not in ("local", "onnx")]
    names += [f"local:{detector}+{descriptor}" for detector, descriptor in itertools.product(DETECTORS, DESCRIPTORS)]
    found = {"onnx": load_extractor(f"onnx:{model}")} if model else {}
    for name in names:
        try:
            found[name] = load_extractor(name)
        except StreamReidError as error:
            print(f"left out {name}: {error}")
    return found


def microseconds(jobs: dict[str, Job], rounds: int) -> dict[str, float]:
    """The median over the rounds of each job's mean CPU time. Jobs take turns, so that noise falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in tqdm(range(rounds), unit="round", leave=False, disable=None):
        for name, (function, inputs) in jobs.items():
            function(inputs[0])  # compiles, the first time
            start = time.process_time()
            for image in inputs:
                function(image)
            times[name].append((time.process_time() - start) / len(inputs) * 1e6)
    return {name: float(np.median(values)) for name, values in times.items()}


def main(
    data: Annotated[Path, typer.Argument(help="A folder or zip of person crops.")],
    model: Annotated[Path | None, typer.Option(help="An ONNX network to time as well.")] = None,
    count: Annotated[int, typer.Option(min=1, help="Crops, spread over the set.")] = 100,
    rounds: Annotated[int, typer.Option(min=1)] = 7,
) -> None:
    people = load_crops(data)
    crops = people.crops((64, 128), np.linspace(0, len(people) - 1, count).astype(int))
    grays = [cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY) for crop in crops]
    jobs: dict[str, Job] = {
        "cv2.SIFT": (partial(cv2.SIFT.create().detectAndCompute, mask=None), grays),
        "surf, upright": (surf, grays),
        "surf, oriented": (partial(surf, upright=False), grays),
    }
    for name, extractor in extractors(model).items():
        jobs[name] = (extractor.describe, [fit(crop, extractor.size)[None].copy() for crop in crops])
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        times = microseconds(jobs, rounds)

    print(f"{'':36}{'us a crop':>10}{'x cv2.SIFT speed':>18}")
    for name, value in times.items():
        print(f"{name:36}{value:10.1f}{times['cv2.SIFT'] / value:18.1f}")
    lead = times["cv2.SIFT"] / SIFT_PER_OPENCV_SURF / times["surf, upright"]
    print(f"\nsurf finds {np.mean([len(surf(gray)[0]) for gray in grays]):.0f} keypoints a crop.")
    print(f"It is an estimated {lead:.1f}x as fast as OpenCV's upright SURF (cv2.SIFT / {SIFT_PER_OPENCV_SURF}).")


if __name__ == "__main__":
    typer.run(main)
