"""`greedy`: add the site that raises the exact value most, as in the 2010 talk."""

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.planning.draft import Draft
from hmrf_core.planning.effort import Effort
from hmrf_core.planning.outcomes.scorer import Scorer
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.rules import most_visits
from hmrf_core.planning.selection import fill

_HOPELESS = 100
"""No sample of more sites than this can have its outcomes listed."""


def choose(problem: Problem, size: int | None) -> Sample:
    draft = Draft(problem, size)
    count, free = most_visits(draft, size), np.count_nonzero(draft.free())
    job = f"A greedy search for {count:,} of {free:,} sites, by exact value,"
    effort(draft).check(job, "Use 'auto' or 'look-ahead', or ask for fewer sites.")
    return fill(draft, ExactGains(problem)).sample()


def effort(draft: Draft) -> Effort:
    """Of filling the draft. Each visit multiplies the outcomes by the number of classes."""
    scorer, total = Scorer.after(draft), Effort(0)
    for _ in range(min(most_visits(draft, draft.size), _HOPELESS)):
        for _ in draft.problem.methods:
            total += scorer.effort(size=1, count=len(scorer.candidates))
        scorer.fixed += Sample.of(scorer.candidates[:1])
    return total


class ExactGains:
    """Gains summed over all results of the visits assumed so far."""

    def __init__(self, problem: Problem) -> None:
        self._scorer = Scorer(problem)
        self._assumed = Sample.of()

    def score(self, draft: Draft, method: int) -> tuple[Ints, Floats]:
        scorer = self._scorer
        scorer.consider(self._assumed, np.flatnonzero(draft.allowed(method=method)), method)
        if not (count := len(scorer.candidates)):
            return scorer.candidates, np.empty(0)
        before = scorer.values(np.empty((1, 0), np.int64))
        # Rounding leaves ties to the seed, and not to the last bits of a difference.
        gains = (scorer.values(np.arange(count)[:, None]) - before).round(11)
        # Unless it is set against a cost, MPE stays relative, since it underflows on a large map.
        unit = np.exp(scorer.log_unit) if draft.problem.costs.weight else 1.0
        return scorer.candidates, gains * unit

    def assume(self, site: int, method: int) -> None:
        self._assumed += Sample.of([site], method)

    def forget(self, site: int) -> None:
        self._assumed = self._assumed[np.flatnonzero(self._assumed.sites != site)]
