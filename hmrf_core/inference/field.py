"""The pairwise Markov random field on which all inference runs."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from hmrf_core.arrays import Floats, Ints
from hmrf_core.sites.graph import Graph

Method = Literal["exact", "bp", "sampling"]


@dataclass(frozen=True, eq=False)
class Field:
    """log P(x) = sum_i log_potentials[i, x_i] + sum_ij weights[ij] * pair[x_i, x_j] - log Z."""

    graph: Graph
    log_potentials: Floats
    """(sites, classes); -inf rules a class out."""
    pair: Floats
    """(classes, classes), symmetric. The identity gives the Potts model."""
    weights: Floats
    """(edges,), of either sign. With the identity as `pair`, this is beta."""

    @property
    def size(self) -> int:
        return self.graph.size

    @property
    def classes(self) -> int:
        return len(self.pair)

    def given(self, sites: Ints, log_likelihoods: Floats) -> Self:
        """Condition on results: one row of log likelihoods per entry of `sites`."""
        log_potentials = self.log_potentials.copy()
        np.add.at(log_potentials, sites, log_likelihoods)
        return replace(self, log_potentials=log_potentials)

    def log_score(self, classes: Ints) -> float:
        """The log probability of one map, plus log Z."""
        first, second = classes[self.graph.edges.T]
        own = self.log_potentials[np.arange(self.size), classes].sum()
        return float(own + self.weights @ self.pair[first, second])


@dataclass(frozen=True, eq=False)
class Marginals:
    """Each site's class probabilities, and how they were found."""

    probabilities: Floats
    """(sites, classes)"""
    method: Method
    converged: bool


@dataclass(frozen=True, eq=False)
class Explanation:
    """The most probable map (MPE) that was found."""

    classes: Ints
    proven: bool
    """Whether no other map is more probable."""
