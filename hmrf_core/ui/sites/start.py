"""Choose sites, see them, and then make them a new project or give them to the open one."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from hmrf_core.campaign.regrid import with_sites
from hmrf_core.charts.captions import counted
from hmrf_core.charts.marks import visit_marks
from hmrf_core.files.projects_folder import new_project, project_names
from hmrf_core.sites.sites import Sites
from hmrf_core.survey import Survey
from hmrf_core.ui import session
from hmrf_core.ui.jobs import compute
from hmrf_core.ui.layout import header, say, stage, switch
from hmrf_core.ui.map_view import show_map
from hmrf_core.ui.notices import action, show_notes
from hmrf_core.ui.sites import sources
from hmrf_core.ui.sites.sources import Candidate
from hmrf_core.ui.uploads import empty_uploaders

_SOURCES: dict[str, Callable[[Sites | None], Candidate]] = {
    "Example": sources.example,
    "Grid": sources.plain_grid,
    "Draw": sources.drawn_area,
    "File": sources.uploaded,
}


def show(survey: Survey | None) -> None:
    """Without a survey, this starts a project. With one, it replaces its sites."""
    with header("Change the sites" if survey else "Where will you survey?"):
        if survey:
            st.button("Keep the old sites", on_click=stop_changing)
        else:
            _project_menu()
    view, panel = stage()
    old = survey.sites if survey else None
    with panel:
        names = {name: name for name in _SOURCES if not (survey and name == "Example")}
        source = switch("Source", names, f"source-{survey is None}", width="stretch")
        with st.container():
            candidate = _SOURCES[source](old)
        if candidate.sites is not None:
            say(describe_sites(candidate.sites))
            show_notes(candidate.sites.notes)
            _replace(survey, candidate.sites) if survey else _create(candidate)
    with view:
        _preview(survey, candidate)


def describe_sites(sites: Sites) -> str:
    where = sites.crs.name if sites.crs else "plain coordinates"
    return f"{counted(len(sites), 'site')} ({sites.kind}), in {where}."


def stop_changing() -> None:
    st.session_state.pop("changing", None)
    st.session_state.pop("corners", None)


def _project_menu() -> None:
    if names := project_names():
        st.selectbox(
            "Your projects",
            names,
            None,
            key="open",
            placeholder="Open one of your projects",
            label_visibility="collapsed",
            width=280,
            on_change=action(lambda: session.switch_to(st.session_state.open)),
        )


def _preview(survey: Survey | None, candidate: Candidate) -> None:
    sites = candidate.sites or (survey.sites if survey else None)
    if sites is None and candidate.sketch is None:
        with st.container(border=True, height=420, vertical_alignment="center"):
            st.caption("Your sites will show here.", text_alignment="center")
        return
    in_place = survey is not None and sites is not None and sites.crs == survey.sites.crs
    marks = visit_marks(survey) if survey and in_place else []
    show_map(sites, candidate.layer, marks, tool=candidate.sketch)


def _create(candidate: Candidate) -> None:
    @action
    def create() -> None:
        assert candidate.sites is not None
        name = candidate.name if candidate.survey else st.session_state[key]
        project = new_project(name, candidate.survey or Survey(candidate.sites))
        session.switch_to(project.path.stem)

    key = f"name-{candidate.name}"
    if candidate.survey is None:
        help = "Everything that you do is saved under this name as you go."
        st.text_input("Name of the project", candidate.name, key=key, help=help)
    label = "Open this example" if candidate.survey else "Create the project"
    st.button(label, type="primary", width="stretch", on_click=create)


def _replace(survey: Survey, sites: Sites) -> None:
    @action
    def replace() -> None:
        session.project().change(moved)
        stop_changing()
        empty_uploaders()
        for of_old_sites in ("site", "picked"):
            st.session_state.pop(of_old_sites, None)

    moved = partial(with_sites, sites=sites)
    if compute("move", (survey.state, sites), partial(survey.copy().change, moved), "Checking"):
        st.caption("Visits and painted areas carry over by their place.")
        st.button("Use these sites", type="primary", width="stretch", on_click=replace)
