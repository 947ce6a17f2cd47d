"""Which columns are y and x when the user names only some of them."""

from engine.errors import InputError
from tuiapp.tables.options import Choice, NeedColumns
from tuiapp.tables.phrases import folded, listed
from tuiapp.tables.table import Column, Table
from tuiapp.tables.weights import RULES


def resolve(table: Table, choice: Choice) -> Choice:
    """The choice with y and x filled in, and every name spelt as in the table."""
    weights = choice.weights and (RULES.get(folded(choice.weights)) or table.column(choice.weights).name)
    by = table.column(choice.by).name if choice.by else None
    y = table.column(choice.y).name if choice.y else None
    x = tuple(dict.fromkeys(table.column(name).name for name in choice.x))
    if y in x:
        raise InputError(f"{y} cannot be both y and x")
    taken = {weights, by, y, *x}
    free = [column for column in table.columns if column.name not in taken]
    numeric = [column.name for column in free if column.kind == "number" and not column.is_index]
    if y is None:
        if len(numeric) > (1 if x else 2):
            raise NeedColumns(f"choose the response with -y; the numeric columns are {listed(numeric, 30)}")
        if not numeric:
            raise _too_few(table, "y")
        y = numeric.pop()
    x = x or tuple(numeric) or _stand_in(table, free)
    return Choice(y, x, weights or None, by)


def _stand_in(table: Table, free: list[Column]) -> tuple[str]:
    """The x of a table with no other numeric column: its dates or times, or else its row numbers."""
    names = [c.name for c in free if c.kind in ("date", "time")] or [c.name for c in free if c.is_index]
    if len(names) > 1:
        raise NeedColumns(f"choose the predictor with -x; the date and time columns are {listed(names)}")
    if not names:
        raise _too_few(table, "x")
    return (names[0],)


def _too_few(table: Table, role: str) -> InputError:
    kinds = [
        f"{column.name} ({'no values' if column.blank.all() else column.kind})"
        for column in table.columns[:12]
    ]
    more = ", ..." * (len(table.columns) > 12)
    cause = f"{table.name} has no numeric column left for {role}; it has {', '.join(kinds)}{more}"
    if sum(not column.blank.all() for column in table.columns[:12]) > 1:
        return NeedColumns(f"{cause}; a text column must be named with -x or -y")
    return InputError(cause)
