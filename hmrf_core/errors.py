"""The exceptions that the package raises on purpose."""

from collections.abc import Sequence


class InputError(ValueError):
    """Bad input. The message gives the fault, the value and the fix, in the user's terms."""


class Cancelled(Exception):
    """The user stopped a long job."""


def listed(values: Sequence[object], most: int = 5) -> str:
    """Name the first few values for a message, and count the rest."""
    shown = ", ".join(str(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
