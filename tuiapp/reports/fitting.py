"""From a workspace's samples to their fits. Groups that share parameters are fitted together."""

from collections.abc import Collection, Iterator

import numpy as np

import engine
from engine import Data, Fit, InputError, Job, Progress
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Workspace

#: Groups are fitted in batches that double, so that the first show soon and the rest are stacked.
_FIRST_BATCH = 16


def fit_sample(workspace: Workspace, sample: Sample, progress: Progress | None = None) -> Fit:
    if not workspace.spec.share or sample.group is None:
        return Job(sample.data, workspace.spec, progress).fit()
    found = dict(group_fits(workspace, sample.dataset, progress))[sample.group]
    if isinstance(found, InputError):
        raise found
    return found[1]


def group_fits(
    workspace: Workspace,
    dataset: Dataset,
    progress: Progress | None = None,
    only: Collection[str] | None = None,
) -> Iterator[tuple[str, tuple[Sample, Fit] | InputError]]:
    """Each group in the file's order, or `only` some. Groups that share parameters all come."""
    if dataset.groups is None:
        raise InputError("there are no groups, as no column is chosen for them", "no_groups")
    shared, names = bool(workspace.spec.share), dataset.group_names
    order = np.argsort(dataset.groups, kind="stable")
    ends = [0, *np.bincount(dataset.groups, minlength=len(names)).cumsum().tolist()]
    codes = [code for code, name in enumerate(names) if shared or only is None or name in only]
    done = 0

    def overall(share: float | None) -> None:
        assert progress is not None
        progress(None if share is None else (done + share * len(batch)) / len(codes))

    while batch := codes[done:] if shared else codes[done : 2 * done + _FIRST_BATCH]:
        samples: dict[str, Sample] = {}
        parts: dict[str, Data] = {}
        refusals: dict[str, InputError] = {}
        for code in batch:
            name, rows = names[code], order[ends[code] : ends[code + 1]]
            try:
                samples[name] = Sample.of_rows(dataset, workspace.changes, name, rows)
                parts[name] = samples[name].data
            except InputError as error:
                refusals[name] = error
        if progress:
            overall(0)
        fits = engine.fit_each(parts, workspace.spec, overall if progress else None) | refusals
        for name in (names[code] for code in batch):
            fit = fits[name]
            yield name, fit if isinstance(fit, InputError) else (samples[name], fit)
        done += len(batch)
