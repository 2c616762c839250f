"""The log of the normalising constant Z, at any size."""

import numpy as np

from hmrf_core.arrays import Ints
from hmrf_core.inference.bp import Propagation, propagate
from hmrf_core.inference.exact import costs_at_most, eliminate
from hmrf_core.inference.field import Field
from hmrf_core.inference.trust import trusts_bp

CHEAP_ELIMINATION = 1e7
"""Table entries that are few enough to compute in each of many simulated worlds."""


def log_partition(field: Field, best: Ints) -> float:
    """Exact where that is cheap, else the largest Bethe estimate. `best` is a likely map."""
    if costs_at_most(field, CHEAP_ELIMINATION):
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
