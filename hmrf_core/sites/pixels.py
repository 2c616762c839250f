"""Sites as an image of their rows, which any array of colours or values can then index."""

from typing import Any

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import kernel
from hmrf_core.sites.ground import Bounds, as_crs, convert
from hmrf_core.sites.lattice import Affine, to_uv, to_xy
from hmrf_core.sites.shapes import Lines, Points, Polygons
from hmrf_core.sites.sites import Sites

_PIXELS_AT_ONCE = 250_000


def site_image(sites: Sites, bounds: Bounds, shape: tuple[int, int], crs: Any = None) -> Ints:
    """(height, width): the row of the site in each pixel, or -1, with north at the top.

    Points, lines and tiny polygons are drawn large enough to see. `bounds` are in `crs`, which
    is by default that of the sites.
    """
    (west, south, east, north), (height, width) = bounds, shape
    affine = ((east - west) / width, 0.0, west, 0.0, (south - north) / height, north)
    image = covering_sites(sites, affine, shape, crs)
    shapes, pen = sites.shapes, max(max(shape) / 400, 0.75)
    if isinstance(shapes, Lines):
        xy, runs, owners = shapes.outlines
        _stroke(_in_pixels(sites, xy, affine, crs), runs, owners, pen, image)
    elif isinstance(shapes, Points | Polygons):
        uv = _in_pixels(sites, sites.xy, affine, crs)
        dots = ((uv >= 0) & (uv <= (width, height))).all(axis=1)
        room = np.sqrt(image.size / max(dots.sum(), 1))
        radius = min(3 * pen, room / 3)
        if isinstance(shapes, Polygons):
            # Polygons that lie apart, such as ponds, have room to grow; those in a mosaic do not.
            pixels = np.bincount(image.ravel() + 1, minlength=len(sites) + 1)
            radius = min(2.5 * pen, room / 8) if pixels[0] > 0.9 * image.size else 0.75
            dots &= pixels[1:] < 1.7 * radius**2
        rows = np.flatnonzero(dots)
        _stroke(uv, np.column_stack([rows, rows]), rows, max(radius, 0.75), image)
    return image


def covering_sites(sites: Sites, affine: Affine, shape: tuple[int, int], crs: Any = None) -> Ints:
    """(height, width): the row of the cell or polygon at each pixel's centre, or -1."""
    image = np.full(shape, -1, np.int32)
    if isinstance(sites.shapes, Polygons):
        xy, runs, owners = sites.shapes.outlines
        starts = np.searchsorted(owners, np.arange(len(sites) + 1))
        largest_first = np.lexsort([*sites.shapes.position_keys, -sites.areas])
        edges = np.zeros((shape[0], shape[1] + 1), bool)
        _fill(_in_pixels(sites, xy, affine, crs), runs, starts, largest_first, edges, image)
    elif sites.kind == "cells":
        u, step = np.arange(shape[1]) + 0.5, max(_PIXELS_AT_ONCE // shape[1], 1)
        for top in range(0, shape[0], step):
            strip = image[top : top + step]
            v = top + np.arange(len(strip))[:, None] + 0.5
            strip[:] = sites.locate(to_xy(affine, u, v), crs).reshape(strip.shape)
    return image


def _in_pixels(sites: Sites, xy: Floats, affine: Affine, crs: Any) -> Floats:
    xy = xy if crs is None else convert(xy, sites.crs, as_crs(crs))
    return np.column_stack(to_uv(affine, np.clip(xy, -1e15, 1e15)))


@kernel
def _fill(uv: Floats, runs: Ints, starts: Ints, order: Ints, edges: Mask, image: Ints) -> None:
    """Even-odd filling: mark where a polygon's outline crosses each row, then sweep its box."""
    height, width = image.shape
    for site in order:
        top, bottom, left, right = height, 0, width, 0
        for run in range(starts[site], starts[site + 1]):
            for a in range(runs[run, 0], runs[run, 1]):
                v0, v1 = uv[a, 1], uv[a + 1, 1]
                for row in range(_next(min(v0, v1), height), _next(max(v0, v1), height)):
                    u = uv[a, 0] + (row + 0.5 - v0) * (uv[a + 1, 0] - uv[a, 0]) / (v1 - v0)
                    col = _next(u, width)
                    edges[row, col] = not edges[row, col]
                    top, bottom = min(top, row), max(bottom, row + 1)
                    left, right = min(left, col), max(right, col + 1)
        for row in range(top, bottom):
            inside = False
            for col in range(left, right):
                inside ^= edges[row, col]
                edges[row, col] = False
                if inside:
                    image[row, col] = site


@kernel
def _stroke(uv: Floats, runs: Ints, owners: Ints, radius: float, image: Ints) -> None:
    """Draw each run with a round pen. A run of one vertex is a dot."""
    height, width = image.shape
    for run in range(len(runs)):
        for a in range(runs[run, 0], max(runs[run, 1], runs[run, 0] + 1)):
            b = min(a + 1, runs[run, 1])
            u0, v0, du, dv = uv[a, 0], uv[a, 1], uv[b, 0] - uv[a, 0], uv[b, 1] - uv[a, 1]
            squared = max(du * du + dv * dv, 1e-12)
            top, bottom = v0 + min(dv, 0.0) - radius, v0 + max(dv, 0.0) + radius
            left, right = u0 + min(du, 0.0) - radius, u0 + max(du, 0.0) + radius
            for row in range(_next(top, height), _next(bottom, height)):
                for col in range(_next(left, width), _next(right, width)):
                    x, y = col + 0.5 - u0, row + 0.5 - v0
                    along = min(max((x * du + y * dv) / squared, 0.0), 1.0)
                    if (x - along * du) ** 2 + (y - along * dv) ** 2 <= radius * radius:
                        image[row, col] = owners[run]


@kernel
def _next(position: float, size: int) -> int:
    """The first pixel whose centre is at or after `position`, from 0 to `size`."""
    return int(min(max(np.ceil(position - 0.5), 0.0), float(size)))
