"""Arithmetic on intervals in which people are present. Times are whole milliseconds."""

import numpy as np

NEVER = -(2**62)


def _sorted(values: np.ndarray) -> np.ndarray:
    """People's numbers rise with time, so all that is sorted here is nearly in order, which suits a merge sort."""
    return np.sort(values, kind="stable")


def distinct(values: np.ndarray) -> np.ndarray:
    ordered = _sorted(values)
    return ordered[run_starts(ordered)]


def run_starts(values: np.ndarray) -> np.ndarray:
    """Where a run of equal values begins."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def last_seen(people: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For visits in the order of person and start, the latest end of that person's earlier ones, or NEVER."""
    if not len(last):
        return last
    new = run_starts(people)
    lift = np.cumsum(new) * (last.max() - last.min() + 1)  # so that one running maximum serves all people
    return np.where(new, NEVER, np.roll(np.maximum.accumulate(last + lift) - lift, 1))


def people_by_period(people: np.ndarray, first: np.ndarray, last: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many different people are present in each period between two edges. The intervals are half open."""
    periods = len(edges) - 1
    begin, end = np.searchsorted(edges, first, "right") - 1, np.searchsorted(edges, last, "left") - 1
    keys = [people * periods + begin]
    while (longer := begin < end).any():
        people, begin, end = people[longer], begin[longer] + 1, end[longer]
        keys.append(people * periods + begin)
    return np.bincount(distinct(np.concatenate(keys)) % periods, minlength=periods)


def load(first: np.ndarray, last: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each period between two edges: the summed length of the intervals within it, and the most at once."""
    starts, ends = _sorted(first - edges[0]), _sorted(last - edges[0])
    edges = edges - edges[0]
    begun, ended = np.searchsorted(starts, edges, "right"), np.searchsorted(ends, edges, "right")
    sums = [np.concatenate([[0], np.cumsum(each)]) for each in (starts, ends)]
    elapsed = (begun - ended) * edges - sums[0][begun] + sums[1][ended]
    # Two sorted runs merge in one pass. The lowest bit marks a start, so that an end at the same time comes first.
    places = np.flatnonzero(_sorted(np.concatenate([2 * starts + 1, 2 * ends])) & 1)
    levels = 2 * np.arange(len(starts)) + 1 - places
    inner = np.searchsorted(starts, edges, "left")
    peaks = [levels[a:b].max(initial=held) for a, b, held in zip(inner, inner[1:], begun - ended, strict=False)]
    return np.diff(elapsed), np.array(peaks)
