"""Copies of one BP solution, which local updates then move apart."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.inference import local
from hmrf_core.inference.bp import propagate
from hmrf_core.inference.field import Field
from hmrf_core.inference.local import Reach, Scoring

NEIGHBOURS = Reach(0.0, 1)
"""A visit's effect on its own site and the next ones, which has a closed form."""
FAR = Reach(2e-4, 4096)
"""No reach may allow more updates than this."""

_SETTLED = 1e-4
_FAINTEST = 1e-100
"""Messages are divided by, so none may be 0."""
_MOST_NUMBERS = 2**25
"""How many beliefs and messages all worlds may hold together."""


class Visits(NamedTuple):
    """Visits to try, each on its own."""

    sites: Ints
    detection: Floats
    """(tables, true class, result)"""
    table_numbers: Ints


class Worlds:
    """Starts as one world. `beliefs` is (worlds, sites, classes); results carry to `reach`."""

    def __init__(self, field: Field, reach: Reach = FAR) -> None:
        solution = propagate(field, _SETTLED)
        beliefs, messages = solution.probabilities, solution.messages
        self.field, self._reach = field, reach
        self.beliefs = beliefs[None]
        self.messages = np.maximum(messages, _FAINTEST, out=messages)[None]
        self._network = _network(field)
        size, classes = beliefs.shape
        self._journal = local.Journal(
            np.empty(size, np.int32),
            np.zeros(size, bool),
            np.empty((size, classes)),
            np.empty(messages.shape),
            np.empty(size),
            np.empty(FAR.updates, np.int32),
            np.empty((2, classes)),
        )
        self._tally = local.Tally(
            np.empty(size, np.int32),
            np.zeros(size, bool),
            np.empty(size),
            np.empty((size, classes)),
        )

    def __len__(self) -> int:
        return len(self.beliefs)

    @property
    def room(self) -> int:
        """How many worlds memory allows."""
        return max(_MOST_NUMBERS // (self.beliefs[0].size + self.messages[0].size), 1)

    def copies(self, count: int) -> Self:
        """Copies of the first world. They share scratch space with it, so keep to one thread."""
        worlds = copy(self)
        worlds.beliefs = self.beliefs[:1].repeat(count, axis=0)
        worlds.messages = self.messages[:1].repeat(count, axis=0)
        return worlds

    def gains(self, visits: Visits, scoring: Scoring, reach: Reach, worlds: int) -> Floats:
        """(worlds, visits): the expected rise in the score, in each of the first worlds."""
        return self._try(visits, scoring, reach, worlds, np.empty((0, 0)), np.empty(0, np.int64))

    def footprints(self, visits: Visits, scoring: Scoring, reach: Reach, sites: Ints) -> Floats:
        """(visits, len(sites)): the rise at each of `sites`, as a mean over all worlds."""
        columns = np.full(self.field.size, len(sites))
        columns[sites] = np.arange(len(sites))
        footprints = np.zeros((len(visits.sites), len(sites) + 1))
        self._try(visits, scoring, reach, len(self), footprints, columns)
        return footprints[:, :-1] / len(self)

    def observe(self, site: int, likelihoods: Floats, changed: Mask) -> None:
        """Take in (worlds, classes) likelihoods, and mark in `changed` the sites that move."""
        self._change(site, self.beliefs[:, site] * likelihoods, changed)

    def simulate(self, site: int, detection: Floats, uniforms: Floats, changed: Mask) -> None:
        """Observe a result drawn from each world's own belief, by one number in [0, 1) each."""
        passed = (self.beliefs[:, site] @ detection).cumsum(axis=1)
        results = (passed[:, :-1] <= uniforms[:, None] * passed[:, -1:]).sum(axis=1)
        self.observe(site, detection.T[results], changed)

    def forget(self, site: int, changed: Mask) -> None:
        """Take back all that was observed at `site`."""
        first, last = self._network.starts[site : site + 2]
        logs = self.field.log_potentials[site] + np.log(self.messages[:, first:last]).sum(axis=1)
        self._change(site, softmax(logs, axis=1), changed)

    def _change(self, site: int, weights: Floats, changed: Mask) -> None:
        beliefs = weights / weights.sum(axis=1, keepdims=True)
        state = self._journal, self.beliefs, self.messages
        local.change_belief(self._network, self._reach, *state, int(site), beliefs, changed)

    def _try(
        self,
        visits: Visits,
        scoring: Scoring,
        reach: Reach,
        worlds: int,
        footprints: Floats,
        columns: Ints,
    ) -> Floats:
        beliefs, messages = self.beliefs[:worlds], self.messages[:worlds]
        gains = np.zeros((len(beliefs), len(visits.sites)))
        local.try_visits(
            self._network,
            reach,
            scoring,
            self._journal,
            self._tally,
            beliefs,
            messages,
            np.ascontiguousarray(visits.sites, np.int64),
            visits.detection,
            np.ascontiguousarray(visits.table_numbers, np.int64),
            gains,
            footprints,
            columns,
        )
        return gains


def total_worth(scoring: Scoring, beliefs: Floats) -> Floats:
    """The score of each of (maps, sites, classes) beliefs."""
    totals = np.zeros(len(beliefs))
    classes = tuple(range(beliefs.shape[-1]))
    local.add_worth(classes, scoring, np.ascontiguousarray(beliefs), totals)
    return totals


def _network(field: Field) -> local.Network:
    starts, neighbours, edge_numbers, reverse = field.graph.adjacency
    table_numbers = edge_numbers if len(field.levels) > 1 else np.zeros_like(edge_numbers)
    logs = field.levels[:, None, None] * field.pair
    tables = np.maximum(np.exp(logs - logs.max(axis=(1, 2), keepdims=True)), _FAINTEST)
    classes = tuple(range(field.classes))
    return local.Network(starts, neighbours, reverse, table_numbers, tables, classes)
