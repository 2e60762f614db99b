"""Each main part of the engine, and the tuning that switches it off."""

from math import inf

from streamreid.identity.tuning import Tuning

ABLATIONS = {
    "No learned metric": Tuning(ridge=1e4, between=0, least_between=0),
    "No camera centres": Tuning(camera_prior=1e9),
    "No learned densities": Tuning(prior_pairs=1e12),
    "No learned lags and routes": Tuning(lag_prior=1e12, route_prior=1e12),
    "No rarity": Tuning(rarity=0),
    "No place of vanishing": Tuning(lost_seconds=1e-9),
    "No cutting of swaps": Tuning(suspect_odds=inf),
    "No hindsight": Tuning(hindsight=-1e9, rival=inf),
}
