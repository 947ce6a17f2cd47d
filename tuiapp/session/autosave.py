"""Keeping the user's work as it is made, and finding earlier work on the same data."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

from engine.errors import InputError
from tuiapp.session.workers import Tasks
from tuiapp.tables.table import Table
from tuiapp.workspace.state import Source, Workspace
from tuiapp.workspace.storage import Autosave, Saved


class Keeper:
    def __init__(self, tasks: Tasks, warn: Callable[[str], None]) -> None:
        self.tasks, self.warn = tasks, warn
        #: Earlier work on the file that is open, newest first.
        self.offers: list[Saved] = []
        #: Whether to mention them: until the user changes something.
        self.announcing = False
        self._looked: str | None = None
        #: Why the last save failed, until one succeeds.
        self.trouble: str | None = None
        self._autosaves: dict[str, Autosave] = {}
        self._unsaved: dict[str, tuple[Workspace, Table]] = {}
        self._lock = threading.Lock()

    def _autosave(self, source: Source, table: Table | None) -> Autosave:
        if source.path not in self._autosaves:
            self._autosaves[source.path] = Autosave(
                source, table.sha256 if table and source.path == "-" else ""
            )
        return self._autosaves[source.path]

    def look(self, workspace: Workspace, table: Table | None) -> bool:
        """Find earlier work, once for each file opened. True if this was that once, and there is some."""
        source = workspace.source
        if self._looked == source.path or (table is None and source.path == "-"):
            return False
        self._looked, autosave = source.path, self._autosave(source, table)
        self.offers = [saved for saved in autosave.offers() if not _same(saved.workspace, workspace)]
        self.announcing = bool(self.offers)
        if autosave.problems:
            self.warn(autosave.problems[0])
        return self.announcing

    def keep(self, workspace: Workspace, table: Table) -> None:
        def work(_: object) -> Iterator[None]:
            self.flush()
            yield None

        def note(error: InputError | None) -> None:
            self.trouble = str(error) if error else None

        self._unsaved[workspace.source.path] = workspace, table
        self.tasks.start("saving", work, note, note)

    def flush(self) -> None:
        """Write what is waiting. Also called on the way out, when a worker may be part-way through."""
        with self._lock:
            for path in list(self._unsaved):
                workspace, table = waiting = self._unsaved.pop(path)
                try:
                    self._autosave(workspace.source, table).write(workspace, table.sha256)
                except InputError:
                    self._unsaved.setdefault(path, waiting)
                    raise


def _same(a: Workspace, b: Workspace) -> bool:
    return replace(a, choice=b.choice, group=b.group) == b and a.choice.y in (None, b.choice.y)
