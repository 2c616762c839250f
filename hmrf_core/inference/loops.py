"""How much a graph's loops disturb belief propagation, which is exact without them."""

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.compiled import kernel
from hmrf_core.inference.topology import core, fringe, per_graph, slots_of, subgraph
from hmrf_core.sites.graph import Graph

_STRONGEST = 3.0
"""At this coupling 95% of neighbours agree, and patches on a line are some twenty sites long."""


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
    """The largest beta at which BP's marginals are close to the truth for any site potentials."""
    return min(0.8 * critical_coupling(graph), _STRONGEST)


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
