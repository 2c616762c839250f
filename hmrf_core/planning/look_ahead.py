"""`look-ahead`: the visits expected to improve the map most."""

from hmrf_core.models.learned import LearnedBelief
from hmrf_core.planning import bp_max, trend_gains
from hmrf_core.planning.problem import Problem, Sample


def choose(problem: Problem, size: int | None) -> Sample:
    if isinstance(problem.belief, LearnedBelief):
        return trend_gains.choose(problem, size)
    return bp_max.choose(problem, size)
