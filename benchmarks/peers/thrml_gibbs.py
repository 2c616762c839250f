"""Binary block Gibbs sampling by thrml: two chains of `steps` sweeps, compiled beforehand."""

import jax
import jax.numpy as jnp
import numpy as np
from thrml import Block, SamplingSchedule, SpinNode, sample_states
from thrml.models import IsingEBM, IsingSamplingProgram, hinton_init

from benchmarks.peers import grid_edges


def prepare(log_potentials, beta, steps):
    side = len(log_potentials)
    nodes = [SpinNode() for _ in range(side * side)]
    edges = [(nodes[low], nodes[high]) for low, high in grid_edges(side).tolist()]
    biases = jnp.array(np.diff(log_potentials).ravel() / 2)
    model = IsingEBM(nodes, edges, biases, jnp.full(len(edges), beta / 2), jnp.array(1.0))
    colours = np.indices((side, side)).sum(axis=0).ravel() % 2
    blocks = [Block([nodes[site] for site in np.flatnonzero(colours == c)]) for c in (0, 1)]
    program = IsingSamplingProgram(model, blocks, clamped_blocks=[])
    schedule = SamplingSchedule(n_warmup=steps, n_samples=1, steps_per_sample=1)
    everything = [Block(nodes)]

    @jax.jit
    def chain(key):
        start = hinton_init(key, model, blocks, ())
        return sample_states(key, program, schedule, start, [], everything)[0][0]

    return lambda: np.array([chain(jax.random.key(seed)) for seed in (0, 1)])
