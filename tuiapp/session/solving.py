"""From a workspace to a Run: read, apply the changes, step, fit. This is the work of the fitting lane."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from engine import NOT_CONVERGED, Design, FittedFunction, InputError, Job, Notice, Parameter, Progress, Step
from tuiapp.reports.analysis import Analysis, analyse
from tuiapp.reports.wording import in_time
from tuiapp.session.jobs import job_of
from tuiapp.session.pins import Pinned, PinnedFits
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.options import Choice, NeedColumns
from tuiapp.tables.selection.choosing import UNUSED_TIME
from tuiapp.tables.sources import load_bytes
from tuiapp.tables.table import Table
from tuiapp.workspace.loading import check_flags, dataset_of, load_table
from tuiapp.workspace.row_identity import Placement, place
from tuiapp.workspace.sample import Sample, shown_group
from tuiapp.workspace.settings import with_columns_named
from tuiapp.workspace.state import Changes, Source, Workspace
from tuiapp.workspace.storage import status_of

#: What the first screen shows of an analysis. It is worked out here, so that painting never waits for it.
_PAINTED = ("acceptance", "verdict_text", "outliers", "fit.leverage", "fit.warnings", "fit.undetermined")


@dataclass(frozen=True)
class Request:
    """All that the interface's thread tells the solver."""

    workspace: Workspace
    #: Raised whenever the file must be read again.
    revision: int = 0
    #: The file is being written to, so a last line without its end may be half a number, and waits.
    growing: bool = False
    accelerated: bool = False
    #: The work was stored. If it names no columns, it was done on those that are taken by default.
    stored: bool = False


@dataclass(frozen=True, eq=False)
class Reading:
    """A table, and what it was read from."""

    table: Table
    source: Source
    choice: Choice
    revision: int
    #: A last line was held back.
    unfinished: bool

    def is_of(self, source: Source) -> bool:
        return replace(self.source, test=source.test) == source

    def serves(self, workspace: Workspace) -> bool:
        """Where a file has several tables and none is named, other columns can mean another table."""
        settled = len(self.table.listings) < 2 or self.source.options.table is not None
        return self.is_of(workspace.source) and (settled or self.choice == workspace.choice)


@dataclass(frozen=True, eq=False)
class Run:
    """The log so far, and once it is whole the answer."""

    asked: Workspace
    #: `asked`, with the columns named and only the changes that apply, their marks where the rows are now.
    workspace: Workspace
    reading: Reading
    placement: Placement
    sample: Sample
    steps: tuple[Step, ...] = ()
    least_squares: FittedFunction | None = None
    analysis: Analysis | None = None
    #: One for each pin. Set, with the verdict and the leverages, when `ready`.
    pinned: tuple[Pinned, ...] = ()
    #: The slope of a straight line in time. Set when `ready`, since its interval can take long.
    rate: Parameter | None = None
    ready: bool = False


class Solver:
    """Keeps the last table, dataset, sample and fit, since most requests change few of them.

    Once it is handed to a Session, only the fitting lane's thread uses it.
    """

    def __init__(self, piped: bytes | None = None) -> None:
        self.piped = piped
        #: The file that standard input was redirected from, noted before the terminal takes its place.
        self.piped_file = None if piped is None else status_of("-")
        self._reading: Reading | None = None
        self._placed: tuple[Table, Changes, Placement] | None = None
        self._dataset: tuple[object, Dataset] | None = None
        #: The columns that were last found, and the source and choice that they were found for.
        self._found: tuple[Source, Choice, Choice] | None = None
        self._sample: Sample | None = None
        self._design: Design | None = None
        self._last: tuple[bool, Run] | None = None
        self._pins = PinnedFits()

    def begin(self, asked: Workspace) -> Run:
        """Read the rows without fitting them, to find a refusal early."""
        return self._begin(asked, self._read(Request(asked), None))

    def solve(self, request: Request, progress: Progress) -> Iterator[Reading | Run]:
        yield (reading := self._read(request, progress))
        yield (run := self._begin(request.workspace, reading, request.stored))
        for run in self._fit(run, request.accelerated, progress):  # noqa: B020
            yield run
        self._last, analysis = (request.accelerated, run), run.analysis
        assert analysis is not None
        for name in _PAINTED:
            progress(None)
            attrgetter(name)(analysis)
        pinned = self._pins.of(analysis, lambda workspace: self._analyse(workspace, reading, progress))
        yield replace(run, pinned=pinned, rate=_rate(analysis), ready=True)

    def _read(self, request: Request, progress: Progress | None) -> Reading:
        workspace, last = request.workspace, self._reading
        if last is not None and last.revision == request.revision and last.serves(workspace):
            return last
        source, unfinished = workspace.source, False
        data = self._piped(source)
        if request.growing and not (source.piped or source.scenario):
            data, unfinished = _whole_lines(load_bytes(source.path))
        table = load_table(source, data, progress, workspace.choice)
        table.sha256  # noqa: B018  (hashed here, so that saving never holds up a key)
        self._reading = Reading(table, source, workspace.choice, request.revision, unfinished)
        return self._reading

    def _piped(self, source: Source) -> bytes | None:
        """By now standard input is the keyboard, so it must not be read."""
        if source.piped and self.piped is None:
            raise InputError("this work is on piped data, which has to be piped in at the start", "not_piped")
        return self.piped if source.piped else None

    def _begin(self, asked: Workspace, reading: Reading, stored: bool = False) -> Run:
        """Marks are always placed by content: undo can bring back those of a file that has changed since."""
        table = reading.table
        if self._placed is None or self._placed[:2] != (table, asked.changes):
            self._placed = table, asked.changes, place(asked.changes, table)
        placement = self._placed[2]
        workspace = replace(asked, changes=placement.present)
        dataset = self._select(workspace, table, stored)
        check_flags(asked.changes, dataset)
        group, sample = shown_group(asked, dataset), self._sample
        if sample is None or not sample.is_of(dataset, group) or sample.changes != workspace.changes:
            sample = self._sample = Sample.of(dataset, workspace.changes, group)
            self._design = None
        return Run(asked, replace(workspace, choice=dataset.choice, group=group), reading, placement, sample)

    def _select(self, placed: Workspace, table: Table, stored: bool) -> Dataset:
        key = table, placed.choice, placed.spec.intercept, placed.spec.model, placed.changes.roles
        if self._dataset is not None and self._dataset[0] == key:
            return self._dataset[1]
        try:
            dataset = dataset_of(placed, table)
            if not stored:
                _ask_about_time(dataset)
        except NeedColumns:
            if self._found is None or self._found[:2] != (placed.source, placed.choice):
                raise
            # The file has gained a column since its y and x were found, and those still stand.
            dataset = dataset_of(with_columns_named(placed, self._found[2]), table)
        self._dataset, self._found = (key, dataset), (placed.source, placed.choice, dataset.choice)
        return dataset

    def _fit(self, run: Run, accelerated: bool, progress: Progress) -> Iterator[Run]:
        """The run with more and more of its log, and last with its answer."""
        spec = run.workspace.spec
        if self._last is not None:
            was_accelerated, last = self._last
            if last.analysis and (was_accelerated, last.sample, last.workspace.spec) == (
                accelerated,
                run.sample,
                spec,
            ):
                analysis = replace(last.analysis, workspace=run.workspace)
                yield replace(run, steps=last.steps, least_squares=last.least_squares, analysis=analysis)
                return
        job = job_of(run.workspace, run.sample, progress, self._design)
        if isinstance(job, Job):
            self._design = job.design
            run = replace(run, least_squares=_least_squares(job))
        for step in job.steps(accelerated):
            run = replace(run, steps=(*run.steps, step))
            if step.iteration or step.status:
                yield run
        analysis = Analysis(run.workspace, run.sample, job.fit())
        if analysis.fit.status == "not_converged":
            raise InputError(f"{NOT_CONVERGED}, so there is no answer", "not_converged")
        yield replace(run, analysis=analysis)

    def _analyse(self, workspace: Workspace, reading: Reading, progress: Progress) -> Analysis:
        """A pin's fit, which leaves what is kept for the fit on show as it is."""
        table, source = reading.table, workspace.source
        if not reading.serves(workspace):
            table = load_table(source, self._piped(source), progress, workspace.choice)
        placed = replace(workspace, changes=place(workspace.changes, table).present)
        return analyse(placed, dataset_of(placed, table), progress)


def _ask_about_time(dataset: Dataset) -> None:
    """Where `reweigh fit` takes two numeric columns and notes the time beside them, the dashboard can ask."""
    for note in dataset.notes:
        if isinstance(note, Notice) and note.kind == UNUSED_TIME and note.data["responses"]:
            time = note.data["column"]
            raise NeedColumns(f"either number could follow {time}", "y", note.data["responses"], time)


def _rate(analysis: Analysis) -> Parameter | None:
    fit = analysis.fit
    timed = in_time(fit, analysis.dataset)
    return fit.params[fit.terms[0]] if timed and timed.rate and not fit.loss.classifies else None


def _least_squares(job: Job) -> FittedFunction | None:
    """The plain fit of the same model, where the plot has one curve to compare it with."""
    same = job.spec.loss == "l2" and not job.spec.lam
    return None if same or job.data.X.shape[1] > 1 else job.least_squares()


def _whole_lines(data: bytes) -> tuple[bytes, bool]:
    """Text without a last line that has no end, and whether there was one."""
    whole = data[: data.rfind(b"\n") + 1]
    is_text = b"\0" not in data[:4096]
    if is_text and whole and data[len(whole) :].strip():
        return whole, True
    return data, False
