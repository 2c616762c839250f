"""How much of the area is occupied."""

from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Floats
from hmrf_core.models.belief import Belief
from hmrf_core.progress import track

_MOST_DRAWS, _FEWEST_DRAWS = 400, 40
_CELLS = 10_000_000
"""Sites times maps in one batch of draws."""


class Interval(NamedTuple):
    """An estimate with its 90% interval."""

    mean: float
    low: float
    high: float


def occupied_share(belief: Belief, weights: Floats, rng: np.random.Generator) -> Interval:
    """The total weight of the sites in a class above 0.

    The interval comes from maps drawn from the belief. Sites are chosen from recorded results
    alone, so the choice drops out of the likelihood and adaptive sampling needs no correction.
    """
    mean = float(weights @ (1 - belief.marginals().probabilities[:, 0]))
    batch = int(np.clip(_CELLS // len(weights), 1, _MOST_DRAWS))
    batches = range(-(-_FEWEST_DRAWS // batch))
    shares = [
        weights @ (drawn > 0)
        for _ in track(batches, "Estimating the occupied area")
        for drawn in belief.draw(batch, rng)
    ]
    low, high = np.quantile(shares, [0.05, 0.95], method="weibull")
    return Interval(mean, min(float(low), mean), max(float(high), mean))
