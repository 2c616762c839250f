"""What the ways of foreseeing a visit's gain have in common."""

from abc import ABC, abstractmethod

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.planning.gains.goal import Goal
from hmrf_core.planning.problem import Problem

WORLDS = 16


class Forecast(ABC):
    """Gains on top of assumed visits, which are given simulated results."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.assumed: dict[int, int] = {}
        """The method of each assumed visit, by site."""

    @abstractmethod
    def gains(self, sites: Ints, method: int, roughly: bool = False) -> Floats:
        """Each visit's gain. `roughly` may be far quicker, and good only for screening."""

    def assume(self, site: int, method: int) -> Mask:
        """Count on a visit, if it is not counted yet. Say which sites' gains may have changed."""
        changed = np.zeros(len(self.problem.layout), bool)
        if site not in self.assumed:
            self.assumed[site] = method
            self._simulate(site, method, changed)
        return changed

    def forget(self, site: int) -> Mask:
        """Take back an assumed visit. Say which sites' gains may have changed."""
        changed = np.zeros(len(self.problem.layout), bool)
        del self.assumed[site]
        self._take_back(site, changed)
        return changed

    @abstractmethod
    def _simulate(self, site: int, method: int, changed: Mask) -> None:
        """Give the visit its results."""

    @abstractmethod
    def _take_back(self, site: int, changed: Mask) -> None:
        """Remove the visit's results."""


class GoalForecast(Forecast):
    """Gains towards a goal, averaged over worlds with different results."""

    def __init__(self, problem: Problem, goal: Goal) -> None:
        super().__init__(problem)
        self.goal = goal

    def gains(self, sites: Ints, method: int, roughly: bool = False) -> Floats:
        gains = np.zeros(len(sites))
        if self.goal.scoring is not None:
            gains += self._map_gains(sites, method, roughly)
        if self.goal.own is not None:
            detection = self.problem.detector.at(sites, method)
            gains += self.goal.own(sites, self._beliefs(sites), detection).mean(axis=0)
        return gains

    @abstractmethod
    def _map_gains(self, sites: Ints, method: int, roughly: bool) -> Floats:
        """The mean rise in the goal's scoring."""

    @abstractmethod
    def _beliefs(self, sites: Ints) -> Floats:
        """(worlds, len(sites), classes)"""
