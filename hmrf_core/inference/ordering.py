"""The order in which exact inference eliminates sites, and the tables that it leads to.

Leaves go first. The rest go in the cheaper of two orders: a front that sweeps outwards from a
far corner, which is best on grids, or least fill-in first, which is best on irregular graphs.
"""

import heapq
from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Ints, Mask
from hmrf_core.compiled import kernel
from hmrf_core.inference.topology import core, fringe, per_graph, slots_of
from hmrf_core.sites.graph import Graph

_WIDEST = 36
_MOST_FILL_SITES = 1000


class Buckets(NamedTuple):
    """One bucket per step of the elimination. A bucket passes its table on to its parent."""

    sites: Ints
    """Per step, the site that it eliminates."""
    steps: Ints
    """Per site, its step."""
    scope_starts: Ints
    scopes: Ints
    """From `scope_starts[step]`: the later steps that its table depends on, in rising order."""
    first_child: Ints
    next_sibling: Ints
    """Both are steps, or -1 for none."""


def cost_of(buckets: Buckets | None, classes: int) -> float:
    """How many table entries an elimination computes."""
    if buckets is None:
        return np.inf
    counts = np.bincount(np.diff(buckets.scope_starts))
    return float(counts @ float(classes) ** np.arange(1, len(counts) + 1))


@per_graph
def buckets_of(graph: Graph) -> Buckets | None:
    """The cheapest elimination found, or None if every order tried is hopeless."""
    loopy = core(graph)
    best = _buckets(graph, _sweep_order(graph, loopy))
    if 0 < loopy.sum() <= _MOST_FILL_SITES:
        order = _least_fill_order(graph, loopy, cost_of(best, 2))
        if order is not None:
            return _buckets(graph, order)
    return best


def _buckets(graph: Graph, core_order: Ints) -> Buckets | None:
    starts, neighbours, _, _ = slots_of(graph)
    sites = np.concatenate([fringe(graph), core_order])
    steps = np.empty_like(sites)
    steps[sites] = np.arange(graph.size)
    scope_starts = np.zeros(graph.size + 1, np.int64)
    scopes = np.empty(_WIDEST * (len(core_order) + 1) + graph.size, np.int32)
    first_child, next_sibling = np.full((2, graph.size), -1)
    buckets = Buckets(sites, steps, scope_starts, scopes, first_child, next_sibling)
    if not _fill_buckets(starts, neighbours, buckets):
        return None
    return buckets._replace(scopes=scopes[: scope_starts[-1]].copy())


def _sweep_order(graph: Graph, loopy: Mask) -> Ints:
    """Breadth first, from where an earlier search of the same piece of the graph ended."""
    starts, neighbours, _, _ = slots_of(graph)
    order = np.flatnonzero(loopy)
    for _ in range(2):
        seeds, order = order[::-1].copy(), np.empty_like(order)
        _search(starts, neighbours, seeds, loopy.copy(), order)
    return order


def _least_fill_order(graph: Graph, loopy: Mask, cost_to_beat: float) -> Ints | None:
    """Always eliminate the site that joins the fewest new pairs. None if that costs too much."""
    sites = np.flatnonzero(loopy).tolist()
    remaining = set(sites)
    around = {site: remaining.intersection(graph.neighbours(site).tolist()) for site in sites}

    def rank(site: int) -> tuple[float, int, int]:
        near = around[site]
        if len(near) > _WIDEST:
            return np.inf, len(near), site
        return sum(len(near - around[other]) - 1 for other in near), len(near), site

    ranks = {site: rank(site) for site in sites}
    queue = sorted(ranks.values())
    order, cost = [], 0.0
    while around:
        _, width, site = entry = heapq.heappop(queue)
        if site not in around or ranks[site] != entry:
            continue
        cost += 2.0 ** (width + 1)
        if width > _WIDEST or cost >= cost_to_beat:
            return None
        order.append(site)
        near = around.pop(site)
        for other in near:
            around[other] |= near
            around[other] -= {site, other}
        for other in near:
            ranks[other] = rank(other)
            heapq.heappush(queue, ranks[other])
    return np.array(order)


@kernel
def _search(starts: Ints, neighbours: Ints, seeds: Ints, unseen: Mask, order: Ints) -> None:
    done = count = 0
    for seed in seeds:
        if unseen[seed]:
            unseen[seed], order[count] = False, seed
            count += 1
        while done < count:
            for slot in range(starts[order[done]], starts[order[done] + 1]):
                if unseen[neighbours[slot]]:
                    unseen[neighbours[slot]], order[count] = False, neighbours[slot]
                    count += 1
            done += 1


@kernel
def _insert(scopes: Ints, start: int, stop: int, step: np.int64) -> int:
    """Add a step to the sorted run start..stop-1, unless it is there. Returns the new stop."""
    place = start
    while place < stop and scopes[place] < step:
        place += 1
    if (place < stop and scopes[place] == step) or stop - start > _WIDEST:
        return stop
    for later in range(stop, place, -1):
        scopes[later] = scopes[later - 1]
    scopes[place] = step
    return stop + 1


@kernel
def _fill_buckets(starts: Ints, neighbours: Ints, buckets: Buckets) -> bool:
    """A scope is the site's later neighbours and its children's scopes. False if too wide."""
    sites, steps, scope_starts, scopes, first_child, next_sibling = buckets
    for step in range(len(sites)):
        start = stop = scope_starts[step]
        for slot in range(starts[sites[step]], starts[sites[step] + 1]):
            if steps[neighbours[slot]] > step:
                stop = _insert(scopes, start, stop, steps[neighbours[slot]])
        child = first_child[step]
        while child >= 0:
            for place in range(scope_starts[child] + 1, scope_starts[child + 1]):
                stop = _insert(scopes, start, stop, np.int64(scopes[place]))
            child = next_sibling[child]
        if stop - start > _WIDEST:
            return False
        scope_starts[step + 1] = stop
        if stop > start:
            next_sibling[step] = first_child[scopes[start]]
            first_child[scopes[start]] = step
    return True
