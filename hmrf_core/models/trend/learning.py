"""Learn the sizes of a surface's parts, and the cuts between ordered classes.

Each round updates all readings at once (parallel expectation propagation), then takes one
average-information Newton step on EP's marginal likelihood times the sizes' log-normal prior.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from hmrf_core.arrays import Floats, Ints
from hmrf_core.models.trend.link import Normal, Readings, given
from hmrf_core.models.trend.prior import Covariance
from hmrf_core.models.trend.windows import Window

_ROUNDS = 5
_DAMPING = 0.8
_WHOLE_BLOCK, _SMALLEST_BLOCK, _MOST_BLOCKS = 300, 128, 16
_LEVEL_FREEDOM = 2
"""The level has a Student t prior with these degrees of freedom, so a species may be very rare."""
_GAP_PRECISION = 2.0
"""Of the prior on the logarithm of the distance between two cuts."""


@dataclass(frozen=True, eq=False)
class Task:
    """One surface's prior, and what the visits say about it."""

    covariance: Covariance
    means: Floats
    """The prior mean at every site."""
    cuts: Floats
    sites: Ints
    """The visited sites whose results bear on this surface, sorted."""
    likelihoods: Floats
    """(visited, intervals)"""
    trust: float
    """The weight of the visits against the priors of the sizes, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Fit:
    covariance: Covariance
    cuts: Floats
    readings: Readings
    precision: Floats
    """Of the Laplace approximation to the posterior of the log sizes."""
    log_evidence: float
    """The log marginal likelihood of the visits, scaled up from those in the blocks."""


def learn(task: Task) -> Fit:
    """The most probable sizes and cuts."""
    covariance, cuts, means = task.covariance, _first_cuts(task), task.means[task.sites]
    blocks = [_Block(task, members) for members in _blocks(task)]
    cavities = Normal(means.astype(float), np.ones(len(means)))
    readings = Readings.matching(cavities, cuts, task.likelihoods)
    prior_precision = precision = np.diag(covariance.parts.log_spreads**-2)
    for number in range(_ROUNDS if blocks else 0):
        for block in blocks:
            block.condition(covariance, readings, cavities)
        if number == _ROUNDS - 1:
            break
        if number:
            slopes, informations = zip(*(block.derivatives() for block in blocks), strict=True)
            precision = task.trust * sum(informations) + prior_precision
            pull = prior_precision @ (covariance.log_sizes - task.covariance.log_sizes)
            step = np.clip(np.linalg.solve(precision, task.trust * sum(slopes) - pull), -1.5, 1.5)
            covariance = replace(covariance, log_sizes=covariance.log_sizes + step)
        level = np.mean([block.level_square() for block in blocks])
        level = np.average(
            [level, task.covariance.level_variance], weights=[task.trust, _LEVEL_FREEDOM]
        )
        covariance = replace(covariance, level_variance=float(level))
        cuts = _better_cuts(task, cuts, cavities)
        readings = updated(readings, cavities, cuts, task.likelihoods)
    log_evidence = sum(block.log_evidence(cavities, cuts) for block in blocks)
    covered = sum(len(block.members) for block in blocks)
    return Fit(covariance, cuts, readings, precision, log_evidence * len(means) / max(covered, 1))


def updated(readings: Readings, cavities: Normal, cuts: Floats, likelihoods: Floats) -> Readings:
    """One damped round of expectation propagation."""
    matching = Readings.matching(cavities, cuts, likelihoods)
    pairs = zip(readings, matching, strict=True)
    return Readings(*(old + _DAMPING * (new - old) for old, new in pairs))


def _blocks(task: Task) -> list[Ints]:
    """Compact groups of visits, taken as independent so that learning has a bounded cost."""
    count = len(task.sites)
    if count <= _WHOLE_BLOCK:
        return [np.arange(count)] if count else []
    number = min(int(np.ceil((count / _WHOLE_BLOCK) ** 1.5)), count // _SMALLEST_BLOCK)
    along = np.argsort(task.covariance.parts.geometry.places[task.sites], kind="stable")
    runs = np.array_split(along, number)
    kept = np.linspace(0, number - 1, min(number, _MOST_BLOCKS)).round().astype(int)
    return [np.sort(runs[run]) for run in kept]


class _Block:
    def __init__(self, task: Task, members: Ints) -> None:
        self.members, self._sites = members, task.sites[members]
        self._means, self._likelihoods = task.means[self._sites], task.likelihoods[members]
        self._parts = parts = task.covariance.parts
        self._features = parts.features[self._sites]
        self._correlations = parts.correlations(self._sites).reshape(parts.smooth.stop, -1)

    def condition(self, covariance: Covariance, readings: Readings, cavities: Normal) -> None:
        """Condition on the readings, and write this block's part of `cavities`."""
        members, features = self.members, self._features
        matrix = (features * covariance.coefficients) @ features.T
        spatial = covariance.shares[: len(self._correlations)] @ self._correlations
        matrix += spatial.reshape(matrix.shape)
        own = Readings(readings.precisions[members], readings.pulls[members])
        self._window = Window.of(covariance, self._sites, matrix, own, self._means)
        cavities.mean[members], cavities.variance[members] = self._window.cavities(self._means)

    def derivatives(self) -> tuple[Floats, Floats]:
        """The log marginal likelihood's gradient and average information, by the log sizes."""
        window, features = self._window, self._features[:, 1:]
        weights, shares = window.weights, window.covariance.shares.astype(float)
        inverse = window.whitener.T @ window.whitener
        spatial = len(self._correlations)
        # Per part with correlation K: K @ weights, and the trace of inverse @ K.
        fitted, traces = np.zeros((len(shares), len(weights))), np.zeros(len(shares))
        stacked = self._correlations.reshape(-1, len(weights))
        fitted[:spatial] = (stacked @ weights).reshape(spatial, -1)
        traces[:spatial] = self._correlations @ inverse.ravel()
        np.add.at(fitted, self._parts.owners, (features * (weights @ features)).T)
        np.add.at(traces, self._parts.owners, ((inverse @ features) * features).sum(axis=0))
        by_log_size = np.vstack([np.diag(shares) - np.outer(shares, shares), shares])
        whitened = (by_log_size @ fitted).astype(np.float32) @ window.whitener.T
        slope = by_log_size @ (fitted @ weights - traces) / 2
        information = (whitened @ whitened.T / 2).astype(float)
        # Classes do not depend on the surface's overall scale, the last direction here, but
        # readings that lag behind the sizes do. Profiling it out keeps them from causing a drift.
        along = information[:-1, -1] / (information[-1, -1] + 1e-9)
        return slope[:-1] - along * slope[-1], information[:-1, :-1] - np.outer(
            along, information[-1, :-1]
        )

    def level_square(self) -> float:
        """The level's expected square."""
        means, covariance = self._window.coefficients()
        return float(means[0] ** 2 + covariance[0, 0])

    def log_evidence(self, cavities: Normal, cuts: Floats) -> float:
        window = self._window
        cavity = Normal(cavities.mean[self.members], cavities.variance[self.members])
        true = np.log((cavity.chances(cuts) * self._likelihoods).sum(axis=1) + 1e-12).sum()
        spreads = cavity.variance + window.noises
        stand_in = -(np.log(spreads) + window.weights**2 * spreads).sum() / 2
        joint = np.log(window.whitener.diagonal()).sum() - window.weights @ window.surprises / 2
        return float(true - stand_in + joint)


def _first_cuts(task: Task) -> Floats:
    """Cuts spaced as the results suggest, with the prior's counting as a few visits."""
    if len(task.cuts) == 1:
        return task.cuts
    expected = Normal(
        np.array(task.means.mean(dtype=float)), np.array(1 + task.covariance.level_variance)
    )
    chances = expected.chances(task.cuts)
    counts = given(chances, task.likelihoods).sum(axis=0) + 6 * chances
    gaps = np.diff(ndtri(counts.cumsum()[:-1] / counts.sum()))
    return _centred(gaps) if len(task.sites) else task.cuts


def _better_cuts(task: Task, cuts: Floats, cavities: Normal) -> Floats:
    """A Newton step on the leave-one-out likelihood, in the logarithms of the gaps."""
    if len(cuts) == 1:
        return cuts
    gaps = np.diff(cuts)
    totals = (cavities.chances(cuts) * task.likelihoods).sum(axis=1, keepdims=True) + 1e-12
    by_cut = -np.diff(task.likelihoods, axis=1) * cavities.densities(cuts) / totals
    scores = by_cut @ np.array([_centred(gap) for gap in np.diag(gaps)]).T
    slope = scores.sum(axis=0) - _GAP_PRECISION * np.log(gaps / np.diff(task.cuts))
    step = np.linalg.solve(scores.T @ scores + _GAP_PRECISION * np.eye(len(gaps)), slope)
    return _centred(gaps * np.exp(np.clip(step, -0.5, 0.5)))


def _centred(gaps: Floats) -> Floats:
    cuts = np.concatenate([[0], gaps.cumsum()])
    return cuts - cuts.mean()
