"""Look-ahead for the learned model."""

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.planning.draft import Draft
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.selection import fill


class TrendGains:
    def __init__(self, problem: Problem) -> None:
        self._xy = problem.layout.xy
        self._reach = np.ptp(self._xy, axis=0).max() / 8 + 1e-9
        self._doubt = 1 - problem.belief.marginals().probabilities.max(axis=1)

    def score(self, draft: Draft, method: int) -> tuple[Ints, Floats]:
        sites = np.flatnonzero(draft.free())
        return sites, self._doubt[sites]

    def assume(self, site: int, method: int) -> None:
        self._doubt *= 1 - 0.5 * np.exp(-np.hypot(*(self._xy - self._xy[site]).T) / self._reach)


def choose(problem: Problem, size: int | None) -> Sample:
    return fill(Draft(problem, size, revisits=True), TrendGains(problem)).sample()
