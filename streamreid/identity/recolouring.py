"""Brings in a new camera's colour correction without making its people strangers to themselves.

A young correction moves far, and would leave the looks that were taken before it behind. So it moves in a few steps,
and at each step one kept crop of each stay is described anew, which shows how that stay's look has to move.
"""

import numpy as np

from streamreid.features.describer import Describer
from streamreid.identity.gallery.stays import Sample
from streamreid.identity.site import Site
from streamreid.identity.tracking.cameras import Camera, view_of

_DESCRIBED = 32  # of a view's latest stays; the others move by the mean of those


def apply_if_due(site: Site, describer: Describer, camera: Camera, grey: bool) -> None:
    """Apply what the camera's correction has learned, if that is due and rests on enough people."""
    tone = camera.tone
    if not tone.is_stale(grey):
        return
    if not tone.is_young(grey):
        tone.refresh([grey])
    elif (people := site.gallery.people_seen_by(camera.index)) < site.tuning.tone_people:
        tone.put_off(grey)
    else:
        tone.refresh([grey], people >= site.tuning.tone_crowd)
        _move_looks(site, describer, camera, grey)


def _move_looks(site: Site, describer: Describer, camera: Camera, grey: bool) -> None:
    """A look without a crop stays: it is from before a restart or an erasure, whose correction is now coming back."""
    view, table = view_of(camera.index, grey), site.gallery.table
    stays = table.of_view(view)
    kept = [(stay, stay.sample) for stay in stays if stay.sample]
    if not kept:
        return
    moves = _moves(describer, [sample for _, sample in kept], grey, camera.tone.curves)
    site.metric.shift(view, moves.sum(axis=0) / len(stays))
    for (stay, sample), move in zip(kept, moves, strict=True):
        stay.sample = sample._replace(vector=sample.vector + move) if camera.tone.is_young(grey) else None
        site.gallery.shift(stay, move)
        if stay.live and (fusion := site.state_of(stay).fusion):
            fusion.shift(move)
    table.looks.refresh(np.array([stay.row for stay, _ in kept]))


def _moves(describer: Describer, samples: list[Sample], grey: bool, curves: np.ndarray) -> np.ndarray:
    moves = np.array([sample.vector for sample in samples])
    vectors = describer.recolour(np.array([sample.crop for sample in samples[:_DESCRIBED]]), grey, curves)
    count, length = vectors.shape
    moves[:count, :length], moves[:, length:] = vectors - moves[:count, :length], 0
    moves[count:] = moves[:count].mean(axis=0)
    return moves
