"""Square and hexagonal cells by row and column: the arithmetic, with no polygon built."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import shapely

from hmrf_core.arrays import Floats, Ints
from hmrf_core.sites.ground import Geometries

Shape = Literal["square", "hexagon"]
Affine = tuple[float, float, float, float, float, float]
"""a, b, c, d, e, f, as in rasterio: x = a u + b v + c and y = d u + e v + f."""

ROW_HEIGHT = {"square": 1.0, "hexagon": 0.75**0.5}
"""The distance between rows, for a distance of 1 between neighbouring centres."""
CORNERS = {
    "square": np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) / 2,
    "hexagon": np.array([(0, -2), (-1, -1), (-1, 1), (0, 2), (1, 1), (1, -1)]) / (2, 3),
}
"""A cell's corners around its centre, in (u, v)."""


def to_xy(affine: Affine, u: Floats, v: Floats) -> Floats:
    """(..., 2): coordinates from fractional columns and rows."""
    a, b, c, d, e, f = affine
    return np.stack([a * u + b * v + c, d * u + e * v + f], axis=-1)


def to_uv(affine: Affine, xy: Floats) -> tuple[Floats, Floats]:
    """Fractional columns and rows from (points, 2) coordinates."""
    a, b, c, d, e, f = affine
    x, y, determinant = xy[:, 0] - c, xy[:, 1] - f, a * e - b * d
    return (e * x - b * y) / determinant, (a * y - d * x) / determinant


@dataclass(frozen=True, eq=False)
class Lattice:
    """Cells in a frame where u counts columns from the left and v rows from the top.

    Hexagons point up, and their odd rows lie half a column to the right.
    """

    affine: Affine
    rows: Ints
    """Per cell."""
    cols: Ints
    shape: Shape = "square"

    def at(self, rows: Ints, cols: Ints) -> Self:
        """Other cells of the same frame."""
        return replace(self, rows=rows, cols=cols)

    def take(self, cells: Ints) -> Self:
        return self.at(self.rows[cells], self.cols[cells])

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of the frame, in cells."""
        return int(self.rows.max()) + 1, int(self.cols.max()) + 1

    @property
    def cell_area(self) -> float:
        a, b, _, d, e, _ = self.affine
        return abs(a * e - b * d)

    def first_centre(self, rows: Ints) -> Floats | float:
        """The u of the centre of column 0 in these rows."""
        return 0.5 if self.shape == "square" else 0.5 + 0.5 * (rows & 1)

    def centres(self) -> Floats:
        return to_xy(self.affine, self.cols + self.first_centre(self.rows), self.rows + 0.5)

    def corners(self) -> Floats:
        """(cells, corners, 2). Neighbours get the very same coordinates for a shared corner."""
        du, dv = CORNERS[self.shape].T
        u = (self.cols + self.first_centre(self.rows))[:, None] + du
        sixths = (6 * self.rows + 3)[:, None] + np.round(6 * dv)
        return to_xy(self.affine, u, sixths / 6)

    def polygons(self) -> Geometries:
        return shapely.polygons(self.corners())

    def cell_at(self, xy: Floats) -> tuple[Ints, Ints]:
        """The row and column at each point, whether or not that cell exists."""
        u, v = np.clip(to_uv(self.affine, xy), -2, 2**30)
        if self.shape == "square":
            return np.floor(v).astype(np.int64), np.floor(u).astype(np.int64)
        rows = np.floor(v - 0.5).astype(np.int64) + np.array([[0], [1]])
        across = u - self.first_centre(rows)
        cols = np.round(across)
        distances = (across - cols) ** 2 + 0.75 * (v - rows - 0.5) ** 2
        lower = distances[1] < distances[0]
        return rows[0] + lower, np.where(lower, cols[1], cols[0]).astype(np.int64)

    def ahead(self, corners: bool) -> list[tuple[Ints, Ints]]:
        """The rows and columns of each cell's neighbours to the right and in the next row."""
        rows, cols = self.rows, self.cols
        if self.shape == "hexagon":
            below = [cols + (rows & 1) - 1, cols + (rows & 1)]
        else:
            below = [cols - 1, cols, cols + 1] if corners else [cols]
        return [(rows, cols + 1), *((rows + 1, under) for under in below)]

    @property
    def keys(self) -> Ints:
        """One number per cell that rises in reading order."""
        return (self.rows.astype(np.int64) << 32) + self.cols
