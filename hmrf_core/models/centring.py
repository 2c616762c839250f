"""Site potentials that give a coupled field the wanted probabilities.

Coupling strengthens whichever class is ahead, so potentials cannot be read as probabilities.
For each edge, centring finds the joint table that has the two wanted marginals and the
coupling's odds ratios. That gives the BP messages along the edge, and a site's potential is
its wanted probability divided by its messages.
"""

from dataclasses import replace

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.compiled import in_threads, kernel
from hmrf_core.inference.field import Field
from hmrf_core.inference.loops import safe_coupling
from hmrf_core.inference.topology import site_blocks, slots_of, waves
from hmrf_core.sites.graph import Graph

_TOLERANCE = 1e-7
_MOST_ROUNDS = 2000
_EXTREME = 1e150


def coupling_limit(graph: Graph, classes: int | Floats = 2) -> float:
    """The largest beta at which centring holds.

    `classes` is the wanted probabilities (..., classes), or just how many classes there are.
    Then the limit must hold where only two of them compete, so it is the same for any number.
    """
    limit = safe_coupling(graph)
    if not isinstance(classes, np.ndarray) or classes.shape[-1] == 2:
        return limit
    # One class against the rest is a two-class field with the odds ratio w (1 + (w - 1) alike),
    # for w = exp(beta), where `alike` is the chance that two draws from the rest agree.
    ones, squares = np.ones(classes.shape[-1]), classes**2
    rest = np.maximum(1 - classes, 1e-3)
    alike = np.clip(((squares @ ones)[..., None] - squares) / rest**2, 1 / (len(ones) - 1), 1).max()
    root = np.sqrt((1 - alike) ** 2 + 4 * alike * np.exp(2 * limit))
    return float(np.log((root - 1 + alike) / (2 * alike)))


def centred_field(
    graph: Graph, probabilities: Floats, beta: float, pair: Floats | None = None
) -> Field:
    """The field whose BP marginals are `probabilities` (sites, classes).

    `pair` is a symmetric log table, scaled by `beta`; the default is the Potts model's.
    """
    wanted = np.require(probabilities, float, ["C", "W"])
    table = np.eye(wanted.shape[1]) if pair is None else pair
    field = Field(graph, np.zeros_like(wanted), table, np.full(len(graph.edges), float(beta)))
    starts, neighbours, _, _ = slots_of(graph)
    logs = field.log_potentials
    if field.classes == 2 and not field.leaning.any():
        equal = float(np.exp(beta * field.distances[0, 1]))
        arrays = starts, neighbours, wanted, equal, logs
        in_threads(lambda block: _centre_odds(*arrays, *block), site_blocks(graph))
        return field
    products = np.ones_like(wanted)
    terms = starts, neighbours, wanted, np.exp(beta * field.pair), products, logs
    for wave in waves(graph):
        in_threads(lambda block: _scale_edges(*terms, *block), wave)
    with np.errstate(divide="ignore"):
        return replace(field, log_potentials=logs + np.log(wanted / products))


@kernel
def _centre_odds(
    starts: Ints,
    neighbours: Ints,
    wanted: Floats,
    equal: float,
    log_potentials: Floats,
    first: int,
    stop: int,
) -> None:
    """With two classes, a message's odds are the positive root of a quadratic."""
    for site in range(first, stop):
        absent, present = wanted[site, 0], wanted[site, 1]
        product, log_product = 1.0, 0.0
        for slot in range(starts[site], starts[site + 1]):
            other_absent, other_present = wanted[neighbours[slot], 0], wanted[neighbours[slot], 1]
            linear = equal**2 * (present * other_absent - absent * other_present)
            linear += present * other_present - absent * other_absent
            half = (abs(linear) + np.sqrt(linear**2 + 4 * equal**2 * absent * present)) / 2
            # Of the root's two forms, take the one that subtracts nothing.
            product *= (equal * present if linear > 0 else half) / (
                half if linear > 0 else equal * absent
            )
            if not 1 / _EXTREME < product < _EXTREME:
                product, log_product = 1.0, log_product + np.log(product)
        log_odds = np.log(present / (absent * product)) - log_product
        log_potentials[site, 0], log_potentials[site, 1] = min(-log_odds, 0.0), min(log_odds, 0.0)


@kernel
def _scale_edges(
    starts: Ints,
    neighbours: Ints,
    wanted: Floats,
    table: Floats,
    products: Floats,
    log_potentials: Floats,
    first: int,
    stop: int,
) -> None:
    """Iterative scaling of each edge's joint table, starting from the last edge's messages.

    Messages are multiplied into `products`, which spill into `log_potentials` before overflow.
    """
    classes = len(table)
    messages, cavity = np.ones((2, classes)), np.empty(classes)
    for site in range(first, stop):
        for slot in range(starts[site], starts[site + 1]):
            ends = site, np.int64(neighbours[slot])
            if ends[1] < site:
                continue
            for turn in range(_MOST_ROUNDS):
                sender, total, moved = turn % 2, 0.0, False
                for k in range(classes):
                    cavity[k] = wanted[ends[sender], k] / messages[sender, k]
                    total += cavity[k]
                scale = 1 / total
                for k in range(classes):
                    message = 0.0
                    for other in range(classes):
                        message += table[k, other] * cavity[other]
                    message *= scale
                    moved |= abs(message - messages[1 - sender, k]) > _TOLERANCE * message
                    messages[1 - sender, k] = message
                if turn and not moved:
                    break
            for end in range(2):
                for k in range(classes):
                    product = products[ends[end], k] * messages[end, k]
                    if not 1 / _EXTREME < product < _EXTREME:
                        log_potentials[ends[end], k] -= np.log(product)
                        product = 1.0
                    products[ends[end], k] = product
