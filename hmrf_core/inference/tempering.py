"""Parallel tempering, for strong coupling that fights rough site potentials.

The borders between patches then catch on the potentials, and neither sweeps nor cluster moves
can shift them. Copies of the field with ever weaker coupling can, and pass their maps down.
"""

import numpy as np

from hmrf_core.arrays import Floats
from hmrf_core.inference import sweeps
from hmrf_core.inference.chain import Chain, Sampler
from hmrf_core.inference.field import Field
from hmrf_core.inference.loops import safe_coupling
from hmrf_core.inference.trust import coupling_of

_LOOSE = 1.5
"""Borders move freely at this many times the safe coupling."""
_SWEEPS = 6


def rung_scales(field: Field) -> Floats:
    """The factors on the weights, from 1 down, close enough for about half of all swaps to pass."""
    beta = coupling_of(field)
    cold, hot = np.exp(-beta), np.exp(-min(_LOOSE * safe_coupling(field.graph), beta))
    rungs = 1 + int(np.ceil(1.3 * (hot - cold) * np.sqrt(len(field.weights))))
    return -np.log(np.linspace(cold, hot, rungs)) / beta


class Ladder:
    """A chain, with looser copies of itself to swap maps with."""

    def __init__(self, chain: Chain, scales: Floats) -> None:
        field = chain.sampler.field
        self.scales, self.rungs = scales, [chain]
        for scale in scales[1:]:
            looser = Field(field.graph, field.site_scores, -field.distances, scale * field.weights)
            self.rungs.append(Chain(Sampler(looser, clusters=False), chain.state, chain.rng))
        self._lowest = 0

    def run(self, steps: int, totals: Floats | None = None) -> None:
        """Take steps of the chain, each with a few sweeps of every copy and a round of swaps."""
        for _ in range(steps):
            self.rungs[0].run(1, totals)
            for rung in self.rungs[1:]:
                rung.run(_SWEEPS)
            self._swap()

    def _swap(self) -> None:
        """Odd and even pairs take turns, so that a map keeps its direction along the ladder."""
        rungs, field = self.rungs, self.rungs[0].sampler.field
        terms = field.graph.edges.view(np.uint32), field.weights, field.distances
        strains = [sweeps.strain(*terms, rung.state) for rung in rungs]
        log_ratios = np.diff(self.scales) * np.diff(strains)
        passed = -rungs[0].rng.standard_exponential(len(log_ratios)) < log_ratios
        self._lowest = 1 - self._lowest
        for low in range(self._lowest, len(passed), 2):
            if passed[low]:
                rungs[low].state, rungs[low + 1].state = rungs[low + 1].state, rungs[low].state
