"""Who a track is likely to be before its looks are counted: by where and when people were last seen."""

from math import exp, log

from streamreid.identity.tracks import Camera, Identity, Stay, Track

NEW, BACK, ACROSS, ELSEWHERE = WAYS = range(4)
"""How a person arrives: unseen before, back in the camera that saw them last, from another, or still in view there."""
FIRST_ARRIVALS = (2.0, 2.5, 2.5, 1.0)
_ARRIVALS_WINDOW = 200.0
_REGULARS = 0.25  # the share of returns that goes to people as much as they were seen lately, not to all alike
_SAME_ID_ODDS = 30.0  # that a track id which comes back after its track had ended is the same person

_LOST_SECONDS = 2.0  # the mean time for which a tracker loses a person who is still there
_LOST_ODDS = 5.0  # that a track which starts just where and when another stopped carries it on
_WOBBLE = 0.3  # box heights by which a box may be off
_WANDER = 0.3  # box heights a second by which a walker strays from their course
_SIZE_SPREAD = 0.2  # of the logarithm of a box's height
_PACE_SECONDS = 1.5  # for which a walker is taken to keep their course
_AWAY_SECONDS = 2.0  # it takes about this long to leave and come back somewhere else


class Prior:
    """The prior weights for one track."""

    def __init__(self, camera: Camera, track: Track, known: int, cameras: int, elsewhere: int) -> None:
        """`known` people are in the gallery, and `elsewhere` tracks are in view of the other `cameras`."""
        self._stay = track.stay
        self.namesake = track.namesake.identity if track.namesake else None
        total = sum(camera.arrivals)
        self.new, back, across, seen = (count / total for count in camera.arrivals)
        # Each way's weight is shared among the people who could take it.
        self._ways = {BACK: back * cameras, ACROSS: across * cameras / max(cameras - 1, 1)}
        self._elsewhere, self._anyone = seen / max(elsewhere, 2), 1 / max(known - elsewhere, 2)

    def of(self, identity: Identity, presence: float) -> tuple[float, float, int]:
        """The weight of arriving, that of carrying on a lost track, and the way of arriving.

        `presence` is the person's share of the crops seen lately.
        """
        stay, lost, way = self._stay, None, NEW
        for other in reversed(identity.stays):
            if other is stay:
                continue
            here = other.camera == stay.camera
            if other.in_view and not here:
                way = ELSEWHERE
            elif way == NEW:
                way = BACK if here else ACROSS
            if stay.start - other.end > 6 * _LOST_SECONDS:
                break
            if here and other.start < stay.start and (lost is None or other.end > lost.end):
                lost = other
        if way == ELSEWHERE:
            arriving = self._elsewhere
        else:
            way = way or BACK  # enrolled from pictures, and not seen yet
            arriving = self._ways[way] * ((1 - _REGULARS) * self._anyone + _REGULARS * presence)
        carrying_on = _SAME_ID_ODDS if identity is self.namesake else 0.0
        if lost:
            gap = max(stay.start - lost.end, 0.0)
            arriving *= 1 - 0.8 * exp(-gap / _AWAY_SECONDS)
            carrying_on += _carrying_on(lost, stay, gap)
        return arriving, carrying_on, way


def linked(one: Identity, other: Identity) -> float:
    """The odds, by place and time alone, that a stay of either person carries on one of the other's."""
    odds = 0.0
    for stay in one.stays:
        for near in other.stays:
            first, second = (stay, near) if stay.start < near.start else (near, stay)
            if (gap := second.start - first.end) < 6 * _LOST_SECONDS and stay.camera == near.camera:
                odds += _carrying_on(first, second, max(gap, 0.0))
    return odds


def _carrying_on(lost: Stay, stay: Stay, gap: float) -> float:
    if lost.box is None or stay.entry is None:
        return 0.0
    (left, top, right, bottom), entry = lost.box, stay.entry
    height, new_height = bottom - top, entry[3] - entry[1]
    x, y = (left + right) / 2, (top + bottom) / 2
    if lost.earlier and (span := lost.end - lost.earlier[0]) > 0.1:
        before, ahead = lost.earlier[1], _PACE_SECONDS * (1 - exp(-gap / _PACE_SECONDS)) / span
        x, y = x + (x - (before[0] + before[2]) / 2) * ahead, y + (y - (before[1] + before[3]) / 2) * ahead
    spread = _WOBBLE + _WANDER * gap
    across, down = (entry[0] + entry[2]) / 2 - x, (entry[1] + entry[3]) / 2 - y
    # People move up and down a picture less than across it.
    distance = (across**2 + 4 * down**2) / ((height + new_height) / 2 * spread + 1e-9) ** 2
    growth = (log(new_height / height) / (_SIZE_SPREAD + 0.05 * gap)) ** 2
    return _LOST_ODDS * (_WOBBLE / spread) ** 2 * exp(-(distance + growth) / 2 - gap / _LOST_SECONDS)


def count_arrival(camera: Camera, shares: list[float]) -> None:
    keep = 1 - sum(shares) / _ARRIVALS_WINDOW
    camera.arrivals = [
        count * keep + share + first * (1 - keep)
        for count, share, first in zip(camera.arrivals, shares, FIRST_ARRIVALS, strict=True)
    ]
