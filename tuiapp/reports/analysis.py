"""Analysis: a fit together with where its rows came from, which is what every report describes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

import engine
from engine import NOT_CONVERGED, Bools, Fit, Floats, InputError, Ints, Notice, Points, Progress, lazy
from tuiapp.reports import assay
from tuiapp.reports.fitting import fit_sample
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.dropped import Dropped
from tuiapp.tables.phrases import quoted
from tuiapp.workspace.sample import Sample, shown_group
from tuiapp.workspace.state import Workspace

#: A verdict gives its rows' labels if there are this few, and none is longer than this.
_MOST_LABELS, _LONGEST_LABEL = 3, 16


@dataclass(frozen=True, eq=False)
class Analysis:
    workspace: Workspace
    sample: Sample
    fit: Fit
    #: Values of y that the user typed, in its column's own units, to be read back with the file's unknowns.
    readings: tuple[float, ...] = ()
    _losses: dict[str, Fit | InputError] = field(default_factory=dict, init=False, repr=False)

    @property
    def dataset(self) -> Dataset:
        return self.sample.dataset

    @lazy
    def verdict(self) -> engine.Verdict:
        return engine.verdict(self.fit, None if self.dataset.choice.by else self._spare_levels)

    def _spare_levels(self, rows: Ints) -> Iterator[tuple[str, Ints]]:
        """Each text column that is not in use, with the level of each of these rows of the fit."""
        sample, dataset, choice = self.sample, self.dataset, self.dataset.choice
        points = sample.fitted_points[rows]
        in_file = points < len(sample.rows)
        for column in dataset.table.text_columns:
            if column.name not in (*dataset.levels, choice.role, choice.sample, choice.dilution):
                codes = np.full(len(rows), -1)
                codes[in_file] = column.take(dataset.rows[sample.rows[points[in_file]]]).levels[1]
                yield column.name, codes

    @lazy
    def verdict_text(self) -> str:
        return self.verdict.words(self.namer(self.verdict.rows))

    def namer(self, rows: Ints, with_lines: bool = False) -> Callable[[int], str]:
        """Names these rows of the fit by the file's numbers, with labels where they are few and short."""
        sample = self.sample
        labels = [sample.label(sample.fitted_points[row]) for row in rows[: _MOST_LABELS + 1]]
        distinct = len(set(labels)) == len(rows) <= _MOST_LABELS
        labelled = distinct and all(0 < len(label) <= _LONGEST_LABEL for label in labels)

        def name(row: int) -> str:
            i = int(sample.fitted_points[row])
            named = f"{sample.number(i)} {quoted(sample.label(i))}" if labelled else sample.number(i)
            return f"{named} on line {sample.line(i)}" if with_lines and sample.line(i) else named

        return name

    @lazy
    def points(self) -> Points:
        """Fitted values, residuals and weights of all the sample's points."""
        return self.sample.points(self.fit)

    @lazy
    def outliers(self) -> Bools:
        """Which of the sample's points lie further from the fit than noise explains."""
        return self.sample.spread(self.fit.outliers * 1.0, 0) > 0

    @lazy
    def priors(self) -> Floats | None:
        """Each point's prior weight as it was fitted, with any rule such as 1/y worked out."""
        sample, rule = self.sample, self.fit.weighting
        return sample.weights if rule is None else sample.spread(rule(sample.data.X, sample.data.weights))

    @property
    def used(self) -> Bools:
        """Which points count in the fit: they are neither excluded nor of weight zero."""
        sample = self.sample
        return sample.included if sample.weights is None else sample.included & (sample.weights > 0)

    def losses(self, progress: Progress | None = None) -> dict[str, Fit | InputError]:
        """The same model under each loss of its kind, or that loss's refusal. They are fitted once."""
        if not self._losses:
            self._losses.update(engine.compare_losses(self.fit, self.sample.data, progress))
        return self._losses

    @lazy
    def calibration(self) -> engine.Calibration | None:
        """The fit as a function of its one column; None where nothing can be read back."""
        if self.fit.status == "not_converged" or not assay.calibrates(self.dataset, self.fit.spec):
            return None
        return assay.calibration_of(self.fit, self.sample)

    @lazy
    def acceptance(self) -> engine.Acceptance | None:
        """None unless the run is judged: it has QCs, or the user asked."""
        if not assay.is_judged(self.sample, self.workspace) or self.calibration is None:
            return None
        return assay.acceptance_of(self.calibration, self.sample, self.used, self.workspace)

    @property
    def run_failed(self) -> bool:
        return self.acceptance is not None and not self.acceptance.passed

    @lazy
    def run_cautions(self) -> list[Notice]:
        return assay.cautions(self.require_calibration(), self.sample) if self.acceptance else []

    @property
    def run_text(self) -> str:
        """Whether the run passed, and why, then any cautions; empty if it is not judged."""
        if self.acceptance is None:
            return ""
        return " ".join([assay.run_text(self.acceptance, self.sample.is_edited), *self.run_cautions])

    @property
    def is_run(self) -> bool:
        """Whether the file or the options call this a calibration run, so that every report shows it."""
        dataset = self.dataset
        named = dataset.has_roles or dataset.choice.sample or dataset.choice.dilution
        return bool(named or self.acceptance) and self.calibration is not None

    @property
    def reads_back(self) -> bool:
        """Whether there is a run to show, or anything to read back."""
        return self.is_run or bool((self.sample.has_unknowns or self.readings) and self.calibration)

    @property
    def dropped(self) -> Sequence[Dropped]:
        return unusable(self.dataset, self.sample.group)

    @property
    def origin(self) -> str:
        return origin_of(self.sample)

    def require_answer(self) -> None:
        if self.fit.status == "not_converged":
            raise InputError(f"{NOT_CONVERGED}, so there is no answer to give", "not_converged")

    def require_calibration(self) -> engine.Calibration:
        self.require_answer()
        assay.check(self.dataset, self.fit.spec)
        assert self.calibration is not None
        return self.calibration


def analyse(workspace: Workspace, dataset: Dataset, progress: Progress | None = None) -> Analysis:
    sample = Sample.of(dataset, workspace.changes, shown_group(workspace, dataset))
    return Analysis(workspace, sample, fit_sample(workspace, sample, progress))


def origin_of(sample: Sample) -> str:
    """The file, and the group within it."""
    name = sample.dataset.table.name
    return name if sample.group is None else f"{name}, {sample.dataset.choice.by} {sample.group}"


def unusable(dataset: Dataset, group: str | None) -> Sequence[Dropped]:
    """The rows left out against the user's wishes. Unknowns and QCs are left out on purpose."""
    kinds = ("unusable", "not-finite") if dataset.has_roles else ("unusable", "not-finite", "blank")
    return dataset.dropped.among(group=_code(dataset, group), kinds=kinds)


def dropped_from(dataset: Dataset, group: str | None) -> Sequence[Dropped]:
    """Every row of a group that is not fitted."""
    return dataset.dropped.among(group=_code(dataset, group))


def _code(dataset: Dataset, group: str | None) -> int | None:
    return None if group is None else dataset.group_codes[group]
