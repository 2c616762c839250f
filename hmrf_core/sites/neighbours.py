"""The rules that say which sites are neighbours."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator

from hmrf_core.arrays import Floats, Ints
from hmrf_core.errors import InputError
from hmrf_core.frozen import Frozen
from hmrf_core.sites.graph import Graph
from hmrf_core.sites.ground import TRUE_TO_SCALE, Ground
from hmrf_core.sites.ids import Ids
from hmrf_core.sites.layout import Layout
from hmrf_core.sites.proximity import close_pairs, gabriel_pairs, nearest_pairs
from hmrf_core.sites.shapes import Shapes

_FEWEST_IN_CONTACT = 0.25
"""With fewer sites than this share in contact, as with ponds, "auto" treats them as points."""


class Neighbourhood(Frozen):
    """Which sites tend to be in the same class. A bare word is the `rule`."""

    rule: Literal["auto", "edge", "touching", "nearest", "distance", "list"] = "auto"
    """Sites that share an edge, that touch at all, the `count` nearest, those within `distance`,
    or the listed `pairs`. "auto" is a shared edge, or for scattered sites the Gabriel graph."""
    count: PositiveInt = 4
    """How many nearest sites each site is linked to."""
    distance: PositiveFloat | None = None
    """The greatest distance between the waypoints of neighbours, in metres."""
    pairs: tuple[tuple[str, str], ...] = ()
    """Pairs of site ids, for a network of farms or waters."""

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return {"rule": value} if isinstance(value, str) else value
        rules = {"pairs": "list", "distance": "distance", "count": "nearest"}
        implied = [rule for name, rule in rules.items() if value.get(name) is not None]
        return {"rule": implied[0], **value} if implied else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.rule == "distance" and self.distance is None:
            raise InputError("Neighbours by distance need a distance. Give it in metres.")
        if self.rule == "list" and not self.pairs:
            raise InputError("Neighbours from a list need pairs of site ids. Give at least one.")
        return self

    def graph(self, shapes: Shapes, ground: Ground, ids: Ids, xy: Floats, numbers: Ints) -> Graph:
        """The graph on site numbers. `xy` is by number, and `numbers` by row."""
        if self.rule == "list":
            pairs = numbers[ids.rows(site for pair in self.pairs for site in pair)]
        elif self.rule == "nearest":
            pairs = nearest_pairs(xy, self.count)
        elif self.rule == "distance":
            assert self.distance is not None
            # Cells one width apart must count as such, although projection moves them a little.
            slack = TRUE_TO_SCALE if shapes.kind == "cells" and ground.unit is None else 1e-9
            pairs = close_pairs(xy, self.distance, slack)
        elif shapes.kind == "points" and self.rule != "auto":
            raise InputError(
                f"Scattered points have no edges, so the neighbour rule {self.rule!r} finds "
                "nothing. Use 'auto', 'nearest', 'distance' or 'list'."
            )
        else:
            pairs = numbers[shapes.contacts(ground, corners=self.rule == "touching")]
        graph = Graph.from_pairs(len(xy), pairs)
        if self.rule == "auto" and np.mean(graph.degrees > 0) < _FEWEST_IN_CONTACT:
            return Graph.from_pairs(len(xy), np.vstack([graph.edges, gabriel_pairs(xy)]))
        return graph


def isolated(layout: Layout) -> list[str]:
    """The ids of the sites that have no neighbour."""
    return [layout.id(site) for site in np.flatnonzero(layout.graph.degrees == 0).tolist()]
