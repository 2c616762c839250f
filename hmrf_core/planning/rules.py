"""The constraints of a `Draft` as arrays, for searches that weigh millions of drafts at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.planning.costs import ROUNDING
from hmrf_core.planning.draft import Draft
from hmrf_core.planning.problem import Problem


@dataclass(frozen=True, eq=False)
class Rules:
    """Sites are places in a list of m candidates. Place m is where the draft stands now."""

    costs: Floats
    """(m,): the cost of a visit, before its result's extra."""
    extras: Floats
    """(classes,)"""
    remaining: float
    clashes: csr_array | None
    """(m, m): which sites are nearer than the spacing."""
    reach: csr_array | None
    """(m + 1, m): the moves from each place."""
    xy: Floats
    """(m + 1, 2)"""

    @classmethod
    def of(cls, draft: Draft, candidates: Ints) -> Self:
        problem, layout = draft.problem, draft.problem.layout
        clashes = reach = None
        if problem.spacing:
            near = layout.tree.query_ball_point(layout.xy[candidates], problem.spacing * (1 - 1e-9))
            clashes = _incidence(list(near), candidates, len(layout))
        if moves := problem.moves:
            first = candidates if draft.position is None else moves.reach(layout, draft.position)
            near = [moves.reach(layout, site) for site in candidates.tolist()]
            reach = _incidence([*near, first], candidates, len(layout))
        costs = problem.costs.sites[candidates] * problem.costs.methods[problem.methods[0]]
        xy = layout.xy[np.r_[candidates, draft.position or 0]]
        return cls(costs, problem.costs.results, draft.remaining, clashes, reach, xy)

    def allowed(self, taken: Ints, last: Ints, remaining: Floats) -> Mask:
        """Which sites may follow each of some drafts.

        `taken` is (drafts, visits) and `last` is (drafts,). `remaining` is (drafts, histories),
        and the answer is (drafts, histories, m).
        """
        free = np.ones((len(taken), len(self.costs)), bool)
        for sites in taken.T:
            free[np.arange(len(taken)), sites] = False
            if self.clashes is not None:
                free &= ~self.clashes[sites].toarray()
        feasible = free[:, None] & (
            self.costs + self.extras.max() <= remaining[..., None] + ROUNDING
        )
        if self.reach is None:
            return feasible
        allowed = feasible & self.reach[last].toarray()[:, None]
        stuck = np.nonzero(~allowed.any(axis=2))
        distances = np.where(feasible[stuck], cdist(self.xy[last[stuck[0]]], self.xy[:-1]), np.inf)
        nearest = distances.min(axis=1, keepdims=True, initial=np.inf)
        allowed[stuck] = feasible[stuck] & (distances <= nearest * (1 + 1e-6))
        return allowed


def most_visits(draft: Draft, size: int | None, lucky: bool = False) -> int:
    """How many more visits fit `size`, days and budget, if results are dear or else `lucky`."""
    costs = draft.problem.costs
    worst = np.sort(costs.worst(np.flatnonzero(draft.free()), draft.problem.methods[0]))
    refund = np.ptp(costs.results) * lucky
    earlier = len(draft) + len(draft.problem.pending) + np.arange(len(worst))
    most = int(np.count_nonzero(worst.cumsum() - refund * earlier <= draft.remaining + ROUNDING))
    if draft.problem.days is not None:
        most = min(most, _most_in_days(draft.problem))
    return most if size is None else min(most, size - len(draft))


def _most_in_days(problem: Problem) -> int:
    fleet, costs = problem.fleet, problem.costs
    assert fleet is not None
    assert fleet.day_hours is not None
    assert problem.days is not None
    shortest = costs.sites.min() if fleet.visit_hours is None else fleet.visit_hours
    shortest = max(shortest * costs.methods[problem.methods[0]], 1e-9)
    return int(problem.days * fleet.crews * fleet.day_hours / shortest + ROUNDING)


def _incidence(rows: list[Ints], candidates: Ints, sites: int) -> csr_array:
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.concatenate([np.empty(0, np.int64), *rows])
    return csr_array((np.ones(len(columns), bool), columns, starts), (len(rows), sites))[
        :, candidates
    ]
