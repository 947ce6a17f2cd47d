"""Every point that a table gives under a choice of columns, and why each is fitted or not."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from engine import Bools, Floats, InputError, Ints, Notice, lazy
from tuiapp.tables.dropped import KINDS, DroppedRows
from tuiapp.tables.options import NO_ROLES, ROLES
from tuiapp.tables.phrases import folded, listed, on_lines, quoted
from tuiapp.tables.roles import (
    BLANK,
    NO_ROLE,
    QC,
    STANDARD,
    UNKNOWN,
    find_roles,
    naming_columns,
    role_codes,
    role_of,
)
from tuiapp.tables.selection.choosing import Chosen
from tuiapp.tables.selection.coding import Levels, factor_labels, recoded, response_levels
from tuiapp.tables.selection.replicates import filled, first_rows
from tuiapp.tables.selection.terms import Term
from tuiapp.tables.table import Column, Table
from tuiapp.tables.times import moments
from tuiapp.tables.units import Units
from tuiapp.tables.weights import RULES
from tuiapp.tables.wells import well_name

Roles = Mapping[tuple[int, str], str]
_ROLE_NAMES = {BLANK: "a blank", QC: "a QC", UNKNOWN: "an unknown"}
#: The commonest reason for losing standards is sought among this many.
_MOST_EXPLAINED = 200


class Points:
    """A row gives one point for each y. Point `row * width + k` is that of the k-th y.

    Arrays of points have the shape (rows, width), so that what holds for a row broadcasts to its points.
    `known_levels` are those of another dataset, whose coding these points are to share.
    """

    def __init__(self, table: Table, chosen: Chosen, changed: Roles, known_levels: Levels | None) -> None:
        self.table, self.chosen, self.width = table, chosen, len(chosen.ys)
        self.levels = dict(known_levels or {})
        self.notes: list[Notice] = []
        self._changed, self._busy = changed, {chosen.by, *chosen.fitted_columns}
        self._filled: dict[Column, Column] = {}
        self._values: dict[Column, Floats] = {}
        self._partners: dict[Column, Column] = {}
        with np.errstate(all="ignore"):
            responses = [self._response(term) for term in chosen.ys]
            self.y = np.column_stack(responses) if self.width > 1 else responses[0][:, None]
            self.firsts = self._first_rows()
            #: For each predictor, the product of its parts that are not factors.
            self.numbers = [term.evaluate(self.values) for term in chosen.xs]
        self.factors = {factor.name: self._factor(factor) for term in chosen.xs for factor in term.factors}

    def column(self, column: Column) -> Column:
        """The column, with what is written once for several replicates given to each."""
        if column not in self._filled:
            self._filled[column] = filled(column, self.firsts)
        return self._filled[column]

    def values(self, column: Column) -> Floats:
        """A predictor's numbers."""
        if column not in self._values:
            values = self.column(column).numbers()
            if joined := moments(self.table, column, self._busy):
                values, self._partners[column] = joined
                since = ", counted from the first date" if column.kind == "time" else ""
                text = f"{column.name} and {joined[1].name} are read together, as one moment{since}."
                self.notes.append(Notice(text, "moment"))
            self._values[column] = values
        return self._values[column]

    def time_notes(self) -> list[Notice]:
        """The scale of the columns of times, but for one that is part of a date."""
        joined = self._partners.values()
        names = [each.name for each in self.table.columns if each.kind == "time" and each not in joined]
        text = f"Times are counted in hours since 00:00, in {listed(names, 6)}."
        return [Notice(text, "cells")] if names else []

    def label(self, row: int, whole: bool = False) -> str:
        """The row's text cells, with those that it shares with the replicates above it.

        Unless it is to be `whole`, a row that has a name goes without a cell that is only its role.
        """
        cells = {column: self.column(column).cell(row) for column in self.table.text_columns}
        if not whole and (role := self.role_column) and any(cells[column] for column in self._names):
            meaning = role_of(cells.get(role, ""))
            if meaning and not meaning[1]:
                del cells[role]
        return " ".join(filter(None, cells.values()))

    @lazy
    def _names(self) -> list[Column]:
        others = [each for each in self.table.text_columns if each not in (self.chosen.by, self.role_column)]
        return naming_columns(others, None)

    def part(self, point: int) -> str:
        row, k = divmod(point, self.width)
        replicate = self.chosen.ys[k].name if self.width > 1 else ""
        return "/".join(filter(None, (self.table.part(row), replicate)))

    def at(self, line: int, part: str) -> list[int]:
        """The points on a line, or those of them in one well or one of the y columns."""
        well, _, rest = part.partition("/")
        replicate = folded(rest if self.table.wells and well_name(well) else part)
        ks = [k for k, term in enumerate(self.chosen.ys) if replicate in ("", folded(term.name))]
        return [row * self.width + k for row in self.table.rows_at(line, part) for k in ks]

    @lazy
    def role_column(self) -> Column | None:
        chosen = self.chosen
        if chosen.role or chosen.choice.role == NO_ROLES or chosen.x_column is None:
            return chosen.role
        return find_roles([column for column in self.table.text_columns if column not in self._busy])

    @lazy
    def groups(self) -> Ints | None:
        if self.chosen.by is None:
            return None
        self.chosen.by.labels()
        return self.column(self.chosen.by).levels[1]

    @lazy
    def sound(self) -> Bools:
        """The rows whose cells can be trusted to be whole and in the right columns."""
        return ~np.isin(self.table.lines, list(self.table.faults))

    @lazy
    def roles(self) -> NDArray[np.int8]:
        """Each point's role: the user's, else the file's, else what its x makes it."""
        roles = np.full(self.y.shape, STANDARD, dtype=np.int8)
        stated = np.full(len(roles), NO_ROLE)
        if self.role_column:
            stated = role_codes(self.column(self.role_column), self.table.lines)
            roles[stated != NO_ROLE] = stated[stated != NO_ROLE, None]
        no_x = np.zeros(len(roles), dtype=np.bool_)
        if x := self.chosen.x_column:
            no_x = self.column(x).blank
            roles[no_x & (stated == NO_ROLE)] = UNKNOWN
            if self._cannot_take_zero:
                roles[(roles == STANDARD) & (self.values(x) == 0)[:, None]] = BLANK
        for (line, part), role in self._changed.items():
            roles.flat[self.at(line, part)] = ROLES.index(role)
        # With no nominal value to be judged by, a control is read back like any sample.
        if no_x.any():
            roles[(roles == QC) & no_x[:, None]] = UNKNOWN
        return roles

    @lazy
    def fitted(self) -> Bools:
        usable = self.sound.copy()
        for _, gap in self._gaps:
            usable &= ~gap
        for term, numbers in zip(self.chosen.xs, self.numbers, strict=True):
            if numbers is not None and term.column is None:
                usable &= np.isfinite(numbers)
        fitted: Bools = usable[:, None] & np.isfinite(self.y) & (self.roles == STANDARD)
        return fitted

    @lazy
    def measured(self) -> Bools:
        """The blanks, QCs and unknowns that have all that their role needs."""
        measured: Bools = (self.roles != STANDARD) & np.isfinite(self.y) & self.sound[:, None]
        if x := self.chosen.x_column:
            measured &= (self.roles != QC) | ~np.isnan(self.values(x))[:, None]
        return measured & ~self._ungrouped[:, None]

    @lazy
    def _ungrouped(self) -> Bools:
        return np.zeros(len(self.y), dtype=np.bool_) if self.groups is None else self.groups < 0

    @lazy
    def dropped(self) -> DroppedRows:
        points = np.flatnonzero(~self.fitted)
        rows, kinds = points // self.width, np.full(len(points), KINDS.index("unusable"))
        if len(points):
            whole = self.sound[rows] & ~self._unread.flat[points] & ~self._ungrouped[rows]
            for _, gap in self._gaps:
                whole &= ~gap[rows] | np.isin(self.roles.flat[points], (BLANK, UNKNOWN))
            kinds[whole] = KINDS.index("not-finite")
            for role in _ROLE_NAMES:
                kinds[self.measured.flat[points] & (self.roles.flat[points] == role)] = KINDS.index(
                    ROLES[role]
                )
        groups = np.full(len(points), -1) if self.groups is None else self.groups[rows]
        return DroppedRows(points, kinds, groups, self._explain)

    def _response(self, term: Term) -> Floats:
        column = term.column
        if column is None or (column.kind != "text" and column.name not in self.levels):
            return np.asarray(term.evaluate(Column.numbers))
        if self.width > 1:
            return column.numbers()
        if column.name not in self.levels:
            self.levels[column.name] = response_levels(column)
        no, yes = self.levels[column.name]
        self.notes.append(
            Notice(f"In {column.name}, {quoted(no)} counts as 0 and {quoted(yes)} as 1.", "levels")
        )
        codes = recoded(column.levels, (no, yes), any_case=True)
        return np.where(codes < 0, np.nan, codes)

    def _first_rows(self) -> Ints | None:
        xs = list(dict.fromkeys(column for term in self.chosen.xs for column in term.numeric))
        stated = role_codes(self.role_column, self.table.lines) if self.role_column else None
        firsts = first_rows(self.table, xs, self.y[:, 0], stated)
        if firsts is not None:
            given = np.flatnonzero(xs[0].empty & ~xs[0].empty[firsts])
            if len(given):
                lines = on_lines(self.table.lines[given].tolist())
                text = f"{xs[0].name} is written once for its replicates, and is used for {lines} too."
                self.notes.append(Notice(text, "replicates"))
        return firsts

    def _factor(self, column: Column) -> tuple[tuple[str, ...], Ints]:
        coded = factor_labels(self.column(column))
        known = self.levels.get(column.name)
        return (known, recoded(coded, known)) if known else coded

    @lazy
    def _cannot_take_zero(self) -> bool:
        logarithms = (
            Units("", None, np.empty(0), (term,)).is_log for term in self.chosen.xs if not term.column
        )
        return self.chosen.choice.weights in RULES or any(logarithms)

    @lazy
    def _gaps(self) -> list[tuple[Column, Bools]]:
        """The columns other than y that are in use, each with the rows in which it is unusable."""
        chosen = self.chosen
        gaps = {column: np.isnan(self.values(column)) for term in chosen.xs for column in term.numeric}
        for column, partner in self._partners.items():
            gaps[column], gaps[partner] = np.isnan(column.values), np.isnan(partner.values)
        gaps |= {column: self.factors[column.name][1] < 0 for term in chosen.xs for column in term.factors}
        if chosen.weights:
            gaps[chosen.weights] = np.isnan(self.column(chosen.weights).numbers())
        if chosen.by and self.groups is not None:
            gaps[chosen.by] = self._ungrouped
        return list(gaps.items())

    @lazy
    def _unread(self) -> Bools:
        """The points whose y has an unusable cell."""
        unread = np.isnan(self.y)
        for k, term in enumerate(self.chosen.ys):
            if term.column is None:
                unread[:, k] = np.logical_or.reduce([np.isnan(column.values) for column in term.numeric])
        return unread

    def _explain(self, point: int) -> tuple[int, str, str]:
        row, k = divmod(point, self.width)
        line = int(self.table.lines[row])
        return line, self.table.faults.get(line) or self._reason(row, k), self.part(point)

    def _reason(self, row: int, k: int) -> str:
        chosen, role, x = self.chosen, int(self.roles[row, k]), self.chosen.x_column
        if self.measured[row, k] and not (role == UNKNOWN and x and self.column(x).blank[row]):
            if role == BLANK and x and self._cannot_take_zero and self.values(x)[row] == 0:
                return f"{x.name} is 0, so it is a blank"
            return f"it is {_ROLE_NAMES[role]}"
        y = chosen.ys[k]
        faulty = [c for c in y.numeric or y.factors if self._unread[row, k] and np.isnan(c.values[row])]
        # An unknown whose reading failed is not also faulted for having no x.
        has_reading = not any(column.blank[row] for column in faulty)
        if role in (BLANK, UNKNOWN) and chosen.by and self._ungrouped[row]:
            faulty.append(chosen.by)
        elif role in (STANDARD, QC) or np.isfinite(self.y[row, k]) or not has_reading:
            faulty += [column for column, gap in self._gaps if gap[row]]
        reasons = []
        for column in faulty[:3]:
            text = self.column(column).cell(row)
            if not text:
                reasons.append(f"{column.name} is blank")
            elif column is x and column.blank[row]:
                reasons.append(f"{column.name} is blank ({quoted(text)})")
            else:
                reasons.append(f"{column.name} is {quoted(text)}")
        if reasons:
            return ", ".join(reasons)
        terms = [(y, self.y[:, k]), *zip(chosen.xs, self.numbers, strict=True)]
        term = next(term for term, values in terms if values is not None and not np.isfinite(values[row]))
        cells = ", ".join(f"{column.name} is {self.column(column).cell(row)}" for column in term.numeric[:3])
        return f"{term.name} is not finite, as {cells}"

    def refuse_if_none(self) -> None:
        """Names what lost most of the standards, since the other rows were never going to be fitted."""
        if self.fitted.any():
            return
        name, standards = self.table.name, np.flatnonzero(self.roles == STANDARD)
        points = standards[:_MOST_EXPLAINED].tolist() or [0]
        lines, reasons, _ = zip(*map(self._explain, points), strict=True)
        at = reasons.index(Counter(reasons).most_common(1)[0][0])
        outcome = f"no row of {name} is usable"
        if self.role_column:
            outcome = f"no standard of {name} is usable" if len(standards) else f"{name} has no standards"
        message = f"{outcome}; on line {lines[at]}, {reasons[at]}"
        if self._ungrouped[points[at] // self.width]:
            message += ", and every row needs the name of its group"
        raise InputError(message, "empty")
