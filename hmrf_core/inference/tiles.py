"""The order in which belief propagation updates sites, laid out for SIMD on any graph.

A tile is a run of sites that have the same degree and are not neighbours of each other, so one
loop can update them all at once. The message from its i-th site to that site's j-th neighbour
has the place `place_starts[tile] + j * (sites in the tile) + i`.
"""

from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Ints
from hmrf_core.compiled import kernel
from hmrf_core.inference.topology import Block, per_graph, site_blocks, slots_of, waves
from hmrf_core.sites.graph import Graph

TILE_SITES = 512
_TILE_PLACES = 2048
"""Tiles of sites with many neighbours are shorter, so that they stay in the fastest cache."""


class Tiles(NamedTuple):
    site_starts: Ints
    sites: Ints
    place_starts: Ints
    opposites: Ints
    """Per place, that of the message which comes the other way."""
    edge_numbers: Ints
    """Per place, its edge."""
    touch_starts: Ints
    touched: Ints
    """From `touch_starts[tile]`: the tiles that receive its messages."""
    run_starts: Ints
    runs: Ints
    """From `run_starts[tile]`: the first places of stretches whose opposites are consecutive."""


class Tiling(NamedTuple):
    tiles: Tiles
    waves: list[list[Block]]
    """The graph's waves, with each block as a run of tiles."""
    incoming: Ints
    """Per slot of the adjacency, the place of the message into its owner."""
    most_places: int


@per_graph
def tiling_of(graph: Graph) -> Tiling:
    starts, neighbours, edge_numbers, reverse = slots_of(graph)
    colours = np.zeros(graph.size, np.int64)
    _colour(starts, neighbours, colours, np.full(graph.degrees.max(initial=0) + 1, -1))
    kinds = colours * graph.size + graph.degrees
    sites, spans = np.empty(graph.size, np.uint32), {}
    cuts = [0]
    for first, stop in site_blocks(graph):
        sites[first:stop] = first + np.argsort(kinds[first:stop], kind="stable")
        earlier = len(cuts) - 1
        changes = first + 1 + np.flatnonzero(np.diff(kinds[sites[first:stop]]))
        for end in [*changes.tolist(), stop]:
            degree = max(graph.degrees[sites[cuts[-1]]], 1)
            length = max(min(_TILE_PLACES // degree, TILE_SITES), 1)
            cuts += [*range(cuts[-1] + length, end, length), end]
        spans[first, stop] = earlier, len(cuts) - 1

    site_starts = np.array(cuts, np.uint32)
    counts = np.diff(site_starts) * graph.degrees[sites[site_starts[:-1]]]
    place_starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32)
    places, opposites, edges, touched = (np.empty_like(reverse) for _ in range(4))
    touch_starts = np.zeros_like(site_starts)
    later = site_starts[:0]
    tiles = Tiles(
        site_starts, sites, place_starts, opposites, edges, touch_starts, touched, later, later
    )
    homes, seen = np.empty_like(sites), np.full(len(counts), -1)
    _place(starts, neighbours, edge_numbers, reverse, tiles, places, homes, seen)
    breaks = np.r_[True, np.diff(opposites) != 1, True][: len(opposites) + 1]
    breaks[place_starts] = True
    runs = np.flatnonzero(breaks).astype(np.uint32)
    run_starts = np.searchsorted(runs, place_starts).astype(np.uint32)
    return Tiling(
        tiles._replace(
            touched=touched[: touch_starts[-1]].copy(), run_starts=run_starts, runs=runs
        ),
        [[spans[block] for block in wave] for wave in waves(graph)],
        places[reverse],
        int(counts.max(initial=0)),
    )


@kernel
def _colour(starts: Ints, neighbours: Ints, colours: Ints, taken_at: Ints) -> None:
    """Give each site the lowest colour that no earlier neighbour has."""
    for site in range(len(colours)):
        for slot in range(starts[site], starts[site + 1]):
            if neighbours[slot] < site:
                taken_at[colours[neighbours[slot]]] = site
        while taken_at[colours[site]] == site:
            colours[site] += 1


@kernel
def _place(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    reverse: Ints,
    tiles: Tiles,
    places: Ints,
    homes: Ints,
    seen: Ints,
) -> None:
    """Find each slot's place and each site's tile, and from them fill in the rest of `tiles`."""
    for tile in range(len(seen)):
        sites = tiles.sites[tiles.site_starts[tile] : tiles.site_starts[tile + 1]]
        for lane, site in enumerate(sites):
            homes[site], place = tile, tiles.place_starts[tile] + lane
            for slot in range(starts[site], starts[site + 1]):
                places[slot] = place
                place += len(sites)
    count = 0
    for tile in range(len(seen)):
        for site in tiles.sites[tiles.site_starts[tile] : tiles.site_starts[tile + 1]]:
            for slot in range(starts[site], starts[site + 1]):
                tiles.opposites[places[slot]] = places[reverse[slot]]
                tiles.edge_numbers[places[slot]] = edge_numbers[slot]
                home = homes[neighbours[slot]]
                if seen[home] != tile:
                    seen[home], tiles.touched[count] = tile, home
                    count += 1
        tiles.touch_starts[tile + 1] = count
