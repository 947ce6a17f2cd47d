"""A Table and a choice of columns to the arrays that a fit takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from engine import LINEAR, Bools, Floats, InputError, Ints, lazy
from tuiapp.tables.dropped import Dropped, DroppedRows
from tuiapp.tables.options import NO_DILUTION, NO_ROLES, BadWeights, Choice
from tuiapp.tables.phrases import on_lines
from tuiapp.tables.roles import BLANK, QC, UNKNOWN, Measurement
from tuiapp.tables.selection.choosing import Chosen, resolve
from tuiapp.tables.selection.coding import (
    Levels,
    coding_notes,
    design,
    levels_in_use,
    recoded,
    sources,
    term_with_all_levels,
)
from tuiapp.tables.selection.measurements import Measurements
from tuiapp.tables.selection.points import Points, Roles
from tuiapp.tables.selection.replicates import common_name
from tuiapp.tables.table import Column, Table
from tuiapp.tables.units import Units
from tuiapp.tables.weights import RULES, weight_rule

__all__ = ["Dataset", "Dropped", "select", "weight_rule"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The points that are fitted: X is (n, p), and the other arrays are (n,).

    `rows` indexes the table and `groups` indexes `group_names`. `rows` and `lines` ascend, and repeat where a
    line gives several points. `levels` holds each factor's labels, and a text response's, in coding order.
    """

    table: Table
    choice: Choice
    X: Floats
    y: Floats
    weights: Floats | None
    names: tuple[str, ...]
    #: The predictor, as it was chosen, that each of those columns comes from.
    sources: tuple[str, ...]
    y_name: str
    rows: Ints
    lines: Ints
    groups: Ints | None
    group_names: tuple[str, ...]
    dropped: DroppedRows
    notes: tuple[str, ...]
    levels: Levels
    #: None unless all predictors come from one numeric column.
    x_units: Units | None
    y_units: Units
    #: What `select` was told of the fit.
    intercept: bool
    model: str
    _points: Points
    _fitted: Ints
    _measurements: Measurements

    def __post_init__(self) -> None:
        for array in (self.X, self.y, self.weights, self.rows, self.lines, self.groups):
            if array is not None:
                array.flags.writeable = False

    @property
    def x_column(self) -> Column | None:
        return self.x_units.column if self.x_units else None

    @property
    def has_roles(self) -> bool:
        """Whether a column says which rows are standards."""
        return self._points.role_column is not None

    @lazy
    def group_codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.group_names)}

    @lazy
    def unknowns(self) -> tuple[Measurement, ...]:
        return self._measurements.of_role(UNKNOWN)

    @lazy
    def blanks(self) -> tuple[Measurement, ...]:
        return self._measurements.of_role(BLANK)

    @lazy
    def qcs(self) -> tuple[Measurement, ...]:
        return self._measurements.of_role(QC)

    @lazy
    def unread(self) -> tuple[Measurement, ...]:
        """The standards, QCs and unknowns whose reading failed."""
        return self._measurements.unread()

    def measurements_in(self, kind: str, group: str | None) -> tuple[Measurement, ...]:
        """One group's share of the "unknowns", "blanks", "qcs" or "unread". With no group, all of them."""
        every: tuple[Measurement, ...] = getattr(self, kind)
        return every if group is None or not every else tuple(self._by_group.get((kind, group), ()))

    @lazy
    def _by_group(self) -> dict[tuple[str, str], list[Measurement]]:
        found: dict[tuple[str, str], list[Measurement]] = {}
        for kind in ("unknowns", "blanks", "qcs", "unread"):
            for each in getattr(self, kind):
                if each.group is not None:
                    found.setdefault((kind, self.group_names[each.group]), []).append(each)
        return found

    def groups_at(self, line: int) -> set[str]:
        """The groups of the points on a line, fitted or not."""
        if (codes := self._points.groups) is None:
            return set()
        return {self.group_names[codes[row]] for row in self.table.rows_at(line) if codes[row] >= 0}

    def label(self, i: int) -> str:
        return self.row_label(int(self.rows[i]))

    def row_label(self, row: int) -> str:
        """What a reader calls one of the table's rows."""
        return self._points.label(row)

    def whole_label(self, row: int) -> str:
        """All of a row's text, its role included, as JSON and the points' CSV give it."""
        return self._points.label(row, whole=True)

    def part(self, i: int) -> str:
        """What tells a point from the others on its line: its well, its y column, or "well/column"."""
        return self._points.part(int(self._fitted[i]))

    def at(self, line: int, part: str = "") -> Ints:
        """The fitted points on a line, or those of one part of it."""
        wanted = np.array(self._points.at(line, part), dtype=np.intp)
        places = np.searchsorted(self._fitted, wanted).clip(max=len(self._fitted) - 1)
        found: Ints = places[self._fitted[places] == wanted]
        return found

    def place(self, line: int, part: str = "") -> list[int]:
        """The table's rows that have a point there, fitted or not."""
        return list(dict.fromkeys(point // self._points.width for point in self._points.at(line, part)))

    def search_rows(self, text: str) -> Bools:
        """Which of the table's rows have a label that holds the text, in any letter case, fitted or not."""
        found = self.table.search(text)
        if self._points.firsts is not None:
            found |= found[self._points.firsts]
        return found

    def predictors(self, own_x: ArrayLike) -> Floats:
        """X, of shape (m, p), at values of the one column that the predictors come from."""
        assert self.x_units is not None
        return np.column_stack(self.x_units.to_terms(own_x))

    def rule_weights(self, own_x: Floats) -> Floats | None:
        """The weights 1/x or 1/x2 at values of x in its own units, if one of them is chosen."""
        return _rule_weights(self.choice, self.x_units, own_x)

    def check_weights(self, rows: Ints | None = None) -> None:
        """Refuse an infinite or negative weight among these points, or among all."""
        if self.weights is None:
            return
        bad = np.isinf(self.weights) | (self.weights < 0)
        among = np.arange(len(bad)) if rows is None else np.arange(len(bad))[rows]
        if not bad[among].any():
            return
        faulty, source = among[bad[among]], self.choice.weights
        lines, rule = np.unique(self.lines[faulty]).tolist(), None
        cause = f"the weight {source} is negative"
        if source in RULES and self.x_units:
            x, rule = self.x_units.values[faulty[0]], source
            fault = "negative" if self.weights[faulty[0]] < 0 else "infinite"
            cause = f"{self.x_units.name} is {x:g}, so its {rule} weight is {fault}"
        raise BadWeights(f"{on_lines(lines)}: {cause}", faulty.tolist(), lines, rule)


def select(
    table: Table,
    choice: Choice,
    like: Dataset | None = None,
    *,
    intercept: bool = True,
    model: str = LINEAR,
    roles: Roles | None = None,
) -> Dataset:
    """The standards in which every chosen column is usable.

    `roles` overrides the file's, by line and part. With `like`, its y, x, levels and origin are used.
    """
    if like:
        choice, intercept, model = _matching(table, choice, like), like.intercept, like.model
    chosen = resolve(table, choice, model)
    if chosen.choice.weights in RULES and chosen.x_column is None:
        raise InputError(
            f"{chosen.choice.weights} weights need exactly one numeric predictor", "rule-needs-x"
        )
    known = {table.column(name).name: labels for name, labels in like.levels.items()} if like else None
    points = Points(table, chosen, roles or {}, known)
    points.refuse_if_none()
    fitted = np.flatnonzero(points.fitted)
    rows = fitted if points.width == 1 else fitted // points.width
    # A slice copies nothing, and most files lose no row.
    kept = slice(None) if points.width == 1 and not points.dropped else rows

    levels, codes = dict(points.levels), {}
    for name, (labels, found) in points.factors.items():
        levels[name] = levels.get(name) or levels_in_use(name, labels, found[kept])
        codes[name] = recoded((labels, found), levels[name])
    whole = None if intercept else term_with_all_levels(chosen.xs)
    x_units = _x_units(points, kept, model, like)
    names, X = design(chosen.xs, points.numbers, codes, levels, whole, kept, len(rows))
    if x_units and x_units.origin is not None:
        X -= x_units.origin
    y = points.y[kept, 0] if points.width == 1 else points.y.flat[fitted]
    weights = points.column(chosen.weights).values[kept] if chosen.weights else None
    if x_units and chosen.choice.weights in RULES:
        weights = _rule_weights(chosen.choice, x_units, x_units.values)
    measurements = Measurements(points)
    dilution = measurements.dilution.name if measurements.dilution else chosen.choice.dilution
    doubts = () if points.role_column else chosen.doubts  # standards are not fitted against time
    notes = (*doubts, *table.notes, *points.time_notes(), *points.notes, *measurements.notes())
    return Dataset(
        table=table,
        choice=replace(chosen.choice, dilution=dilution),
        X=X,
        y=y,
        weights=weights,
        names=names,
        sources=sources(chosen.xs, levels, whole),
        y_name=common_name([term.name for term in chosen.ys]),
        rows=rows,
        lines=table.lines[kept],
        groups=None if points.groups is None else points.groups[kept],
        group_names=points.column(chosen.by).levels[0] if chosen.by else (),
        dropped=points.dropped,
        notes=(*notes, *coding_notes(chosen.xs, levels, whole)),
        levels=levels,
        x_units=x_units,
        y_units=_y_units(chosen, y, fitted),
        intercept=intercept,
        model=model,
        _points=points,
        _fitted=fitted,
        _measurements=measurements,
    )


def _matching(table: Table, choice: Choice, like: Dataset) -> Choice:
    """The columns of another dataset. A test file need not have its weights, groups or roles."""
    for theirs in filter(like._points.chosen.fitted_columns.__contains__, like.table.columns):
        ours = table.column(theirs.name)
        if theirs.name in like.levels:
            continue
        ours.numbers()
        if ours.kind != theirs.kind:
            message = (
                f"{ours.name} holds {ours.kind}s in {table.name} but {theirs.kind}s in {like.table.name}"
            )
            raise InputError(message, "column-values", column=ours.name)
    weights = choice.weights if choice.weights in RULES or table.find(choice.weights or "") else None
    by = choice.by if table.find(choice.by or "") else None
    role = like.choice.role if like.choice.role == NO_ROLES or table.find(like.choice.role or "") else None
    return replace(like.choice, weights=weights, by=by, role=role, sample=None, dilution=NO_DILUTION)


def _x_units(points: Points, kept: Ints | slice, model: str, like: Dataset | None) -> Units | None:
    column, terms = points.chosen.x_column, points.chosen.xs
    if column is None:
        return None
    values = points.values(column)[kept]
    if len(terms) > 1 or terms[0].column is None:
        return Units(column.name, column, values, terms)
    origin = None
    if model != LINEAR and column.kind == "date":
        origin = like.x_units.origin if like and like.x_units else float(values.min())
    return Units(column.name, column, values, origin=origin)


def _y_units(chosen: Chosen, y: Floats, fitted: Ints) -> Units:
    """Replicates side by side are taken to be in one unit, and to be fitted by one expression."""
    sources: Sequence[list[Column]] = [term.numeric or term.factors for term in chosen.ys]
    if any(len(columns) > 1 for columns in sources):
        return Units(common_name([term.name for term in chosen.ys]), None, y)
    columns = [columns[0] for columns in sources]
    name = common_name([column.name for column in columns])
    if chosen.ys[0].column:
        return Units(name, columns[0], y)
    own = np.column_stack([column.values for column in columns]).flat[fitted]
    return Units(name, columns[0], own, chosen.ys[:1])


def _rule_weights(choice: Choice, units: Units | None, own_x: Floats) -> Floats | None:
    if units is None or choice.weights not in RULES:
        return None
    return weight_rule(choice.weights, own_x - (units.origin or 0.0))
