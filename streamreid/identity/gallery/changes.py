"""What the gallery reports of each change to who is who."""

from typing import NamedTuple

from streamreid.identity.gallery.stays import Identity, Span, Stay


class Moved(NamedTuple):
    """A stay went from the identity numbered `previous` to the one that it has now, if any."""

    stay: Stay
    span: Span
    previous: int | None


class Retracted(NamedTuple):
    """These frames were a second box on the identity `previous`, and now have none."""

    span: Span
    previous: int


class Merged(NamedTuple):
    source: int
    target: Identity


class Dropped(NamedTuple):
    number: int
    forgotten: bool = False


Change = Moved | Retracted | Merged | Dropped
