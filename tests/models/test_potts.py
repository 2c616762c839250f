import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmrf_core.errors import InputError
from hmrf_core.inference.sampling import draw
from hmrf_core.models.detection import Detection, Detector
from hmrf_core.models.evidence import Evidence
from hmrf_core.models.potts import CentredPotts, Potts
from tests import naive
from tests.fields import lattice, layout_of

LINE = layout_of(
    lattice(1, 3),
    rows=[2, 0, 1],
    zones={"east": np.array([False, False, True])},
    ones=[1.0, 1.0, 1.0],
    chance=[0.1, 0.0, 0.7],
    percent=[10.0, 0.5, 70.0],
    weight=[2.0, 3.0, 4.0],
)


def test_equal_neighbours_weigh_exp_beta():
    field = Potts(beta=0.7, site_potentials=(1, 3)).prior(layout_of(lattice(1, 2)), 2)
    weights = np.array([np.exp(0.7), 3, 3, 9 * np.exp(0.7)])
    assert_allclose(naive.joint(field)[1], weights / weights.sum())


def test_a_pair_table_takes_the_place_of_beta():
    field = Potts(pair=[[4, 1], [1, 2]]).prior(layout_of(lattice(1, 2)), 2)
    assert_allclose(naive.joint(field)[1], np.array([4, 1, 1, 2]) / 8)


@pytest.mark.parametrize("given", [np.array([[1, 2], [1, 3], [1, 4]]), ("ones", "weight")])
def test_site_potentials_are_in_file_order_and_zones_override_them(given):
    model = Potts(site_potentials=given, zone_potentials={"east": (1, 9)})
    assert_allclose(np.exp(model.prior(LINE, 2).log_potentials[:, 1]), [4, 2, 9])


def test_prevalence_comes_from_a_column_and_from_zones():
    model = Potts.centred("chance", zone_prevalence={"east": (0.5, 0.4, 0.1)})
    expected = [[0.3, 0.35, 0.35], [0.9, 0.05, 0.05], [0.5, 0.4, 0.1]]
    assert_allclose(naive.marginals(model.prior(LINE, 3)), expected, atol=1e-4)


def test_a_detection_overrules_a_prevalence_of_zero():
    evidence = Evidence.of([2], [0], [1], Detector.of(LINE, 2, [Detection(chance=0.8)]))
    belief = Potts.centred("chance").believe(LINE, evidence, seed=0)
    assert_allclose(belief.marginals().probabilities[2], [0, 1])


def test_patchiness_makes_neighbours_agree_and_leaves_prevalence_alone():
    layout, agreement = layout_of(lattice(30, 30)), []
    for patchiness in (0, 0.5, 1):
        field = Potts.centred(0.2, patchiness).prior(layout, 2)
        maps = draw(field, 300, np.random.default_rng(0))
        assert maps.mean() == pytest.approx(0.2, abs=0.02)
        agreement.append(np.equal(*maps[:, layout.graph.edges].T).mean())
    assert agreement[0] == pytest.approx(0.68, abs=0.01)
    assert np.diff(agreement).min() > 0.02


@pytest.mark.parametrize(
    "model",
    [
        Potts(),
        Potts(beta=-1, site_potentials=np.full((3, 2), 0.5), zone_potentials={"east": [1, 2]}),
        Potts(pair=np.eye(2) + 1, site_potentials=["ones", "weight"]),
        Potts.centred(np.float64(0.2)),
        Potts.centred(np.array([0.5, 0.5]), 1, zone_prevalence={"east": 1}),
        Potts.centred("chance"),
    ],
)
def test_a_model_survives_json_and_pickling(model):
    assert type(model).model_validate_json(model.model_dump_json()) == model
    assert pickle.loads(pickle.dumps(model)) == model
    assert np.isfinite(model.prior(LINE, 2).log_potentials).all()


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (Potts, {"beta": 50}, "'beta' cannot be 50"),
        (Potts, {"site_potentials": [1, 0]}, "holds 0.0, but potentials must be above 0"),
        (Potts, {"site_potentials": [[1, 2], [1]]}, "one number per class"),
        (Potts, {"site_potentials": [1, np.nan]}, "holds nan"),
        (Potts, {"site_potentials": [1, 2, 3]}, "for 3 classes, but the survey has 2"),
        (Potts, {"site_potentials": np.ones((2, 2))}, "2 rows of site potentials for 3 sites"),
        (Potts, {"site_potentials": ["ones", "chance"]}, "Column 'chance' holds 0.0"),
        (Potts, {"pair": [[1, 2], [3, 1]]}, "square and symmetric"),
        (Potts, {"pair": [[1e9, 1], [1, 1]]}, "Keep the largest within"),
        (Potts, {"pair": np.ones((3, 3))}, "for 3 classes"),
        (Potts, {"zone_potentials": {"west": [1, 2]}}, "no zone 'west'"),
        (Potts, {"zone_potentials": {"east": [1, -2]}}, "Zone 'east' holds -2"),
        (CentredPotts, {"prevalence": 20}, "divide it by 100"),
        (CentredPotts, {"prevalence": [0.2, 0.2]}, "sum to 0.4"),
        (CentredPotts, {"prevalence": [0.2, 0.2, 0.6]}, "for 3 classes"),
        (CentredPotts, {"prevalence": "percent"}, "'percent'.*S0.*S2"),
        (CentredPotts, {"patchiness": 1.5}, "'patchiness' cannot be 1.5"),
    ],
)
def test_bad_settings_are_explained(kind, settings, message):
    with pytest.raises(InputError, match=message):
        kind(**settings).check(LINE, 2)
