"""The segments of polygons and lines as flat arrays, for kernels."""

from typing import NamedTuple

import numpy as np
import shapely

from hmrf_core.arrays import Floats, Ints
from hmrf_core.sites.ground import Geometries

_RUN = 16


class Outlines(NamedTuple):
    """Rings and lines cut into short runs of segments, in the order of the features."""

    xy: Floats
    """(vertices, 2)"""
    runs: Ints
    """(runs, 2): the first and the last vertex."""
    owners: Ints
    """Per run, the row of its feature."""


def outlines_of(features: Geometries) -> Outlines:
    """For features that are all polygons or all lines."""
    kinds = shapely.GeometryType
    single = np.isin(shapely.get_type_id(features), (kinds.POLYGON, kinds.LINESTRING))
    several = ~single | (shapely.get_num_interior_rings(features) > 0)
    # Taking features apart is slow, and most have one ring only.
    paths = features[several]
    if shapely.get_dimensions(features[0]) == 2:
        paths = shapely.boundary(paths)
    paths, path_owners = shapely.get_parts(paths, return_index=True)
    owners = np.concatenate([np.flatnonzero(~several), np.flatnonzero(several)[path_owners]])
    order = np.argsort(owners, kind="stable")
    counts = shapely.get_num_coordinates(np.concatenate([features[~several], paths])[order])

    ends = np.cumsum(counts, dtype=np.int64)
    path, piece = spell_out(np.zeros_like(ends), -((1 - counts) // _RUN))
    firsts = (ends - counts)[path] + piece * _RUN
    runs = np.column_stack([firsts, np.minimum(firsts + _RUN, ends[path] - 1)])
    return Outlines(shapely.get_coordinates(features), runs, owners[order][path])


def spell_out(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """For all the integers of these ranges, the number of the range and the integer."""
    counts = stops - starts
    numbers = np.repeat(np.arange(len(counts)), counts)
    return numbers, np.arange(len(numbers)) + (stops - np.cumsum(counts))[numbers]
