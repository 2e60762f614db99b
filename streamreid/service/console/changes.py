"""The changes that the page may ask for."""

from msgspec import Struct

from streamreid.errors import InputError
from streamreid.service.view import View


class _Change(Struct, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    epoch: str
    """The run of the service that the page was showing: in another, a number may be someone else's."""


class _OfPerson(_Change):
    identity: int


class Name(_OfPerson):
    name: str | None


class Merge(_OfPerson):
    target: int


class Forget(_OfPerson):
    pass


class Apart(_OfPerson):
    other: int


class Detach(_OfPerson):
    visit: int
    time: float
    """When the visit began."""


Change = Name | Merge | Forget | Apart | Detach


def apply(view: View, change: Change) -> int | None:
    """Returns the new number of a visit that was moved out."""
    match change:
        case Name():
            view.rename(change.identity, change.name)
        case Merge():
            view.merge(change.identity, change.target)
        case Forget():
            view.forget(change.identity)
        case Apart():
            view.keep_apart(change.identity, change.other)
        case Detach():
            theirs = view.visits(change.time - 1, change.time + 1, identity=change.identity)
            if not any(visit.id == change.visit for visit in theirs):
                raise InputError("nothing was changed, as that visit is no longer this person's")
            return view.detach(change.visit)
    return None
