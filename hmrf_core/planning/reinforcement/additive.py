"""The 2012 talk's additive approximation of the marginals after some visits.

P(x_i | results) ~ P(x_i) + sum over visits j of [P(x_i | result j) - P(x_i)], each term by BP.
"""

from typing import NamedTuple

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.inference.field import Field
from hmrf_core.inference.worlds import Worlds
from hmrf_core.progress import track

MOST_REACHED = 128
_NEGLIGIBLE = 2e-3


class Additive(NamedTuple):
    """What each result of a visit adds at other sites: slots `starts[j]:starts[j + 1]` for j."""

    prior: Floats
    """(sites, classes)"""
    detection: Floats
    """(sites, true class, result)"""
    starts: Ints
    reached: Ints
    """Per slot, the other site."""
    shifts: Floats
    """(result, slots, classes). A last result, of zeros, stands for no visit."""
    classes: tuple[int, ...]
    """The class numbers. A tuple's length is part of its type, so loops over it are unrolled."""


def additive(field: Field, detection: Floats, visitable: Mask) -> Additive:
    """One local BP update for each result at each site that may be visited."""
    worlds, classes = Worlds(field), field.classes
    prior, messages = worlds.beliefs[0].copy(), worlds.messages[0].copy()
    reached, shifts = [], []
    for site in track(range(field.size), "Spreading each result"):
        shift = np.zeros((classes + 1, field.size, classes), np.float32)
        for result in np.flatnonzero(prior[site] @ detection[site] * visitable[site]):
            changed = np.zeros(field.size, bool)
            worlds.observe(site, detection[site, None, :, result], changed)
            shift[result, changed] = worlds.beliefs[0, changed] - prior[changed]
            worlds.beliefs[0], worlds.messages[0] = prior, messages
        shift[:, site] = 0
        strength = np.abs(shift).max(axis=0) @ np.ones(classes) / 2
        near = np.flatnonzero(strength > _NEGLIGIBLE)
        near = np.sort(near[np.argsort(-strength[near], kind="stable")[:MOST_REACHED]])
        reached.append(near)
        shifts.append(shift[:, near])
    return Additive(
        prior.astype(np.float32),
        detection.astype(np.float32),
        np.cumsum([0, *map(len, reached)]).astype(np.uint32),
        np.concatenate(reached).astype(np.uint32),
        np.ascontiguousarray(np.concatenate(shifts, axis=1)),
        tuple(range(classes)),
    )
