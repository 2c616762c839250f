"""Graphs and fields for tests, the awkward ones included."""

import numpy as np
from hypothesis import strategies as st

from hmrf_core.inference.field import Field
from hmrf_core.sites.graph import Graph
from hmrf_core.sites.layout import Layout

SQUARE = ((0, 1), (1, 0))
HEXAGONAL = (*SQUARE, (1, 1))
TOUCHING = (*HEXAGONAL, (1, -1))


def lattice(rows, cols, steps=SQUARE):
    """A row-major grid, in which each site is joined to those at the given steps from it."""
    row, col = np.divmod(np.arange(rows * cols), cols)
    pairs = []
    for down, across in steps:
        sites = np.flatnonzero((row + down < rows) & (col + across >= 0) & (col + across < cols))
        pairs.append(np.column_stack([sites, sites + down * cols + across]))
    return Graph.from_pairs(rows * cols, np.concatenate(pairs))


def random_tree(size, rng):
    names = rng.permutation(size)
    return Graph.from_pairs(size, [(names[i], names[rng.integers(i)]) for i in range(1, size)])


def layout_of(graph, rows=None, zones=None, **columns):
    """A layout with no geometry to speak of. Columns are in file order."""
    rows = np.arange(graph.size) if rows is None else np.asarray(rows)
    xy = np.column_stack([np.arange(graph.size), np.zeros(graph.size)])
    return Layout(xy, graph, rows, lambda name: np.array(columns[name]), "S{}".format, zones or {})


def potts(graph, beta, log_potentials=None, classes=2):
    if log_potentials is None:
        log_potentials = np.zeros((graph.size, classes))
    pair = np.eye(log_potentials.shape[1])
    return Field(graph, log_potentials, pair, np.full(len(graph.edges), beta))


def awkward_field(graph, classes, rng, strength=1.0):
    """Any mix of a Potts or a full table, equal or signed weights, and ruled-out classes."""
    log_potentials = rng.normal(size=(graph.size, classes))
    ruled_out = rng.random(log_potentials.shape) < rng.choice([0, 0.25])
    ruled_out[np.arange(graph.size), rng.integers(classes, size=graph.size)] = False
    log_potentials[ruled_out] = -np.inf
    table = rng.normal(scale=0.4, size=(classes, classes))
    pair = np.eye(classes) if rng.random() < 0.5 else table + table.T
    signed = rng.normal(size=len(graph.edges))
    weights = [signed, np.abs(signed), np.full_like(signed, rng.normal())][rng.integers(3)]
    return Field(graph, log_potentials, pair, strength * weights)


@st.composite
def small_fields(draw, trees=False, strength=1.0):
    """Awkward fields with few enough maps to list."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    classes = draw(st.sampled_from([2, 2, 3, 4, 8]))
    size = max({2: 11, 3: 7, 4: 6, 8: 4}[classes] - draw(st.sampled_from([0, 0, 1, 3, 10])), 1)
    if trees:
        return awkward_field(random_tree(size, rng), classes, rng, strength)
    pairs = rng.integers(size, size=(rng.integers(4 * size), 2))
    return awkward_field(Graph.from_pairs(size, pairs), classes, rng, strength)
