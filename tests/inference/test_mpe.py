import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from hmrf_core.inference.field import Field
from hmrf_core.inference.max_product import max_product
from hmrf_core.inference.min_cut import min_cut
from hmrf_core.inference.mpe import most_probable
from hmrf_core.sites.graph import Graph
from tests import naive
from tests.fields import TOUCHING, awkward_field, lattice, potts, small_fields


@given(small_fields())
def test_a_small_field_gets_its_proven_best_map(field):
    found = most_probable(field)
    assert found.proven
    assert naive.log_scores(field, found.classes)[0] == pytest.approx(naive.best_score(field))


@given(small_fields(strength=3))
def test_max_product_claims_a_proof_only_for_the_best_map(field):
    found = max_product(field)
    shortfall = naive.best_score(field) - naive.log_scores(field, found.classes)[0]
    assert shortfall < (1e-9 if found.proven else np.inf)


@given(small_fields(trees=True))
def test_max_product_solves_trees(field):
    score = naive.log_scores(field, max_product(field).classes)[0]
    assert score == pytest.approx(naive.best_score(field))


@pytest.mark.parametrize("seed", range(12))
def test_the_cut_is_as_small_as_scipys_maximum_flow(seed):
    rng = np.random.default_rng(seed)
    tangle = Graph.from_pairs(500, rng.integers(500, size=(900, 2)))
    graph = [lattice(40, 40), lattice(30, 30, TOUCHING), tangle][seed % 3]
    graph = lattice(270, 270) if seed == 0 else graph
    gains = rng.integers(-20, 21, graph.size) * (rng.random(graph.size) < rng.choice([0.2, 1]))
    costs = rng.integers(0, rng.choice([8, 25]), len(graph.edges))
    (low, high), sites, source = graph.edges.T, np.arange(graph.size), graph.size
    tails = np.r_[low, high, np.where(gains > 0, source, sites)]
    heads = np.r_[high, low, np.where(gains > 0, sites, source + 1)]
    capacities = np.r_[costs, costs, np.abs(gains)].astype(np.int32)
    network = csr_array((capacities, (tails, heads)), shape=(source + 2, source + 2))
    chosen = min_cut(graph, gains.astype(float), costs.astype(float))
    cut = costs[chosen[low] != chosen[high]].sum() + np.abs(gains)[chosen != (gains > 0)].sum()
    assert cut == maximum_flow(network, source, source + 1).flow_value


@pytest.mark.parametrize("seed", range(4))
def test_on_a_large_field_no_single_change_improves_the_map(seed):
    rng = np.random.default_rng(seed)
    field = potts(lattice(30, 30), 0.8, awkward_field(lattice(30, 30), 4, rng).log_potentials / 2)
    classes = most_probable(field).classes
    changed = np.tile(classes, (900 * 4, 1))
    changed[np.arange(900 * 4), np.repeat(np.arange(900), 4)] = np.tile(np.arange(4), 900)
    assert naive.log_scores(field, changed).max() <= naive.log_scores(field, classes)[0] + 1e-9


def test_repelling_neighbours_form_a_proven_chequerboard():
    graph = lattice(40, 40)
    found = most_probable(potts(graph, -1.0))
    assert found.proven
    assert np.not_equal(*found.classes[graph.edges.T]).all()


def test_a_large_spin_glass_is_not_claimed_as_proven():
    graph = lattice(40, 40)
    weights = np.random.default_rng(0).choice([-1.0, 1.0], len(graph.edges))
    assert not most_probable(Field(graph, np.zeros((1600, 2)), np.eye(2), weights)).proven
