"""A column's cells as a reader found them, before they are given a meaning."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from engine.arrays import Bools, Floats, Ints
from tuiapp.tables.phrases import clean

Kind = Literal["number", "date", "time", "text"]


class Stored(str):
    """The text of a number that the file holds in binary, so that no decimal mark is in question."""


class Texts:
    """Strings in row order. The reader of large files has a faster kind."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def at(self, row: int) -> str:
        return self._texts[row]

    def distinct(self, rows: Ints) -> tuple[list[str], Ints]:
        """The different strings in these rows by first appearance, and each row's index among them."""
        seen: dict[str, int] = {}
        codes = [seen.setdefault(self._texts[row], len(seen)) for row in rows.tolist()]
        return list(seen), np.array(codes, dtype=np.intp)

    def containing(self, part: str) -> Bools:
        """Which strings hold this text, in any letter case."""
        search = re.compile(re.escape(part), re.IGNORECASE).search
        return np.array([search(clean(text)) is not None for text in self._texts], dtype=np.bool_)


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of one column.

    `known` holds the values, of `known_kind`, that the reader already has, and NaN elsewhere. If it parsed
    them from text it assumed the decimal mark `assumed`, and `witnesses` are some of them as written.
    `source` is called only when text is needed, and `rows` says which of its strings these cells are.
    """

    source: Callable[[], Texts]
    rows: Ints
    known: Floats
    known_kind: Kind = "number"
    assumed: str | None = None
    witnesses: Sequence[str] = field(default=())

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        texts = Texts(strings)
        known = np.array([float(text) if type(text) is Stored else np.nan for text in strings])
        return cls(lambda: texts, np.arange(len(strings)), known)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> str:
        value = float(self.known[row])
        if self.known_kind == "number" and value == value:
            return repr(value).removesuffix(".0")
        return self.source().at(int(self.rows[row]))

    def take(self, rows: Ints) -> Self:
        return replace(self, rows=self.rows[rows], known=self.known[rows])

    @property
    def merged(self) -> Bools:
        return np.zeros(len(self), dtype=np.bool_)

    def distinct(self, rows: Ints) -> tuple[list[str], Ints]:
        return self.source().distinct(self.rows[rows]) if len(rows) else ([], rows)

    def containing(self, part: str) -> Bools:
        return self.source().containing(part)[self.rows]


@dataclass(frozen=True, eq=False)
class Body:
    """The rows below a header.

    `suspects` are the only rows that might be blank or a comment. `faults` gives, by line, why a row's
    cells cannot be trusted to be whole and in the right columns.
    """

    columns: list[Cells]
    lines: Ints
    suspects: Sequence[int] = ()
    faults: dict[int, str] = field(default_factory=dict)

    def row(self, index: int) -> list[str]:
        return [cells[index] for cells in self.columns]
