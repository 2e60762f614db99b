"""A user's re-identification network, exported to ONNX."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from streamreid.errors import InputError
from streamreid.features.extractor import with_weights
from streamreid_plugins.extractors import convention, graph
from streamreid_plugins.extractors.network import unit_length, vector_length
from streamreid_plugins.extractors.onnx_session import InferenceSession, start
from streamreid_plugins.extractors.pixels import IMAGENET, RGB_LEVELS, Pixels, Statement, read_statement, statement_path

_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_USUAL_SIZE = (128, 256)


class OnnxExtractor:
    """Gives each crop's embedding, at unit length."""

    def __init__(self, file: str) -> None:
        path = Path(file)
        try:
            contents = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read the model {file}: {error.strerror}") from error
        try:
            self._session = _start(file)
            model = onnx.load_model_from_string(contents)
            weights = graph.weights_digest(model, path.parent)
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"{file} is not an ONNX model that onnxruntime can load: {error}") from error
        self._read_input(file)
        self._read_output(file)
        self._pixels = read_statement(path, Statement).pixels() or self._establish_pixels(model, path)
        self.name = with_weights(_name(contents, self._pixels), weights)

    def describe(self, crops: np.ndarray) -> np.ndarray:
        return self._embed(crops, self._pixels)

    def _read_input(self, file: str) -> None:
        inputs = self._session.get_inputs()
        shape = [side if isinstance(side, int) and side > 0 else 0 for side in inputs[0].shape] if inputs else []
        if len(inputs) != 1 or len(shape) != 4 or shape[1] not in (0, 3) or inputs[0].type not in _TYPES:
            found = ", ".join(f"{entry.type} {entry.shape}" for entry in inputs) or "none"
            raise InputError(f"{file} must have one float input of shape (batch, 3, height, width); it has {found}")
        self._input, self._type, self._batch = inputs[0].name, _TYPES[inputs[0].type], shape[0] or 1
        self.size = (shape[3] or _USUAL_SIZE[0], shape[2] or _USUAL_SIZE[1])

    def _read_output(self, file: str) -> None:
        try:
            output = self._run(self._session, np.zeros((1, self.size[1], self.size[0], 3), np.uint8), IMAGENET)
        except Exception as error:
            raise InputError(f"{file} failed on a {self.size[0]}x{self.size[1]} picture: {error}") from error
        self.length = vector_length(output[0], file)

    def _establish_pixels(self, model: onnx.ModelProto, path: Path) -> Pixels:
        try:
            steps = graph.preparation(model, path.parent, self._input)
            return convention.establish(partial(self._run, _start(steps)) if steps else None, self._embed, self.size)
        except Exception as error:  # a graph that cannot be taken apart shows nothing either
            raise InputError(
                f"cannot tell how {path} wants its pixels: {error}. State it in {statement_path(path)}, as "
                'docs/models.md shows: for example, the lines channels = "rgb" and range = 255'
            ) from error

    def _run(self, session: InferenceSession, crops: np.ndarray, pixels: Pixels) -> np.ndarray:
        """At most one batch. A model exported for a fixed batch is given blank pictures to fill it."""
        batch = np.zeros((self._batch, 3, *crops.shape[1:3]), self._type)
        batch[: len(crops)] = pixels.batch(crops)
        return session.run(None, {self._input: batch})[0][: len(crops)]

    def _embed(self, crops: np.ndarray, pixels: Pixels) -> np.ndarray:
        vectors = np.empty((len(crops), self.length), np.float32)
        for first in range(0, len(crops), self._batch):
            batch = slice(first, first + self._batch)
            vectors[batch] = self._run(self._session, crops[batch], pixels).reshape(-1, self.length)
        return unit_length(vectors)


def _start(model: str | bytes) -> InferenceSession:
    return start(model, threads=1)  # the service spreads crops over the cores


def _name(contents: bytes, pixels: Pixels) -> str:
    """Saved galleries hold it. A bare digest means FastReID's pixels if the file has their mean, else torchreid's."""
    holds_mean = any(np.array(IMAGENET.mean, kind).tobytes() in contents for kind in ("<f4", "<f2"))
    name = f"onnx {hashlib.sha256(contents).hexdigest()[:12]}"
    return name if str(pixels) == str(RGB_LEVELS if holds_mean else IMAGENET) else f"{name} {pixels}"
