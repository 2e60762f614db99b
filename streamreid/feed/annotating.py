"""A result as a picture, for the window, the console and the recorded video."""

import numpy as np

from streamreid.cameras.geometry import resized
from streamreid.drawing.boxes import draw_identities
from streamreid.feed.results import Result
from streamreid.inputs.lazy_image import LazyImage


def annotated(result: Result) -> np.ndarray:
    """A copy of the result's frame, which it must have, with its identities drawn. May raise `Undecodable`."""
    assert result.frame
    source = result.frame.image
    image = source.whole() if isinstance(source, LazyImage) else source.copy()
    rows = [resized(row, result.track_size, result.frame.size) for row in result.rows]
    pairs = [(row.box, decision) for row, decision in zip(rows, result.decisions, strict=True) if decision]
    draw_identities(image, [box for box, _ in pairs], [decision for _, decision in pairs])
    return image
