"""One visit, and the words in which people write its result."""

import datetime
from collections.abc import Sequence
from functools import cache
from typing import Any, Final, Literal

from hmrf_core.errors import InputError
from hmrf_core.frozen import Frozen

NO_ACCESS: Final = "no access"
NOT_HABITAT: Final = "not habitat"
Result = int | Literal["no access", "not habitat"]

YES = ("1", "yes", "y", "true")
NO = ("0", "no", "n", "false", "")
_ABSENT = ("absent", "absence", "no", "n", "false", "not found", "not detected", "negative")
_PRESENT = ("present", "presence", "yes", "y", "true", "found", "detected", "positive")
_NO_RESULT: dict[str, Result] = {
    **dict.fromkeys((NO_ACCESS, "inaccessible", "refused", "access refused"), NO_ACCESS),
    **dict.fromkeys((NOT_HABITAT, "no habitat", "non habitat", "unsuitable"), NOT_HABITAT),
}


class Visit(Frozen):
    """What was found at a site."""

    site_id: str
    result: int | str
    """A class, by number or name, or "no access" or "not habitat". The log holds numbers."""
    date: datetime.date | None = None
    time: str = ""
    """The time of day, which tells two visits on one date apart."""
    observer: str = ""
    method: str = ""
    note: str = ""
    batch: int | None = None
    """The number of the batch in which the site was sent out."""
    round: str = ""
    """Tells the site lists of plans that were not sent out from each other."""
    old: bool = False
    """A record from before the campaign: it informs the map and uses no budget."""


def parse_result(value: Any, classes: Sequence[str]) -> Result:
    """Understand a class's name or number, yes and no, "no access" and "not habitat"."""
    word, meanings = _plain(value), _meanings(tuple(classes))
    if word not in meanings:
        raise InputError(
            f"The result {value!r} is none of the classes. Write one of {', '.join(classes)}, or "
            f"{NO_ACCESS!r} or {NOT_HABITAT!r}."
        )
    return meanings[word]


@cache
def _meanings(classes: tuple[str, ...]) -> dict[str, Result]:
    names = {_plain(name): number for number, name in enumerate(classes)}
    # Where the classes are named 1, 2, 3, a numeral is a name and never a place counted from 0.
    renumbered = any(name.isdecimal() and int(name) != number for name, number in names.items())
    return {
        **_NO_RESULT,
        **dict.fromkeys(_ABSENT, 0),
        **dict.fromkeys(_PRESENT if len(classes) == 2 else (), 1),
        **{str(number): number for number in range(0 if renumbered else len(classes))},
        **names,
    }


def parse_yes(value: Any) -> bool:
    if (word := _plain(value)) not in YES + NO:
        raise InputError(f"{value!r} is neither yes nor no. Write one of these.")
    return word in YES


def check_class_names(classes: Sequence[str]) -> None:
    """Refuse names under which a result would be misread."""
    names = [_plain(name) for name in classes]
    if len(set(names) - {""}) < len(names):
        raise InputError(f"Classes {list(classes)} need distinct, non-empty names.")
    if names[0] in _PRESENT or any(name in _ABSENT for name in names[1:]):
        raise InputError(
            f"The first class stands for absence, but the classes are {', '.join(classes)}. "
            "Put the name for absence first."
        )
    if taken := [name for name in names if name in (NO_ACCESS, NOT_HABITAT)]:
        raise InputError(
            f"{taken[0]!r} can be recorded in any survey, and is no class. Leave it out of them."
        )


def result_name(result: int | str, classes: Sequence[str]) -> str:
    """A logged result in the user's words."""
    return result if isinstance(result, str) else classes[result]


def _plain(value: Any) -> str:
    text = str(value).strip().casefold()
    words = text[:1] + text[1:].replace("_", " ").replace("-", " ")
    return " ".join(words.split()).removesuffix(".0")
