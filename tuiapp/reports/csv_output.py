"""Columns as CSV, with numbers at full precision and text that a spreadsheet will not run."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

#: A heading, the cells, and whether they are int, float or str, which may have numbers among them.
#: A number that is NaN or None is left empty.
Column = tuple[str, Any, type]

#: The rows that are text at one time, which bounds the memory.
_BLOCK = 20_000


def to_csv(tables: Iterable[Sequence[Column]]) -> bytes:
    """Tables of the same columns, one after another under one header."""
    out = io.BytesIO()
    for columns in tables:
        if not out.tell():
            _write(out, [[_text(name)] for name, _, _ in columns])
        for start in range(0, len(columns[0][1]), _BLOCK):
            _write(out, [_cells(cells[start : start + _BLOCK], kind) for _, cells, kind in columns])
    return out.getvalue()


def _write(out: io.BytesIO, columns: list[list[str]]) -> None:
    out.write("\n".join(map(",".join, zip(*columns, strict=True))).encode(errors="surrogateescape"))
    out.write(b"\n")


def _cells(cells: Any, kind: type) -> list[str]:
    if kind is str:
        written = {cell: _text(cell) if isinstance(cell, str) else repr(cell) for cell in set(cells)}
        return [written[cell] for cell in cells]
    numbers = np.asarray(cells, dtype=float)
    missing = np.isnan(numbers)
    texts = list(map(repr, np.where(missing, 0, numbers).astype(kind).tolist()))
    for i in np.flatnonzero(missing).tolist():
        texts[i] = ""
    return texts


def _text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking the cell for a formula."""
    if text.startswith(("=", "+", "-", "@", "\t", "\r")):
        text = f"'{text}"
    if any(mark in text for mark in ',"\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text
