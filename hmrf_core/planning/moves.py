"""How far the next site may lie from the last."""

from collections import Counter
from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator

from hmrf_core.arrays import Ints
from hmrf_core.errors import InputError
from hmrf_core.frozen import Frozen
from hmrf_core.sites.layout import Layout


class Moves(Frozen):
    """A limit on each move, as a neighbourhood order or a distance."""

    order: PositiveInt | None = None
    """On a square grid, order 1 is the 4 neighbours, 2 the 8 around, 3 gives 12 and 4 gives 20."""
    distance: PositiveFloat | None = None
    """The longest move, in metres."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.order is None) == (self.distance is None):
            raise InputError("Limit moves by an order or by a distance: give exactly one of them.")
        return self

    def reach(self, layout: Layout, site: int) -> Ints:
        """The sites within one move of `site`, itself included, in rising order."""
        if self.distance is not None:
            near = layout.tree.query_ball_point(layout.xy[site], self.distance * (1 + 1e-6))
            return np.sort(near)
        assert self.order is not None
        reached, rim = {site}, [site]
        # Odd orders add a whole step; even ones add the corners, which two paths lead to.
        for order in range(1, self.order + 2, 2):
            paths = Counter(int(near) for one in rim for near in layout.graph.neighbours(one))
            needed = 1 if order <= self.order else 2
            rim = [near for near, count in paths.items() if count >= needed and near not in reached]
            reached.update(rim)
            if not rim:
                break
        return np.array(sorted(reached))
