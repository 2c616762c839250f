"""Exact marginals by pyAgrum's junction tree, including its triangulation."""

import numpy as np
import pyagrum

from benchmarks.peers import grid_edges


def prepare(log_potentials, beta, steps):
    side, _, classes = log_potentials.shape
    field = pyagrum.MarkovRandomField()
    for site, row in enumerate(np.exp(log_potentials).reshape(-1, classes)):
        field.add(pyagrum.RangeVariable(f"s{site}", "", 0, classes - 1))
        field.addFactor([f"s{site}"]).fillWith(row.tolist())
    table = np.exp(beta * np.eye(classes)).ravel().tolist()
    for low, high in grid_edges(side):
        field.addFactor([f"s{low}", f"s{high}"]).fillWith(table)

    def run():
        inference = pyagrum.ShaferShenoyMRFInference(field)
        inference.makeInference()
        return np.array([inference.posterior(site).toarray() for site in range(side * side)])

    return run
