"""Every tuned number of the engine."""

from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Tuning:
    quick: float = 0.07
    slowing: float = 0.055
    network_slowing: float = 0.07
    slow: float = 2.6
    clear: float = 0.609
    hidden: float = 0.455
    touch: float = 0.12
    gap: float = 0.5
    least_step: float = 0.033

    ridge: float = 0.12
    early_ridge: float = 48.9
    between: float = 0.136
    camera_prior: float = 0.829
    mean_doubt: float = 0.8
    network_share: float = 0.648
    large_crowd: float = 129.0

    half_crops: float = 0.951
    stranger_spread: float = 0.0943
    early_spread: float = 0.45
    match_mean: float = 0.315
    match_lead: float = 2.62
    match_spread: float = 0.173
    prior_pairs: float = 32.8
    first_share: float = 0.0694
    match_persistence: float = 0.464
    stranger_persistence: float = 0.667
    rarity: float = 0.63
    route_prior: float = 0.942
    carry: float = 0.534

    eagerness: float = 1.7
    regulars: float = 46.1
    close_odds: float = 1.24
    lost_seconds: float = 2.59
    wobble: float = 0.371
    wander: float = 0.291
    brief: float = 0.879
    brief_odds: float = 0.237
    same_id_odds: float = 2.0
    cut_odds: float = 3.1

    calm_swap: float = 0.02
    risky_swap: float = 0.15
    swap_slope: float = 12.0
    swap_level: float = 0.408
    swap_follow: float = 0.978
    x8: float = 0.15
    x9: float = 1.24
    at_once: float = 0.571
    swap_odds: float = 2.0
    swap_crops: float = 1.2

    loyalty: float = 3.0
    glimpse: float = 0.541
    scrap: float = 0.9
    caution: float = 1.0
    doubt: float = 1.0
    hindsight: float = 1800.0
    rival: float = 0.0309
    suspect_odds: float = 0.2
    reweigh: float = 1.1
    reviewed: float = 100
    teach_odds: float = 20.0
    teach_risk: float = 0.1
    context: float = 0.203
    between_floor: float = 0.035
    x4: float = 0.951
    x5: float = 0.45
    x6: float = 2.37
    x7: float = 1.0
    size_power: float = 0.1
    link_gain: float = 0.874
    scrap_bonus: float = 0.0
    least_crowd: float = 10.2
    handover: float = 0.0627
    late_bias: float = 0.0
    large_first: float = 2.03
    rare_crowd: float = 79.8
    diag: float = 0.35
    jolt: float = 1.2
    growth: float = 2.5
    y1: float = 0.3
    y2: float = 0.2
    y3: float = 0.3
    hurry_odds: float = 0.5
    y4: float = 30.0
    regrow: float = 1.3
    most_apart: float = 3.0
    x1: float = 0.45
    x2: float = 0.464
    x3: float = 0.702

    def crowding(self, people: float) -> float:
        """From 0 for a few regulars to 1 for a large crowd, in which alone looks can be rare or common."""
        return people / (people + self.large_crowd)

    @cached_property
    def record(self) -> Any:
        """The same for kernels, which would freeze a global's value into their cache."""
        return np.array([astuple(self)], [(field.name, "f8") for field in fields(self)])[0]
