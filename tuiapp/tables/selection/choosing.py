"""Which columns play which part, when the user names only some of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine import LINEAR, InputError, Notice, lazy
from tuiapp.tables.options import NO_DILUTION, NO_ROLES, Choice, NeedColumns
from tuiapp.tables.phrases import folded, listed
from tuiapp.tables.selection.standards import are_standards
from tuiapp.tables.selection.terms import Term, plain_term, term_of
from tuiapp.tables.table import Column, Table
from tuiapp.tables.times import clock_of
from tuiapp.tables.weights import RULES

#: The kind of the note that x was taken from the numbers, although a column of dates or times could be meant.
UNUSED_TIME = "unused_time"


@dataclass(frozen=True, eq=False)
class Chosen:
    """A choice with y and x filled in and every name spelt as in the table, and what the names stand for."""

    choice: Choice
    ys: tuple[Term, ...]
    xs: tuple[Term, ...]
    weights: Column | None
    by: Column | None
    role: Column | None
    sample: Column | None
    dilution: Column | None
    #: Notes of what else could be meant, where a default was taken.
    doubts: tuple[Notice, ...] = ()

    @lazy
    def x_column(self) -> Column | None:
        """The one numeric column that all predictors come from."""
        columns = _columns(self.xs)
        return columns[0] if len(columns) == 1 and not any(term.factors for term in self.xs) else None

    @lazy
    def fitted_columns(self) -> frozenset[Column]:
        return frozenset(_columns((*self.ys, *self.xs)))


def resolve(table: Table, choice: Choice, model: str = LINEAR) -> Chosen:
    def column(name: str | None) -> Column | None:
        return table.column(name) if name else None

    rule = RULES.get(folded(choice.weights or ""))
    no_roles = folded(choice.role or "") == NO_ROLES
    weights, by = column(None if rule else choice.weights), column(choice.by)
    no_dilution = folded(choice.dilution or "") == NO_DILUTION
    role, sample = column(None if no_roles else choice.role), column(choice.sample)
    dilution = column(None if no_dilution else choice.dilution)
    ys = _terms(table, [name for name in (choice.y, *choice.more_y) if name], factors=False)
    xs = _terms(table, choice.x, factors=True)
    variables, uses_x = _variables(table, model, ys)
    if variables:
        xs = [term for term in xs if uses_x and term.column not in variables]
    if both := {term.name for term in ys} & {term.name for term in xs}:
        raise InputError(f"{min(both)} cannot be both y and x", "column-values", column=min(both))

    taken = {weights, by, role, sample, dilution, *variables, *_columns((*ys, *xs))}
    free = [each for each in table.columns if each not in taken]
    numeric = [each for each in free if each.kind == "number" and not each.is_index]
    needs_x = not xs and (uses_x or not variables)
    responses = () if ys else tuple(each.name for each in numeric)
    if not ys:
        ys = [plain_term(_response(table, numeric, needs_x))]
        numeric.remove(ys[0].numeric[0])
    if needs_x:
        xs = [plain_term(each) for each in numeric or [_stand_in(table, free)]]
    doubts = _unused_time(table, free, numeric[0], ys[0], responses) if needs_x and len(numeric) == 1 else ()
    if len(xs) > 1 and (needs_x or variables) and model != LINEAR:
        names = [term.name for term in xs]
        raise NeedColumns(f"the curve takes one x, which could be {listed(names, 30)}", "x", names)

    named = Choice(
        y=ys[0].name,
        x=(*(each.name for each in variables), *(term.name for term in xs)),
        weights=rule or _name(weights),
        by=_name(by),
        more_y=tuple(term.name for term in ys[1:]),
        role=NO_ROLES if no_roles else _name(role),
        sample=_name(sample),
        dilution=NO_DILUTION if no_dilution else _name(dilution),
    )
    if variables:
        # Beside named columns, the engine knows the formula's x only by that name.
        xs = [*map(plain_term, variables), *(Term("x", term.parts) for term in xs)]
    return Chosen(named, tuple(ys), tuple(xs), weights, by, role, sample, dilution, doubts)


def _name(column: Column | None) -> str | None:
    return column.name if column else None


def _columns(terms: Sequence[Term]) -> list[Column]:
    return list(dict.fromkeys(column for term in terms for part in term.parts for column in part.columns))


def _terms(table: Table, texts: Sequence[str], *, factors: bool) -> list[Term]:
    terms = (term_of(table, text, factors=factors) for text in texts)
    return list({term.name: term for term in terms}.values())


def _variables(table: Table, model: str, ys: Sequence[Term]) -> tuple[list[Column], bool]:
    """The columns that a typed formula names exactly, and whether it also has x for the one predictor."""
    if model == LINEAR:
        return [], False
    from engine import CURVES, parse

    if model in CURVES:
        return [], True
    formula, exact = parse(model), {column.name: column for column in table.columns}
    variables = [exact[name] for name in formula.names if name in exact]
    for column in variables:
        if any(term.column is column for term in ys):
            raise formula.refusal(column.name, f"{column.name} is the response")
        if column.kind == "text":
            raise formula.refusal(column.name, f"{column.name} is a column of text")
    return variables, "x" in formula.names and "x" not in exact


def _response(table: Table, numeric: Sequence[Column], needs_x: bool) -> Column:
    names = [column.name for column in numeric]
    if len(numeric) > (2 if needs_x else 1):
        raise NeedColumns(f"the response could be any of {listed(names, 30)}", "y", names)
    if not numeric:
        raise _too_few(table, "y")
    if table.wells and len(numeric) == 2:
        # Grids come in any order, but amounts repeat or leave wells empty, and readings do not.
        first, second = (len(np.unique(column.values)) for column in numeric)
        if first == second:
            raise NeedColumns(f"the response could be either of {listed(names)}", "y", names)
        return numeric[0] if first > second else numeric[1]
    # The second of two, unless their names say otherwise.
    return numeric[0] if [folded(name) for name in names] == ["y", "x"] else numeric[-1]


def _times(table: Table, free: Sequence[Column]) -> list[Column]:
    """The columns of dates or times, without those that are a date's time of day."""
    clocks = [clock_of(table, column) for column in free]
    return [column for column in free if column.kind in ("date", "time") and column not in clocks]


def _unused_time(
    table: Table, free: Sequence[Column], x: Column, y: Term, responses: tuple[str, ...]
) -> tuple[Notice, ...]:
    """Unless x is called x, no time passes, or x and y are a calibration's.

    `responses` are what y could be, if it was not named.
    """

    def passes(column: Column | None) -> bool:
        return column is not None and bool(np.fmin.reduce(column.values) < np.fmax.reduce(column.values))

    times = [each for each in _times(table, free) if passes(each) or passes(clock_of(table, each))]
    if not times or folded(x.name) == "x" or (y.column and are_standards(x, y.column)):
        return ()
    text = f"The {times[0].kind}s in {times[0].name} are not used: x is taken to be {x.name}."
    return (Notice(text, UNUSED_TIME, column=times[0].name, responses=responses),)


def _stand_in(table: Table, free: Sequence[Column]) -> Column:
    """The x of a table with no other numeric column: its dates or times, or else its row numbers."""
    columns = _times(table, free)
    if not columns and not table.wells:
        columns = [column for column in free if column.is_index]
    if len(columns) > 1:
        names = [column.name for column in columns]
        raise NeedColumns(f"the predictor could be any of the dates and times {listed(names)}", "x", names)
    if not columns:
        raise _too_few(table, "x")
    return columns[0]


def _too_few(table: Table, axis: str) -> InputError:
    shown = table.columns[:12]
    kinds = [f"{column.name} ({'no values' if column.blank.all() else column.kind})" for column in shown]
    if len(table.columns) > len(shown):
        kinds.append("...")
    cause = f"{table.name} has no numeric column left for {axis}; it has {', '.join(kinds)}"
    filled = [column.name for column in shown if not column.blank.all()]
    if table.wells and axis == "x":
        return InputError(f"{cause}; nothing says what is in its wells", "no-layout")
    if len(filled) > 1:
        return NeedColumns(f"{cause}; a text column is used only if it is named", axis, filled)
    return InputError(cause, "column-values")
