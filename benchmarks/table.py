"""Figures beside their targets, as Markdown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Row(NamedTuple):
    job: str
    figure: str
    target: str = ""
    met: bool | None = None


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def targets(rows: Iterable[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: ""}
    lines = [(row.job, row.figure, row.target, verdicts[row.met]) for row in rows]
    return markdown(["job", "measured", "target", "met"], lines)
