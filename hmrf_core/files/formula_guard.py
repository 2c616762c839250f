"""Keep text in a CSV file from running as a formula when a spreadsheet opens it."""

import re

_FORMULA = r"(?![+-][\d.]+$)[=+\-@\t\r]"
# Text that already starts with apostrophes gets one more, so that `unguard` undoes `guard` exactly.
_TO_GUARD = re.compile(f"'*{_FORMULA}")
_GUARDED = re.compile(f"'+{_FORMULA}")


def guard(text: str) -> str:
    """`=A1` becomes `'=A1`. Other text, `007` and `-5` among it, stays as it is."""
    return f"'{text}" if _TO_GUARD.match(text) else text


def unguard(text: str) -> str:
    """The text that `guard` was given."""
    return text[1:] if _GUARDED.match(text) else text
