"""Progress and cancelling for long jobs, without a callback in every signature."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Watcher = Callable[[str, float], None]
"""Called with a label and the share done. It stops the job by raising `Cancelled`."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_span: ContextVar[tuple[str, float, float]] = ContextVar("span", default=("", 0.0, 1.0))


@contextmanager
def watch(watcher: Watcher) -> Iterator[None]:
    """Send the progress of all work done inside the block to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def track(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Yield the items, reporting before each. An inner loop fills its outer item's share."""
    watcher = _watcher.get()
    if watcher is None:
        yield from items
        return
    outer_label, start, width = outer = _span.get()
    label, step = outer_label or label, width / max(len(items), 1)
    try:
        for number, item in enumerate(items):
            _span.set((label, start + number * step, step))
            watcher(label, start + number * step)
            yield item
    finally:
        _span.set(outer)
