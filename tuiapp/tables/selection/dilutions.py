"""The column of dilution factors: finding it by its name, and reading it."""

import re
from collections.abc import Sequence

import numpy as np

from engine import Bools, Floats, InputError
from tuiapp.tables.numerals import is_blank, typed_numbers
from tuiapp.tables.options import NO_DILUTION, Ambiguous
from tuiapp.tables.phrases import clean, folded, listed, quoted
from tuiapp.tables.roles import QC, UNKNOWN
from tuiapp.tables.selection.points import Points
from tuiapp.tables.table import Column

_MENTION = re.compile(r"\bdil(ution|n?\b)|verdünnung|^df$")
_PLAIN_NAME = re.compile(
    r"(?:(?:sample|total|fold) ?)?(?:dil(?:n|utions?)?|verdünnungs?|df) ?(?:fa[ck]t(?:or)?s?|fold|ratio)?"
    r"(?: ?[(\[]?(?:[x×]|fold|df|1 ?: ?[xn])[)\]]?)?"
)
_FACTOR = re.compile(r"(?:1 ?(?::|/|in) ?|[x×] ?)?(?P<factor>[\d.,e+ ]+?)(?: ?[x×]| ?-?fold)?")
#: The amounts of a series of dilutions are written to two or three digits.
_ROUNDED = 0.05


def dilutions_of(points: Points) -> tuple[Column, Floats] | None:
    """The column that results are multiplied by, and each row's factor.

    One that the user did not name is taken only if it has one meaning. Otherwise they are asked.
    """
    chosen = points.chosen
    if chosen.dilution:
        return chosen.dilution, _usable_factors(points, chosen.dilution)
    if chosen.choice.dilution == NO_DILUTION or chosen.x_column is None:
        return None
    named = [column for column in mentioning_dilution(points) if _PLAIN_NAME.fullmatch(_words(column))]
    if not named:
        return None
    needed = _needed(points)
    found = [(column, _usable_factors(points, column)) for column in named if needed.any()]
    found = [(column, factors) for column, factors in found if (factors[needed] != 1).any()]
    if not found:
        return None
    names = [column.name for column, _ in found]
    if any((factors != found[0][1])[needed].any() for _, factors in found):
        raise _question(f"the dilution could be any of {listed(names)}", names)
    _refuse_doubt(points, *found[0])
    return found[0]


def mentioning_dilution(points: Points) -> list[Column]:
    """The columns that have no other part, and whose names speak of dilution."""
    chosen = points.chosen
    taken = {chosen.weights, chosen.by, chosen.role, chosen.sample, *chosen.fitted_columns}
    return [each for each in points.table.columns if each not in taken and _MENTION.search(_words(each))]


def _words(column: Column) -> str:
    return re.sub(r"[-_.\s]+", " ", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))).strip()


def _needed(points: Points) -> Bools:
    """The rows whose results are multiplied."""
    return np.asarray((points.measured & np.isin(points.roles, (QC, UNKNOWN))).any(axis=1))


def _usable_factors(points: Points, column: Column) -> Floats:
    factors = _factors(points.column(column))
    if (bad := _needed(points) & ~(factors > 0)).any():
        message = f"{_cell(points, column, bad)} is not a dilution, such as 50 or 1:50"
        if points.chosen.dilution:
            raise InputError(message, "column-values", column=column.name)
        raise _question(f"{message}; correct it, or have results undiluted", [])
    return np.where(factors > 0, factors, 1.0)


def _refuse_doubt(points: Points, column: Column, factors: Floats) -> None:
    needed, x = _needed(points), points.chosen.x_column
    assert x is not None
    if column.kind == "number" and column.unit.lower() not in ("", "x", "×", "fold"):
        raise _question(f"{column.name} is in {column.unit}, so it may not be a factor", [column.name])
    if (small := needed & (factors < 1)).any():
        message = f"{_cell(points, column, small)} is below 1, so multiplying by it would lower the result"
        raise _question(message, [column.name])
    standards = points.fitted.any(axis=1) & (points.values(x) != 0)
    if (diluted := standards & (factors != 1)).any():
        # Standards made from one stock only record how they were made, and their x is what was measured.
        stock = (points.values(x) * factors)[standards]
        if not np.allclose(stock, stock[0], rtol=_ROUNDED, atol=0):
            message = (
                f"{_cell(points, column, diluted)} is a standard's, so the curve may already allow for "
                "the dilution that results would be multiplied by"
            )
            raise _question(message, [column.name])


def _question(message: str, names: Sequence[str]) -> Ambiguous:
    return Ambiguous(message, "dilution", (*names, NO_DILUTION))


def _cell(points: Points, column: Column, rows: Bools) -> str:
    row = int(rows.argmax())
    return f"line {points.table.lines[row]}: {quoted(points.column(column).cell(row))} in {column.name}"


def _factors(column: Column) -> Floats:
    """50 for "50", "50x" or "1:50", 1 for a blank, and NaN for any other text."""
    factors = np.full(len(column.values), np.nan)
    if column.kind == "number":
        factors = np.where(column.blank, 1.0, column.numbers())
    doubtful = np.flatnonzero(np.isnan(factors))
    texts, codes = column.cells.distinct(doubtful)
    factors[doubtful] = np.array([_factor(text) for text in texts], dtype=np.float64)[codes]
    return factors


def _factor(text: str) -> float:
    words = clean(text).lower()
    if is_blank(words) or words in ("neat", "undiluted"):
        return 1.0
    try:
        (factor,) = typed_numbers(match["factor"] if (match := _FACTOR.fullmatch(words)) else "")
    except ValueError:
        return np.nan
    return factor
