"""Binary belief propagation on a grid by fbgbp, on all cores."""

import os

import numpy as np
from fbgbp import FastBinaryGridBeliefPropagation

_OFFSETS = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]], np.int16)


def prepare(log_potentials, beta, steps):
    shape = np.array(log_potentials.shape[:2], np.uint32)

    def run():
        # fbgbp takes its potentials with the grid, so that new potentials need a new grid.
        absent, present = np.exp(log_potentials).reshape(-1, 2).T.copy()
        grid = FastBinaryGridBeliefPropagation(shape, _OFFSETS, absent, present, np.exp(beta), 1.0)
        grid.run(precision=0.0, max_iter=steps, n_threads=os.cpu_count())
        chances = grid.marginals().ravel()
        return np.column_stack([1 - chances, chances])

    return run
