"""Fetches the very picture that a box belongs to.

Only an object's snapshot has a box of its own: the latest frame carries no time, and recordings are late and from
another stream. But Frigate serves a better snapshot at once, and announces it up to five seconds later. So a picture
is used only once it is shown to be the announced one.
"""

from typing import NamedTuple

import cv2
import numpy as np

from streamreid.pictures import decode_picture
from streamreid_plugins.frigate.api import Api
from streamreid_plugins.frigate.messages import Box, Snapshot

_WHOLE = {"timestamp": 0, "crop": 0, "height": 0, "quality": 95}  # all given, or the camera's own settings apply
_DRAWN = 16  # grey levels by which a drawn line differs from what was there, in some channel


class Wanted(NamedTuple):
    event: str
    snapshot: Snapshot
    ended: bool


def fetch(api: Api, wanted: Wanted) -> np.ndarray | None:
    """The whole frame with nothing drawn on it, or None if Frigate no longer has that one."""
    event, snapshot, ended = wanted
    if ended:  # snapshot.jpg may now be a saved file, cropped and drawn on; the clean copy was a PNG until 0.17
        answer = api.picture(event, "snapshot-clean.webp") or api.picture(event, "snapshot-clean.png")
    else:
        answer = api.picture(event, "snapshot.jpg", bbox=0, **_WHOLE)
    if not answer:
        return None
    image = decode_picture(answer.body, "a snapshot")
    if ended:
        return image
    if taken := answer.headers.get("X-Frame-Time"):  # since 0.18
        return image if taken == str(snapshot.frame_time) else None
    # If it is still the announced one when it is fetched again with its box, it was so the first time.
    drawn = api.picture(event, "snapshot.jpg", bbox=1, **_WHOLE)
    return image if drawn and _has_box(image, decode_picture(drawn.body, "a snapshot"), snapshot.box) else None


def _has_box(clean: np.ndarray, drawn: np.ndarray, box: Box) -> bool:
    if clean.shape != drawn.shape:
        return False
    left, top, right, bottom = (max(round(value), 0) for value in box)
    inside = np.s_[top : bottom + 1, left : right + 1]
    if not clean[inside].size:
        return False
    changed = cv2.absdiff(clean[inside], drawn[inside]).max(axis=2) > _DRAWN
    return all(side.mean() > 0.5 for side in (changed[0], changed[-1], changed[:, 0], changed[:, -1]))
