"""How two stays lie to each other in time and place, whatever they look like."""

from typing import Any

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.evidence.floors import same_spot
from streamreid.identity.gallery.stays import ENTRY, EVERYWHERE, EXIT, NOWHERE
from streamreid.identity.tracking.following import TIMEOUT
from streamreid.identity.tracking.sampling import ZONES

LAGS = 12
"""Bins of the time between two stays: at once, up to 2.5 s, up to 5 s, and so on doubling."""
BESIDE, AT_ONCE = 0, LAGS
"""The first of the bins within one camera, and the first of those across two."""
ENROLLED, CLOSE, SAME_ID, CUT = range(2 * LAGS, 2 * LAGS + 4)
BINS = CUT + 1
ROUTES = 1 << 14
LINKED = 0.1
"""The strength from which a pair goes by its link, and not by its lag."""
FREE, BRIEF, CLASH = range(3)
RELATION = np.dtype(
    [
        ("lag", "i4"),  # a bin, or ENROLLED
        ("route", "i4"),  # a hash of that bin and of where the one stay ends and the other begins
        ("link", "i4"),  # CLOSE in place, under the SAME_ID, two sides of a CUT, or 0 for none of those
        ("strength", "f4"),  # of that link, at most 1
        ("spot", "f4"),  # the log likelihood ratio of where they last stood, in two cameras that overlap
        ("overlap", "i4"),  # FREE, BRIEF as for two boxes on one person, or a CLASH
    ]
)
_FIRST_LAG = 2.5  # seconds
_COURSE = 1.5  # seconds for which a walker is taken to keep their course
_GROWTH = 0.2  # the spread of the logarithm of a box's height


@kernel
def relate(
    stays: np.ndarray,
    identities: np.ndarray,
    ends: np.ndarray,
    walks: np.ndarray,
    floors: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
    half: bool,
    tuned: np.ndarray,
) -> np.ndarray:
    """RELATION (rows, others). `walks` holds the least seconds between two cameras that are apart, and else -1."""
    tuning, result = tuned[0], np.zeros((len(rows), len(others)), RELATION)
    for i, row in enumerate(rows):
        for j in range(i + 1 if half else 0, len(others)):
            other = others[j]
            a, b = (row, other) if ends[row, ENTRY].time <= ends[other, ENTRY].time else (other, row)
            first, second, relation = stays[a], stays[b], result[i, j]
            if first.camera == NOWHERE or second.camera == NOWHERE:
                relation.lag = relation.route = ENROLLED
                continue
            left, came = ends[a, EXIT], ends[b, ENTRY]
            lag, here = came.time - left.time, first.camera == second.camera
            step = 0 if lag <= 0 else 1 if lag < _FIRST_LAG else min(2 + int(np.log2(lag / _FIRST_LAG)), LAGS - 1)
            relation.lag = step + (BESIDE if here else AT_ONCE)
            if step:
                source, target = first.camera * ZONES + left.zone, second.camera * ZONES + came.zone
            else:
                source, target = min(first.camera, second.camera), max(first.camera, second.camera)
            relation.route = ((source * 1009 + target) * 31 + relation.lag) % ROUTES
            if here and first.track and second.track:
                gap = came.elapsed - left.elapsed
                if first.track == second.track:
                    relation.link, relation.strength = CUT if gap < TIMEOUT else SAME_ID, 1
                elif -tuning.brief < gap < 6 * tuning.lost_seconds:
                    relation.link, relation.strength = CLOSE, _closeness(left, came, gap, tuning)
            elif not step and min(first.camera, second.camera) > 0 and not here:
                low, high = (a, b) if first.camera < second.camera else (b, a)
                relation.spot = same_spot(floors[source, target], ends[low, EXIT], ends[high, EXIT], tuning)
            if identities[a] == identities[b] != 0:
                continue
            if here or first.camera == EVERYWHERE or second.camera == EVERYWHERE:
                handed_over = relation.strength > tuning.handover and came.time > ends[a, ENTRY].time
                if lag <= 0:
                    relation.overlap = BRIEF if handed_over and ends[b, EXIT].time > left.time else CLASH
            elif max(first.camera, second.camera) < len(walks) and 0 <= walks[first.camera, second.camera] >= lag:
                relation.overlap = CLASH
    return result


@kernel
def _closeness(left: Any, came: Any, gap: float, tuning: Any) -> float:
    """From 0 to 1: how well a track that began at `came` carries on one that was lost at `left`."""
    if not left.height or not came.height:
        return 0.0
    ahead = gap if gap < 0 else _COURSE * (1 - np.exp(-gap / _COURSE))
    across, down = came.x - left.x - left.dx * ahead, came.y - left.y - left.dy * ahead
    spread = tuning.wobble + tuning.wander * abs(gap)
    # People move up and down a picture less than across it.
    distance = (across**2 + 4 * down**2) / ((left.height + came.height) / 2 * spread + 1e-9) ** 2
    growth = (np.log(came.height / left.height) / (_GROWTH + 0.05 * abs(gap))) ** 2
    return (tuning.wobble / spread) ** 2 * np.exp(-(distance + growth) / 2 - abs(gap) / tuning.lost_seconds)
