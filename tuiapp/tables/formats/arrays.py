"""NumPy's .npy files."""

import io
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import Bools, InputError, Ints, Notice
from tuiapp.tables import limits
from tuiapp.tables.cells.parsing import Parsed
from tuiapp.tables.cells.texts import Cells, Texts, first_appearances
from tuiapp.tables.columns import build_columns
from tuiapp.tables.options import ReadOptions
from tuiapp.tables.phrases import clean
from tuiapp.tables.structure.bodies import Body, RawColumn
from tuiapp.tables.table import Column


@dataclass(frozen=True, eq=False)
class _Numbers:
    """An array as a source of cells."""

    array: NDArray[Any]

    def text(self, cell: int) -> str:
        return str(self.array[cell]).removesuffix(".0")

    def distinct(self, cells: Ints) -> tuple[list[str], Ints]:
        texts, codes = first_appearances(self.array[cells].astype(str).tolist())
        return [text.removesuffix(".0") for text in texts], codes

    def are_merged(self, cells: Ints) -> Bools:
        return np.zeros(len(cells), dtype=np.bool_)


def read_array(data: bytes, options: ReadOptions) -> tuple[list[Column], list[Notice]]:
    """The columns of a matrix, or the fields of a structured array."""
    try:
        array = _array(data)
    except Exception as error:  # numpy lets its tokenizer's errors through as well as its own
        message = "the .npy file is damaged, or holds pickled objects, which are never loaded"
        raise InputError(message, "unreadable") from error
    fields = array.dtype.names
    if array.ndim not in ((1,) if fields else (1, 2)) or not array.size:
        raise InputError(f"the array has shape {array.shape}; a table needs rows and columns", "unreadable")
    limits.check_shape(len(array), len(fields) if fields else array[0].size)
    parts = [array[name] for name in fields] if fields else list(array.reshape(len(array), -1).T)
    notes = [] if fields else [Notice("The array's columns are named by position.", "header")]
    columns, locate = [], partial(np.arange, len(array))
    for place, part in enumerate(parts):
        name = clean(fields[place]) if fields else f"col{place + 1}"
        if part.ndim != 1 or part.dtype.kind not in "biufUM":
            raise InputError(
                f"the array holds {part.dtype} values, not real numbers, dates or text", "unreadable"
            )
        if part.dtype.kind in "biuf":
            with np.errstate(all="ignore"):
                values = part.astype(np.float64)
            values[np.isinf(values)] = np.nan
            columns.append(Column(name, "", "number", values, Cells(_Numbers(part), locate)))
        else:
            parsed = Parsed(Texts.of(part.astype(str).tolist()))
            body = Body([RawColumn(name, "", Cells(parsed.texts, locate), parsed, "")], locate() + 1)
            built, remarks = build_columns(body, options)
            columns += built
            notes += remarks
    return columns, notes


def _array(data: bytes) -> NDArray[Any]:
    """A view of the data, so that a header that overstates the shape allocates nothing."""
    stream, npy = io.BytesIO(data), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(stream)
    flat = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    return flat.reshape(shape, order="F" if fortran else "C")
