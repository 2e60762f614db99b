"""Checks a caller's frame and tracks, and cuts crops. Light enough for a tracker's own process."""

import operator
from collections import Counter
from collections.abc import Iterable
from math import floor, isfinite, nan
from numbers import Real
from typing import Any

import cv2
import numpy as np

from streamreid import limits
from streamreid.boxes import check_form
from streamreid.decisions import TrackId
from streamreid.errors import InputError
from streamreid.inputs.lazy_image import Image

# A picture at least this much wider than tall, and this many pixels wide, is a scene. Video is 1.22 or wider; the few
# crops of that shape are slivers of half-hidden people.
_SCENE_ASPECT, _SCENE_WIDTH = 1.2, 160


def checked_label(text: Any, what: str) -> str:
    """A camera's or a person's name."""
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{what} must be text that is not blank, not {text!r:.40}")
    if len(text) > limits.LABEL_LENGTH:
        raise InputError(f"{what} has {len(text)} characters; the limit is {limits.LABEL_LENGTH}")
    return text


def checked_frame(frame: Any) -> np.ndarray:
    """`frame` as a grey (h, w), BGR or BGRA uint8 image."""
    if not isinstance(frame, np.ndarray):
        raise InputError(f"the frame must be a numpy image, not {type(frame).__name__}")
    if frame.dtype.char != "B":
        raise InputError(f"the frame must be uint8, not {frame.dtype}")
    channels = frame.shape[2:]
    if channels == (1,):
        frame = frame[:, :, 0]
    elif channels != (3,) and channels != (4,) and frame.ndim != 2:
        raise InputError(f"the frame must be grey, BGR or BGRA, not of shape {frame.shape}")
    if not frame.size:
        raise InputError(f"the frame is empty: its shape is {frame.shape}")
    return frame


def is_scene(image: np.ndarray) -> bool:
    """Whether a picture has the shape of a whole frame, and not of a person."""
    return image.shape[1] >= max(_SCENE_ASPECT * image.shape[0], _SCENE_WIDTH)


def checked_portrait(picture: Any, where: str) -> np.ndarray:
    """A picture of one person, as `checked_frame` gives it. `where` names it in an error."""
    image = checked_frame(picture)
    height, width = image.shape[:2]
    if is_scene(image):
        raise InputError(f"{where} is {width}x{height}, which looks like a whole frame: crop it to one upright person")
    return image


def checked_timestamp(timestamp: Any) -> float:
    try:
        seconds = float(timestamp)
    except TypeError, ValueError, OverflowError:
        seconds = nan
    if not isfinite(seconds):
        raise InputError(f"the timestamp must be a finite number of seconds, not {timestamp!r:.40}")
    if abs(seconds) >= limits.TIMESTAMP:
        raise InputError(
            f"the timestamp {seconds:.4g} is too large to be seconds: "
            "if it counts milliseconds, microseconds or nanoseconds, divide it by 1e3, 1e6 or 1e9"
        )
    return seconds


def checked_tracks(
    boxes: Any, track_ids: Iterable[Any], size: tuple[int, int] | None = None
) -> tuple[np.ndarray, list[TrackId]]:
    """Boxes as float64 (n, 4), and their distinct ids as plain integers or strings. `size` is the frame's, if any."""
    try:
        array = np.array(boxes, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"boxes must be rows of four numbers: {error}") from error
    if array.size == 0:
        array = array.reshape(0, 4)
    if array.ndim != 2 or array.shape[1] != 4:
        raise InputError(f"boxes must have the shape (n, 4), as x1, y1, x2, y2, not {array.shape}")
    if len(array) > limits.BOXES_PER_FRAME:
        raise InputError(f"a frame has {len(array)} boxes; the limit is {limits.BOXES_PER_FRAME}")
    whole = type(track_ids) is np.ndarray and track_ids.ndim == 1 and track_ids.dtype.kind in "iu"
    ids = track_ids.tolist() if whole else _track_ids(track_ids)  # type: ignore[attr-defined]
    if len(ids) != len(array):
        raise InputError(f"there are {len(array)} boxes but {len(ids)} track ids")
    if len(set(ids)) != len(ids):
        raise InputError(f"track id {Counter(ids).most_common(1)[0][0]!r} is on more than one box of the frame")
    if size is not None:
        check_form(array, size)
    return array, ids


def _track_ids(track_ids: Any) -> list[TrackId]:
    given = track_ids.tolist() if hasattr(track_ids, "tolist") else track_ids
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise InputError(f"track ids must be a sequence with one id a box, not {given!r:.40}")
    return [value if type(value) is int and 0 <= value < 2**64 else _track_id(value) for value in given]


def _track_id(value: Any) -> TrackId:
    if isinstance(value, str):
        return checked_label(str(value), "a track id")
    if isinstance(value, Real) and value % 1 == 0 and -(2**63) <= (whole := int(floor(value))) < 2**64:  # noqa: RUF046
        return whole
    raise InputError(f"a track id must be a 64-bit integer or a string, not {value!r:.40}")


def checked_indices(pictured: Iterable[Any], count: int) -> list[int]:
    """Distinct places among `count` boxes."""
    try:
        indices = [operator.index(each) for each in pictured]
    except TypeError as error:
        raise InputError(f"pictured must be a sequence of boxes' indices: {error}") from error
    if len(set(indices)) != len(indices) or not all(0 <= index < count for index in indices):
        raise InputError(f"pictured must hold distinct indices of the {count} boxes, not {indices!r:.40}")
    return indices


def checked_embeddings(embeddings: Any, count: int) -> np.ndarray:
    """One finite float32 row for each of `count` boxes."""
    try:
        array = np.array(embeddings, dtype=np.float32, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"embeddings must be rows of numbers: {error}") from error
    if count == 0 and array.size == 0:
        return array.reshape(0, 0)
    if array.ndim != 2 or len(array) != count:
        raise InputError(f"embeddings must have one row for each of the {count} boxes, not the shape {array.shape}")
    if not 2 <= array.shape[1] <= limits.EMBEDDING_LENGTH:
        raise InputError(f"an embedding must have 2 to {limits.EMBEDDING_LENGTH} values, not {array.shape[1]}")
    if not np.isfinite(array).all():
        raise InputError("an embedding holds NaN or infinity")
    return array


def fit(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A grey, BGR or BGRA picture as BGR of `size` (width, height)."""
    width, height = size
    if image.shape[0] > 3 * height:
        # Against aliasing. INTER_AREA is quick only for a whole factor, so reach one first.
        image = cv2.resize(cv2.resize(image, (2 * width, 2 * height)), size, interpolation=cv2.INTER_AREA)
    elif image.shape[:2] != (height, width):
        image = cv2.resize(image, size)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image[:, :, :3]


def cut(frame: Image, regions: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The regions (x1, y1, x2, y2 inside the frame) as uint8 (n, height, width, 3)."""
    crops = np.empty((len(regions), size[1], size[0], 3), np.uint8)
    for index, (left, top, right, bottom) in enumerate(regions.tolist()):
        crops[index] = fit(frame[top:bottom, left:right], size)
    return crops
