"""The kernels of belief propagation.

Innermost loops run along a tile with unsigned indices, which lets the compiler vectorise them.
With two classes a message is one odds, so that an update costs one division. With more, it is a
column of `sent`, and needs no normalising: its entries lie within those of the edge's table.
"""

from typing import Any, NamedTuple

import numpy as np

from hmrf_core.arrays import Floats, Mask
from hmrf_core.compiled import kernel, kernel_with
from hmrf_core.inference.tiles import Tiles

_CERTAIN = 1e200
_SAFE_DEGREE = 12
"""A product of more messages than this is rescaled as it grows."""
_LONG_RUN = 12
"""Where runs are this long on average, as on grids, copying them beats fetching each message."""

_inline = kernel_with(inline="always")
_fused = kernel_with(fastmath={"contract"})


class Messages(NamedTuple):
    """The numbers of one propagation. With two classes, the class axis has only the odds."""

    potentials: Floats
    """(sites, classes)"""
    edge_tables: Floats
    unequal: Floats
    """A Potts edge's weight for unequal classes: per place, or per lane if all are the same."""
    sent: Floats
    """(classes, places)"""
    restless: Mask
    """Per tile, whether a message into it has moved since it last sent its own."""


class Room(NamedTuple):
    """Scratch arrays for one tile."""

    incoming: Floats
    beliefs: Floats
    totals: Floats


@_inline
def _extent(tiles: Tiles, tile: int) -> Any:
    """A tile's first site, its number of sites, and its first place and number of places."""
    first, base = np.uint64(tiles.site_starts[tile]), np.uint64(tiles.place_starts[tile])
    lanes, places = tiles.site_starts[tile + 1] - first, tiles.place_starts[tile + 1] - base
    return first, lanes, base, places


@kernel
def _receive(tiles: Tiles, messages: Messages, room: Room, tile: int) -> None:
    """Fetch a tile's incoming messages, and multiply them into its potentials."""
    first, lanes, base, places = _extent(tiles, tile)
    sent, (incoming, beliefs, totals) = messages.sent, room
    runs = tiles.runs[tiles.run_starts[tile] : tiles.run_starts[tile + 1] + 1]
    for k in range(len(sent)):
        for lane in range(lanes):
            beliefs[k, lane] = messages.potentials[tiles.sites[first + lane], k]
        if _LONG_RUN * len(runs) > places:
            for place in range(places):
                incoming[k, place] = sent[k, tiles.opposites[base + place]]
            continue
        for run in range(len(runs) - 1):
            start, source = np.uint64(runs[run]), np.uint64(tiles.opposites[runs[run]])
            for step in range(runs[run + 1] - start):
                incoming[k, start - base + step] = sent[k, source + step]
    for neighbour in range(places // lanes):
        for k in range(len(sent)):
            for lane in range(lanes):
                beliefs[k, lane] *= incoming[k, neighbour * lanes + lane]
        if len(sent) > 1 and places > _SAFE_DEGREE * lanes:
            _normalise(beliefs, totals, lanes)
    for lane in range(lanes if len(sent) == 1 else np.uint64(0)):
        beliefs[0, lane] = min(beliefs[0, lane], _CERTAIN)


@kernel
def _normalise(beliefs: Floats, totals: Floats, lanes: int) -> None:
    for lane in range(lanes):
        totals[lane] = beliefs[0, lane]
    for k in range(1, len(beliefs)):
        for lane in range(lanes):
            totals[lane] += beliefs[k, lane]
    for k in range(len(beliefs)):
        for lane in range(lanes):
            beliefs[k, lane] /= totals[lane]


@_fused
def _send_odds(tiles: Tiles, messages: Messages, room: Room, tile: int, tolerance: float) -> int:
    _, lanes, base, places = _extent(tiles, tile)
    sent, varied, moved = messages.sent, len(messages.edge_tables) > 1, 0
    for neighbour in range(places // lanes):
        start = neighbour * lanes
        level = base + start if varied else np.uint64(0)
        for lane in range(lanes):
            odds, incoming = room.beliefs[0, lane], room.incoming[0, start + lane]
            unequal = messages.unequal[level + lane]
            # The cavity odds are odds / incoming; that division is folded into this one.
            message = (unequal * incoming + odds) / (incoming + unequal * odds)
            moved += abs(message - sent[0, base + start + lane]) > tolerance * message
            sent[0, base + start + lane] = message
    return moved


@_fused
def _send(tiles: Tiles, messages: Messages, room: Room, tile: int, tolerance: float) -> int:
    _, lanes, base, places = _extent(tiles, tile)
    sent, tables, (cavities, beliefs, totals) = messages.sent, messages.edge_tables, room
    moved = 0
    for neighbour in range(places // lanes):
        start = neighbour * lanes
        for lane in range(lanes):
            totals[lane] = 0.0
        for k in range(len(sent)):
            for lane in range(lanes):
                cavities[k, start + lane] = beliefs[k, lane] / cavities[k, start + lane]
                totals[lane] += cavities[k, start + lane]
        if tables.shape[1] == 1:
            level = base + start if len(tables) > 1 else np.uint64(0)
            for lane in range(lanes):
                totals[lane] = (1 - messages.unequal[level + lane]) / totals[lane]
            for k in range(len(sent)):
                for lane in range(lanes):
                    message = cavities[k, start + lane] * totals[lane]
                    message += messages.unequal[level + lane]
                    moved += abs(message - sent[k, base + start + lane]) > tolerance * message
                    sent[k, base + start + lane] = message
            continue
        for place in range(start, start + lanes):
            edge = tiles.edge_numbers[base + place] if len(tables) > 1 else np.uint32(0)
            for k in range(len(sent)):
                message = 0.0
                for other in range(len(sent)):
                    message += tables[edge, k, other] * cavities[other, place]
                message /= totals[place - start]
                moved += abs(message - sent[k, base + place]) > tolerance * message
                sent[k, base + place] = message
    return moved


@kernel
def settle(
    tiles: Tiles,
    messages: Messages,
    room: Room,
    first: int,
    stop: int,
    sweeps: int,
    tolerance: float,
    classes: int | None,
) -> None:
    """Let some tiles send their messages while they are restless, and while the sweeps last.

    For odds, `classes` is None, which spares compiling the other branch.
    """
    for _ in range(sweeps):
        for tile in range(first, stop):
            if not messages.restless[tile]:
                continue
            messages.restless[tile] = False
            _receive(tiles, messages, room, tile)
            if classes is None:
                moved = _send_odds(tiles, messages, room, tile, tolerance)
            else:
                moved = _send(tiles, messages, room, tile, tolerance)
            for entry in range(tiles.touch_starts[tile], tiles.touch_starts[tile + 1]):
                if moved:
                    messages.restless[tiles.touched[entry]] = True


@kernel
def read(
    tiles: Tiles, messages: Messages, room: Room, first: int, stop: int, probabilities: Floats
) -> None:
    """Write the beliefs of some tiles' sites."""
    beliefs = room.beliefs
    for tile in range(first, stop):
        _receive(tiles, messages, room, tile)
        start, lanes, _, _ = _extent(tiles, tile)
        if len(beliefs) > 1:
            _normalise(beliefs, room.totals, lanes)
        for lane in range(lanes):
            site = tiles.sites[start + lane]
            if len(beliefs) == 1:
                absent = 1 / (1 + beliefs[0, lane])
                certain = beliefs[0, lane] == _CERTAIN
                probabilities[site, 0] = 0.0 if certain else absent
                probabilities[site, 1] = 1.0 if certain else absent * beliefs[0, lane]
            else:
                for k in range(len(beliefs)):
                    probabilities[site, k] = beliefs[k, lane]
