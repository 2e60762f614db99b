"""The interface that every extractor has."""

import inspect
import os
import re
from typing import Protocol, runtime_checkable

import numpy as np

from streamreid import models, registry
from streamreid.errors import InputError


class Extractor(Protocol):
    """Turns person crops into vectors. It keeps no state between calls, and may be called from several threads."""

    name: str
    """Stored with a saved gallery: two extractors of one name must give the same vectors."""
    size: tuple[int, int]
    """The width and height at which it wants its crops."""
    length: int

    def describe(self, crops: np.ndarray) -> np.ndarray:
        """BGR uint8 (n, height, width, 3) to finite float32 (n, length)."""


@runtime_checkable
class BagExtractor(Extractor, Protocol):
    """An extractor that can also give a crop's local features one by one, for the bag-of-features protocol."""

    def bag(self, crop: np.ndarray) -> np.ndarray:
        """BGR uint8 (height, width, 3) to float32 (features, values); there may be no feature."""


def load_extractor(spec: str) -> Extractor:
    """The extractor that `NAME` or `NAME:ARGUMENT` names. Its entry point is called with the argument, if any."""
    name, _, argument = spec.partition(":")
    create = registry.load("extractors", name)
    arguments = [argument] if argument else []
    try:
        inspect.signature(create).bind(*arguments)
    except TypeError as error:
        needs = "takes no argument" if argument else f"needs an argument, as in {name}:ARGUMENT"
        raise InputError(f"the extractor {name!r} {needs}") from error
    return create(*arguments)


def load_network(model: str | os.PathLike[str]) -> Extractor:
    """A re-identification network, by its name or as a file of ONNX or of OpenVINO."""
    file = models.network_file(model)
    return load_extractor(f"{'openvino' if file.suffix == '.xml' else 'onnx'}:{file}")


def with_weights(name: str, digest: str | None) -> str:
    """The name of a network that may keep its weights in other files, whose hexadecimal digest is given."""
    return f"{name} weights {digest}" if digest else name


def without_weights(name: str) -> str:
    """The name that a gallery of such a network has if it was saved by version 0.1.0."""
    return re.sub(r" weights [0-9a-f]+", "", name)
