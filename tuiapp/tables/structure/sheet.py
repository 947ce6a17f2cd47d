"""All the rows of a text file or of one sheet of a workbook, before any table is found in them."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from engine import Bools, Floats, Ints, in_parallel, lazy
from tuiapp.tables.cells.forms import EMPTY, FAULT, MISSING, NUMBER, RULE, WORD
from tuiapp.tables.cells.parsing import Parsed
from tuiapp.tables.cells.texts import NO_CELL
from tuiapp.tables.phrases import clean

# Counts of data, words, gaps (NA and the like) and rules, packed into one integer. No row has 2**15 cells.
_BITS = 15
_PLACES = {WORD: 1, MISSING: 2, FAULT: 2, RULE: 3}
_CHUNK = 2**17


class Sheet:
    """The rows that hold anything. Row i has the `widths[i]` cells from `firsts[i]` on.

    `separator` is "" for a workbook. `last_lines` is None unless a quoted cell runs over several lines.
    """

    def __init__(
        self, parsed: Parsed, widths: Ints, lines: Ints, last_lines: Ints | None, separator: str
    ) -> None:
        self.parsed, self.texts, self.separator = parsed, parsed.texts, separator
        firsts = np.cumsum(widths) - widths
        counts = _counts(parsed, firsts, widths)
        # A row seems to have no data if its numbers are among the cells that were put off.
        seem_bare = (counts % 2**_BITS == 0) & (counts > 0)
        if seem_bare.any() and parsed.finish_some(ranges(firsts[seem_bare], widths[seem_bare])):
            counts = _counts(parsed, firsts, widths)
        self.kinds = parsed.kinds
        kept = slice(None) if counts.all() else np.flatnonzero(counts)
        self.firsts, self.widths, self.lines, counts = firsts[kept], widths[kept], lines[kept], counts[kept]
        self.last_lines = self.lines if last_lines is None else last_lines[kept]
        self.data, self.words, self.gaps = (
            ((counts >> (_BITS * place)) & (2**_BITS - 1)).astype(np.int16) for place in range(3)
        )

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_aligned(self) -> bool:
        return self.separator.startswith(" ")

    def row(self, index: int) -> "Row":
        return Row(self, index)

    def rows(self, indices: Iterable[int]) -> "list[Row]":
        return [Row(self, int(index)) for index in indices]

    def cells_at(self, rows: Ints, place: int) -> Ints:
        """The cells in one place of these rows."""
        return np.where(self.widths[rows] > place, self.firsts[rows] + place, NO_CELL)

    def kinds_of(self, cells: Ints | slice) -> NDArray[np.uint8]:
        return self.kinds[self.parsed.codes[cells]]

    @lazy
    def after_blank(self) -> Bools:
        """Which rows have an empty line, or nothing at all, above them."""
        after: Bools = self.lines > np.r_[-1, self.last_lines[:-1]] + 1
        return after

    @lazy
    def is_filler(self) -> Bools:
        """Which rows are comments, rules or code fences."""
        filler: Bools = self.data + self.words + self.gaps == 0
        rows = np.flatnonzero(self.words)
        rows = rows[self.kinds_of(self.firsts[rows]) == WORD]
        codes, starts = np.frombuffer(self.texts.data, np.uint8), self.texts.starts[self.firsts[rows]]
        starts = starts + (codes[starts] == ord('"'))
        first, second = (codes.take(starts + k, mode="clip") for k in (0, 1))
        # "#12" may well label a row of data.
        marked = (first == ord("#")) & ((second == ord(" ")) | (self.data[rows] == 0))
        filler[rows] = marked | ((first == ord("/")) & (second == ord("/")))
        return filler


class Row:
    """One row, for looking at closely."""

    def __init__(self, sheet: Sheet, index: int) -> None:
        self.sheet, self.index, self.line = sheet, index, int(sheet.lines[index])
        self.first, self.width = int(sheet.firsts[index]), int(sheet.widths[index])
        #: The kind of each cell, up to the last that is not empty.
        self.kinds = sheet.kinds_of(slice(self.first, self.first + self.width)).tobytes().rstrip(b"\0")

    def kind(self, place: int) -> int:
        return self.kinds[place] if 0 <= place < len(self.kinds) else EMPTY

    def cell(self, place: int) -> str:
        return clean(self.sheet.texts.text(self.first + place)) if 0 <= place < self.width else ""

    @lazy
    def cells(self) -> list[str]:
        return [self.cell(place) for place in range(self.width)]

    @property
    def values(self) -> Floats:
        return self.sheet.parsed.values[self.first : self.first + self.width]

    @lazy
    def pattern(self) -> frozenset[int]:
        """The places that hold a number, a date or a time."""
        return frozenset(place for place, kind in enumerate(self.kinds) if kind >= NUMBER)

    @lazy
    def filled(self) -> list[int]:
        return [place for place, kind in enumerate(self.kinds) if kind != EMPTY]

    @lazy
    def text(self) -> str:
        return " ".join(self.cell(place) for place in self.filled[:20])

    @lazy
    def written(self) -> str:
        """The line as the file has it, from its first cell to its last."""
        texts = self.sheet.texts
        return texts.data[texts.starts[self.first] : texts.ends[self.first + self.width - 1]].decode(
            errors="replace"
        )

    @lazy
    def label(self) -> str:
        """The first cell that holds anything, if that is a word."""
        return self.cell(self.filled[0]) if self.kinds[self.filled[0]] == WORD else ""

    @property
    def stem(self) -> str:
        """The label without its numbering. Samples in a series, and wells, share it; settings do not."""
        return re.sub(r"^[a-p](?=\d|$)|[\d\W_]+", "", self.label.lower()) if self.label else ""

    @property
    def is_lone(self) -> bool:
        return len(self.filled) == 1

    @property
    def is_filler(self) -> bool:
        return bool(self.sheet.is_filler[self.index])

    @property
    def after_blank(self) -> bool:
        return bool(self.sheet.after_blank[self.index])


def ranges(firsts: Ints, widths: Ints) -> Ints:
    """So many whole numbers from each first one on, such as the cells of some rows."""
    cells: Ints = np.repeat(firsts - np.cumsum(widths) + widths, widths) + np.arange(widths.sum())
    return cells


def _counts(parsed: Parsed, firsts: Ints, widths: Ints) -> Ints:
    weights = np.array(
        [0 if kind == EMPTY else 1 << _BITS * _PLACES.get(kind, 0) for kind in parsed.kinds.tolist()]
    )
    counts = np.zeros(len(firsts), dtype=np.int64)

    def count(rows: slice) -> None:
        start, stop = firsts[rows][0], firsts[rows][-1] + widths[rows][-1]
        # One cell more than the rows have, so that a last row without cells has somewhere to begin.
        packed = weights.take(parsed.codes[start : stop + 1])
        packed[-1] = 0
        counts[rows] = np.where(widths[rows] > 0, np.add.reduceat(packed, firsts[rows] - start), 0)

    step = max(_CHUNK * len(firsts) // len(parsed.codes), 1)
    in_parallel(count, [slice(start, start + step) for start in range(0, len(firsts), step)])
    return counts
