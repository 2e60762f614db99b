"""The costly, stateless step from crops to vectors. It may run on any thread, or in another process."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from streamreid.crops import fit
from streamreid.errors import StreamReidError
from streamreid.features import tone
from streamreid.features.extractor import Extractor, load_extractor, load_network
from streamreid.features.jit import kernel, plain
from streamreid.models import network_file

# Learning a metric costs the cube of a vector's length, so longer ones are projected down to this.
LONGEST = 512
_HEAVY = 2_500_000  # bytes of a network's files: OSNet x0.25 and omz-0288 have 1 MB, and omz-0277 has 4.8
_UNLEARNED = tone.Tone().curves


class Samples(Struct, eq=False):
    """What is kept of n crops."""

    space: str
    """Names what made the vectors: only those of one space can be compared."""
    parts: tuple[int, ...]
    """The lengths of a vector's parts, one for each extractor."""
    vectors: np.ndarray
    grey: np.ndarray
    sharpness: np.ndarray
    histograms: np.ndarray | None = None
    crops: np.ndarray | None = None
    """As the classic extractor got them, but for the colour correction."""

    def __len__(self) -> int:
        return len(self.vectors)


class Describer:
    """Runs an extractor on colour-corrected crops, and a network, if there is one, on the crops as they came."""

    def __init__(self, features: str = "default", model: str | os.PathLike[str] | None = None) -> None:
        self._classic = load_extractor(features)
        file = None if model is None else network_file(model)
        self._network = None if file is None else load_network(file)
        self.heavy = file is not None and _stored_bytes(file) >= _HEAVY
        """Whether the network is a large one, whose crops cost more and say more."""
        extractors = [self._classic, self._network] if self._network else [self._classic]
        self.size = extractors[-1].size
        self.space = " + ".join(extractor.name for extractor in extractors)
        self.parts = tuple(min(extractor.length, LONGEST) for extractor in extractors)

    def describe(self, crops: np.ndarray, curves: np.ndarray | None = None) -> Samples:
        """`crops` is BGR uint8 (n, height, width, 3) at `size`; `curves` is a plan's `tone`."""
        crops = small = plain(crops)
        if self.size != self._classic.size:
            width, height = self._classic.size
            small = np.array([fit(crop, (width, height)) for crop in crops], np.uint8).reshape(-1, height, width, 3)
        histograms, grey, sharpness = tone.survey(small)
        vectors = _run(self._classic, tone.correct(small, grey, _UNLEARNED if curves is None else plain(curves)))
        if self._network:
            vectors = np.hstack([vectors, _run(self._network, crops)])
        return Samples(self.space, self.parts, vectors, grey, sharpness, histograms, small)

    def recolour(self, crops: np.ndarray, grey: bool, curves: np.ndarray) -> np.ndarray:
        """The first part of the vectors of some `Samples.crops`, under other curves."""
        return _run(self._classic, tone.correct(crops, np.full(len(crops), grey), curves))


def from_embeddings(embeddings: np.ndarray) -> Samples:
    """A tracker's own embeddings, float32 (n, length), in place of described crops."""
    count, length = embeddings.shape
    lengths = np.linalg.norm(embeddings.astype(np.float64), axis=1, keepdims=True)
    vectors = _shortened((embeddings / np.maximum(lengths, 1e-30)).astype(np.float32))
    space = f"embeddings of {length} values"
    return Samples(space, (vectors.shape[1],), vectors, np.zeros(count, bool), np.ones(count, np.float32))


def _stored_bytes(network: Path) -> int:
    weights = network.with_suffix(".bin") if network.suffix == ".xml" else Path(f"{network}.data")
    return sum(file.stat().st_size for file in (network, weights) if file.exists())


@kernel
def _finite(vectors: np.ndarray) -> bool:
    return bool(np.isfinite(vectors).all())


def _run(extractor: Extractor, crops: np.ndarray) -> np.ndarray:
    vectors = np.ascontiguousarray(extractor.describe(crops), np.float32)
    if vectors.shape != (len(crops), extractor.length) or not _finite(vectors):
        raise StreamReidError(f"the extractor {extractor.name!r} did not give {extractor.length} finite values a crop")
    return _shortened(vectors)


def _shortened(vectors: np.ndarray) -> np.ndarray:
    return vectors if vectors.shape[1] <= LONGEST else vectors @ _projection(vectors.shape[1])


@cache
def _projection(length: int) -> np.ndarray:
    # RandomState's stream is frozen across numpy versions, which a saved gallery depends on.
    return (np.random.RandomState(0).standard_normal((length, LONGEST)) / np.sqrt(LONGEST)).astype(np.float32)
