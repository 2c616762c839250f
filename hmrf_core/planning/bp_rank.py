"""`bp-rank`: the most uncertain sites, ranked once (the 2010 talk's BP algorithm)."""

from dataclasses import dataclass

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.planning.draft import Draft
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.selection import fill


@dataclass(frozen=True)
class Ranking:
    """Scores that no visit changes."""

    scores: Floats

    def score(self, draft: Draft, method: int) -> tuple[Ints, Floats]:
        sites = np.flatnonzero(draft.free())
        return sites, self.scores[sites]

    def assume(self, site: int, method: int) -> None:
        pass


def choose(problem: Problem, size: int | None) -> Sample:
    doubt = 1 - problem.belief.marginals("bp").probabilities.max(axis=1)
    return fill(Draft(problem, size), Ranking(doubt * problem.mapped)).sample()
