"""Sum-product belief propagation on any graph.

Sites send their messages in turn, in sweeps that run forwards and backwards, and a site rests
until one of its incoming messages moves. With two classes a message is one odds, so that an
update costs one division.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import in_threads, kernel, kernel_with
from hmrf_core.inference.field import Field
from hmrf_core.inference.loops import critical_coupling
from hmrf_core.inference.topology import Block, blocks, slots_of, waves
from hmrf_core.progress import track

__all__ = ["Propagation", "critical_coupling", "propagate"]

_SWEEPS_IN_CACHE = 12
"""How often a block is swept before the next has its turn."""
_CERTAIN = 1e200
_FAINT = 1e-100


@dataclass(frozen=True, eq=False)
class Propagation:
    """Where BP stopped."""

    field: Field
    probabilities: Floats
    """(sites, classes)"""
    converged: bool
    _incoming: Floats

    @cached_property
    def messages(self) -> Floats:
        """(slots, classes), rows summing to 1: into each slot's owner, from its neighbour."""
        field, messages = self.field, self._incoming
        if field.classes == 2:
            first = 1 / (1 + messages)
            messages = np.column_stack([first, first * messages])
        if field.leaning.any():
            weights = field.weights[field.graph.adjacency.edge_numbers]
            messages = messages * np.exp(np.outer(weights, field.leaning))
            messages /= messages.sum(axis=1, keepdims=True)
        return messages


def propagate(
    field: Field, tolerance: float = 1e-6, sweeps: int = 600, start: int | None = None
) -> Propagation:
    """Pass messages until none moves by a share `tolerance` of itself, or the sweeps run out.

    Messages start flat, or as if every site were in the class `start`.
    """
    starts, neighbours, edge_numbers, reverse = slots_of(field.graph)
    messages = _first_messages(field, start)
    restless = np.ones(field.size, bool)
    probabilities = np.empty((field.size, field.classes))
    sweep: Callable[..., None]
    read: Callable[..., None]
    if field.classes == 2:
        sweep, read, own = _sweep_odds, _read_odds, field.site_odds()
    else:
        sweep, read, own = _sweep, _read, field.site_potentials()
    arrays = starts, neighbours, edge_numbers, reverse, field.edge_tables, own, messages, restless

    def settle(count: int, block: Block) -> None:
        sweep(*arrays, *block, count, tolerance)

    for done in track(range(0, sweeps, _SWEEPS_IN_CACHE), "Propagating beliefs"):
        for wave in waves(field.graph):
            in_threads(partial(settle, min(_SWEEPS_IN_CACHE, sweeps - done)), wave)
        if not restless.any():
            break
    in_threads(lambda block: read(starts, own, messages, probabilities, *block), blocks(field.size))
    return Propagation(field, probabilities, not restless.any(), messages)


def _first_messages(field: Field, start: int | None) -> Floats:
    edge_numbers = field.graph.adjacency.edge_numbers
    if start is None:
        table = np.ones((1, field.classes))
    else:
        table = np.exp(-np.outer(field.levels, field.distances[start]))
    table = table[:, 1] / table[:, 0] if field.classes == 2 else table / table.sum(axis=1)[:, None]
    return table[edge_numbers] if len(table) > 1 else table.repeat(len(edge_numbers), axis=0)


@kernel
def _sweep_odds(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    reverse: Ints,
    edge_tables: Floats,
    site_odds: Floats,
    messages: Floats,
    restless: Mask,
    first: int,
    stop: int,
    sweeps: int,
    tolerance: float,
) -> None:
    varied = len(edge_tables) > 1
    for sweep in range(sweeps):
        resting = True
        for step in range(stop - first):
            site = np.uint32(stop - 1 - step if sweep % 2 else first + step)
            if not restless[site]:
                continue
            restless[site] = resting = False
            low, high = starts[site], starts[site + np.uint32(1)]
            odds = site_odds[site]
            for slot in range(low, high):
                odds *= messages[slot]
            odds = min(odds, _CERTAIN)
            for slot in range(low, high):
                unequal = edge_tables[edge_numbers[slot] if varied else np.uint32(0), 0, 0]
                # The cavity odds are odds / incoming; that division is folded into this one.
                incoming = messages[slot]
                message = (unequal * incoming + odds) / (incoming + unequal * odds)
                old = messages[reverse[slot]]
                messages[reverse[slot]] = message
                restless[neighbours[slot]] |= abs(message - old) > tolerance * old
        if resting:
            return


@kernel
def _read_odds(
    starts: Ints, site_odds: Floats, messages: Floats, probabilities: Floats, first: int, stop: int
) -> None:
    for site in range(first, stop):
        odds = site_odds[site]
        for slot in range(starts[site], starts[site + 1]):
            odds *= messages[slot]
        absent = 1 / (1 + odds)
        probabilities[site, 0] = absent
        probabilities[site, 1] = odds * absent if odds < _CERTAIN else 1.0


@kernel_with(inline="always")
def _gather(starts: Ints, potentials: Floats, messages: Floats, site: Any, belief: Floats) -> float:
    """Multiply a site's potentials by its incoming messages, and return their sum."""
    total = 0.0
    for k in range(len(belief)):
        belief[k] = potentials[site, k]
        total += belief[k]
    for slot in range(starts[site], starts[site + 1]):
        scale = 1 / _FAINT if total < _FAINT else 1.0
        total = 0.0
        for k in range(len(belief)):
            belief[k] *= messages[slot, k] * scale
            total += belief[k]
    return total


@kernel
def _sweep(
    starts: Ints,
    neighbours: Ints,
    edge_numbers: Ints,
    reverse: Ints,
    edge_tables: Floats,
    potentials: Floats,
    messages: Floats,
    restless: Mask,
    first: int,
    stop: int,
    sweeps: int,
    tolerance: float,
) -> None:
    classes, varied = potentials.shape[1], len(edge_tables) > 1
    belief, cavity, message = np.empty(classes), np.empty(classes), np.empty(classes)
    for sweep in range(sweeps):
        resting = True
        for step in range(stop - first):
            site = np.uint32(stop - 1 - step if sweep % 2 else first + step)
            if not restless[site]:
                continue
            restless[site] = resting = False
            _gather(starts, potentials, messages, site, belief)
            for slot in range(starts[site], starts[site + 1]):
                level = edge_numbers[slot] if varied else np.uint32(0)
                whole = total = 0.0
                for k in range(classes):
                    cavity[k] = belief[k] / messages[slot, k]
                    whole += cavity[k]
                for k in range(classes):
                    if edge_tables.shape[1] == 1:
                        value = cavity[k] + edge_tables[level, 0, 0] * (whole - cavity[k])
                    else:
                        value = 0.0
                        for other in range(classes):
                            value += edge_tables[level, k, other] * cavity[other]
                    message[k] = value
                    total += value
                back, scale, moved = reverse[slot], 1 / total, False
                for k in range(classes):
                    value, old = message[k] * scale, messages[back, k]
                    moved |= abs(value - old) > tolerance * old
                    messages[back, k] = value
                restless[neighbours[slot]] |= moved
        if resting:
            return


@kernel
def _read(
    starts: Ints, potentials: Floats, messages: Floats, probabilities: Floats, first: int, stop: int
) -> None:
    belief = np.empty(potentials.shape[1])
    for site in range(first, stop):
        total = _gather(starts, potentials, messages, site, belief)
        for k in range(len(belief)):
            probabilities[site, k] = belief[k] / total
