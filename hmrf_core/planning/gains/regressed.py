"""Gains from posterior samples, for fields on which belief propagation cannot be trusted.

Drawn maps give the covariances of the sites' class indicators. A result then moves every
probability by linear regression on it. That is exact for one visit, whatever the coupling, and
it carries a result as far as the true correlations do.
"""

from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.inference.worlds import total_worth
from hmrf_core.planning.gains.forecast import WORLDS, GoalForecast
from hmrf_core.planning.gains.goal import Goal
from hmrf_core.planning.problem import Problem

_DRAWS = 3000
_SIGNIFICANT = 2.0
"""Correlations are shrunk, down to nothing at this many standard errors."""
_NO_VARIANCE = 1e-5


class _Regression(NamedTuple):
    slopes: Floats
    """(results, sites * classes): the change in all probabilities per unit of surprise."""
    factors: Floats
    """(results, sites * classes): the covariance that the visit explains is factors.T @ factors."""


class Regressed(GoalForecast):
    """Holds a covariance for every pair of sites, so it is for small maps."""

    def __init__(self, problem: Problem, goal: Goal) -> None:
        super().__init__(problem, goal)
        rng = problem.rng("regression")
        maps = problem.belief.draw(_DRAWS, rng)
        self._prior = problem.belief.marginals().probabilities
        self._covariance = _covariance(maps, self._prior)
        self._truths, self._rng = maps[:: _DRAWS // WORLDS][:WORLDS], rng
        self._results: dict[int, Ints] = {}
        self._restart()

    def _restart(self) -> None:
        self._means = self._prior[None]
        self._explained = np.empty((0, self._prior.size))

    def _map_gains(self, sites: Ints, method: int, roughly: bool) -> Floats:
        return np.array([self._map_gain(site, method) for site in sites.tolist()])

    def _map_gain(self, site: int, method: int) -> float:
        scoring, means = self.goal.scoring, self._means
        assert scoring is not None
        chances = self._beliefs(np.array([site]))[:, 0] @ self.problem.detector.at(site, method)
        surprises = np.eye(chances.shape[1]) - chances[:, None]
        shifts = (surprises @ self._regress(site, method).slopes).reshape(*chances.shape, -1)
        after = np.clip(means.reshape(len(means), 1, -1) + shifts, 0, 1)
        mean = np.einsum("wr,wrs->ws", chances, after)
        weights = scoring.weights.copy()
        weights[site] *= scoring.own
        scoring = scoring._replace(weights=weights)
        worths = total_worth(scoring, after.reshape(-1, *means.shape[1:]))
        before = total_worth(scoring, mean.reshape(means.shape))
        return float(chances.ravel() @ worths - before.sum()) / len(means)

    def _beliefs(self, sites: Ints) -> Floats:
        beliefs = np.maximum(self._means[:, sites], 0)
        return beliefs / beliefs.sum(axis=-1, keepdims=True)

    def _simulate(self, site: int, method: int, changed: Mask) -> None:
        truths = self._truths[:, [site]]
        results = self.problem.detector.observe(np.array([site]), method, truths, self._rng)
        self._results[site] = results[:, 0]
        self._condition(site, method)
        changed[:] = True

    def _take_back(self, site: int, changed: Mask) -> None:
        self._restart()
        for other, method in self.assumed.items():
            self._condition(other, method)
        changed[:] = True

    def _condition(self, site: int, method: int) -> None:
        detection, regression = self.problem.detector.at(site, method), self._regress(site, method)
        surprises = np.eye(len(detection))[self._results[site]] - self._means[:, site] @ detection
        self._means = self._means + (surprises @ regression.slopes).reshape(-1, *self._prior.shape)
        self._explained = np.vstack([self._explained, regression.factors])

    def _regress(self, site: int, method: int) -> _Regression:
        detection, prior = self.problem.detector.at(site, method), self._prior[site]
        own = slice(site * len(prior), (site + 1) * len(prior))
        covariance = self._covariance[own] - self._explained[:, own].T @ self._explained
        noise = np.diag(prior @ detection) - detection.T * prior @ detection
        variances, axes = np.linalg.eigh(detection.T @ covariance[:, own] @ detection + noise)
        kept = variances > _NO_VARIANCE
        whitening = axes[:, kept] / np.sqrt(variances[kept])
        factors = whitening.T @ detection.T @ covariance
        return _Regression(whitening @ factors, factors)


def _covariance(maps: Ints, probabilities: Floats) -> Floats:
    """(sites * classes, sites * classes), with each site's own block from `probabilities`."""
    (sites, classes), count = probabilities.shape, len(maps)
    indicators = (maps[..., None] == np.arange(classes)).reshape(count, -1).astype(np.float32)
    indicators -= indicators.mean(axis=0)
    covariance = (indicators.T @ indicators / count).reshape(sites, classes, sites, classes)
    # Whole blocks are scaled, so that the changes to a site's probabilities still sum to 0.
    variances = np.einsum("ikik->i", covariance)
    noise = _SIGNIFICANT**2 * np.outer(variances, variances) / count
    signal = np.einsum("ikjl,ikjl->ij", covariance, covariance)
    covariance *= np.maximum(1 - noise / np.maximum(signal, 1e-30), 0)[:, None, :, None]
    own = probabilities[:, :, None] * (np.eye(classes) - probabilities[:, None])
    covariance[np.arange(sites), :, np.arange(sites)] = own
    return covariance.reshape(sites * classes, -1)
