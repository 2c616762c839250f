"""Recognise points that lie in rows and columns, so that they can be treated as cells."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from hmrf_core.arrays import Floats, Ints
from hmrf_core.sites.cells import Cells
from hmrf_core.sites.lattice import Affine, Lattice
from hmrf_core.sites.shapes import Points, Polygons, Shapes

_ASTRAY = 0.12
"""How far a point may lie from its row or column, as a share of the spacing."""
_WIDEST_STEP = 3.0
"""In uneven rows, a step of more than this many usual steps is a gap."""


def point_shapes(xy: Floats, degrees: bool = False) -> Shapes:
    """Cells, if the points form a grid, which may be rotated or have gaps; otherwise points."""
    points = Points(xy, degrees)
    if len(xy) < 4:
        return points
    order = np.lexsort(xy.T)
    for frame in _frames(xy[order], np.diag(points.squeeze)):
        uv = (xy - xy[order[0]]) @ frame
        if (shapes := _grid_in(xy, uv, frame, order)) is not None:
            return shapes
    return points


def _frames(xy: Floats, squeeze: Floats) -> list[Floats]:
    """Matrices that take x and y to right and down, in units of the usual spacing."""
    flat, sample = xy @ squeeze, slice(None, None, max(len(xy) // 5000, 1))
    tree = KDTree(flat, balanced_tree=False, compact_nodes=False)
    distances, nearest = tree.query(flat[sample], k=2)
    if (spacing := np.median(distances[:, 1])) == 0:
        return []
    steps = (flat[nearest[:, 1]] - flat[sample])[distances[:, 1] < 1.2 * spacing] @ (1, 1j)
    # The fourth power makes the four directions of a grid coincide.
    angle = np.angle((steps**4).sum()) / 4
    turns = [np.array([[np.cos(a), np.sin(a)], [np.sin(a), -np.cos(a)]]) for a in (0.0, angle)]
    return [squeeze @ turn / spacing for turn in turns]


def _grid_in(xy: Floats, uv: Floats, frame: Floats, order: Ints) -> Shapes | None:
    across, down = _lines(uv[:, 0]), _lines(uv[:, 1])
    if across is None or down is None:
        return None
    (cols, us), (rows, vs) = across, down
    places = _even_places(us), _even_places(vs)
    if places[0] is not None and places[1] is not None:
        rows, cols = places[1][rows], places[0][cols]
        affine = _fit(xy[order], rows[order], cols[order], upright=frame[0, 1] == 0)
        cells = Cells(Lattice(affine, rows, cols), None, np.arange(len(xy)), xy, np.ones(len(xy)))
        return cells if _joined_up(cells.lattice) and _holds(cells.lattice, xy) else None
    if 2 * len(xy) < len(us) * len(vs) or not _joined_up(Lattice((1, 0, 0, 0, 1, 0), rows, cols)):
        return None
    u, v = _sides(us)[cols][:, [0, 0, 1, 1]], _sides(vs)[rows][:, [0, 1, 1, 0]]
    corners = np.stack([u, v], axis=-1) @ np.linalg.inv(frame) + xy[order[0]]
    return Polygons(shapely.polygons(corners), xy)


def _lines(values: Floats) -> tuple[Ints, Floats] | None:
    """Each value's line and each line's position, if the values fall on two or more lines."""
    rising = np.sort(values)
    breaks = np.flatnonzero(np.diff(rising) > 2 * _ASTRAY)
    lows, highs = rising[np.append(0, breaks + 1)], rising[np.append(breaks, -1)]
    if len(lows) < 2 or (highs - lows).max() > 2 * _ASTRAY:
        return None
    return np.searchsorted(highs, values), (lows + highs) / 2


def _even_places(lines: Floats) -> Ints | None:
    """The lines as whole numbers of one step, if they are evenly spaced but for a few gaps."""
    steps = np.diff(lines)
    single = steps < 1.5 * steps.min()
    multiples = steps / steps[single].mean()
    if single.mean() < 0.6 or np.abs(multiples - multiples.round()).max() > _ASTRAY:
        return None
    return np.append(0, np.cumsum(multiples.round())).astype(np.int64)


def _fit(xy: Floats, rows: Ints, cols: Ints, upright: bool) -> Affine:
    uv = np.column_stack([cols, rows]) + 0.5
    middle, centre = uv.mean(axis=0), xy.mean(axis=0)
    squares, products = (uv - middle).T @ (uv - middle), (uv - middle).T @ (xy - centre)
    used = np.eye(2) if upright else 1.0
    steps = np.linalg.lstsq(squares * used, products * used)[0] * used
    affine = np.vstack([steps, centre - middle @ steps]).T.ravel()
    a, b, c, d, e, f = (float(f"{value:.13g}") for value in affine)
    return a, b, c, d, e, f


def _holds(lattice: Lattice, xy: Floats) -> bool:
    rows, cols = lattice.cell_at(xy)
    return bool((rows == lattice.rows).all() and (cols == lattice.cols).all())


def _joined_up(lattice: Lattice) -> bool:
    """Whether no two points share a cell, and many have neighbours along each axis."""
    cells = Cells(lattice)
    if (cells.find(lattice.rows, lattice.cols) != np.arange(len(lattice.rows))).any():
        return False
    return all((cells.find(*ahead) >= 0).mean() >= 0.3 for ahead in lattice.ahead(corners=False))


def _sides(lines: Floats) -> Floats:
    """(lines, 2): cells reach halfway to the next line, but not across a gap."""
    steps = np.diff(lines)
    usual = np.quantile(steps, 0.5, method="lower")
    halves = np.where(steps > _WIDEST_STEP * usual, usual, steps) / 2
    return np.column_stack(
        [lines - np.append(halves[0], halves), lines + np.append(halves, halves[-1])]
    )
