"""A result as a picture, for the window, the console and the recorded video."""

import numpy as np

from streamreid.cameras.feed.sender import Result
from streamreid.cameras.geometry import resized
from streamreid.replay.drawing import draw_identities


def annotated(result: Result) -> np.ndarray:
    """A copy of the result's frame, which it must have, with its identities drawn."""
    assert result.frame
    image = result.frame.image.copy()
    rows = [resized(row, result.track_size, result.frame.size) for row in result.rows]
    pairs = [(row.box, decision) for row, decision in zip(rows, result.decisions, strict=True) if decision]
    draw_identities(image, [box for box, _ in pairs], [decision for _, decision in pairs])
    return image
