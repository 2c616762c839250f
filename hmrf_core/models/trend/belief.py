"""What the learned model makes of the visits."""

from functools import cached_property
from typing import Literal

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.compiled import in_threads
from hmrf_core.inference.field import Field, Marginals, Method
from hmrf_core.models.belief import Belief
from hmrf_core.models.centring import centred_field, coupling_limit
from hmrf_core.models.evidence import Evidence
from hmrf_core.models.trend.blas import one_thread
from hmrf_core.models.trend.guesses import Guesses, SurfacePrior
from hmrf_core.models.trend.learning import Task, learn
from hmrf_core.models.trend.link import class_chances, given, interval_likelihoods
from hmrf_core.models.trend.prior import FIRST_SMOOTH, LOCAL, NUGGET, Parts
from hmrf_core.models.trend.surface import Surface
from hmrf_core.models.trend.windows import Regions

_ORDER_ODDS = 1.0
"""The prior log odds that classes not known to be ordered are."""
_LEAST_TRUST = 0.35
_STRIP = 2**16


class LearnedBelief(Belief):
    """Latent surfaces given the visits. Everything is computed on first use."""

    def __init__(self, guesses: Guesses, evidence: Evidence, seed: int) -> None:
        self.guesses, self.evidence, self.seed = guesses, evidence, seed
        self._marginals = {}

    @cached_property
    def likelihoods(self) -> Floats:
        """(visited, classes), scaled to at most 1."""
        logs = self.evidence.log_likelihoods
        return np.exp(logs - logs.max(axis=1, keepdims=True))

    @cached_property
    def regions(self) -> Regions:
        return Regions.of(self.guesses.parts.geometry, self.evidence.visited)

    @cached_property
    @one_thread()
    def surfaces(self) -> list[Surface]:
        """One for two classes or ordered ones; else one per class but the last."""
        ordered = self.evidence.classes == 2 or self.evidence.ordered
        forms = [] if ordered is False else [(_ORDER_ODDS, self.guesses.ordered)]
        forms += [] if ordered else [(0.0, self.guesses.nested)]
        fitted = []
        for log_odds, priors in forms:
            tasks = self._tasks(priors)
            fits = [learn(task) for task in tasks]
            fitted.append((log_odds + sum(fit.log_evidence for fit in fits), tasks, fits))
        _, tasks, fits = max(fitted, key=lambda form: form[0])
        return [Surface(task, fit, self.regions) for task, fit in zip(tasks, fits, strict=True)]

    def _tasks(self, priors: list[SurfacePrior]) -> list[Task]:
        """What the visits say of each surface."""
        visited, likelihoods = self.evidence.visited, self.likelihoods
        shares = given(self.guesses.shares, likelihoods).sum(axis=0) + self.guesses.shares
        shares /= shares.sum()
        # On this scale, each form's evidence is its gain over sites that are all alike.
        scaled = likelihoods / (likelihoods @ shares)[:, None]
        if len(priors) == 1:
            return [Task(*priors[0], visited, scaled, self._trust)]
        tasks = []
        for choice, prior in enumerate(priors):
            # Each choice takes the others at the classes' overall shares, and is fitted alone.
            sides = interval_likelihoods(scaled, shares, choice)
            telling = np.ptp(sides, axis=1) > 1e-6
            tasks.append(Task(*prior, visited[telling], sides[telling], self._trust))
        return tasks

    @cached_property
    def _trust(self) -> float:
        """The squared chance of a right result, for the class that is hardest to record.

        The sizes are used at their best values, as if known. Runs of misses mimic pattern, so
        with unreliable results that makes maps too sure, unless the sizes are held back.
        """
        evidence = self.evidence
        tables = evidence.detector.at(evidence.sites, evidence.methods)
        right = tables.diagonal(axis1=1, axis2=2).min(axis=1)
        return max(float(right.mean() ** 2), _LEAST_TRUST) if len(evidence) else 1.0

    def interval_chances(self, sites: Ints | slice) -> list[Floats]:
        """Per surface, (sites, intervals), from the visits to all other sites."""
        return [surface.at(sites).chances(surface.cuts) for surface in self.surfaces]

    @cached_property
    def probabilities(self) -> Floats:
        """(sites, classes), averaged over all that is uncertain about the surfaces."""
        probabilities = np.empty((len(self.guesses.parts.geometry), self.evidence.classes))

        def fill(start: int) -> None:
            strip = slice(start, start + _STRIP)
            probabilities[strip] = class_chances(self.interval_chances(strip))

        fill(0)  # This also computes the surfaces, once and with progress.
        in_threads(fill, range(_STRIP, len(probabilities), _STRIP))
        visited = self.evidence.visited
        probabilities[visited] = given(probabilities[visited], self.likelihoods)
        return probabilities

    def likelihoods_at(self, sites: Ints) -> Floats:
        """(sites, classes): of each site's own results, if it has any."""
        likelihoods = np.ones((len(sites), self.evidence.classes))
        seen = np.isin(sites, self.evidence.visited)
        likelihoods[seen] = self.likelihoods[np.searchsorted(self.evidence.visited, sites[seen])]
        return likelihoods

    def marginals(self, method: Method | Literal["auto"] = "auto") -> Marginals:
        """The field is centred so that BP's marginals are known without running it."""
        if method in ("auto", "bp"):
            return Marginals(self.probabilities, "bp", converged=True)
        return super().marginals(method)

    @cached_property
    def field(self) -> Field:
        """A Potts field with the learned coupling, centred on the probabilities."""
        parts, visited = self.guesses.parts, self.evidence.visited
        betas = [coupling(parts, surface.covariance.shares) for surface in self.surfaces]
        possible = given(self.probabilities + 1e-9, np.ones(1))
        field = centred_field(parts.geometry.graph, possible, float(np.mean(betas)))
        return field.given(
            visited, np.where(np.isneginf(self.evidence.log_likelihoods), -np.inf, 0)
        )

    @one_thread()
    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """(count, sites): surfaces are drawn first, and then read as classes."""
        classes = np.zeros((len(self.probabilities), count), np.int8)
        for number, surface in enumerate(self.surfaces):
            drawn, reached = surface.draw(count, rng), classes == number
            for cut in surface.cuts:
                classes += reached & (drawn > cut)
        # A Gaussian cannot rule a class out, so visited sites follow their own probabilities.
        visited = self.evidence.visited
        passed = self.probabilities[visited].cumsum(axis=1)[:, None, :-1]
        classes[visited] = (passed <= rng.random((len(visited), count, 1))).sum(axis=2)
        return np.ascontiguousarray(classes.T)


def coupling(parts: Parts, shares: Floats) -> Floats:
    """The Potts beta that ties neighbours as the finest parts do, from (..., parts) shares."""
    nugget, local, finest = (shares[..., part] for part in (NUGGET, LOCAL, FIRST_SMOOTH))
    graph = parts.geometry.graph
    next_door = min((2 * len(graph.edges) / graph.size + 1e-9) ** -0.5, 1)
    shared = local * next_door + finest / (1 + parts.ranges[0] ** -2) ** 2
    agreement = 2 / np.pi * np.arcsin(shared / (nugget + local + finest))
    return np.minimum(2 * np.arctanh(agreement), coupling_limit(graph))
