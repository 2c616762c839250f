"""From a layer's raw geometries to shapes that can be sites, saying what was changed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely
from pyproj import CRS

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.errors import InputError
from hmrf_core.sites.clipping import inner_points, polygonal
from hmrf_core.sites.ground import Geometries
from hmrf_core.sites.point_grids import point_shapes
from hmrf_core.sites.shapes import Kind, Lines, Polygons, Shapes

KINDS: tuple[Kind, ...] = ("points", "lines", "polygons")
"""By dimension."""
_FARTHEST = 1e11


class Cleaned(NamedTuple):
    geometry: Geometries
    """Flat, valid, not empty, and all of one dimension."""
    rows: Ints
    """The rows that were kept."""
    notes: list[str]


def main_dimension(geometry: Geometries) -> int:
    """The commonest dimension; of equally common ones, the highest."""
    counts = np.bincount(shapely.get_dimensions(geometry) + 1, minlength=4)
    return 2 - int(counts[:0:-1].argmax())


def clean(
    geometry: Geometries, crs: CRS | None, dimension: int, name: Callable[[Mask], str]
) -> Cleaned:
    """Keep the usable features of one dimension. `name` words a set of rows for the notes."""
    geometry = geometry.copy()
    raised = shapely.has_z(geometry) | shapely.has_m(geometry)
    geometry[raised] = shapely.force_2d(geometry[raised])
    for row in np.flatnonzero(shapely.get_type_id(geometry) == 7):  # geometry collections
        geometry[row] = _highest_parts(geometry[row])

    extents = np.abs(shapely.bounds(geometry)).max(axis=1)
    if (absurd := extents > _FARTHEST).any():
        raise InputError(
            f"Coordinates reach {extents[absurd].max():g} ({name(absurd)}), which is no place on "
            "any map. Correct or remove them."
        )
    present = ~np.isnan(extents)
    other = present & (shapely.get_dimensions(geometry) != dimension)
    kept = present & ~other
    repaired, origin = np.zeros((2, len(geometry)), bool)
    if dimension == 0:
        origin[kept] = _unset_positions(_positions(geometry[kept]), crs)
    elif dimension == 1:
        kept &= shapely.length(geometry) > 0
    else:
        repaired[kept] = ~shapely.is_valid(geometry[kept])
        geometry[repaired] = polygonal(shapely.make_valid(geometry[repaired], method="structure"))
        kept &= shapely.area(geometry) > 0

    reports = {
        "Left out for an empty geometry": ~kept & ~other,
        f"Left out for not being {KINDS[dimension]} like the rest": other,
        "Left out for lying at (0, 0), far from the rest, like a blank position": origin,
        "Repaired, as the outline was not valid (it may cross itself)": repaired & kept,
    }
    notes = [f"{report}: {name(rows)}." for report, rows in reports.items() if rows.any()]
    rows = np.flatnonzero(kept & ~origin)
    if not rows.size:
        raise InputError(f"The layer has no usable {KINDS[dimension]}. Check it in a GIS.")
    return Cleaned(geometry[rows], rows, notes)


def shapes_of(geometry: Geometries, crs: CRS | None) -> Shapes:
    """Cleaned geometries as the shapes of sites."""
    dimension = shapely.get_dimensions(geometry[0])
    if dimension == 0:
        return point_shapes(_positions(geometry), degrees=crs is not None and crs.is_geographic)
    if dimension == 1:
        middles = shapely.line_interpolate_point(shapely.line_merge(geometry), 0.5, normalized=True)
        return Lines(geometry, shapely.get_coordinates(middles))
    return Polygons(geometry, inner_points(geometry))


def _highest_parts(collection: shapely.Geometry) -> shapely.Geometry:
    parts = shapely.get_parts(collection)
    while (shapely.get_num_geometries(parts) > 1).any() or (shapely.get_type_id(parts) > 3).any():
        parts = shapely.get_parts(parts)
    if not parts.size:
        return collection
    dimensions = shapely.get_dimensions(parts)
    join = (shapely.multipoints, shapely.multilinestrings, shapely.multipolygons)[dimensions.max()]
    return join(parts[dimensions == dimensions.max()])


def _positions(points: Geometries) -> Floats:
    """One position each; of a multipoint, its most central point."""
    points = points.copy()
    several = shapely.get_num_coordinates(points) > 1
    points[several] = shapely.point_on_surface(points[several])
    return shapely.get_coordinates(points)


def _unset_positions(xy: Floats, crs: CRS | None) -> Mask:
    """Points at (0, 0), unless that is a likely place for a site, as on a local grid."""
    zero = ~xy.any(axis=1)
    rest = xy[~zero]
    if len(rest) < (1 if crs else 3):
        return np.zeros(len(xy), bool)
    extent, distance = np.hypot(*np.ptp(rest, axis=0)), np.hypot(*rest.T).min()
    return zero & (distance > (2 if crs else 50) * extent)
