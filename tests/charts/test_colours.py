import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hmrf_core as hmrf
from hmrf_core.charts.colours import (
    LAYERS,
    PROBABILITY_COLOURS,
    UNCERTAINTY_COLOURS,
    class_layer,
    map_layer,
    scale_layer,
    working_layer,
)
from tests.files.exported import small_survey


@pytest.mark.parametrize("colours", [PROBABILITY_COLOURS, UNCERTAINTY_COLOURS])
def test_scales_darken_steadily_so_that_they_read_without_colour(colours):
    layer = scale_layer("", np.linspace(0, 1, 30), colours=colours)
    assert (np.diff(layer.colours[:, :3] @ [0.2126, 0.7152, 0.0722]) < 0).all()


def test_gaps_and_constant_values_have_colours():
    layer = scale_layer("", np.array([2.0, np.nan, 2.0]))
    assert layer.legend.limits == (2, 3)
    assert layer.colours[0].tolist() == layer.colours[2].tolist() != layer.colours[1].tolist()


@pytest.mark.parametrize("count", [2, 8, 12])
def test_the_legend_has_the_colours_of_the_map(count):
    layer = class_layer("", np.arange(count), [str(n) for n in range(count)])
    assert len(set(layer.legend.colours)) == count
    assert [f"#{bytes(c[:3]).hex()}" for c in layer.colours] == list(layer.legend.colours)


@pytest.mark.parametrize("name", LAYERS)
def test_sites_outside_the_mapped_region_are_faint(name):
    layer = map_layer(small_survey(mapped=["S0002", "S0009"]), name)
    assert_array_equal(np.flatnonzero(layer.colours[:, 3] == 255), [1, 8])


def test_a_campaigns_map_is_grey_where_no_class_leads():
    survey = hmrf.Survey(hmrf.grid(12, 12), classes=4, ordered=False)
    survey.record({"S0001": 2})
    layer = working_layer(survey.posterior())
    assert f"#{layer.colours[0, :3].tobytes().hex()}" == layer.legend.colours[2]
    assert np.ptp(layer.colours[-1, :3]) < np.ptp(layer.colours[0, :3]) / 2
