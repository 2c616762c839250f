"""What any sample is worth."""

import numpy as np

from hmrf_core.arrays import Floats
from hmrf_core.inference.auto import infer
from hmrf_core.models.learned import LearnedBelief
from hmrf_core.planning import trend_value
from hmrf_core.planning.criteria import Criterion
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.worth import Curve, Value

_WORLDS = 16


def value(problem: Problem, sample: Sample) -> Value:
    """The criterion's expectation once the sample and the pending visits are in."""
    if isinstance(problem.belief, LearnedBelief):
        return trend_value.value(problem, sample)
    totals = _simulated(problem, sample, problem.criterion)
    return Value(float(totals.mean()), float(totals.std() / _WORLDS**0.5), "simulation")


def curve(problem: Problem, sample: Sample) -> Curve:
    """The expected share of mapped sites that are right after the first 0, ..., all visits."""
    if isinstance(problem.belief, LearnedBelief):
        return trend_value.curve(problem, sample)
    visits = np.unique(np.linspace(0, len(sample), 6).astype(int))
    shares = np.array([_simulated(problem, sample[:count], Criterion()) for count in visits])
    shares /= max(problem.mapped.sum(), 1)
    return Curve(visits, shares.mean(axis=1), shares.std(axis=1) / _WORLDS**0.5)


def _simulated(problem: Problem, sample: Sample, criterion: Criterion) -> Floats:
    visits, rng = problem.pending + sample, problem.rng("value")
    truths = problem.belief.draw(_WORLDS, rng)[:, visits.sites]
    tables = problem.detector.at(visits.sites, visits.methods)
    totals = []
    for results in problem.detector.observe(visits.sites, visits.methods, truths, rng):
        with np.errstate(divide="ignore"):
            logs = np.log(tables[np.arange(len(visits)), :, results])
        marginals = infer(problem.belief.field.given(visits.sites, logs))
        totals.append(criterion.site_values(marginals.probabilities[problem.mapped]).sum())
    return np.array(totals)
