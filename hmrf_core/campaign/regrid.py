"""Give a survey new sites, and carry its visits and painted sites over by their place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pyproj import Transformer

from hmrf_core.arrays import Floats, Ints
from hmrf_core.campaign.log import Entry, Log
from hmrf_core.campaign.selections import Selection
from hmrf_core.campaign.settings import Settings
from hmrf_core.campaign.setup import Setup
from hmrf_core.campaign.state import State
from hmrf_core.errors import InputError, listed
from hmrf_core.sites.sites import Sites


def with_sites(state: State, sites: Sites) -> State:
    """The survey on other sites. Raises `InputError` where that would lose a visit."""
    old, settings = state.setup.sites, state.setup.settings
    if (shift := _shift(old, sites)) is not None:
        if (travel := settings.travel) and travel.base:
            settings = settings.replace(travel=travel.replace(base=tuple(travel.base + shift)))
        return replace(state, setup=Setup(sites, settings))
    if (old.crs is None) != (sites.crs is None):
        raise InputError(
            "Only one of the old and the new sites has a CRS, so they cannot be matched by place. "
            "Start a new project for the new sites."
        )
    per_site = [settings.cost, getattr(settings.model, "site_potentials", None)]
    if any(np.shape(values)[:1] == (len(old),) for values in per_site):  # type: ignore[arg-type]
        raise InputError(
            "Costs or site potentials are listed site by site, and do not carry over to new "
            "sites. Take them from a column first."
        )
    setup = Setup(sites, _moved_settings(settings, old, sites))
    return replace(state, setup=setup, log=_moved_log(state.log, old, sites))


def _shift(old: Sites, new: Sites) -> Floats | None:
    """If these are the same sites, how far they have moved by being given a place on Earth."""
    if old.crs not in (None, new.crs) or len(old) != len(new):
        return None
    shift = (new.xy[0] - old.xy[0]) * (old.crs != new.crs)
    same = np.allclose(old.xy + shift, new.xy, rtol=1e-12, atol=0) and old.ids == new.ids
    return shift if same else None


def _places(site_ids: Sequence[str], old: Sites, new: Sites) -> Ints:
    """The new row at each old site; -1 where there is none."""
    return new.locate(old.xy[old.rows(site_ids)], old.crs) if site_ids else np.empty(0, np.int64)


def _moved_log(log: Log, old: Sites, new: Sites) -> Log:
    if not log.in_force:
        return log
    visits, pending = log.standing.visits, log.standing.pending
    if pending:
        raise InputError(
            f"Sites {listed(list(pending))} are sent out, and their ids would change. Enter their "
            "results or recall them first."
        )
    site_ids = [visit.site_id for visit in visits.values()]
    rows = _places(site_ids, old, new)
    if lost := sorted({site for site, row in zip(site_ids, rows, strict=True) if row < 0}):
        raise InputError(
            f"The visits to {listed(lost)} lie outside the new sites and would be lost. Widen the "
            "area, remove those visits from the log, or start a new project."
        )
    moved = [
        visit.replace(site_id=new.ids[int(row)])
        for visit, row in zip(visits.values(), rows, strict=True)
    ]
    return log.add(Entry(action="move", removed=list(visits), visits=moved, reason="new sites"))


def _moved_settings(settings: Settings, old: Sites, new: Sites) -> Settings:
    def moved(selection: Selection, whole: bool = True) -> Selection:
        """The new sites at the selected ones; with `whole`, also all those inside them."""
        rows = _places(selection.ids, old, new)
        if whole and selection.ids:
            inside = np.isin(old.locate(new.xy, new.crs), old.rows(selection.ids))
            rows = np.r_[rows, np.flatnonzero(inside)]
        return selection.replace(ids=[new.ids[int(row)] for row in np.unique(rows[rows >= 0])])

    travel = settings.travel
    if travel and travel.base and old.crs != new.crs:
        base = Transformer.from_crs(old.crs, new.crs, always_xy=True).transform(*travel.base)
        travel = travel.replace(base=base)
    return settings.replace(
        zones={name: moved(zone) for name, zone in settings.zones.items()},
        closed=moved(settings.closed),
        must_visit=moved(settings.must_visit, whole=False),
        mapped=settings.mapped and moved(settings.mapped),
        travel=travel,
    )
