"""One of a file's tables as named columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from engine import Bools, Floats, InputError, Ints, lazy
from tuiapp.tables.cells.dates import show_date, show_time
from tuiapp.tables.cells.texts import Cells, Kind, Quoted
from tuiapp.tables.fingerprints import Fingerprints
from tuiapp.tables.numerals import is_blank
from tuiapp.tables.options import Listing
from tuiapp.tables.phrases import clean, folded, listed, quoted
from tuiapp.tables.wells import are_wells, names_positions, well_name


@dataclass(frozen=True, eq=False)
class Column:
    """One column. `values` is NaN where a cell is unusable; dates are in days and times in hours."""

    name: str
    unit: str
    kind: Kind
    values: Floats = field(repr=False)
    cells: Cells = field(repr=False)
    #: The refusal to raise if the column is used.
    ambiguity: InputError | None = None
    #: Row numbers, or a plate's rows and columns, which are no measurement.
    is_index: bool = False
    #: Each cell's value taken alone, where the rows around it change that, as after midnight.
    as_written: Floats | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    def cell(self, row: int) -> str:
        return clean(self.cells[row])

    def show(self, value: float) -> str:
        """A value on this column's scale, written as a date, a time or a number."""
        if self.kind == "date":
            return show_date(value)
        return show_time(value) if self.kind == "time" else f"{value:.6g}"

    def numbers(self) -> Floats:
        """The values, or a refusal if they are text or still in question."""
        if self.ambiguity:
            raise self.ambiguity
        if self.kind == "text":
            message = f"{self.name} must hold numbers, not text such as {quoted(self.labels()[0])}"
            raise InputError(message, "column-values", column=self.name)
        return self.values

    def labels(self) -> tuple[str, ...]:
        """The different texts, or a refusal if there are none."""
        if not self.levels[0]:
            raise InputError(f"the column {self.name} has no values", "column-values", column=self.name)
        return self.levels[0]

    def take(self, rows: Ints) -> "Column":
        return replace(self, values=self.values[rows], cells=self.cells.take(rows), as_written=None)

    @lazy
    def blank(self) -> Bools:
        """Which cells are empty or say NA."""
        unusable = np.flatnonzero(np.isnan(self.values))
        texts, codes = self.cells.distinct(unusable)
        blank = np.zeros(len(self.values), dtype=np.bool_)
        blank[unusable] = np.array([is_blank(text) for text in texts], dtype=np.bool_)[codes]
        return blank

    @lazy
    def empty(self) -> Bools:
        """Which cells hold nothing at all."""
        rows = np.flatnonzero(self.blank)
        texts, codes = self.cells.distinct(rows)
        empty = self.blank.copy()
        empty[rows] = np.array([not text.strip() for text in texts], dtype=np.bool_)[codes]
        return empty

    @lazy
    def levels(self) -> tuple[tuple[str, ...], Ints]:
        """The different texts by first appearance, and each row's index among them, -1 if it has none."""
        texts, codes = self.cells.all_distinct
        seen: dict[str, int] = {}
        merged = [seen.setdefault(clean(text), len(seen)) if self._is_label(text) else -1 for text in texts]
        return tuple(seen), np.array(merged, dtype=np.intp)[codes]

    def _is_label(self, text: str) -> bool:
        # "None" names a real level, such as no treatment, and so does an "NA" that someone has quoted.
        is_quoted = self.kind == "text" and isinstance(text, Quoted) and text.strip() == "NA"
        return is_quoted or not is_blank(text) or folded(text) == "none" or text.strip() == "Na"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length."""

    name: str
    columns: tuple[Column, ...]
    #: The file line or sheet row of each row, from 1. They ascend, and the wells of a plate share them.
    lines: Ints = field(repr=False)
    #: Everything that was skipped or reinterpreted.
    notes: tuple[str, ...]
    #: By line, why a row cannot be used whichever columns are chosen.
    faults: Mapping[int, str]
    content: bytes = field(repr=False)
    #: Every table of the file, and the number of this one.
    listings: tuple[Listing, ...] = ()
    number: int = 1
    #: The legacy encoding that the text was taken to be in, if the user named none.
    assumed_encoding: str | None = None
    #: For a plate, each row's well.
    wells: tuple[str, ...] = ()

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
        names = tuple(column.name for column in self.columns)
        others = self.listings if len(self.listings) > 1 else ()
        where = f"table {self.number} of {self.name}" if others else self.name
        message = f"{where} has no column {quoted(name)}; its columns are {listed(names, 30)}"
        raise InputError(
            message, "no-column", name=name, columns=names, encoding=self.assumed_encoding, tables=others
        )

    def label(self, row: int) -> str:
        """The row's text cells."""
        return " ".join(filter(None, (column.cell(row) for column in self.text_columns)))

    def part(self, row: int) -> str:
        """What tells the row from others on its line: its well, if it is one."""
        return self.wells[row] if self.wells else ""

    def rows_at(self, line: int, part: str = "") -> list[int]:
        """The rows on a line. A part that names a well, alone or before a slash, picks that one."""
        rows = range(*np.searchsorted(self.lines, [line, line + 1]).tolist())
        if self.wells and (well := well_name(part.partition("/")[0])):
            return [row for row in rows if self.wells[row] == well]
        return list(rows)

    def well_lines(self, well: str) -> list[int]:
        """The line of a plate's well, or those that have it in a column of wells."""
        if not (name := well_name(well)):
            return []
        if self.wells:
            return [int(self.lines[self.wells.index(name)])] if name in self.wells else []
        columns = [column for column in self.text_columns if names_positions(column.name)]
        found = np.zeros(len(self.lines), dtype=np.bool_)
        for column in columns or [column for column in self.text_columns if are_wells(column.levels[0])]:
            labels, codes = column.levels
            found |= np.isin(codes, [code for code, label in enumerate(labels) if well_name(label) == name])
        return [int(line) for line in self.lines[found]]

    def fingerprint(self, row: int) -> str:
        """A short hash of the row, which does not depend on other rows or on the choice of columns."""
        return self._fingerprints.of(row)

    def find_rows(self, fingerprint: str, copies: int = 1) -> list[int]:
        """The rows with this fingerprint. If there are fewer than `copies`, also those that gained cells."""
        return self._fingerprints.find(fingerprint, copies)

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
        """The columns that label a row."""
        return tuple(column for column in self.columns if column.kind == "text" and not column.is_index)

    def _containing(self, part: str) -> Bools:
        found = np.full(len(self.lines), not part)
        for column in self.text_columns:
            found |= column.cells.containing(part)
        return found

    @lazy
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints([column for column in self.columns if not column.is_index], len(self.lines))

    @lazy
    def _by_name(self) -> tuple[dict[str, Column], dict[str, Column]]:
        return {c.name: c for c in self.columns}, {folded(c.name): c for c in reversed(self.columns)}
