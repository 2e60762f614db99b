"""The parts of Frigate's messages and answers that are read here. Their other fields are ignored."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from streamreid import limits
from streamreid.errors import InputError

EVENT_ID = r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,99}\Z"
"""Frigate's are a time and six characters. Its proxy decodes a path before routing it, so escaping is not enough."""
_REPLAY = "_replay_"  # the prefix of the cameras on which Frigate plays old footage again

EventId = Annotated[str, Meta(pattern=EVENT_ID)]
Name = Annotated[str, Meta(max_length=limits.LABEL_LENGTH)]
_Pixel = Annotated[float, Meta(ge=-limits.FRAME_SIDE, le=limits.FRAME_SIDE)]
_Side = Annotated[int, Meta(ge=1, le=8192)]
Box = tuple[_Pixel, _Pixel, _Pixel, _Pixel]
"""x1, y1, x2, y2 at the camera's detect resolution."""


class Snapshot(Struct, frozen=True):
    """The best picture of an object so far. It is of an earlier frame than the object's own box."""

    frame_time: float
    box: Box

    def __post_init__(self) -> None:
        _check(self.box)


class Tracked(Struct, frozen=True):
    id: EventId
    camera: Name
    label: str
    box: Box
    snapshot: Snapshot | None = None
    # Not `Name`: msgspec 0.23 crashes the interpreter on a bounded string in a union with a tuple.
    sub_label: tuple[str | None, float | None] | str | None = None
    """A name and a score, or the name alone. One that was cleared is a pair of nulls."""
    attributes: dict[str, Any] | list[Any] = {}
    false_positive: bool = False
    stationary: bool = False
    has_snapshot: bool = True

    def __post_init__(self) -> None:
        _check(self.box)

    @property
    def named(self) -> tuple[str | None, float | None]:
        return self.sub_label if isinstance(self.sub_label, tuple) else (self.sub_label, None)


class Change(Struct, frozen=True):
    """A message on `events`."""

    type: Literal["new", "update", "end"]
    after: Tracked


class Update(Struct, frozen=True):
    """A message on `tracked_object_update`. For a face it comes after every attempt, however unsure."""

    type: str
    id: EventId
    name: Name | None = None
    score: float | None = None


class _Score(Struct, frozen=True):
    sub_label_score: float | None = None


class StoredEvent(Struct, frozen=True):
    end_time: float | None
    sub_label: str | None
    data: _Score | None = None


class _Detect(Struct, frozen=True):
    width: _Side
    height: _Side


class _Objects(Struct, frozen=True):
    track: tuple[str, ...] = ("person",)


class _Camera(Struct, frozen=True):
    detect: _Detect | None = None
    objects: _Objects = _Objects()
    enabled: bool = True


class _Faces(Struct, frozen=True):
    recognition_threshold: float = 0.9


class _Classified(Struct, frozen=True):
    objects: tuple[str, ...] = ()
    classification_type: str = "sub_label"


class _Classifier(Struct, frozen=True):
    object_config: _Classified | None = None


class _Classification(Struct, frozen=True):
    custom: dict[str, _Classifier] = {}


class FrigateConfig(Struct, frozen=True):
    cameras: dict[Name, _Camera]
    face_recognition: _Faces = _Faces()
    classification: _Classification = _Classification()

    def sizes(self) -> dict[str, tuple[int, int]]:
        """The detect resolution of each camera that tracks people."""
        return {
            name: (camera.detect.width, camera.detect.height)
            for name, camera in self.cameras.items()
            if camera.detect and "person" in camera.objects.track and not name.startswith(_REPLAY)
        }

    @property
    def classifies_people(self) -> bool:
        """Whether a person's sub-label may be a class, such as "courier", and not a name."""
        kinds = (each.object_config for each in self.classification.custom.values())
        return any(kind and "person" in kind.objects and kind.classification_type == "sub_label" for kind in kinds)


def decode[T](payload: bytes, kind: type[T], what: str) -> T:
    try:
        return msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{what} is not as Frigate sends it: {error}") from None


def _check(box: Box) -> None:
    if box[2] < box[0] or box[3] < box[1]:
        raise ValueError("a box is not x1, y1, x2, y2")
