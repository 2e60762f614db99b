"""Opens a video with the right source, and reads chosen frames of it."""

import numpy as np

from streamreid import registry
from streamreid.errors import InputError
from streamreid.inputs.lazy_image import Image, Undecodable
from streamreid.inputs.video import Video

FRAMES_OVER = 2  # decoders disagree by this much on where a video ends


def open_video(location: str, fps: float | None = None) -> Video:
    if fps is not None and not 0.001 <= fps <= 10_000:
        raise InputError(f"the frame rate must be between 0.001 and 10,000, not {fps}")
    kinds = [registry.load("sources", name) for name in registry.names("sources")]
    video: Video = max(kinds, key=lambda kind: kind.recognises(location))(location, fps)
    return video


def current_image(video: Video) -> Image:
    """The frame that was grabbed last, with as little done to it as the source allows."""
    image: Image = getattr(video, "lazy_image", video.retrieve)()
    return image


class Cursor:
    """Reads chosen frames of a recording, going forward only."""

    def __init__(self, video: Video, frames: int = 0) -> None:
        """A video that decodes to clearly fewer than `frames` frames is refused when a missing one is asked for."""
        self._video, self._frames = video, frames
        self._image: Image | None = None
        self._whole: np.ndarray | None = None
        self._grabbed = 0

    def lazy_image(self, index: int) -> Image | None:
        """The frame at `index`, counted from 0, or None past the end."""
        while self._grabbed <= index:
            if not self._video.grab():
                if self._grabbed + 2 * FRAMES_OVER < self._frames:
                    raise InputError(f"frame {index + 1} is needed, but only {self._grabbed} frames decode")
                return None
            self._grabbed += 1
            self._image = None
        if self._image is None:
            self._image = current_image(self._video)
        return self._image

    def image(self, index: int) -> np.ndarray | None:
        """The same as an array. As in a player, the last one that was read stands in for a damaged frame."""
        if (image := self.lazy_image(index)) is None:
            return None
        try:
            self._whole = np.asarray(image)
        except Undecodable:
            self._whole = np.zeros(image.shape, np.uint8) if self._whole is None else self._whole
        return self._whole
