"""The trend's algebra, against dense and Monte Carlo twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import norm

import hmrf_core as hmrf
from hmrf_core.models.trend import surface, windows
from hmrf_core.models.trend.curve import curve_places, even_steps
from hmrf_core.models.trend.link import Normal, Readings
from hmrf_core.models.trend.nodes import Nodes
from tests.landscapes import disc, surveyed


def dense_covariance(covariance):
    """The prior of all sites, from the formulas in the manual."""
    parts, shares = covariance.parts, covariance.shares.astype(float)
    graph = parts.geometry.graph
    adjacent = np.zeros((graph.size, graph.size))
    adjacent[tuple(graph.edges.T)] = adjacent[tuple(graph.edges.T[::-1])] = 1
    average = (np.eye(graph.size) + adjacent / np.sqrt(adjacent.sum(axis=1))[:, None]) / 2**0.5
    total = shares[0] * np.eye(graph.size) + shares[1] * average @ average.T
    dx, dy = (np.subtract.outer(axis, axis) for axis in parts.geometry.points)
    for (a, b), share in zip(parts.shapes, shares[parts.smooth], strict=True):
        total += share / (1 + a * dx**2 + b * dy**2) ** 2
    return total + parts.features.astype(float) * covariance.coefficients @ parts.features.T


def test_the_covariance_and_its_draws_follow_the_formulas():
    belief = hmrf.Survey(hmrf.grid(6, 7, shape="hexagon")).state.problem.belief
    covariance, sites = belief.surfaces[0].covariance, np.arange(42)
    dense, rng = dense_covariance(covariance), np.random.default_rng(0)
    assert_allclose(covariance.between(sites[::-2].copy(), sites), dense[::-2], atol=1e-5)
    drawn = np.hstack([covariance.draw(500, rng) for _ in range(40)])
    assert_allclose(np.cov(drawn), dense, atol=0.06)


@pytest.mark.parametrize(
    ("classes", "ordered", "detection"),
    [(2, None, 1), (2, None, 0.6), (3, True, 0.8), (3, False, 0.8)],
)
def test_probabilities_match_importance_sampling(classes, ordered, detection):
    results = disc(6, 2.3) * (1 + (np.arange(36) > 20) * (classes - 2))
    settings = {"classes": classes, "ordered": ordered, "detection": detection}
    belief = surveyed(hmrf.grid(6, 6), results, 7, **settings).state.problem.belief
    rng, maps = np.random.default_rng(0), np.zeros((200_000, 36), int)
    for number, one in enumerate(belief.surfaces):
        latent = rng.multivariate_normal(
            one.task.means, dense_covariance(one.covariance), len(maps)
        )
        maps += (maps == number) * np.searchsorted(one.cuts, latent)
    evidence = belief.evidence
    weights = evidence.detector.tables[0][maps[:, evidence.sites], evidence.results].prod(axis=1)
    expected = [weights @ (maps == number) / weights.sum() for number in range(classes)]
    errors = abs(belief.probabilities - np.transpose(expected))
    assert errors.mean() < 0.015
    assert errors.max() < 0.05


@given(st.floats(-1.5, 1.5), st.floats(0.3, 2), st.integers(0, 2))
def test_a_reading_has_the_moments_of_the_result(mean, variance, interval):
    cuts, values = np.array([-0.6, 0.6]), np.linspace(-12, 12, 100_001)
    weights = norm.pdf(values, mean, variance**0.5) * (np.searchsorted(cuts, values) == interval)
    cavity = Normal(np.array(mean), np.array(variance))
    reading = Readings.matching(cavity, cuts, np.eye(3)[interval])
    precision = 1 / variance + reading.precisions
    expected = np.average(values, weights=weights)
    assert (mean / variance + reading.pulls) / precision == pytest.approx(expected, abs=1e-3)
    spread = np.average((values - expected) ** 2, weights=weights)
    assert 1 / precision == pytest.approx(spread, abs=1e-3)


def test_windows_and_nodes_change_the_map_little(monkeypatch):
    rng = np.random.default_rng(0)
    sites = hmrf.grid(64, 64).with_columns(wet=(wet := rng.normal(size=64 * 64)))
    truth = (2 * disc(64, 22) + 0.5 * wet + 0.5 * rng.normal(size=len(wet)) > 1).astype(int)

    def mapped(most_visits, exact_sites):
        monkeypatch.setattr(windows, "_MOST_VISITS", most_visits)
        monkeypatch.setattr(surface, "_EXACT_SITES", exact_sites)
        survey = surveyed(sites, truth, 900, model=hmrf.Learned(covariates=["wet"]))
        return survey.posterior().probabilities

    whole = mapped(1000, 5000)
    for limits in ((1000, 100), (640, 5000), (640, 100)):
        assert 0 < abs(mapped(*limits) - whole).mean() < 0.012


def test_nodes_are_bounded_and_keep_planes():
    cluster = np.random.default_rng(0).uniform(0, 50, (2, 2500))
    points = np.hstack([cluster, cluster + 9000]).astype(np.float32)
    nodes = Nodes.covering(points, 400)
    assert 100 < len(nodes) <= 480
    assert_allclose(nodes.to_sites(nodes.points.T), points.T, atol=0.01)


def test_the_curve_steps_from_neighbour_to_neighbour():
    points = np.indices((16, 16)).reshape(2, -1) + 0.5
    along = points[:, np.argsort(curve_places(points, np.zeros(2), 16))]
    assert (abs(np.diff(along)).sum(axis=0) == 1).all()


def test_even_steps_estimate_totals_without_bias():
    masses, values = np.random.default_rng(0).lognormal(0, 1.5, (2, 300))
    samples = (even_steps(masses, 60, start) for start in (np.arange(4000) + 0.5) / 4000)
    estimates = [values[taken] @ weights for taken, weights in samples]
    assert np.mean(estimates) == pytest.approx(values.sum(), rel=0.02)
