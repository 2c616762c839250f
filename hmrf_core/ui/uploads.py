"""Files that the user hands over."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from hmrf_core.files.uploads import Upload


def uploader(label: str, help: str) -> Upload | None:
    file = st.file_uploader(label, key=upload_key(label), help=help)
    return None if file is None else _upload(file)


def multiple_uploader(label: str, help: str) -> list[Upload]:
    files = st.file_uploader(label, key=upload_key(label), help=help, accept_multiple_files=True)
    return [_upload(file) for file in files]


def empty_uploaders() -> None:
    """Once a file is used, new uploaders take the place of the old ones."""
    st.session_state.uploads = st.session_state.get("uploads", 0) + 1


def crs_box(help: str) -> str | None:
    label = "Coordinate system (CRS)"
    return st.text_input(label, placeholder="such as EPSG:4326", help=help).strip() or None


def upload_key(label: str) -> str:
    """A key for a widget that starts afresh with `empty_uploaders`."""
    return f"{label}-{st.session_state.get('uploads', 0)}"


def _upload(file: UploadedFile) -> Upload:
    return Upload(file.name, file.getvalue())
