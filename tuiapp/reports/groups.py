"""The same settings fitted to each group, such as each plate."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from engine import NOT_CONVERGED, InputError, Progress
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.fitting import group_fits
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.state import Workspace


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
