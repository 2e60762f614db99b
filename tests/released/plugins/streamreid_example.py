"""A format, a tracker and an extractor, as a package of your own would add them."""

from pathlib import Path

import numpy as np

from streamreid.tracks import ReadOptions, Record, Row, Tracks


class Spotter:
    """Reads lines such as `SPOT 12 ada 10 20 58 148`: frame, track and corners."""

    first_frame = 1

    def __init__(self, options: ReadOptions) -> None:
        pass

    @staticmethod
    def recognises(record: Record) -> int:
        return 10 if record.text.startswith("SPOT ") else 0

    def rows(self, record: Record) -> list[Row]:
        _, frame, track, *corners = record.text.split()
        x1, y1, x2, y2 = map(float, corners)
        return [Row(track, (x1, y1, x2, y2), frame=int(frame))]


class Doorway:
    """Takes the middle third of the picture for one person."""

    def __init__(self, fps: float, detector: Path | None) -> None:
        pass

    def update(self, image: np.ndarray, timestamp: float) -> Tracks:
        height, width = image.shape[:2]
        return Tracks(np.array([[width / 3, 0, 2 * width / 3, height]]), ["visitor"])


class Bands:
    """The mean colour of eight bands, from head to foot."""

    name = "bands"
    size = (16, 32)
    length = 8 * 3

    def describe(self, crops: np.ndarray) -> np.ndarray:
        return crops.reshape(len(crops), 8, -1, 3).mean(axis=2, dtype=np.float32).reshape(len(crops), -1) / 255
