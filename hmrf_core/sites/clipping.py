"""Which cells of a lattice an outline covers, with polygons built only along its edge."""

import numpy as np
import shapely

from hmrf_core.arrays import Floats
from hmrf_core.sites.ground import Geometries
from hmrf_core.sites.lattice import Lattice, to_uv
from hmrf_core.sites.outlines import spell_out

_BLOCK = 32
_STEPS_PER_CELL = 8


def centred_in(frame: Lattice, outline: shapely.Geometry) -> Lattice:
    """The cells whose centre lies in the outline, in reading order, by scanning each row."""
    xy, ring = shapely.get_coordinates(shapely.get_parts(outline.boundary), return_index=True)
    u, v = to_uv(frame.affine, xy)
    next_row = np.ceil(v - 0.5).astype(np.int64)
    starts = np.flatnonzero(ring[:-1] == ring[1:])
    ends = np.sort([next_row[starts], next_row[starts + 1]], axis=0)
    segments, rows = spell_out(*ends)
    a, b = starts[segments], starts[segments] + 1
    crossings = u[a] + (rows + 0.5 - v[a]) * (u[b] - u[a]) / (v[b] - v[a])
    order = np.lexsort([crossings, rows])
    rows = rows[order]
    next_col = np.ceil(crossings[order] - frame.first_centre(rows)).astype(np.int64)
    spans, cols = spell_out(next_col[::2], next_col[1::2])
    return frame.at(rows[::2][spans], cols)


def along(frame: Lattice, outline: shapely.Geometry) -> Lattice:
    """Every cell that the outline's edge may pass through, in reading order."""
    step = frame.cell_area**0.5 / _STEPS_PER_CELL
    xy = shapely.get_coordinates(shapely.segmentize(outline.boundary, step))
    around = xy[:, None] + 0.6 * step * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    cells = frame.at(*frame.cell_at(around.reshape(-1, 2)))
    return cells.take(np.unique(cells.keys, return_index=True)[1])


def clip(cells: Lattice, outline: shapely.Geometry) -> Geometries:
    """The part of each cell that lies in the outline."""
    polygons = cells.polygons()
    # A detailed outline is first cut to blocks, so that each cell meets few of its vertices.
    blocks = cells.at(cells.rows // _BLOCK, cells.cols // _BLOCK).keys
    order = np.argsort(blocks, kind="stable")
    for block in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1) if order.size else ():
        box = shapely.box(*shapely.total_bounds(polygons[block])).buffer(cells.cell_area**0.5, 1)
        [piece] = polygonal(np.array([outline.intersection(box)]))
        shapely.prepare(piece)
        cut = block[~shapely.covers(piece, polygons[block])]
        touched = shapely.intersects(piece, polygons[cut])
        polygons[cut[~touched]] = shapely.Polygon()
        polygons[cut[touched]] = shapely.intersection(polygons[cut[touched]], piece)
    return polygonal(polygons)


def polygonal(geometry: Geometries) -> Geometries:
    """Without the stray lines and points that cutting or repairing polygons leaves."""
    geometry = geometry.copy()
    kinds = (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON)
    for row in np.flatnonzero(~np.isin(shapely.get_type_id(geometry), kinds)):
        parts = shapely.get_parts(geometry[row])
        areas = parts[shapely.get_dimensions(parts) == 2]
        geometry[row] = shapely.union_all(areas) if areas.size else shapely.Polygon()
    return geometry


def inner_points(polygons: Geometries) -> Floats:
    """A point in each polygon: its centroid, unless that lies outside."""
    xy = shapely.get_coordinates(shapely.centroid(polygons))
    outside = ~shapely.contains_xy(polygons, xy)
    xy[outside] = shapely.get_coordinates(shapely.point_on_surface(polygons[outside]))
    return xy
