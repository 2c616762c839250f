"""What the learned model found, in the user's terms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmrf_core.models.learned import LearnedBelief
from hmrf_core.models.occupancy import occupied_share


class Finding(NamedTuple):
    """One learned quantity with its 90% interval."""

    name: str
    estimate: float
    low: float
    high: float
    unit: str
    meaning: str


@dataclass(frozen=True)
class Findings:
    rows: tuple[Finding, ...]
    no_pattern: bool
    """Whether the visits speak against any spatial pattern."""


def findings(belief: LearnedBelief) -> Findings:
    size = belief.field.size
    share = occupied_share(belief, np.full(size, 100 / size), np.random.default_rng(belief.seed))
    return Findings((Finding("Prevalence", *share, "%", "The share of sites occupied."),), False)
