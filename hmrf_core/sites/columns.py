"""The user's table of site attributes, as the arrays that models and settings read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hmrf_core.arrays import Floats
from hmrf_core.errors import InputError, listed

GAPS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?")
"""The ways to write a missing number, in lower case."""


@dataclass(frozen=True, eq=False)
class Columns:
    table: pd.DataFrame
    _arrays: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)

    def array(self, name: str) -> NDArray[Any]:
        """Floats with NaN for gaps, or text with "" for gaps."""
        if name not in self.table.columns:
            known = listed([repr(column) for column in self.table.columns], 20) or "none"
            raise InputError(f"The sites have no column {name!r}. Their columns are: {known}.")
        if name not in self._arrays:
            column = self.table[name]
            if pd.api.types.is_numeric_dtype(column):
                values = column.to_numpy(float, na_value=np.nan)
            else:
                values = _one_spelling(column.astype("string").fillna(""))
            values.flags.writeable = False
            self._arrays[name] = values
        return self._arrays[name]


def _one_spelling(column: pd.Series) -> NDArray[Any]:
    """`Meadow` and `MEADOW` are one category, spelt as it is most often. `a` and `A` are two."""
    codes, spellings = pd.factorize(column, sort=True)
    words = pd.Series(spellings)
    keys = words.where(words.str.len() <= 2, words.str.lower())
    commonest_first = np.argsort(-np.bincount(codes), kind="stable")
    usual = words[commonest_first].groupby(keys).transform("first").sort_index()
    return usual.to_numpy(object)[codes]


def as_numbers(
    values: NDArray[Any],
    name: str,
    file_id: Callable[[int], str],
    low: float = -np.inf,
    high: float = np.inf,
    gaps: bool = False,
) -> Floats:
    """A column in file order as numbers from `low` to `high`, with all its faults named at once."""
    if values.dtype.kind == "f":
        numbers, blank = values, np.isnan(values)
    else:
        words = pd.Series(values).str.strip().str.casefold()
        numbers = pd.to_numeric(words, errors="coerce").to_numpy(float, na_value=np.nan)
        blank = words.isin(GAPS).to_numpy()
    right = np.isfinite(numbers) & (numbers >= low) & (numbers <= high)
    wrong = np.flatnonzero(~(right | (blank & gaps)))
    if not wrong.size:
        return numbers
    faults = [
        f"site {file_id(row)} (row {row + 1}) has "
        + ("no value" if blank[row] and values.dtype.kind == "f" else repr(str(values[row])))
        for row in wrong[:10].tolist()
    ]
    more = f" and {len(wrong) - 10:,} more sites are wrong" if len(wrong) > 10 else ""
    span = f" from {low:g}" * (low > -np.inf) + f" up to {high:g}" * (high < np.inf)
    percent = high == 1 and len(wrong) > len(values) / 2 and np.nanmax(numbers, initial=0) > 1
    fix = "If these are percentages, divide them by 100." if percent else "Correct these entries."
    raise InputError(
        f"Column {name!r} must hold numbers{span}, but {', '.join(faults)}{more}. {fix}"
    )
