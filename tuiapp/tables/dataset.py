"""A Table and a choice of columns to the arrays that a fit takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.caching import lazy
from engine.errors import InputError
from tuiapp.tables.choosing import resolve
from tuiapp.tables.coding import coded, predictor_levels, response_levels
from tuiapp.tables.dropped import Dropped, DroppedRows, Unknown
from tuiapp.tables.fingerprints import KEY_DIGITS, row_hash, row_keys
from tuiapp.tables.options import BadWeights, Choice
from tuiapp.tables.phrases import on_lines, quoted
from tuiapp.tables.table import Column, Table
from tuiapp.tables.weights import RULES, weight_rule

__all__ = ["Dataset", "Dropped", "Unknown", "select", "weight_rule"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The usable rows of a table: X is (n, p), and the other arrays are (n,).

    `rows` indexes the table and `groups` indexes `group_names`. `levels` holds, for each text column used
    as y or x, its labels in coding order.
    """

    table: Table
    choice: Choice
    X: Floats
    y: Floats
    weights: Floats | None
    names: tuple[str, ...]
    y_name: str
    rows: Ints
    lines: Ints
    groups: Ints | None
    group_names: tuple[str, ...]
    dropped: Sequence[Dropped]
    unknowns: tuple[Unknown, ...]
    notes: tuple[str, ...]
    x_column: Column | None
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for array in (self.X, self.y, self.weights, self.rows, self.lines, self.groups):
            if array is not None:
                array.flags.writeable = False

    def label(self, i: int) -> str:
        return self.table.label(int(self.rows[i]))

    def search(self, text: str) -> Ints:
        """The rows whose label contains the text, in any letter case."""
        return np.flatnonzero(self.table.search(text)[self.rows])

    def fingerprint(self, i: int) -> str:
        """A short hash of the whole row, which does not depend on other rows or on the choice of columns."""
        return f"{self._keys[i]:0{KEY_DIGITS}x}{row_hash(self.table, int(self.rows[i]))}"

    def find(self, fingerprint: str) -> list[int]:
        """The rows with this fingerprint."""
        try:
            key = int(fingerprint[:KEY_DIGITS], 16)
        except ValueError:
            return []
        return [i for i in np.flatnonzero(self._keys == key).tolist() if self.fingerprint(i) == fingerprint]

    def check_weights(self, rows: Ints | None = None) -> None:
        """Refuse an infinite or negative weight among these rows, or among all."""
        if self.weights is None:
            return
        bad = np.isinf(self.weights) | (self.weights < 0)
        among = np.arange(len(bad)) if rows is None else np.arange(len(bad))[rows]
        if not bad[among].any():
            return
        faulty = among[bad[among]]
        i, source, lines = faulty[0], self.choice.weights, self.lines[faulty].tolist()
        flag = f"--exclude {','.join(map(str, lines[:20]))}"
        if source not in RULES:
            cause, other_way = f"the weight {source} is negative", "correct it"
        else:
            fault = "negative" if self.X[i, 0] < 0 and source == "1/x" else "infinite"
            cause = f"{self.names[0]} is {self.X[i, 0]:g}, so its {source} weight is {fault}"
            other_way = "give --weights a column"
        raise BadWeights(
            f"{on_lines(lines)}: {cause}; leave out with {flag}, or {other_way}", faulty.tolist()
        )

    @lazy
    def _keys(self) -> NDArray[np.uint32]:
        return row_keys(self.table)[self.rows]


def select(table: Table, choice: Choice, like: Dataset | None = None) -> Dataset:
    """The rows in which every chosen column is usable. With `like`, its y, x and levels are used."""
    choice = resolve(table, _matching(table, choice, like) if like else choice)
    assert choice.y is not None
    y_column, x_columns = table.column(choice.y), [table.column(name) for name in choice.x]
    levels = dict(like.levels) if like else {}
    if not like and y_column.kind == "text":
        levels[y_column.name] = response_levels(_with_values(y_column))
    if like:
        levels = {table.column(name).name: labels for name, labels in levels.items()}
    texts = [column for column in x_columns if column.name in levels or (not like and column.kind == "text")]
    x_column = x_columns[0] if len(x_columns) == 1 and not texts else None
    if choice.weights in RULES and x_column is None:
        raise InputError(f"{choice.weights} weights need exactly one numeric predictor; choose it with -x")
    by = table.column(choice.by) if choice.by else None
    weight_column = table.column(choice.weights) if choice.weights and choice.weights not in RULES else None

    y = (
        coded(y_column, levels[y_column.name], any_case=True)
        if y_column.name in levels
        else _numbers(y_column)
    )
    gaps = [(y_column, np.isnan(y))]
    for column in x_columns:
        if column.name in levels:
            gaps.append((column, np.isnan(coded(column, levels[column.name]))))
        else:
            gaps.append((column, _unlabelled(column) if column in texts else np.isnan(_numbers(column))))
    gaps += [(weight_column, np.isnan(_numbers(weight_column)))] if weight_column else []
    gaps += [(by, _unlabelled(by))] if by else []
    sound = ~np.isin(table.lines, list(table.faults))
    usable = sound.copy()
    for _, gap in gaps:
        usable &= ~gap
    dropped = DroppedRows(np.flatnonzero(~usable), partial(_explain, table, gaps))
    if not usable.any():
        raise InputError(f"no row of {table.name} is usable; on line {dropped[0].line}, {dropped[0].reason}")

    levels |= {column.name: predictor_levels(column, usable) for column in texts if column.name not in levels}
    kept = usable if dropped else slice(None)
    names, X = _design(x_columns, levels, kept)
    weights = weight_column.values[kept] if weight_column else None
    if choice.weights in RULES:
        weights = weight_rule(choice.weights, X[:, 0])
    unknown = np.flatnonzero(x_column.blank & sound & ~np.isnan(y)).tolist() if x_column and dropped else []
    return Dataset(
        table=table,
        choice=choice,
        X=X,
        y=y[kept],
        weights=weights,
        names=names,
        y_name=y_column.name,
        rows=np.flatnonzero(usable),
        lines=table.lines[kept],
        groups=by.levels[1][kept] if by else None,
        group_names=by.levels[0] if by else (),
        dropped=dropped,
        unknowns=tuple(_unknown(table, row, y, weight_column, by) for row in unknown),
        notes=(
            *table.notes,
            *(_coding_note(name, labels, name == choice.y) for name, labels in levels.items()),
        ),
        x_column=x_column,
        levels=levels,
    )


def _matching(table: Table, choice: Choice, like: Dataset) -> Choice:
    """The columns of another dataset. A test file need not have its weights or groups."""
    for name in (like.y_name, *like.choice.x):
        ours, theirs = table.column(name), like.table.column(name)
        if ours.kind not in (theirs.kind, "text") and name not in like.levels:
            raise InputError(
                f"{name} holds {ours.kind}s in {table.name} but {theirs.kind}s in {like.table.name}"
            )
    weights = choice.weights if choice.weights in RULES or table.find(choice.weights or "") else None
    by = choice.by if table.find(choice.by or "") else None
    return replace(like.choice, weights=weights, by=by)


def _with_values(column: Column) -> Column:
    if column.kind == "text" and not column.levels[0]:
        raise InputError(f"the column {column.name} has no values")
    return column


def _numbers(column: Column) -> Floats:
    if column.ambiguity:
        raise column.ambiguity
    if _with_values(column).kind == "text":
        raise InputError(f"{column.name} must hold numbers, not text such as {quoted(column.levels[0][0])}")
    return column.values


def _unlabelled(column: Column) -> Bools:
    return _with_values(column).levels[1] < 0


def _design(
    columns: Sequence[Column], levels: Mapping[str, tuple[str, ...]], kept: Bools | slice
) -> tuple[tuple[str, ...], Floats]:
    names: list[str] = []
    parts: list[Floats | Bools] = []
    for column in columns:
        if column.name in levels:
            codes = coded(column, levels[column.name])
            names += [f"{column.name}={level}" for level in levels[column.name][1:]]
            parts += [codes == i for i in range(1, len(levels[column.name]))]
        else:
            names.append(column.name)
            parts.append(column.values)
    # Column by column in memory: several times faster to fill than row by row.
    X = np.empty((len(parts[0][kept]), len(parts)), order="F")
    for j, part in enumerate(parts):
        X[:, j] = part[kept]
    return tuple(names), X


def _explain(table: Table, gaps: Sequence[tuple[Column, Bools]], row: int) -> Dropped:
    line = int(table.lines[row])
    if line in table.faults:
        return Dropped(line, table.faults[line])
    reasons = []
    for column in [column for column, gap in gaps if gap[row]][:3]:
        text = column.cell(row)
        if not text:
            reasons.append(f"{column.name} is blank")
        elif column.blank[row] and len(gaps) > 1 and column is gaps[1][0]:
            reasons.append(f"{column.name} is blank ({quoted(text)})")
        else:
            reasons.append(f"{column.name} is {quoted(text)}")
    return Dropped(line, ", ".join(reasons))


def _unknown(table: Table, row: int, y: Floats, weights: Column | None, by: Column | None) -> Unknown:
    weight = float(weights.values[row]) if weights and not np.isnan(weights.values[row]) else None
    group = int(by.levels[1][row]) if by and by.levels[1][row] >= 0 else None
    return Unknown(row, int(table.lines[row]), table.label(row), float(y[row]), weight, group)


def _coding_note(name: str, labels: tuple[str, ...], is_response: bool) -> str:
    if is_response:
        return f"In {name}, {quoted(labels[0])} counts as 0 and {quoted(labels[1])} as 1."
    return f"{name} is text, so each of its levels is compared with {quoted(labels[0])}."
