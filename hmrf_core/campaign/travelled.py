"""The travel that a change to the log adds or saves. A batch's stops carry their own."""

from collections.abc import Sequence

import numpy as np

from hmrf_core.campaign.log import Entry, Standing
from hmrf_core.campaign.state import State
from hmrf_core.campaign.trail import Step
from hmrf_core.campaign.visits import Visit
from hmrf_core.planning.travel.routes import metres_to_cover
from hmrf_core.planning.travel.tours import length


def unplanned_metres(state: State, visits: Sequence[Visit]) -> float:
    """The travel to visits that had not been sent out, and so were on no route."""
    if state.problem.fleet is None:
        return 0.0
    standing = state.log.standing
    new = [visit for visit in visits if not visit.old and visit.site_id not in standing.pending]
    if state.problem.fleet.day_hours is None:
        return _cover(state, new)
    # Results entered one by one share their day's routes, and are not a round trip each.
    metres = 0.0
    for day in dict.fromkeys(map(_day, new)):
        earlier = _on(standing, day)
        later = earlier + [visit for visit in new if _day(visit) == day]
        metres += _added(state, earlier, later)
    return metres


def with_travel(state: State, entry: Entry) -> Entry:
    """A correction or a recall, with the travel by which it changes the routes."""
    fleet = state.problem.fleet
    if fleet is None:
        return entry
    before, after = state.log.standing, state.log.add(entry).standing
    if fleet.day_hours is None:
        return entry.replace(metres=_walk(state, after.trail) - _walk(state, before.trail))
    changed, visits = set(before.trail) ^ set(after.trail), before.visits | after.visits
    metres = 0.0
    for route in {step.route for step in changed if step.route}:
        old, new = ([s for s in one.trail if s.route == route] for one in (before, after))
        metres += _walk(state, new, home=True) - _walk(state, old, home=True)
    for day in {_day(visits[step.visit]) for step in changed if step.visit and not step.route}:
        metres += _added(state, _on(before, day), _on(after, day))
    return entry.replace(metres=metres)


def _day(visit: Visit) -> object:
    return visit.date or visit.round


def _on(standing: Standing, day: object) -> list[Visit]:
    visits = (standing.visits[step.visit] for step in standing.trail if step.visit)
    return [visit for visit in visits if _day(visit) == day]


def _added(state: State, old: Sequence[Visit], new: Sequence[Visit]) -> float:
    """The rise in a day's travel. A mended result or note needs no routing."""
    if [visit.site_id for visit in old] == [visit.site_id for visit in new]:
        return 0.0
    return _cover(state, new) - _cover(state, old)


def _cover(state: State, visits: Sequence[Visit]) -> float:
    return metres_to_cover(state.problem, state.setup.numbers([v.site_id for v in visits]))


def _walk(state: State, steps: Sequence[Step], home: bool = False) -> float:
    problem = state.problem
    assert problem.fleet is not None
    xy = problem.layout.xy[state.setup.numbers([step.site_id for step in steps])]
    return length(np.vstack([problem.fleet.base, xy, *[problem.fleet.base] * home]))
