"""Which files an export may replace: earlier exports that hold nothing of the user's."""

import codecs
import mmap
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from hmrf_core import PROGRAM
from hmrf_core.errors import InputError
from hmrf_core.files import catalogue, headings
from hmrf_core.files.results import read_results
from hmrf_core.files.tables import Table
from hmrf_core.files.uploads import files_of
from hmrf_core.survey import Survey

_SITE_LIST = ["order", "site_id"]
_FIRST_COLUMNS = (_SITE_LIST, ["visit", "site_id"], ["change", "time"], ["strategy", "budget"])
"""How a site list, the log, its history and a comparison begin."""
_MAP_HEADER = b"site_id,x,y,p_"
_LAYERS = {"sites": "order", "map": "mpm"}
"""The one layer of an exported GeoPackage, and a column that tells it from a user's."""
_SPREADSHEETS, _GIS = (".csv", ".xlsx"), (".gpkg", ".geojson", ".json", ".zip")
_LONGEST_LIST = 20_000_000
"""Bytes. A longer export is a map, which is not read to look for results."""


def check_replaceable(path: Path, survey: Survey) -> None:
    """Raise `InputError` if writing to `path` would lose something."""
    if not path.exists() or not path.stat().st_size or _is_map_table(path):
        return
    tables = _tables(path)
    if not _is_export(path, tables):
        raise InputError(
            f"{path.name} is no export of {PROGRAM}, and would be lost. Choose another name, or "
            "delete it first."
        )
    if any(_is_filled_in(table, survey) for table in tables) and not _is_recorded(path, survey):
        raise InputError(
            f"{path.name} holds results that are not recorded, and they would be lost. Record "
            "them first, or choose another name."
        )


def _is_map_table(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).removeprefix(codecs.BOM_UTF8).startswith(_MAP_HEADER)


def _tables(path: Path) -> list[Table]:
    if path.suffix.lower() in _SPREADSHEETS + _GIS and path.stat().st_size <= _LONGEST_LIST:
        with suppress(InputError):
            layers = catalogue.readable(catalogue.layers_in(files_of(path)))
            return [layer.table for layer in layers.values()]
    return []


def _is_export(path: Path, tables: list[Table]) -> bool:
    """Tables are known by their columns, and other files by naming the program as their maker."""
    if path.suffix.lower() in _SPREADSHEETS:
        return bool(tables) and all(table.columns[:2] in _FIRST_COLUMNS for table in tables)
    if path.suffix.lower() == ".gpkg":
        return _has_only_our_layer(path)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(PROGRAM.encode()) >= 0


def _has_only_our_layer(path: Path) -> bool:
    query = "SELECT table_name, name FROM gpkg_contents, pragma_table_info(table_name)"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as package:
            columns = package.execute(query).fetchall()
    except sqlite3.Error:
        return False
    ours = {layer for layer, column in columns if _LAYERS.get(layer) == column}
    return ours == {layer for layer, _ in columns}


def _is_filled_in(table: Table, survey: Survey) -> bool:
    """Whether a site list has results. A column that it took from the sites holds none."""
    names = table.matching(headings.RESULT) if table.columns[:2] == _SITE_LIST else []
    added = [name for name in names if name == "result" or name not in survey.sites.columns]
    return any((table.text(name) != "").any() for name in added)


def _is_recorded(path: Path, survey: Survey) -> bool:
    try:
        return not survey.copy().import_visits(read_results(path, survey).visits).visits
    except InputError:
        return False
