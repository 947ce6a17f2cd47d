"""Saving: the workspace with its history, fitted and saved as it changes.

No decision is lost, by one rule. Each state is saved in its history entry's slot, and a slot is written over
only by a state with all its decisions, less those that the user took back one by one or by undo. Any other
state, such as another file, a resume or the return to a pin, gets a new slot, and the old one is offered.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine import InputError, Notice, counted
from tuiapp.session.autosave import Autosave, Offer
from tuiapp.session.fitting import Fitting
from tuiapp.session.solving import Request, Run, Solver
from tuiapp.session.watching import Watcher
from tuiapp.session.workers import SAVING, Host
from tuiapp.tables.options import Ambiguous
from tuiapp.tables.phrases import clean
from tuiapp.tables.table import Table
from tuiapp.workspace import storage
from tuiapp.workspace.autosave import key_of, new_slot
from tuiapp.workspace.descriptions import summary
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.history import History
from tuiapp.workspace.row_identity import is_anchored, place
from tuiapp.workspace.settings import differences, with_columns_named, with_options
from tuiapp.workspace.state import Source, Workspace


class Saving(Fitting):
    """The part of a Session through which every change of the workspace goes."""

    def __init__(
        self,
        host: Host,
        workspace: Workspace,
        solver: Solver,
        watching: bool = False,
        saved: Saved | None = None,
    ) -> None:
        """`saved` is the file that the workspace came from, if it came from one."""
        super().__init__(host, solver)
        self.watching = watching
        self.history = History(workspace, new_slot())
        self.accelerated = False
        #: A passing remark and its role, shown until the next key.
        self.remark: tuple[str, str] | None = None
        #: Called with a refusal that a question to the user might settle.
        self.on_refusal: Callable[[InputError], None] = lambda _: None
        #: How many times other data or other work has been opened.
        self.opened = 0
        #: The newest offer, from the opening of a file until the first change.
        self.announcing: Offer | None = None
        #: Whether the file was opened with earlier work on offer, and none has been resumed since.
        self.can_resume = False
        self._request = Request(workspace, stored=saved is not None)
        self._watcher = Watcher(host, self.reread, self._miss, lambda: self.stepping)
        self._autosave = Autosave()
        self._not_saved: Notice | None = None
        self._keys: dict[tuple[str, bool], str] = {}
        self._workspace_files = [saved.path] if saved and saved.path else []
        #: What has to happen when the file has been read: look for offers, and compare it with this hash.
        self._look, self._saved_for = True, saved.sha256 if saved else ""
        #: A decision has been made that no run has shown yet.
        self._undisplayed_decision = False
        #: What has been said about marks whose rows have moved or gone.
        self._news: list[Notice] = []

    @property
    def workspace(self) -> Workspace:
        return self.history.now

    @property
    def table(self) -> Table | None:
        """The table last read from the workspace's source, even if its columns were refused."""
        reading = self._reading
        return reading.table if reading and reading.is_of(self.workspace.source) else None

    @property
    def notices(self) -> list[Notice]:
        """What the user should know for as long as it lasts, the most pressing first."""
        found = [self._not_saved] if self._not_saved else []
        if self.watching and (path := self._watcher.missing):
            found.append(
                Notice(f"{clean(path)} has gone. This is what it last held.", "file_missing", path=path)
            )
        if self._latest and self._latest.reading.table is self.table:
            if count := len(list(self._latest.placement.absent)):
                text = f"{counted(count, 'mark')} not applied, for rows that are not here."
                found.append(Notice(text, "absent_marks", count=count))
            if self._latest.reading.unfinished:
                found.append(Notice("The last line is unfinished, and waits for its end.", "unfinished_line"))
        return found

    @property
    def refused_field(self) -> str | None:
        """The option that the refusal names, or else the one that was last changed."""
        if self.refusal is None:
            return None
        if isinstance(self.refusal, Ambiguous):
            return self.refusal.field
        last = self.history.past[-1].workspace if self.history.past else self.workspace
        return self.refusal.data.get("option") or next(iter(differences(last, self.workspace)), None)

    def say(self, text: str) -> None:
        self.remark = text, "accent"

    def warn(self, text: str) -> None:
        self.remark = text, "alarm"

    # Fitting

    def start(self) -> None:
        if self.watching:
            self._watcher.start()
        self.refit()

    def reread(self) -> None:
        """The file has been written to."""
        self._request = replace(self._request, revision=self._request.revision + 1, growing=True)
        self.refit()

    def _miss(self) -> None:
        """An older remark must not cover the notice that the file has gone."""
        self.remark = None

    def toggle_accelerated(self) -> None:
        self.accelerated = not self.accelerated
        self.refit()

    def refit(self) -> None:
        save_first = self._undisplayed_decision

        def first() -> None:
            """A decision is on disk before it is on screen. The saving lane reports any failure."""
            if save_first:
                with suppress(InputError):
                    self._autosave.flush()

        if self.watching:
            self._watcher.follow(self.workspace.source)
        self._request = replace(self._request, workspace=self.workspace, accelerated=self.accelerated)
        self._solve(self._request, first, self._hear)

    def _hear(self) -> None:
        self._undisplayed_decision = False
        run = self._latest if self._latest and self._latest.asked == self.workspace else None
        if self._look and (run or self.refusal):
            self._look = False
            self._announce()
        if self._saved_for and (table := self.table):
            if table.sha256 != self._saved_for and self.workspace.source.scenario is None:
                self.warn("The data has changed since this workspace was saved.")
            self._saved_for = ""
        if self.refusal:
            self.on_refusal(self.refusal)
        elif run:
            self._follow_rows(run)

    def _follow_rows(self, run: Run) -> None:
        # A line from a flag means the row that was there at first.
        if not is_anchored(self.workspace.changes):
            self.history = replace(self.history, now=replace(self.workspace, changes=run.placement.whole))
        news = [each for each in (run.placement.absent_notice, run.placement.moved_notice) if each]
        if fresh := [each for each in news if each not in self._news]:
            self.warn(" ".join(fresh))
        self._news = news

    # History

    def change(self, action: str, merge: bool = False, **parts: Any) -> None:
        """Change fields of the workspace. Any decisions that this drops stay on offer."""
        self._change_to(replace(self.workspace, **parts), action, merge)

    def set(self, action: str, merge: bool = False, **options: Any) -> None:
        """Change options by name: the fit's, the columns, or how the file is read."""
        self._change_to(with_options(self.workspace, options), action, merge)

    def _change_to(self, workspace: Workspace, action: str, merge: bool = False) -> None:
        slot = self.history.slot
        same_data = self._key(workspace.source) == self._key(self.workspace.source)
        if not same_data or (slot and not workspace.holds_all_of(self.workspace)):
            slot = new_slot()
        self.visit(self.history.after(workspace, action, slot, merge))

    def revise(self, action: str, merge: bool = False, **parts: Any) -> None:
        """A change in which the user makes or takes back one decision, so that nothing need stay on offer."""
        self.visit(self.history.after(replace(self.workspace, **parts), action, self.history.slot, merge))

    def undo(self) -> None:
        if not self.history.past:
            raise InputError("there is nothing to undo", "nothing_to_do")
        self.say(f"Undone: {self.history.past[-1].action}")
        self.visit(self.history.undone())

    def redo(self) -> None:
        if not self.history.future:
            raise InputError("there is nothing to redo", "nothing_to_do")
        self.say(f"Redone: {self.history.future[-1].action}")
        self.visit(self.history.redone())

    def visit(self, history: History) -> None:
        """Make this the history, and save and fit its present."""
        if history is self.history:
            return
        before = self.history
        if before.slot != history.slot and before.now.has_decisions:
            self._keep(again=False)  # decisions that came from flags have not been written yet
        self.history, self.announcing = history, None
        if before.slot == history.slot or history.now.has_decisions:
            self._keep()
        if not before.now.holds_all_of(history.now):
            self._undisplayed_decision = True
        if before.now.source.path != history.now.source.path:
            self._read_afresh()
        self.refit()

    # Opening

    def open(self, path: str) -> None:
        """A data file, or a saved workspace. The file that is already open is reread, and keeps its work."""
        if path.casefold().endswith(".json"):
            saved = storage.load(path)
            self.adopt(saved.workspace, "opening a workspace", stored=True)
            self._workspace_files.append(path)
            self._saved_for = saved.sha256
        elif self.history.slot and self._key(Source(path)) == self._key(self.workspace.source):
            self.say(f"{clean(path)} was open already, so it is read again with your work on it.")
            self._read_afresh()
            self.refit()
        else:
            self.adopt(Workspace(Source(path)), "opening a file")
            self._look = True

    def adopt(self, workspace: Workspace, action: str, stored: bool = False) -> None:
        """Put other work in place of this, which stays on offer."""
        self._request = replace(self._request, stored=stored)
        self._read_afresh()
        self._switch(self.history.after(workspace, action, new_slot()))

    def show_lesson(self, workspace: Workspace, first: bool = False) -> None:
        """What is done to a lesson's data is not saved. With `first`, nothing lies behind it to undo to."""
        self._switch(
            History(workspace) if first else self.history.after(workspace, "a page of the lesson", None)
        )

    def _switch(self, history: History) -> None:
        self.opened += 1
        self._look, self._saved_for, self.can_resume = False, "", False
        self.playhead.go(None)
        self.visit(history)

    def _read_afresh(self) -> None:
        self._request = replace(self._request, revision=self._request.revision + 1, growing=False)

    # Earlier work

    @property
    def offers(self) -> list[Offer]:
        """All other work on this data, newest first, as it is on disk now."""
        if self.history.slot is None:
            return []
        table, key = self.table, self._key(self.workspace.source)
        return self._autosave.offers(key, self.history.slot, self._to_save(), table.sha256 if table else None)

    def resume(self, offer: Offer) -> None:
        replaced = not offer.workspace.holds_all_of(self.workspace)
        self._request = replace(self._request, stored=True)
        self._switch(self.history.after(offer.workspace, "resuming", new_slot()))
        sentences = [f"Resumed: {summary(offer.workspace)}."]
        if offer.data_changed:
            sentences.append("The data has changed since.")
        if replaced:
            sentences.append("The work that it replaces is on offer too.")
        self.say(" ".join(sentences))

    def _announce(self) -> None:
        self.announcing = next(iter(self.offers), None)
        self.can_resume = self.announcing is not None
        if self.history.slot and (faults := self._autosave.faults(self._key(self.workspace.source))):
            self.warn(f"A saved copy was passed over: {faults[0]}.")

    # Saving

    @property
    def inputs(self) -> tuple[storage.Input, ...]:
        """The files that no export may replace."""
        return (*self._data_files(), *self._workspace_files)

    def _data_files(self) -> list[storage.Input]:
        sources = {entry.workspace.source for entry in (*self.history.past, *self.history.future)}
        files: list[storage.Input] = [
            path for source in (self.workspace.source, *sources) for path in source.files
        ]
        return [*files, self._solver.piped_file] if self._solver.piped_file else files

    def check_save(self, path: str) -> None:
        """Raises `storage.Exists` if the user has to agree first."""
        storage.check_target(path, False, self._data_files())

    def save(self, path: str, overwrite: bool = False) -> None:
        if (table := self.table) is None:
            raise InputError("no file has been read", "not_ready")
        workspace = replace(self._to_save(), changes=place(self.workspace.changes, table).whole)
        storage.save(path, workspace, table.sha256, overwrite, self._data_files())

    def flush(self) -> None:
        """Write the automatic saves now. Raises InputError if they could not be written."""
        self._autosave.flush()

    def finish(self) -> None:
        """On the way out: let exports end, and save."""
        self.tasks.close()
        self.flush()

    def _key(self, source: Source) -> str:
        """Found once for each name, so that work stays in its folder if a link is pointed elsewhere."""
        name = source.path, source.scenario is None
        if name not in self._keys:
            self._keys[name] = key_of(source, self._solver.piped)
        return self._keys[name]

    def _to_save(self) -> Workspace:
        run, workspace = self._latest, self.workspace
        if run and run.reading.is_of(workspace.source) and run.asked.choice == workspace.choice:
            return with_columns_named(workspace, run.workspace.choice)
        return workspace

    def _keep(self, again: bool = True) -> None:
        key, slot, table = self._key(self.workspace.source), self.history.slot, self.table
        if slot is None or (not again and self._autosave.holds(key, slot)):
            return

        def work(_: object) -> Iterator[None]:
            self.flush()
            yield None

        def note(error: InputError | None) -> None:
            self._not_saved = Notice(str(error), "not_saved") if error else None

        self._autosave.keep(key, slot, self._to_save(), table.sha256 if table else "")
        self.tasks.start(SAVING, work, note, note)
