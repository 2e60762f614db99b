"""What every output is given. This type is also what goes over the wire, and as JSON to other systems."""

from typing import Literal

from msgspec import Struct

Kind = Literal[
    "arrived", "recognised", "entered", "exited", "crossed", "overstayed", "left",
    "corrected", "withdrawn", "merged", "renamed", "forgotten",
]  # fmt: skip


class Alert(Struct, frozen=True):
    """One thing that happened.

    arrived     someone came into a camera's view; each arrival ends with one `left` or one `withdrawn`
    recognised  someone who is still there is now confirmed, or now has a name
    entered     they stepped into `zone`
    exited      they are no longer in it, after `seconds`
    crossed     they stepped over `line`, in `direction`
    overstayed  they have been in view, or in `zone`, for longer than its limit
    left        they were last seen at `time`, after `seconds` in view
    corrected   the arrival was not `previous` or `previous_name`, but `identity`; it may come after `left`
    withdrawn   the arrival was a second one of someone who was there already, or of someone now forgotten
    merged      `previous` is the same person as `identity`, whose number stays
    renamed     `identity` is now called `name`
    forgotten   `identity` was erased on request
    """

    id: str
    """Never given twice: the run of the service, a hyphen, and a count from 1."""
    kind: Kind
    time: float
    """When it happened, in seconds since 1970."""
    identity: int | None = None
    name: str | None = None
    """Of someone in a camera, it is only given once they are confirmed."""
    camera: str | None = None
    status: Literal["confirmed", "tentative"] | None = None
    known: bool | None = None
    """True for someone who was seen before, False for a new person, and None until that is confirmed."""
    confidence: float | None = None
    arrival: str | None = None
    """The id of the `arrived` that this is about."""
    zone: str | None = None
    line: str | None = None
    direction: Literal["in", "out"] | None = None
    seconds: float | None = None
    lost: bool = False
    """They were not seen to go: the camera's frames stopped, or the service did."""
    previous: int | None = None
    previous_name: str | None = None
