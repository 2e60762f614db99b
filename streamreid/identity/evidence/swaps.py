"""Finds the moment at which a track is likeliest to have passed from one person to another."""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.likeness import signal


@kernel
def likeliest_swap(cuts: np.ndarray, risks: np.ndarray, usual: float, tuning: Any) -> tuple[int, float, float]:
    """Among `Fusion.cuts`: the row that begins the other person, the odds of that, and the weight from there on.

    `usual` is the similarity of a track's two sides where nothing happened.
    """
    best = 0, 0.0, 0.0
    for index, (similarity, before, after) in enumerate(cuts):
        reach = np.sqrt(signal(before, tuning) * signal(after, tuning))
        evidence = tuning.swap_slope * reach**tuning.x3 * ((tuning.swap_level + tuning.swap_follow * (usual - 0.65)) * reach - similarity)
        odds = risks[index + 1] * np.exp(evidence)
        if odds > best[1]:
            best = index + 1, odds, after
    return best
