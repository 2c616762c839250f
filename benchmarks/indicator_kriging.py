"""Ordinary indicator kriging, the map that the learned model is measured against."""

from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from hmrf_core.arrays import Floats, Ints

_RANGES = np.geomspace(0.01, 0.6, 9)
"""Of the exponential covariance, as shares of the area's diagonal."""
_NUGGETS = (0.02, 0.2, 0.4, 0.6, 0.75, 0.9)
_FITTED_VISITS, _NEAREST_VISITS, _PATCH_SITES = 400, 1600, 1000


def krige(xy: Floats, visited: Ints, results: Ints, classes: int) -> Floats:
    """(sites, classes): the probabilities. Each class has its own range and nugget."""
    indicators, tree = np.eye(classes)[results], KDTree(xy[visited])
    everywhere = len(visited) <= _NEAREST_VISITS
    patches = np.array_split(KDTree(xy).indices, 1 if everywhere else len(xy) // _PATCH_SITES)
    diagonal = float(np.hypot(*np.ptp(xy, axis=0)))
    fitted = _nearest(tree, xy.mean(axis=0), _FITTED_VISITS)
    chances = np.empty((len(xy), classes))
    for number in range(classes == 2, classes):
        values = indicators[:, number]
        reach, nugget = _most_likely(tree.data[fitted], values[fitted], diagonal)
        for patch in patches:
            near = _nearest(tree, xy[patch].mean(axis=0), _NEAREST_VISITS)
            distances = cdist(tree.data[near], tree.data[near])
            mean, weights, _ = _solve(distances, values[near], reach, nugget)
            between = (1 - nugget) * np.exp(-cdist(xy[patch], tree.data[near]) / reach)
            chances[patch, number] = mean + between @ weights
    if classes == 2:
        chances[:, 0] = 1 - chances[:, 1]
    chances = chances.clip(1e-9, 1)
    chances[visited] = indicators
    return chances / chances.sum(axis=1, keepdims=True)


def _nearest(tree: KDTree, point: Floats, count: int) -> Ints:
    return np.atleast_1d(tree.query(point, min(count, tree.n))[1])


def _most_likely(xy: Floats, values: Floats, diagonal: float) -> tuple[float, float]:
    distances = cdist(xy, xy)
    settings = product(_RANGES * diagonal, _NUGGETS)
    return min(settings, key=lambda setting: _solve(distances, values, *setting)[2])


def _solve(
    distances: Floats, values: Floats, reach: float, nugget: float
) -> tuple[float, Floats, float]:
    """The mean, the kriging weights, and the deviance with mean and sill profiled out."""
    factor = cho_factor((1 - nugget) * np.exp(-distances / reach) + nugget * np.eye(len(values)))
    of_ones, of_values = cho_solve(factor, np.column_stack([np.ones_like(values), values])).T
    mean = of_values.sum() / of_ones.sum()
    weights = of_values - mean * of_ones
    sill = max(weights @ (values - mean) / len(values), 1e-12)
    return mean, weights, len(values) * np.log(sill) + 2 * np.log(factor[0].diagonal()).sum()
