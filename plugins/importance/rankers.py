"""The six rankers of the paper's table 1 (equations 4 and 5)."""

from functools import cached_property

import numpy as np

from streamreid.evaluation.ranking import Distance, Ranker, Training
from streamreid_plugins.importance import global_weights
from streamreid_plugins.importance.descriptor import BINS, TORSO
from streamreid_plugins.importance.prototypes import Prototypes, discover

ALPHA = 0.1  # the share of feature importance in a fused distance, as in the paper
_SCALE_PICTURES = 100


class LiuDistances:
    """Learns each part once, when first needed. Its methods that take probes and a gallery are distances."""

    def __init__(self, training: Training) -> None:
        self._training = training

    @cached_property
    def prototypes(self) -> Prototypes:
        """The paper's, with two changes, without which it ranks far worse than uniform weights.

        Whole pictures group by their background, so only torsos are clustered. And a forest tests too few of a
        histogram's bins to weigh each, so they share one weight.
        """
        found = self._discover(TORSO)
        pooled = found.weights.reshape(len(found.weights), -1, BINS).mean(axis=2)
        return found._replace(weights=pooled.repeat(BINS, axis=1))

    def _discover(self, by: slice) -> Prototypes:
        vectors = self._training.vectors
        # The paper sets 10 for VIPeR's 632 training pictures, and 5 for the 280 or so of i-LIDS.
        return discover(vectors, int(np.clip(len(vectors) // 55, 5, 10)), self._training.seed, by=by)

    @cached_property
    def svm_weights(self) -> np.ndarray:
        return global_weights.rank_svm(global_weights.compare(self._training))

    @cached_property
    def prdc_columns(self) -> np.ndarray:
        return global_weights.prdc(global_weights.compare(self._training))

    def uniform(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return weighted_l1(probes, gallery, np.ones(probes.shape[1], np.float32))

    def importance(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return _by_prototype(probes, gallery, self.prototypes)

    def plain_importance(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Without the two changes in `prototypes`, to measure them."""
        return _by_prototype(probes, gallery, self._discover(slice(None)))

    def ranksvm(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return weighted_l1(probes, gallery, self.svm_weights)

    def prdc(self, probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return np.linalg.norm(weighted_l1(probes, gallery, self.prdc_columns), axis=2)

    def with_importance(self, distance: Distance) -> Distance:
        """Equation 5. Each distance is first divided by its spread on the training set, or alpha would mean nothing."""
        sample = self._training.vectors[:_SCALE_PICTURES]
        pairs = ~np.eye(len(sample), dtype=bool)
        own, other = (part(sample, sample)[pairs].std() or 1 for part in (self.importance, distance))
        return lambda probes, gallery: (
            ALPHA / own * self.importance(probes, gallery) + (1 - ALPHA) / other * distance(probes, gallery)
        )

    def distance(self, method: str) -> Distance:
        """The distance of one of `METHODS`."""
        name, fused, _ = method.partition("+importance")
        return self.with_importance(getattr(self, name)) if fused else getattr(self, name)


def weighted_l1(probes: np.ndarray, gallery: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """|probe - gallery| . weights for each pair: (probes, gallery), with one more axis if `weights` has columns."""
    differences = np.empty_like(gallery)
    return np.stack(
        [np.abs(np.subtract(gallery, probe, out=differences), out=differences) @ weights for probe in probes]
    )


def _by_prototype(probes: np.ndarray, gallery: np.ndarray, prototypes: Prototypes) -> np.ndarray:
    """Equation 4: each probe's distances under its own prototype's weights."""
    distances = np.empty((len(probes), len(gallery)), np.float32)
    kinds = prototypes.classify(probes)
    for kind in np.unique(kinds):
        distances[kinds == kind] = weighted_l1(probes[kinds == kind], gallery, prototypes.weights[kind])
    return distances


def _ranker(method: str) -> Ranker:
    return Ranker("liu", lambda training: LiuDistances(training).distance(method))


METHODS = ("uniform", "importance", "ranksvm", "ranksvm+importance", "prdc", "prdc+importance")
uniform, importance, ranksvm, ranksvm_with_importance, prdc, prdc_with_importance = map(_ranker, METHODS)
