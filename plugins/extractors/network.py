"""What is done with a re-identification network's output, whichever runtime gives it."""

import numpy as np

from streamreid import limits
from streamreid.errors import InputError


def vector_length(output: np.ndarray, file: str) -> int:
    """The length of a network's output for one picture, which must be one vector."""
    if output.squeeze().ndim != 1 or output.size > limits.EMBEDDING_LENGTH:
        raise InputError(
            f"{file} is not a re-identification network: its output for a picture has the shape {output.shape}, "
            f"not one vector of 2 to {limits.EMBEDDING_LENGTH} values"
        )
    return output.size


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
