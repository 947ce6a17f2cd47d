"""Recognising a row by its content, wherever it has moved to.

A fingerprint is a key made from the row's numbers, which a whole table yields in a few array operations,
followed by a hash of all its cells, which is computed only for the rows with that key. Both ignore the
order of the columns, the spelling of numbers and the last digits that re-saving can change.
"""

import zlib

import numpy as np
from numpy.typing import NDArray

from tuiapp.tables.numerals import is_blank
from tuiapp.tables.phrases import folded
from tuiapp.tables.table import Table

KEY_DIGITS = 8


def row_keys(table: Table) -> NDArray[np.uint32]:
    keys = np.zeros(len(table.lines), dtype=np.uint32)
    for column in table.columns:
        if column.kind != "text" and not column.is_index:
            with np.errstate(over="ignore"):
                rounded = column.values.astype(np.float32) + np.float32(0)
            rounded[np.isnan(rounded)] = 0
            bits = rounded.view(np.uint32)
            # Round numbers differ only in their high bits, which a product alone would push out.
            keys += (bits ^ (bits >> 16)) * np.uint32(zlib.crc32(folded(column.name).encode()) | 1)
    return keys


def row_hash(table: Table, row: int) -> str:
    import hashlib

    parts = []
    for column in table.columns:
        value = float(column.values[row])
        text = f"{value + 0:.13g}" if value == value else column.cell(row)
        if not (column.is_index or is_blank(text)):
            parts.append(f"{folded(column.name)}\t{text}")
    return hashlib.blake2b("\n".join(sorted(parts)).encode(), digest_size=6).hexdigest()
