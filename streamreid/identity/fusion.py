"""Fuses each crop into its track, learns from it, and notices when the track has passed to another person."""

import numpy as np

from streamreid.features.jit import kernel
from streamreid.identity.gallery import Gallery
from streamreid.identity.matching import Matcher
from streamreid.identity.tracks import Crop, Track

_MEAN_CROPS = 8.0  # of each track count towards its camera's mean, so that all people count alike
_MEMORY_CROPS = 40.0
_SEAL_CROPS = 10.0  # behind each appearance in a bag
_HELD_CROPS = 4  # unlike crops in a row after which they count as the same person after all
_CALM_SWAP = 0.005
_PROOF_CROPS = 1.5
_ACROSS = 0.0  # the chance of a swap where nothing happened to the track
_RISKY_SWAP = 0.4  # and after a gap, or a full overlap with another box
_SWAP_ODDS = 2.0
_TRUSTED = 0.5  # the confidence from which a matched track adds to its person's bag
_SAME_ODDS = 0.03
_SETTLED_CROPS = 1.5
_OWN = 0.17


class Fusion:
    def __init__(self, gallery: Gallery, matcher: Matcher) -> None:
        self._gallery, self._matcher = gallery, matcher
        self.crops = 0

    def swapped(self, track: Track, crop: Crop) -> bool:
        """Fuse a crop, or hold it back while it may show someone else. True once those held back prove a swap."""
        self.crops += 1
        held = [other for other in track.held if other.view == crop.view] + [crop]
        if track.crops and crop.view != track.view:  # the camera has switched between colour and grey
            track.held = held
            return len(held) >= _HELD_CROPS
        if track.weight >= _SETTLED_CROPS:
            weight = sum(other.weight for other in held)
            odds = self._swap_odds(track, held, weight)
            if odds > _SAME_ODDS and weight < _HELD_CROPS and len(held) < 3 * _HELD_CROPS or odds > _SWAP_ODDS:
                track.held = held[-12:]
                return odds > _SWAP_ODDS and weight >= _PROOF_CROPS
        track.held = []
        if sum(other.weight for other in held) > 0.4:
            track.moment = None
        for other in held:
            self.add(track, other)
        return False

    def _swap_odds(self, track: Track, crops: list[Crop], weight: float) -> float:
        """The odds that the crops show someone other than the stay's own person."""
        mean = crops[0].vector if len(crops) == 1 else sum(c.vector * np.float32(c.weight / weight) for c in crops)
        query = self._gallery.metric.embed(mean[None], np.array([track.view]))[0]  # type: ignore[index]
        similarity = np.array([[float(query @ track.query) - _OWN, np.nan, np.nan]])
        own = self._matcher.calibration.ratios(track.view, similarity, weight)[0]
        return float((_CALM_SWAP + _RISKY_SWAP * (track.moment.risk if track.moment else 0.0)) / own)

    def add(self, track: Track, crop: Crop) -> None:
        metric = self._gallery.metric
        if not track.crops:
            track.view, track.mean, track.recent = crop.view, crop.vector.copy(), crop.vector.copy()
        if track.weight < _MEAN_CROPS:
            metric.learn_mean(crop.view, crop.vector, crop.weight / _MEAN_CROPS)
        residual = _fold(track.mean, min(track.weight, _MEMORY_CROPS), crop.vector, crop.weight)
        _fold(track.recent, track.recent_weight, crop.vector, crop.weight)
        # Grey pictures never vary in colour, which would make colour look more telling than it is.
        if track.crops and not (crop.view & 1 and metric.weights[2::2].sum() > metric.weights[crop.view] / 10):
            metric.learn_within(residual)
        track.crops += 1
        track.weight += crop.weight
        track.recent_weight += crop.weight
        if track.weight >= _MEAN_CROPS / 2 > track.weight - crop.weight:
            metric.learn_between(crop.view, track.mean)
        track.query = metric.embed(track.mean[None], np.array([track.view]))[0]

    def contribute(self, track: Track) -> None:
        """Put the track's appearance into its person's bag, unless it is doubtful who that is."""
        stay, bags = track.stay, self._gallery.bags
        person = stay.identity
        if person is None or not track.recent_weight:
            return
        if person.founder is not stay and track.decision.confidence < _TRUSTED:
            bags.withdraw(person.slot, stay.number)
            return
        self._gallery.add_presence(person, 1.0)
        whole = track.recent_weight == track.weight
        embedded = track.query if whole else bags.metric.embed(track.recent[None], np.array([track.view]))[0]
        bags.put(person.slot, track.recent, embedded, track.view, stay.number, track.recent_weight)
        self._gallery.touch(person)
        if track.recent_weight >= _SEAL_CROPS:
            bags.seal(person.slot, stay.number)
            track.recent_weight = 0.0


@kernel
def _fold(mean: np.ndarray, weight: float, vector: np.ndarray, more: float) -> np.ndarray:
    """Add a vector to a weighted mean, in place. Returns its term of the scatter about that mean (Welford)."""
    residual = vector - mean
    mean += np.float32(more / (weight + more)) * residual
    return residual * np.float32(np.sqrt(weight * more / (weight + more)))
