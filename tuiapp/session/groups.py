"""Every group's fit, kept from one change to the next so that only the groups it touches are refitted."""

from collections import Counter
from collections.abc import Iterator

from engine import Progress
from tuiapp.reports.groups import GroupResult, fit_groups
from tuiapp.tables.dataset import Dataset
from tuiapp.workspace.state import Changes, Edit, Workspace


class GroupFits:
    """For the studying lane's thread alone."""

    def __init__(self) -> None:
        self._of: object = None
        self._changes = Changes()
        self._results: dict[str, GroupResult] = {}

    def results(
        self, workspace: Workspace, dataset: Dataset, progress: Progress
    ) -> Iterator[list[GroupResult]]:
        """The results so far, and last of all every group's, in the file's order."""
        of = dataset, workspace.spec, workspace.accept
        touched = _touched(self._changes, workspace.changes, dataset)
        if of != self._of or (touched and workspace.spec.share):
            self._results = {}
        for name in touched:
            self._results.pop(name, None)
        self._of, self._changes = of, workspace.changes
        so_far = list(self._results.values())
        if missing := set(dataset.group_names) - self._results.keys():
            for result in fit_groups(workspace, dataset, progress, only=missing):
                self._results[result.name] = result
                so_far.append(result)
                yield so_far
        yield [self._results[name] for name in dataset.group_names]


def _touched(before: Changes, after: Changes, dataset: Dataset) -> set[str]:
    """The groups in which the two differ."""
    names: set[str] = set()
    old, new = Counter(before), Counter(after)
    for change in (old - new) + (new - old):
        if change.mark:
            names |= dataset.groups_at(change.mark.line)
        elif isinstance(change, Edit) and change.group is not None:
            names.add(change.group)
    return names
