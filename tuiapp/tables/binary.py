"""Workbooks and NumPy arrays."""

import datetime as dt
import io
import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from tuiapp.tables import limits
from tuiapp.tables.cells import Body, Cells, Stored, Texts
from tuiapp.tables.layout import HEAD_ROWS, Header, Row, is_datum
from tuiapp.tables.options import Ambiguous
from tuiapp.tables.phrases import clean, folded, listed, quoted

_ZIP = b"PK\x03\x04"
WORKBOOK_MAGIC = (_ZIP, b"\xd0\xcf\x11\xe0")
ARRAY_MAGIC = b"\x93NUMPY"


def read_sheet(data: bytes, wanted: str | None) -> tuple[list[Row], list[str]]:
    """The rows of the wanted sheet, or of the only one with data, and a note if there were others."""
    sheets = _sheets(data, wanted)
    if len(sheets) == 1:
        return next(iter(sheets.values())), []
    # A cover sheet has a date or a version here and there; a table has numbers side by side.
    names = [name for name, rows in sheets.items() if _rows_with_data(rows, 2) > 1]
    names = names or [name for name, rows in sheets.items() if _rows_with_data(rows, 1)]
    if not names:
        raise InputError("no sheet of the workbook holds numbers")
    if len(names) > 1:
        message = f"several sheets hold data: {listed(names)}"
        raise Ambiguous(message, "sheet", tuple(names))
    return sheets[names[0]], [f"Read the sheet {quoted(names[0])}, the only one with a table of numbers."]


def read_array(data: bytes) -> tuple[Header, Body]:
    """The columns of a matrix, or the fields of a structured array."""
    try:
        array = _array(data)
    except Exception as error:  # numpy lets its tokenizer's errors through as well as its own
        raise InputError(
            "the .npy file is damaged, or holds pickled objects, which are never loaded"
        ) from error
    fields = array.dtype.names
    if array.ndim not in ((1,) if fields else (1, 2)) or not array.size:
        raise InputError(f"the array has shape {array.shape}; a table needs rows and columns")
    limits.check_shape(len(array), len(fields) if fields else array[0].size)
    parts = [array[name] for name in fields] if fields else list(array.reshape(len(array), -1).T)
    rows, columns = np.arange(len(array)), []
    for part in parts:
        if part.ndim != 1 or part.dtype.kind not in "biufUM":
            raise InputError(f"the array holds {part.dtype} values, not real numbers, dates or text")
        known = np.full(len(part), np.nan)
        if part.dtype.kind in "biuf":
            with np.errstate(all="ignore"):
                np.copyto(known, part, where=np.isfinite(part))
            known[np.isinf(known)] = np.nan
        columns.append(Cells(cache(partial(_array_texts, part)), rows, known))
    names = [clean(name) for name in fields] if fields else [""] * len(parts)
    notes = [] if fields else ["The array's columns are named by position."]
    return Header(names, [""] * len(names), 0, notes), Body(columns, rows + 1)


def _array(data: bytes) -> NDArray[Any]:
    """A view of the data, so that a header that overstates the shape allocates nothing."""
    stream, npy = io.BytesIO(data), np.lib.format
    first_version = npy.read_magic(stream) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(
        stream
    )
    flat = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    return flat.reshape(shape, order="F" if fortran else "C")


def _array_texts(part: NDArray[Any]) -> Texts:
    return Texts([text.removesuffix(".0") for text in part.astype(str).tolist()])


def _sheets(data: bytes, wanted: str | None) -> dict[str, list[Row]]:
    import zipfile

    from python_calamine import CalamineWorkbook

    try:
        if data.startswith(_ZIP):
            limits.check_bytes(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [name for name in book.sheet_names if wanted is None or folded(name) == folded(wanted)]
        if wanted is not None and not names:
            raise InputError(f"there is no sheet {quoted(wanted)}; the sheets are {listed(book.sheet_names)}")
        sheets = {}
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            limits.check_irregular(sheet.height, sheet.width)
            top = sheet.start[0] + 1 if sheet.start else 1
            rows: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
            sheets[clean(name)] = [Row(i, list(map(_text, row))) for i, row in enumerate(rows, top)]
        return sheets
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is not an Exception
        raise InputError(
            "the file is not a readable workbook: damaged, encrypted, oversized or another archive"
        ) from error


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Stored(repr(value).removesuffix(".0")) if math.isfinite(value) else str(value)
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    # An error cell keeps its spelling, such as #DIV/0!, in `value`.
    return str(getattr(value, "value", value))


def _rows_with_data(rows: Sequence[Row], least: int) -> int:
    return sum(sum(map(is_datum, row.cells)) >= least for row in rows[:HEAD_ROWS])
