"""The same settings fitted to each group, such as each plate."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from engine import NOT_CONVERGED, InputError, Progress, counted
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.fitting import group_fits
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.state import Workspace

_MOST_NAMED = 10


class GroupResult(NamedTuple):
    """Exactly one of `analysis` and `error` is None."""

    name: str
    analysis: Analysis | None
    error: InputError | None


def fit_groups(
    workspace: Workspace,
    dataset: Dataset,
    progress: Progress | None = None,
    only: Collection[str] | None = None,
    readings: tuple[float, ...] = (),
) -> Iterator[GroupResult]:
    """Each group in the file's order. One that fails gives its reason and stops no other."""
    for name, found in group_fits(workspace, dataset, progress, only):
        if isinstance(found, InputError):
            yield GroupResult(name, None, found)
        elif found[1].status == "not_converged":
            yield GroupResult(name, None, InputError(NOT_CONVERGED, "not_converged"))
        else:
            yield GroupResult(name, Analysis(replace(workspace, group=name), *found, readings), None)


def without_a_fit(results: Iterable[GroupResult]) -> list[str]:
    """A sentence for each group that failed, to go with an export that has no place for it."""
    return _cut([f"Group {name} has no results: {error}." for name, _, error in results if error])


def failed_runs(results: Iterable[GroupResult]) -> list[str]:
    runs = [each for _, each, _ in results if each and each.run_failed]
    return _cut(list(map(_outcome, runs)), "{} failed.", "more run")


def cautioned_runs(results: Iterable[GroupResult]) -> list[str]:
    """The outcome of each run that passed with a caution."""
    runs = [each for _, each, _ in results if each and each.run_cautions and not each.run_failed]
    return _cut(list(map(_outcome, runs)))


def _outcome(run: Analysis) -> str:
    return f"{run.dataset.choice.by} {run.sample.group}: {run.run_text}"


def _cut(lines: list[str], rest: str = "Likewise {}.", noun: str = "more group") -> list[str]:
    more = len(lines) - _MOST_NAMED
    return [*lines[:_MOST_NAMED], rest.format(counted(more, noun))] if more > 0 else lines
