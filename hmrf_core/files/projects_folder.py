"""The folder in which the app keeps its projects, by name."""

import os
import re
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path, PureWindowsPath

from hmrf_core.errors import InputError
from hmrf_core.files.atomic import write_atomically
from hmrf_core.files.project import Project, create_project, occupant, open_project
from hmrf_core.files.uploads import Upload
from hmrf_core.survey import Survey

SUFFIX = ".hmrf"
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
"""Names that Windows takes for devices."""
_LONGEST = 200
"""Bytes in a name, which leaves room for the suffixes of the file and its journal."""


def projects_folder() -> Path:
    """`HMRF_PROJECTS`, or else ~/hmrf-projects."""
    return Path(os.environ.get("HMRF_PROJECTS") or "~/hmrf-projects").expanduser()


def project_names() -> list[str]:
    """The projects in the folder, the most recently changed first."""
    paths = [p for p in projects_folder().glob(f"*{SUFFIX}") if p.is_file() and _allowed(p.stem)]
    return [path.stem for path in sorted(paths, key=lambda p: (-p.stat().st_mtime_ns, p.name))]


def project_path(name: str) -> Path:
    """The file of a project. It is always inside the folder, and may not exist yet."""
    if not _allowed(name):
        raise InputError(
            f"{name!r:.60} cannot be the name of a project. Use a short name of letters, digits, "
            "spaces and hyphens."
        )
    return projects_folder() / f"{name}{SUFFIX}"


def new_project(name: str, survey: Survey) -> Project:
    """Save a survey under the nearest name that is free, which is then `project.path.stem`."""
    return _under_free_name(name, lambda path: create_project(path, survey))


def adopt_project(upload: Upload) -> Project:
    """Put an uploaded project in the folder, once it is known to be sound."""
    name = _tidied(PureWindowsPath(upload.name).stem)
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, name + (SUFFIX if upload.name.endswith(SUFFIX) else ""))
        write_atomically(trial, upload.data, overwrite=False)
        open_project(trial).state.checked()

    def adopt(path: Path) -> Project:
        write_atomically(path, upload.data, overwrite=False)
        return open_project(path)

    return _under_free_name(name, adopt)


def _under_free_name(name: str, make: Callable[[Path], Project]) -> Project:
    try:
        projects_folder().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The projects folder {projects_folder()} cannot be made: {error.strerror}. "
            "Set HMRF_PROJECTS to another folder."
        ) from None
    name = _tidied(name)
    paths = (project_path(f"{name}-{number}" if number > 1 else name) for number in count(1))
    return make(next(path for path in paths if occupant(path) is None))


def _allowed(name: str) -> bool:
    short = 0 < len(name.encode(errors="replace")) <= _LONGEST
    return short and not _UNSAFE.search(name) and not _DEVICE.match(name)


def _tidied(name: str) -> str:
    """A name that is allowed on every system, with room for a number."""
    name = _UNSAFE.sub("-", name.removesuffix(SUFFIX)[: _LONGEST // 5]).strip("-. ")
    return name if _allowed(name) else "project"
