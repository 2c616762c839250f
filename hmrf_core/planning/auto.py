"""`auto`: the best method for the problem."""

from hmrf_core.planning import look_ahead
from hmrf_core.planning.problem import Problem, Sample


def choose(problem: Problem, size: int | None) -> Sample:
    return look_ahead.choose(problem, size)
