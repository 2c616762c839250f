"""Strategies against each other, on the same truths."""

from typing import Any

import pandas as pd
import streamlit as st

from hmrf_core.campaign.state import State
from hmrf_core.charts.curves import comparison_curves, in_shares
from hmrf_core.evaluation.compare import DEFAULT_STRATEGIES, compare
from hmrf_core.evaluation.comparison import REFERENCE, Comparison
from hmrf_core.evaluation.replay import STATIC
from hmrf_core.planning.strategies import STRATEGIES
from hmrf_core.survey import Survey
from hmrf_core.ui.jobs import follow, order
from hmrf_core.ui.layout import chart, say, switch
from hmrf_core.ui.notices import plain

_SUMMARIES = {
    STATIC: "The sample of the Plan page, planned once.",
    **{name: strategy.summary for name, strategy in STRATEGIES.items() if name != REFERENCE},
}


def truth_column(survey: Survey, key: str) -> str | None:
    column = st.selectbox(
        "Truth",
        ["", *survey.sites.columns],
        format_func=lambda name: f"Column {name}" if name else "Simulated from the model",
        key=key,
        persist_state="session",
        help="Simulate the true map, or replay a census that a column of the sites holds.",
    )
    return column or None


def ask(survey: Survey) -> None:
    """What to compare, and the button that starts it."""
    strategies = st.multiselect(
        "Strategies",
        list(_SUMMARIES),
        list(DEFAULT_STRATEGIES),
        key="rivals",
        persist_state="session",
        help="\n".join(f"- **{name}**: {summary}" for name, summary in _SUMMARIES.items()),
    )
    truth = truth_column(survey, "compare-truth")
    with st.expander("Runs and batches", icon=":material/tune:"):
        help = "How many campaigns each strategy runs. More runs give narrower intervals."
        runs = st.number_input(
            "Runs", 2, 10_000, 30, key="runs", help=help, persist_state="session"
        )
        help = "How many sites an adaptive strategy visits between looks at the results."
        batch = st.number_input(
            "Sites per batch", 1, value=None, help=help, placeholder="a twentieth of the budget"
        )

    def work() -> tuple[State, Comparison]:
        return survey.state, compare(survey, strategies, runs=runs, truth=truth, batch=batch)

    st.button(
        "Compare",
        type="primary",
        icon=":material/play_arrow:",
        disabled=not strategies,
        on_click=order,
        args=["compare", work, "Comparing"],
    )


def outcome(survey: Survey) -> None:
    if found := follow("compare"):
        state, comparison = found
        _show(comparison)
        if state is not survey.state:
            st.warning("The project has changed since. Compare again to bring this up to date.")
        return
    with st.container(border=True, height=320, vertical_alignment="center"):
        st.subheader("Which way of sampling suits this area?", text_alignment="center")
        st.caption(
            "Each strategy spends your budget on the same true maps, beside a random sample.",
            text_alignment="center",
        )


def _show(comparison: Comparison) -> None:
    st.success(plain(comparison.advice), icon=":material/lightbulb:")
    views = {"value": "Against the budget", "gain": "Lead over random, with 95% intervals"}
    chart(comparison_curves(comparison, switch("Chart", views, "curves") == "gain"), "comparison")
    st.dataframe(_summary(comparison), column_config=_columns(comparison), hide_index=True)
    for name, why in comparison.skipped.items():
        say(f"Left out {name}: {why}")


def _summary(comparison: Comparison) -> pd.DataFrame:
    """The table at the whole budget, with shares as percentages."""
    table = comparison.summary[list(_columns(comparison))].copy()
    table[
        ["accuracy", "gain", "gain_low", "gain_high"] if in_shares(comparison) else ["accuracy"]
    ] *= 100
    return table


def _columns(comparison: Comparison) -> dict[str, Any]:
    number, lead = st.column_config.NumberColumn, "%+.1f%%" if in_shares(comparison) else "%+.2f"
    return {
        "strategy": st.column_config.TextColumn("Strategy"),
        "accuracy": number("Accuracy", format="%.1f%%"),
        "gain": number("Lead over random", format=lead, help=f"In {comparison.measure}."),
        "gain_low": number("From", format=lead, help="The paired 95% interval of the lead."),
        "gain_high": number("To", format=lead),
        "visits_saved": number("Visits saved", format="%.0f", help="To match a random sample."),
        "score": number("Score", format="%.2f", help="The lead, divided by that of BP-max."),
    }
