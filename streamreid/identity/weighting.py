"""Optional feature weights for each person, from prototypes found in the gallery (after Liu et al.)."""

from concurrent.futures import Executor, Future

import numpy as np

from streamreid import registry
from streamreid.identity.bags import Bags

_LEAST_VECTORS = 30
_MOST_SLOTS = 125
_LONGEST_WAIT = 20_000  # crops between two fits


class Weighting:
    """Refits whenever the crops seen have doubled: on `background` if there is one, or else at once."""

    def __init__(self, plugin: str | None, background: Executor | None) -> None:
        self._fit = registry.load("weightings", plugin) if plugin else None
        self._background = background
        self._fitting: Future[tuple[np.ndarray, np.ndarray]] | None = None
        self._prototypes: tuple[np.ndarray, np.ndarray] | None = None
        self._next_fit = 100

    def apply(self, query: np.ndarray) -> np.ndarray:
        """The query, weighted as its nearest prototype says."""
        if self._prototypes is None:
            return query
        centres, weights = self._prototypes
        weighted = query * weights[((centres - query) ** 2).sum(axis=1).argmin()]
        return (weighted / max(float(np.linalg.norm(weighted)), 1e-12)).astype(np.float32, copy=False)

    def work(self, bags: Bags, crops_seen: int) -> None:
        if self._fit is None:
            return
        if self._fitting and self._fitting.done():
            fitted, self._fitting = self._fitting, None
            self._prototypes = fitted.result()
        if self._fitting is None and crops_seen >= self._next_fit:
            self._next_fit = crops_seen + min(crops_seen, _LONGEST_WAIT)
            slots = slice(0, bags.used, bags.used // _MOST_SLOTS + 1)
            vectors = bags.embedded[slots][bags.crops[slots] > 0]
            if len(vectors) < _LEAST_VECTORS:
                return
            if self._background:
                self._fitting = self._background.submit(self._fit, vectors)
            else:
                self._prototypes = self._fit(vectors)
