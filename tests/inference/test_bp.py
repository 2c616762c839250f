import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

from hmrf_core.inference.bp import critical_coupling, propagate
from hmrf_core.inference.field import Field
from hmrf_core.inference.topology import waves
from hmrf_core.sites.graph import Graph
from tests import naive
from tests.fields import HEXAGONAL, awkward_field, lattice, potts, random_tree, small_fields


@given(small_fields(trees=True, strength=3))
def test_belief_propagation_is_exact_on_trees(field):
    for start in (None, field.classes - 1):
        found = propagate(field, tolerance=1e-12, start=start)
        assert found.converged
        assert_allclose(found.probabilities, naive.marginals(field), rtol=0, atol=1e-9)


@given(small_fields(strength=0.3))
def test_messages_satisfy_the_sum_product_equations(field):
    found = propagate(field, tolerance=1e-12)
    starts, neighbours, edge_numbers, reverse = field.graph.adjacency
    logs = np.log(found.messages)
    beliefs = field.log_potentials + [
        logs[starts[i] : starts[i + 1]].sum(0) for i in range(field.size)
    ]
    assert_allclose(found.probabilities, softmax(beliefs, axis=1), atol=1e-9)
    for slot, sender in enumerate(neighbours):
        joint = (
            beliefs[sender] - logs[reverse[slot]] + field.weights[edge_numbers[slot]] * field.pair
        )
        assert_allclose(found.messages[slot], softmax(logsumexp(joint, axis=1)), atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_large_field_gives_the_same_beliefs_on_any_number_of_threads(classes, monkeypatch):
    field = awkward_field(lattice(280, 250), classes, np.random.default_rng(1), strength=0.3)
    assert max(map(len, waves(field.graph))) > 1
    found = []
    for threads in "13":
        monkeypatch.setenv("HMRF_THREADS", threads)
        found.append(propagate(field).probabilities)
    assert_array_equal(*found)


def test_influence_crosses_the_seams_between_blocks():
    log_potentials = np.zeros((40_000, 2))
    log_potentials[::1111, 0] = -np.inf
    line = potts(lattice(1, 40_000), 2.0, log_potentials)
    found = propagate(line, tolerance=1e-12).probabilities[:, 1]
    assert_allclose(found[:38_885].reshape(-1, 1111) - found[:1111], 0, atol=1e-9)
    assert_allclose(found[:50], (1 + np.tanh(1) ** np.arange(50)) / 2, atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_hub_with_many_strong_edges_stays_finite(classes):
    star = Graph.from_pairs(501, [(0, leaf) for leaf in range(1, 501)])
    log_potentials = np.zeros((501, classes))
    log_potentials[1:, 1] = 1
    assert_allclose(propagate(potts(star, 10.0, log_potentials)).probabilities[0, 1], 1)


def test_running_out_of_sweeps_is_reported():
    field = potts(lattice(20, 20), 0.68, np.tile([0, 0.001], (400, 1)))
    assert not propagate(field, sweeps=5).converged
    assert propagate(field).converged


def test_the_critical_coupling_of_known_graphs():
    complete = Graph.from_pairs(6, [(i, j) for i in range(6) for j in range(i)])
    assert critical_coupling(complete) == pytest.approx(2 * np.arctanh(1 / 4), rel=1e-5)
    assert critical_coupling(lattice(100, 100)) == pytest.approx(np.log(2), rel=0.01)
    assert critical_coupling(lattice(100, 100, HEXAGONAL)) == pytest.approx(np.log(1.5), rel=0.01)
    assert critical_coupling(random_tree(500, np.random.default_rng(0))) == np.inf


def test_a_table_that_keeps_only_two_classes_apart_is_not_taken_for_potts():
    pair = np.array([[0, 0, 0], [0, 0, -2], [0, -2, 0]])
    field = Field(lattice(1, 3), np.log([[1, 5, 1], [1, 1, 1], [1, 1, 2]]), pair, np.ones(2))
    assert_allclose(propagate(field).probabilities, naive.marginals(field), atol=1e-6)
