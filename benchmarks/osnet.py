"""The yardstick: what a neural tracker pays to run OSNet x0.25 on every box, on one thread.

python benchmarks/osnet.py FILE.onnx
"""

import time
from pathlib import Path

import numpy as np
import typer

from streamreid_plugins.extractors import onnx_session


class Yardstick:
    """Times the network alone. Cutting, resizing and scaling its input are left out, in its favour."""

    def __init__(self, model: Path) -> None:
        self._session = onnx_session.start(model, threads=1)
        (entry,) = self._session.get_inputs()
        self._batch = entry.shape[0] if isinstance(entry.shape[0], int) else 1
        self._input = {entry.name: np.random.default_rng(0).standard_normal((self._batch, 3, 256, 128), np.float32)}
        self._session.run(None, self._input)

    def seconds_per_box(self, boxes: int = 300) -> float:
        """The median over about this many boxes. Call it next to each measurement, as a machine's speed drifts."""
        times = []
        for _ in range(max(5, boxes // self._batch)):
            start = time.perf_counter()
            self._session.run(None, self._input)
            times.append(time.perf_counter() - start)
        return float(np.median(times)) / self._batch


def main(model: Path) -> None:
    print(f"{Yardstick(model).seconds_per_box() * 1e6:.0f} us a box")


if __name__ == "__main__":
    typer.run(main)
