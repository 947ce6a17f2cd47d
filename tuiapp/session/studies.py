"""The longer work behind a view: one study at a time, restarted when what it depends on changes."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine import InputError, Progress
from tuiapp.reports.analysis import Analysis
from tuiapp.session.solving import Run
from tuiapp.session.workers import STUDYING, Tasks


@dataclass(frozen=True)
class Study:
    #: All that the result depends on.
    key: Hashable
    work: Callable[[Progress], Iterable[Any]]
    prepare: Callable[[Any], Any] = lambda value: value


class Studies:
    def __init__(self, tasks: Tasks) -> None:
        self.tasks = tasks
        self.key: Hashable = None
        self.result: Any = None
        self.refusal: InputError | None = None

    def follow(self, study: Study | None) -> None:
        """Make this the study in hand. With none, a finished one is kept in case it is wanted again."""
        if study is None:
            if STUDYING in self.tasks.current:
                self.tasks.cancel(STUDYING)
                self.key = self.result = self.refusal = None
        elif study.key != self.key:
            self.key, self.result, self.refusal = study.key, None, None
            self.tasks.start(STUDYING, study.work, self._arrive, self._refuse, study.prepare)

    def _arrive(self, result: Any) -> None:
        self.result = result

    def _refuse(self, error: InputError) -> None:
        self.refusal = error


def of_answer(run: Run, key: Hashable, work: Callable[[Analysis, Progress], Iterable[Any]]) -> Study | None:
    """A study of the run's answer; None until there is one."""
    return Study((key, run.sample, run.workspace.spec), partial(work, run.analysis)) if run.analysis else None
