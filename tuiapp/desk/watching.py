"""Noticing that an instrument has written to the file."""

import os
from collections.abc import Callable

from tuiapp.desk.tasks import Host

INTERVAL = 0.25


def watch(host: Host, path: Callable[[], str], changed: Callable[[], None]) -> None:
    """Call `changed` when the file ends on a whole line or has held still, so no half-written row is read."""

    def look() -> tuple[str, int, int, bool] | None:
        try:
            with open(path(), "rb") as file:
                status = os.fstat(file.fileno())
                file.seek(max(0, status.st_size - 1))
                return path(), status.st_mtime_ns, status.st_size, file.read(1) == b"\n"
        except OSError:
            return None

    read, seen, still = look(), look(), 0

    def poll() -> bool:
        nonlocal read, seen, still
        now = look()
        seen, still = now, still + 1 if now == seen else 0
        host.later(INTERVAL, poll)
        if now is None or now == read or not (now[3] or still >= 8):
            return False
        read = now
        changed()
        return True

    host.later(INTERVAL, poll)
