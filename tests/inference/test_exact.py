import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from hmrf_core.errors import InputError
from hmrf_core.inference.exact import draw_exactly, eliminate, elimination_cost, maximise
from hmrf_core.inference.field import Field
from hmrf_core.sites.graph import Graph
from tests import naive
from tests.fields import awkward_field, lattice, potts, random_tree, small_fields


@given(small_fields(strength=3))
def test_elimination_matches_enumeration(field):
    found = eliminate(field)
    assert_allclose(found.probabilities, naive.marginals(field), rtol=0, atol=1e-9)
    assert found.log_z == pytest.approx(naive.log_z(field), abs=1e-9)


@given(small_fields(strength=3))
def test_maximising_finds_the_best_map_and_its_score(field):
    classes, score = maximise(field)
    assert score == pytest.approx(naive.best_score(field), abs=1e-9)
    assert naive.log_scores(field, classes)[0] == pytest.approx(score, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_exact_draws_follow_the_joint_distribution(seed):
    rng = np.random.default_rng(seed)
    field = awkward_field(lattice(2, 3), 2 + seed % 2, rng)
    _, chances = naive.joint(field)
    codes = draw_exactly(field, 40_000, rng) @ field.classes ** np.arange(6)[::-1]
    shares = np.bincount(codes, minlength=len(chances)) / len(codes)
    assert_allclose(shares, chances, atol=0.01)
    assert not shares[chances == 0].any()


def test_a_hub_with_thousands_of_opposed_leaves_does_not_underflow():
    star = Graph.from_pairs(4001, [(0, leaf) for leaf in range(1, 4001)])
    log_potentials = np.zeros((4001, 2))
    log_potentials[1:2001, 0] = log_potentials[2001:, 1] = -np.inf
    found = eliminate(potts(star, 3.0, log_potentials))
    assert_allclose(found.probabilities[0], 0.5)
    assert found.log_z == pytest.approx(np.log(2) + 6000)


def test_the_order_is_as_narrow_as_the_graph_however_sites_are_numbered():
    rng = np.random.default_rng(0)
    shuffled = Graph.from_pairs(8 * 200, rng.permutation(8 * 200)[lattice(8, 200).edges])
    assert elimination_cost(shuffled, 2) <= 8 * 200 * 2**10
    assert elimination_cost(lattice(20, 20), 2) < 2e8
    assert elimination_cost(random_tree(5000, rng), 3) <= 5000 * 9


@pytest.mark.parametrize(("side", "cost"), [(25, r"\d\.\de\+09"), (100, r"over 1e\+11")])
def test_too_large_a_field_is_refused_with_its_cost(side, cost):
    with pytest.raises(InputError, match=f"{cost} table entries.*'auto'"):
        eliminate(potts(lattice(side, side), 0.5))


def test_a_site_with_no_possible_class_is_an_input_error():
    with pytest.raises(InputError, match="rule out every class"):
        eliminate(potts(lattice(1, 2), 0.5, np.array([[0, 0], [-np.inf, -np.inf]])))


def read_uai(path):
    """A binary pairwise model as a field, and the constant that its log Z leaves out."""
    words = iter(path.read_text().split()[1:])

    def take(count):
        return [float(next(words)) for _ in range(int(count))]

    size = len(take(next(words)))
    scopes = [[int(site) for site in take(next(words))] for _ in range(int(next(words)))]
    log_potentials, weights, constant = np.zeros((size, 2)), {}, 0.0
    for scope in scopes:
        table = np.log(take(next(words)))
        if len(scope) == 1:
            log_potentials[scope[0]] += table
            continue
        weights[min(scope), max(scope)] = weight = (table[0] - table[1] - table[2] + table[3]) / 2
        log_potentials[scope, 1] += table[[2, 1]] - table[0] + weight
        constant += table[0] - weight
    graph = Graph.from_pairs(size, list(weights))
    ordered = np.array([weights[edge] for edge in sorted(weights)])
    return Field(graph, log_potentials, np.eye(2), ordered), constant


@pytest.mark.parametrize("name", ["Grids_11", "Grids_12", "Grids_15"])
def test_the_uai_competition_answers_are_matched_to_their_six_digits(shared, name):
    field, constant = read_uai(shared / "uai" / f"{name}.uai")
    marginals = np.array((shared / "uai" / f"{name}.uai.MAR").read_text().split()[2:], float)
    log10_z = float((shared / "uai" / f"{name}.uai.PR").read_text().split()[1])
    found = eliminate(field)
    assert_allclose(found.probabilities, marginals.reshape(-1, 3)[:, 1:], rtol=5.1e-6)
    assert (found.log_z + constant) / np.log(10) == pytest.approx(log10_z, abs=5e-4)
