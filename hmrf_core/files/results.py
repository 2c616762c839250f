"""From a table of field results to visits."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from hmrf_core.arrays import Mask
from hmrf_core.campaign.visits import Visit, parse_result
from hmrf_core.errors import InputError, listed
from hmrf_core.files import catalogue, headings
from hmrf_core.files.dates import parse_dates
from hmrf_core.files.positions import has_positions, positions_of
from hmrf_core.files.readers.layer import Layer
from hmrf_core.files.tables import Table
from hmrf_core.files.uploads import Source, files_of
from hmrf_core.sites.ground import as_crs
from hmrf_core.sites.sites import Sites
from hmrf_core.survey import Survey

MOST_VISITS = 200_000
_NOT_VISITED = ("", "na", "n/a", "#n/a", "nan", "null")
_FAULTS_SHOWN = 10


class Results(NamedTuple):
    visits: list[Visit]
    notes: list[str]
    """The rows that were skipped, and why."""


def read_results(
    source: Source,
    survey: Survey,
    *,
    old: bool = False,
    crs: Any = None,
    day_first: bool | None = None,
    layer: str | None = None,
) -> Results:
    """Read visits by site id or by coordinates, for `Survey.import_visits`. Nothing is recorded.

    Any faulty row raises `InputError`, which names them all. `old` marks records from before the
    campaign; `crs` is that of x and y, if not the sites'; `day_first` settles 03/05/2024.
    """
    layers = catalogue.layers_in(files_of(source))
    chosen = catalogue.choose(layers, layer, _has(headings.RESULT[:1]), _has(headings.RESULT))
    chosen, column, notes = _rows_with_results(chosen, survey.settings.classes)
    table = chosen.table
    reading = _Reading(table, notes)
    fields = {
        "site_id": _site_ids(reading, chosen, survey.sites, as_crs(crs)),
        "result": reading.parse(column, partial(_result, survey.settings.classes)),
        "date": _dates(reading, day_first),
        "method": reading.parse(table.find(headings.METHOD), partial(_method, survey)),
        "batch": reading.parse(table.find(headings.BATCH), _batch),
        "observer": reading.parse(table.find(headings.OBSERVER), str),
        "note": reading.parse(table.find(headings.NOTE), str),
    }
    reading.check()
    rows = [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
    return Results([Visit(**row, old=old) for row in rows if row["site_id"] is not None], notes)


@dataclass
class _Reading:
    """Gathers the faults of all rows, so that one message names them."""

    table: Table
    notes: list[str]
    faults: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def parse(self, column: str | None, parse: Callable[[str], Any]) -> list[Any]:
        """Each cell's value. A column that is absent counts as blank."""
        cells = self.table.text(column).tolist() if column else [""] * len(self.table)
        values, faults = {}, {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell)
            except InputError as error:
                faults[cell] = str(error)
        for row, cell in zip(self.table.cells.index, cells, strict=True):
            if cell in faults:
                self.faults[faults[cell]].append(row)
        return [values.get(cell) for cell in cells]

    def check(self) -> None:
        faults = sorted((rows, fault) for fault, rows in self.faults.items())
        if faults:
            lines = [f"Row{'s' * (len(r) > 1)} {listed(r)}: {f}" for r, f in faults[:_FAULTS_SHOWN]]
            more = len(faults) - len(lines)
            lines += [f"There are {more:,} more faults."] * (more > 0)
            raise InputError(f"Nothing in {self.table.name} was recorded. {' '.join(lines)}")


def _has(names: tuple[str, ...]) -> Callable[[Layer], bool]:
    return lambda layer: bool(layer.table.matching(names))


def _rows_with_results(layer: Layer, classes: tuple[str, ...]) -> tuple[Layer, str, list[str]]:
    table = layer.table
    if (column := table.find(headings.RESULT)) is None:
        raise table.lacks("results", f"Add a column 'result' that holds {listed(classes, 8)}.")
    notes = [f"The results were read from column {column!r}."]
    notes *= headings.plain(column) not in headings.RESULT[:2]
    words = set(_NOT_VISITED) - {name.lower() for name in classes}
    blank = table.text(column).str.lower().isin(words).to_numpy(bool)
    if blank.any():
        notes.append(f"Skipped for having no result: {table.rows_named(blank)}.")
    if (count := int((~blank).sum())) > MOST_VISITS:
        raise InputError(
            f"{table.name} has {count:,} results, and the limit for one import is "
            f"{MOST_VISITS:,}. Split the file."
        )
    return layer.take(~blank), column, notes


def _result(classes: tuple[str, ...], cell: str) -> int | str:
    whole = cell not in classes and re.fullmatch(r"(\d+)[.,]00?", cell)
    return parse_result(whole[1] if whole else cell, classes)


def _method(survey: Survey, cell: str) -> str:
    if cell:
        survey.state.setup.method_number(cell)
    return cell


def _batch(cell: str) -> int | None:
    if cell.lower() in _NOT_VISITED:
        return None
    if not (whole := re.fullmatch(r"([0-9]{1,9})([.,]0+)?", cell)):
        raise InputError(f"The batch {cell!r} is no whole number. Correct it, or leave it blank.")
    return int(whole[1])


def _dates(reading: _Reading, day_first: bool | None) -> list[date | None]:
    column = reading.table.find(headings.DATE)
    meanings = parse_dates(reading.table.text(column) if column else [], day_first)

    def parse(cell: str) -> date | None:
        if cell.lower() in _NOT_VISITED:
            return None
        if len(meanings[cell]) == 1:
            return meanings[cell][0]
        if not meanings[cell]:
            raise InputError(f"{cell!r} is no date. Write it as year-month-day, like 2025-05-31.")
        days = " or ".join(f"{day.day} {day:%B %Y}" for day in meanings[cell])
        raise InputError(
            f"The date {cell!r} could be {days}. Write it as year-month-day, or say whether the "
            "day comes first."
        )

    return reading.parse(column, parse)


def _site_ids(reading: _Reading, layer: Layer, sites: Sites, crs: CRS | None) -> list[str | None]:
    """By id where a row has one, else by position. None is for a record outside the sites."""
    table, placed = layer.table, has_positions(layer)
    # Beside coordinates, a column "id" or "name" most likely numbers the records.
    own = [headings.plain(name) for name in sites.columns if _holds_ids(sites, name)]
    names = [*headings.SITE_ID[:1], *own, *headings.SITE_ID[1:], *headings.ANY_ID]
    column = table.find([name for name in names if not (placed and name in headings.ANY_ID)])
    if column is None and not placed:
        raise table.lacks("site ids or coordinates", "Add a column 'site_id', or 'x' and 'y'.")
    cells = table.text(column) if column else pd.Series("", table.cells.index)
    spelt = _spellings(sites, [cell for cell in cells.unique() if cell])
    if placed and not spelt and (column is None or headings.plain(column) != "siteid"):
        column, cells = None, pd.Series("", table.cells.index)
    if changed := [f"{cell!r} as {site!r}" for cell, site in spelt.items() if cell != site]:
        reading.notes.append(f"Read the id {listed(changed)}.")

    def known(cell: str) -> str | None:
        if cell not in spelt and (cell or not placed):
            fault = f"There is no site {cell!r}" if cell else "The site id is missing"
            raise InputError(f"{fault}. Use ids of the sites, such as {sites.ids[0]!r}.")
        return spelt.get(cell)

    site_ids = np.array(reading.parse(column, known), object)
    if placed and (unnamed := (cells == "").to_numpy(bool)).any():
        site_ids[unnamed] = _locate(reading, layer.take(unnamed), sites, crs)
    return site_ids.tolist()


def _holds_ids(sites: Sites, column: str) -> bool:
    return sites.columns[column].iloc[:50].tolist() == sites.ids[:50]


def _spellings(sites: Sites, cells: list[str]) -> dict[str, str]:
    """The site that each cell names, even if a spreadsheet or a hand has changed 007 to 7."""
    found = {cell: cell for cell in cells if cell in sites.ids}
    if len(found) < len(cells):
        alike = defaultdict(list)
        made = [cell.upper() for cell in cells if cell.upper() in sites.ids]
        for site_id in set(made) if sites.ids.given is None else sites.ids:
            alike[_loosely(site_id)].append(site_id)
        for cell in cells:
            if cell not in found and len(matches := alike[_loosely(cell)]) == 1:
                found[cell] = matches[0]
    return found


def _loosely(site_id: str) -> str:
    text = unicodedata.normalize("NFKC", site_id).casefold().removesuffix(".0")
    return text.lstrip("0") if text.isdigit() else text


def _locate(reading: _Reading, layer: Layer, sites: Sites, crs: CRS | None) -> list[str | None]:
    table, (geometry, crs, _) = layer.table, positions_of(layer, crs)
    missing: Mask = shapely.is_missing(geometry) | shapely.is_empty(geometry)
    xy = np.full((len(table), 2), np.nan)
    xy[~missing] = shapely.get_coordinates(shapely.point_on_surface(geometry[~missing]))
    if missing.any():
        fault = "There is a result but no site or position. Add one, or remove the row."
        reading.faults[fault] += table.cells.index[missing].tolist()
    rows = sites.locate(xy, crs)
    outside = (rows < 0) & ~missing
    swapped = outside & (sites.locate(xy[:, ::-1], crs) >= 0)
    if swapped.sum() > (rows >= 0).sum():
        raise InputError(
            f"In {table.name}, the points miss the sites ({table.rows_named(outside)}), but most "
            "fit with their two coordinates swapped. Exchange the names of the two columns."
        )
    if outside.any() and not (rows >= 0).any() and len(table) == len(reading.table):
        raise InputError(
            f"No point in {table.name} lies in a site ({table.rows_named(outside)}). Check the "
            "coordinates and, if they are not in the CRS of the sites, give theirs."
        )
    if outside.any():
        reading.notes.append(f"Skipped for lying outside the sites: {table.rows_named(outside)}.")
    return [None if row < 0 else sites.ids[row] for row in rows]
