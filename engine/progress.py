"""Reports of progress from inside long work, through which a caller can also cancel it."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from engine.blas import one_blas_thread

T = TypeVar("T")

#: Called during long work with the share done, or None if that is unknown. It may raise to cancel.
Progress = Callable[[float | None], None]

# The deepest loops must report too. A context variable reaches them without passing through every call,
# is each thread's own, and leaves no callback behind in a Fit.
_listener: ContextVar[Progress | None] = ContextVar("listener", default=None)


def report_progress(share: float | None = None) -> None:
    """Tell whoever is watching that the work goes on."""
    if (listener := _listener.get()) is not None:
        listener(share)


def without_shares(progress: Progress | None) -> Progress | None:
    """For a part of some larger work: it can be cancelled, but its share done is not the whole's."""
    return (lambda _: progress(None)) if progress else None


def watched(progress: Progress | None, work: Callable[[], T]) -> T:
    """Do the work with `progress` listening. With None, whoever was listening still is.

    All long work comes through here, so this is also where BLAS is held to one thread.
    """
    token = _listener.set(progress or _listener.get())
    try:
        with one_blas_thread:
            return work()
    finally:
        _listener.reset(token)


def each_watched(progress: Progress | None, items: Iterator[T]) -> Iterator[T]:
    """The same for work that yields: `progress` hears nothing of what is done between the items."""
    while (item := watched(progress, lambda: next(items, None))) is not None:
        yield item
