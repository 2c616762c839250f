"""Local updates against enumeration, and against BP run afresh."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import entr

from hmrf_core.inference.bp import propagate
from hmrf_core.inference.local import Reach, Scoring
from hmrf_core.inference.worlds import FAR, Visits, Worlds
from tests import naive
from tests.fields import awkward_field, lattice, potts, random_tree

FULLY = Reach(0.0, FAR.updates)


def every_visit(field, detection):
    return Visits(np.arange(field.size), detection[None], np.zeros(field.size, int))


def naive_gain(field, site, detection, worth):
    maps, chances = naive.joint(field)
    indicators = np.eye(field.classes)[maps]
    after = 0.0
    for likelihoods in detection.T:
        weights = chances * likelihoods[maps[:, site]]
        after += weights.sum() * worth(np.tensordot(weights / weights.sum(), indicators, 1))
    return after - worth(naive.marginals(field))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_gains_are_exact_on_trees(classes, seed):
    rng = np.random.default_rng(seed)
    field = awkward_field(random_tree(7, rng), classes, rng)
    detection = rng.dirichlet(np.ones(classes) / 2, classes)
    weights, payoffs = rng.random(7), rng.normal(size=(classes, 3))
    worths = [
        (payoffs, lambda p: weights @ (p @ payoffs).max(axis=1)),
        (np.empty((classes, 0)), lambda p: -weights @ entr(p).sum(axis=1) / np.log(2)),
    ]
    for table, worth in worths:
        gains = Worlds(field).gains(
            every_visit(field, detection), Scoring(weights, table), FULLY, 1
        )
        expected = [naive_gain(field, site, detection, worth) for site in range(7)]
        assert_allclose(gains[0], expected, atol=1e-4)


def test_trying_visits_leaves_no_trace():
    field = potts(lattice(6, 6), 0.5, np.random.default_rng(0).normal(size=(36, 2)))
    worlds, visits = Worlds(field), every_visit(field, np.eye(2))
    beliefs, messages = worlds.beliefs.copy(), worlds.messages.copy()
    scoring = Scoring(np.ones(36), np.eye(2), 0.05)
    forwards = worlds.gains(visits, scoring, FAR, 1)
    backwards = worlds.gains(visits._replace(sites=visits.sites[::-1]), scoring, FAR, 1)
    assert_array_equal(forwards, backwards[:, ::-1])
    assert_array_equal(worlds.beliefs, beliefs)
    assert_array_equal(worlds.messages, messages)
    footprints = worlds.footprints(visits, scoring, FAR, np.arange(36))
    assert_allclose(footprints.sum(axis=1), forwards[0])


def test_each_world_agrees_with_bp_on_its_own_results_and_can_forget_them():
    field = potts(lattice(30, 30), 0.45, np.random.default_rng(1).normal(0, 0.3, (900, 2)))
    worlds, changed = Worlds(field).copies(2), np.zeros(900, bool)
    likelihoods = np.array([[0.0, 1.0], [1.0, 0.2]])
    worlds.observe(465, likelihoods, changed)
    with np.errstate(divide="ignore"):
        logs = np.log(likelihoods)
    for beliefs, log in zip(worlds.beliefs, logs, strict=True):
        assert_allclose(beliefs, propagate(field.given([465], log)).probabilities, atol=1e-3)
    assert 20 < changed.sum() < 300
    worlds.forget(465, changed)
    assert_allclose(worlds.beliefs, [propagate(field).probabilities] * 2, atol=1e-3)
