"""Chooses the few boxes of a frame that are worth describing."""

from typing import Any

import numpy as np
from msgspec import Struct

from streamreid.decisions import TrackId
from streamreid.features.jit import kernel
from streamreid.identity.tuning import Tuning

FAULTS = ("", "not finite", "empty", "outside the frame")
MEASURE = np.dtype(
    [
        ("fault", "i8"),  # an index into FAULTS
        ("quality", "f8"),  # 1 for a whole person in plain sight
        ("contact", "f8"),  # the largest overlap with another box, over their union
        ("zone", "i8"),  # the part of the picture that holds the box's centre
        ("lateness", "f8"),  # 1 or more if it is wanted
        ("region", "i4", 4),  # the box, clipped to the frame
    ]
)
SCHEDULE = np.dtype(
    [
        ("elapsed", "f8"),  # when the track's last crop was taken
        ("x", "f8"),  # and where
        ("y", "f8"),
        ("wait", "f8"),  # seconds from then until the next is due
        ("weight", "f8"),  # of all its crops; 0 before the first
        ("risk", "f8"),  # its longest gap or largest overlap since then, from 0 to 1
        ("odds", "f8"),  # of a swap at the riskiest moment since then
        ("dx", "f8"),  # its speed and height over the last second or so
        ("dy", "f8"),
        ("height", "f8"),
        ("row", "i8"),  # of its present stay, in the gallery
    ]
)
USUAL = np.dtype(
    [
        ("stride", "f8"),  # box heights by which a camera's people move from one frame to the next
        ("moves", "f8"),  # how many that is the mean of
        ("aspect", "f8"),  # the width of its boxes over their height
        ("boxes", "f8"),
    ]
)
ZONES = 3
_STILL = 0.05  # box heights; a person who moved less shows nothing new
_CROPS_A_SECOND = 2.4  # for each person in view, beyond which a frame's further crops wait
MOST_CROPS = 128
_URGENT = 1e30  # the lateness of a track that has had no crop
_LEAST_SIDE = 2  # pixels
_ASPECT = 0.4  # a whole person's width over their height
NO_MEASURES, NO_REGIONS = np.empty(0, MEASURE), np.empty((0, 4), np.int32)
ALL_PICTURED = np.empty(0, bool)


class Plan(Struct, eq=False):
    """One frame, checked, and the crops that the engine wants of it."""

    camera: str
    run: str
    timestamp: float
    track_ids: list[TrackId]
    boxes: np.ndarray
    tone: np.ndarray | None
    measures: np.ndarray
    faults: int
    """How many boxes can give no crop."""
    wanted: list[int]
    regions: np.ndarray
    """int32 (len(wanted), 4): the wanted boxes, clipped to the frame."""
    withheld: int = 0
    """Further crops that were due, but more than the caller allowed."""


def wait_after(weight: float, settled: bool, tuning: Tuning) -> float:
    """The seconds until a track's next crop: the more is known of it, the longer."""
    return min(tuning.quick + tuning.slowing * weight * (tuning.settled_slowing if settled else 1), tuning.slow)


@kernel
def choose(
    measures: np.ndarray, boxes: np.ndarray, width: int, height: int, schedule: np.ndarray, slots: np.ndarray,
    elapsed: float, step: float, usual: np.ndarray, pictured: np.ndarray, most: int, tuned: np.ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    """Fill in a zeroed MEASURE for each box. Returns the counts of faults, of crops wanted, and of those over `most`.

    A width of 0 is no frame. `usual` is the camera's USUAL.
    `pictured` is ALL_PICTURED, or a flag for each box; scarce pictures never wait.
    """
    _measure(measures, boxes, width, height, max(tuned[0].widest, tuned[0].wide_views * usual[0].aspect), pictured)
    faults = due = urgent = 0
    for index, slot in enumerate(slots):
        measure = measures[index]
        if measure.fault:
            faults += 1
        elif len(pictured):
            measure.lateness = _URGENT if pictured[index] else 0.0
        elif slot < 0 or not schedule[slot].weight:
            measure.lateness = _URGENT
        else:
            waited = elapsed - schedule[slot].elapsed + step / 2
            measure.lateness = waited / _patience(schedule[slot], boxes[index], measure, tuned[0])
        due, urgent = due + (measure.lateness >= 1), urgent + (measure.lateness >= _URGENT)
    # Crops that fall due together are spread over the next frames, so that none is slow.
    room = min(due, max(int(len(boxes) * step * _CROPS_A_SECOND + 1), urgent), MOST_CROPS)
    wanted = room if len(pictured) else min(room, most)
    for _ in range(due - wanted):
        least = -1
        for index in range(len(measures)):
            if measures[index].lateness >= 1 and (least < 0 or measures[index].lateness < measures[least].lateness):
                least = index
        measures[least].lateness = 0
    return faults, wanted, room - wanted


@kernel
def list_wanted(measures: np.ndarray, regions: np.ndarray) -> list[int]:
    """The indices of the boxes that `choose` wanted. Their regions go into int32 (wanted, 4)."""
    wanted = [index for index in range(len(measures)) if measures[index].lateness >= 1]
    for row, index in enumerate(wanted):
        for corner in range(4):
            regions[row, corner] = measures[index].region[corner]
    return wanted


@kernel
def _patience(entry: Any, box: np.ndarray, measure: Any, tuning: Any) -> float:
    """The seconds that a box like this must lie after the track's last crop."""
    if measure.quality < tuning.hidden and entry.weight > 1:
        return np.inf
    if measure.quality < tuning.clear:
        return 2 * (entry.wait if entry.weight < 2 else max(entry.wait, 3 * tuning.quick))
    if entry.risk > 2 * tuning.touch and measure.contact < tuning.touch:
        return tuning.quick
    moved = abs((box[0] + box[2]) / 2 - entry.x) + abs((box[1] + box[3]) / 2 - entry.y)
    return entry.wait * (2 if entry.weight > 3 and moved < _STILL * (box[3] - box[1]) else 1)


@kernel
def _measure(
    measures: np.ndarray, boxes: np.ndarray, width: int, height: int, widest: float, pictured: np.ndarray
) -> None:
    for i, measure in enumerate(measures):
        left, top, right, bottom = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        if not abs(left) + abs(top) + abs(right) + abs(bottom) < 1e9:
            measure.fault = 1
        elif right <= left or bottom <= top:
            measure.fault = 2
        elif width == 0:
            measure.quality = 1
        else:
            x1, y1, x2, y2 = max(left, 0.0), max(top, 0.0), min(right, width), min(bottom, height)
            if min(x2 - x1, y2 - y1) < _LEAST_SIDE:
                measure.fault = 2 if min(right - left, bottom - top) < _LEAST_SIDE else 3
                continue
            region = measure.region
            region[0], region[1], region[2], region[3] = x1 + 0.5, y1 + 0.5, x2 + 0.5, y2 + 0.5
            measure.quality = (x2 - x1) * (y2 - y1) / ((right - left) * (bottom - top))
            measure.quality = min(measure.quality, widest * (bottom - top) / (right - left))
            measure.zone = int((x1 + x2) / 2 / width * ZONES)
            if left < 1 or right > width - 1:
                # Detectors clip boxes themselves: one that is thin, at the side, holds part of a person.
                measure.quality *= min((x2 - x1) / (y2 - y1) / _ASPECT, 1.0)
    for i, measure in enumerate(measures):
        if measure.fault:
            continue
        a, hidden = (boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]), 0.0
        area = (a[2] - a[0]) * (a[3] - a[1])
        for j in range(len(boxes)):
            b = boxes[j, 0], boxes[j, 1], boxes[j, 2], boxes[j, 3]
            across, down = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
            if across > 0 and down > 0 and j != i and not measures[j].fault:
                if len(pictured) and not (pictured[i] and pictured[j]):
                    continue  # a last known place hides nobody
                shared = across * down
                measure.contact = max(measure.contact, shared / (area + (b[2] - b[0]) * (b[3] - b[1]) - shared + 1e-30))
                in_front = b[3] > a[3] - 0.05 * (a[3] - a[1])  # whoever stands lower in the picture
                hidden += (1.0 if in_front else 0.25) * shared / (area + 1e-30)
        measure.quality *= max(1 - hidden, 0.0)
