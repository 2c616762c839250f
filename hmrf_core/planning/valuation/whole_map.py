"""The expected probability of the most probable map, in logs.

That is the sum over results y of max_x P(x, y). Most of it comes from results that nearly agree
with today's most probable map, which plain simulation would all but never draw. So half of the
results are drawn near that map, half as they would come, and each is weighted accordingly.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from hmrf_core.arrays import Floats, Ints
from hmrf_core.inference.bp import Propagation, propagate
from hmrf_core.inference.exact import costs_at_most, eliminate
from hmrf_core.inference.field import Field
from hmrf_core.inference.mpe import most_probable
from hmrf_core.inference.trust import trusts_bp
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.valuation.redrawn import (
    CHEAP_ELIMINATION,
    elimination_worlds,
    given_results,
    simulated_results,
)
from hmrf_core.planning.worth import Value
from hmrf_core.progress import track

_WORK = 4e5
"""Sites, over all worlds."""


def mpe_value(problem: Problem, sample: Sample) -> Value:
    field, visits, rng = problem.belief.field, problem.pending + sample, problem.rng("value")
    exact = costs_at_most(field, CHEAP_ELIMINATION)
    half = (elimination_worlds(field) if exact else int(np.clip(_WORK / field.size, 6, 200))) // 2
    best = most_probable(field).classes
    log_z = _log_z(field, best, exact)
    results = np.vstack([simulated_results(problem, visits, half, rng)] * 2)
    results[half:] = -1
    log_near = _draw_near(problem, visits, best, results, rng)
    logs = np.empty(len(results))
    for world in track(range(len(results)), "Simulating results"):
        given = given_results(problem, visits, results[world])
        best = most_probable(given).classes
        log_chance = np.logaddexp(_log_z(given, best, exact) - log_z, log_near[world]) - np.log(2)
        logs[world] = given.log_score(best) - log_z - log_chance
    log_mean = min(float(logsumexp(logs) - np.log(len(logs))), 0.0)
    shares = np.exp(logs - log_mean).reshape(2, half)
    log_error = float(np.sqrt(shares.var(axis=1, ddof=1).mean() / len(logs)))
    method = "simulation" if exact else "simulation with the Bethe approximation"
    mean = float(np.exp(log_mean))
    return Value(mean, mean * log_error, method, log_mean, log_error)


def _draw_near(
    problem: Problem, visits: Sample, best: Ints, results: Ints, rng: np.random.Generator
) -> Floats:
    """Draw the (worlds, visits) results that are -1; return each world's log chance of its own.

    A result's chance follows the best score that explains it by changing only the visited site.
    """
    field, worlds = problem.belief.field, np.arange(len(results))
    starts, neighbours, edge_numbers, _ = field.graph.adjacency
    log_chances, odds = np.zeros(len(results)), {}
    for place, site in enumerate(visits.sites.tolist()):
        if site not in odds:
            slots = slice(starts[site], starts[site + 1])
            ties = field.weights[edge_numbers[slots]] @ field.pair[best[neighbours[slots]]]
            odds[site] = np.tile(softmax(field.log_potentials[site] + ties), (len(results), 1))
        detection = problem.detector.at(site, visits.methods[place])
        passed = (odds[site][:, :, None] * detection).max(axis=1).cumsum(axis=1)
        drawn = (passed[:, :-1] <= rng.random((len(results), 1)) * passed[:, -1:]).sum(axis=1)
        results[:, place] = np.where(results[:, place] < 0, drawn, results[:, place])
        chances = np.diff(passed, prepend=0)[worlds, results[:, place]]
        log_chances += np.log(np.maximum(chances, 1e-300) / np.maximum(passed[:, -1], 1e-300))
        odds[site] *= detection.T[results[:, place]]
    return log_chances


def _log_z(field: Field, best: Ints, exact: bool) -> float:
    """Where BP may have several fixed points, the largest of their Bethe estimates."""
    if exact:
        return eliminate(field).log_z
    starts = [None] if trusts_bp(field) else range(field.classes)
    chances = [bethe_log_chance(propagate(field, 1e-4, start=start), best) for start in starts]
    return field.log_score(best) - min(chances)


def bethe_log_chance(solution: Propagation, classes: Ints) -> float:
    """log P(x) = sum_i log b_i(x_i) + sum_ij log (b_ij(x_i, x_j) / b_i(x_i) b_j(x_j))."""
    field, beliefs = solution.field, solution.probabilities
    _, neighbours, edge_numbers, reverse = field.graph.adjacency
    slots = np.flatnonzero(neighbours > neighbours[reverse])
    weights, ends = field.weights[edge_numbers[slots]], field.graph.edges[edge_numbers[slots]].T
    messages = np.maximum(solution.messages[[slots, reverse[slots]]], 1e-300)
    low, high = beliefs[ends] / messages
    totals = np.zeros(len(slots))
    for k, row in enumerate(field.pair):
        totals += low[:, k] * (np.exp(np.outer(weights, row)) * high).sum(axis=1)
    received = np.take_along_axis(messages, classes[ends][..., None], axis=2)
    own = np.log(np.maximum(beliefs[np.arange(field.size), classes], 1e-300)).sum()
    pairs = weights @ field.pair[*classes[ends]] - np.log(received).sum() - np.log(totals).sum()
    return min(float(own + pairs), 0.0)
