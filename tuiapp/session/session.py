"""Session: the workspace with its history, and the latest run of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from engine.errors import InputError
from engine.results.step import Step
from tuiapp.reports.analysis import Analysis
from tuiapp.session.autosave import Keeper
from tuiapp.session.playhead import Playhead
from tuiapp.session.solving import Run, Solver
from tuiapp.session.workers import FITTING, Host, Tasks
from tuiapp.workspace.history import History
from tuiapp.workspace.row_identity import anchor, is_anchored
from tuiapp.workspace.state import Changes, Source, Workspace


class Session:
    def __init__(self, host: Host, workspace: Workspace, solver: Solver, watching: bool = False) -> None:
        self.host, self.solver, self.watching = host, solver, watching
        self.tasks = Tasks(host)
        self.history = History(workspace)
        self.playhead = Playhead(host, lambda: max(0, len(self.steps) - 1), lambda: self.stepping)
        self.keeper = Keeper(self.tasks, self.warn)
        #: The run on show: the last good one, which may be older than the workspace.
        self.run: Run | None = None
        #: Why the workspace as it stands has no answer.
        self.refusal: InputError | None = None
        self.accelerated = False
        #: A passing remark and its role, shown until the next key.
        self.remark: tuple[str, str] | None = None
        #: Called with a refusal that a question to the user might settle.
        self.on_refusal: Callable[[InputError], None] = lambda _: None
        #: The lessons' data. What is done to it is not saved, nor offered for resuming.
        self.borrowed: set[Source] = set()
        self._fresh = False
        self._dirty = False

    @property
    def workspace(self) -> Workspace:
        return self.history.now

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.run.steps if self.run else ()

    @property
    def current(self) -> Run | None:
        """The run on show, if it is of the workspace as it stands."""
        return self.run if self._fresh and self.refusal is None else None

    @property
    def stepping(self) -> bool:
        """Whether the log is still filling."""
        return FITTING in self.tasks.current and not (self.current and self.current.analysis)

    @property
    def shown(self) -> Step | None:
        """The step at the playhead. At the end it is the answer, which comes from `fit`."""
        if not self.run or not self.steps:
            return None
        at_end = self.playhead.at == len(self.steps) - 1
        return self.run.analysis.fit if at_end and self.run.analysis else self.steps[self.playhead.at]

    def answer(self) -> Analysis:
        """The answer for the workspace as it stands; never an earlier one."""
        if self.refusal:
            raise self.refusal
        if not (self.current and self.current.analysis):
            raise InputError("the fit is still running")
        return self.current.analysis

    @property
    def changes(self) -> Changes:
        """The changes to build on: with their marks where the rows are now."""
        run = self.run
        return (
            run.workspace.changes
            if run and run.asked.changes == self.workspace.changes
            else self.workspace.changes
        )

    def say(self, text: str) -> None:
        self.remark = text, "accent"

    def warn(self, text: str) -> None:
        self.remark = text, "alarm"

    def change(self, action: str, merge: bool = False, **parts: Any) -> None:
        self.visit(self.history.after(replace(self.workspace, **parts), action, merge))

    def adopt(self, workspace: Workspace, action: str) -> None:
        self.visit(self.history.after(workspace, action))

    def set(self, action: str, merge: bool = False, **options: Any) -> None:
        """Change options of the fit. Raises InputError, changing nothing, for a bad value."""
        self.change(action, merge, spec=self.workspace.spec.replace(**options))

    def undo(self) -> None:
        if not self.history.past:
            raise InputError("there is nothing to undo")
        self.say(f"Undone: {self.history.past[-1][1]}")
        self.visit(self.history.undone())

    def redo(self) -> None:
        if not self.history.future:
            raise InputError("there is nothing to redo")
        self.say(f"Redone: {self.history.future[-1][1]}")
        self.visit(self.history.redone())

    def finish(self) -> None:
        """On the way out: let exports end, and save. Raises InputError if the work could not be saved."""
        self.tasks.close()
        self.keeper.flush()

    def visit(self, history: History) -> None:
        """Make this the history, and fit its present."""
        if history is self.history:
            return
        self.history, self._dirty, self.keeper.announcing = history, True, False
        self._keep()
        self.refit()

    def _keep(self) -> None:
        """Save at once where the data is known, without waiting for the fit."""
        run, workspace = self.run, self.workspace
        if self._dirty and run and run.asked.source == workspace.source not in self.borrowed:
            self._dirty = False
            placed = run.asked.changes == workspace.changes and not run.news
            kept = replace(workspace, changes=run.workspace.changes) if placed else workspace
            self.keeper.keep(kept, run.sample.dataset.table)

    def reread(self) -> None:
        self.solver.version += 1
        self.solver.growing = True
        self.refit()

    def toggle_road(self) -> None:
        self.accelerated = not self.accelerated
        self.refit()

    def refit(self) -> None:
        self._fresh, self.refusal = False, None
        asked, accelerated = self.workspace, self.accelerated
        self.tasks.start(
            FITTING,
            lambda progress: self.solver.solve(asked, accelerated, progress),
            self._arrive,
            self._refuse,
        )

    def stop(self) -> None:
        """Give up a long fit. The last good one stays on show."""
        self.tasks.cancel(FITTING)
        self.refusal = InputError("the fit was cancelled; change a setting, or undo")

    def _arrive(self, run: Run) -> None:
        before = self.run
        if (
            before
            and before.steps
            and not run.steps
            and before.sample.is_of(run.sample.dataset, run.sample.group)
        ):
            return  # the last good fit stays until there is a step to show
        self.run, self._fresh = run, True
        if run.asked.source not in self.borrowed:
            self.keeper.look(run.workspace, run.sample.dataset.table)
        if not is_anchored(self.workspace):  # a line from a flag means the row that was there at first
            self.history = replace(self.history, now=anchor(self.workspace, run.sample.dataset))
        if run.news and (before is None or before.news != run.news):
            self.warn("The data has changed. " + " ".join(run.news))
        self._keep()

    def _refuse(self, error: InputError) -> None:
        self.refusal = error
        self.on_refusal(error)
