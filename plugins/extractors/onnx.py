"""A user's re-identification network, as torchreid and FastReID export it."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime

from streamreid import limits
from streamreid.errors import InputError

_MEAN = np.array([123.675, 116.28, 103.53], np.float32).reshape(3, 1, 1)  # ImageNet's, in RGB levels
_DEVIATION = np.array([58.395, 57.12, 57.375], np.float32).reshape(3, 1, 1)
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_USUAL_SIZE = (128, 256)


class OnnxExtractor:
    """Gives each crop's embedding, at unit length."""

    def __init__(self, file: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # the service spreads crops over the cores
        options.log_severity_level = 4
        try:
            model = Path(file).read_bytes()
        except OSError as error:
            raise InputError(f"cannot read the model {file}: {error.strerror}") from error
        try:
            self._session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(f"{file} is not an ONNX model that onnxruntime can load: {error}") from error
        self.name = f"onnx {hashlib.sha256(model).hexdigest()[:12]}"
        self._read_input(file)
        self._scaled = not _scales_itself(model)
        try:
            output = self._run(np.zeros((1, self.size[1], self.size[0], 3), np.uint8))
        except Exception as error:
            raise InputError(f"{file} failed on a {self.size[0]}x{self.size[1]} picture: {error}") from error
        self.length = output[0].size
        if output[0].squeeze().ndim != 1 or self.length > limits.EMBEDDING_LENGTH:
            raise InputError(
                f"{file} is not a re-identification network: its output for a picture has the shape {output[0].shape}, "
                f"not one vector of 2 to {limits.EMBEDDING_LENGTH} values"
            )

    def _read_input(self, file: str) -> None:
        inputs = self._session.get_inputs()
        shape = [side if isinstance(side, int) and side > 0 else 0 for side in inputs[0].shape] if inputs else []
        if len(inputs) != 1 or len(shape) != 4 or shape[1] not in (0, 3) or inputs[0].type not in _TYPES:
            found = ", ".join(f"{entry.type} {entry.shape}" for entry in inputs) or "none"
            raise InputError(f"{file} must have one float input of shape (batch, 3, height, width); it has {found}")
        self._input, self._type, self._batch = inputs[0].name, _TYPES[inputs[0].type], shape[0] or 1
        self.size = (shape[3] or _USUAL_SIZE[0], shape[2] or _USUAL_SIZE[1])

    def _run(self, crops: np.ndarray) -> np.ndarray:
        """At most one batch. A model exported for a fixed batch is given blank pictures to fill it."""
        batch = np.zeros((self._batch, 3, *crops.shape[1:3]), np.float32)
        batch[: len(crops)] = crops.transpose(0, 3, 1, 2)[:, ::-1]
        if self._scaled:
            batch -= _MEAN
            batch /= _DEVIATION
        return self._session.run(None, {self._input: batch.astype(self._type, copy=False)})[0][: len(crops)]

    def describe(self, crops: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(crops), self.length), np.float32)
        for start in range(0, len(crops), self._batch):
            batch = slice(start, start + self._batch)
            vectors[batch] = self._run(crops[batch]).reshape(-1, self.length)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _scales_itself(model: bytes) -> bool:
    """FastReID puts the mean in the graph and takes levels of 0 to 255; torchreid leaves scaling to its caller."""
    return any(_MEAN.astype(kind).tobytes() in model for kind in ("<f4", "<f2"))
