"""Every message on the wire, as docs/protocol.md describes it: one msgpack map a message."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from streamreid import limits
from streamreid.alerts.alert import Alert
from streamreid.decisions import Decision, Duplicate, Event, LiveTrack, Match, Person, TrackId
from streamreid.errors import InputError, StreamReidError
from streamreid.visits.answers import Changes, Report, Visit
from streamreid.visits.places import Lines, Places, Zones
from streamreid.visits.settings import AWAY
from streamreid.visits.times import EARLIEST, LATEST

VERSION = 1
MESSAGE_BYTES = 32 * 2**20
PICTURES = 128  # in one enrolment or search
PAGE = 200  # people in one reply: about a millisecond of the service's time
VISITS = 1_000  # in one reply
EXAMINED = 4  # people whose duplicates one request seeks: about a millisecond too
HEARTBEAT = 0.5  # seconds between messages on a quiet event socket
LONGEST_WAIT = 60.0  # seconds for which the service holds a frame open
CAUSE_LENGTH = 500  # characters that say why a camera is down

Role = Literal["camera", "viewer", "admin"]
CameraState = Literal["connecting", "live", "stalled", "failing", "ended"]
FeedState = Literal[CameraState, "stopped"]
"""A feed is "stopped" when it goes before its source has ended."""
Label = Annotated[str, Meta(min_length=1, max_length=limits.LABEL_LENGTH)]
Number = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Side = Annotated[int, Meta(ge=0, le=limits.FRAME_SIDE)]
Sizes = Annotated[list[tuple[Number, Number]], Meta(max_length=PICTURES)]
Time = Annotated[float, Meta(ge=EARLIEST, le=LATEST)]
Labels = Annotated[list[Label], Meta(max_length=limits.CAMERAS)]


class Message(Struct, tag_field="type", tag=str.lower, kw_only=True):
    v: int = VERSION
    id: Number = 0
    """Chosen by the client, and repeated in the reply."""


# Requests


class Hello(Message):
    pass


class Frame(Message):
    camera: Label
    timestamp: float
    boxes: Annotated[list[tuple[float, float, float, float]], Meta(max_length=limits.BOXES_PER_FRAME)]
    track_ids: Annotated[list[TrackId], Meta(max_length=limits.BOXES_PER_FRAME)]
    size: tuple[Side, Side] | None = None
    run: Annotated[str, Meta(max_length=limits.LABEL_LENGTH)] = ""
    embeddings: bytes | None = None
    timeout: Annotated[float, Meta(gt=0, le=LONGEST_WAIT)] = 1.0
    pictured: Annotated[list[Number], Meta(max_length=limits.BOXES_PER_FRAME)] | None = None
    """The indices of the boxes that the picture shows, if it does not show them all."""


class Crops(Message):
    """The answer to `Want`, with the id of its frame."""

    camera: Label
    pixels: bytes


class End(Message):
    camera: Label


class SetState(Message, tag="set_state"):
    """What a camera's frames cannot tell. It is repeated every second unless the state is "live"."""

    camera: Label
    state: FeedState
    cause: Annotated[str, Meta(max_length=CAUSE_LENGTH)] | None = None


class GetSnapshot(Message, tag="get_snapshot"):
    pass


class GetStats(Message, tag="get_stats"):
    pass


class GetPeople(Message, tag="get_people"):
    """One page of the gallery, from the highest number down."""

    below: Number | None = None
    count: Annotated[int, Meta(ge=1, le=PAGE)] = PAGE


class GetPerson(Message, tag="get_person"):
    identity: Number


class Search(Message):
    pixels: bytes
    count: Annotated[int, Meta(ge=1, le=PAGE)] = 10
    sizes: Sizes = []
    """The width and height that each picture had, by which a whole frame is known."""
    start: Time | None = None
    end: Time | None = None
    cameras: Labels = []
    """With any of these three, only the people who have such a visit are ranked."""


class GetDuplicates(Message, tag="get_duplicates"):
    identities: Annotated[list[Number], Meta(max_length=EXAMINED)]


class GetConfidence(Message, tag="get_confidence"):
    identity: Number
    camera: Label
    track_id: TrackId


class GetVisits(Message, tag="get_visits"):
    """One page of the visits that touch a span, in the order of their `first` and `id`."""

    start: Time | None = None
    end: Time | None = None
    cameras: Labels = []
    identity: Number | None = None
    after: tuple[float, Number] | None = None
    """The `first` and `id` of the last visit on the page before."""
    backwards: bool = False
    count: Annotated[int, Meta(ge=1, le=VISITS)] = VISITS


class GetChanges(Message, tag="get_changes"):
    cursor: Label | None = None
    count: Annotated[int, Meta(ge=1, le=VISITS)] = VISITS


class GetReport(Message, tag="get_report"):
    start: Time
    end: Time
    time_zone: Label | None = None
    without_named: bool = False
    without: Labels = []
    away: Annotated[float, Meta(ge=1, le=86_400)] = AWAY


class GetCurrent(Message, tag="get_current"):
    """The number that a merged identity has now."""

    identity: Number


class GetPlaces(Message, tag="get_places"):
    pass


class SetPlaces(Message, tag="set_places"):
    """All of one camera's zones and lines, other than those of the settings file."""

    camera: Label
    zones: Zones
    lines: Lines


class Enroll(Message):
    name: Label
    pixels: bytes
    sizes: Sizes = []


class EnrollTrack(Message, tag="enroll_track"):
    name: Label
    camera: Label
    track_id: TrackId


class Rename(Message):
    identity: Number
    name: Label | None


class Merge(Message):
    source: Number
    target: Number


class Forget(Message):
    identity: Number


class Detach(Message):
    """This visit was someone else."""

    visit: Number


class KeepApart(Message, tag="keep_apart"):
    one: Number
    other: Number


# Replies


class Welcome(Message):
    epoch: str
    events: str
    """The address of the event socket. For TCP only its port counts: the host is the one that answered."""
    crop_size: tuple[int, int]
    role: Role


class Want(Message):
    regions: list[tuple[int, int, int, int]]
    crop_size: tuple[int, int]


class Timing(Struct):
    """Seconds that one frame spent in each stage of the service."""

    queue: float = 0.0
    features: float = 0.0
    search: float = 0.0
    fusion: float = 0.0
    publish: float = 0.0


class Decisions(Message):
    camera: str
    run: str
    decisions: list[Decision]
    timing: Timing


class Shed(Message):
    """The frame, or its crops, gave way to newer work."""


class Snapshot(Message):
    """The tracks in view, after the event numbered `seq`."""

    epoch: str
    seq: int
    tracks: list[LiveTrack]


class CameraStats(Struct):
    camera: str
    frames: int = 0
    fps: float = 0.0
    boxes: int = 0
    """In its latest frame."""
    silent: float = 0.0
    """Seconds since its latest frame, or since the service started."""
    shed_frames: int = 0
    shed_crops: int = 0
    refused: int = 0
    state: CameraState = "live"
    cause: str | None = None
    """Why it is stalled or failing."""
    healthy: bool = True
    """False while it makes the service unhealthy."""


class LinkStats(Struct):
    """An integration's link to another system."""

    name: str
    handled: int
    dropped: int
    problem: str | None


class Stats(Message):
    """Counts are since the service started, and times are in seconds."""

    epoch: str
    pid: int
    uptime: float
    cpu_seconds: float
    memory: int
    """Resident bytes."""
    identities: int
    frames: int
    crops: int
    shed_frames: int
    shed_crops: int
    refused: int
    skipped: dict[str, int]
    stages: dict[str, float]
    latency_p50: float
    latency_p99: float
    latency_max: float
    problem: str | None
    """Why the gallery or the log of visits is not being saved, if one is not."""
    cameras: list[CameraStats]
    links: list[LinkStats] = []


class People(Message):
    people: list[Person]


class Matches(Message):
    matches: list[Match]


class Duplicates(Message):
    duplicates: list[Duplicate]


class ConfidenceIs(Message, tag="confidence"):
    confidence: float | None


class Visits(Message):
    visits: list[Visit]


class ChangesAre(Message, tag="changes"):
    changes: Changes


class ReportIs(Message, tag="report"):
    report: Report


class PlacesAre(Message, tag="places"):
    places: Places
    fixed: dict[str, list[str]]
    """By camera, the names of those that are in the settings file."""


class Done(Message):
    """The change is made, and on disk."""

    identity: int | None = None
    outcome: str | None = None
    """Of an enrolment; see `Enrolled`."""


class Error(Message):
    code: Literal["invalid", "version", "denied", "failed"]
    message: str

    def exception(self) -> StreamReidError:
        return (InputError if self.code == "invalid" else StreamReidError)(self.message)


# The event socket


class Events(Message):
    """Consecutive events, of which the last is numbered `seq`. With no events it is a heartbeat."""

    epoch: str
    seq: int
    events: list[Event]
    alerts: list[Alert] = []


Tracking = Frame | Crops | End | SetState
Consulting = GetVisits | GetChanges | GetReport | GetCurrent | GetPlaces
Reading = GetSnapshot | GetStats | GetPeople | GetPerson | Search | GetDuplicates | GetConfidence | Consulting
Changing = Enroll | EnrollTrack | Rename | Merge | Forget | Detach | KeepApart | SetPlaces
Request = Hello | Tracking | Reading | Changing
_Found = People | Matches | Duplicates | ConfidenceIs | Visits | ChangesAre | ReportIs | PlacesAre
Reply = Welcome | Want | Decisions | Shed | Snapshot | Stats | _Found | Done | Error


class _Header(Struct):
    """What is still read of a message that is refused."""

    v: int = VERSION
    id: Number = 0


_MALFORMED = (msgspec.MsgspecError, ValueError, RecursionError, OverflowError)
_requests = msgspec.msgpack.Decoder(Request)
_headers = msgspec.msgpack.Decoder(_Header)
_from_service = msgspec.msgpack.Decoder(Reply | Events)


def encode(message: Message) -> bytes:
    try:
        return msgspec.msgpack.encode(message)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"cannot send this {type(message).__name__.lower()} message: {error}") from error


def oversized(size: int) -> str:
    return f"a message of {size:,} bytes is over the limit of {MESSAGE_BYTES:,}"


def decode_request(data: bytes | memoryview) -> Request | Error:
    """The request, or the reply that refuses it."""
    try:
        if len(data) > MESSAGE_BYTES:
            cause = oversized(len(data))
        elif (request := _requests.decode(data)).v == VERSION:
            return request
    except _MALFORMED as error:
        cause = f"malformed message: {str(error)[:300]}"
    try:
        header = _headers.decode(data)
    except _MALFORMED:
        return Error("invalid", cause)
    if header.v != VERSION:
        return Error("version", f"this service speaks protocol version {VERSION}, not {header.v}", id=header.id)
    return Error("invalid", cause, id=header.id)


def decode_reply(data: bytes) -> Reply | Events:
    try:
        return _from_service.decode(data)
    except _MALFORMED as error:
        raise StreamReidError(f"the answer is not streamreid's protocol, version {VERSION}: {error}") from error
