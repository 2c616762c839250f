"""The expected probability of the most probable map, in logs.

That is the sum over results y of max_x P(x, y). Most of it comes from results that nearly agree
with today's most probable map, which plain simulation would all but never draw. So half of the
results are drawn near that map, half as they would come, and each is weighted accordingly.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from hmrf_core.arrays import Floats, Ints
from hmrf_core.inference.exact import costs_at_most
from hmrf_core.inference.mpe import most_probable
from hmrf_core.inference.partition import CHEAP_ELIMINATION, log_partition
from hmrf_core.planning.gains.explained import lone_scores
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.valuation.redrawn import (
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
    log_z = log_partition(field, best)
    results = np.vstack([simulated_results(problem, visits, half, rng)] * 2)
    results[half:] = -1
    log_near = _draw_near(problem, visits, best, results, rng)
    logs = np.empty(len(results))
    for world in track(range(len(results)), "Simulating results"):
        given = given_results(problem, visits, results[world])
        best = most_probable(given).classes
        log_chance = np.logaddexp(log_partition(given, best) - log_z, log_near[world]) - np.log(2)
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
    log_chances, scores = np.zeros(len(results)), lone_scores(field, best)
    odds = {site: np.tile(softmax(scores[site]), (len(results), 1)) for site in visits.sites}
    for place, site in enumerate(visits.sites.tolist()):
        detection = problem.detector.at(site, visits.methods[place])
        passed = (odds[site][:, :, None] * detection).max(axis=1).cumsum(axis=1)
        drawn = (passed[:, :-1] <= rng.random((len(results), 1)) * passed[:, -1:]).sum(axis=1)
        results[:, place] = np.where(results[:, place] < 0, drawn, results[:, place])
        chances = np.diff(passed, prepend=0)[worlds, results[:, place]]
        log_chances += np.log(np.maximum(chances, 1e-300) / np.maximum(passed[:, -1], 1e-300))
        odds[site] *= detection.T[results[:, place]]
    return log_chances
