"""A re-identification network in OpenVINO's format, such as Open Model Zoo's: NAME.xml beside NAME.bin."""

import hashlib
import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from streamreid.errors import InputError
from streamreid_plugins.extractors.network import unit_length, vector_length
from streamreid_plugins.extractors.pixels import BGR_LEVELS, Statement, read_statement

# The service spreads crops over the cores itself.
_ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}


def _import_openvino() -> Any:
    """Importing OpenVINO sends a usage event and writes an id under the home folder, if it finds its telemetry."""
    modules: dict[str, Any] = sys.modules
    telemetry = modules.get("openvino_telemetry")
    modules["openvino_telemetry"] = None  # which makes its import fail
    try:
        return import_module("openvino")
    finally:
        del modules["openvino_telemetry"]
        if telemetry:
            modules["openvino_telemetry"] = telemetry


_openvino = _import_openvino()


class OpenVinoExtractor:
    """Gives each crop's embedding, at unit length."""

    def __init__(self, file: str) -> None:
        path = Path(file)
        try:
            graph, weights = path.read_bytes(), path.with_suffix(".bin").read_bytes()
        except OSError as error:
            raise InputError(f"cannot read the model's file {error.filename}: {error.strerror}") from error
        self._core, self._threads = _openvino.Core(), threading.local()
        self._pixels = read_statement(path, Statement).pixels() or BGR_LEVELS
        try:
            self._model = self._core.read_model(graph, weights)
            shapes = [entry.partial_shape for entry in self._model.inputs]
            shape = tuple(shapes[0].to_shape()) if len(shapes) == 1 and shapes[0].is_static else ()
            if len(shape) != 4 or shape[:2] != (1, 3):
                found = ", ".join(map(str, shapes)) or "none"
                raise InputError(f"{file} must have one input of a fixed shape (1, 3, height, width); it has {found}")
            self.size = (shape[3], shape[2])
            self.length = vector_length(self._run(np.zeros((*shape[2:], 3), np.uint8)), file)
        except RuntimeError as error:
            raise InputError(f"{file} is not a model that OpenVINO can run: {' '.join(str(error).split())}") from error
        self.name = f"openvino {hashlib.sha256(graph + weights).hexdigest()[:12]} {self._pixels}"

    def describe(self, crops: np.ndarray) -> np.ndarray:
        return unit_length(np.array([self._run(crop) for crop in crops], np.float32).reshape(-1, self.length))

    def _run(self, crop: np.ndarray) -> np.ndarray:
        # Requests to one compiled model wait for each other, so each thread compiles its own.
        if not hasattr(self._threads, "request"):
            self._threads.request = self._core.compile_model(self._model, "CPU", _ONE_THREAD).create_infer_request()
        return self._threads.request.infer([self._pixels.batch(crop[None])])[0]
