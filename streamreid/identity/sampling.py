"""Chooses the few boxes of a frame that are worth describing."""

from dataclasses import dataclass

import numpy as np

from streamreid.decisions import TrackId
from streamreid.features.jit import kernel
from streamreid.identity.tracks import Box, Camera, Track

FAULTS = ("", "not finite", "empty", "outside the frame")
_SLOW = 2.6  # seconds between crops of a settled track
_CLEAR = 0.7  # the quality from which a crop is taken when due; poorer ones wait longer
_HIDDEN = 0.4  # and below which it is taken only of a track that has nothing better
_BLURRED = 0.5  # of a track's usual sharpness, below which a crop counts for less
_LEAST_WORTH = 0.02
_STILL = 0.05  # box heights; a person who moved less shows nothing new
_CROPS_A_SECOND = 2.4  # for each person in view, beyond which a frame's further crops wait
_MOST_CROPS = 128
_LEAST_SIDE = 2  # pixels
_NO_REGIONS = np.empty((0, 4), np.int32)


@dataclass(frozen=True, slots=True)
class Pace:
    quick: float
    """Seconds between crops of a new track, or of one that may have been swapped."""
    growth: float
    """Seconds added for each crop."""


CLASSIC_PACE = Pace(0.07, 0.07)
NETWORK_PACE = Pace(0.09, 0.085)
"""A network's crops cost several times as much, and each says more."""


@dataclass(slots=True)
class Plan:
    """One frame, checked, and the crops that the engine wants of it."""

    camera: str
    run: str
    timestamp: float
    track_ids: list[TrackId]
    boxes: list[Box]
    faults: list[int]
    """For each box, an index into FAULTS; 0 is none."""
    quality: list[float]
    """For each box, 1 for a whole person in plain sight."""
    contact: list[float]
    """For each box, its largest overlap with another, over their union."""
    wanted: list[int]
    regions: np.ndarray
    """int32 (len(wanted), 4): the wanted boxes, clipped to the frame."""
    tone: np.ndarray | None
    tracks: list[Track] | None = None
    """Set once the engine has taken the frame in."""
    revised: list[Track] | None = None


def make_plan(
    pace: Pace,
    camera: Camera | None,
    name: str,
    run: str,
    timestamp: float,
    size: tuple[int, int] | None,
    boxes: np.ndarray,
    track_ids: list[TrackId],
) -> Plan:
    tone = camera.tone.curves if camera else None
    if not track_ids:
        return Plan(name, run, timestamp, [], [], [], [], [], [], _NO_REGIONS, tone)
    regions, measures = _measure(boxes, *(size or (0, 0)))
    faults, (quality, contact), corners = regions[:, 4].tolist(), measures.tolist(), boxes.tolist()
    step = camera.clock.peek(timestamp) if camera else 0.0
    tracks, now = (camera.tracks, camera.clock.now + step) if camera else ({}, 0.0)
    fresh, due = [], []
    for index, track_id in enumerate(track_ids):
        if faults[index]:
            continue
        track = tracks.get((run, track_id))
        if track is None or track.sampled_box is None:
            fresh.append(index)
        elif (waited := now - track.sampled + step / 2) >= track.wait or (track.moment and waited >= pace.quick):
            late = waited / _patience(pace, track, corners[index], quality[index], contact[index])
            if late >= 1:
                due.append((-late, index))
    # Crops that fall due together are spread over the next frames, so that none is slow.
    share = int(len(track_ids) * step * _CROPS_A_SECOND + 1)
    if due and share > len(fresh):
        fresh += [index for _, index in sorted(due)[: share - len(fresh)]]
    wanted = sorted(fresh[:_MOST_CROPS])
    chosen = regions.take(wanted, axis=0)[:, :4] if wanted else _NO_REGIONS
    return Plan(name, run, timestamp, track_ids, corners, faults, quality, contact, wanted, chosen, tone)


def worth(track: Track, quality: float, sharpness: float) -> float:
    """The weight of a track's new crop: less if it is partly hidden, or blurred beside the track's others."""
    blur = min(sharpness / (_BLURRED * track.sharpness), 1.0) if track.sharpness else 1.0
    track.sharpness += (sharpness - track.sharpness) / min(track.crops + 1, 5)
    return max(quality**2 * blur, _LEAST_WORTH)


def rest(pace: Pace, track: Track) -> None:
    """Note that a crop was just taken. The more is known of a track, the longer until its next."""
    settled = track.decision.status == "confirmed"
    track.sampled, track.sampled_box = track.stay.end, track.stay.box
    track.wait = pace.quick if track.held else min(pace.quick + pace.growth * track.weight * (1 + settled), _SLOW)


def _patience(pace: Pace, track: Track, box: Box, quality: float, contact: float) -> float:
    if quality < _HIDDEN and track.weight > 1:
        return np.inf
    if quality < _CLEAR:
        return track.wait * 2 if track.weight < 2 else max(track.wait, 3 * pace.quick) * 2
    if track.moment and track.moment.risk > 0.3 > 2 * contact:
        return pace.quick
    last = track.sampled_box
    if last and track.weight > 3 and abs(box[0] - last[0]) + abs(box[3] - last[3]) < _STILL * (box[3] - box[1]):
        return track.wait * 2
    return track.wait


@kernel
def _measure(boxes: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """int32 (n, 5): each box clipped, and its fault; float64 (2, n): quality and contact. A width of 0 is no frame."""
    count = len(boxes)
    regions, measures = np.zeros((count, 5), np.int32), np.zeros((2, count))
    for i in range(count):
        left, top, right, bottom = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        if not abs(left) + abs(top) + abs(right) + abs(bottom) < 1e9:
            regions[i, 4] = 1
        elif right <= left or bottom <= top:
            regions[i, 4] = 2
        elif width == 0:
            measures[0, i] = 1
        else:
            x1, y1, x2, y2 = max(left, 0.0), max(top, 0.0), min(right, width), min(bottom, height)
            if min(x2 - x1, y2 - y1) < _LEAST_SIDE:
                regions[i, 4] = 2 if min(right - left, bottom - top) < _LEAST_SIDE else 3
                continue
            regions[i, 0], regions[i, 1], regions[i, 2], regions[i, 3] = x1 + 0.5, y1 + 0.5, x2 + 0.5, y2 + 0.5
            measures[0, i] = (x2 - x1) * (y2 - y1) / ((right - left) * (bottom - top))
            if left < 1 or right > width - 1:
                # Detectors clip boxes themselves: one that is thin, at the side, holds part of a person.
                measures[0, i] *= min((x2 - x1) / (y2 - y1) / 0.4, 1.0)
    for i in range(count):
        if regions[i, 4]:
            continue
        a, hidden = boxes[i], 0.0
        area = (a[2] - a[0]) * (a[3] - a[1])
        for j in range(count):
            b = boxes[j]
            across, down = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
            if across > 0 and down > 0 and j != i and not regions[j, 4]:
                shared = across * down
                measures[1, i] = max(measures[1, i], shared / (area + (b[2] - b[0]) * (b[3] - b[1]) - shared + 1e-30))
                if b[3] > a[3] - 0.05 * (a[3] - a[1]):  # whoever stands lower in the picture is in front
                    hidden += shared / (area + 1e-30)
                else:
                    hidden += 0.25 * shared / (area + 1e-30)
        measures[0, i] *= max(1 - hidden, 0.0)
    return regions, measures
