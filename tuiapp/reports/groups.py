"""The same settings fitted to each group, such as each plate."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.errors import NOT_CONVERGED, InputError
from engine.fitting import Job
from engine.progress import Progress, without_shares
from engine.results.fit import Fit
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import coefficient_columns, quality_columns, terms_note
from tuiapp.reports.grid import Grid
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Workspace


class GroupResult(NamedTuple):
    """Exactly one of `analysis` and `error` is None."""

    name: str
    analysis: Analysis | None
    error: str | None


def fit_groups(
    workspace: Workspace,
    dataset: Dataset,
    progress: Progress | None = None,
    only: Collection[str] | None = None,
) -> Iterator[GroupResult]:
    """Each group in the file's order. One that fails gives its reason and stops no other."""
    if dataset.groups is None:
        raise InputError("there are no groups: name a column with --by")
    names = dataset.group_names
    order = np.argsort(dataset.groups, kind="stable")
    members = np.split(order, np.bincount(dataset.groups, minlength=len(names)).cumsum()[:-1])
    pulse = without_shares(progress)
    for i, (name, rows) in enumerate(zip(names, members, strict=True)):
        if only is not None and name not in only:
            continue
        if progress:
            progress(i / len(names))
        try:
            sample = Sample.of_rows(dataset, workspace.changes, name, rows)
            fit = Job(sample.data, workspace.spec, pulse).fit()
        except InputError as error:
            yield GroupResult(name, None, str(error))
            continue
        if fit.status == "not_converged":
            yield GroupResult(name, None, NOT_CONVERGED)
        else:
            yield GroupResult(name, Analysis(replace(workspace, group=name), sample, fit), None)


def group_grid(results: Iterable[GroupResult]) -> Grid:
    """Failures first, then the groups whose rows lie furthest from their fit."""
    scored = [(_misfit(each.analysis.fit) if each.analysis else np.inf, each) for each in results]
    scored.sort(key=lambda pair: -pair[0])
    fits = [each.analysis.fit if each.analysis else None for _, each in scored]
    classes = any(fit and fit.classes for fit in fits)
    order = "0-1 error" if classes else "rms, the root mean square residual with the outliers counted"
    return Grid.of(
        [
            ("group", [each.name for _, each in scored]),
            *coefficient_columns(fits),
            *quality_columns(fits),
            ("rms", [None if each.error or classes else misfit for misfit, each in scored]),
            ("note", [_note(each) for _, each in scored]),
        ],
        [f"Worst first, by {order}.", *terms_note(fits)],
    )


def _misfit(fit: Fit) -> float:
    if fit.error_rate is not None:
        return fit.error_rate
    r = fit.points().scaled
    return float(np.sqrt(r @ r / fit.n))


def _note(result: GroupResult) -> str:
    if result.analysis is None:
        return f"failed: {result.error}"
    sample, fit = result.analysis.sample, result.analysis.fit
    notes = ["EDITED"] * sample.is_edited + [f"{np.count_nonzero(~sample.included)} excluded"] * (
        not sample.whole
    )
    return ", ".join(
        notes + ["exact fit"] * (fit.status == "exact_fit") + ["scale floored"] * bool(fit.floor)
    )
