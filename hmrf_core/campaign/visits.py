"""One visit, and the words in which people write its result."""

import datetime
from collections.abc import Sequence
from typing import Any, Final, Literal

from hmrf_core.errors import InputError
from hmrf_core.frozen import Frozen

NO_ACCESS: Final = "no access"
NOT_HABITAT: Final = "not habitat"
Result = int | Literal["no access", "not habitat"]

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
    observer: str = ""
    method: str = ""
    note: str = ""
    batch: int | None = None
    """The number of the batch in which the site was sent out."""
    old: bool = False
    """A record from before the campaign: it informs the map and uses no budget."""


def parse_result(value: Any, classes: Sequence[str]) -> Result:
    """Understand a class's name or number, yes and no, "no access" and "not habitat"."""
    word = _plain(value)
    meanings: dict[str, Result] = {
        **_NO_RESULT,
        **dict.fromkeys(_ABSENT, 0),
        **dict.fromkeys(_PRESENT if len(classes) == 2 else (), 1),
        **{str(number): number for number in range(len(classes))},
        **{_plain(name): number for number, name in enumerate(classes)},
    }
    if word not in meanings:
        raise InputError(
            f"The result {value!r} is none of the classes. Write one of {', '.join(classes)}, or "
            f"{NO_ACCESS!r} or {NOT_HABITAT!r}."
        )
    return meanings[word]


def result_name(result: int | str, classes: Sequence[str]) -> str:
    """A logged result in the user's words."""
    return result if isinstance(result, str) else classes[result]


def _plain(value: Any) -> str:
    text = str(value).strip().casefold()
    words = text[:1] + text[1:].replace("_", " ").replace("-", " ")
    return " ".join(words.split()).removesuffix(".0")
