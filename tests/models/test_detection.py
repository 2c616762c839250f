import numpy as np
import pytest
from numpy.testing import assert_allclose

import hmrf_core as hmrf
from hmrf_core.models.detection import Detection
from hmrf_core.models.repeats import estimate_mix_up


def test_a_chance_means_that_a_miss_records_class_0():
    table = Detection(chance=0.8, false_record=0.1).table(3)
    assert_allclose(table, [[0.9, 0.05, 0.05], [0.2, 0.8, 0], [0.2, 0, 0.8]])


def test_unset_detection_is_1_until_repeat_visits_disagree():
    survey = hmrf.Survey(hmrf.grid(rows=3, cols=3), model=hmrf.Potts(beta=0.3))
    for _ in range(2):
        survey.record({"S0001": 0, "S0002": 1})
    assert survey.posterior().probabilities[0, 1] == 0
    survey.record({"S0002": 0})
    assert 0 < survey.posterior().probabilities[0, 1] < 0.5


@pytest.mark.parametrize("stop_when_found", [False, True])
@pytest.mark.parametrize("chance", [0.4, 0.8])
def test_detection_is_recovered_under_any_rule_for_revisits(chance, stop_when_found):
    rng, sites = np.random.default_rng(1), hmrf.grid(rows=30, cols=30)
    survey = hmrf.Survey(sites, model=hmrf.Potts(beta=0))
    occupied, searching = rng.random(900) < 0.4, np.ones(900, bool)
    for _ in range(4):
        found = occupied & (rng.random(900) < chance)
        survey.record({sites.ids[row]: int(found[row]) for row in np.flatnonzero(searching)})
        searching &= ~(found & stop_when_found)
    (estimate,) = survey.state.problem.detector.estimates
    assert estimate.chance == pytest.approx(chance, abs=0.06)
    assert estimate.low < estimate.chance < estimate.high


def test_two_different_classes_at_one_site_are_taken_for_a_mix_up():
    survey = hmrf.Survey(hmrf.grid(rows=2, cols=2), classes=3, model=hmrf.Potts(beta=0))
    survey.record({"S0001": 1})
    survey.record({"S0001": 2})
    assert_allclose(survey.posterior().probabilities[0], [0, 0.5, 0.5])


def test_the_mix_up_rate_is_recovered_from_many_repeats():
    sites = np.repeat(np.arange(500), 10)
    results = np.sort(1 + (np.random.default_rng(0).random((500, 10)) < 0.1)).ravel()
    assert abs(estimate_mix_up(sites, results) - 0.1) < 0.02
