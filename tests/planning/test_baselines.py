import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import hmrf_core as hmrf
from hmrf_core.planning.strategies import kriging
from hmrf_core.planning.strategies.balanced import local_pivotal


def survey_of(rows=12, cols=12, **settings):
    return hmrf.Survey(hmrf.grid(rows=rows, cols=cols), model=hmrf.Potts(beta=0.5), **settings)


def mean_gap(survey, plan):
    return cdist(survey.sites.xy, survey.sites.xy[plan.rows]).min(axis=1).mean()


@given(st.integers(1, 60), st.floats(0, 1), st.sampled_from([0, 1e-3, 1]), st.integers(0, 99))
def test_the_pivotal_method_gives_exactly_the_count(total, share, width, seed):
    rng = np.random.default_rng(seed)
    xy, count = rng.integers(0, 9, (total, 2)) * [width, 1.0], round(share * total)
    assert len(set(local_pivotal(xy, count, rng))) == count


def test_the_pivotal_method_includes_every_site_equally_often():
    rng = np.random.default_rng(0)
    xy = rng.random((20, 2)) ** 3
    chosen = np.concatenate([local_pivotal(xy, 7, rng) for _ in range(3000)])
    assert_allclose(np.bincount(chosen) / 3000, 7 / 20, atol=0.03)


def test_a_balanced_plan_states_its_inclusion_probabilities():
    plan = survey_of(4, 4, closed=["S0001"], must_visit=["S0002"]).plan(8, "balanced")
    assert_allclose(plan.inclusion_probabilities, [1] + [0.5] * 7)
    assert survey_of(spacing=2).plan(8, "balanced").inclusion_probabilities is None


def test_designs_spread_better_than_chance():
    surveys = [survey_of(seed=seed) for seed in range(8)]
    gaps = {
        name: np.mean([mean_gap(survey, survey.plan(16, name)) for survey in surveys])
        for name in ("lattice", "kriging", "balanced", "random")
    }
    assert max(gaps["lattice"], gaps["kriging"]) < gaps["balanced"] < 0.93 * gaps["random"]


def test_a_lattice_of_a_square_number_is_regular():
    rows = survey_of(9, 9).plan(9, "lattice").rows
    assert sorted(rows) == [9 * row + column for row in (1, 4, 7) for column in (1, 4, 7)]


def test_a_transect_zigzags_along_the_long_side():
    survey = survey_of(20, 41)
    x, y = survey.sites.xy[survey.plan(16, "transect").rows].T
    assert abs(np.sign(np.diff(x)).sum()) == 15
    climbs = np.sign(np.diff(y))[np.abs(np.diff(y)) > 1]
    assert np.count_nonzero(np.diff(climbs)) == 3


def test_each_kriging_site_lowers_the_variance_most():
    survey = survey_of(5, 6)
    survey.record({"S0002": 1})
    xy, chosen = survey.sites.xy, [1]
    covariance = 10 + np.exp(-cdist(xy, xy) / (0.15 * np.hypot(4, 5)))

    def variance(rows):
        noisy = covariance[np.ix_(rows, rows)] + 0.2 * np.eye(len(rows))
        return np.trace(covariance - covariance[:, rows] @ np.linalg.inv(noisy) @ covariance[rows])

    for row in survey.plan(5, "kriging").rows:
        least = min(variance([*chosen, other]) for other in range(30) if other not in chosen)
        chosen.append(row)
        assert variance(chosen) == pytest.approx(least)


def test_kriging_renews_a_shortlist_that_runs_out(monkeypatch):
    monkeypatch.setattr(kriging, "_SHORTLIST", 5)
    assert len(set(survey_of(must_visit=["S0001"]).plan(12, "kriging").site_ids)) == 12


@pytest.mark.parametrize("strategy", ["lattice", "transect", "balanced"])
def test_a_design_leaves_out_sites_that_are_too_far_or_too_dear(strategy):
    sites, costs = hmrf.grid(15, 15, cell_size=100), [1, 1, 10] * 75
    assert len(hmrf.Survey(sites, cost=costs, budget=8).plan(strategy=strategy)) == 8
    travel = {"speed": 2, "base": (0, 0), "day_hours": 1}
    far = hmrf.Survey(sites, unit="hours", cost=0.25, budget=12, travel=travel)
    assert far.plan(strategy=strategy).cost > 10
