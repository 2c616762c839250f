"""`random`: a simple random sample."""

import numpy as np

from hmrf_core.planning.draft import Draft
from hmrf_core.planning.problem import Problem, Sample


def choose(problem: Problem, size: int | None) -> Sample:
    draft = Draft(problem, size)
    draft.take(problem.rng("random").permutation(np.flatnonzero(draft.free())))
    return draft.sample()
