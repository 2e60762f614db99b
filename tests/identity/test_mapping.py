"""The metric and the looks are kept in bytes. Plain floating point is the oracle."""

import numpy as np
import pytest

from streamreid.identity.appearance.looks import Look, Looks, similarities
from streamreid.identity.appearance.mapping import PART, embed, pack, unfitted
from streamreid.identity.appearance.metric import Metric
from streamreid.identity.tuning import Tuning


@pytest.mark.parametrize("sizes", [(2,), (33,), (486,), (486, 256), (30, 512)])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_vectors_are_centred_whitened_and_brought_to_length(sizes, count):
    rng, starts, share = np.random.default_rng(count), np.cumsum([0, *sizes]), 1 / len(sizes)
    centres, vectors = (rng.normal(size=(rows, sum(sizes))).astype(np.float32) for rows in (3, count))
    views = rng.integers(3, size=count)
    parts = np.array([(start, size, share, 0.0) for start, size in zip(starts, sizes, strict=False)], PART)
    mapping, expected = unfitted(centres, parts, 1.0), []
    for index, size in enumerate(sizes):
        matrix = (np.tril(rng.normal(size=(size, size))) + 5 * np.eye(size)).astype(np.float32)
        pack(matrix.T.copy(), 0.1, mapping.below[index], mapping.scales[index])
        whitened = (vectors - centres[views])[:, starts[index] : starts[index + 1]] @ matrix.T * 0.1
        part = np.hstack([whitened, np.full((count, 1), mapping.doubt**0.5)])
        expected.append(part / np.linalg.norm(part, axis=1, keepdims=True) * share**0.5)
    assert np.linalg.norm(embed(mapping, vectors, views, True) - np.hstack(expected), axis=1).max() < 0.02


@pytest.mark.parametrize("length", [2, 63, 64, 486])
def test_similarities_are_dot_products(length):
    rng, looks, rows = np.random.default_rng(length), Looks(Metric((length,), Tuning()), 8), np.arange(8)
    vectors = rng.normal(size=(8, length + 1)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for row, vector in enumerate(vectors):
        looks.put(row, Look(vector[:-1].copy(), vector, 4, 1.0))
    assert similarities(looks.packed, looks.table, rows, rows, False) == pytest.approx(vectors @ vectors.T, abs=0.01)
