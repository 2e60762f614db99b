"""USB cameras, through OpenCV, which knows each system's way of numbering and opening them."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from streamreid.inputs.video import Unreachable, believable_rate

_DEVICE = re.compile(r"\d{1,3}|/dev/(?!shm/).+")


class Device:
    live = True

    def __init__(self, location: str, fps: float | None = None) -> None:
        self._location = location
        self._capture = cv2.VideoCapture(int(location) if location.isdecimal() else location)
        if not self._capture.isOpened():
            raise Unreachable(f"cannot open the device {location}")
        self.fps = fps or believable_rate(self._capture.get(cv2.CAP_PROP_FPS))

    @staticmethod
    def recognises(location: str) -> int:
        return 2 * bool(_DEVICE.fullmatch(location))

    def times(self) -> Sequence[float]:
        return []

    def grab(self) -> bool:
        return self._capture.grab()

    def retrieve(self) -> np.ndarray:
        decoded, image = self._capture.retrieve()
        if not decoded:
            raise Unreachable(f"cannot decode a frame of the device {self._location}")
        return image

    def close(self) -> None:
        self._capture.release()
