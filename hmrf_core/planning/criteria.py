"""What makes a map good."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
from scipy.special import entr

from hmrf_core.arrays import Floats, Ints
from hmrf_core.errors import InputError

CriterionName = Literal["mpm", "mpe", "entropy", "presences", "treatment"]

GOALS: dict[CriterionName, str] = {
    "mpm": "Map the most sites correctly (MPM)",
    "presences": "Find the most presences",
    "treatment": "Decide where to treat",
    "entropy": "Leave the least uncertainty (entropy)",
    "mpe": "Get the whole map right (MPE)",
}


@dataclass(frozen=True)
class Criterion:
    """The quantity that a plan maximises in expectation, over the mapped sites.

    - `mpm`: the number of sites mapped correctly.
    - `treatment`: minus the cost of wrong decisions to treat or not.
    - `entropy`: minus the sum of the sites' entropies, in bits.
    - `presences`: the number of occupied sites with a presence on record.
    - `mpe`: the probability of the most probable map, which covers all sites.
    """

    name: CriterionName = "mpm"
    miss_cost: float = 1.0
    false_alarm_cost: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in get_args(CriterionName):
            raise InputError(f"There is no criterion {self.name!r}. Use one of {', '.join(GOALS)}.")

    def named(self, name: CriterionName) -> Self:
        """Another criterion, with the same costs of a miss and a false alarm."""
        return replace(self, name=name)

    def payoffs(self, classes: int) -> Floats:
        """(true class, decision): a decision names a class, or for `treatment` is no or yes."""
        if self.name != "treatment":
            return np.eye(classes)
        return -np.array([[0, self.false_alarm_cost]] + [[self.miss_cost, 0]] * (classes - 1))

    def decide(self, probabilities: Floats) -> Ints:
        """The best decision at each site."""
        return (probabilities @ self.payoffs(probabilities.shape[-1])).argmax(axis=-1)

    def site_values(self, probabilities: Floats) -> Floats:
        """Each site's share of `mpm`, `treatment` or `entropy`, from (..., classes) chances."""
        if self.name == "entropy":
            return -entr(probabilities).sum(axis=-1) / np.log(2)
        return (probabilities @ self.payoffs(probabilities.shape[-1])).max(axis=-1)
