"""Small pictures of each identity for the console. They are kept in memory only."""

from collections import OrderedDict

import cv2
import numpy as np
from msgspec import Struct

from streamreid.decisions import Event, TrackId
from streamreid.service import protocol

IDENTITIES, PICTURES = 2_000, 4  # about 3 kB a picture
TRACKS = 2_000  # unconfirmed tracks whose latest crop is held
_HEIGHT = 128  # pixels
_Track = tuple[str, str, TrackId]


class Thumbnail(Struct, frozen=True):
    camera: str
    """Empty for an enrolment picture."""
    timestamp: float
    jpeg: bytes


class Thumbnails:
    """Holds each track's latest crop until the track is confirmed, then files it under that identity."""

    def __init__(self) -> None:
        self._latest: OrderedDict[_Track, tuple[float, np.ndarray]] = OrderedDict()
        self._filed: OrderedDict[int, tuple[tuple[_Track | None, Thumbnail], ...]] = OrderedDict()

    def of(self, identity: int) -> list[Thumbnail]:
        """Any thread may call this: entries are replaced, never changed."""
        return [thumbnail for _, thumbnail in self._filed.get(identity, ())]

    def hold(self, frame: protocol.Frame, wanted: list[int], crops: np.ndarray) -> None:
        for index, crop in zip(wanted, crops, strict=True):
            track = frame.camera, frame.run, frame.track_ids[index]
            self._latest[track] = frame.timestamp, crop.copy()  # a view would hold other people's pixels too
            self._latest.move_to_end(track)
        while len(self._latest) > TRACKS:
            self._latest.popitem(last=False)

    def enroll(self, identity: int, crops: np.ndarray, timestamp: float) -> None:
        self._file(identity, [(None, Thumbnail("", timestamp, _jpeg(crop))) for crop in crops[:PICTURES]])

    def apply(self, event: Event) -> None:
        if event.kind in ("forgotten", "expired") and event.identity is not None:
            for track, _ in self._filed.pop(event.identity, ()):
                self._latest.pop(track, None)  # type: ignore[arg-type]
        elif event.kind == "merged" and event.identity is not None and event.previous is not None:
            self._file(event.identity, list(self._filed.pop(event.previous, ())))
        elif event.kind in ("revised", "retracted") and event.previous is not None and event.previous in self._filed:
            self._refile(event, event.previous)
        elif event.kind in ("decided", "split", "ended") and event.camera is not None and event.decision:
            self._follow(event, (event.camera, event.run, event.decision.track_id))

    def _refile(self, event: Event, previous: int) -> None:
        """A picture goes where its stay goes, so that forgetting that person erases it."""
        assert event.decision and event.since is not None and event.until is not None
        track, entries = (event.camera, event.run, event.decision.track_id), self._filed[previous]
        moved = [entry for entry in entries if entry[0] == track and event.since <= entry[1].timestamp <= event.until]
        self._filed[previous] = tuple(entry for entry in entries if entry not in moved)
        if moved and event.identity is not None:
            self._file(event.identity, moved)

    def _follow(self, event: Event, track: _Track) -> None:
        assert event.decision
        identity, previous = event.decision.identity, event.previous
        if event.kind == "decided" and previous is not None and previous != identity and previous in self._filed:
            self._filed[previous] = tuple(entry for entry in self._filed[previous] if entry[0] != track)
        latest = self._latest.pop(track, None) if event.kind == "ended" else self._latest.get(track)
        settled = event.decision.status == "confirmed" or event.kind == "ended"
        if latest and settled and identity is not None and track not in dict(self._filed.get(identity, ())):
            self._file(identity, [(track, Thumbnail(track[0], latest[0], _jpeg(latest[1])))])

    def _file(self, identity: int, entries: list[tuple[_Track | None, Thumbnail]]) -> None:
        self._filed[identity] = (*self._filed.get(identity, ()), *entries)[-PICTURES:]
        self._filed.move_to_end(identity)
        if len(self._filed) > IDENTITIES:
            self._filed.popitem(last=False)


def _jpeg(crop: np.ndarray) -> bytes:
    if len(crop) > _HEIGHT:
        crop = cv2.resize(crop, (crop.shape[1] * _HEIGHT // len(crop), _HEIGHT))
    return cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
