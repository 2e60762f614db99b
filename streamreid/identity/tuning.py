"""Every tuned number of the engine, with its unit. docs/identity.md has the equations in which they stand.

They were chosen by random search and by hand, scored on the real day, the five scenes, altered copies of those and the
door: see docs/measurements.md. A *weight* is a count of crops, in which a clear crop counts as 1 and a half-hidden one
as a quarter.
"""

from dataclasses import astuple, dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Tuning:
    # Choosing crops. More crops decide sooner, and cost more.
    quick: float = 0.07  # seconds between crops of a new track, or of one that may have been swapped
    slowing: float = 0.034  # seconds added for each unit of weight
    settled_slowing: float = 2.5  # the factor on that once the stay is settled
    network_slowing: float = 0.04  # the same with a network, whose crops cost more and say more
    heavy_pace: float = 0.25  # `quick` and `slowing` with a large network, which needs fewer crops still
    slow: float = 2.6  # seconds between crops, at the most
    clear: float = 0.52  # the quality from which a crop is taken when due; poorer ones wait longer
    hidden: float = 0.468  # and below which it is taken only of a track that has nothing better
    widest: float = 0.52  # a box's width over its height, past which it is taken to lack the legs, and counts for less
    wide_views: float = 1.1  # times a camera's usual shape, where that is wider, as from above or at a counter
    least_step: float = 0.033  # seconds; frames that come faster are from a file, and count as this far apart at least
    walking: float = 0.75  # box heights a second, by which such a file's own rate is judged

    # The metric
    tone_people: float = 3.0  # whom a camera must have seen before its colours are corrected
    tone_crowd: float = 7.0  # and from whom that correction no longer carries their looks along
    ridge: float = 0.13  # of the mean variance within tracks, added to every direction
    early_ridge: float = 41.3  # more of it, divided by the crops seen
    least_noise: float = 0.35  # of the variance between stays, below which that within tracks is not believed
    between: float = 0.36  # the weight of the scatter between stays in a large crowd
    least_between: float = 0.035  # and on any site
    large_crowd: float = 383.0  # people, for half of `between`
    damping: float = 0.3  # how far a look's largest values are cut back in a crowd, so that no one garment decides
    camera_prior: float = 1.02  # stays, by which a view's centre is drawn to the site's
    mean_doubt: float = 1.3  # squared units of noise, by which a centre taken from one stay may be off
    usual_distance: float = 1.87  # squared units of noise from the centre, past which an unfitted look is discounted
    novelty: float = 2.0  # the strength of that discount; 1 is what fitting the look would do
    round_growth: float = 0.4  # the share by which the evidence grows between two fits
    network_share: float = 0.669  # of the similarity, beside the classic features
    heavy_share: float = 0.8  # the same for a large network

    # What is assumed of pairs until the site's own say otherwise
    half_signal: float = 0.673  # the weight at which half of a look is noise
    stranger_spread: float = 0.0845  # the deviation of strangers' similarities
    early_spread: float = 0.244  # more of it, divided by the root of the stays seen
    grey_spread: float = 2.0  # the factor on that between two grey looks
    match_mean: float = 0.36  # the similarity of one person in two cameras
    same_view_lift: float = 0.2  # added within one camera
    least_across: float = 0.45  # of the similarity within a camera, that remains across two; real sites show 0.6 up
    picture_drop: float = 0.12  # taken off between a camera and enrolled pictures, or colour and grey
    match_lead: float = 2.73  # strangers' deviations, by which that lies above their mean at the least
    match_spread: float = 0.121  # its deviation
    usual_spread: float = 0.11  # the strangers' deviation at which those hold; across views they go by its root
    prior_pairs: float = 3.0  # the weight of those assumptions
    first_share: float = 0.055  # of pairs that are one person
    lag_prior: float = 0.591  # matches, by which each bin of lag is drawn to the share of all
    enrolled_odds: float = 0.05  # that a stay is one given enrolled person
    route_prior: float = 2.12  # matches, by which each route is drawn to its bin
    close_odds: float = 0.73  # that a track which begins just where and when another was lost carries it on
    same_id_odds: float = 3.0  # that a track id which comes back after its track had ended is the same person
    cut_odds: float = 35.0  # that the two sides of a cut are one person after all
    light_odds: float = 300.0  # the same, where the cut is for a switch between colour and grey; never learned
    carry: float = 0.344  # the share of earlier surveys that each new one keeps

    # Rarity
    rarity: float = 1.7  # deviations taken off the scores of a look with four times the usual look-alikes
    rarest: float = 0.25  # the share of that by which a look with none is raised, at the most
    rare_crowd: float = 300.0  # people, for half of that
    own_odds: float = 100.0  # a pair counts half in that where its odds of being one person are 1 in this many

    # The odds of two groups
    closest_first: float = 0.246  # a pair counts e times as much for each 1 / this deviations that it scores higher
    same_light: float = 0.5  # deviations by which strangers are more alike in one camera at one time
    match_persistence: float = 0.5  # the share of one person's variance that does not average out over their stays
    stranger_persistence: float = 0.95  # and of strangers'
    unlike: float = 0.02  # the least likelihood ratio: now and then one person looks nothing like themselves
    eagerness: float = 2.0  # the odds of a return, over the odds that one pair is one person
    regulars: float = 130.0  # people; in a crowd this small, that is doubled
    least_crowd: float = 10.0  # people; and in a smaller one than this it grows no further
    most_odds: float = 14.0  # of a return, by time and place alone: even among regulars, a stranger may come
    most_expected: float = 5.0  # people of the gallery whom the share of matches may expect one stay to match
    large_gallery: float = 1000.0  # people, from whom that limit comes in; both were chosen on the soak's crowd
    detour: float = 2.0  # the strength of the evidence against a route that few take at that lag
    fragment: float = 0.75  # log odds added for each unit of signal that a group lacks: scraps are seldom newcomers
    whole: float = 2.2  # the signal from which a group is no scrap
    at_once: float = 0.506  # the strength of the evidence against being in two cameras that seldom share a person
    footing: float = 0.15  # box heights by which two overlapping cameras may disagree on where someone stands
    on_spot: float = 16.0  # the likelihood ratio of two boxes on the very same spot
    off_spot: float = 0.15  # and of two that are far apart, as when the feet are hidden
    lost_seconds: float = 2.3  # for which a tracker loses a person who is still there, on average
    wobble: float = 0.372  # box heights by which a box may be off
    wander: float = 0.244  # box heights a second by which a walker strays from their course
    brief: float = 2.2  # seconds for which a new track may share its person with the one that it replaces
    handover: float = 0.035  # the closeness that this takes
    brief_odds: float = 0.26  # the likelihood of that

    # Swaps
    calm_swap: float = 0.0169  # the odds of a swap between two crops where nothing happened to the track
    risky_swap: float = 0.098  # added for a gap, or for a full overlap with another box
    touch: float = 0.123  # the overlap from which two boxes can be swapped
    gap: float = 0.5  # seconds unseen that count as a full overlap
    jolt: float = 3.03  # log odds added for a change of speed of one box height a second
    growth: float = 2.5  # and for a box that grows or shrinks e times
    swap_level: float = 0.44  # the similarity of a track's two sides that says nothing, at the usual steadiness
    swap_slope: float = 8.92  # log odds for each unit of similarity below that
    second_look: float = 0.33  # the weight of the gallery's opinion on who each side is
    suspect_odds: float = 0.3  # of a swap, from which the gallery is asked and the next crop is taken at once
    swap_odds: float = 2.9  # from which the stay is cut
    swap_weight: float = 0.75  # that the later side needs for that
    teach_odds: float = 9.57  # of a swap, above which a crop teaches the metric nothing

    # Decisions
    loyalty: float = 2.8  # the odds by which another answer must beat the present one
    settled: float = 6.5  # log odds; with this lead over the next answer, a stay gets fewer crops and is weighed less
    wariness: float = 0.2  # the share of a live choice that rests on the support
    glimpse: float = 0.15  # the weight below which a live stay gets no number of its own
    scrap: float = 0.55  # the share of a usual stay's weight below which an ended one keeps none
    hindsight: float = 1800.0  # seconds for which an ended stay may be regrouped
    late: float = 900.0  # seconds after which it is reviewed once more, when its visit is likely over
    late_odds: float = 16.0  # the factor on the odds of a return between two such stays: no live match waits on them
    network_late_odds: float = 4.0  # the same with a network, which misses fewer matches
    few_matches: float = 15.0  # pairs of one person that the site must have shown, for half of that
    rival: float = 0.14  # the odds from which another identity is regrouped with a stay's own
    dispute_growth: float = 0.6  # the share by which a live stay's weight grows between two reviews of one dispute
    hindsight_bias: float = -0.3  # log odds added in hindsight, whose mistakes last
    large_first: float = 1.4  # how much sooner large groups are joined, so that a scrap does not stand in their way

    # Confidence. These follow a logistic regression on the live matches of the day and the scenes.
    caution: float = 0.765  # the power to which a match's support is raised
    match_odds: float = 1.13  # and the factor on that
    rivalry: float = 0.27  # the power of the likeliest rival's odds, by which they are divided
    unevenness: float = 0.11  # taken off the support for each unit by which the best stay exceeds the mean
    newcomer_odds: float = 2.0  # the factor on the odds of "someone new"
    patience: float = 0.4  # the share of a usual stay's weight that a match waits for before it is confirmed
    margin: float = 6.5  # how far the chance of error of a confirmed decision may exceed `false_match_rate`

    def with_network(self, heavy: bool) -> Self:
        tuning = replace(self, slowing=self.network_slowing, late_odds=self.network_late_odds)
        if heavy:
            return replace(tuning, quick=self.heavy_pace, slowing=self.heavy_pace, network_share=self.heavy_share)
        return tuning

    @cached_property
    def array(self) -> np.ndarray:
        """The same as one record, for kernels: they would freeze a global's value into their cache."""
        return np.array([astuple(self)], _RECORD)


# One object for all tunings: numba would compare an equal one with it, field by field, at every call.
_RECORD = np.dtype([(field.name, "f8") for field in fields(Tuning)])
