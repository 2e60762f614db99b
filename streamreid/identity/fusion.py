"""Fuses each crop into its track, learns from it, and notices when the track has passed to another person."""

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.calibration import Calibration
from streamreid.identity.gallery import Gallery
from streamreid.identity.tracks import Crop, Track

# Counts of crops are weighted by quality: a half-hidden crop counts as a quarter.
_MEAN_CROPS = 8.0  # of each track count towards its camera's mean, so that all people count alike
_MEMORY_CROPS = 40.0  # over which a track's mean is taken
_SEAL_CROPS = 12.0  # behind each appearance in a bag
_TRUSTED = 0.5  # the confidence from which a matched track adds to its person's bag

_SETTLED_CROPS = 1.5  # that a stay needs before a crop can be unlike it
_PROOF_CROPS = 1.5  # unlike crops that it takes to prove a swap
_HELD_CROPS = 4  # doubtful crops after which they count as the same person after all
_MOST_HELD = 12
_CALM_SWAP = 0.005  # the odds of a swap where nothing happened to the track
_RISKY_SWAP = 0.4  # and after a gap, or a full overlap with another box
_SAME_ODDS = 0.3  # of a swap, below which a crop is fused at once
_SWAP_ODDS = 2.0  # and above which the track is split
_OWN = 0.19  # by which a crop is more like its own track than like another track of its person


class Fusion:
    def __init__(self, gallery: Gallery, calibration: Calibration) -> None:
        self._gallery, self._calibration = gallery, calibration
        self.crops = 0

    def swapped(self, track: Track, crop: Crop) -> bool:
        """Fuse a crop, or hold it back while it may show someone else. True once those held back prove a swap."""
        self.crops += 1
        held = [other for other in track.held[1 - _MOST_HELD :] if other.view == crop.view] + [crop]
        if track.crops and crop.view != track.view:  # the camera has switched between colour and grey
            track.held = held
            if len(held) >= _HELD_CROPS:
                self._switch_light(track)
            return False
        if track.weight < _SETTLED_CROPS:
            self.add(track, held)
            return False
        weight = sum(other.weight for other in held)
        vectors = np.empty((2, len(crop.vector)), np.float32)
        vectors[:] = (
            crop.vector if len(held) == 1 else np.average([c.vector for c in held], 0, [c.weight for c in held])
        )
        _fold(vectors[1], weight, track.mean, min(track.weight, _MEMORY_CROPS))
        alone, together = self._gallery.metric.embed(vectors, track.view)
        likeness = self._calibration.ratio(track.view, float(alone @ track.query) - _OWN, weight)
        odds = (_CALM_SWAP + _RISKY_SWAP * (track.moment.risk if track.moment else 0.0)) / likeness
        if odds > _SWAP_ODDS or (odds > _SAME_ODDS and weight < _HELD_CROPS and len(held) < _MOST_HELD):
            track.held = held
            return odds > _SWAP_ODDS and weight >= _PROOF_CROPS
        self.add(track, held, together)
        return False

    def _switch_light(self, track: Track) -> None:
        """Start the track's appearance anew from the crops held. What was known of it beats what they can say."""
        if track.stay.identity:
            self._gallery.bags.seal(track.stay.identity.slot, track.stay.number)
            track.carried = track.carried or track.weight >= _HELD_CROPS
        track.crops, track.weight, track.weighed, track.recent_weight = 0, 0.0, 0.0, 0.0
        self.add(track, track.held)

    def add(self, track: Track, crops: list[Crop], query: np.ndarray | None = None) -> None:
        """Fuse crops of one view. `query` is the track's new mean, embedded, where that is at hand."""
        metric, view, before = self._gallery.metric, crops[0].view, track.weight
        if not track.crops:
            track.view, track.mean, track.recent = view, crops[0].vector.copy(), crops[0].vector.copy()
        for crop in crops:
            if track.weight < _MEAN_CROPS:
                metric.learn_mean(view, crop.vector, crop.weight / _MEAN_CROPS)
            residual = _fold(track.mean, min(track.weight, _MEMORY_CROPS), crop.vector, crop.weight)
            _fold(track.recent, track.recent_weight, crop.vector, crop.weight)
            if track.crops:
                metric.learn_within(view, residual)
            track.crops += 1
            track.weight += crop.weight
            track.recent_weight += crop.weight
        if before < _MEAN_CROPS / 2 <= track.weight:
            metric.learn_between(view, track.mean)
        if track.weight - before > 0.4:  # a glimpse does not clear a suspicion
            track.moment = None
        track.held = []
        track.query = metric.embed(track.mean[None], view)[0] if query is None else query

    def contribute(self, track: Track) -> None:
        """Put the track's appearance into its person's bag, unless it is doubtful who that is."""
        gallery, stay, person = self._gallery, track.stay, track.stay.identity
        if person is None or not track.recent_weight:
            return
        bags = gallery.bags
        if person.founder is not stay and track.decision.confidence < _TRUSTED:
            bags.withdraw(person.slot, stay.number)
            track.offer_all()
            return
        gallery.add_presence(person, 1.0)
        full = track.recent_weight >= _SEAL_CROPS
        if track.recent_weight == track.weight:
            embedded = track.query
        elif full or track.recent_weight >= _SEAL_CROPS / 2 > track.recent_weight - 1:
            embedded = bags.metric.embed(track.recent[None], track.view)[0]
        else:
            return
        bags.put(person.slot, track.recent, embedded, track.view, stay.number, track.recent_weight)
        gallery.touch(person)
        if full:
            bags.seal(person.slot, stay.number)
            track.recent_weight = 0.0


@kernel
def _fold(mean: np.ndarray, weight: float, vector: np.ndarray, more: float) -> np.ndarray:
    """Add a vector to a weighted mean, in place. Returns its term of the scatter about that mean (Welford)."""
    step, scale = np.float32(more / (weight + more)), np.float32(np.sqrt(weight * more / (weight + more)))
    residual = np.empty_like(mean)
    for index in range(len(mean)):
        difference = vector[index] - mean[index]
        mean[index] += step * difference
        residual[index] = scale * difference
    return residual
