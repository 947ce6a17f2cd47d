"""Noticing that an instrument has written to the file, or that the file has gone."""

import os
from collections.abc import Callable

from tuiapp.session.workers import Host
from tuiapp.workspace.state import Source

INTERVAL = 0.25

_Version = tuple[int, int, int]


class Watcher:
    """Calls `changed` after each change, but not while `busy`: a fast writer would cancel every fit."""

    def __init__(
        self, host: Host, changed: Callable[[], None], gone: Callable[[], None], busy: Callable[[], bool]
    ) -> None:
        self.host, self.changed, self.gone, self.busy = host, changed, gone, busy
        #: A watched file that is not there now.
        self.missing: str | None = None
        self._read: dict[str, _Version | None] = {}

    def start(self) -> None:
        self.host.later(INTERVAL, self._poll)

    def follow(self, source: Source) -> None:
        """Watch this source's files, which are about to be read."""
        paths = () if source.scenario else (source.path, source.options.layout)
        watched = [path for path in paths if path and path != "-"]
        if watched != list(self._read):
            self._read, self.missing = {path: _version(path) for path in watched}, None

    def _poll(self) -> bool:
        """Whether there is anything new to paint."""
        self.host.later(INTERVAL, self._poll)
        now = {path: _version(path) for path in self._read}
        before, self.missing = self.missing, next((path for path in now if now[path] is None), None)
        if self.missing and not before:
            self.gone()
        if self.missing or now == self._read or self.busy():
            return self.missing != before
        self._read = now
        self.changed()
        return True


def _version(path: str) -> _Version | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
