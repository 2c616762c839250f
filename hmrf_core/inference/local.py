"""Local belief propagation: spread one site's change until it dies out, score it, undo it.

The work per change depends on how far it carries, and not on the size of the map. These are
the kernels; `worlds.py` holds their arrays.
"""

import math
from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import kernel_with

# These kernels allocate nothing, and counting references to their many arrays triples their time.
_kernel = kernel_with(_nrt=False)
_inline = kernel_with(_nrt=False, forceinline=True)

_NEVER = 1e-12
"""A result less likely than this is left out."""


class Network(NamedTuple):
    """A field's couplings, by the slots of `Graph.adjacency`."""

    starts: Ints
    neighbours: Ints
    reverse: Ints
    table_numbers: Ints
    tables: Floats
    """(tables, classes, classes): exp(weight * pair), per edge, or one for all."""
    classes: tuple[int, ...]
    """The class numbers. A tuple's length is part of its type, so loops over it are unrolled."""


class Reach(NamedTuple):
    """Where a change stops."""

    tolerance: float
    """A site tells its neighbours once its belief has moved by this much."""
    updates: int
    """The most times that sites tell their neighbours."""


class Journal(NamedTuple):
    """What the latest change overwrote. Rows are sites, or slots for `messages`."""

    touched: Ints
    """The sites that the change reached, nearest first."""
    is_touched: Mask
    beliefs: Floats
    messages: Floats
    unsent: Floats
    """How far each belief has moved since its site last told its neighbours."""
    queue: Ints
    scratch: Floats
    """(2, classes)"""


class Scoring(NamedTuple):
    """A weighted sum over sites of a convex function of their beliefs."""

    weights: Floats
    payoffs: Floats
    """(classes, decisions): a site is worth its best decision; with none, minus its entropy."""
    smoothing: float = 0.0
    """Rounds the corner between the two best decisions, so that near misses count."""
    own: float = 1.0
    """The weight of the rise at the visited site itself."""


class Tally(NamedTuple):
    """Means over the results of one visit. Rows are sites."""

    reached: Ints
    is_reached: Mask
    rises: Floats
    beliefs: Floats


@_inline
def _remember(
    network: Network, journal: Journal, beliefs: Floats, messages: Floats, site: int
) -> None:
    journal.is_touched[site] = True
    journal.unsent[site] = 0.0
    for k in range(len(network.classes)):
        journal.beliefs[site, k] = beliefs[site, k]
    for slot in range(network.starts[site], network.starts[site + 1]):
        for k in range(len(network.classes)):
            journal.messages[slot, k] = messages[slot, k]


@_inline
def _send(
    network: Network, scratch: Floats, beliefs: Floats, messages: Floats, site: int, slot: int
) -> float:
    """Renew the message from `site` along `slot`; return how far the receiver's belief moves."""
    classes = len(network.classes)
    receiver, back = network.neighbours[slot], network.reverse[slot]
    table = network.table_numbers[slot]
    for k in range(classes):
        scratch[0, k] = beliefs[site, k] / messages[slot, k]
    size = 0.0
    for k in range(classes):
        message = 0.0
        for other in range(classes):
            message += network.tables[table, k, other] * scratch[0, other]
        scratch[1, k] = message
        size += message
    total = 0.0
    for k in range(classes):
        scratch[0, k] = beliefs[receiver, k] * scratch[1, k] / messages[back, k]
        total += scratch[0, k]
    moved = 0.0
    for k in range(classes):
        messages[back, k] = scratch[1, k] / size
        belief = scratch[0, k] / total
        moved = max(moved, abs(belief - beliefs[receiver, k]))
        beliefs[receiver, k] = belief
    return moved


@_kernel
def _spread(
    network: Network,
    reach: Reach,
    journal: Journal,
    beliefs: Floats,
    messages: Floats,
    source: int,
) -> int:
    """Pass on the changed belief of `source`, which is in the journal. Count the sites touched."""
    journal.touched[0] = journal.queue[0] = source
    touched, queued, done = 1, 1, 0
    while done < queued:
        site = journal.queue[done]
        done += 1
        journal.unsent[site] = 0.0
        for slot in range(network.starts[site], network.starts[site + 1]):
            receiver = network.neighbours[slot]
            if not journal.is_touched[receiver]:
                _remember(network, journal, beliefs, messages, receiver)
                journal.touched[touched] = receiver
                touched += 1
            before = journal.unsent[receiver]
            journal.unsent[receiver] += _send(
                network, journal.scratch, beliefs, messages, site, slot
            )
            if before <= reach.tolerance < journal.unsent[receiver] and queued < reach.updates:
                journal.queue[queued] = receiver
                queued += 1
    return touched


@_inline
def _worth(classes: tuple[int, ...], scoring: Scoring, beliefs: Floats, site: int) -> float:
    decisions = scoring.payoffs.shape[1]
    if decisions == 0:
        bits = 0.0
        for k in range(len(classes)):
            bits += beliefs[site, k] * math.log2(max(beliefs[site, k], _NEVER))
        return bits
    best = second = -np.inf
    for decision in range(decisions):
        payoff = 0.0
        for k in range(len(classes)):
            payoff += beliefs[site, k] * scoring.payoffs[k, decision]
        second = max(second, min(best, payoff))
        best = max(best, payoff)
    return (best + second) / 2 + math.sqrt(((best - second) / 2) ** 2 + scoring.smoothing**2)


@_kernel
def add_worth(classes: tuple[int, ...], scoring: Scoring, beliefs: Floats, totals: Floats) -> None:
    """Add to `totals` the score of each of (maps, sites, classes) beliefs."""
    for number in range(len(beliefs)):
        one = beliefs[number]
        for site in range(len(one)):
            totals[number] += scoring.weights[site] * _worth(classes, scoring, one, site)


@_inline
def _tally_and_undo(
    network: Network,
    scoring: Scoring,
    journal: Journal,
    tally: Tally,
    beliefs: Floats,
    messages: Floats,
    touched: int,
    reached: int,
    chance: float,
) -> int:
    for number in range(touched):
        site = journal.touched[number]
        if not tally.is_reached[site]:
            tally.is_reached[site] = True
            tally.reached[reached] = site
            reached += 1
            tally.rises[site] = _worth(network.classes, scoring, journal.beliefs, site)
            for k in range(len(network.classes)):
                tally.beliefs[site, k] = journal.beliefs[site, k]
        rise = _worth(network.classes, scoring, beliefs, site)
        tally.rises[site] += chance * (
            rise - _worth(network.classes, scoring, journal.beliefs, site)
        )
        journal.is_touched[site] = False
        for k in range(len(network.classes)):
            tally.beliefs[site, k] += chance * (beliefs[site, k] - journal.beliefs[site, k])
            beliefs[site, k] = journal.beliefs[site, k]
        for slot in range(network.starts[site], network.starts[site + 1]):
            for k in range(len(network.classes)):
                messages[slot, k] = journal.messages[slot, k]
    return reached


@_kernel
def try_visits(
    network: Network,
    reach: Reach,
    scoring: Scoring,
    journal: Journal,
    tally: Tally,
    all_beliefs: Floats,
    all_messages: Floats,
    sites: Ints,
    detection: Floats,
    table_numbers: Ints,
    gains: Floats,
    footprints: Floats,
    columns: Ints,
) -> None:
    """Add to `gains[world, visit]` the expected rise in the score, and leave all as it was.

    The rise at each site is also added to `footprints[visit, columns[site]]`, unless there are
    no columns. It is measured from the mean belief over the results, because loopy beliefs do
    not average back to where they started.
    """
    classes = len(network.classes)
    for world in range(len(all_beliefs)):
        beliefs, messages = all_beliefs[world], all_messages[world]
        for visit in range(len(sites)):
            source, table, reached = sites[visit], table_numbers[visit], 0
            for result in range(classes):
                chance = 0.0
                for k in range(classes):
                    chance += beliefs[source, k] * detection[table, k, result]
                if chance < _NEVER:
                    continue
                _remember(network, journal, beliefs, messages, source)
                for k in range(classes):
                    beliefs[source, k] *= detection[table, k, result] / chance
                touched = _spread(network, reach, journal, beliefs, messages, source)
                reached = _tally_and_undo(
                    network, scoring, journal, tally, beliefs, messages, touched, reached, chance
                )
            for number in range(reached):
                site = tally.reached[number]
                tally.is_reached[site] = False
                rise = max(
                    tally.rises[site] - _worth(network.classes, scoring, tally.beliefs, site), 0.0
                )
                rise *= scoring.weights[site] * (scoring.own if site == source else 1.0)
                gains[world, visit] += rise
                if len(columns):
                    footprints[visit, columns[site]] += rise


@_kernel
def change_belief(
    network: Network,
    reach: Reach,
    journal: Journal,
    all_beliefs: Floats,
    all_messages: Floats,
    source: int,
    new_beliefs: Floats,
    changed: Mask,
) -> None:
    """Give `source` a new belief in each world, spread it, and mark the sites that it reaches."""
    for world in range(len(all_beliefs)):
        beliefs, messages = all_beliefs[world], all_messages[world]
        _remember(network, journal, beliefs, messages, source)
        for k in range(len(network.classes)):
            beliefs[source, k] = new_beliefs[world, k]
        for number in range(_spread(network, reach, journal, beliefs, messages, source)):
            journal.is_touched[journal.touched[number]] = False
            changed[journal.touched[number]] = True
