"""Fitting: the run on show, and how it is kept up with the workspace and the file."""

import threading
from collections.abc import Callable, Iterator

from engine import InputError, Progress, Step
from tuiapp.reports.analysis import Analysis
from tuiapp.session.playhead import Playhead
from tuiapp.session.solving import Reading, Request, Run, Solver
from tuiapp.session.workers import EVERY, FITTING, Host, Tasks


class Fitting:
    """The part of a Session that talks to the solver: requests go to its thread, and runs come back."""

    def __init__(self, host: Host, solver: Solver) -> None:
        self.host, self._solver = host, solver
        self.tasks = Tasks(host)
        self.playhead = Playhead(host, lambda: max(0, len(self.steps) - 1), lambda: self.stepping)
        #: The run on show: the last good one, which may be older than the workspace.
        self.run: Run | None = None
        #: Why the workspace as it stands has no answer.
        self.refusal: InputError | None = None
        #: While it is clear, the verdict waits, so as not to share the interpreter with the first frame.
        self.screen_up = threading.Event()
        self.screen_up.set()
        self._reading: Reading | None = None
        #: The last run to arrive, which may have rows and no fit.
        self._latest: Run | None = None
        self._fresh = False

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
            raise InputError("the fit is still running", "running")
        return self.current.analysis

    def stop(self) -> None:
        """Give up a long fit. The last good one stays on show."""
        self.tasks.cancel(FITTING)
        self.refusal = InputError("the fit was cancelled", "cancelled")

    def _solve(self, request: Request, first: Callable[[], None], heard: Callable[[], None]) -> None:
        """`first` runs on the solver's thread before the fit, and `heard` on this one after each report."""

        def work(progress: Progress) -> Iterator[Reading | Run]:
            first()
            for found in self._solver.solve(request, progress):
                yield found
                while isinstance(found, Run) and found.analysis and not self.screen_up.is_set():
                    self.tasks.hurry(FITTING)
                    progress(None)
                    self.screen_up.wait(EVERY)

        def deliver(found: Reading | Run) -> None:
            self._reading = found if isinstance(found, Reading) else found.reading
            if isinstance(found, Run):
                self._arrive(found)
            heard()

        def refuse(error: InputError) -> None:
            self.refusal = error
            heard()

        self._fresh, self.refusal = False, None
        self.tasks.start(FITTING, work, deliver, refuse)

    def _arrive(self, run: Run) -> None:
        """The last good fit of the same points stays until there is a step to show."""
        before, self._latest = self.run, run
        if run.steps or before is None or not before.steps or _points(before) != _points(run):
            self.run, self._fresh = run, True


def _points(run: Run) -> object:
    return run.reading, run.workspace.choice, run.workspace.group
