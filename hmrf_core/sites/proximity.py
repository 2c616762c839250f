"""Neighbours by the distance between waypoints. Each function gives (pairs, 2) of site numbers."""

import numpy as np
from scipy.spatial import Delaunay, KDTree

from hmrf_core.arrays import Floats, Ints
from hmrf_core.errors import InputError

MOST_PAIRS = 20_000_000
LONGEST_LINK = 4.0
"""The Gabriel graph loses the links that are longer than this many times its median link."""
_RIGHT_ANGLE = 1e-3
"""A cosine this small is a right angle, so that rounding gives a square no diagonal."""


def gabriel_pairs(xy: Floats) -> Ints:
    """Pairs with no third site in or on the circle that has them as its diameter."""
    count = len(xy)
    unit = (xy - xy.min(axis=0)) / (np.ptp(xy, axis=0).max() or 1.0)
    # Four far corners lie in no such circle, and let two sites, or one row of them, triangulate.
    points = np.vstack([unit, [(-2, -2), (-2, 3), (3, -2), (3, 3)]])
    mesh = Delaunay(points)
    apex = mesh.simplices.ravel().astype(np.int64)
    ends = np.sort([np.roll(mesh.simplices, turn, axis=1).ravel() for turn in (1, 2)], axis=0)
    first, second = points[ends[0]] - points[apex], points[ends[1]] - points[apex]
    cosines = (first * second).sum(axis=1) / (np.hypot(*first.T) * np.hypot(*second.T))
    real = ends[1] < count
    keys, sides = np.unique((ends[0].astype(np.int64) * count + ends[1])[real], return_inverse=True)
    blocked = np.bincount(sides, cosines[real] < _RIGHT_ANGLE, len(keys)) > 0
    pairs = np.column_stack(np.divmod(keys[~blocked], count))
    if len(pairs):
        lengths = np.hypot(*(xy[pairs[:, 0]] - xy[pairs[:, 1]]).T)
        pairs = pairs[lengths <= LONGEST_LINK * np.median(lengths)]
    coincident = mesh.coplanar[:, [0, 2]]
    return np.vstack([pairs, coincident[coincident[:, 1] < count]])


def nearest_pairs(xy: Floats, count: int) -> Ints:
    """Each site with its `count` nearest."""
    count = min(count, len(xy) - 1)
    _check_pairs(len(xy) * count, f"The {count} nearest sites", "Ask for fewer.")
    _, nearest = KDTree(xy).query(xy, k=list(range(1, count + 2)))
    return np.column_stack([np.repeat(np.arange(len(xy)), count + 1), nearest.ravel()])


def close_pairs(xy: Floats, distance: float, slack: float) -> Ints:
    """Pairs at most `distance` apart, give or take the share `slack`."""
    tree, reach = KDTree(xy), distance * (1 + slack)
    sample = xy[:: max(len(xy) // 200, 1)]
    each = tree.query_ball_point(sample, reach, return_length=True).mean() - 1
    _check_pairs(each * len(xy) / 2, f"Sites within {distance:g} m", "Use a shorter distance.")
    return tree.query_pairs(reach, output_type="ndarray")


def _check_pairs(pairs: float, rule: str, fix: str) -> None:
    if pairs > MOST_PAIRS:
        raise InputError(
            f"{rule} would make about {pairs:,.0f} pairs of neighbours, and the limit is "
            f"{MOST_PAIRS:,}. {fix}"
        )
