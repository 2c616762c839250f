"""Exact inference by variable elimination: marginals, log Z, the most probable map, and draws."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.errors import InputError
from hmrf_core.inference.buckets import Tables, collect, distribute, trace_back
from hmrf_core.inference.field import Field
from hmrf_core.inference.ordering import Buckets, buckets_of, cost_of
from hmrf_core.inference.topology import Block, blocks, per_graph
from hmrf_core.progress import track
from hmrf_core.sites.graph import Graph

MOST_ENTRIES = 5e8
"""The largest `elimination_cost` that is attempted. It needs 2 to 4 GB."""
_ENTRIES_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Elimination:
    probabilities: Floats
    """(sites, classes)"""
    log_z: float


def elimination_cost(graph: Graph, classes: int) -> float:
    """How many table entries exact inference computes; inf where that is out of all reach."""
    return cost_of(buckets_of(graph), classes)


def costs_at_most(field: Field, entries: float) -> bool:
    """Whether elimination is this cheap. No order is sought for a graph that is too large."""
    least = len(field.graph.edges) * field.classes**2 / 2
    return least <= entries and elimination_cost(field.graph, field.classes) <= entries


def eliminate(field: Field) -> Elimination:
    """The exact marginals and log Z."""
    buckets, tables, log_z = _collect(field, maximum=False)
    probabilities = np.empty((field.size, field.classes))
    sums = np.empty(len(tables.table) // field.classes)
    for run in track(_runs(tables)[::-1], "Computing exact probabilities"):
        distribute(buckets, tables, *run, sums, probabilities)
    return Elimination(probabilities[buckets.steps], log_z)


def maximise(field: Field) -> tuple[Ints, float]:
    """The most probable map, and its `Field.log_score`."""
    buckets, tables, log_score = _collect(field, maximum=True)
    maps = np.empty((1, field.size), np.int8)
    trace_back(buckets, tables, np.ones((1, field.size, field.classes)), maps)
    return maps[0, buckets.steps], log_score


def draw_exactly(field: Field, count: int, rng: np.random.Generator) -> Ints:
    """(count, sites): independent maps from the field."""
    buckets, tables, _ = _collect(field, maximum=False)
    maps = np.empty((count, field.size), np.int8)
    at_once = max(_ENTRIES_AT_ONCE // 16 // max(tables.scores.size, 1), 1)
    for first, stop in track(blocks(count, at_once), "Drawing maps"):
        noise = rng.standard_exponential((stop - first, field.size, field.classes))
        trace_back(buckets, tables, noise, maps[first:stop])
    return maps.take(buckets.steps, axis=1)


def _collect(field: Field, maximum: bool) -> tuple[Buckets, Tables, float]:
    buckets = _affordable_buckets(field)
    widths = np.diff(buckets.scope_starts)
    message_starts = np.concatenate([[0], np.cumsum(field.classes**widths)])
    digits = int(widths.max(initial=0)) + 1
    levels = np.append(field.levels, 0.0)
    links = _edges_in_scopes(field.graph)
    tables = Tables(
        field.site_scores[buckets.sites],
        links if len(levels) > 2 else np.minimum(links, 0),
        np.exp(-levels[:, None, None] * field.distances),
        message_starts,
        np.empty(message_starts[-1]),
        np.empty(field.classes**digits),
        np.empty((2, field.classes ** (digits - digits // 3)), np.uint32),
    )
    log_z = field.pair[0, 0] * field.weights.sum()
    for run in track(_runs(tables), "Eliminating sites"):
        log_z += collect(buckets, tables, *run, maximum)
    return buckets, tables, float(log_z)


def _affordable_buckets(field: Field) -> Buckets:
    buckets = buckets_of(field.graph)
    cost = cost_of(buckets, field.classes)
    if buckets is None or cost > MOST_ENTRIES:
        needed = "over 1e+11" if buckets is None else f"{cost:.1e}"
        raise InputError(
            f"Exact inference on these {field.size:,} sites with {field.classes} classes needs "
            f"{needed} table entries, and the limit is {MOST_ENTRIES:.0e}. Use the method 'auto'."
        )
    return buckets


@per_graph
def _edges_in_scopes(graph: Graph) -> Ints:
    """Per entry of the scopes, the edge that joins it to its bucket's site, or -1."""
    buckets = buckets_of(graph)
    assert buckets is not None
    owners = np.repeat(np.arange(graph.size), np.diff(buckets.scope_starts))
    earlier, later = np.sort(buckets.steps[graph.edges], axis=1).T
    places = np.searchsorted(owners * graph.size + buckets.scopes, earlier * graph.size + later)
    edges = np.full(len(owners), -1)
    edges[places] = np.arange(len(places))
    return edges


def _runs(tables: Tables) -> list[Block]:
    """Runs of steps that are short enough to report progress between."""
    starts = tables.message_starts
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], _ENTRIES_AT_ONCE))
    return list(pairwise([*cuts.tolist(), len(starts) - 1]))
