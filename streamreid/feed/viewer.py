"""`feed --show`: a window for each camera. Windows must be driven from the main thread."""

import os
import sys
from collections.abc import Iterable

import cv2

from streamreid.errors import InputError
from streamreid.feed.annotating import annotated
from streamreid.feed.results import Result
from streamreid.inputs.lazy_image import Undecodable
from streamreid.text import printable

_QUIT_KEYS = (ord("q"), 27)
_WIDEST = 1280  # pixels, at first


class Viewer:
    def __init__(self, cameras: Iterable[str]) -> None:
        # Without a display, OpenCV's Qt aborts the process.
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("--show needs a display, and DISPLAY is not set")
        self._titles = {camera: f"streamreid: {printable(camera)}" for camera in cameras}
        self._newest: dict[str, Result] = {}
        self._shown: set[str] = set()
        try:
            for title in self._titles.values():
                cv2.namedWindow(title, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
        except cv2.error as error:
            raise InputError("--show needs opencv-python, and this OpenCV was built without windows") from error

    def __call__(self, result: Result) -> None:
        """From a camera's thread. Only the newest frame is kept, so a slow display holds nothing up."""
        if result.frame:
            self._newest[result.camera] = result

    def refresh(self) -> bool:
        """Draw what is new. False once the user has pressed q or Escape, or closed a window."""
        for camera, title in self._titles.items():
            if camera in self._shown and cv2.getWindowProperty(title, cv2.WND_PROP_VISIBLE) == 0:
                return False
            if (result := self._newest.pop(camera, None)) and result.frame:
                try:
                    image = annotated(result)
                except Undecodable:
                    continue
                if camera not in self._shown:
                    width = min(image.shape[1], _WIDEST)
                    cv2.resizeWindow(title, width, image.shape[0] * width // image.shape[1])
                    self._shown.add(camera)
                cv2.imshow(title, image)
        return cv2.waitKey(10) not in _QUIT_KEYS

    def close(self) -> None:
        cv2.destroyAllWindows()
