"""The most probable binary map by OR-Tools' max-flow, on capacities rounded to a millionth."""

import numpy as np
from ortools.graph.python.max_flow import SimpleMaxFlow

from benchmarks.peers import grid_edges

_UNITS = 1e6


def prepare(log_potentials, beta, steps):
    low, high = grid_edges(len(log_potentials)).T
    sites = np.arange(len(log_potentials) ** 2)
    source, sink = len(sites), len(sites) + 1

    def run():
        gains = np.rint(np.diff(log_potentials).ravel() * _UNITS).astype(np.int64)
        tails = np.r_[low, high, np.where(gains > 0, source, sites)]
        heads = np.r_[high, low, np.where(gains > 0, sites, sink)]
        capacities = np.r_[np.full(2 * len(low), round(beta * _UNITS)), np.abs(gains)]
        network = SimpleMaxFlow()
        network.add_arcs_with_capacity(tails, heads, capacities)
        network.solve(source, sink)
        present = np.zeros(len(sites) + 2, np.int8)
        present[network.get_source_side_min_cut()] = 1
        return present[: len(sites)]

    return run
