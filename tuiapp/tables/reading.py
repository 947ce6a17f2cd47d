"""A path to a Table."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine import InputError, Notice
from tuiapp.tables import limits
from tuiapp.tables.columns import build_columns
from tuiapp.tables.formats.splitting import split
from tuiapp.tables.options import Ambiguous, Choice, ReadOptions
from tuiapp.tables.phrases import clean, listed, quoted
from tuiapp.tables.sources import ARRAY_MAGIC, WORKBOOK_MAGIC, as_utf8, decompress, load_bytes
from tuiapp.tables.structure.bodies import Body
from tuiapp.tables.structure.finding import Found, find_tables, listings, notes_on, pick, with_columns
from tuiapp.tables.structure.footers import ends_in_sums
from tuiapp.tables.structure.sheet import Sheet
from tuiapp.tables.table import Table

_DEFAULTS, _ANY_COLUMNS = ReadOptions(), Choice()


class _Document(NamedTuple):
    """A workbook's sheets by name, or a text file's one."""

    sheets: dict[str, Sheet]
    notes: list[Notice]
    assumed_encoding: str | None = None


def read_table(
    path: str,
    options: ReadOptions = _DEFAULTS,
    choice: Choice = _ANY_COLUMNS,
    *,
    data: bytes | None = None,
    progress: Callable[[float], None] | None = None,
) -> Table:
    """Read a file, or `data` if its bytes are already at hand. The format is told from the content.

    The columns that `choice` names can decide between tables. `progress` is called a few times with a
    fraction from 0 to 1, and may raise to cancel.
    """
    report = progress or (lambda fraction: None)
    report(0.0)
    try:
        content = load_bytes(path) if data is None else bytes(data)
        limits.check_bytes(len(content))
        report(0.2)
        table = _read(_name(path), content, options, choice, report)
    except MemoryError:
        raise limits.exceeded(f"there is not enough memory to read {_name(path)}") from None
    report(1.0)
    return table


def _name(path: str) -> str:
    return "stdin" if path == "-" else clean(os.path.basename(path))


def _read(
    name: str, content: bytes, options: ReadOptions, choice: Choice, report: Callable[[float], None]
) -> Table:
    data = decompress(content)
    if data.startswith(ARRAY_MAGIC):
        from tuiapp.tables.formats.arrays import read_array

        columns, notes = read_array(data, options)
        return Table(name, tuple(columns), np.arange(len(columns[0].values)) + 1, tuple(notes), {}, content)
    document = _open(name, data, options)
    report(0.7)
    sheet, tables, notes = _sheet_in_use(name, document, options, choice)
    found, body = _table_in_use(name, tables, options, choice)
    report(0.8)
    columns, remarks = build_columns(body, options)
    if not body.wells and ends_in_sums(columns):
        body.faults[int(body.lines[-1])] = "it is the sum of the rows above, so it is taken for a total"
    return Table(
        name=name,
        columns=tuple(columns),
        lines=body.lines,
        notes=(*document.notes, *notes, *notes_on(sheet, tables, found), *body.notes, *remarks),
        faults=body.faults,
        content=content,
        listings=listings(tables),
        number=tables.index(found) + 1,
        assumed_encoding=document.assumed_encoding,
        wells=body.wells,
    )


def _open(name: str, data: bytes, options: ReadOptions) -> _Document:
    if data.startswith(WORKBOOK_MAGIC):
        from tuiapp.tables.formats.workbooks import read_sheets

        return _Document(*read_sheets(data, options.sheet))
    text, assumed = as_utf8(data, options.encoding)
    if not text or text.isspace():
        raise InputError(f"{name} is empty", "empty")
    notes = [Notice(f"The text is taken to be {assumed}.", "encoding", encoding=assumed)] if assumed else []
    return _Document({name: split(text)}, notes, assumed)


def _sheet_in_use(
    name: str, document: _Document, options: ReadOptions, choice: Choice
) -> tuple[Sheet, list[Found], list[Notice]]:
    """The only sheet with the named columns, or else the only one with a table of numbers."""
    sheets = document.sheets
    header_line = options.header_line if len(sheets) == 1 else None
    tables = {title: found for title, sheet in sheets.items() if (found := find_tables(sheet, header_line))}
    if not tables:
        raise InputError(f"{name} has no data rows", "empty")
    if len(sheets) == 1:
        return next(iter(sheets.values())), next(iter(tables.values())), []
    titles = [title for title in tables if sheets[title].data.any()] or list(tables)
    titles = [title for title in titles if with_columns(tables[title], choice)] or titles
    # A cover sheet has a date or a version here and there; a table has numbers side by side.
    titles = [title for title in titles if (sheets[title].data > 1).sum() > 1] or titles
    if len(titles) > 1:
        raise Ambiguous(f"several sheets hold data: {listed(titles)}", "sheet", tuple(titles))
    sheet = sheets[titles[0]]
    note = Notice(f"Read the sheet {quoted(titles[0])}, the only one with such a table.", "sheet")
    return sheet, find_tables(sheet, options.header_line), [note]


def _table_in_use(name: str, tables: list[Found], options: ReadOptions, choice: Choice) -> tuple[Found, Body]:
    if options.layout is None:
        found = pick(tables, options.table, choice, name)
    else:
        from tuiapp.tables.structure.layouts import has_wells

        with_wells = [table for table in tables if has_wells(table)]
        only = str(tables.index(with_wells[0]) + 1) if len(with_wells) == 1 else None
        found = pick(
            tables,
            options.table or only,
            replace(choice, x=(), by=None, role=None, sample=None, dilution=None),
            name,
        )
    if found.fault:
        raise found.fault
    body = found.read(None)
    if not len(body.lines):
        raise InputError(f"{name} has no data rows", "empty")
    if options.layout is not None:
        _add_layout(body, options.layout)
    body.name_columns()
    return found, body


def _add_layout(body: Body, path: str) -> None:
    from tuiapp.tables.structure.layouts import lay_out, read_layout

    if path == "-":
        raise InputError("a layout cannot be read from standard input", "layout")
    name = _name(path)
    document = _open(name, decompress(load_bytes(path)), _DEFAULTS)
    lay_out(body, read_layout(name, document.sheets.values()), name)
