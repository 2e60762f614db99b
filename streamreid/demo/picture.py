"""The demo's picture: a moment in both cameras, above each identity's passes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from streamreid.decisions import Decision
from streamreid.drawing.boxes import draw_identities, draw_tag
from streamreid.drawing.contact_sheet import CaptionedCrop, contact_sheet, cut_crop
from streamreid.synthetic.places import HEIGHT, WIDTH
from streamreid.synthetic.scene import CAMERAS, Shot

_WIDTH = 1376  # pixels: four sheets of four passes each
_CAMERA = _WIDTH // 2, _WIDTH // 2 * HEIGHT // WIDTH
_WHITE = (240, 240, 240)


class Album:
    """Keeps the frames with the most people in clear view, and one crop of each track."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Shot, Sequence[Decision], int]] = {}
        self._moment = self._latest
        self._most = 0
        self._views: dict[int, tuple[float, CaptionedCrop]] = {}

    def add(self, shot: Shot, decisions: Sequence[Decision]) -> None:
        lefts, rights = shot.boxes[:, 0], shot.boxes[:, 2]
        clear = (((lefts < rights[:, None]) & (rights > lefts[:, None])).sum(1) == 1) & (lefts > 0) & (rights < WIDTH)
        for box, track, is_clear in zip(shot.boxes.tolist(), shot.track_ids, clear.tolist(), strict=True):
            merit = is_clear - abs((box[0] + box[2]) / WIDTH - 1)
            better = track not in self._views or merit > self._views[track][0]
            if better and (view := cut_crop(shot.image, box, shot.camera, shot.timestamp)):
                self._views[track] = merit, view
        self._latest[shot.camera] = shot, decisions, int(clear.sum())
        if shot.camera == CAMERAS[-1] and (count := sum(seen for *_, seen in self._latest.values())) >= self._most:
            self._most, self._moment = count, dict(self._latest)

    def picture(self, identities: Mapping[int, int]) -> np.ndarray:
        """`identities` maps tracks to their final identities."""
        cameras = []
        for shot, decisions, _ in self._moment.values():
            image = shot.image.copy()
            draw_identities(image, shot.boxes.tolist(), decisions)
            draw_tag(image, f"{shot.camera}, {shot.timestamp:.1f} s (synthetic)", (0, 0), _WHITE, 0.7)
            cameras.append(cv2.resize(image, _CAMERA, interpolation=cv2.INTER_AREA))
        passes = defaultdict(list)
        for track, identity in identities.items():
            passes[identity].append(self._views[track][1])
        sheets = [contact_sheet({identity: views}) for identity, views in sorted(passes.items())]
        return np.vstack([np.hstack(cameras), *_lines(sheets)])


def _lines(sheets: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The sheets, which have one height, in columns of equal width."""
    across = _WIDTH // max(sheet.shape[1] for sheet in sheets)
    lines = []
    for index, sheet in enumerate(sheets):
        if not index % across:
            lines.append(np.full((len(sheet), _WIDTH, 3), sheet[0, 0]))
        left = index % across * (_WIDTH // across)
        lines[-1][:, left : left + sheet.shape[1]] = sheet
    return lines
