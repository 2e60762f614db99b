"""Feature weights for everyone, learned from labelled people: RankSVM and PRDC."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.svm import LinearSVC

from streamreid.evaluation.ranking import Training

_COMPARISONS = 8_000  # of a true with a wrong match; all of VIPeR's would be 200,000, or 2 GB
_SVM_PENALTY = 120.0  # C times the number of comparisons
_PRDC_COLUMNS = 5
_PRDC_RIDGE = 1e-3  # with more features than true matches, the plain objective has no finite minimum
_PRDC_STEPS = 40
_PRDC_LEAST_GAIN = 1e-3


class Comparisons(NamedTuple):
    """Absolute differences from n pictures: to a true match (n, features), and to wrong ones (n, k, features)."""

    true: np.ndarray
    wrong: np.ndarray


def compare(training: Training) -> Comparisons:
    rng = np.random.default_rng(training.seed)
    true, wrong = training.pairs()
    vectors, each = training.vectors, min(_COMPARISONS // len(true), len(true))
    matches = [rng.choice(np.flatnonzero(row)) for row in true]
    others = np.stack([rng.choice(np.flatnonzero(row), each) for row in wrong])
    return Comparisons(np.abs(vectors - vectors[matches]), np.abs(vectors[:, None] - vectors[others]))


def rank_svm(comparisons: Comparisons) -> np.ndarray:
    """Weights w, such that w . difference is larger by a margin for a wrong match than for the true one."""
    gaps = (comparisons.wrong - comparisons.true[:, None]).reshape(-1, comparisons.true.shape[1])
    # The classifier wants two classes. Turning every other gap round leaves the loss the same.
    signs = np.resize(np.array([1, -1], np.float32), len(gaps))
    svm = LinearSVC(C=_SVM_PENALTY / len(gaps), fit_intercept=False, dual=True, tol=0.01, random_state=0)
    return svm.fit(gaps * signs[:, None], signs).coef_[0].astype(np.float32)


def prdc(comparisons: Comparisons) -> np.ndarray:
    """Orthogonal columns W (features, columns), for the distance |W' difference|^2.

    Each column in turn minimises the mean of log(1 + exp(true distance - wrong distance)).
    """
    true, wrong = comparisons
    columns = np.zeros((true.shape[1], 0), np.float32)
    margins = np.zeros(wrong.shape[:2], np.float32)
    for _ in range(_PRDC_COLUMNS):
        column = _next_column(comparisons, columns, margins)
        improved = margins + (true @ column)[:, None] ** 2 - (wrong @ column) ** 2
        if columns.size and _loss(margins) - _loss(improved) < _PRDC_LEAST_GAIN:
            break
        columns, margins = np.column_stack([columns, column]), improved
    return columns


def _loss(margins: np.ndarray) -> float:
    return float(np.logaddexp(0, margins).mean())


def _next_column(comparisons: Comparisons, columns: np.ndarray, margins: np.ndarray) -> np.ndarray:
    true, wrong = comparisons.true, comparisons.wrong.reshape(-1, len(columns))
    basis = np.linalg.qr(columns)[0]

    def orthogonal(vector: np.ndarray) -> np.ndarray:
        return (vector - basis @ (basis.T @ vector)).astype(np.float32)

    def objective(free: np.ndarray) -> tuple[float, np.ndarray]:
        column = orthogonal(free)
        near, far = true @ column, (wrong @ column).reshape(margins.shape)
        total = margins + near[:, None] ** 2 - far**2
        pull = expit(total) / total.size
        gradient = 2 * ((pull.sum(axis=1) * near) @ true - (pull * far).ravel() @ wrong + _PRDC_RIDGE * column)
        return _loss(total) + _PRDC_RIDGE * float(column @ column), orthogonal(gradient).astype(np.float64)

    # Zero is a stationary point, so start from the mean gap of the comparisons that are still doubtful.
    doubt = expit(margins)
    start = orthogonal(doubt.ravel() @ wrong - doubt.sum(axis=1) @ true)
    start /= np.sqrt(np.mean((wrong @ start) ** 2)) or 1
    return orthogonal(minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _PRDC_STEPS}).x)
