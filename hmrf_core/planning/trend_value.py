"""What a sample is worth under the learned model."""

import numpy as np

from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.worth import Curve, Value


def value(problem: Problem, sample: Sample) -> Value:
    values = problem.criterion.site_values(problem.belief.marginals().probabilities)
    values[sample.sites] = values.max()
    return Value(float(values[problem.mapped].sum()), 0.0, "visited sites only")


def curve(problem: Problem, sample: Sample) -> Curve:
    right = problem.belief.marginals().probabilities.max(axis=1)
    gains = np.r_[0, ((1 - right) * problem.mapped)[sample.sites]].cumsum()
    accuracy = (right[problem.mapped].sum() + gains) / problem.mapped.sum()
    return Curve(np.arange(len(sample) + 1), accuracy, np.zeros_like(accuracy))
