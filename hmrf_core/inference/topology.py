"""Facts about a graph that inference needs again and again, computed once per graph."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from hmrf_core.arrays import Ints, Mask
from hmrf_core.compiled import kernel
from hmrf_core.sites.graph import Adjacency, Graph

Fact = TypeVar("Fact")
Block = tuple[int, int]
"""The sites first..stop-1."""

_BLOCK_SITES = 1 << 14


def per_graph(compute: Callable[[Graph], Fact]) -> Callable[[Graph], Fact]:
    """Keep a function's result for as long as its graph lives."""
    known: WeakKeyDictionary[Graph, Fact] = WeakKeyDictionary()

    @wraps(compute)
    def recall(graph: Graph) -> Fact:
        if graph not in known:
            known[graph] = compute(graph)
        return known[graph]

    return recall


@per_graph
def slots_of(graph: Graph) -> Adjacency:
    """The adjacency as unsigned numbers, which spares kernels a sign test at every look-up."""
    return Adjacency(*(numbers.view(np.uint32) for numbers in graph.adjacency))


def blocks(size: int, most: int) -> list[Block]:
    """Split 0..size-1 into equal runs of at most `most`."""
    count = -(-size // most)
    return [(size * part // count, size * (part + 1) // count) for part in range(count)]


def site_blocks(graph: Graph) -> list[Block]:
    """Runs of sites that fit a core's cache. In fours, so that two waves keep two cores busy."""
    if graph.size <= _BLOCK_SITES:
        return blocks(graph.size, _BLOCK_SITES)
    count = 4 * -(-graph.size // (4 * _BLOCK_SITES))
    return blocks(graph.size, -(-graph.size // count))


@per_graph
def waves(graph: Graph) -> list[list[Block]]:
    """Blocks of sites, grouped so that those of one wave share no site and no neighbour.

    Threads can therefore update the blocks of a wave in any order, with the same result.
    """
    starts, neighbours, _, _ = graph.adjacency
    groups: list[list[Block]] = []
    reached: list[int] = []
    for first, stop in site_blocks(graph):
        touched = neighbours[starts[first] : starts[stop]]
        lowest, highest = int(touched.min(initial=first)), int(touched.max(initial=stop - 1))
        wave = next((wave for wave, end in enumerate(reached) if end < lowest), len(groups))
        if wave == len(groups):
            groups.append([])
            reached.append(0)
        groups[wave].append((first, stop))
        reached[wave] = highest
    return groups


@per_graph
def fringe(graph: Graph) -> Ints:
    """The sites that go when leaves are plucked until none is left, in that order."""
    starts, neighbours, _, _ = slots_of(graph)
    plucked = np.empty(graph.size, np.int64)
    leaves = np.flatnonzero(graph.degrees <= 1)
    plucked[: len(leaves)] = leaves
    count = _pluck(starts, neighbours, graph.degrees.copy(), plucked, len(leaves))
    return plucked[:count].copy()


def core(graph: Graph) -> Mask:
    """The sites on loops, or on paths between loops. A forest has none."""
    kept = np.ones(graph.size, bool)
    kept[fringe(graph)] = False
    return kept


def subgraph(graph: Graph, kept: Mask) -> tuple[Graph, Mask]:
    """The graph among the kept sites, renumbered in order, and which edges it retains."""
    inside = kept[graph.edges[:, 0]] & kept[graph.edges[:, 1]]
    numbers = np.cumsum(kept, dtype=np.int32) - np.int32(1)
    return Graph(int(kept.sum()), numbers[graph.edges.compress(inside, axis=0)]), inside


@kernel
def _pluck(starts: Ints, neighbours: Ints, degrees: Ints, plucked: Ints, count: int) -> int:
    done = 0
    while done < count:
        site = plucked[done]
        done += 1
        for slot in range(starts[site], starts[site + 1]):
            neighbour = neighbours[slot]
            degrees[neighbour] -= 1
            if degrees[neighbour] == 1:
                plucked[count] = neighbour
                count += 1
    return count
