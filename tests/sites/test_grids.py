import pickle

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hmrf_core.errors import InputError
from hmrf_core.sites.grids import grid, grid_area
from hmrf_core.sites.ground import as_crs, convert_shapes
from tests.layers import CORNER, geodesic

SHAPES = ["square", "hexagon"]
L_FIELD = shapely.Polygon([(0, 0), (203, 0), (203, 87), (94, 87), (94, 196), (0, 196)])
L_FIELD -= shapely.Point(47, 45).buffer(23)


def test_a_grid_is_numbered_from_the_top_left():
    sites = grid(2, 3)
    assert sites.ids == ["S0001", "S0002", "S0003", "S0004", "S0005", "S0006"]
    assert sites.xy.tolist()[:4] == [[0.5, 1.5], [1.5, 1.5], [2.5, 1.5], [0.5, 0.5]]
    assert sites.bounds == (0, 0, 3, 2)
    assert_array_equal(sites.layout().rows, range(6))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("crs", [4326, 2154, 3857, 2263, 5070, 4807])
def test_cells_are_true_to_size_in_any_crs(crs, shape):
    place = (-73.9, 40.7) if crs in (2263, 5070) else (1.7, 44.7)
    field = convert_shapes(shapely.Point(place).buffer(0.002), as_crs(4326), as_crs(crs))
    sites = grid_area(field, crs, 10, shape)
    layout = sites.layout()
    whole = np.isclose(sites.areas, sites.areas.max(), rtol=1e-3)[layout.rows]
    edges = layout.graph.edges[whole[layout.graph.edges].all(axis=1)]
    first, second = layout.rows[edges].T
    metres = geodesic(sites.xy[first], sites.xy[second], crs)
    assert_allclose(metres, 10, rtol=0.003)
    assert_allclose(np.hypot(*(layout.xy[edges[:, 0]] - layout.xy[edges[:, 1]]).T), metres, 0.003)
    assert sites.areas.max() == pytest.approx(100 if shape == "square" else 86.6, rel=0.006)
    assert sites.crs == as_crs(crs)


@pytest.mark.parametrize("crs", [4326, 3857])
def test_cells_keep_their_size_across_a_country(crs):
    country = convert_shapes(shapely.box(10, 56, 18, 64), as_crs(4326), as_crs(crs))
    full = grid(20, 20, 20_000, crs=crs, origin=country.bounds[:2])
    for sites in (grid_area(country, crs, 20_000), full):
        edges = sites.layout().graph.edges
        first, second = edges[(sites.areas[edges] > 3.999e8).all(axis=1)].T
        assert_allclose(geodesic(sites.xy[first], sites.xy[second], crs), 20_000, 0.003)
        assert_array_equal(sites.locate(sites.xy), range(len(sites)))
        assert shapely.contains_xy(shapely.box(*sites.bounds), sites.xy).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_waypoints_lie_in_the_field_and_out_of_the_pond(shape):
    sites = grid_area(L_FIELD, None, 10, shape)
    assert shapely.contains_xy(L_FIELD, sites.xy).all()
    assert shapely.contains_xy(sites.geometry, sites.xy).all()
    assert_allclose(shapely.area(sites.geometry), sites.areas)
    assert sites.areas.sum() == pytest.approx(L_FIELD.area, rel=0.01)


@given(st.integers(0, 10**6), st.sampled_from(SHAPES))
def test_an_outline_gets_the_cells_that_cutting_a_full_grid_gives(seed, shape):
    rng = np.random.default_rng(seed)
    ring = shapely.Polygon(rng.uniform(0, 100, (7, 2)).round(seed % 2 * 3 - 1))
    outline = shapely.make_valid(ring, method="structure", keep_collapsed=False)
    sites = grid_area(outline, None, 10, shape)
    everything = sites.shapes.lattice.at(*np.divmod(np.arange(225), 15))
    areas = shapely.area(shapely.intersection(everything.polygons(), outline))
    sure = np.abs(areas - 0.1 * areas.max()) > 1e-6
    kept = np.isin(everything.keys, sites.shapes.lattice.keys)
    assert areas.sum() == pytest.approx(outline.area)
    assert_array_equal(kept[sure], (areas > 0.1 * areas.max())[sure])
    assert_allclose(sites.areas, areas[kept])


@pytest.mark.parametrize("shape", SHAPES)
def test_points_are_located_in_the_polygon_that_holds_them(shape):
    sites = grid_area(L_FIELD, None, 10, shape)
    xy = np.random.default_rng(0).uniform(-10, 215, (3000, 2))
    rows = sites.locate(xy)
    points, holders = shapely.STRtree(sites.geometry).query(shapely.points(xy), "within")
    assert_array_equal(rows[points], holders)
    assert_array_equal(rows >= 0, shapely.contains_xy(L_FIELD, xy))


def test_points_on_the_rim_are_inside_and_unusable_ones_outside():
    rows = grid(2, 2).locate([(0, 0), (2, 2), (2, 0), (1, 1), (2.01, 1), (np.nan, 1), (1e300, 1)])
    assert rows.tolist() == [2, 1, 3, 3, -1, -1, -1]


def test_a_strip_narrower_than_a_cell_is_covered():
    assert len(grid_area(shapely.box(0, 0, 100, 0.5), None, 10)) == 10


def test_too_many_cells_are_refused_with_a_workable_size():
    x, y = CORNER
    with pytest.raises(InputError, match=r"100,000,000 cells.*10 m or more"):
        grid_area(shapely.box(x, y, x + 10_000, y + 10_000), 2154, 1)
    with pytest.raises(InputError, match="limit"):
        grid(10**5, 10**5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: grid(0, 3),
        lambda: grid(2.5, 3),
        lambda: grid(2, 2, cell_size=float("nan")),
        lambda: grid(2, 2, shape="triangle"),
        lambda: grid(2, 2, crs="nowhere"),
        lambda: grid(2, 2, crs=4326, origin=CORNER),
        lambda: grid_area([(0, 0), (1, 1)], None, 1),
        lambda: grid_area([(0, 0), (1, 1), (2, 2)], None, 1),
        lambda: grid_area(L_FIELD, None, -1),
        lambda: grid(2, 2).locate([(0, 0)], crs=4326),
        lambda: grid(2, 2).with_columns(a=[1, 2]),
        lambda: grid(2, 2).column("height"),
    ],
)
def test_bad_input_is_refused(make):
    with pytest.raises(InputError):
        make()


def test_a_grid_builds_no_polygons_or_ids_until_asked():
    sites = grid_area(L_FIELD, None, 2)
    sites.layout(), sites.areas, sites.locate(sites.xy), sites.rows(["S0007"])
    assert "geometry" not in vars(sites.shapes)
    assert sites.ids.given is None


def test_made_ids_have_one_spelling():
    sites = grid(101, 100)
    assert sites.rows(["S0001", "S10100"]).tolist() == [0, 10099]
    assert sites.ids[np.array([9999, 0])] == ["S10000", "S0001"]
    for unknown in ("S0000", "S1", "S00001", "S10101", "1"):
        with pytest.raises(InputError, match=unknown):
            sites.rows([unknown])


def test_sites_and_layouts_pickle():
    sites = grid_area(L_FIELD, None, 20)
    sites = sites.with_columns(height=np.arange(len(sites)))
    layout = pickle.loads(pickle.dumps(sites.layout()))
    assert (layout.id(3), layout.column("height")[3]) == ("S0004", 3)
    assert_array_equal(pickle.loads(pickle.dumps(sites)).layout().graph.edges, layout.graph.edges)


def test_new_columns_reach_a_layout_that_was_already_made():
    plain = grid(1, 2)
    plain.layout()
    assert plain.with_columns(a=[3, 4]).layout().column("a").tolist() == [3, 4]
    assert list(plain.columns) == []


def test_a_lasso_that_crosses_itself_selects_both_loops():
    selected = grid(3, 3).within([(0, 0.2), (3, 2.8), (3, 0.2), (0, 2.8)])
    assert selected[[3, 5]].all()
    assert not selected[[1, 7]].any()
