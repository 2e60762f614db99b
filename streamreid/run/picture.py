"""A camera's latest frame, with its identities drawn, for the console."""

import cv2

from streamreid.feed.annotating import annotated
from streamreid.feed.results import Result
from streamreid.inputs.lazy_image import Undecodable

_WIDEST = 1280  # pixels
_QUALITY = 80  # of the JPEG


class LatestPicture:
    """A sink that only keeps the newest result. Nothing is drawn or encoded until someone asks."""

    def __init__(self) -> None:
        self._newest: Result | None = None
        self._encoded: tuple[Result | None, bytes] = None, b""

    def __call__(self, result: Result) -> None:
        if result.frame and not result.unread:
            self._newest = result

    def jpeg(self) -> bytes:
        """Empty before the first frame, and for a damaged one."""
        if (result := self._newest) and result is not self._encoded[0]:
            try:
                image = annotated(result)
            except Undecodable:
                return b""
            if (scale := _WIDEST / image.shape[1]) < 1:
                image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            self._encoded = result, cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
        return self._encoded[1]
