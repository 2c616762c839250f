"""`kriging`: add the site that lowers the mean kriging variance of the mapped sites most."""

import numpy as np
from scipy.spatial.distance import cdist

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.errors import InputError
from hmrf_core.planning.draft import Draft
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.selection import fill

_RANGE = 0.15
"""The exponential covariance's range, as a share of the area's diagonal."""
_NUGGET = 0.2
_MEAN_VARIANCE = 10.0
"""A wide prior on the constant mean, which makes this ordinary kriging."""
_SHORTLIST = 1500
_MOST_VISITS = 5000


def choose(problem: Problem, size: int | None) -> Sample:
    visits = len(problem.evidence.visited) + min(
        size or problem.visits_left or 0, len(problem.open)
    )
    if visits > _MOST_VISITS:
        raise InputError(
            f"The kriging strategy handles up to {_MOST_VISITS:,} visits, and this plan would "
            f"make it {visits:,}, at a cost that grows as their cube. Use lattice or balanced."
        )
    return fill(Draft(problem, size), _VarianceGains(problem)).sample()


class _VarianceGains:
    """Keeps the covariance of candidates with mapped sites, given the visits assumed so far."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._xy = problem, problem.layout.xy
        self._range = _RANGE * max(float(np.hypot(*np.ptp(self._xy, axis=0))), 1e-9)
        self._targets = self._shortlist(problem.mapped)
        self._visited = list(problem.evidence.visited)
        self._candidates: Ints = np.empty(0, np.int64)

    def score(self, draft: Draft, method: int) -> tuple[Ints, Floats]:
        if not draft.allowed(self._candidates, method).any():
            self._condition(self._shortlist(draft.allowed(None, method) | self._roaming(draft)))
        falls = np.einsum("ct,ct->c", self._cross, self._cross)
        return self._candidates, falls / (np.diag(self._among) + _NUGGET)

    def assume(self, site: int, method: int) -> None:
        self._visited.append(site)
        if self._candidates.size:
            place = np.searchsorted(self._candidates, site)
            gain = self._among[:, place] / (self._among[place, place] + _NUGGET)
            self._cross -= np.outer(gain, self._cross[place])
            self._among -= np.outer(gain, self._among[place])

    def _roaming(self, draft: Draft) -> Mask:
        """On a small map all free sites stay candidates, whichever can be reached just now."""
        return draft.free() & (len(self._xy) <= _SHORTLIST)

    def _condition(self, candidates: Ints) -> None:
        visited = np.array(self._visited, np.int64)
        noisy = self._covariance(visited, visited) + _NUGGET * np.eye(len(visited))
        weights = np.linalg.solve(noisy, self._covariance(visited, candidates)).T
        self._candidates = candidates
        self._cross, self._among = (
            self._covariance(candidates, others) - weights @ self._covariance(visited, others)
            for others in (self._targets, candidates)
        )

    def _covariance(self, first: Ints, second: Ints) -> Floats:
        return _MEAN_VARIANCE + np.exp(-cdist(self._xy[first], self._xy[second]) / self._range)

    def _shortlist(self, among: Mask) -> Ints:
        sites = np.flatnonzero(among)
        return np.sort(sites[np.argsort(self._problem.tie_breaks[sites])[:_SHORTLIST]])
