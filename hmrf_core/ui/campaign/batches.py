"""Batches: plan one, send it out, and type in its results as they come back."""

import uuid
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hmrf_core.campaign.log import Stop
from hmrf_core.campaign.outlook import outlook
from hmrf_core.campaign.plan import Plan
from hmrf_core.campaign.visits import NO_ACCESS, NOT_HABITAT
from hmrf_core.charts.captions import counted
from hmrf_core.charts.marks import stop_marks
from hmrf_core.errors import InputError, listed
from hmrf_core.survey import Survey
from hmrf_core.ui import session
from hmrf_core.ui.campaign.field_map import Standing, field_map, next_plan
from hmrf_core.ui.campaign.recording import detail_widgets, details, undo_button
from hmrf_core.ui.downloads import offer_site_list
from hmrf_core.ui.jobs import compute
from hmrf_core.ui.layout import fold, row, say
from hmrf_core.ui.notices import action, plain, show_notes
from hmrf_core.ui.planning import send_button


def show(survey: Survey, now: Standing | None, view: DeltaGenerator) -> None:
    with st.container():
        plan = _replacements(survey)
    with st.container():
        if survey.pending:
            _pending(survey)
    if section := fold("Plan another batch", "add") if survey.pending else st.container():
        with section:
            plan = _next_batch(survey)
    undo_button(survey)
    with view:
        field_map(survey, now, stop_marks(survey, plan.stops if plan else [], "Next batch"))


def _next_batch(survey: Survey) -> Plan | None:
    settings = survey.settings
    size = days = method = None
    with row(wrap=False):
        if settings.travel and settings.travel.day_hours:
            help = "Each crew gets a route for each day."
            days = st.number_input("Days of work", 1, key="days", help=help, bind="query-params")
        else:
            help = "Smaller batches learn sooner from their results."
            size = st.number_input(
                "Sites in the batch", 1, value=10, key="size", help=help, bind="query-params"
            )
        if len(settings.methods) > 1:
            method = st.selectbox(
                "Method",
                [None, *settings.methods],
                format_func=lambda name: name or "Best for each site",
                help="Let the planner choose the survey method, or fix it for this batch.",
            )
    work = partial(survey.plan, size, days=days, method=method)
    plan = next_plan(survey, "next-batch", (size, days, method), work)
    if plan is not None:
        show_notes(plan.notes)
        if len(plan):
            send_button(plan, primary=True)
        ahead = compute("outlook", plan, partial(outlook, survey.state, plan), "Looking ahead")
        if ahead:
            (st.success if ahead.stop else st.caption)(plain(ahead.advice))
    return plan


def _replacements(survey: Survey) -> Plan | None:
    """Offer other sites for those of the latest batch that could not be surveyed."""
    lost = survey.state.log.lost_stops
    if not lost:
        return None
    with st.container(border=True):
        plan = next_plan(survey, "replacements", None, partial(survey.plan, len(lost)))
        offer = f"In their place: {listed(plan.site_ids)}." if plan else ""
        say(f"{counted(len(lost), 'site')} of the last batch could not be surveyed. {offer}")
        if plan:
            st.button("Send out replacements", on_click=action(session.project().send), args=[plan])
    return plan


def _pending(survey: Survey) -> None:
    st.subheader(f"{counted(len(survey.pending), 'site')} sent out", anchor=False)
    _results_table(survey)
    if section := fold("Download for the field", "download"):
        with section:
            offer_site_list(survey, survey.pending)
    if section := fold("Date and observer", "edit_note"):
        with section:
            detail_widgets()
    if section := fold("Recall sites", "keyboard_return"):
        with section:
            sites = [stop.site_id for stop in survey.pending]
            help = "Sites that will not be visited after all. Their budget is freed."
            chosen = st.multiselect("Sites", sites, help=help, placeholder="All")
            st.button("Recall", on_click=action(session.project().recall), args=[chosen or sites])


@dataclass
class _Sheet:
    """A table of pending stops. Its rows stay put while results are typed into it."""

    stops: list[Stop]
    entries: int
    """The length of the log, as far as this table has caused it."""
    key: str = field(default_factory=lambda: f"sheet-{uuid.uuid4().hex}")
    saved: dict[int, tuple[int, dict[str, Any]]] = field(default_factory=dict)
    """Per row, the number of its visit and what was saved."""


def _results_table(survey: Survey) -> None:
    entries = len(survey.state.log.entries)
    sheet = st.session_state.get("sheet")
    # Streamlit forgets a table's edits once it is out of sight.
    if sheet is None or sheet.entries != entries or sheet.key not in st.session_state:
        sheet = st.session_state.sheet = _Sheet(survey.pending, entries)
    table = pd.DataFrame([dict(stop) for stop in sheet.stops]).rename(columns={"site_id": "site"})
    varying = [name for name in ("crew", "day", "method") if table[name].nunique() > 1]
    table = table[["site", *varying]].assign(result=None, note="")
    results = [*survey.settings.classes, NO_ACCESS, NOT_HABITAT]
    st.data_editor(
        table[["site", "result", *varying, "note"]].astype({"result": "string"}),
        key=sheet.key,
        hide_index=True,
        height=min(38 + 35 * len(table), 283),
        disabled=["site", *varying],
        placeholder="",
        column_config={"result": st.column_config.TextColumn(help=plain(", ".join(results)))},
        on_change=_save_edits,
        args=[sheet],
    )
    say(f"Type a result, and it is saved: {', '.join(results)}.")


@action
def _save_edits(sheet: _Sheet) -> None:
    """Save each row that has changed. A faulty row does not hold up the others."""
    faults = []
    for place, edit in st.session_state[sheet.key]["edited_rows"].items():
        typed = {name: (edit.get(name) or "").strip() for name in ("result", "note")}
        try:
            _save_row(sheet, place, typed)
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        raise InputError(" ".join(faults))


def _save_row(sheet: _Sheet, place: int, typed: dict[str, Any]) -> None:
    project, stop = session.project(), sheet.stops[place]
    number, saved = sheet.saved.get(place, (None, None))
    if typed == saved or (number is None and not typed["result"]):
        return
    if number is None:
        project.record(
            {stop.site_id: typed["result"]}, note=typed["note"], batch=stop.batch, **details()
        )
    elif typed["result"]:
        project.correct(number, "typed again", **typed)
    else:
        project.remove(number, "cleared")
    sheet.entries += 1
    sheet.saved.pop(place, None)
    if typed["result"]:
        numbers = [n for n, visit in project.visits.items() if visit.site_id == stop.site_id]
        sheet.saved[place] = max(numbers), typed
