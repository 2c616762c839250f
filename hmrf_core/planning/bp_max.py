"""`bp-max`: the most uncertain site, after each result."""

from hmrf_core.planning import bp_rank
from hmrf_core.planning.problem import Problem, Sample


def choose(problem: Problem, size: int | None) -> Sample:
    return bp_rank.choose(problem, size)
