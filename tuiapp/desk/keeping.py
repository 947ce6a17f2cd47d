"""Keeping the user's work as it is made, and finding earlier work on the same data."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

from engine.errors import InputError
from tuiapp.desk.tasks import Tasks
from tuiapp.tables.table import Table
from tuiapp.workspace.state import Source, Workspace
from tuiapp.workspace.storage import Autosave, Saved


class Keeper:
    def __init__(self, tasks: Tasks, warn: Callable[[str], None]) -> None:
        self.tasks, self.warn = tasks, warn
        #: Earlier work on the file that is open, newest first.
        self.offers: list[Saved] = []
        #: Why the last save failed, until one succeeds.
        self.trouble: str | None = None
        self._autosaves: dict[str, Autosave] = {}
        self._unsaved: dict[str, tuple[Workspace, Table]] = {}
        self._lock = threading.Lock()

    def _autosave(self, source: Source, table: Table) -> Autosave:
        if source.path not in self._autosaves:
            self._autosaves[source.path] = Autosave(source, table.sha256 if source.path == "-" else "")
        return self._autosaves[source.path]

    def look(self, workspace: Workspace, table: Table) -> None:
        def work(_: object) -> Iterator[tuple[list[Saved], list[str]]]:
            autosave = self._autosave(workspace.source, table)
            offers = autosave.offers()
            if offers:
                table.sha256  # noqa: B018 - slow on a large file, and needed to say whether it has changed
            yield [saved for saved in offers if not _same(saved.workspace, workspace)], autosave.problems

        def found(result: tuple[list[Saved], list[str]]) -> None:
            self.offers, problems = result
            if problems:
                self.warn(problems[0])

        self.offers = []
        if workspace.source.scenario is None:
            self.tasks.start("offers", work, found, lambda error: self.warn(str(error)))

    def keep(self, workspace: Workspace, table: Table) -> None:
        def work(_: object) -> Iterator[None]:
            yield self.flush()

        def note(error: InputError | None) -> None:
            self.trouble = error and str(error)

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
