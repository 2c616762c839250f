"""Faults as sentences, and users' text as text."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from hmrf_core.errors import InputError

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_TRIGGERS = re.compile(r":(?=\S)|@|www(?=\.)|[-<>~](?=[-=>])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Text that shows as it is where Streamlit expects Markdown.

    Links, emoji and arrows are found after escapes are undone, so an invisible joiner splits them.
    """
    joined = _TRIGGERS.sub(rf"\g<0>{_WORD_JOINER}", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)


def show_fault(fault: object) -> None:
    st.error("  \n".join(map(plain, str(fault).splitlines())), icon=":material/error:")


def show_notes(notes: tuple[str, ...] | list[str]) -> None:
    for note in notes:
        st.info(plain(note), icon=":material/info:")


@contextmanager
def faults_shown() -> Iterator[None]:
    """Show bad input as a sentence, in place of the rest of the block."""
    try:
        yield
    except InputError as fault:
        show_fault(fault)


def action(callback: Callable[..., Any]) -> Callable[..., None]:
    """Wrap a widget's callback: it runs to its end, and a refusal stays until the next action."""

    @wraps(callback)
    def guarded(*args: Any, **kwargs: Any) -> None:
        with _uninterrupted():
            dismiss_refusal()
            try:
                callback(*args, **kwargs)
            except InputError as fault:
                st.session_state.refusal = str(fault)

    return guarded


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Keep the user's next click from cutting this one short.

    Streamlit abandons a callback at its next use of `session_state` once a newer rerun is asked
    for, and never calls it again. It has no public switch for that.
    """
    run = get_script_run_ctx()
    assert run is not None
    attributes = vars(run.session_state)
    before = dict(attributes)
    attributes["_yield_callback"] = lambda: None
    try:
        yield
    finally:
        attributes.update(before)


def dismiss_refusal() -> None:
    st.session_state.pop("refusal", None)


def show_refusal() -> None:
    """Pin the refusal to the foot of the window, where it is seen however far one has scrolled."""
    with st.empty():
        if "refusal" in st.session_state:
            with st.container(key="refusal", horizontal=True, wrap=False):
                show_fault(st.session_state.refusal)
                st.button("Dismiss", on_click=dismiss_refusal)
