"""Analysis: a fit together with where its rows came from, which is what every report describes."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.verdict import Verdict, verdict
from engine.arrays import Bools
from engine.caching import lazy
from engine.errors import NOT_CONVERGED, InputError
from engine.fitting import Job
from engine.progress import Progress
from engine.results.fit import Fit
from engine.results.step import Points
from tuiapp.tables.dataset import Dataset, Dropped, Unknown
from tuiapp.tables.phrases import quoted
from tuiapp.workspace.sample import Sample, shown_group
from tuiapp.workspace.state import Workspace

_dropped_by_group: WeakKeyDictionary[Dataset, dict[int, list[int]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Analysis:
    workspace: Workspace
    sample: Sample
    fit: Fit
    #: Values of y that the user typed, to be read back along with the file's unknowns.
    readings: tuple[float, ...] = ()

    @property
    def dataset(self) -> Dataset:
        return self.sample.dataset

    @lazy
    def verdict(self) -> Verdict:
        return verdict(self.fit)

    @lazy
    def verdict_text(self) -> str:
        """The verdict with the file's row numbers, and with labels where they are few and short."""
        sample, rows = self.sample, self.verdict.rows
        labels = [sample.label(sample.fitted_points[row]) for row in rows[:4]]
        labelled = len(set(labels)) == len(rows) <= 3 and all(0 < len(label) <= 16 for label in labels)

        def name(row: int) -> str:
            i = int(sample.fitted_points[row])
            return f"{sample.number(i)} {quoted(sample.label(i))}" if labelled else sample.number(i)

        return self.verdict.words(name)

    @lazy
    def points(self) -> Points:
        """Fitted values, residuals and weights of all the sample's points."""
        return self.sample.points(self.fit)

    @lazy
    def outliers(self) -> Bools:
        """Which of the sample's points lie further from the fit than noise explains."""
        return self.sample.spread(self.fit.outliers * 1.0, 0) > 0

    @lazy
    def unknowns(self) -> tuple[Unknown, ...]:
        """This group's rows with a blank x."""
        if self.sample.group is None or not self.dataset.unknowns:
            return self.dataset.unknowns
        code = self.dataset.group_names.index(self.sample.group)
        return tuple(unknown for unknown in self.dataset.unknowns if unknown.group == code)

    @property
    def dropped(self) -> Sequence[Dropped]:
        return unusable(self.dataset, self.sample.group)

    @property
    def origin(self) -> str:
        return origin_of(self.sample)

    def require_answer(self) -> None:
        if self.fit.status == "not_converged":
            raise InputError(f"{NOT_CONVERGED}, so there is no answer to give")


def analyse(workspace: Workspace, dataset: Dataset, progress: Progress | None = None) -> Analysis:
    sample = Sample.of(dataset, workspace.changes, shown_group(workspace, dataset))
    return Analysis(workspace, sample, Job(sample.data, workspace.spec, progress).fit())


def origin_of(sample: Sample) -> str:
    """The file, and the group within it."""
    name = sample.dataset.table.name
    return name if sample.group is None else f"{name}, {sample.dataset.choice.by} {sample.group}"


def unusable(dataset: Dataset, group: str | None) -> Sequence[Dropped]:
    """The rows left out, less the unknowns: those are blank on purpose."""
    dropped = dropped_from(dataset, group)
    lines = {unknown.line for unknown in dataset.unknowns}
    return [row for row in dropped if row.line not in lines] if lines else dropped


def dropped_from(dataset: Dataset, group: str | None) -> Sequence[Dropped]:
    """The rows left out of a group. One whose own group is blank could belong to any, so each lists it."""
    if group is None or dataset.choice.by is None or not dataset.dropped:
        return dataset.dropped
    if dataset not in _dropped_by_group:
        codes = np.delete(dataset.table.column(dataset.choice.by).levels[1], dataset.rows)
        found: dict[int, list[int]] = {}
        for place, code in enumerate(codes.tolist()):
            found.setdefault(code, []).append(place)
        _dropped_by_group[dataset] = found
    places = _dropped_by_group[dataset]
    own = places.get(dataset.group_names.index(group), [])
    return [dataset.dropped[place] for place in sorted(own + places.get(-1, []))]
