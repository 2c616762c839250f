"""How much a graph's loops disturb belief propagation, which is exact without them."""

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import kernel
from hmrf_core.inference.topology import core, fringe, per_graph, slots_of, subgraph
from hmrf_core.sites.graph import Graph

_STRONGEST = 3.0
"""At this coupling 95% of neighbours agree, and patches on a line are some twenty sites long."""
_LOOP_ERROR = 0.26
"""The loop correction at which BP's probabilities are at worst about 0.015 off on average."""
_PROBES, _PROBE_SITES, _LONGEST_LOOP = 32, 150, 64


@per_graph
def branching(graph: Graph) -> float:
    """By what factor the walks that never step straight back multiply with each step.

    This is the spectral radius of the non-backtracking matrix, by power iteration: 0 in a
    forest, 1 on a ring and 3 on a large square grid.
    """
    if len(fringe(graph)) == graph.size:
        return 0.0
    if len(fringe(graph)):
        graph, _ = subgraph(graph, core(graph))
    starts, _, _, reverse = slots_of(graph)
    walks, longer = np.ones((2, len(reverse)), np.float32)
    growths = [np.sqrt(len(walks))]
    for _ in range(int(np.clip(2e7 // len(walks), 8, 64))):
        growths.append(_extend_walks(starts, reverse, walks, longer, 1 / growths[-1]))
        walks, longer = longer, walks
    return max(float(np.exp(np.log(growths[len(growths) // 2 :]).mean())), 1.0)


def critical_coupling(graph: Graph) -> float:
    """The beta above which BP magnifies any disturbance: ln 2 on a large square grid."""
    factor = branching(graph)
    return float(2 * np.arctanh(1 / factor)) if factor > 1 else np.inf


@per_graph
def safe_coupling(graph: Graph) -> float:
    """The largest beta at which BP's marginals are close to the truth for any site potentials.

    It is at most 80% of the critical coupling, and less where short loops abound. To first
    order, BP's error is the sum over the loops through a site of the correlation that survives
    a trip round them, times the susceptibility.
    """
    factor = branching(graph)
    if not factor:
        return _STRONGEST
    betas = np.linspace(0, min(0.8 * critical_coupling(graph), _STRONGEST), 500)
    correlations = np.tanh(betas / 2)
    returning = np.polyval(_loop_counts(graph, factor)[::-1], factor * correlations)
    errors = returning * (1 + correlations) / (1 - factor * correlations)
    return float(betas[errors <= _LOOP_ERROR][-1])


def _loop_counts(graph: Graph, factor: float) -> Floats:
    """By length, how many walks return to a typical site, over `factor` to that power."""
    starts, neighbours, _, reverse = slots_of(graph)
    loopy = core(graph)
    sites = np.flatnonzero(loopy)
    # Steps of the golden ratio spread evenly, and cannot fall in with a grid's columns.
    probes = sites[((np.arange(_PROBES) * (5**0.5 - 1) / 2 + 0.5) % 1 * len(sites)).astype(int)]
    counts, walks = np.zeros(_LONGEST_LOOP + 1), np.zeros((2, len(reverse)))
    near = np.empty(_PROBE_SITES, np.int64)
    for probe in probes:
        found = _surroundings(starts, neighbours, probe, loopy, near)
        _count_returns(starts, reverse, near[:found], 1 / factor, walks, counts)
    return counts / _PROBES


@kernel
def _extend_walks(
    starts: Ints, reverse: Ints, walks: Floats, longer: Floats, scale: float
) -> float:
    """Lengthen the walks that arrive by each slot by one step, and return the new norm."""
    squares = 0.0
    for site in range(len(starts) - 1):
        arriving = 0.0
        for slot in range(starts[site], starts[site + 1]):
            arriving += walks[slot]
        for slot in range(starts[site], starts[site + 1]):
            leaving = (arriving - walks[slot]) * scale
            longer[reverse[slot]] = leaving
            squares += leaving * leaving
    return np.sqrt(squares)


@kernel
def _surroundings(starts: Ints, neighbours: Ints, probe: int, allowed: Mask, near: Ints) -> int:
    """Fill `near` with the allowed sites that are fewest steps from the probe. Returns how many."""
    near[0], allowed[probe], done, found = probe, False, 0, 1
    while done < found:
        for slot in range(starts[near[done]], starts[near[done] + 1]):
            if allowed[neighbours[slot]] and found < len(near):
                near[found], allowed[neighbours[slot]] = neighbours[slot], False
                found += 1
        done += 1
    for place in range(found):
        allowed[near[place]] = True
    return found


@kernel
def _count_returns(
    starts: Ints, reverse: Ints, near: Ints, scale: float, walks: Floats, counts: Floats
) -> None:
    """Follow the walks that leave near[0] and stay near. `walks` is all zeros before and after."""
    for slot in range(starts[near[0]], starts[near[0] + 1]):
        walks[1, slot] = scale
    for length in range(1, len(counts)):
        for site in near:
            arriving = 0.0
            for slot in range(starts[site], starts[site + 1]):
                arriving += walks[length % 2, reverse[slot]]
            if site == near[0]:
                counts[length] += arriving
            for slot in range(starts[site], starts[site + 1]):
                walks[1 - length % 2, slot] = (arriving - walks[length % 2, reverse[slot]]) * scale
    for site in near:
        for slot in range(starts[site], starts[site + 1]):
            walks[0, slot] = walks[1, slot] = 0.0
