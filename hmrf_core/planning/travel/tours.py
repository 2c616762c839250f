"""Shorten routes with PyVRP. A route is a list of rows of `xy`; none comes back longer."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from hmrf_core.arrays import Floats, Ints
from hmrf_core.planning.travel.fleet import Fleet

_MOST_STOPS = 500
"""Stops solved together. PyVRP holds all their distances, so more are solved in parts."""
_ITERATIONS = 150
"""A count and not a time limit, so that routes are the same on any machine."""
_TICKS = 1_000_000
"""PyVRP counts in integers: this many to the longest distance, and to a day."""


def length(points: Floats) -> float:
    return float(np.hypot(*np.diff(points, axis=0).T).sum())


def shorten_path(xy: Floats, route: list[int], start: Floats, end: Floats, seed: int) -> list[int]:
    """Reorder one route between fixed ends."""
    shortened: list[int] = []
    for first in range(0, len(route), _MOST_STOPS):
        part, rest = route[first : first + _MOST_STOPS], route[first + _MOST_STOPS :]
        ends = [xy[shortened[-1]] if shortened else start, xy[rest[0]] if rest else end]
        shortened += _solve(xy, [part], np.array(ends), np.zeros(len(xy), np.int64), 0.0, seed)[0]
    return shortened


def shorten_days(
    xy: Floats, hours: Floats, routes: list[list[int]], fleet: Fleet, seed: int
) -> list[list[int]]:
    """Share out and reorder the stops of round trips that each fit in a day."""
    assert fleet.day_hours is not None
    ends = np.array([fleet.base, fleet.base])
    visit_ticks = np.ceil(hours / fleet.day_hours * _TICKS).astype(np.int64)
    ticks_per_metre = fleet.hours_per_metre / fleet.day_hours * _TICKS
    return [
        route
        for group in _groups(routes)
        for route in _solve(xy, group, ends, visit_ticks, ticks_per_metre, seed)
    ]


def _groups(routes: list[list[int]]) -> Iterator[list[list[int]]]:
    group: list[list[int]] = []
    for route in routes:
        if group and sum(map(len, group)) + len(route) > _MOST_STOPS:
            yield group
            group = []
        group.append(route)
    yield group


def _solve(
    xy: Floats,
    routes: list[list[int]],
    ends: Floats,
    visit_ticks: Ints,
    ticks_per_metre: float,
    seed: int,
) -> list[list[int]]:
    import pyvrp
    from pyvrp.exceptions import PenaltyBoundWarning
    from pyvrp.stop import MaxIterations

    stops = [stop for route in routes for stop in route]
    points = np.vstack([ends, xy[stops]])
    metres = cdist(points, points)
    data = pyvrp.ProblemData(
        [pyvrp.Location(x, y) for x, y in points],
        [pyvrp.Client(2 + n, service_duration=visit_ticks[stop]) for n, stop in enumerate(stops)],
        [pyvrp.Depot(0), pyvrp.Depot(1)],
        [pyvrp.VehicleType(len(routes), end_depot=1, shift_duration=_TICKS)],
        [np.round(metres / max(metres.max(), 1e-9) * _TICKS).astype(np.int64)],
        # Durations round up, so that a route that fits here fits in truth.
        [np.ceil(metres * ticks_per_metre).astype(np.int64)],
    )
    clients = {stop: client for client, stop in enumerate(stops)}
    start = pyvrp.Solution(data, [[clients[stop] for stop in route] for route in routes])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PenaltyBoundWarning)
        best = pyvrp.solve(
            data, MaxIterations(_ITERATIONS), seed % 2**32, False, initial_solution=start
        ).best
    found = [[stops[step.idx] for step in route if step.is_client()] for route in best.routes()]

    def total(routes: list[list[int]]) -> float:
        return sum(length(np.vstack([ends[0], xy[route], ends[1]])) for route in routes)

    return found if best.is_feasible() and total(found) < total(routes) else routes
