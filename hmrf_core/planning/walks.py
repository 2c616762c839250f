"""With limited moves, take the first step of the best path rather than the best step."""

from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial.distance import cdist

from hmrf_core.arrays import Floats, Ints
from hmrf_core.planning.draft import Draft
from hmrf_core.planning.moves import Moves
from hmrf_core.planning.selection import Gains, merits
from hmrf_core.sites.layout import Layout

_NEARBY = 300
"""How many sites around the walker a path may use."""
_DEPTH = 12
_WIDTH = 96
_OVERLAP = 1.5
"""Over this many site spacings, the share of a gain that an earlier stop takes falls by e."""
_PATIENCE = 0.97
"""The weight of each stop against the one before, since the path will be planned again."""
_BEACONS = 32
_WORTH_THE_TRIP = 1.5

_reaches: WeakKeyDictionary[Layout, dict[Moves, dict[int, Ints]]] = WeakKeyDictionary()


class SiteGains(Gains, Protocol):
    def at(self, sites: Ints, method: int) -> Floats:
        """The gain of each of some free sites, whatever the moves allow."""


class Walk:
    """`Gains` that offer one site: the next stop of the best path found by beam search."""

    def __init__(self, gains: SiteGains) -> None:
        self._gains = gains

    def assume(self, site: int, method: int) -> None:
        self._gains.assume(site, method)

    def score(self, draft: Draft, method: int) -> tuple[Ints, Floats]:
        problem, layout = draft.problem, draft.problem.layout
        steps = _steps_left(draft)
        if draft.position is None:
            sites, gains = self._gains.score(draft, method)
            best = draft.best(sites, merits(draft, sites, gains, method), method)
            if best is None or steps < 2:
                return sites, gains
            nearby = _nearby(draft, sites[best])
            firsts = nearby[draft.allowed(nearby, method)]
        else:
            firsts = draft.within_reach(method)
            if steps < 2 or not 0 < len(firsts) < _NEARBY:
                return self._gains.score(draft, method)
            nearby = np.union1d(_nearby(draft, draft.position), firsts)
        worth = self._merits(draft, nearby, method) * (1 + 1e-6 * problem.tie_breaks[nearby])
        beacon = self._better_ground(draft, method, worth.max(), steps)
        if beacon is None:
            first = _best_path(draft, nearby, worth, np.searchsorted(nearby, firsts), steps)
        else:
            first = firsts[cdist(layout.xy[[beacon]], layout.xy[firsts]).argmin()]
        return np.array([first]), self._gains.at(np.array([first]), method)

    def _merits(self, draft: Draft, sites: Ints, method: int) -> Floats:
        return merits(draft, sites, self._gains.at(sites, method), method)

    def _better_ground(self, draft: Draft, method: int, here: float, steps: int) -> int | None:
        """A far site to head for, if gains there repay the visits spent on the way."""
        problem, layout = draft.problem, draft.problem.layout
        if draft.position is None or len(layout) <= _NEARBY:
            return None
        wanted = np.flatnonzero(draft.free() & problem.mapped)
        if not wanted.size:
            return None
        # The same beacons at every step, so that the walker keeps its course.
        count = min(_BEACONS, len(wanted))
        beacons = np.sort(wanted[np.argpartition(problem.tie_breaks[wanted], count - 1)[:count]])
        origin = layout.xy[[draft.position]]
        stride = cdist(origin, layout.xy[_reach(draft, draft.position)]).max()
        on_the_way = cdist(origin, layout.xy[beacons])[0] / max(stride, layout.spacing)
        worth = self._merits(draft, beacons, method) * np.maximum(1 - on_the_way / steps, 0)
        return int(beacons[worth.argmax()]) if worth.max() > _WORTH_THE_TRIP * abs(here) else None


def _steps_left(draft: Draft) -> int:
    left = draft.problem.visits_left
    return len(draft.problem.layout) if left is None else left - len(draft)


def _nearby(draft: Draft, site: int) -> Ints:
    layout = draft.problem.layout
    if len(layout) <= _NEARBY:
        return np.flatnonzero(draft.free())
    near = np.union1d(layout.tree.query(layout.xy[site], _NEARBY)[1], [site])
    return near[draft.free()[near]]


def _reach(draft: Draft, site: int) -> Ints:
    layout, moves = draft.problem.layout, draft.problem.moves
    assert moves is not None
    known = _reaches.setdefault(layout, {}).setdefault(moves, {})
    if site not in known:
        known[site] = moves.reach(layout, site)
    return known[site]


def _successors(draft: Draft, sites: Ints) -> Ints:
    """Per site, the places in `sites` of its moves, padded with its own place."""
    reaches = [_reach(draft, site) for site in sites.tolist()]
    lengths = np.array([len(reach) for reach in reaches])
    targets = np.repeat(sites[:, None], lengths.max(), axis=1)
    targets[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(reaches)
    places = np.searchsorted(sites, targets).clip(max=len(sites) - 1)
    return np.where(sites[places] == targets, places, np.arange(len(sites))[:, None])


def _best_path(draft: Draft, sites: Ints, worth: Floats, firsts: Ints, steps: int) -> int:
    """The first site of the path of most worth. `firsts` are places in `sites`, which is sorted.

    A stop brings its worth, divided by 1 plus its overlap with the stops before it. A path that
    meets a dead end brings no more.
    """
    layout = draft.problem.layout
    distances = cdist(layout.xy[sites], layout.xy[sites])
    overlaps = np.exp(-distances / (_OVERLAP * layout.spacing))
    overlaps[distances < draft.problem.spacing * (1 - 1e-9)] = np.inf
    np.fill_diagonal(overlaps, np.inf)
    successors = _successors(draft, sites)
    ends, totals, crowding = firsts, worth[firsts], overlaps[firsts]
    best, top = firsts[totals.argmax()], totals.max()
    for step in range(1, min(steps, _DEPTH)):
        nexts = successors[ends]
        shared = np.take_along_axis(crowding, nexts, axis=1)
        paths, moves = np.nonzero(np.isfinite(shared))
        if not paths.size:
            break
        ends = nexts[paths, moves]
        totals = totals[paths] + _PATIENCE**step * worth[ends] / (1 + shared[paths, moves])
        kept = np.argsort(-totals, kind="stable")[:_WIDTH]
        paths, ends, totals = paths[kept], ends[kept], totals[kept]
        firsts, crowding = firsts[paths], crowding[paths] + overlaps[ends]
        if totals[0] > top:
            best, top = firsts[0], totals[0]
    return int(sites[best])
