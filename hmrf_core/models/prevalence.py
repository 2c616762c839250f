"""Prevalence as users give it, and as a share per class."""

from collections.abc import Sequence
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from hmrf_core.arrays import Floats
from hmrf_core.errors import InputError


def _shares(value: Any) -> Any:
    """Check a prevalence that is given in numbers."""
    shares = np.asarray(value, object)
    if not all(isinstance(share, Real) for share in shares.flat):
        return value
    shares = shares.astype(float)
    if not np.all((shares >= 0) & (shares <= 1)):
        raise InputError(
            f"A prevalence must be from 0 to 1, but {shares.tolist()} was given. "
            "If it is a percentage, divide it by 100."
        )
    if shares.ndim and abs(shares.sum() - 1) > 0.011:
        raise InputError(
            f"The shares {shares.tolist()!s:.60} sum to {shares.sum():g}. Give one per class, "
            "with absence first, so that they sum to 1."
        )
    return shares.tolist()


Prevalence = Annotated[float | tuple[float, ...], BeforeValidator(_shares)]
"""The share of sites in any class above 0, or a share per class."""
PrevalenceOrColumn = Annotated[float | tuple[float, ...] | str, BeforeValidator(_shares)]


def class_shares(prevalence: Prevalence | None, classes: int, name: str) -> Floats:
    """A share per class, all equal if none is given. `name` starts the message about a fault."""
    if prevalence is None:
        return np.full(classes, 1 / classes)
    if isinstance(prevalence, tuple):
        check_one_per_class(prevalence, classes, f"{name}'s shares")
        return np.array(prevalence) / sum(prevalence)
    return spread_presence(np.array([prevalence]), classes)


def spread_presence(occupied: Floats, classes: int) -> Floats:
    """Share each chance of presence equally between the classes above 0."""
    return np.column_stack([1 - occupied, *[occupied / (classes - 1)] * (classes - 1)])


def check_one_per_class(values: Sequence[Any] | Floats, classes: int, name: str) -> None:
    if len(values) != classes:
        raise InputError(
            f"{name} are for {len(values)} classes, but the survey has {classes}. "
            "Give one per class."
        )
