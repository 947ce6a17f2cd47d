"""Numbers that a decimal comma has split in two, in a file whose separator is a comma too."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine import Floats, InputError, Ints
from tuiapp.tables.cells.forms import EMPTY, NUMBER, Form
from tuiapp.tables.phrases import quoted
from tuiapp.tables.sampling import spread_rows
from tuiapp.tables.structure.bodies import Body, RawColumn
from tuiapp.tables.table import Column

#: The kind of the refusal.
SPLIT_NUMBERS = "split-numbers"

_REMARKS = re.compile(r"notes?|comments?|remarks?|bemerkung(en)?|kommentare?|notiz(en)?", re.IGNORECASE)
# These are meant to continue the column before them.
_SUBUNIT = re.compile(
    r"(?<![a-z])([mµun]s(ec)?|sec(ond)?s?|min(ute)?s?|cents?)(?![a-z])|milli|micro|nano|frac", re.IGNORECASE
)
# Unrelated digits make a column rougher. True decimals leave less than this share of its roughness.
_SMOOTHER = 0.25
# Fewer rows can be smoother by chance.
_FEWEST_ROWS = 6
# A wide table of counts is not searched to its end: split numbers would show among its first columns.
_MOST_COLUMNS = 50


def refusing_split_numbers(
    body: Body, columns: Sequence[Column], forms: Sequence[Mapping[int, Form]]
) -> list[Column]:
    """The columns, with a refusal for a split one and for those after it, whose cells have moved.

    `forms` are those of each column's usable cells.
    """
    shapes = [[form.shape for form in each.values() if form.kind == NUMBER] for each in forms[:_MOST_COLUMNS]]
    has_marks = any("." in shape or "," in shape for each in shapes for shape in each)
    if has_marks or body.wells:
        return list(columns)
    rows = spread_rows(len(body.lines))
    last_spare = max((place for place, raw in enumerate(body.columns) if _is_spare(raw)), default=-1)
    for place, raw in enumerate(body.columns[1:_MOST_COLUMNS], 1):
        if raw.separator != "," or not shapes[place - 1] or columns[place - 1].is_index:
            continue
        if not shapes[place] or any(shape.strip("1") for shape in shapes[place]):
            continue
        # Only leading zeros, or a column to spare, give cause to look further.
        widths = _widths(raw, rows)
        padded = bool(((widths > 1) & (columns[place].values[rows] < 10.0 ** (widths - 1))).any())
        if (padded or place <= last_spare) and _is_split(
            raw, columns, place, rows, widths, padded=padded, has_room=place <= last_spare
        ):
            refusal = _refusal(columns[place - 1], columns[place], rows[widths > 0], body.lines)
            moved = [replace(column, ambiguity=refusal) for column in columns[place - 1 :]]
            return [*columns[: place - 1], *moved]
    return list(columns)


def _is_spare(raw: RawColumn) -> bool:
    """Whether the header expects no numbers in this column, although it begins with one."""
    if not (raw.is_unnamed or _REMARKS.fullmatch(raw.name)):
        return False
    return bool((raw.parsed.kinds[raw.parsed.codes[raw.cells.index[:_FEWEST_ROWS]]] == NUMBER).any())


def _widths(raw: RawColumn, rows: Ints) -> Ints:
    """How many digits each cell has: 0 if it is empty, and -1 if it is no number."""
    codes = raw.parsed.codes[raw.every][rows] if raw.every else raw.parsed.codes[raw.cells.locate()[rows]]
    widths = np.full(len(rows), -1)
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        if (form := raw.parsed.forms[code]).kind in (NUMBER, EMPTY):
            widths[codes == code] = len(form.shape)
    return widths


def _is_split(
    raw: RawColumn,
    columns: Sequence[Column],
    place: int,
    rows: Ints,
    widths: Ints,
    *,
    padded: bool,
    has_room: bool,
) -> bool:
    """Whether the digits in the column at `place` are the decimals of the one before."""
    whole = columns[place - 1].values[rows]
    known = (widths >= 0) & ~np.isnan(whole)
    rows, whole, widths = rows[known], whole[known], widths[known]
    if not widths.any() or (not has_room and _SUBUNIT.search(f"{raw.name} {raw.unit}")):
        return False
    fractions = np.nan_to_num(columns[place].values[rows]) / 10.0**widths
    if _is_spare(raw) and np.ptp(fractions) > 0:
        # Serial numbers ascend, or keep to the low end of their digits.
        are_serial = (np.diff(fractions) > 0).all() or fractions.max() < 0.5
        if not whole.any() or (padded and not are_serial):
            return True
    joined = whole + np.copysign(fractions, whole)
    # The file's order, or its first column's, is what a reading is likely to follow.
    orders = [rows.astype(np.float64), *(column.values[rows] for column in columns[: place - 1][:1])]
    return any(_is_smoother(joined, whole, along) for along in orders)


def _is_smoother(joined: Floats, whole: Floats, along: Floats) -> bool:
    """Over neighbouring rows, or over distant ones for readings that change slowly."""
    order = np.argsort(along, kind="stable")[: np.count_nonzero(~np.isnan(along))]
    if len(order) < _FEWEST_ROWS:
        return False
    x = along[order]
    return any(
        _roughness(x, joined[order], gap) < _SMOOTHER * _roughness(x, whole[order], gap)
        for gap in {1, max(len(order) // 10, 1)}
    )


def _roughness(x: Floats, y: Floats, gap: int) -> float:
    """How far points lie from the chord between those `gap` rows either side. An outlier counts as 1."""
    before, middle, after = slice(-2 * gap), slice(gap, -gap), slice(2 * gap, None)
    span = x[after] - x[before]
    share = np.divide(x[middle] - x[before], span, out=np.full(len(span), 0.5), where=span > 0)
    misses = np.abs(y[middle] - y[before] - share * (y[after] - y[before]))
    return float(np.minimum(misses, 1).round(9).sum())


def _refusal(whole: Column, decimals: Column, rows: Ints, lines: Ints) -> InputError:
    row = int(rows[0])
    written = quoted(f"{whole.cell(row)},{decimals.cell(row)}")
    message = (
        f"line {lines[row]}: {written} in {whole.name} and {decimals.name} looks like one number with a "
        "decimal comma, but commas also separate the cells, so save the file with semicolons or points"
    )
    return InputError(message, SPLIT_NUMBERS, column=whole.name)
