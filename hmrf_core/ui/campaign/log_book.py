"""The log: read it, correct a visit, and see how it came about."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hmrf_core.campaign.visits import NO_ACCESS, NOT_HABITAT, Visit, result_name
from hmrf_core.files.log_tables import history_table, visit_table
from hmrf_core.survey import Survey
from hmrf_core.ui import session
from hmrf_core.ui.campaign.field_map import Standing
from hmrf_core.ui.campaign.recording import undo_button
from hmrf_core.ui.layout import row, switch
from hmrf_core.ui.notices import action


def show(survey: Survey, now: Standing | None, view: DeltaGenerator) -> None:
    visits, classes = survey.visits, survey.settings.classes
    with view:
        tables = {"visits": "Visits", "history": "History of changes"}
        if switch("Table", tables, "log-table") == "visits":
            table = visit_table(visits, classes)
        else:
            table = history_table(survey)
        st.dataframe(table[::-1], hide_index=True, height=520, placeholder="")
    number = st.selectbox(
        "Correct a visit",
        list(reversed(visits)),
        None,
        lambda n: f"{n}: {visits[n].site_id}, {result_name(visits[n].result, classes)}",
        placeholder="Choose a visit",
        help="The old version stays in the history of changes.",
    )
    if number is not None:
        _correction(survey, number, visits[number])
    undo_button(survey)


def _correction(survey: Survey, number: int, visit: Visit) -> None:
    classes, methods = survey.settings.classes, list(survey.settings.methods)
    results: list[int | str] = [*range(len(classes)), NO_ACCESS, NOT_HABITAT]
    keys = {name: f"{name}-of-{number}" for name in ("result", "date", "observer", "note")}

    @action
    def correct() -> None:
        changes = {name: st.session_state[key] for name, key in keys.items()}
        session.project().correct(number, st.session_state.reason, **changes)

    @action
    def remove() -> None:
        session.project().remove(number, st.session_state.reason)

    with st.form(f"visit-{number}"):
        place, name = results.index(visit.result), lambda result: result_name(result, classes)
        st.selectbox("Result", results, place, name, keys["result"])
        with row(wrap=False):
            st.date_input("Date", visit.date, key=keys["date"], format="YYYY-MM-DD")
            st.text_input("Observer", visit.observer, key=keys["observer"])
        if visit.method in methods:
            keys["method"] = f"method-of-{number}"
            st.selectbox("Method", methods, methods.index(visit.method), key=keys["method"])
        st.text_input("Note", visit.note, key=keys["note"])
        st.text_input("Reason for the change", key="reason")
        with row():
            st.form_submit_button("Save the correction", type="primary", on_click=correct)
            st.form_submit_button("Remove the visit", on_click=remove)
