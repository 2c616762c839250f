import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmrf_core.errors import InputError
from hmrf_core.inference.auto import infer
from hmrf_core.inference.sampling import draw
from hmrf_core.models.detection import Detection, Detector
from hmrf_core.models.evidence import Evidence
from hmrf_core.models.fitting import fit_potts
from hmrf_core.models.potts import Potts
from tests.fields import lattice, layout_of


def surveyed(model, classes, side, share, chance):
    """A layout, and the results from a share of the sites of one map drawn from the model."""
    rng, layout = np.random.default_rng(0), layout_of(lattice(side, side))
    truth = draw(model.prior(layout, classes), 1, rng)[0]
    sites = np.flatnonzero(rng.random(len(layout)) < share)
    detector = Detector.of(layout, classes, [Detection(chance=chance)])
    results = detector.observe(sites, 0, truth[sites], rng)
    return layout, Evidence.of(sites, 0 * sites, results, detector)


@pytest.mark.parametrize(
    ("beta", "potentials", "share", "chance"),
    [
        (0.7, (1, 0.9), 1, 1),
        (-0.4, (1, 2), 1, 1),
        (0.8, (1, 0.9, 1.1), 1, 1),
        (0.7, (1, 0.95), 0.9, 0.8),
    ],
)
def test_a_census_gives_back_the_model(beta, potentials, share, chance):
    model = Potts(beta=beta, site_potentials=potentials)
    fitted = fit_potts(*surveyed(model, len(potentials), 70, share, chance))
    assert fitted.beta == pytest.approx(beta, abs=0.08)
    assert_allclose(fitted.site_potentials, potentials, rtol=0.1)


@pytest.mark.parametrize("patchiness", [0.2, 0.9])
def test_a_sparse_pilot_with_misses_gives_back_prevalence_and_coupling(patchiness):
    model = Potts.centred(0.3, patchiness)
    layout, evidence = surveyed(model, 2, 160, 0.25, 0.7)
    fitted = fit_potts(layout, evidence)
    assert fitted.beta == pytest.approx(model.prior(layout, 2).weights[0], abs=0.12)
    assert infer(fitted.prior(layout, 2)).probabilities[:, 1].mean() == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("share", [0.1, 1])
def test_finding_nothing_gives_a_rare_species_and_no_error(share):
    layout, evidence = surveyed(Potts(site_potentials=(1, 1e-9)), 2, 12, share, 1)
    chances = infer(fit_potts(layout, evidence).prior(layout, 2)).probabilities[:, 1]
    assert 0 < chances.mean() < 0.1


def test_no_results_is_an_input_error():
    with pytest.raises(InputError, match="at least 2 sites"):
        fit_potts(*surveyed(Potts(), 2, 4, 0, 1))
