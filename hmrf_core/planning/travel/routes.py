"""Crews' routes, grown by cheapest insertion while a plan is drafted."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from hmrf_core.arrays import Floats, Ints, Mask
from hmrf_core.compiled import kernel
from hmrf_core.planning.costs import ROUNDING
from hmrf_core.planning.problem import Problem, Sample
from hmrf_core.planning.travel.tours import length, shorten_days, shorten_path

_LAST_SHARE = 0.6
"""The share of its detour that a last stop is charged; shortening the route wins back the rest."""
_PLAUSIBLE_WALK = 1.25
"""Up to this many times the shortest route, a list is taken to be in the order of walking."""


class Routes:
    """One route per crew and day, from the base and back; or one outing, from where the crew is.

    Routes list *stops*: visits, numbered in the order in which they were added.
    """

    def __init__(self, problem: Problem) -> None:
        assert problem.fleet is not None
        self.problem, self.fleet = problem, problem.fleet
        self.daily = self.fleet.day_hours is not None
        self._start = _start(problem)
        self._most = 1 if not self.daily else self.fleet.crews * (problem.days or np.inf)
        self._xy = np.empty((0, 2))
        self._hours = np.empty(0)
        self._routes: list[list[int]] = []
        self._shortened = 0
        self._lay_out()

    @property
    def cost(self) -> float:
        """The cost of all travel, the way home included."""
        return self.metres * self.fleet.cost_per_metre

    def fit(self, sites: Ints, method: int, budgets: Floats) -> Mask:
        """Which sites fit in some crew's day, by a detour that costs at most `budgets`."""
        detours, legs = self._insertions(sites, method)
        return (legs >= 0) & (detours * self.fleet.cost_per_metre <= budgets + ROUNDING)

    def prices(self, sites: Ints, method: int, visit_costs: Floats, remaining: float) -> Floats:
        """Visit costs plus each site's share of the detour to it.

        Stops added later will lie along a detour and share it. Charging it in full would keep
        the first stops, and so the whole route, close to the base.
        """
        fleet, problem = self.fleet, self.problem
        typical = float(problem.costs.sites.mean() + problem.costs.results.mean())
        per_metre, to_come = fleet.cost_per_metre, remaining / max(typical, ROUNDING)
        if problem.days is not None:
            visit_hours = max(typical if fleet.visit_hours is None else fleet.visit_hours, 1e-3)
            # The crews' time is what runs out, so it is priced at the visits that it displaces.
            per_metre = max(per_metre, fleet.hours_per_metre * typical / visit_hours)
            to_come = min(to_come, self._spare_hours / visit_hours)
        done = len(self._xy) + 1
        share = done / (done + max(to_come - 1, 0)) if np.isfinite(to_come) else 1.0
        return (
            visit_costs + per_metre * _LAST_SHARE * share**0.5 * self._insertions(sites, method)[0]
        )

    def add(self, site: int, method: int) -> None:
        """Insert a visit where its detour is least; if it fits nowhere, it gets a day alone."""
        sites = np.array([site])
        leg = self._insertions(sites, method)[1][0]
        route, place = self._places[leg] if leg >= 0 else (len(self._routes), 0)
        if route == len(self._routes):
            self._routes.append([])
        self._routes[route].insert(place, len(self._xy))
        self._xy = np.concatenate([self._xy, self.problem.layout.xy[sites]])
        self._hours = np.concatenate([self._hours, self._visit_hours(sites, method)])
        self._lay_out()

    def shorten(self) -> bool:
        """Reorder the stops to save travel, and say whether that saved any."""
        if self.problem.moves or len(self._xy) == self._shortened or len(self._xy) < 3:
            return False
        before, self._shortened, seed = self.metres, len(self._xy), self.problem.seed
        if self.daily:
            self._routes = shorten_days(self._xy, self._hours, self._routes, self.fleet, seed)
        else:
            ends = self._start, self.fleet.base
            self._routes = [shorten_path(self._xy, self._routes[0], *ends, seed)]
        self._lay_out()
        return self.metres < before * (1 - 1e-6)

    def arrange(self, sample: Sample) -> Sample:
        """The sample, given in the order of adding, in the order of travel."""
        self.shorten()
        order = np.array([stop for route in self._routes for stop in route], np.int64)
        numbers = np.repeat(np.arange(len(self._routes)), [len(route) for route in self._routes])
        return replace(sample[order], routes=numbers, shortfall=sample.shortfall)

    def _lay_out(self) -> None:
        """List the legs into which a stop may be inserted, and the hours that each can spare."""
        fleet = self.fleet
        routes = [*self._routes, []] if len(self._routes) < self._most else self._routes
        legs, self._places = [np.empty((0, 5))], []
        self.metres, self._spare_hours = 0.0, 0.0
        for number, route in enumerate(routes):
            points = np.vstack([self._start, self._xy[route], fleet.base])
            metres = length(points)
            spare = (fleet.day_hours or np.inf) - metres * fleet.hours_per_metre
            spare -= self._hours[route].sum()
            self.metres += metres
            self._spare_hours += spare
            # Under a limit on moves, the order of choosing is the order of walking.
            first = len(route) if self.problem.moves else 0
            spares = np.full(len(points) - 1, spare)
            legs.append(np.column_stack([points[:-1], points[1:], spares])[first:])
            self._places += [(number, place) for place in range(first, len(route) + 1)]
        if self._most > len(routes):
            self._spare_hours += (self._most - len(routes)) * (fleet.day_hours or 0)
        self._legs = np.concatenate(legs)

    def _visit_hours(self, sites: Ints, method: int) -> Floats:
        costs = self.problem.costs
        if self.fleet.visit_hours is None:
            return costs.worst(sites, method)
        return np.full(len(sites), self.fleet.visit_hours * costs.methods[method])

    def _insertions(self, sites: Ints, method: int) -> tuple[Floats, Ints]:
        """Each site's least detour, and the leg that gives it: -1 where no day has room."""
        detours, legs = np.zeros(len(sites)), np.full(len(sites), -1, np.int64)
        xy, hours = self.problem.layout.xy[sites], self._visit_hours(sites, method)
        _cheapest_insertions(xy, hours, self._legs, self.fleet.hours_per_metre, detours, legs)
        return detours, legs


@kernel
def _cheapest_insertions(
    xy: Floats, hours: Floats, legs: Floats, hours_per_metre: float, detours: Floats, chosen: Ints
) -> None:
    for leg in range(len(legs)):
        from_x, from_y, to_x, to_y, spare = legs[leg]
        direct = np.sqrt((to_x - from_x) ** 2 + (to_y - from_y) ** 2)
        for site in range(len(xy)):
            if hours[site] > spare + 1e-9:
                continue
            x, y = xy[site, 0], xy[site, 1]
            detour = np.sqrt((x - from_x) ** 2 + (y - from_y) ** 2)
            detour = max(detour + np.sqrt((x - to_x) ** 2 + (y - to_y) ** 2) - direct, 0.0)
            fits = hours[site] + detour * hours_per_metre <= spare + 1e-9
            if fits and (chosen[site] < 0 or detour < detours[site]):
                detours[site], chosen[site] = detour, leg


def _start(problem: Problem) -> Floats:
    assert problem.fleet is not None
    if problem.fleet.day_hours is None and problem.position is not None:
        return problem.layout.xy[problem.position]
    return problem.fleet.base


def leg_metres(problem: Problem, sample: Sample) -> Floats:
    """The way to each visit of a routed sample; for the last of a day, the way home too."""
    assert problem.fleet is not None
    metres = np.zeros(len(sample))
    routes = np.zeros(len(sample)) if sample.routes is None else sample.routes
    for first, end in pairwise([*np.flatnonzero(np.diff(routes, prepend=-1)), len(sample)]):
        points = np.vstack([_start(problem), problem.layout.xy[sample.sites[first:end]]])
        metres[first:end] = np.hypot(*np.diff(points, axis=0).T)
        if problem.fleet.day_hours is not None:
            metres[end - 1] += np.hypot(*(points[-1] - problem.fleet.base))
    return metres


def routed(problem: Problem, sample: Sample) -> Sample:
    """Given visits in the order of the shortest routes found, over as many days as they need."""
    routes = Routes(problem.but(days=None, moves=None))
    for site, method in zip(sample.sites, sample.methods, strict=True):
        routes.add(site, method)
    return routes.arrange(sample)


def metres_to_cover(problem: Problem, sites: Ints) -> float:
    """An estimate of the travel to sites that were visited without being sent out.

    It is the length of the shortest routes found; on an outing, that of the order given, unless
    that is too long to be the order of walking.
    """
    assert problem.fleet is not None
    given = Sample.of(sites)
    shortest, listed = (
        float(leg_metres(problem, s).sum()) for s in (routed(problem, given), given)
    )
    return shortest if problem.fleet.day_hours or listed > _PLAUSIBLE_WALK * shortest else listed
