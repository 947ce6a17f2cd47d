"""Recognising a row by its content, wherever it has moved to.

A fingerprint has three parts. A key is made from the row's numbers, which a whole table yields in a few array
operations. A hash of all its cells is computed only for the rows with that key. Both ignore the order of
the columns, the spelling of numbers and the last digits that re-saving can change. Last come short codes of
the columns that the row fills, by which it is found after it has gained others. Workspaces of format 1 hold
fingerprints without these.
"""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from tuiapp.tables.numerals import is_blank
from tuiapp.tables.phrases import folded

if TYPE_CHECKING:
    from tuiapp.tables.table import Column

_KEY_DIGITS, _CODE_DIGITS = 8, 4
# Keeps a workspace small when the rows are whole spectra.
_MOST_CODES = 250


class Fingerprints:
    def __init__(self, columns: "Sequence[Column]", count: int) -> None:
        self._columns, self._count = tuple(columns), count
        self._found: dict[tuple[str, int], list[int]] = {}
        self._keys: dict[tuple[Column, ...], NDArray[np.uint32]] = {}

    def of(self, row: int) -> str:
        filled = [column for column in self._columns if _text(column, row)]
        codes = "".join(sorted(map(_code, filled))) if len(filled) <= _MOST_CODES else ""
        return f"{self._keys_of(self._columns)[row]:0{_KEY_DIGITS}x}{_hash(filled, row)}.{codes}"

    def find(self, fingerprint: str, copies: int) -> list[int]:
        if (fingerprint, copies) not in self._found:
            self._found[fingerprint, copies] = self._search(fingerprint, copies)
        return list(self._found[fingerprint, copies])

    def _search(self, fingerprint: str, copies: int) -> list[int]:
        digest, _, codes = fingerprint.partition(".")
        found = self._matching(digest, self._columns)
        if len(found) >= copies or not codes:
            return found
        known = {codes[at : at + _CODE_DIGITS] for at in range(0, len(codes), _CODE_DIGITS)}
        return self._matching(digest, tuple(column for column in self._columns if _code(column) in known))

    def _matching(self, digest: str, columns: "tuple[Column, ...]") -> list[int]:
        try:
            key = int(digest[:_KEY_DIGITS], 16)
        except ValueError:
            return []
        rows = np.flatnonzero(self._keys_of(columns) == key).tolist()
        return [row for row in rows if _hash(columns, row) == digest[_KEY_DIGITS:]]

    def _keys_of(self, columns: "tuple[Column, ...]") -> NDArray[np.uint32]:
        numeric = tuple(column for column in columns if column.kind != "text")
        if numeric not in self._keys:
            keys = np.zeros(self._count, dtype=np.uint32)
            for column in numeric:
                with np.errstate(over="ignore"):
                    rounded = _values(column).astype(np.float32) + np.float32(0)
                rounded[np.isnan(rounded)] = 0
                bits = rounded.view(np.uint32)
                # Round numbers differ only in their high bits, which a product alone would push out.
                keys += (bits ^ (bits >> 16)) * np.uint32(_checksum(column) | 1)
            self._keys[numeric] = keys
        return self._keys[numeric]


def _hash(columns: "Sequence[Column]", row: int) -> str:
    import hashlib

    parts = [f"{folded(column.name)}\t{text}" for column in columns if (text := _text(column, row))]
    return hashlib.blake2b("\n".join(sorted(parts)).encode(), digest_size=6).hexdigest()


def _text(column: "Column", row: int) -> str:
    value = float(_values(column)[row])
    text = f"{value + 0:.13g}" if value == value else column.cell(row)
    return "" if is_blank(text) else text


def _values(column: "Column") -> Floats:
    return column.values if column.as_written is None else column.as_written


def _checksum(column: "Column") -> int:
    return zlib.crc32(folded(column.name).encode())


def _code(column: "Column") -> str:
    return f"{_checksum(column):08x}"[:_CODE_DIGITS]
