"""Sample: one group of a dataset with the user's changes applied, ready for the engine."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Data, Floats, Ints, frozen
from engine.caching import lazy
from engine.errors import InputError
from engine.results.step import Points, Step
from tuiapp.tables.dataset import Dataset, weight_rule
from tuiapp.tables.weights import RULES
from tuiapp.workspace.state import Changes, Mark, Workspace

#: The file line given to a point that the user added.
ADDED = 0


@dataclass(frozen=True, eq=False)
class Sample:
    """Every point on show: the group's rows, excluded ones too, then the added points."""

    dataset: Dataset
    changes: Changes
    group: str | None
    X: Floats
    y: Floats
    weights: Floats | None
    #: For each of the file's points, its place in the dataset. Added points come after these.
    rows: Ints
    included: Bools
    #: True where a point was moved or added.
    edited: Bools

    @classmethod
    def of(cls, dataset: Dataset, changes: Changes = Changes(), group: str | None = None) -> "Sample":  # noqa: B008
        """Marks on lines outside the group are passed over. With no group, all rows are taken."""
        if group is None:
            return cls.of_rows(dataset, changes, None, np.arange(len(dataset.y)))
        if group not in dataset.group_names:
            raise InputError(f"there is no group {group!r} in {dataset.choice.by or 'the data: name --by'}")
        rows = np.flatnonzero(dataset.groups == dataset.group_names.index(group))
        return cls.of_rows(dataset, changes, group, rows)

    @classmethod
    def of_rows(cls, dataset: Dataset, changes: Changes, group: str | None, rows: Ints) -> "Sample":
        """For a caller that already knows the group's rows."""
        X, y, weights = dataset.X, dataset.y, dataset.weights
        if group is not None:
            X, y, weights = X[rows], y[rows], None if weights is None else weights[rows]
        lines = dataset.lines if group is None else dataset.lines[rows]
        added = [edit for edit in changes.edits if edit.mark is None and edit.group == group]
        count = len(rows) + len(added)
        included, edited = np.ones(count, dtype=bool), np.arange(count) >= len(rows)
        for exclusion in changes.exclusions:
            included[_places(lines, exclusion.mark)] = False
        if changes.edits:
            if wrong := [edit for edit in changes.edits if len(edit.x) != X.shape[1]]:
                raise InputError(f"a what-if point needs {X.shape[1]} x values, not {len(wrong[0].x)}")
            X = np.vstack([X, *(edit.x for edit in added)])
            y = np.r_[y, [edit.y for edit in added]]
            for edit in changes.edits:
                if edit.mark is not None:
                    at = _places(lines, edit.mark)
                    X[at], y[at], edited[at] = edit.x, edit.y, True
            if weights is not None:
                weights = np.r_[weights, np.full(len(added), np.median(dataset.weights))]  # type: ignore[arg-type]
                if dataset.choice.weights in RULES:
                    weights[edited] = weight_rule(dataset.choice.weights, X[edited, 0])
        return cls(dataset, changes, group, X, y, weights, rows, frozen(included), frozen(edited))

    def __len__(self) -> int:
        return len(self.y)

    @lazy
    def whole(self) -> bool:
        """Whether every point is fitted."""
        return bool(self.included.all())

    @lazy
    def is_edited(self) -> bool:
        return bool(self.edited.any())

    @lazy
    def fitted_points(self) -> Ints:
        """For each row that the engine sees, its place among the points."""
        return np.flatnonzero(self.included)

    @lazy
    def data(self) -> Data:
        """The points that are fitted. Raises InputError for a weight that cannot be used."""
        dataset, count = self.dataset, len(self.rows)
        if self.weights is not None and not ((self.weights >= 0) & np.isfinite(self.weights)).all():
            dataset.check_weights(self.rows[self.included[:count] & ~self.edited[:count]])
        labels = dataset.levels.get(dataset.y_name)
        data = Data(self.X, self.y, self.weights, dataset.names, dataset.y_name, labels)
        data = data if self.whole else data.take(self.included)
        if data.weights is not None and not ((data.weights >= 0) & np.isfinite(data.weights)).all():
            raise InputError(f"a what-if point lies where its {dataset.choice.weights} weight is not defined")
        return data

    def line(self, i: int) -> int:
        return int(self.dataset.lines[self.rows[i]]) if i < len(self.rows) else ADDED

    def number(self, i: int) -> str:
        """A point's name: its row among the file's data rows, from 1, or +1, +2, … if it was added."""
        return (
            str(self.dataset.rows[self.rows[i]] + 1) if i < len(self.rows) else f"+{i - len(self.rows) + 1}"
        )

    def label(self, i: int) -> str:
        return self.dataset.label(int(self.rows[i])) if i < len(self.rows) else "added"

    def mark(self, i: int) -> Mark | None:
        """None for an added point."""
        return mark_of(self.dataset, int(self.rows[i])) if i < len(self.rows) else None

    def state_of(self, i: int) -> str:
        """Empty for a point as the file has it; otherwise excluded, moved or added."""
        if not self.included[i]:
            return "excluded"
        return "" if not self.edited[i] else "moved" if i < len(self.rows) else "added"

    @lazy
    def reasons(self) -> dict[int, str]:
        """Why each excluded line was excluded."""
        return {each.mark.line: each.reason for each in self.changes.exclusions}

    def reason(self, i: int) -> str:
        return self.reasons.get(self.line(i), "")

    def is_of(self, dataset: Dataset, group: str | None) -> bool:
        """Whether these are the same rows, whatever has been done to them."""
        return self.dataset is dataset and self.group == group

    def spread(self, values: Floats, excluded: Floats | float = np.nan) -> Floats:
        """The engine's values for the fitted points, put back among all points."""
        if self.whole:
            return values
        out = np.empty(len(self))
        out[self.included], out[~self.included] = values, excluded
        return out

    def points(self, step: Step) -> Points:
        """The step's values for all points. An excluded point has a residual and no weight."""
        own = step.points()
        if self.whole:
            return own
        left = ~self.included
        guess = step.predict(self.X[left])
        miss = self.y[left] - guess
        if step.classes:
            miss[:] = 1 - guess * np.where(self.y[left] == step.design.high, 1, -1)
        return Points(
            self.spread(own.fitted, guess),
            self.spread(own.residuals, miss),
            self.spread(own.scaled, miss),
            self.spread(own.weights, 0),
            self.spread(own.relative, 0),
        )


def shown_group(workspace: Workspace, dataset: Dataset) -> str | None:
    """The group of a single fit: the one chosen, or else the first, if there are groups."""
    return next(iter(dataset.group_names), None) if workspace.group is None else workspace.group


def mark_of(dataset: Dataset, i: int) -> Mark:
    fingerprint = dataset.fingerprint(i)
    return Mark(int(dataset.lines[i]), fingerprint, len(dataset.find(fingerprint)))


def _places(lines: Ints, mark: Mark) -> slice:
    """The point on the mark's line, as a slice that is empty if there is none."""
    first = int(np.searchsorted(lines, mark.line))
    return slice(first, first + (first < len(lines) and lines[first] == mark.line))
