"""Gains in the probability of the most probable map (MPE).

A visit multiplies its expectation by sum_y max_k P(y | k) m(k). Here m(k) is the probability of
the best map with class k at the site, over that of the best map of all. Results that agree with
the best map carry most of the expectation, so assumed visits are given those.
"""

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.inference.exact import costs_at_most, maximise
from hmrf_core.inference.field import Field
from hmrf_core.inference.mpe import most_probable
from hmrf_core.inference.partition import log_partition
from hmrf_core.planning.gains.forecast import Forecast
from hmrf_core.planning.problem import Problem

_QUICK_ELIMINATION = 2e6
_TIE_BREAK = 1e-3
"""The weight of rival maps that no one result would put ahead."""


class Explained(Forecast):
    """m(k) comes from elimination on a small map, and else from changing the one site alone."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._field = field = problem.belief.field
        self._best = most_probable(field).classes
        self._exact = costs_at_most(field, _QUICK_ELIMINATION)
        self._scores = lone_scores(field, self._best)
        # Gains stay relative, since MPE underflows, unless they are set against a cost.
        self._unit = 1.0
        if problem.costs.weight:
            self._unit = np.exp(field.log_score(self._best) - log_partition(field, self._best))

    def gains(self, sites: Ints, method: int, roughly: bool = False) -> Floats:
        scores = self._scores[sites]
        if self._exact and not roughly:
            for row, site in zip(scores, sites.tolist(), strict=True):
                row[:] = [self._best_with(site, k) for k in range(len(row))]
        rivals = np.exp(scores - scores.max(axis=1, keepdims=True))
        explained = rivals[:, :, None] * self.problem.detector.at(sites, method)
        rise = explained.max(axis=1).sum(axis=1) - 1
        return self._unit * (rise + _TIE_BREAK * (rivals.sum(axis=1) - 1))

    def _best_with(self, site: int, k: int) -> float:
        """The log score of the best map with class `k` at `site`."""
        if np.isneginf(self._field.log_potentials[site, k]):
            return -np.inf
        if k == self._best[site]:
            return self._field.log_score(self._best)
        only = np.where(np.arange(self._field.classes) == k, 0, -np.inf)
        return maximise(self._field.given(np.array([site]), only))[1]

    def _simulate(self, site: int, method: int, changed: Mask) -> None:
        self._condition(changed)

    def _take_back(self, site: int, changed: Mask) -> None:
        self._condition(changed)

    def _condition(self, changed: Mask) -> None:
        if not self._exact:
            return
        field, sites = self.problem.belief.field, np.array(list(self.assumed), np.int64)
        tables = self.problem.detector.at(sites, np.array(list(self.assumed.values()), np.int64))
        visits = np.arange(len(sites))
        results = tables[visits, self._best[sites]].argmax(axis=1)
        with np.errstate(divide="ignore"):
            self._field = field.given(sites, np.log(tables[visits, :, results]))
        changed[:] = True


def lone_scores(field: Field, classes: Ints) -> Floats:
    """(sites, classes): each class's log score at each site, with all others as in `classes`."""
    others = classes[field.graph.edges[:, ::-1]].ravel()
    sites, weights = field.graph.edges.ravel(), field.weights.repeat(2)
    ties = [np.bincount(sites, weights * row[others], field.size) for row in field.pair]
    return field.log_potentials + np.column_stack(ties)
