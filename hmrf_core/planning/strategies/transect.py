"""`transect`: sites at even steps along a W, the usual way to walk a crop field."""

import numpy as np
import shapely

from hmrf_core.planning.draft import Draft
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.strategies.designs import fit_design, frame, take_nearest

_W = np.array([[0, 1], [0.25, 0], [0.5, 1], [0.75, 0], [1, 1]])
"""The corners of the W, as shares of the long and the short side of the area."""


def choose(problem: Problem, size: int | None) -> Sample:
    return fit_design(problem, size, _walk).sample()


def _walk(draft: Draft, count: int) -> None:
    envelope = shapely.oriented_envelope(shapely.multipoints(frame(draft.problem)))
    corners = shapely.get_coordinates(envelope)
    # Sites on one line, or a lone site, have an envelope with fewer corners and no width.
    origin, along, across = corners[[0, min(1, len(corners) - 1), 3 if len(corners) > 3 else 0]]
    sides = sorted([along - origin, across - origin], key=lambda side: -np.hypot(*side))
    steps = (np.arange(count) + 0.5) / count * (len(_W) - 1)
    shares = np.column_stack([np.interp(steps, range(len(_W)), axis) for axis in _W.T])
    take_nearest(draft, origin + shares @ np.array(sides))
