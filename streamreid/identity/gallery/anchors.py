"""Keeps an identity bounded, however often its person comes back."""

from itertools import combinations

import numpy as np

from streamreid.identity.appearance.looks import similarities
from streamreid.identity.gallery.gallery import Gallery
from streamreid.identity.gallery.stays import EXIT, Identity

RECENT = 16
"""Closed stays that keep their own frames and look, so that hindsight can still move them."""
ANCHORS = 8
SIGHTINGS = 32
"""The latest stays whose cameras and times are kept."""


def retire(gallery: Gallery, identity: Identity) -> None:
    """Turn a person's oldest stays into anchors, and fold the most alike anchors into one."""
    if len(identity.stays) <= ANCHORS:
        return
    table = gallery.table
    closed = [stay for stay in identity.stays if stay.track and not stay.live]
    for stay in sorted(closed, key=lambda stay: table.times[stay.row, EXIT])[:-RECENT]:
        identity.past = [*identity.past, table.span(stay)][RECENT - SIGHTINGS :]
        stay.track, table.fields["track"][stay.row] = None, 0
        gallery.pin(stay)
    while len(anchors := [stay for stay in identity.stays if not stay.track]) > ANCHORS:
        rows = np.array([stay.row for stay in anchors])
        views = table.looks.views[rows]  # two of one view come first
        alike = similarities(table.looks.packed, table.looks.table, rows, rows, True) + 2 * (views[:, None] == views)
        pair = max(combinations(range(len(rows)), 2), key=alike.__getitem__)
        kept, gone = (anchors[at] for at in pair)
        table.fold(gone, kept)
        gallery.discard(gone)
