"""Checks a tracker's boxes against the video: where a box moves, the picture must change.

The boxes are scored as they were read, and as each usual mistake would have them. They are refused only if another
reading fits well, far better than theirs, and time after time. A still picture, a moving camera and people who stand
therefore prove nothing, and it does not matter where in the picture people keep.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from streamreid.cameras.geometry import Geometry, Size
from streamreid.decisions import TrackId
from streamreid.errors import InputError
from streamreid.inputs.lazy_image import Image, Undecodable, thumbnail
from streamreid.tracks import Row

_WIDTH = 320  # pixels, to which pictures are shrunk
_CHANGE = 12  # grey levels; more than noise and compression make
_APART = 0.3  # seconds, at least, between the two pictures of a look
_MOVED = 0.25  # of a box's width; more than a detector's jitter
_MARGIN = 0.3  # of a box's size: the surroundings that it is compared with
_DOUBT = 4  # looks without change, with which each pixel starts
_FEWEST_LOOKS, _MOST_LOOKS, _MOST_PICTURES = 8, 60, 600
# A fit is the share of a box that changed, less the share of its surroundings.
_GOOD_FIT = 0.2
_FAR_BETTER = 2.0
_STEADILY = 0.85  # of the looks
_LAGS = (0, -2, -1, 1, 2)  # looks by which right boxes may trail the picture, as a live tracker's can, or lead it

_SHARES = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 2)
_WIDTHS = (320, 416, 480, 512, 640, 800, 960, 1024, 1280, 1920)
_SIZES = (
    *((320, 240), (352, 240), (352, 288), (416, 416), (640, 360), (640, 480), (640, 640)),
    *((704, 480), (704, 576), (720, 480), (720, 576), (1280, 720), (1920, 1080)),
)


class _Reading(NamedTuple):
    size: Size
    centred: bool = False
    lag: float = 0.0


class _Sight(NamedTuple):
    time: float
    grey: np.ndarray
    rows: dict[TrackId, Row]


class Alignment:
    """Takes the first frames that have rows, in order, until it is `settled`."""

    def __init__(self, size: Size, stated: Geometry, live: bool = False) -> None:
        """`size` is the video's. Rows meet a `live` video's frames only roughly."""
        self._size = size
        self._small = _WIDTH, max(1, round(_WIDTH * size[1] / size[0]))
        sizes = [stated.size] if stated.size else _likely_sizes(size)
        centred = (False,) if stated.origin else (False, True)
        mistaken = [_Reading(each, centre) for each in sizes for centre in centred][1:]
        own = [_Reading(sizes[0], lag=lag) for lag in (_LAGS if live else (0,))]
        self._readings, self._own = own + mistaken, len(own)
        scales, centres, lags = (np.array(column, float) for column in zip(*self._readings, strict=True))
        self._scales = np.tile(self._small / scales, 2)[:, None]
        self._shifts, self._lags = centres[:, None, None] / 2, lags[:, None, None]
        self._last: _Sight | None = None
        self._pictures = 0
        self._changes = np.zeros(self._small[::-1], np.float32)  # in how many looks each pixel has changed
        self._fits: list[np.ndarray] = []
        self.settled = not mistaken

    def wants(self, time: float) -> bool:
        return not self.settled and (self._last is None or time - self._last.time >= _APART)

    def add(self, time: float, image: Image, rows: Sequence[Row]) -> None:
        """Take a frame that it `wants`. Raises InputError once the boxes are known to be misread."""
        try:
            grey = thumbnail(image, self._small)
        except Undecodable:
            return
        boxed = {row.track_id: row for row in rows if row.track_id is not None and _has_area(row)}
        last, self._last = self._last, _Sight(time, grey, boxed)
        self._pictures += 1
        if last and (moves := _moves(last.rows, boxed)):
            self._fits.append(self._fit(cv2.absdiff(grey, last.grey) > _CHANGE, moves))
            self._judge(moves[0][1])
        self.settled |= len(self._fits) >= _MOST_LOOKS or self._pictures >= _MOST_PICTURES

    def _fit(self, changed: np.ndarray, moves: Sequence[tuple[Row, Row]]) -> np.ndarray:
        """Each reading's mean fit to one look."""
        # What always changes, such as a screen or the edges in a shaking picture, says nothing about this moment.
        sums = cv2.integral(changed - self._changes / (len(self._fits) + _DOUBT))
        self._changes += changed
        boxes = np.array([[row.box for row in rows] for rows in zip(*moves, strict=True)])
        lagged = self._lags * (boxes[1] - boxes[0])
        before, after = (
            (each + lagged - self._shifts * np.tile(each[:, 2:] - each[:, :2], 2)) * self._scales for each in boxes
        )  # each is (readings, boxes, 4), in the shrunk picture
        swept = np.concatenate([np.minimum(before, after)[..., :2], np.maximum(before, after)[..., 2:]], axis=-1)
        margin = _MARGIN * np.tile(after[..., 2:] - after[..., :2], 2) * (-1, -1, 1, 1)
        inside, whole = _count(sums, swept), _count(sums, swept + margin)
        fit: np.ndarray = (_share(_count(sums, before) + _count(sums, after)) - _share(whole - inside)).mean(axis=1)
        return fit

    def _judge(self, example: Row) -> None:
        if len(self._fits) < _FEWEST_LOOKS:
            return
        fits = np.array(self._fits)
        mean = fits.mean(axis=0)
        best, own = int(mean.argmax()), int(mean[: self._own].argmax())
        if mean[best] < _GOOD_FIT:
            return
        if mean[best] > _FAR_BETTER * mean[own] and (fits[:, best] > fits[:, own]).mean() >= _STEADILY:
            raise InputError(f"{example.place}: {self._cause(self._readings[best])}")
        self.settled = best == own

    def _cause(self, reading: _Reading) -> str:
        causes = []
        if reading.size != self._readings[0].size:
            tracks, video = "{}x{}".format(*reading.size), "{}x{}".format(*self._size)
            causes.append((f"they are from a picture of about {tracks}, not {video}", f"--track-size {tracks}"))
        if reading.centred:
            causes.append(("their x and y are centres, not top left corners", "--box-origin centre"))
        what, options = zip(*causes, strict=True)
        return (
            f"the boxes miss what moves in the video, and fit it if {' and '.join(what)}; give {' '.join(options)}, "
            "or whatever is true: what --track-size and --box-origin state is not checked"
        )


def _likely_sizes(size: Size) -> list[Size]:
    """The video's own size, then those that a camera's other streams and a detector's input tend to have."""
    widths = [*(share * size[0] for share in _SHARES), *_WIDTHS]
    alike = [(max(1, round(width)), max(1, round(width * size[1] / size[0]))) for width in widths]
    return list(dict.fromkeys([size, *alike, *_SIZES]))


def _has_area(row: Row) -> bool:
    left, top, right, bottom = row.box
    return -1e9 < left < right < 1e9 and -1e9 < top < bottom < 1e9


def _moves(before: dict[TrackId, Row], after: dict[TrackId, Row]) -> list[tuple[Row, Row]]:
    """Both rows of each track that moved. One that came or went has its only row twice."""
    moved = [(row, after[key]) for key, row in before.items() if key in after and _has_moved(row, after[key])]
    return moved + [(row, row) for key, row in (before | after).items() if key not in before or key not in after]


def _has_moved(before: Row, after: Row) -> bool:
    step = np.subtract(after.box, before.box)
    return bool(np.hypot(*(step[:2] + step[2:]) / 2) >= _MOVED * (after.box[2] - after.box[0]))


def _count(sums: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The changed pixels and all pixels of the boxes' parts inside the picture, on a new first axis."""
    edges = np.tile(np.subtract(sums.shape[::-1], 1), 2)
    left, top, right, bottom = np.moveaxis(np.clip(boxes, 0, edges).round().astype(int), -1, 0)
    changed = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return np.stack([changed, (right - left) * (bottom - top)])


def _share(counts: np.ndarray) -> np.ndarray:
    share: np.ndarray = counts[0] / np.maximum(counts[1], 1)
    return share
