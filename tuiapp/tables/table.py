"""A file as named columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.caching import lazy
from engine.errors import InputError
from tuiapp.tables.cells import Cells, Kind
from tuiapp.tables.dates import show_date, show_time
from tuiapp.tables.numerals import is_blank
from tuiapp.tables.options import Ambiguous
from tuiapp.tables.phrases import clean, folded, listed, quoted


@dataclass(frozen=True, eq=False)
class Column:
    """One column. `values` is NaN where a cell is unusable; dates are in days and times in hours.

    `ambiguity` is the refusal to raise if the column is used. `is_index` marks unnamed row numbers.
    """

    name: str
    unit: str
    kind: Kind
    values: Floats = field(repr=False)
    cells: Cells = field(repr=False)
    ambiguity: Ambiguous | None = None
    is_index: bool = False

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    def cell(self, row: int) -> str:
        return clean(self.cells[row])

    def show(self, value: float) -> str:
        """A value on this column's scale, written as a date, a time or a number."""
        if self.kind == "date":
            return show_date(value)
        return show_time(value) if self.kind == "time" else f"{value:.6g}"

    @lazy
    def blank(self) -> Bools:
        """Which cells are empty or say NA."""
        unusable = np.flatnonzero(np.isnan(self.values))
        texts, codes = self.cells.distinct(unusable)
        blank = np.zeros(len(self.values), dtype=np.bool_)
        blank[unusable] = np.array([is_blank(text) for text in texts], dtype=np.bool_)[codes]
        return blank

    @lazy
    def levels(self) -> tuple[tuple[str, ...], Ints]:
        """The different texts by first appearance, and each row's index among them, -1 if it has none."""
        texts, codes = self.cells.distinct(np.arange(len(self.values)))
        seen: dict[str, int] = {}
        # "None" names a real level, such as no treatment.
        merged = [
            -1 if is_blank(text) and folded(text) != "none" else seen.setdefault(clean(text), len(seen))
            for text in texts
        ]
        return tuple(seen), np.array(merged, dtype=np.intp)[codes]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    `lines` is the file line or sheet row of each row, from 1. `notes` tells of everything skipped or
    reinterpreted. `faults` gives, by line, why a row cannot be used whichever columns are chosen.
    """

    name: str
    columns: tuple[Column, ...]
    lines: Ints = field(repr=False)
    notes: tuple[str, ...]
    faults: Mapping[int, str]
    content: bytes = field(repr=False)

    def __post_init__(self) -> None:
        self.lines.flags.writeable = False

    @lazy
    def sha256(self) -> str:
        import hashlib

        return hashlib.sha256(self.content).hexdigest()

    def find(self, name: str) -> Column | None:
        """The column of this name; failing that, the one that differs only in letter case or spaces."""
        exact, loose = self._by_name
        return exact.get(clean(name)) or loose.get(folded(name))

    def column(self, name: str) -> Column:
        if found := self.find(name):
            return found
        names = listed([column.name for column in self.columns], 30)
        raise InputError(f"{self.name} has no column {quoted(name)}; its columns are {names}")

    def preview(self, n: int) -> list[list[str]]:
        """The cells of the first n rows, without the header."""
        return [[column.cell(row) for column in self.columns] for row in range(min(n, len(self.lines)))]

    def label(self, row: int) -> str:
        """The row's text cells."""
        return " ".join(filter(None, (column.cell(row) for column in self.text_columns)))

    def search(self, text: str) -> Bools:
        """Which rows' labels contain the text, in any letter case."""
        phrase = clean(text)
        found = self._containing(phrase)
        if " " in phrase:
            # The phrase may run from one column into the next.
            possible = np.logical_and.reduce([self._containing(word) for word in phrase.split()])
            for row in np.flatnonzero(possible & ~found).tolist():
                found[row] = folded(phrase) in folded(self.label(row))
        return found

    @lazy
    def text_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.kind == "text")

    def _containing(self, part: str) -> Bools:
        found = np.full(len(self.lines), not part)
        for column in self.text_columns:
            found |= column.cells.containing(part)
        return found

    @lazy
    def _by_name(self) -> tuple[dict[str, Column], dict[str, Column]]:
        return {c.name: c for c in self.columns}, {folded(c.name): c for c in reversed(self.columns)}
