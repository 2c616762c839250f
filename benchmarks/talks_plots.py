"""The look that the plots of both talks share."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

_STYLES = {
    "auto": ("#000000", "o-"),
    "look-ahead": ("#56b4e9", "x:"),
    "exact": ("#d55e00", "s-"),
    "lsdp": ("#d55e00", "s-"),
    "greedy": ("#009e73", "^--"),
    "lspi": ("#009e73", "^--"),
    "bp-rank": ("#0072b2", "D-"),
    "bp-max": ("#0072b2", "D-"),
    "lattice": ("#cc79a7", "v--"),
}


def panels(rows: int, columns: int) -> Figure:
    figure = Figure((3.8 * columns, 3.0 * rows + 0.3), layout="constrained")
    for axes in figure.subplots(rows, columns).ravel():
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.9")
    return figure


def line(axes: Axes, name: str, x: ArrayLike, y: ArrayLike, error: ArrayLike | None = None) -> None:
    colour, style = _STYLES[name]
    axes.errorbar(x, y, error, fmt=style, color=colour, label=name, markersize=4, linewidth=1.2)
    axes.set_xticks(x)


def save(figure: Figure, path: Path) -> None:
    lines = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        lines |= dict(zip(names, handles, strict=True))
    if lines:
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=90)
