"""Belief propagation by PGMax, with its factor graph built and compiled beforehand."""

import jax
import jax.extend
import numpy as np
from pgmax import fgraph, fgroup, infer, vgroup

from benchmarks.peers import grid_edges

# PGMax 0.6.1 looks for the backend where JAX used to keep it, and is fastest on a recent JAX.
jax.lib.xla_bridge = jax.extend.backend


def prepare(log_potentials, beta, steps):
    side, _, classes = log_potentials.shape
    sites = vgroup.NDVarArray(num_states=classes, shape=(side * side,))
    graph = fgraph.FactorGraph(variable_groups=sites)
    names = sites[:]
    pairs = [[names[low], names[high]] for low, high in grid_edges(side).tolist()]
    graph.add_factors(fgroup.PairwiseFactorGroup(pairs, beta * np.eye(classes)))
    bp = infer.build_inferer(graph.bp_state, backend="bp")

    @jax.jit
    def marginals(evidence):
        start = bp.init(evidence_updates={sites: evidence})
        end = bp.run(start, num_iters=steps, damping=0.0, temperature=1.0)
        return infer.get_marginals(bp.get_beliefs(end))[sites]

    return lambda: np.asarray(marginals(log_potentials.reshape(-1, classes)))
