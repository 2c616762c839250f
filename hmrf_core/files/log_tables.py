"""The log of a campaign as tables: the visits that stand, and how they came about."""

from collections.abc import Mapping, Sequence

import pandas as pd

from hmrf_core.campaign.log import Entry
from hmrf_core.campaign.visits import Visit, result_name
from hmrf_core.errors import listed
from hmrf_core.survey import Survey


def visit_table(visits: Mapping[int, Visit], classes: Sequence[str]) -> pd.DataFrame:
    """Numbered visits, with results in the user's words."""
    rows = [
        {"visit": number, **dict(visit), "result": result_name(visit.result, classes)}
        for number, visit in visits.items()
    ]
    return pd.DataFrame(rows, columns=["visit", *Visit.model_fields]).astype({"batch": "Int64"})


def history_table(survey: Survey) -> pd.DataFrame:
    """Every change to the log, numbered from 1, the undone ones too."""
    state = survey.state
    log, classes = state.log, state.setup.settings.classes
    rows, visits = [], list[Visit]()
    for place, entry in enumerate(log.entries):
        undone = place not in log.in_force and entry.action != "undo"
        what = _described(entry, visits, classes)
        rows.append((place + 1, entry.time.isoformat(), entry.action, what, entry.reason, undone))
        visits += entry.visits
    return pd.DataFrame(rows, columns=["change", "time", "action", "what", "reason", "undone"])


def latest_change(survey: Survey) -> str:
    """The last entry of the log as a sentence; an undo also says what it cancelled."""
    described, undone = history_table(survey)["what"], survey.state.log.entries[-1].undone
    text = described.iloc[-1] + ("" if undone is None else f", which {described[undone]}")
    return f"{text[:1].upper()}{text[1:]}."


def _described(entry: Entry, earlier: Sequence[Visit], classes: Sequence[str]) -> str:
    def named(visit: Visit) -> str:
        # An undone visit may be in a class that has been dropped since.
        known = isinstance(visit.result, str) or visit.result < len(classes)
        return f"{visit.site_id} {result_name(visit.result, classes) if known else visit.result}"

    parts = []
    if entry.removed:
        gone = [f"{number} ({named(earlier[number - 1])})" for number in entry.removed]
        parts.append(f"took out visit {listed(gone)}")
    if entry.visits:
        new = [f"{n} ({named(visit)})" for n, visit in enumerate(entry.visits, len(earlier) + 1)]
        parts.append(f"added visit {listed(new)}")
    if entry.recalled:
        parts.append(f"recalled {listed(entry.recalled)}")
    if entry.sent:
        sites = listed([stop.site_id for stop in entry.sent])
        parts.append(f"sent out batch {entry.sent[0].batch}: {sites}")
    if entry.undone is not None:
        parts.append(f"undid change {entry.undone + 1}")
    return "; ".join(parts)
