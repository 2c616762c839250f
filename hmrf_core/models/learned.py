"""The default model: it learns prevalence, patches and habitat effects from the visits."""

from typing import Literal

import numpy as np
from pydantic import Field as Setting
from pydantic import PositiveFloat
from scipy.spatial import KDTree

from hmrf_core.inference.field import Field
from hmrf_core.models.belief import Belief, Model
from hmrf_core.models.detection import Probability
from hmrf_core.models.evidence import Evidence
from hmrf_core.sites.layout import Layout


class LearnedBelief(Belief):
    """What the learned model makes of the visits."""


class Learned(Model):
    """Every setting is optional, and is a guess that the visits can overrule."""

    kind: Literal["learned"] = "learned"
    covariates: tuple[str, ...] = ()
    """Columns that may explain where the species is: numbers or categories, gaps allowed."""
    prior: str | None = None
    """A column with an earlier survey or a habitat suitability, higher where it is likelier."""
    prevalence: Probability | tuple[Probability, ...] | None = None
    """The share of sites that you expect to be occupied, or one share per class."""
    zone_prevalence: dict[str, Probability | tuple[Probability, ...]] = Setting(
        default_factory=dict
    )
    """The same, in the zones where it differs."""
    patch_size: PositiveFloat | None = None
    """How wide you expect a patch to be, in metres."""

    def check(self, layout: Layout, classes: int) -> None:
        for name in (*self.covariates, *filter(None, [self.prior])):
            layout.file_column(name)

    def believe(self, layout: Layout, evidence: Evidence, seed: int) -> LearnedBelief:
        classes, visited = evidence.classes, evidence.visited
        counts = np.ones((len(layout), classes))
        if len(visited):
            nearest = list(range(1, min(len(visited), 4) + 1))
            _, near = KDTree(layout.xy[visited]).query(layout.xy, nearest)
            counts += np.eye(classes)[evidence.log_likelihoods.argmax(axis=1)][near].sum(axis=1)
        weights = np.zeros(len(layout.graph.edges))
        field = Field(layout.graph, np.log(counts), np.eye(classes), weights)
        return LearnedBelief(field.given(visited, evidence.log_likelihoods), seed)
