"""The best map of an attractive two-class field, as a minimum cut.

The flow is found by Boykov and Kolmogorov's method (2004): one search tree grows from the sites
with a surplus and one from those with a deficit, and both are repaired after each augmentation.
Blocks of sites are solved first, on all cores, and then merged. Capacities are floating point.
"""

from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import in_threads, kernel
from hmrf_core.inference.topology import blocks, slots_of
from hmrf_core.progress import track
from hmrf_core.sites.graph import Graph

_FREE, _SOURCE, _SINK = 0, 1, 2
_ROOT, _ORPHAN = -1, -2
_NONE = -1
_BLOCK_SITES = 1 << 16


class _Network(NamedTuple):
    starts: Ints
    neighbours: Ints
    reverse: Ints
    room: Floats
    """Per slot, how much more can flow from its owner to its neighbour."""
    surplus: Floats
    tree: Ints
    parent: Ints
    """Per site, the slot that leads towards its tree's root."""
    depth: Ints
    checked: Ints
    """Per site, the last augmentation after which its depth was known to be right."""
    waiting: Mask
    queue: Ints
    orphans: Ints


def min_cut(graph: Graph, gains: Floats, costs: Floats) -> Mask:
    """The smallest set with the most `gains` (per site) less `costs` (per edge that it cuts)."""
    starts, neighbours, edge_numbers, reverse = slots_of(graph)
    parent, depth, checked, queue, orphans = np.empty((5, graph.size), np.int32)
    tree, waiting = np.empty(graph.size, np.uint8), np.empty(graph.size, bool)
    room, surplus = costs.take(edge_numbers), gains.astype(float)
    network = _Network(
        starts, neighbours, reverse, room, surplus, tree, parent, depth, checked, waiting,
        queue, orphans,
    )  # fmt: skip
    parts, whole = blocks(graph.size, _BLOCK_SITES), [(0, graph.size)]
    for stage in track([parts, whole] if len(parts) > 1 else [parts], "Cutting the map"):
        in_threads(lambda block: _saturate(network, *block), stage)
    return tree == _SOURCE


@kernel
def _saturate(network: _Network, first: int, stop: int) -> None:
    """Send all the flow that can pass within the sites first..stop-1."""
    starts, neighbours, reverse, room, surplus, tree, parent, depth, checked = network[:9]
    waiting, queue = network.waiting, network.queue[first:stop]
    _trade_with_neighbours(network, first, stop)
    head = tail = time = 0
    for site in range(first, stop):
        tree[site] = _SOURCE if surplus[site] > 0 else _SINK if surplus[site] < 0 else _FREE
        parent[site], depth[site], checked[site] = _ROOT, 0, 0
        waiting[site] = tree[site] != _FREE
        if waiting[site]:
            queue[tail] = site
            tail += 1
    while head < tail:
        site, bridge = queue[head % len(queue)], np.int64(_NONE)
        side = tree[site]
        for slot in range(starts[site], starts[site + 1] if side != _FREE else starts[site]):
            other, along = neighbours[slot], slot if side == _SOURCE else reverse[slot]
            if not first <= other < stop or room[along] <= 0:
                continue
            if tree[other] == _FREE:
                tree[other] = side
                if not waiting[other]:
                    waiting[other], queue[tail % len(queue)] = True, other
                    tail += 1
            elif tree[other] != side:
                bridge = np.int64(along)
                break
            elif checked[other] > checked[site] or depth[other] <= depth[site] + 1:
                continue
            parent[other] = reverse[slot]
            depth[other], checked[other] = depth[site] + 1, checked[site]
        if bridge == _NONE:
            waiting[site] = False
            head += 1
        else:
            time += 1
            count = _augment(network, bridge, first)
            tail = _adopt(network, first, stop, count, time, tail)


@kernel
def _trade_with_neighbours(network: _Network, first: int, stop: int) -> None:
    """Most flow only crosses one edge, which needs no trees."""
    starts, neighbours, reverse, room, surplus = network[:5]
    for site in range(first, stop):
        if surplus[site] > 0:
            for slot in range(starts[site], starts[site + 1]):
                other = neighbours[slot]
                if first <= other < stop:
                    flow = max(min(surplus[site], -surplus[other], room[slot]), 0.0)
                    surplus[site] -= flow
                    surplus[other] += flow
                    room[slot] -= flow
                    room[reverse[slot]] += flow


@kernel
def _augment(network: _Network, bridge: np.int64, first: int) -> int:
    """Fill the path through a slot that joins the trees. Returns how many sites it cuts off."""
    _, neighbours, reverse, room, surplus, _, parent = network[:7]
    orphans, flow, count = network.orphans, room[bridge], 0
    for sign in (1, -1):
        site = neighbours[reverse[bridge] if sign > 0 else bridge]
        while parent[site] != _ROOT:
            slot = np.uint32(parent[site])
            flow = min(flow, room[reverse[slot] if sign > 0 else slot])
            site = neighbours[slot]
        flow = min(flow, sign * surplus[site])
    room[bridge] -= flow
    room[reverse[bridge]] += flow
    for sign in (1, -1):
        site = neighbours[reverse[bridge] if sign > 0 else bridge]
        while parent[site] != _ROOT:
            slot = np.uint32(parent[site])
            along = reverse[slot] if sign > 0 else slot
            room[along] -= flow
            room[reverse[along]] += flow
            if room[along] <= 0:
                parent[site], orphans[first + count] = _ORPHAN, site
                count += 1
            site = neighbours[slot]
        surplus[site] -= sign * flow
        if surplus[site] == 0:
            parent[site], orphans[first + count] = _ORPHAN, site
            count += 1
    return count


@kernel
def _adopt(network: _Network, first: int, stop: int, count: int, time: int, tail: int) -> int:
    """Give each orphan its shallowest rooted parent, or free it. Returns the queue's new tail."""
    starts, neighbours, reverse, room, _, tree, parent, depth, checked, waiting = network[:10]
    queue, orphans = network.queue, network.orphans
    while count:
        count -= 1
        site = np.uint32(orphans[first + count])
        side, least = tree[site], 1 << 30
        for slot in range(starts[site], starts[site + 1]):
            other, along = neighbours[slot], reverse[slot] if side == _SOURCE else slot
            if not first <= other < stop or tree[other] != side or room[along] <= 0:
                continue
            steps, above = 0, other
            while checked[above] != time and parent[above] >= 0:
                steps, above = steps + 1, neighbours[np.uint32(parent[above])]
            if parent[above] == _ORPHAN:
                continue
            steps += depth[above]
            if steps < least:
                least, best = steps, slot
            while other != above:
                checked[other], depth[other] = time, steps
                steps, other = steps - 1, neighbours[np.uint32(parent[other])]
            checked[above] = time
        if least < 1 << 30:
            parent[site], depth[site], checked[site] = best, least + 1, time
            continue
        tree[site] = _FREE
        for slot in range(starts[site], starts[site + 1]):
            other, along = neighbours[slot], reverse[slot] if side == _SOURCE else slot
            if not first <= other < stop or tree[other] != side:
                continue
            if room[along] > 0 and not waiting[other]:
                waiting[other], queue[first + tail % (stop - first)] = True, other
                tail += 1
            if parent[other] == reverse[slot]:
                parent[other], orphans[first + count] = _ORPHAN, other
                count += 1
    return tail
