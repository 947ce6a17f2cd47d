"""The totals and remarks that follow a table's data."""

import re
from collections.abc import Sequence

import numpy as np

from engine import Ints, Notice
from tuiapp.tables.phrases import folded, quoted
from tuiapp.tables.structure.sheet import Row, Sheet
from tuiapp.tables.table import Column

_FOOT_ROWS = 20
_TOTAL = re.compile(
    r"(?:(?:grand )?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|sd|st(?:d\.? ?)?dev|std|sem"
    r"|slope|(?:y[- ])?intercept|r\^?²|r\^2|r-? ?squared?|correlation)(?: ?\(.*\))? ?[:.=]?"
)
_MINOR_TOTAL = re.compile(r"(?:min|max|minimum|maximum|count|n|r2?|%? ?(?:cv|rsd) ?%?) ?[:=]?")


def without_footer(sheet: Sheet, rows: Ints) -> tuple[Ints, list[Notice]]:
    found, minor, has_total = [], [], False
    for row in reversed(sheet.rows(rows[1:][-_FOOT_ROWS:])):
        label = folded(row.label)
        if _TOTAL.fullmatch(label) and _occurs_once(sheet, rows, row):
            found.append(row)
            has_total = True
        elif _MINOR_TOTAL.fullmatch(label):
            minor.append(row)
        elif len(row.pattern) > 1:
            break
    # Alone, Max or N is as likely to be a sample.
    if has_total:
        found += minor
    found.sort(key=lambda row: row.line)
    notes = [
        Notice(f"Skipped line {row.line}, a total or a footer: {quoted(row.text)}.", "skipped")
        for row in found
    ]
    return np.delete(rows, np.searchsorted(rows, [row.index for row in found])) if found else rows, notes


def ends_in_sums(columns: Sequence[Column]) -> bool:
    """Whether the last row has no label, and each of its numbers is the sum of those above."""
    sums = []
    for column in columns:
        values = column.values
        if column.kind != "number" and column.cell(len(values) - 1):
            return False
        if column.kind == "number" and not column.is_index and not np.isnan(values[-1]):
            with np.errstate(all="ignore"):
                total = np.nansum(values[:-1])
            if len(values) < 4 or not abs(total - values[-1]) <= 1e-9 * abs(values[-1]):
                return False
            sums.append(total)
    return any(sums)


def _occurs_once(sheet: Sheet, rows: Ints, row: Row) -> bool:
    """A label that recurs, such as "total" beside "free", is a category."""
    cells = sheet.cells_at(rows, row.filled[0])
    lengths = sheet.texts.ends[cells] - sheet.texts.starts[cells]
    texts, codes = sheet.texts.distinct(cells[np.isin(lengths - len(row.label.encode()), (0, len('""')))])
    same = [code for code, text in enumerate(texts) if folded(text) == folded(row.label)]
    return int(np.isin(codes, same).sum()) <= 1
