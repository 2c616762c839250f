"""Tree-reweighted max-product (Kolmogorov's TRW-S, 2006), for any table and any signs.

It gives a good map and a bound on the best score. A map that meets the bound is proven.
"""

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.compiled import kernel
from hmrf_core.inference.field import Explanation, Field
from hmrf_core.inference.topology import slots_of
from hmrf_core.progress import track

_WORK = 1e7
"""Rounds times edges times classes."""


def max_product(field: Field) -> Explanation:
    """The best map of all rounds. It stops once that is proven, or the bound stands still."""
    arrays = *slots_of(field.graph)[:3], field.weights, field.distances, field.site_scores
    messages = np.zeros((len(field.weights), field.classes))
    best, classes = np.zeros((2, field.size), np.int8)
    best_score, last_bound = -np.inf, np.inf
    rounds = int(np.clip(_WORK / max(messages.size, 1), 15, 500))
    for _ in track(range(rounds), "Finding the most probable map"):
        _sweep(*arrays, messages, field.is_potts, True)
        bound = _sweep(*arrays, messages, field.is_potts, False)
        score = _decode(*arrays, messages, classes)
        if score > best_score:
            best, best_score = classes.copy(), score
        rounding = 1e-12 * (abs(bound) + field.size)
        if best_score >= bound - rounding:
            return Explanation(best, proven=True)
        if bound > last_bound - rounding:
            break
        last_bound = bound
    return Explanation(best, proven=False)


@kernel
def _sweep(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    weights: Floats,
    distances: Floats,
    site_scores: Floats,
    messages: Floats,
    potts: bool,
    forwards: bool,
) -> float:
    """Turn every edge's one message round, to point the way of the sweep. Returns the bound."""
    size, classes = site_scores.shape
    belief, cavity, bound = np.empty(classes), np.empty(classes), 0.0
    for step in range(size):
        site, ahead = step if forwards else size - 1 - step, 0
        for k in range(classes):
            belief[k] = site_scores[site, k]
        for slot in range(starts[site], starts[site + 1]):
            ahead += (neighbours[slot] > site) == forwards
            for k in range(classes):
                belief[k] += messages[edge_numbers[slot], k]
        # The site is shared equally between this many chains, of which some end here.
        chains, top = max(ahead, starts[site + 1] - starts[site] - ahead, 1), -np.inf
        for k in range(classes):
            belief[k] /= chains
            top = max(top, belief[k])
        bound += (chains - ahead) * top
        for slot in range(starts[site], starts[site + 1]):
            if (neighbours[slot] > site) != forwards:
                continue
            edge, top, peak = edge_numbers[slot], -np.inf, -np.inf
            for k in range(classes):
                cavity[k] = belief[k] - messages[edge, k]
                top = max(top, cavity[k])
            penalty = weights[edge] * distances[0, 1]
            for k in range(classes):
                value = cavity[k]
                if potts and penalty >= 0:
                    value = max(value, top - penalty)
                else:
                    for other in range(classes):
                        value = max(value, cavity[other] - weights[edge] * distances[k, other])
                messages[edge, k] = value
                peak = max(peak, value)
            for k in range(classes):
                messages[edge, k] -= peak
            bound += peak
    return bound


@kernel
def _decode(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    weights: Floats,
    distances: Floats,
    site_scores: Floats,
    messages: Floats,
    classes: Ints,
) -> float:
    """Fix the sites in order, given those before and the messages of those after."""
    total = 0.0
    for site in range(len(classes)):
        best, gained = -np.inf, 0.0
        for k in range(len(distances)):
            certain, hoped = site_scores[site, k], 0.0
            for slot in range(starts[site], starts[site + 1]):
                other, edge = neighbours[slot], edge_numbers[slot]
                if other < site:
                    certain -= weights[edge] * distances[k, classes[other]]
                else:
                    hoped += messages[edge, k]
            if certain + hoped > best:
                best, gained, classes[site] = certain + hoped, certain, k
        total += gained
    return total
