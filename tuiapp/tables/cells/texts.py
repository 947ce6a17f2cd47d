"""Cells as places in a file's bytes. A string is made of one only when it is asked for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from engine import Bools, Ints, lazy
from tuiapp.tables.phrases import folded

Kind = Literal["number", "date", "time", "text"]
Offsets = NDArray[np.uint32]

#: The index of an empty cell, which stands for those that a short row lacks.
NO_CELL = -1
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"?(.*)', re.DOTALL)


class Quoted(str):
    """The text of a cell that was in quotes."""


def unquoted(written: str) -> str:
    if match := _QUOTED.match(written):
        return Quoted(match[1].replace('""', '"') + match[2])
    return written


def in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


class Source(Protocol):
    def text(self, cell: int) -> str: ...

    def distinct(self, cells: Ints) -> tuple[list[str], Ints]:
        """The different texts of these cells by first appearance, and each cell's index among them."""

    def are_merged(self, cells: Ints) -> Bools:
        """Which cells are a workbook's merged cells, below the one that holds their value."""


@dataclass(frozen=True, eq=False, repr=False)
class Texts:
    """Cells as spans of UTF-8, quotes included. The last one is empty: see `NO_CELL`."""

    data: bytes
    starts: Offsets
    ends: Offsets
    merged: Sequence[int] = ()

    @classmethod
    def of(cls, written: Sequence[str], merged: Sequence[int] = ()) -> Self:
        encoded = [*(text.encode(errors="replace") for text in written), b""]
        lengths = np.fromiter(map(len, encoded), np.uint32, len(encoded))
        ends = np.cumsum(lengths, dtype=np.uint32)
        return cls(b"".join(encoded), ends - lengths, ends, merged)

    def written(self, cell: int) -> str:
        return self.data[self.starts[cell] : self.ends[cell]].decode(errors="replace")

    def text(self, cell: int) -> str:
        return unquoted(self.written(cell))

    def distinct(self, cells: Ints) -> tuple[list[str], Ints]:
        spans = map(slice, self.starts[cells].tolist(), self.ends[cells].tolist())
        found, codes = first_appearances(list(map(self.data.__getitem__, spans)))
        return [unquoted(written.decode(errors="replace")) for written in found], codes

    def are_merged(self, cells: Ints) -> Bools:
        return np.isin(cells, self.merged)


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of one column. `locate` gives their indices in the source, which most columns never keep."""

    source: Source
    locate: Callable[[], Ints] = field(repr=False)

    @lazy
    def index(self) -> Ints:
        return self.locate()

    def __getitem__(self, row: int) -> str:
        return self.source.text(int(self.index[row]))

    def take(self, rows: Ints) -> "Cells":
        """The cells of these rows, and an empty one for a row of -1."""
        return Cells(self.source, lambda: np.where(rows < 0, NO_CELL, self.locate()[rows]))

    @property
    def merged(self) -> Bools:
        return self.source.are_merged(self.index)

    def distinct(self, rows: Ints) -> tuple[list[str], Ints]:
        return self.source.distinct(self.index[rows]) if len(rows) else ([], rows)

    @lazy
    def all_distinct(self) -> tuple[list[str], Ints]:
        return self.source.distinct(self.index)

    def containing(self, part: str) -> Bools:
        """Which cells hold this text, in any letter case."""
        return (np.strings.find(self._folded, folded(part)) >= 0)[self.all_distinct[1]]

    @lazy
    def _folded(self) -> NDArray[Any]:
        return np.array([folded(text) for text in self.all_distinct[0]], dtype=np.dtypes.StringDType())


def first_appearances(items: Sequence[Any]) -> tuple[list[Any], Ints]:
    """The different items, and each item's index among them."""
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    return list(places), np.fromiter(map(places.__getitem__, items), np.intp, len(items))
