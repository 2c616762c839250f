import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal

from hmrf_core.sites.features import shapes_of
from hmrf_core.sites.grids import grid, grid_area
from hmrf_core.sites.ground import bounds_of
from hmrf_core.sites.pixels import site_image
from hmrf_core.sites.sites import Sites
from tests.layers import CORNER

FIELD = shapely.Point(CORNER).buffer(100) - shapely.Point(CORNER).buffer(4)


def centres(bounds, shape):
    (west, south, east, north), (height, width) = bounds, shape
    x = west + (np.arange(width) + 0.5) * (east - west) / width
    y = north - (np.arange(height) + 0.5) * (north - south) / height
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def test_north_is_at_the_top():
    assert site_image(grid(2, 2), (0, 0, 3, 2), (2, 3)).tolist() == [[0, 1, -1], [2, 3, -1]]


@pytest.mark.parametrize("as_polygons", [False, True])
@pytest.mark.parametrize("crs", [None, 3857])
@pytest.mark.parametrize("reach", [3.3, 71.7, 130.1])
def test_each_pixel_shows_the_site_at_its_centre(as_polygons, crs, reach):
    sites = grid_area(FIELD, 2154, 37, "hexagon")
    if as_polygons:
        sites = Sites.numbered(shapes_of(sites.geometry, sites.crs), sites.crs)
    view = np.array([[-reach], [reach]]) + CORNER
    bounds = bounds_of(sites.to_crs(view, crs or 2154))
    xy = centres(bounds, (150, 170))
    if crs:
        xy = grid(1, 1, crs=crs).to_crs(xy, 2154)
    pixels, rows = shapely.STRtree(sites.geometry).query(shapely.points(xy), "within")
    image = site_image(sites, bounds, (150, 170), crs).ravel()
    assert_array_equal(image[pixels], rows)
    assert (image[~shapely.contains_xy(FIELD.buffer(0.01), xy)] == -1).all()


@pytest.mark.parametrize(
    "geometry",
    [
        shapely.points([(0, 0), (900, 100), (300, 1000)]),
        shapely.buffer(shapely.points([(0, 0), (900, 100), (300, 1000)]), 0.01),
        shapely.linestrings(
            [[(0, 0), (900, 100)], [(900, 100), (300, 1000)], [(0, 500), (9, 500)]]
        ),
    ],
)
def test_points_lines_and_tiny_polygons_are_visible(geometry):
    sites = Sites.numbered(shapes_of(geometry, None), None)
    image = site_image(sites, (-50, -50, 1050, 1050), (600, 600))
    assert np.bincount(image.ravel() + 1, minlength=4).min() > 20
    assert (site_image(sites, (5000, 5000, 6000, 6000), (50, 50)) == -1).all()
