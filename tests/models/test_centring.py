import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hmrf_core.inference.bp import propagate
from hmrf_core.inference.exact import eliminate
from hmrf_core.models.centring import centred_field, coupling_limit
from hmrf_core.sites.graph import Graph
from tests import naive
from tests.fields import HEXAGONAL, TOUCHING, lattice, random_tree, small_fields

GRAPHS = {
    "lone sites": Graph.from_pairs(3, []),
    "triangle and a lone site": Graph.from_pairs(4, [(0, 1), (1, 2), (0, 2)]),
    "ring": Graph.from_pairs(12, [(i, (i + 1) % 12) for i in range(12)]),
    "clique": Graph.from_pairs(6, [(i, j) for i in range(6) for j in range(i)]),
    "tree": random_tree(60, np.random.default_rng(0)),
    "ladder": lattice(2, 30),
    "squares": lattice(5, 8),
    "hexagons": lattice(5, 8, HEXAGONAL),
    "8 neighbours": lattice(4, 8, TOUCHING),
}


@given(small_fields(trees=True), st.floats(-3, 3))
def test_centring_is_exact_on_trees(field, beta):
    wanted = np.exp(field.log_potentials)
    wanted /= wanted.sum(axis=1, keepdims=True)
    centred = centred_field(field.graph, wanted, beta, field.pair)
    assert_allclose(naive.marginals(centred), wanted, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
def test_bp_recovers_the_wanted_probabilities_on_a_large_grid(classes):
    graph = lattice(220, 250)
    wanted = np.random.default_rng(0).dirichlet(np.ones(classes), graph.size)
    field = centred_field(graph, wanted, coupling_limit(graph, classes))
    assert_allclose(propagate(field).probabilities, wanted, atol=1e-5)


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize(
    "shares", [(0.9, 0.1), (0.75, 0.25), (0.65, 0.35), (0.55, 0.15, 0.15, 0.15)]
)
def test_the_true_prevalence_is_the_wanted_one_at_the_limit(name, shares):
    graph = GRAPHS[name]
    wanted = np.tile(shares, (graph.size, 1))
    field = centred_field(graph, wanted, coupling_limit(graph, wanted))
    assert_allclose(eliminate(field).probabilities.mean(axis=0), shares, atol=0.02)


def test_the_limit_gives_away_little_on_a_square_grid():
    assert 0.5 < coupling_limit(lattice(100, 100)) <= 0.8 * np.log(2)


def test_many_common_classes_allow_more_coupling_than_two():
    graph = lattice(20, 20)
    assert coupling_limit(graph, np.full(5, 0.2)) > 1.4 * coupling_limit(graph)
    assert coupling_limit(graph, np.array([0.5, 0.5, 0])) == pytest.approx(coupling_limit(graph))


@pytest.mark.parametrize("shares", [(0.8, 0.2), (0.7, 0.2, 0.1)])
def test_a_hub_with_thousands_of_neighbours_is_centred(shares):
    star = Graph.from_pairs(3001, [(0, leaf) for leaf in range(1, 3001)])
    field = centred_field(star, np.tile(shares, (3001, 1)), 3.0)
    assert_allclose(eliminate(field).probabilities[0], shares, atol=1e-3)
