"""A trained policy: weights, and the problem that they were trained for."""

import hashlib
from typing import Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import model_validator

from hmrf_core.arrays import Floats
from hmrf_core.errors import InputError
from hmrf_core.frozen import Frozen
from hmrf_core.models.belief import Model
from hmrf_core.models.evidence import Evidence
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.sites.layout import Layout


class Progress(Frozen):
    """One point of a learning curve."""

    histories: int
    """How many histories had been simulated for training."""
    value: float
    """The policy's mean value then, under the additive approximation."""
    error: float
    """The standard error of `value`."""


class Policy(Frozen):
    """Visit the site with the largest weight times uncertainty."""

    strategy: Literal["lsdp", "lspi"]
    weights: tuple[tuple[float, ...], ...]
    """(steps, sites), by site number. LSPI has one row for all steps."""
    budget_left: tuple[float, ...] = ()
    """Per step, the mean budget left before it in training. It tells which step a survey is at."""
    fingerprint: dict[str, str]
    """A digest of each part of the problem that training depended on."""
    curve: tuple[Progress, ...] = ()
    """The learning curve. It starts at equal weights, which is BP-max."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({len(row) for row in self.weights}) != 1:
            raise InputError("A policy needs one weight per site at each step. Train it again.")
        return self

    def __repr__(self) -> str:
        return f"<{self.strategy.upper()} policy for {len(self.weights[0]):,} sites>"

    @property
    def steps(self) -> int:
        return len(self.weights)

    def weight_map(self, step: int) -> Floats:
        """The weights of a step, counted from 0, by site number."""
        return np.array(self.weights[min(max(step, 0), self.steps - 1)])

    def step_at(self, remaining: float, visits: int) -> int:
        """The step for this much budget left or, if trained without one, after these visits."""
        if not self.budget_left:
            return visits
        return int(np.abs(np.array(self.budget_left) - remaining).argmin())

    def changes(self, problem: Problem) -> list[str]:
        """What has changed since training, such as "model" or "budget"."""
        if len(self.weights[0]) != len(problem.layout):
            return ["sites"]
        now = fingerprint(problem)
        return [part for part in now if now[part] != self.fingerprint.get(part)]

    def stale(self, problem: Problem) -> bool:
        """Whether it was trained for another problem. New visits leave it fresh."""
        return bool(self.changes(problem))

    def checked(self, problem: Problem) -> Self:
        """This policy, or `InputError` if it is stale."""
        if changed := self.changes(problem):
            raise InputError(
                f"The {self.strategy.upper()} policy is stale: the {' and the '.join(changed)} "
                "changed since it was trained. Train it again."
            )
        return self


def before_visits(problem: Problem) -> Problem:
    """The problem at the start of its campaign."""
    return problem.but(
        evidence=Evidence.of([], [], [], problem.evidence.stated, problem.evidence.ordered),
        remaining=problem.budget if np.isfinite(problem.budget) else problem.remaining,
        pending=Sample.of(),
        position=None,
        days=None,
    )


def fingerprint(problem: Problem) -> dict[str, str]:
    """Digests of the settings behind a problem. Visits leave them as they are."""
    costs, stated = problem.costs, problem.evidence.stated
    return {
        **_field_digests(problem),
        "detection": digest(stated.tables, stated.table_numbers),
        "costs": digest(costs.sites, costs.methods, costs.results),
        "moves": digest(repr(problem.moves)),
        "spacing": digest(problem.spacing),
        "budget": digest(problem.budget),
    }


_known: WeakKeyDictionary[Layout, tuple[tuple[Model, int], dict[str, str]]] = WeakKeyDictionary()


def _field_digests(problem: Problem) -> dict[str, str]:
    """Every step of a campaign asks for these, so the latest are kept for each layout."""
    layout, setting = problem.layout, (problem.model, problem.evidence.classes)
    known = _known.get(layout)
    if known is None or known[0] != setting:
        # The model's settings name columns and zones; its field shows what is in them.
        prior = before_visits(problem).but(seed=0).belief.field
        model = digest(problem.model.model_dump_json(), prior.log_potentials, prior.weights)
        sites = digest(layout.xy - layout.xy[0], layout.graph.edges)
        known = _known[layout] = setting, {"sites": sites, "model": model}
    return known[1]


def digest(*values: object) -> str:
    """A short hash of texts and numbers, rounded so that it is the same on another machine."""
    hasher = hashlib.blake2b(digest_size=8)
    for value in values:
        if isinstance(value, str):
            hasher.update(value.encode())
        else:
            hasher.update((np.asarray(value, "<f8").round(6) + 0.0).tobytes())
    return hasher.hexdigest()
