"""Sample: one group of a dataset with the user's changes applied, ready for the engine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine import Bools, Data, Fit, Floats, InputError, Ints, Points, Step, brief, frozen, lazy
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.roles import Measurement
from tuiapp.workspace.state import Change, Changes, Edit, Exclusion, Mark, Workspace

#: The file line given to a point that the user added.
ADDED = 0


@dataclass(frozen=True, eq=False)
class Sample:
    """Every point on show: the group's rows, excluded ones too, then the added points."""

    dataset: Dataset
    changes: Changes
    group: str | None
    #: On the fit's scale: where a column is given as an expression, that expression's values.
    X: Floats
    y: Floats
    weights: Floats | None
    #: For each of the file's points, its place in the dataset. Added points come after these.
    rows: Ints
    included: Bools
    #: True where a point was moved or added.
    edited: Bools
    #: The what-if behind each such point.
    edits: Mapping[int, Edit]

    @classmethod
    def of(cls, dataset: Dataset, changes: Changes = Changes(), group: str | None = None) -> "Sample":  # noqa: B008
        """Marks on lines outside the group are passed over. With no group, all rows are taken."""
        if group is None:
            return cls.of_rows(dataset, changes, None, np.arange(len(dataset.y)))
        if group not in dataset.group_codes:
            raise InputError(f"there is no group {group!r} in {dataset.choice.by or 'the data'}", "no_group")
        rows = np.flatnonzero(dataset.groups == dataset.group_codes[group])
        return cls.of_rows(dataset, changes, group, rows)

    @classmethod
    def of_rows(cls, dataset: Dataset, changes: Changes, group: str | None, rows: Ints) -> "Sample":
        """For a caller that already knows the group's rows."""
        X, y, weights = dataset.X, dataset.y, dataset.weights
        if group is not None:
            X, y, weights = X[rows], y[rows], None if weights is None else weights[rows]
        added = [edit for edit in changes.edits if edit.mark is None and edit.group == group]
        count = len(rows) + len(added)
        included, edited = np.ones(count, dtype=bool), np.arange(count) >= len(rows)
        placed = dict(enumerate(added, len(rows)))
        for change in _on_lines(changes, dataset.lines if group is None else dataset.lines[rows]):
            assert change.mark is not None
            at = _places(rows, points_of(dataset, change.mark))
            if isinstance(change, Exclusion):
                included[at] = False
            elif isinstance(change, Edit):
                placed |= dict.fromkeys(at.tolist(), change)
        if placed:
            X, y = np.vstack([X, np.empty((len(added), X.shape[1]))]), np.r_[y, np.empty(len(added))]
            if weights is not None and dataset.weights is not None:
                weights = np.r_[weights, np.full(len(added), np.median(dataset.weights))]
            for i, edit in placed.items():
                (X[i], y[i]), edited[i] = on_fit_scale(dataset, edit.x, edit.y), True
                if weights is not None and (rule := dataset.rule_weights(np.array(edit.x))) is not None:
                    weights[i] = rule[0]
        return cls(dataset, changes, group, X, y, weights, rows, frozen(included), frozen(edited), placed)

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
        """The points that are fitted. Raises InputError if there are none, or a weight cannot be used."""
        dataset, count = self.dataset, len(self.rows)
        if not self.included.any():
            raise InputError(self._why_empty(), "no_standards")
        if self.weights is not None and not ((self.weights >= 0) & np.isfinite(self.weights)).all():
            dataset.check_weights(self.rows[self.included[:count] & ~self.edited[:count]])
        labels = dataset.levels.get(dataset.y_name)
        data = Data(self.X, self.y, self.weights, dataset.names, dataset.y_name, labels)
        data = data if self.whole else data.take(self.included)
        if data.weights is not None and not ((data.weights >= 0) & np.isfinite(data.weights)).all():
            message = f"a what-if point lies where its {dataset.choice.weights} weight is not defined"
            raise InputError(message, "what_if")
        return data

    def _why_empty(self) -> str:
        dataset = self.dataset
        name = dataset.table.name if self.group is None else f"{dataset.choice.by} {self.group}"
        noun = "standard" if dataset.has_roles or self.has_unknowns else "row"
        if len(self):
            return f"every {noun} of {name} is excluded"
        code = dataset.group_codes.get(self.group or "")
        if lost := dataset.dropped.among(code, ("unusable", "not-finite")):
            return f"{name} has no {noun}s that are usable; on line {lost[0].line}, {lost[0].reason}"
        return f"{name} has no standards"

    @lazy
    def x(self) -> Floats | None:
        """Each point's x in its column's own units, where all predictors come from one numeric column."""
        units = self.dataset.x_units
        if units is None:
            return None
        return self._with_edits(units.values, {i: edit.x[0] for i, edit in self.edits.items()})

    @lazy
    def readings(self) -> Floats:
        """Each point's y in its column's own units."""
        return self._with_edits(self.dataset.y_units.values, {i: edit.y for i, edit in self.edits.items()})

    def _with_edits(self, column: Floats, values: dict[int, float]) -> Floats:
        own = column if self.group is None else column[self.rows]
        if values:
            own = np.r_[own, np.empty(len(self) - len(own))]
            own[list(values)] = list(values.values())
        return own

    def position(self, i: int) -> tuple[tuple[float, ...], float]:
        """Where a point is, as a what-if would give it."""
        x = self.X[i] if self.x is None else self.x[i : i + 1]
        return tuple(x.tolist()), float(self.readings[i])

    def places(self, points: Ints) -> Ints:
        """Where these points of the dataset are in the sample, for those that are in it."""
        return _places(self.rows, points)

    @lazy
    def unknowns(self) -> tuple[Measurement, ...]:
        return self._counted("unknowns")

    @property
    def has_unknowns(self) -> bool:
        """Whether the file gives it any, even if all are excluded."""
        return bool(self._own("unknowns"))

    @lazy
    def blanks(self) -> tuple[Measurement, ...]:
        return self._counted("blanks")

    @lazy
    def qcs(self) -> tuple[Measurement, ...]:
        return self._counted("qcs")

    @lazy
    def unread(self) -> tuple[Measurement, ...]:
        """The standards and QCs whose reading is unusable. Excluding one does not make it any less so."""
        return self._own("unread")

    @lazy
    def set_aside(self) -> tuple[tuple[Measurement, str], ...]:
        """The unknowns, blanks and QCs that were excluded, each with the reason."""
        if not self.changes.exclusions:
            return ()
        own = [each for each in self.measurements if not math.isnan(each.y)]
        return tuple((each, found.reason) for each in own if (found := self._exclusion(each.line, each.part)))

    @lazy
    def measurements(self) -> list[Measurement]:
        """Every unknown, blank and QC, whether or not its reading counts, in the file's order."""
        found = [each for kind in ("unknowns", "blanks", "qcs", "unread") for each in self._own(kind)]
        return sorted((each for each in found if each.role != "standard"), key=lambda each: each.row)

    def _own(self, kind: str) -> tuple[Measurement, ...]:
        return self.dataset.measurements_in(kind, self.group)

    def _counted(self, kind: str) -> tuple[Measurement, ...]:
        return tuple(each for each in self._own(kind) if not self._exclusion(each.line, each.part))

    def _exclusion(self, line: int, part: str) -> Exclusion | None:
        for change in reversed(self.changes.by_line.get(line, ())):
            if isinstance(change, Exclusion) and covers(self.dataset, change.mark, part):
                return change
        return None

    def part(self, i: int) -> str:
        return self.dataset.part(int(self.rows[i])) if i < len(self.rows) else ""

    def line(self, i: int) -> int:
        return int(self.dataset.lines[self.rows[i]]) if i < len(self.rows) else ADDED

    def number(self, i: int) -> str:
        """A point's name: its row among the file's data rows, from 1, or +1, +2, … if it was added."""
        return (
            str(self.dataset.rows[self.rows[i]] + 1) if i < len(self.rows) else f"+{i - len(self.rows) + 1}"
        )

    def label(self, i: int) -> str:
        return self.dataset.label(int(self.rows[i])) if i < len(self.rows) else "added"

    def state_of(self, i: int) -> str:
        """Empty for a point as the file has it; otherwise excluded, moved or added."""
        if not self.included[i]:
            return "excluded"
        return "" if not self.edited[i] else "moved" if i < len(self.rows) else "added"

    def reason(self, i: int) -> str:
        """Why a point was excluded."""
        found = self._exclusion(self.line(i), self.part(i))
        return found.reason if found else ""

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
            miss[:] = 1 - guess * np.where(self.y[left] == step.positive, 1, -1)
        return Points(
            self.spread(own.fitted, guess),
            self.spread(own.residuals, miss),
            self.spread(own.scaled, miss if step.classes else miss * self._root_priors(step, left)),
            self.spread(own.weights, 0),
            self.spread(own.relative, 0),
        )

    def _root_priors(self, step: Step, left: Bools) -> Floats | float:
        """What excluded points' residuals would be multiplied by; NaN where that is not known."""
        if not step.weighted:
            return 1.0
        weights = None if self.weights is None else self.weights[left]
        with np.errstate(all="ignore"):
            if isinstance(step, Fit) and step.weighting is not None:
                weights = step.weighting(self.X[left], weights)
            elif step.spec.weights or weights is None:  # only the finished fit has the rule
                return np.nan
            return np.where(np.isfinite(weights), np.sqrt(weights / step.mean_weight), np.nan)


def shown_group(workspace: Workspace, dataset: Dataset) -> str | None:
    """The group of a single fit: the one chosen, or else the first, if there are groups."""
    return next(iter(dataset.group_names), None) if workspace.group is None else workspace.group


def on_fit_scale(dataset: Dataset, x: tuple[float, ...], y: float) -> tuple[Floats, float]:
    """A what-if's place as the fit sees it. It is given in its columns' own units."""
    wanted = 1 if dataset.x_units else dataset.X.shape[1]
    if len(x) != wanted:
        raise InputError(f"a what-if point needs {wanted} x values, not {len(x)}", "what_if")
    predictors = dataset.predictors(x)[0] if dataset.x_units else np.array(x)
    response = float(dataset.y_units.to_fit([y])[0])
    for name, value in (*zip(dataset.names, predictors.tolist(), strict=True), (dataset.y_name, response)):
        if not math.isfinite(value):
            place = ", ".join(brief(each, 6) for each in (*x, y))
            raise InputError(f"{name} has no value at the what-if point ({place})", "what_if")
    return predictors, response


def covers(dataset: Dataset, mark: Mark, part: str) -> bool:
    """Whether a mark holds for the point of this part on its line."""
    own, y = mark.part, dataset.choice.y
    if not dataset.choice.more_y:  # the mark may have been made among several y columns
        own = "" if own == y else own.removesuffix(f"/{y}")
    return own in ("", part) or (bool(dataset.table.wells) and part.partition("/")[0] == own)


def points_of(dataset: Dataset, mark: Mark) -> Ints:
    """The dataset's points that a mark holds for."""
    points = dataset.at(mark.line)
    return points[[covers(dataset, mark, dataset.part(i)) for i in points.tolist()]] if mark.part else points


def _on_lines(changes: Changes, lines: Ints) -> list[Change]:
    """The changes on any of these ascending lines."""
    if not (changes.by_line and len(lines)):
        return []
    marked = lines[_places(lines, np.fromiter(changes.by_line, dtype=np.intp))]
    return [change for line in marked.tolist() for change in changes.by_line[line]]


def _places(ascending: Ints, wanted: Ints) -> Ints:
    """Where the wanted values are, for those that are there."""
    at = np.searchsorted(ascending, wanted)
    inside = at < len(ascending)
    found: Ints = at[inside][ascending[at[inside]] == wanted[inside]]
    return found
