"""The cells of a table, column by column."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from engine import Ints, Notice, counted
from tuiapp.tables import limits
from tuiapp.tables.cells.forms import EMPTY
from tuiapp.tables.cells.parsing import Parsed
from tuiapp.tables.cells.texts import NO_CELL, Cells
from tuiapp.tables.phrases import listed, on_lines, quoted
from tuiapp.tables.structure.aligned import placed, timestamps
from tuiapp.tables.structure.blocks import FEW_ROWS, Block
from tuiapp.tables.structure.footers import without_footer
from tuiapp.tables.structure.headers import padded
from tuiapp.tables.structure.sheet import Sheet, ranges

_UNNAMED = re.compile(r"(Unnamed: \d+)?")


class RawColumn(NamedTuple):
    """A column before its cells are given one meaning. `separator` is that of the file it is from."""

    name: str
    unit: str
    cells: Cells
    parsed: Parsed
    separator: str
    #: It has no name in the file and comes first, as row numbers do; or it is a plate's row or column.
    may_be_index: bool = False
    #: Its cells, if they are evenly spaced, so that its values need not be copied.
    every: slice | None = None
    #: The header has no name for it, though it has for others.
    is_unnamed: bool = False


@dataclass(eq=False)
class Body:
    columns: list[RawColumn]
    lines: Ints
    #: By line, why a row's cells cannot be trusted to be whole and in the right columns.
    faults: dict[int, str] = field(default_factory=dict)
    notes: list[Notice] = field(default_factory=list)
    wells: tuple[str, ...] = ()

    def name_columns(self) -> None:
        """Number the columns that have no name, and those that repeat one."""
        names = [column.name or f"col{place}" for place, column in enumerate(self.columns, 1)]
        taken, copies, renamed = set(names), dict.fromkeys(names, 0), []
        for place, name in enumerate(names):
            copies[name] += 1
            if copies[name] > 1:
                while f"{name}_{copies[name]}" in taken:
                    copies[name] += 1
                names[place] = f"{name}_{copies[name]}"
                renamed.append(names[place])
        self.columns = [column._replace(name=name) for column, name in zip(self.columns, names, strict=True)]
        if renamed:
            self.notes.append(Notice(f"Repeated column names are numbered: {listed(renamed)}.", "header"))


def body_of(block: Block, most: int | None = None) -> Body:
    """The block's cells, or those of its first few rows."""
    sheet, head = block.sheet, block.head
    rows, notes = _rows(block, most)
    width = max(len(head.names), head.width)
    if not sheet.separator:
        width = max(width, int(sheet.widths[rows].max(initial=0)))
    locate, odd = _locator(block, rows, width)
    names = ["" if _UNNAMED.fullmatch(name) else name for name in padded(head.names, width)]
    units, every = padded(head.units, width), _spacing(sheet, rows, width)
    columns: dict[int, RawColumn] = {}
    for place, name in enumerate(names):
        if name or (sheet.parsed.codes[locate(place)] != EMPTY).any():
            limits.check_shape(len(rows), len(columns) + 1)
            columns[place] = RawColumn(
                name=name,
                unit=units[place],
                cells=Cells(sheet.texts, partial(locate, place)),
                parsed=sheet.parsed,
                separator=sheet.separator,
                may_be_index=not columns and not name and any(names),
                every=every and slice(every.start + place, every.stop, width),
                is_unnamed=not name and any(names),
            )
    if (at := head.timestamp) is not None and {at, at + 1} <= columns.keys():
        parsed = timestamps(sheet, locate(at), locate(at + 1))
        cells = Cells(parsed.texts, partial(np.arange, len(rows)))
        columns[at] = columns[at]._replace(cells=cells, parsed=parsed, every=None)
        del columns[at + 1]
    faults = {
        line: f"the row has {counted(count, 'cell')}, not {width}"
        for line, count in zip(sheet.lines[odd].tolist(), sheet.widths[odd].tolist(), strict=True)
    }
    if len(rows) and _is_cut_short(sheet, int(rows[-1]), head.width):
        faults[int(sheet.lines[rows[-1]])] = "the line is cut short"
    if not head.names:
        notes.insert(0, Notice("There is no header, so the columns are named by position.", "header"))
    return Body(list(columns.values()), sheet.lines[rows], faults, [*head.notes, *notes])


def _rows(block: Block, most: int | None) -> tuple[Ints, list[Notice]]:
    """The rows of data, and notes on the lines between them."""
    sheet = block.sheet
    spans = [span[:most] for span in block.spans[:most]]
    rows = np.concatenate([np.arange(span.start, span.stop) for span in spans])[:most]
    skipped = sheet.is_filler[rows]
    skipped[:FEW_ROWS] |= np.isin(rows[:FEW_ROWS], [row.index for row in block.subtitles])
    rows = rows[~skipped] if skipped.any() else rows
    if most is not None or not len(rows):
        return rows, []
    rows, notes = without_footer(sheet, rows)
    if spanning := sheet.lines[rows[sheet.last_lines[rows] > sheet.lines[rows]]].tolist():
        notes.append(Notice(f"A quoted cell runs over several lines, from {on_lines(spanning)}.", "skipped"))
    if lines := _lines_between(block, rows):
        remarks = [row for row in (*block.subtitles, *sheet.rows(block.remarks[:20])) if not row.is_filler]
        what = "blank or a comment"
        if block.has_page_breaks:
            what = "a page break, where the header is repeated"
        elif remarks:
            what = f"blank, or a remark such as {quoted(remarks[0].text)}"
        notes.insert(0, Notice(f"Skipped {on_lines(lines)}: {what}.", "skipped"))
    return rows, notes


def _lines_between(block: Block, rows: Ints) -> list[int]:
    """The lines from the header to the last row that are in no row."""
    sheet, head = block.sheet, block.head
    stops = sheet.lines[rows]
    first = sheet.last_lines[head.start - 1] + 1 if head.top < head.start else stops[0]
    sizes = stops - np.r_[first, sheet.last_lines[rows[:-1]] + 1]
    gaps = np.flatnonzero(sizes)
    lines: list[int] = ranges(stops[gaps] - sizes[gaps], sizes[gaps]).tolist()
    return lines


def _spacing(sheet: Sheet, rows: Ints, width: int) -> slice | None:
    """All the cells of these rows, if every row is full and follows the one before."""
    if not len(rows) or not (sheet.widths[rows] == width).all():
        return None
    start, stop = int(sheet.firsts[rows[0]]), int(sheet.firsts[rows[-1]]) + width
    return slice(start, stop) if stop - start == len(rows) * width else None


def _locator(block: Block, rows: Ints, width: int) -> tuple[Callable[[int], Ints], Ints]:
    """A function from a place to its cells, and the rows whose cells may be in the wrong places."""
    sheet, widths = block.sheet, block.sheet.widths[rows]
    short = np.flatnonzero(widths < width)
    odd, moved, cells = rows[widths > width], short[:0], np.empty((0, width), dtype=np.intp)
    if sheet.is_aligned:
        placeable, cells = placed(sheet, block.head, rows[short], rows[widths == width], width)
        odd, moved = np.sort(np.r_[odd, rows[short[~placeable]]]), short[placeable]
    elif len(odd):
        # A stray separator shifts the cells after it, unless all that follows the names is empty.
        named = max((place + 1 for place, name in enumerate(block.head.names) if name), default=width)
        bounds = np.column_stack([sheet.firsts[odd] + named, sheet.firsts[odd] + sheet.widths[odd]]).ravel()
        odd = odd[np.maximum.reduceat(sheet.parsed.codes, bounds)[::2] != EMPTY]
    short_widths = widths[short]

    def locate(place: int) -> Ints:
        index = sheet.firsts[rows] + place
        index[short[short_widths <= place]] = NO_CELL
        index[moved] = cells[:, place]
        return index

    return locate, odd


def _is_cut_short(sheet: Sheet, row: int, width: int) -> bool:
    """Whether the text after a file's last line end is only the start of a row."""
    data = sheet.texts.data
    if not sheet.separator or row < len(sheet) - 1 or not data[data.rfind(b"\n") + 1 :].strip():
        return False
    last = sheet.texts.written(int(sheet.firsts[row] + sheet.widths[row] - 1))
    return bool(sheet.widths[row] < width) or (last.startswith('"') and last.count('"') % 2 == 1)
