"""From a workspace to a Run: read, apply the changes, step, fit. This is the work of the fitting lane."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.errors import NOT_CONVERGED, InputError
from engine.fitting import Job
from engine.models.design import Design
from engine.models.function import FittedFunction
from engine.progress import Progress
from engine.results.fit import Fit
from engine.results.step import Step
from tuiapp.reports.analysis import Analysis
from tuiapp.tables.dataset import Dataset, select
from tuiapp.tables.options import Choice
from tuiapp.tables.sources import load_bytes
from tuiapp.tables.table import Table
from tuiapp.workspace.loading import load_table
from tuiapp.workspace.row_identity import anchor, rebase
from tuiapp.workspace.sample import Sample, shown_group
from tuiapp.workspace.state import Changes, Pin, Source, Workspace


@dataclass(frozen=True, eq=False)
class Run:
    """The log so far, and once it is whole the answer."""

    asked: Workspace
    #: `asked`, with its marks where their rows are now and the columns named.
    workspace: Workspace
    sample: Sample
    #: What became of marks whose rows moved or went.
    news: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    least_squares: FittedFunction | None = None
    analysis: Analysis | None = None
    #: Each pin's fit, or why it has none. Set, with the verdict and the leverages, when `ready`.
    pins: tuple[Fit | str, ...] = ()
    ready: bool = False


class Solver:
    """Keeps the last table, dataset, sample and design, since most requests change none of them."""

    def __init__(self, piped: bytes | None = None) -> None:
        self.piped = piped
        #: Raised when the file has changed on disk and must be read again.
        self.version = 0
        #: The file is being written to, so a last line without its end may be half a number, and waits.
        self.growing = self.unfinished = False
        self._table: tuple[tuple[Source, int], Table] | None = None
        self._dataset: tuple[Table, Choice, Dataset] | None = None
        self._placed: tuple[Dataset, Changes, tuple[Pin, ...], Workspace, list[str]] | None = None
        self._sample: Sample | None = None
        self._design: Design | None = None
        self._pins: dict[Pin, Fit | str] = {}

    @property
    def last_table(self) -> Table | None:
        return self._table and self._table[1]

    def table(self, source: Source, progress: Progress | None = None) -> Table:
        key = replace(source, test=None), self.version
        if self._table is None or self._table[0] != key:
            self._table = None  # so that, if this fails, no other file's table passes for this one's
            self._table = key, load_table(source, self._content(source), progress)
        return self._table[1]

    def _content(self, source: Source) -> bytes | None:
        if source.scenario is None and self.growing and source.path != "-":
            data = load_bytes(source.path)
            whole = data[: data.rfind(b"\n") + 1]
            is_text = b"\0" not in data[:4096]
            self.unfinished = is_text and bool(whole) and bool(data[len(whole) :].strip())
            return whole if self.unfinished else data
        return self.piped if source.path == "-" else None

    def dataset(self, workspace: Workspace, progress: Progress | None = None) -> Dataset:
        table = self.table(workspace.source, progress)
        if self._dataset is None or self._dataset[:2] != (table, workspace.choice):
            self._dataset = table, workspace.choice, select(table, workspace.choice)
        return self._dataset[2]

    def begin(self, asked: Workspace, progress: Progress | None = None) -> Run:
        """Marks are always placed by content: undo can bring back those of a file that has changed since."""
        dataset = self.dataset(asked, progress)
        if self._placed is None or self._placed[:3] != (dataset, asked.changes, asked.pins):
            self._placed = dataset, asked.changes, asked.pins, *rebase(anchor(asked, dataset), dataset)
        *_, placed, news = self._placed
        group, sample = shown_group(asked, dataset), self._sample
        workspace = replace(
            asked, choice=dataset.choice, changes=placed.changes, pins=placed.pins, group=group
        )
        if sample is None or not sample.is_of(dataset, group):
            sample, self._pins = None, {}
        if sample is None or sample.changes != placed.changes:
            sample = self._sample = Sample.of(dataset, placed.changes, group)
            self._design = None
        return Run(asked, workspace, sample, tuple(news))

    def solve(self, asked: Workspace, accelerated: bool, progress: Progress) -> Iterator[Run]:
        yield (run := self.begin(asked, progress))
        job = Job(run.sample.data, asked.spec, progress, self._design)
        self._design = job.design
        run = replace(run, least_squares=_least_squares(job))
        for step in job.steps(accelerated):
            run = replace(run, steps=(*run.steps, step))
            if step.iteration or step.status:
                yield run
        analysis = Analysis(run.workspace, run.sample, job.fit())
        if analysis.fit.status == "not_converged":
            raise InputError(f"{NOT_CONVERGED}, so there is no answer")
        yield (run := replace(run, analysis=analysis))
        for thing, name in ((analysis, "verdict_text"), (analysis, "outliers"), (analysis.fit, "leverage")):
            progress(None)
            getattr(thing, name)  # computed here, so that painting never waits for it
        pins = run.workspace.pins
        self._pins = {pin: self._pins.get(pin) or _pinned(pin, run, progress) for pin in pins}
        yield replace(run, pins=tuple(self._pins[pin] for pin in pins), ready=True)


def _least_squares(job: Job) -> FittedFunction | None:
    """The plain fit of the same degree, where the plot has a curve to compare it with."""
    problem, design = job.problem, job.design
    same = job.spec.loss == "l2" and problem.penalty is None
    if same or design.classifies or problem.gram is None or len(design.basis.names) > 1:
        return None
    return FittedFunction(design.basis, replace(problem, penalty=None).least_squares(), design.offset)


def _pinned(pin: Pin, run: Run, progress: Progress) -> Fit | str:
    try:
        return Job(
            Sample.of(run.sample.dataset, pin.changes, run.sample.group).data, pin.spec, progress
        ).fit()
    except InputError as error:
        return str(error)
