"""`lspi`: least-squares policy iteration (Lagoudakis and Parr), the 2012 talk's comparison.

It has the features of LSDP, but one set of weights for all steps: the fixed point of the
projected Bellman equation, found by LSTD-Q.
"""

import numpy as np

from hmrf_core.arrays import Floats
from hmrf_core.planning.effort import Effort
from hmrf_core.planning.policy import Policy
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.reinforcement import training
from hmrf_core.planning.reinforcement.following import follow
from hmrf_core.planning.reinforcement.histories import Histories

_RIDGE = 1e-3
"""The pull towards the current weights, per history."""


def choose(problem: Problem, size: int | None) -> Sample:
    return follow(_LSPI, problem, size)


def train(problem: Problem, histories: int | None = None) -> Policy:
    """Train for the budget that is left: on 8,000 histories, or fewer for a large problem."""
    training.check_budget(problem)
    return training.train(_LSPI, problem, histories, None)


def refit(histories: Histories, weights: Floats) -> Floats:
    """Solve sum of phi (phi - phi')' w = sum of phi reward, over all steps at once."""
    ridge = _RIDGE * len(histories.visits)
    system, pull = ridge * np.eye(weights.shape[1]), ridge * weights[0]
    for _, (features, following, rewards) in histories.backwards(weights):
        rows = features.astype(float)
        system += rows.T @ (rows - following)
        pull += rewards @ rows
    return np.tile(np.linalg.solve(system, pull), (len(weights), 1))


def _effort(visits: float, sites: int) -> Effort:
    return Effort(1e-10 * sites**2 * (visits + 4.0 * sites), 24.0 * sites**2)


_LSPI = training.Learner("lspi", refit, _effort)
