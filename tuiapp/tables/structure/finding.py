"""The tables of a sheet, and the one that is meant."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from engine import InputError, Notice, lazy
from tuiapp.tables.cells.forms import NUMBER
from tuiapp.tables.options import NO_ROLES, Ambiguous, Choice, Listing
from tuiapp.tables.phrases import clean, folded, listed, on_lines, quoted
from tuiapp.tables.selection.terms import names_in
from tuiapp.tables.structure.blocks import FEW_ROWS, Block
from tuiapp.tables.structure.bodies import Body, body_of
from tuiapp.tables.structure.headers import Head, read_head
from tuiapp.tables.structure.plates import Plate, find_plates, plate_body
from tuiapp.tables.structure.segmenting import find_blocks
from tuiapp.tables.structure.settings import holds_results
from tuiapp.tables.structure.sheet import Sheet
from tuiapp.tables.structure.titles import title_of
from tuiapp.tables.weights import RULES

_PREVIEWED_ROWS, _PREVIEWED_COLUMNS, _SAMPLED_ROWS = 6, 40, 200
# Half a plate.
_LONG_LIST = 48


@dataclass(eq=False)
class Found:
    """A table that has not been read in full."""

    title: str
    #: Every line above it, or every grid's name, in which part of a title is looked for last.
    context: str
    first_line: int
    last_line: int
    #: Comments and totals among the rows are counted.
    most_rows: int
    holds_results: bool
    #: Gives its cells, or those of its first so many rows.
    read: Callable[[int | None], Body]
    fault: InputError | None = None

    @lazy
    def sample(self) -> Body:
        body = self.read(_SAMPLED_ROWS)
        body.name_columns()
        return body

    @property
    def rows(self) -> int:
        return self.most_rows if self.most_rows > _SAMPLED_ROWS else len(self.sample.lines)

    @lazy
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.sample.columns)

    @lazy
    def could_be_the_data(self) -> bool:
        """Whether it is a plate, a long list of readings, or two columns of data that are no results."""
        needed = 1 if self.sample.wells or self.rows >= _LONG_LIST else 2
        return self.rows >= FEW_ROWS and sum(self.build) >= needed and not self.holds_results

    @lazy
    def build(self) -> tuple[bool, ...]:
        """Which of its columns have data."""
        columns = [column for column in self.sample.columns if not column.may_be_index][:_PREVIEWED_COLUMNS]
        kinds = (column.parsed.kinds[column.parsed.codes[column.cells.index]] for column in columns)
        return tuple(bool((kind >= NUMBER).any()) for kind in kinds)

    def has(self, name: str) -> bool:
        """Whether a column, or every name of an expression, is here."""
        own = set(map(folded, self.names))
        return folded(name) in own or (
            bool(parts := names_in(name)) and all(folded(part) in own for part in parts)
        )

    def listing(self, number: int) -> Listing:
        columns, rows = (
            self.sample.columns[:_PREVIEWED_COLUMNS],
            range(min(_PREVIEWED_ROWS, len(self.sample.lines))),
        )
        preview = tuple(tuple(clean(column.cells[row]) for column in columns) for row in rows)
        return Listing(number, self.title, self.names, self.first_line, self.last_line, self.rows, preview)


def find_tables(sheet: Sheet, header_line: int | None = None) -> list[Found]:
    """The tables in order. With a `header_line`, the one under it; with 0, all, with no row as a header."""
    if header_line:
        return [_under(sheet, header_line)]
    plates = find_plates(sheet)
    taken = sorted((rows.start, rows.stop) for plate in plates for rows in plate.rows)
    tables, settings = list[Block](), list[Block]()
    for (_, start), (stop, _) in pairwise([(0, 0), *taken, (len(sheet), 0)]):
        if start < stop:
            more_tables, more_settings = find_blocks(sheet, range(start, stop))
            tables += more_tables
            settings += more_settings
    if header_line == 0:
        tables, settings = (list(map(_without_header, blocks)) for blocks in (tables, settings))
    found = [*map(_of_block, tables), *(_of_plate(sheet, plate) for plate in plates)]
    if settings and not any(table.could_be_the_data for table in found):
        # Labelled rows without a header look like settings, but here nothing else is data.
        largest = _of_block(max(settings, key=lambda block: block.count * len(block.head.usual)))
        if not found or largest.could_be_the_data:
            found.append(largest)
    return sorted(found or map(_of_block, _without_data(sheet)), key=lambda table: table.first_line)


def with_columns(tables: Sequence[Found], choice: Choice) -> list[Found]:
    """The tables that have every column that is named."""
    names = [choice.y, *choice.more_y, *choice.x, choice.by, choice.sample, choice.dilution]
    if folded(choice.weights or "") not in RULES:
        names.append(choice.weights)
    if folded(choice.role or "") != NO_ROLES:
        names.append(choice.role)
    return [table for table in tables if all(map(table.has, filter(None, names)))]


def pick(tables: Sequence[Found], wanted: str | None, choice: Choice, name: str) -> Found:
    """The table that is named, else the only one with the named columns, else the one with the data."""
    if wanted is not None:
        candidates = _titled(tables, wanted)
        if not candidates:
            raise _refusal(tables, f"{name} has no table {quoted(wanted)}", "no-such-table")
    else:
        candidates = list(tables)
    if len(candidates) > 1:
        candidates = with_columns(candidates, choice) or candidates
    if len(candidates) > 1 and wanted is None:
        likely = [table for table in candidates if table.could_be_the_data]
        # However short, a table of the same build may be more of the same data.
        builds = {table.build for table in likely if not table.sample.wells}
        alike = [table for table in candidates if table.build in builds and not table.holds_results]
        candidates = [table for table in candidates if table in likely or table in alike] or candidates
    if len(candidates) == 1:
        return candidates[0]
    numbers = listed([tables.index(table) + 1 for table in candidates])
    cause = (
        f"tables {numbers} could each be meant"
        if with_columns(candidates, choice)
        else "none has all the columns that are named"
    )
    raise _refusal(tables, f"{name} holds {len(tables)} tables, and {cause}", "several-tables")


def listings(tables: Sequence[Found]) -> tuple[Listing, ...]:
    return tuple(table.listing(number) for number, table in enumerate(tables, 1))


def notes_on(sheet: Sheet, tables: Sequence[Found], table: Found) -> list[Notice]:
    """What of the sheet is not read."""
    if len(tables) > 1:
        title = f", {quoted(table.title)}" if table.title else ""
        lines = on_lines(range(table.first_line, table.last_line + 1))
        return [Notice(f"Read table {tables.index(table) + 1} of {len(tables)}{title}, on {lines}.", "table")]
    notes = []
    first, last = np.searchsorted(sheet.lines, [table.first_line, table.last_line + 1]).tolist()
    for where, rows in (("above", range(first)), ("below", range(last, len(sheet)))):
        if rows:
            lines = on_lines(sheet.lines[rows.start : rows.stop].tolist())
            notes.append(
                Notice(f"Skipped {lines} {where} the table: {quoted(sheet.row(rows[0]).text)}.", "skipped")
            )
    return notes


def _titled(tables: Sequence[Found], wanted: str) -> list[Found]:
    text = folded(wanted)
    if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(tables):
        return [tables[int(text) - 1]]
    tests: list[Callable[[Found], bool]] = [lambda table: text.strip("[]") == folded(table.title)]
    # A number past the last table is a mistake, unless it is a whole title, such as a wavelength.
    if not (text.isdecimal() and len(text) < 3):
        tests += lambda table: text in folded(table.title), lambda table: text in folded(table.context)
    return next((found for test in tests if (found := list(filter(test, tables)))), [])


def _refusal(tables: Sequence[Found], message: str, kind: str) -> Ambiguous:
    choices = tuple(str(number) for number in range(1, len(tables) + 1))
    return Ambiguous(message, "table", choices, kind, tables=listings(tables))


def _of_block(block: Block) -> Found:
    sheet, lead = block.sheet, block.lead_rows
    return Found(
        title=title_of(block.subtitles) or title_of(lead),
        context="\n".join(row.text for row in lead),
        first_line=int(sheet.lines[block.head.top]),
        last_line=int(sheet.last_lines[block.stop - 1]),
        most_rows=block.count,
        holds_results=holds_results(block),
        read=partial(body_of, block),
        fault=block.head.fault,
    )


def _of_plate(sheet: Sheet, plate: Plate) -> Found:
    return Found(
        title=", ".join(dict.fromkeys(filter(None, plate.titles))) or "plate",
        context="\n".join(["plate", *(grid.name for grid in plate.grids)]),
        first_line=int(sheet.lines[plate.rows[0].start]),
        last_line=int(sheet.lines[plate.rows[-1].stop - 1]),
        most_rows=0,
        holds_results=False,
        read=lambda most: plate_body(sheet, plate),
    )


def _under(sheet: Sheet, line: int) -> Found:
    header = int(np.searchsorted(sheet.lines, line))
    if header == len(sheet) or sheet.lines[header] != line:
        raise InputError(f"line {line} is empty, so it cannot be the header", "header", line=line)
    tables, _ = find_blocks(sheet, range(header, len(sheet)), header)
    if not tables:
        raise InputError(f"there is no data below line {line}", "header", line=line)
    return _of_block(tables[0])


def _without_header(block: Block) -> Block:
    sheet, head = block.sheet, block.head
    start = head.top if sheet.data[head.top] else head.start
    block.head = Head(start, start, head.solid, head.usual, head.width, timestamp=head.timestamp)
    block.spans[0] = range(start, block.spans[0].stop)
    return block


def _without_data(sheet: Sheet) -> list[Block]:
    """A table that is all text begins at the first row of the commonest width."""
    rows = np.flatnonzero(~sheet.is_filler)
    if not len(rows):
        return []
    header = int(rows[np.argmax(sheet.widths[rows] == np.bincount(sheet.widths[rows]).argmax())])
    if header == len(sheet) - 1:
        return []
    run = range(header + 1, len(sheet))
    head = read_head(sheet, header, run, header)
    return [Block(sheet, head, range(header), [range(head.start, run.stop)])]
