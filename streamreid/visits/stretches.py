"""The pieces that visits are made of. A stretch is one track's time in one place as one person."""

from math import inf, nextafter

from msgspec import Struct
from msgspec.structs import replace

from streamreid.decisions import TrackId

GAP = 2.0
"""Seconds for which someone may be unseen within one visit. A few more are enough to step out and come back."""
HIDDEN = 5.0
"""The same where their track resumes, which shows that they were only hidden."""
_MOST = 500  # stretches in a visit; the oldest are then run together

Track = tuple[str, TrackId]
"""A tracker's run, and its id."""


class Stretch(Struct, frozen=True, array_like=True, gc=False):
    track: Track | None
    """None for a stay from a gallery that was saved before there was a log."""
    first: float
    """In the camera's own timestamps, like `last`, since events name frames by those."""
    last: float
    offset: float
    """From those timestamps to seconds since 1970."""
    confidence: float
    confirmed: bool

    @property
    def start(self) -> float:
        return round(self.first + self.offset, 3)

    @property
    def end(self) -> float:
        return round(self.last + self.offset, 3)


def cut(stretch: Stretch, since: float, until: float) -> tuple[list[Stretch], list[Stretch]]:
    """The part of a stretch within these timestamps, and the parts outside."""
    if max(stretch.first, since) > min(stretch.last, until):
        return [], [stretch]
    outside = [replace(stretch, last=nextafter(since, -inf))] if stretch.first < since else []
    outside += [replace(stretch, first=nextafter(until, inf))] if stretch.last > until else []
    return [replace(stretch, first=max(stretch.first, since), last=min(stretch.last, until))], outside


def visits_of(stretches: list[Stretch]) -> list[list[Stretch]]:
    """Group one person's stretches in one place. Of two that tie, the later in the list has the newer confidence."""
    visits: list[list[Stretch]] = []
    end = -inf
    latest: dict[tuple[Track | None, float], int] = {}
    for stretch in sorted(stretches, key=lambda each: each.first + each.offset):
        key = stretch.track, stretch.offset
        if stretch.start - end > (HIDDEN if stretch.track and key in latest else GAP):
            visits.append([])
            latest = {}
        visit, end = visits[-1], max(end, stretch.end)
        if key not in latest or stretch.first > nextafter((earlier := visit[latest[key]]).last, inf):
            latest[key] = len(visit)
            visit.append(stretch)
        elif stretch.last >= earlier.last:
            visit[latest[key]] = replace(stretch, first=earlier.first)
    return [_bounded(visit) for visit in visits]


def _bounded(visit: list[Stretch]) -> list[Stretch]:
    if len(visit) <= _MOST:
        return visit
    oldest, rest = visit[: 1 - _MOST], visit[1 - _MOST :]
    return [replace(oldest[0], last=max(each.end for each in oldest) - oldest[0].offset), *rest]


def verdict(visit: list[Stretch]) -> tuple[float, bool]:
    """A visit's confidence, and whether it is confirmed: by each track's latest decision, weighted by time."""
    final = {stretch.track: stretch for stretch in visit}
    total = confidence = confirmed = 0.0
    for stretch in visit:
        seconds, latest = stretch.last - stretch.first + 1e-3, final[stretch.track]
        total += seconds
        confidence += seconds * latest.confidence
        confirmed += seconds * latest.confirmed
    return round(confidence / total, 3), confirmed > total / 2
