"""The user's own footage, decoded ahead so that no camera's schedule waits for the decoder."""

import math
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamreid.bench.load import TrackedFrame
from streamreid.cameras.passwords import shown
from streamreid.cameras.recording import Recording
from streamreid.cameras.video import Cursor, open_video
from streamreid.errors import InputError
from streamreid.tracks import Tracks, tracks_of

_MEMORY = 400 * 2**20  # bytes of pixels, in each client process
SECONDS = 120.0
_GOLDEN = 0.618034  # its multiples spread any number of cameras evenly over the clip


class _ClipFrame(NamedTuple):
    tracks: Tracks
    patches: list[tuple[int, int, np.ndarray]]
    """Left, top and pixels. Only what lies in a box is kept, as nothing else is ever sent."""


@dataclass(frozen=True)
class Clip:
    fps: float
    size: tuple[int, int]
    frames: list[_ClipFrame]

    @property
    def people(self) -> float:
        return sum(len(frame.tracks.track_ids) for frame in self.frames) / len(self.frames)

    def camera(self, number: int) -> ClipCamera:
        return ClipCamera(self, int(number * _GOLDEN % 1 * len(self.frames)))


class ClipCamera:
    """Plays the clip in a loop, with new track ids on each round."""

    def __init__(self, clip: Clip, start: int) -> None:
        self._frames, self._next = clip.frames, start
        self._frame = np.full((clip.size[1], clip.size[0], 3), 128, np.uint8)

    def shoot(self) -> TrackedFrame:
        loop, index = divmod(self._next, len(self._frames))
        self._next += 1
        tracks, patches = self._frames[index]
        for left, top, pixels in patches:
            self._frame[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
        return self._frame, tracks.boxes, [f"{loop}/{track_id}" for track_id in tracks.track_ids]


def load_clip(recording: Recording) -> Clip:
    """From the first track to the last, as far as two minutes and the memory allowed reach.

    If the built-in detector found nobody, the clip is all that it looked at, and the load is an empty view.
    """
    tracked = [index for index, rows in recording.rows.items() if any(row.track_id is not None for row in rows)]
    tracked = tracked or [index for index, rows in recording.rows.items() if not rows]
    frames: list[_ClipFrame] = []
    numbers: dict[object, int] = {}  # the user's ids may be too long to take a round's number as well
    memory = 0
    with closing(open_video(recording.video)) as video:
        cursor = Cursor(video)
        for index in range(min(tracked, default=0), max(tracked, default=-1) + 1):
            image = cursor.image(index)
            if image is None or memory > _MEMORY or len(frames) >= SECONDS * recording.fps:
                break
            if image.shape[1::-1] != recording.size:
                raise InputError(f"{shown(recording.video)} changes its size at frame {index + 1}")
            boxes, track_ids = tracks_of(recording.rows.get(index, ()))
            patches = [_patch(image, box) for box in boxes.tolist() if all(map(math.isfinite, box))]
            memory += sum(pixels.nbytes for *_, pixels in patches)
            frames.append(
                _ClipFrame(Tracks(boxes, [numbers.setdefault(id_, len(numbers)) for id_ in track_ids]), patches)
            )
    if not frames:
        raise InputError(f"no frame of {shown(recording.video)} has a track, so there is nothing to measure")
    return Clip(recording.fps, recording.size, frames)


def _patch(image: np.ndarray, box: list[float]) -> tuple[int, int, np.ndarray]:
    left, top, right, bottom = (max(0, math.floor(side)) for side in box)
    return left, top, image[top : bottom + 1, left : right + 1].copy()
