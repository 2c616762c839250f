"""The files that ship beside the code: the app, its pages and the examples."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def asset(name: str) -> Path:
    """The path of `app.py`, `pages` or `data/...`, in a checkout or in an installed wheel."""
    # An editable install also gets a frozen copy, so the checkout is found from this file.
    packaged = _PACKAGE / "_app"
    return (packaged if packaged.is_dir() else _PACKAGE.parent) / name
