"""Noticing that an instrument has written to the file."""

import os
from collections.abc import Callable

from tuiapp.session.workers import Host

INTERVAL = 0.25


def watch(host: Host, path: Callable[[], str], changed: Callable[[], None], busy: Callable[[], bool]) -> None:
    """Call `changed` after each change, but not while `busy`: a fast writer would cancel every fit."""

    def look() -> tuple[str, int, int] | None:
        try:
            status = os.stat(path())
        except OSError:
            return None
        return path(), status.st_mtime_ns, status.st_size

    read = look()

    def poll() -> bool:
        nonlocal read
        host.later(INTERVAL, poll)
        if (now := look()) is None or now == read or busy():
            return False
        read = now
        changed()
        return True

    host.later(INTERVAL, poll)
