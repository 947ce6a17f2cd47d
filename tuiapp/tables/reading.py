"""A path to a Table."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from threading import Thread

import numpy as np

from engine.errors import InputError
from tuiapp.tables import binary, limits
from tuiapp.tables.cells import Body, Cells
from tuiapp.tables.columns import build_columns
from tuiapp.tables.grids import CUT_SHORT, body_of, is_cut_short
from tuiapp.tables.layout import HEAD_ROWS, Header, find_header, trim
from tuiapp.tables.options import Choice, ReadOptions
from tuiapp.tables.phrases import clean, listed, on_lines
from tuiapp.tables.sources import decode, decompress, load_bytes
from tuiapp.tables.splitting import find_separator, split
from tuiapp.tables.table import Column, Table

__all__ = ["load_bytes", "read_table"]

# Below this size, importing polars takes longer than it saves.
BULK_BYTES = 2**18
_HEAD_BYTES = 2**19
_UNNAMED = re.compile(r"(Unnamed: \d+)?")
_DEFAULTS, _ANY_COLUMNS = ReadOptions(), Choice()

Found = tuple[Header, Body, str]


def read_table(
    path: str,
    options: ReadOptions = _DEFAULTS,
    choice: Choice = _ANY_COLUMNS,
    *,
    data: bytes | None = None,
    progress: Callable[[float], None] | None = None,
) -> Table:
    """Read a file, or `data` if its bytes are already at hand. The format is told from the content.

    `progress` is called a few times with a fraction from 0 to 1, and may raise to cancel.
    """
    report = progress or (lambda fraction: None)
    name = "stdin" if path == "-" else clean(os.path.basename(path))
    report(0.0)
    content = _load(path) if data is None else bytes(data)
    limits.check_bytes(len(content))
    report(0.2)
    header, body, separator = _find_table(decompress(content), name, options)
    report(0.8)
    body, skipped = trim(body)
    if not len(body.lines):
        raise InputError(f"{name} has no data rows")
    written = ["" if _UNNAMED.fullmatch(text) else text for text in header.names]
    kept = [i for i, cells in enumerate(body.columns) if written[i] or not _is_empty(cells)]
    names, renamed = _unique([written[i] or f"col{place}" for place, i in enumerate(kept, 1)])
    units, cells = [header.units[i] for i in kept], [body.columns[i] for i in kept]
    columns, remarks = build_columns(names, units, cells, body.lines, options, separator)
    if columns and any(written) and not written[kept[0]] and _numbers_rows(columns[0]):
        columns[0] = replace(columns[0], is_index=True)
        remarks.append(f"The unnamed first column, {names[0]}, is taken for row numbers.")
    if _ends_in_sums(columns):
        remarks.append(
            f"Line {body.lines[-1]} is the sum of the rows above it; if it is a total, exclude it."
        )
    report(1.0)
    notes = (*header.notes, *renamed, *skipped, *remarks)
    return Table(name, tuple(columns), body.lines, notes, body.faults, content)


def _load(path: str) -> bytes:
    with suppress(OSError, ValueError):
        if os.path.getsize(path) > 64 * BULK_BYTES and not path.lower().endswith((".npy", ".xlsx")):
            # Reading releases the interpreter, so the import costs no time.
            Thread(target=import_module, args=("polars",)).start()
    return load_bytes(path)


def _find_table(data: bytes, name: str, options: ReadOptions) -> Found:
    if not data or data.isspace():
        raise InputError(f"{name} is empty")
    if data.startswith(binary.WORKBOOK_MAGIC):
        rows, notes = binary.read_sheet(data, options.sheet)
        header = find_header(rows, "")
        return replace(header, notes=notes + header.notes), body_of(rows[header.start :], header, ""), ""
    if data.startswith(binary.ARRAY_MAGIC):
        return *binary.read_array(data), ""
    large = len(data) > BULK_BYTES
    if large and (found := _in_bulk(data)):
        return found
    text = decode(data)
    if large and (recoded := text.encode(errors="replace")) != data and (found := _in_bulk(recoded)):
        return found
    return _line_by_line(text)


def _line_by_line(text: str) -> Found:
    limits.check_shape(text.count("\n") - HEAD_ROWS, 0)
    lines = text.removesuffix("\n").split("\n")
    separator = find_separator(lines)
    limits.check_irregular(len(lines), 0 if separator == " " else text.count(separator) // len(lines) + 1)
    rows = split(lines, separator)
    header = find_header(rows, separator)
    rows = rows[header.start :]
    body = body_of(rows, header, separator)
    if rows and not text.endswith("\n") and is_cut_short(lines[-1], len(rows[-1].cells), len(header.names)):
        body.faults[rows[-1].line] = CUT_SHORT
    if spanning := body.lines[np.diff(body.lines, append=len(lines) + 1) > 1].tolist():
        header.notes.append(f"A quoted cell runs over several lines, from {on_lines(spanning)}.")
    return header, body, separator


def _in_bulk(data: bytes) -> Found | None:
    """The table, if the data is UTF-8 with one row to a line."""
    start = data[: data.find(b"\n", _HEAD_BYTES) + 1 or None]
    try:
        text = decode(start)
        lines = text.removesuffix("\n").split("\n")[:HEAD_ROWS]
        separator = find_separator(lines)
        rows = split(lines, separator)
        header = find_header(rows, separator)
    except InputError:
        return None
    limits.check_shape(0, len(header.names))
    head = [row for row in rows[header.start :] if row.cells]
    unchanged = start.replace(b"\r\n", b"\n").removeprefix(b"\xef\xbb\xbf") == text.encode(errors="replace")
    if not (head and unchanged and separator.isascii()):
        return None
    if separator == " " and any(row.cells != lines[row.line - 1].replace('"', "").split(" ") for row in head):
        return None
    from tuiapp.tables.bulk import read_body

    body = read_body(data, head, header, separator)
    if body is None:
        return None
    unended = data[data.rfind(b"\n") + 1 :].decode(errors="replace")
    if is_cut_short(unended, unended.count(separator) + 1, len(header.names)):
        body.faults[int(body.lines[-1])] = CUT_SHORT
    return header, body, separator


def _is_empty(cells: Cells) -> bool:
    return bool(np.isnan(cells.known).all()) and not "".join(cells.distinct(np.arange(len(cells)))[0]).strip()


def _unique(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Names with a number after each repeat, and a note if there were any."""
    taken, copies, unique, renamed = set(names), dict.fromkeys(names, 0), [], []
    for name in names:
        copies[name] += 1
        if copies[name] > 1:
            while f"{name}_{copies[name]}" in taken:
                copies[name] += 1
            name = f"{name}_{copies[name]}"
            renamed.append(name)
        unique.append(name)
    return unique, [f"Repeated column names are numbered: {listed(renamed)}."] if renamed else []


def _ends_in_sums(columns: Sequence[Column]) -> bool:
    """Whether the last row could be a total without a label. It could also be data, so it is kept."""
    filled = [c.values for c in columns if c.kind == "number" and not c.is_index and abs(c.values[-1]) > 0]
    with np.errstate(all="ignore"):
        sums = (len(values) > 3 and abs(np.nansum(values[:-1]) / values[-1] - 1) < 1e-9 for values in filled)
        return bool(filled) and all(sums)


def _numbers_rows(column: Column) -> bool:
    """Whether the values are different whole numbers, as in an index from pandas or R."""
    ordered = np.sort(column.values)
    return column.kind == "number" and bool((ordered % 1 == 0).all() and (ordered[1:] > ordered[:-1]).all())
