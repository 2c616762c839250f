"""Files for the user to take away."""

from collections.abc import Callable, Sequence

import streamlit as st

from hmrf_core.campaign.log import Stop
from hmrf_core.campaign.plan import Plan
from hmrf_core.files.site_lists import LIST_FORMATS, site_list_bytes
from hmrf_core.survey import Survey
from hmrf_core.ui.jobs import compute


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
    """A plan or the pending stops, in the format and for the crew that the user picks."""
    stops = sites.stops if isinstance(sites, Plan) else sites
    chosen = st.selectbox(
        "Format",
        list(LIST_FORMATS),
        format_func=lambda name: LIST_FORMATS[name].label,
        key="list-format",
        persist_state="session",
        help="GPX and KML are for GPS units. A field sheet is filled in and imported as it is.",
    )
    crews = sorted({stop.crew for stop in stops if stop.crew})
    crew = None
    if len(crews) > 1:
        crew = st.selectbox(
            "Crew",
            [None, *crews],
            format_func=lambda crew: f"Crew {crew}" if crew else "All crews",
            help="One file per crew puts only its own route on its GPS unit.",
        )
    listed = [stop for stop in stops if stop.crew == crew] if crew else sites
    offer(
        "sites",
        (survey.state, listed, chosen),
        lambda: site_list_bytes(survey, listed, chosen),
        LIST_FORMATS[chosen].suffix,
        f"crew-{crew}" if crew else "sites",
    )
