"""Small pictures of people for the console. They stay in memory, but for one portrait of each named person."""

import math
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable

import cv2
import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from streamreid.decisions import Event, TrackId
from streamreid.service import protocol

IDENTITIES, PICTURES = 2_000, 4  # about 3 kB a picture
MERGED_PICTURES = 16  # of someone who was merged from several identities
TRACKS = 2_000  # whose latest crop is held
_HEIGHT = 128  # pixels
Track = tuple[str, str, TrackId]
"""Its camera, run and id."""


class Thumbnail(Struct, frozen=True):
    """A saved portrait is one of these as msgpack, so a new field needs a default."""

    camera: str
    """Empty for an enrolment picture."""
    timestamp: float
    jpeg: bytes
    track: Track | None = None
    owner: int = 0
    """The identity that it was filed under, before any merge."""
    sure: bool = True
    """False if it may show someone else, who must not reach the disk as this person's portrait."""
    settled: bool = True
    """False while its track is live and unconfirmed. It then takes no other picture's place."""


class Thumbnails:
    """Holds each track's latest crop, and files one under the track's identity. A picture goes where its stay goes.

    Without a console it is not `collecting`, and only keeps the saved portraits right. Any thread may call `of` and
    `latest`, as entries are replaced and never changed.
    """

    def __init__(self, collecting: bool = True) -> None:
        self._collecting = collecting
        self._latest: OrderedDict[Track, tuple[float, np.ndarray]] = OrderedDict()
        self._filed: OrderedDict[int, tuple[Thumbnail, ...]] = OrderedDict()
        self._portraits: dict[int, Thumbnail] = {}

    def of(self, identity: int) -> list[Thumbnail]:
        """Their portrait, and then the others in the order in which they came."""
        portrait = self._portraits.get(identity)
        others = [one for one in self._filed.get(identity, ()) if one is not portrait]
        return [portrait, *others] if portrait else others

    def latest(self, track: Track) -> bytes | None:
        """A JPEG of whoever is on a live track."""
        held = self._latest.get(track)
        return _jpeg(held[1]) if held else None

    def restore(self, portraits: dict[int, bytes]) -> None:
        self._portraits = {key: msgspec.msgpack.decode(record, type=Thumbnail) for key, record in portraits.items()}

    def portrait(self, identity: int) -> bytes | None:
        """The record to save for a named person. It stays the same until they are enrolled or it is moved out."""
        if not (chosen := next((one for one in self.of(identity) if one.sure), None)):
            return None
        self._portraits[identity] = chosen
        return msgspec.msgpack.encode(chosen)

    def hold(self, frame: protocol.Frame, wanted: list[int], crops: np.ndarray) -> None:
        if not self._collecting:
            return
        for index, crop in zip(wanted, crops, strict=True):
            track = frame.camera, frame.run, frame.track_ids[index]
            self._latest[track] = frame.timestamp, crop.copy()  # a view would hold other people's pixels too
            self._latest.move_to_end(track)
        while len(self._latest) > TRACKS:
            self._latest.popitem(last=False)

    def enroll(self, identity: int, crops: np.ndarray, timestamp: float) -> None:
        if self._collecting:
            pictures = [Thumbnail("", timestamp, _jpeg(crop)) for crop in crops[:PICTURES]]
            self._file(identity, pictures)
            self._portraits[identity] = self._filed[identity][-len(pictures)]

    def apply(self, event: Event) -> None:
        identity, previous = event.identity, event.previous
        since = -math.inf if event.since is None else event.since
        if event.kind in ("forgotten", "expired") and identity is not None:
            for picture in self._take(identity, lambda _: True):
                self._latest.pop(picture.track, None)  # type: ignore[arg-type]
        elif event.kind == "merged" and identity is not None and previous is not None:
            self._merge(previous, identity)
        elif event.kind == "named" and identity is not None:
            self._rename(identity, event.name)
        elif event.camera is not None and event.decision:
            track = event.camera, event.run, event.decision.track_id
            until = math.inf if event.until is None else event.until
            moved = []
            if previous is not None and previous != identity:
                moved = self._take(previous, lambda one: one.track == track and since <= one.timestamp <= until)
            if event.kind not in ("revised", "retracted"):
                self._follow(event, track)
            elif identity is not None:
                self._file(identity, [replace(one, sure=False, settled=True) for one in moved])

    def move(self, source: int, target: int, camera: str, first: float, last: float) -> None:
        """Hand over the pictures of one visit."""
        self._file(target, self._take(source, lambda one: one.camera == camera and first <= one.timestamp <= last))

    def _follow(self, event: Event, track: Track) -> None:
        assert event.decision
        decision, ended = event.decision, event.kind == "ended"
        latest = self._latest.pop(track, None) if ended else self._latest.get(track)
        if not latest or decision.identity is None:
            return
        confirmed = decision.status == "confirmed"
        settled = confirmed or ended
        had = [one for one in self.of(decision.identity) if one.track == track]
        if had and (had[-1].settled or not settled):
            return
        self._take(decision.identity, lambda one: one.track == track and not one.settled)
        sure = confirmed or not decision.known
        self._file(decision.identity, [Thumbnail(track[0], latest[0], _jpeg(latest[1]), track, 0, sure, settled)])

    def _rename(self, identity: int, name: str | None) -> None:
        pictures = self.of(identity)
        if name is None:
            self._portraits.pop(identity, None)
        elif pictures and not any(one.sure for one in pictures):
            pictures[0] = replace(pictures[0], sure=True)  # whoever gave the name had only these to go by
        self._keep(identity, pictures)

    def _merge(self, source: int, target: int) -> None:
        portrait = self._portraits.get(source)
        self._keep(target, [*self.of(target), *self._take(source, lambda _: True)])
        if portrait:
            self._portraits.setdefault(target, portrait)

    def _take(self, identity: int, chosen: Callable[[Thumbnail], bool]) -> list[Thumbnail]:
        taken = [one for one in self.of(identity) if chosen(one)]
        if self._portraits.get(identity) in taken:
            del self._portraits[identity]
        if taken and (left := tuple(one for one in self._filed.get(identity, ()) if one not in taken)):
            self._filed[identity] = left
        elif taken:
            self._filed.pop(identity, None)
        return taken

    def _file(self, identity: int, pictures: list[Thumbnail]) -> None:
        """New pictures push out this identity's own oldest, and none that a merge brought."""
        filed = [*self._filed.get(identity, ()), *(replace(one, owner=identity) for one in pictures)]
        old = [one for one in filed if one.owner == identity and one.settled][:-PICTURES]
        self._keep(identity, (one for one in filed if not any(one is other for other in old)))

    def _keep(self, identity: int, pictures: Iterable[Thumbnail]) -> None:
        if not (kept := list(pictures)):
            return
        while len(kept) > MERGED_PICTURES:
            ((commonest, _),) = Counter(one.owner for one in kept).most_common(1)
            kept.remove(next(one for one in kept if one.owner == commonest))
        self._filed[identity] = tuple(kept)
        self._filed.move_to_end(identity)
        if len(self._filed) > IDENTITIES:
            self._filed.popitem(last=False)


def _jpeg(crop: np.ndarray) -> bytes:
    if len(crop) > _HEIGHT:
        crop = cv2.resize(crop, (crop.shape[1] * _HEIGHT // len(crop), _HEIGHT))
    return cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
