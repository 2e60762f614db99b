"""The ways in which detectors lay out their output, and how to tell them apart."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from streamreid_plugins.extractors.pixels import BGR_LEVELS, IMAGENET, RGB_FRACTIONS, Pixels

# ByteTrack uses weak detections to carry a track through an occlusion. Weaker ones than this carry it onto others.
LEAST_SCORE = 0.25

_STRIDES = (8, 16, 32)
_MOST_DETECTIONS = 1000  # an output with more rows than this holds anchors, not finished detections
_LARGEST_FRACTION = 2  # boxes in pixels always reach past this
_LARGEST_OFFSET = 16  # cells; YOLOX's centres stay within a few of their own, and centres in pixels do not

Size = tuple[int, int]
"""The network's width and height."""
Found = tuple[np.ndarray, np.ndarray]
"""Corners (n, 4) and scores (n,)."""


class Layout(NamedTuple):
    read: Callable[[np.ndarray, list[int], Size], Found]
    """One picture's output and the classes of people, to people in the network's pixels."""
    placing: Literal["centre", "corner", "stretch"] = "centre"
    """How a picture is fitted to the network's size."""
    conventions: tuple[Pixels, ...] = (RGB_FRACTIONS, BGR_LEVELS)
    """The usual pixels, then others that are met. They are so unlike that a network can see in only one of them."""


def _corners(boxes: np.ndarray) -> np.ndarray:
    return np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, :2] + boxes[:, 2:4] / 2])


def _yolov8(columns: np.ndarray, people: list[int], size: Size) -> Found:
    """Centre, size and a score for each class, then any key points or mask weights."""
    scores = columns[4:][people].max(axis=0)
    kept = scores > LEAST_SCORE
    return _corners(columns[:4, kept].T), scores[kept]


def _with_objectness(rows: np.ndarray, people: list[int]) -> np.ndarray:
    return rows[:, 4] * (rows[:, 5:][:, people].max(axis=1) if rows.shape[1] > 5 else 1)


def _yolov5(rows: np.ndarray, people: list[int], size: Size) -> Found:
    """Centre, size, objectness and a score for each class."""
    scores = _with_objectness(rows, people)
    kept = scores > LEAST_SCORE
    return _corners(rows[kept]), scores[kept]


def _yolox(rows: np.ndarray, people: list[int], size: Size) -> Found:
    """As YOLOv5's, but the centre is an offset from the row's cell and the size a logarithm, both in cells."""
    scores = _with_objectness(rows, people)
    kept = scores > LEAST_SCORE
    rows, cells = rows[kept], _cells(size, _STRIDES)[kept]
    return _corners(np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]), scores[kept]


def _finished(rows: np.ndarray, people: list[int], size: Size) -> Found:
    """Corners, score and class, then any key points or mask weights."""
    rows = rows[np.isin(rows[:, 5], people) & (rows[:, 4] > LEAST_SCORE)]
    return rows[:, :4], rows[:, 4]


def _rt_detr(rows: np.ndarray, people: list[int], size: Size) -> Found:
    """Centre and size as fractions, then either score and class or a score for each class."""
    if rows.shape[1] == 6 and not (rows[:, 5] % 1).any():
        boxes, scores = _finished(rows, people, size)
        return _corners(boxes) * (size * 2), scores
    boxes, scores = _yolov8(rows.T, people, size)
    return boxes * (size * 2), scores


LAYOUTS = {
    "yolov5": Layout(_yolov5),
    "yolov8": Layout(_yolov8),
    "yolox": Layout(_yolox, "corner", (BGR_LEVELS, IMAGENET)),  # the second is that of its first release
    "finished": Layout(_finished),
    "rt-detr": Layout(_rt_detr, "stretch"),
}


@cache
def _cells(size: Size, strides: tuple[int, ...]) -> np.ndarray:
    """The column, row and stride of each cell of the grids, in the order of the output."""
    width, height = size
    return np.array([(x, y, s) for s in strides for y, x in np.ndindex(math.ceil(height / s), math.ceil(width / s))])


def recognise(outputs: list[np.ndarray], size: Size, metadata: dict[str, Any]) -> tuple[str, bool]:
    """The likeliest layout of the outputs for one picture, and whether the export leaves no doubt of it."""
    table = outputs[0][0]
    rows, columns = table.shape
    grid = len(_cells(size, _STRIDES))
    if 4 < rows < columns and (columns > _MOST_DETECTIONS or columns == grid):
        return "yolov8", not _fractions(table[:4]) and _scores(table[4])
    if "DETR" in str(metadata.get("head")):
        return "rt-detr", True
    options = metadata.get("args")
    finished = metadata.get("end2end") or (isinstance(options, dict) and options.get("nms"))
    if not finished and rows in (grid, len(_cells(size, (*_STRIDES, 64)))):
        # Many families give a row for each cell. YOLOX alone leaves it undecoded.
        if rows == grid and np.abs(table[:, :2]).max() < _LARGEST_OFFSET:
            return "yolox", len(outputs) == 1 and _scores(table[:, 4:])
        return "yolov5", False
    if not finished and (rows > _MOST_DETECTIONS or rows == 3 * grid):
        return "yolov5", not _fractions(table[:, :4]) and _scores(table[:, 4])
    if _fractions(table[:, :4]):
        return "rt-detr", "task" in metadata
    return "finished", (columns == 6 or "task" in metadata) and _scores(table[:, 4])


def _fractions(boxes: np.ndarray) -> bool:
    return bool(0 < np.abs(boxes).max(initial=0) < _LARGEST_FRACTION)


def _scores(values: np.ndarray) -> bool:
    return bool((np.abs(values - 0.5) < 0.501).all())
