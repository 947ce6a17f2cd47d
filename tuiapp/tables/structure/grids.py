"""Finding plate grids: rows under a header that counts 1, 2, 3 and on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine import Ints
from tuiapp.tables.cells.forms import EMPTY, NUMBER
from tuiapp.tables.cells.texts import NO_CELL
from tuiapp.tables.structure.aligned import spans
from tuiapp.tables.structure.sheet import Row, Sheet, ranges
from tuiapp.tables.structure.titles import title_of
from tuiapp.tables.wells import LETTERS

#: The number of rows of a plate with so many columns.
_HEIGHTS = {12: 8, 24: 16}
# Part of a plate is recognised from so many columns on.
_FEWEST_COLUMNS = 3
# In a longer sheet, only rows that follow a break are tried as headers.
_FEW_ROWS = 1000
# No instrument writes more values for a well, each on its own row.
_MOST_LAYERS = 12
_NO_NAME = re.compile(r"\W*|(?:rows?|wells?|col(?:umn)?s?|plate|\W)+|temp.*", re.IGNORECASE)


@dataclass(eq=False)
class Grid:
    """One value for each well: its cell in the sheet, and the line of each of the plate's rows."""

    cells: Ints
    name: str = ""
    lines: dict[int, int] = field(default_factory=dict)
    #: The cells that follow its rows.
    endings: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Header:
    """The numbers above a grid: `count` of them from the place `offset` of a row."""

    row: Row
    offset: int
    count: int
    #: Where the numbers begin for the first of several grids side by side.
    margin: int
    is_alone: bool
    #: The row of the next header, or the end of the sheet.
    limit: int

    def grids(self) -> tuple[list[Grid], int]:
        """The grids below, and the row after them."""
        below = self.row.sheet.rows(range(self.row.index + 1, self.limit)[:2])
        first = next((row for row in below if not row.is_filler), None)
        is_lettered = first is not None and self._letter(first) in set(
            LETTERS[: 1 if first.is_lone else None]
        )
        return self._lettered() if is_lettered else self._unlettered()

    def title(self, above: Sequence[Row]) -> str:
        """The line above; or the cell above, for grids side by side; or the word in the corner."""
        corner = self.row.cell(self.offset - 1)
        if _NO_NAME.fullmatch(corner):
            corner = ""
        if not self.is_alone:
            over = [at for at in above[-1].filled if -1 <= at - self.offset < self.count] if above else []
            return above[-1].cell(over[0]) if len(over) == 1 else corner or title_of(above)
        if above and above[-1].is_lone and not self.row.after_blank:
            return title_of(above) or corner
        return corner or title_of(above)

    def _letter(self, row: Row) -> str:
        """A row's letter, which stands before its grid or before the first of several."""
        places = [0] if row.sheet.is_aligned else [self.offset - 1, self.margin - 1]
        texts = (row.cell(place).upper() for place in places)
        return next((text for text in texts if len(text) == 1 and "A" <= text <= "Z"), "")

    def _lettered(self) -> tuple[list[Grid], int]:
        """The grid of the lettered rows, then one for each unlettered row that continues them."""
        sheet, nothing = self.row.sheet, (list[Grid](), self.row.index)
        layers: dict[int, Grid] = {}
        place, line, stop = -1, 0, self.row.index + 1
        for row in map(sheet.row, range(self.row.index + 1, self.limit)):
            if row.is_filler:
                continue
            letter = self._letter(row)
            is_next = letter == LETTERS[place + 1 : place + 2] and place + 1 != _HEIGHTS.get(self.count)
            if (
                place >= 0
                and not is_next
                and (row.is_lone or ((row.after_blank or letter > "P") and not row.pattern))
            ):
                # A title or a header, such as "x, y".
                letter = ""
            if letter:
                if LETTERS.find(letter) <= place:
                    return nothing
                place, line = LETTERS.index(letter), row.line
            elif not self._continues(row, row.line - line in layers or (place == 0 and not row.after_blank)):
                break
            found = self._cells(row, is_lettered=bool(letter))
            if found is None:
                return nothing
            grid = layers.setdefault(row.line - line, Grid(np.full((len(LETTERS), max(_HEIGHTS)), NO_CELL)))
            grid.cells[place, : self.count], grid.lines[place] = found[0], row.line
            if found[1] or (sheet.kinds_of(found[0]) != EMPTY).any():
                grid.endings.add(found[1])
            stop = row.index + 1
        is_part = self.row.cell(self.offset - 1) in ("", "<>") and len(layers[0].lines) > 1
        if self.count not in _HEIGHTS and not is_part:
            return nothing
        width = min(width for width, height in _HEIGHTS.items() if self.count <= width and place < height)
        for grid in layers.values():
            grid.cells = grid.cells[: _HEIGHTS[width], :width]
            grid.name = next(iter(grid.endings)) if len(grid.endings) == 1 else ""
        return [layers[layer] for layer in sorted(layers)], stop

    def _continues(self, row: Row, is_expected: bool) -> bool:
        """Whether a row without a letter holds further values for the wells of the lettered row above."""
        if row.sheet.is_aligned:
            is_indented = bool(spans(row.sheet, np.array([row.index]))[2][0] > 1)
        else:
            is_indented = row.filled[0] >= self.margin
        later = row.sheet.rows(range(row.index + 1, self.limit)[:_MOST_LAYERS])
        return is_indented and (is_expected or (not row.after_blank and any(map(self._letter, later))))

    def _unlettered(self) -> tuple[list[Grid], int]:
        """Grids without letters, one after another. The first row of each may begin with its time."""
        sheet, index, grids = self.row.sheet, self.row.index + 1, list[Grid]()
        if self.count not in _HEIGHTS or sheet.is_aligned:
            return grids, index
        height = _HEIGHTS[self.count]
        while index < self.limit:
            first = sheet.row(index)
            has_lead = min(first.pattern, default=self.margin) < self.margin
            # Only a time, or all of its rows, show where a later grid begins.
            top = first.line if has_lead or grids else self.row.line + 1
            rows = [row for row in sheet.rows(range(index, self.limit)[:height]) if row.line < top + height]
            if not first.pattern or not self._is_grid(rows, may_be_short=has_lead or not grids):
                break
            grid = Grid(np.full((height, self.count), NO_CELL), first.cell(0) if has_lead else "")
            for row in rows:
                grid.cells[row.line - top], grid.lines[row.line - top] = self._in_places(row), row.line
            grids.append(grid)
            index += len(rows)
        if len(grids) == 1:
            grids[0].name = ""
        return grids, index

    def _is_grid(self, rows: Sequence[Row], may_be_short: bool) -> bool:
        """Unlike a table's rows, a grid's have nothing before them, and are no more than a plate has."""
        if not rows or any(row.filled[0] < self.margin for row in rows[1:]):
            return False
        if len(rows) < _HEIGHTS[self.count] and not (may_be_short and self.margin > 0):
            return False
        if rows[-1].index + 1 == self.limit:
            return len(rows) > 1
        after = self.row.sheet.row(rows[-1].index + 1)
        begins_another = len(rows) > 1 and min(after.pattern, default=self.margin) < self.margin
        return after.after_blank or not after.pattern or begins_another

    def _in_places(self, row: Row) -> Ints:
        places = self.offset + np.arange(self.count)
        return np.where(places < row.width, row.first + places, NO_CELL)

    def _cells(self, row: Row, is_lettered: bool) -> tuple[Ints, str] | None:
        """A row's cells under the numbers, and the label after them. None if they cannot be placed."""
        if not row.sheet.is_aligned:
            return self._in_places(row), row.cell(self.offset + self.count)
        skip = 1 if is_lettered else 0
        if row.width - skip in (self.count, self.count + 1):
            return row.first + skip + np.arange(self.count), row.cell(skip + self.count)
        _, own, left, right = (part[skip:] for part in spans(row.sheet, np.array([row.index])))
        numbers = slice(self.offset, self.offset + self.count)
        _, _, lefts, rights = (part[numbers] for part in spans(row.sheet, np.array([self.row.index])))
        distances = np.minimum(np.abs(left[:, None] - lefts), np.abs(right[:, None] - rights))
        within = left <= rights[-1] + 1
        places = distances.argmin(axis=1)[within]
        if (np.diff(places) <= 0).any() or np.diff(rights).min() <= len("10 "):
            return None
        cells = np.full(self.count, NO_CELL)
        cells[places] = own[within]
        return cells, "" if within.all() else row.cell(row.width - 1)


def find_headers(sheet: Sheet) -> list[Header]:
    counts: dict[int, list[tuple[int, int]]] = {}
    for cell in _ones(sheet).tolist():
        index = int(np.searchsorted(sheet.firsts, cell, "right")) - 1
        rest = sheet.parsed.values[cell : sheet.firsts[index] + sheet.widths[index]]
        count = int(np.append(rest != np.arange(1, len(rest) + 1), True).argmax())
        if _FEWEST_COLUMNS <= count <= max(_HEIGHTS):
            counts.setdefault(index, []).append((cell - int(sheet.firsts[index]), count))
    rows = [row for row in sheet.rows(counts) if _only_counts(row, counts[row.index])]
    limits = [*(row.index for row in rows[1:]), len(sheet)]
    return [
        Header(row, offset, count, counts[row.index][0][0], len(counts[row.index]) == 1, limit)
        for row, limit in zip(rows, limits, strict=False)
        for offset, count in counts[row.index]
    ]


def _only_counts(row: Row, counts: Sequence[tuple[int, int]]) -> bool:
    """Whether the row has no other numbers, except perhaps a wavelength in a whole plate's corner."""
    others = len(row.pattern) - sum(count for _, count in counts)
    offset, count = counts[0]
    if row.cell(offset - 1) in set(LETTERS):
        # A row of a layout that numbers its samples.
        return False
    return others == 0 or (others == 1 and row.kind(offset - 1) >= NUMBER and count in _HEIGHTS)


def _ones(sheet: Sheet) -> Ints:
    """The cells that begin a count."""
    rows = np.flatnonzero(sheet.data[:-1] >= _FEWEST_COLUMNS)
    if len(rows) > _FEW_ROWS:
        above = np.maximum(rows - 1, 0)
        differs = (sheet.words[above] != sheet.words[rows]) | (sheet.data[above] < _FEWEST_COLUMNS)
        rows = rows[sheet.after_blank[rows] | differs]
    cells = ranges(sheet.firsts[rows], sheet.widths[rows])
    for number in range(_FEWEST_COLUMNS):
        cells = cells[sheet.parsed.values.take(cells + number, mode="clip") == number + 1]
    return cells
