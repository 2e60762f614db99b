"""One person is in one place: no identity has two stays in one frame of a camera."""

from collections.abc import Callable
from dataclasses import replace

from streamreid.identity.gallery.changes import Change, Retracted
from streamreid.identity.gallery.gallery import Gallery
from streamreid.identity.gallery.stays import ENTRY, EXIT, Identity, Span, Stay


def in_the_way(gallery: Gallery, stay: Stay, identity: Identity) -> bool:
    """Whether the person is on another live track that has shared a frame with this live stay."""
    times = gallery.table.times
    return any(
        other.live and other.camera == stay.camera and other is not stay
        and times[other.row, ENTRY] <= times[stay.row, EXIT] and times[stay.row, ENTRY] <= times[other.row, EXIT]
        for other in identity.stays
    )  # fmt: skip


def overtaken(gallery: Gallery, identity: Identity, exclusive: Callable[[str, str], bool]) -> list[Stay]:
    """Live stays whose tracks have lost sight of the person, while another track has seen them since."""
    ends = gallery.table.times[:, EXIT]
    return [
        stay
        for stay in identity.stays
        if stay.live
        and any(
            other.track and exclusive(stay.camera, other.camera) and ends[other.row] > ends[stay.row]
            for other in identity.stays
        )
    ]


def separate(gallery: Gallery, identity: Identity) -> list[Change]:
    """Where two of a person's stays share frames, the one that ends first gives them up. It must be closed."""
    spans: list[tuple[Span, Stay | None]] = [(span, None) for span in identity.past]
    spans += [(gallery.table.span(stay), stay) for stay in identity.stays if stay.track]
    spans.sort(key=lambda each: (each[0].end, bool(each[1] and each[1].live)), reverse=True)
    changes: list[Change] = []
    later: dict[str, Span] = {}  # for each camera, the kept span that starts first
    for span, stay in spans:
        keeper = later.get(span.camera)
        if keeper and keeper.start <= span.end and span.track:
            changes.append(Retracted(replace(span, first=max(span.first, keeper.first)), identity.number))
            if stay and span.start < keeper.start:
                gallery.table.end_before(stay, keeper)
            elif stay:
                gallery.discard(stay)
            else:
                identity.past.remove(span)
        if not keeper or span.start < keeper.start:
            later[span.camera] = span
    return changes
