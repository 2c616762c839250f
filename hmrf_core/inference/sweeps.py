"""The kernels of Markov chain sampling: Gibbs sweeps and cluster moves.

Each adds the conditional probabilities that it samples from to `totals`, unless that is empty.
Their average has less noise than a count of the sampled classes.
"""

from typing import Any

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import kernel, kernel_with


@kernel_with(inline="always")
def _uniform(key: Any, counter: Any) -> float:
    """The random number in (0, 1] at a place in the SplitMix64 sequence that starts at `key`."""
    bits = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53


@kernel
def gibbs_odds(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    factors: Floats,
    site_odds: Floats,
    state: Ints,
    totals: Floats,
    key: int,
) -> None:
    """One sweep with two classes. A neighbour in class k scales the odds by factors[level, k]."""
    varied, counting = len(factors) > 1, len(totals) > 0
    # Even sites go before odd ones, so that an update seldom has to wait for the last.
    for parity in range(2):
        for half in range((len(state) + 1 - parity) // 2):
            site = np.uint32(2 * half + parity)
            odds = site_odds[site]
            for slot in range(starts[site], starts[site + np.uint32(1)]):
                level = edge_numbers[slot] if varied else np.uint32(0)
                odds *= factors[level, state[neighbours[slot]]]
            state[site] = _uniform(key, site) * (1 + odds) > 1
            if counting:
                absent = 1 / (1 + odds)
                totals[site, 0] += absent
                totals[site, 1] += 1 - absent


@kernel
def gibbs(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    factors: Floats,
    potentials: Floats,
    state: Ints,
    totals: Floats,
    key: int,
) -> None:
    """One sweep. A neighbour in class k scales the weights by factors[level, k, :].

    In a Potts field it scales only the weight of its own class, by factors[level, 0, 0].
    """
    classes, varied = potentials.shape[1], len(factors) > 1
    weights = np.empty(classes)
    for site in range(len(state)):
        for k in range(classes):
            weights[k] = potentials[site, k]
        for slot in range(starts[site], starts[site + 1]):
            level, other = edge_numbers[slot] if varied else np.uint32(0), state[neighbours[slot]]
            if factors.shape[1] == 1:
                weights[other] *= factors[level, 0, 0]
            else:
                for k in range(classes):
                    weights[k] *= factors[level, other, k]
            if slot % 8 == 7 and starts[site + 1] - starts[site] > 8:
                _normalise(weights)
        total = 0.0
        for k in range(classes):
            total += weights[k]
        threshold, below, chosen = _uniform(key, site) * total, 0.0, 0
        for k in range(classes - 1):
            below += weights[k]
            chosen += below < threshold
        state[site] = chosen
        if len(totals):
            scale = 1 / total
            for k in range(classes):
                totals[site, k] += weights[k] * scale


@kernel
def _normalise(weights: Floats) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for k in range(len(weights)):
        weights[k] /= total


@kernel_with(inline="always")
def _root(parents: Ints, site: Any) -> Any:
    while parents[site] != site:
        parents[site] = parents[parents[site]]
        site = parents[site]
    return site


@kernel
def bond(edges: Ints, chances: Floats, moving: Mask, state: Ints, roots: Ints, key: int) -> None:
    """Join moving neighbours into clusters, each named by its lowest site (Swendsen and Wang).

    An edge bonds with chances[level, 1] if its ends are equal, and chances[level, 0] if not.
    """
    varied = len(chances) > 1
    for site in range(len(roots)):
        roots[site] = site
    for edge in range(len(edges)):
        low, high = edges[edge, 0], edges[edge, 1]
        chance = chances[edge if varied else 0, np.uint8(state[low] == state[high])]
        if moving[low] & moving[high] & (_uniform(key, edge) <= chance):
            low, high = _root(roots, low), _root(roots, high)
            roots[max(low, high)] = min(low, high)
    for site in range(len(roots)):
        roots[site] = roots[roots[site]]


@kernel
def score_clusters(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    weights: Floats,
    distances: Floats,
    site_scores: Floats,
    moves: Ints,
    moving: Mask,
    state: Ints,
    roots: Ints,
    scores: Floats,
) -> None:
    """Score each cluster's moves, which take class k to moves[k, move], given the still sites."""
    for site in range(len(state)):
        if moving[site]:
            root, own = roots[site], state[site]
            for move in range(moves.shape[1]):
                so_far = 0.0 if root == site else scores[root, move]
                scores[root, move] = so_far + site_scores[site, moves[own, move]]
    for site in range(len(state)):
        if moving[site]:
            continue
        for slot in range(starts[site], starts[site + 1]):
            other, weight = neighbours[slot], weights[edge_numbers[slot]]
            if moving[other]:
                for move in range(moves.shape[1]):
                    distance = distances[state[site], moves[state[other], move]]
                    scores[roots[other], move] -= weight * distance


@kernel
def move_clusters(
    moves: Ints,
    free: Mask,
    moving: Mask,
    roots: Ints,
    scores: Floats,
    chosen: Ints,
    state: Ints,
    totals: Floats,
    key: int,
) -> None:
    """Draw a move for each cluster and make it. The scores become probabilities on the way."""
    count, counting = moves.shape[1], len(totals) > 0
    for site in range(len(state)):
        if not moving[site]:
            if counting and free[site]:
                totals[site, state[site]] += 1
            continue
        root, own = roots[site], state[site]
        if root == site:
            best, total = scores[root, 0], 0.0
            for move in range(1, count):
                best = max(best, scores[root, move])
            for move in range(count):
                scores[root, move] = np.exp(scores[root, move] - best)
                total += scores[root, move]
            threshold, below, drawn, scale = _uniform(key, site) * total, 0.0, 0, 1 / total
            for move in range(count):
                below += scores[root, move]
                drawn += below < threshold
                scores[root, move] *= scale
            chosen[root] = drawn
        state[site] = moves[own, chosen[root]]
        if counting:
            for move in range(count):
                totals[site, moves[own, move]] += scores[root, move]


@kernel
def strain(edges: Ints, weights: Floats, distances: Floats, state: Ints) -> float:
    """What a map's score loses along all edges."""
    total = 0.0
    for edge in range(len(edges)):
        total += weights[edge] * distances[state[edges[edge, 0]], state[edges[edge, 1]]]
    return total
