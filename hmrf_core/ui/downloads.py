"""Files for the user to take away."""

from collections.abc import Callable, Sequence

import streamlit as st

from hmrf_core.campaign.log import Stop
from hmrf_core.campaign.plan import Plan
from hmrf_core.files.site_lists import LIST_FORMATS, site_list_bytes
from hmrf_core.survey import Survey
from hmrf_core.ui.jobs import compute

_PARTS = {"batch": "All batches", "day": "All days", "crew": "All crews"}


def offer(
    name: str, inputs: object, make: Callable[[], bytes | str], suffix: str, part: str = ""
) -> None:
    """Make a file, with progress or the reason why it cannot be made, and offer it."""
    data = compute(f"file-{name}", inputs, make, "Writing the file")
    if data is not None:
        st.download_button(
            f"Download {suffix[1:].upper()}",
            data,
            "-".join(filter(None, (st.session_state.project, part))) + suffix,
            key=f"download-{name}",
            on_click="ignore",
            icon=":material/download:",
        )


def offer_site_list(survey: Survey, sites: Plan | Sequence[Stop]) -> None:
    """A plan or the pending stops, whole or for one batch, day or crew."""
    stops = sites.stops if isinstance(sites, Plan) else sites
    chosen = st.selectbox(
        "Format",
        list(LIST_FORMATS),
        format_func=lambda name: LIST_FORMATS[name].label,
        key="list-format",
        persist_state="session",
        help="GPX and KML are for GPS units. A field sheet is filled in and imported as it is.",
    )
    listed, name = sites, []
    for part, everything in _PARTS.items():
        if number := _choose_part(part, everything, stops):
            listed = stops = [stop for stop in stops if getattr(stop, part) == number]
            name.append(f"{part}-{number}")
    offer(
        "sites",
        (survey.state, listed, chosen),
        lambda: site_list_bytes(survey, listed, chosen),
        LIST_FORMATS[chosen].suffix,
        "-".join(name) or "sites",
    )


def _choose_part(part: str, everything: str, stops: Sequence[Stop]) -> int | None:
    numbers = sorted({getattr(stop, part) for stop in stops} - {None})
    if len(numbers) < 2:
        return None
    return st.selectbox(
        part.title(),
        [None, *numbers],
        format_func=lambda number: f"{part.title()} {number}" if number else everything,
        help=f"A file for one {part} puts only its own routes on a GPS unit.",
    )
