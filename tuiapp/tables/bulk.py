"""The fast road for large, regular text files.

polars converts the cells that are plain numbers or ISO dates. Every other cell keeps its text and gets its
meaning from the same parsers as in a small file.
"""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from tuiapp.tables import limits
from tuiapp.tables.cells import Body, Cells, Texts
from tuiapp.tables.columns import proven
from tuiapp.tables.layout import Header, Row
from tuiapp.tables.numerals import is_blank, read_number
from tuiapp.tables.options import DECIMALS

_PLAIN = {
    "point": re.compile(r" *[+-]?(\d*\.)?\d+([eE][+-]?\d+)?"),
    "comma": re.compile(r" *[+-]?(\d*,)?\d+([eE][+-]?\d+)?"),
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:(?P<gap>[ T])\d\d:\d\d(?P<seconds>:\d\d(?:\.\d+)?)?(?P<zone>Z?))?")
_WITNESS_CELLS = 20_000
_BLOCK = 2**20


class _Series(Texts):
    def __init__(self, series: pl.Series) -> None:
        self.series = series.fill_null("")

    def at(self, row: int) -> str:
        return str(self.series[row])

    def distinct(self, rows: Ints) -> tuple[list[str], Ints]:
        chosen = self.series.gather(rows)
        texts = chosen.unique(maintain_order=True)
        return texts.to_list(), chosen.cast(pl.Enum(texts)).to_physical().to_numpy().astype(np.intp)

    def containing(self, part: str) -> Bools:
        return self.series.str.contains("(?i)" + pl.escape_regex(part)).to_numpy()


def read_body(data: bytes, head: Sequence[Row], header: Header, separator: str) -> Body | None:
    """The rows of UTF-8 data from the line of `head[0]` on, or None if they are not one to a line."""
    width, skip = len(header.names), head[0].line - 1
    sample = [row.cells for row in head[: max(_WITNESS_CELLS // width, 5)] if len(row.cells) == width]
    if not sample or width < 2:
        return None
    witnesses = list(zip(*sample, strict=True))
    readings = (reading for cells in sample for cell in cells if (reading := read_number(cell)))
    mark = "comma" if separator != "," and proven(readings, DECIMALS) == {"comma"} else "point"
    numeric = [_mostly(_PLAIN[mark], cells) for cells in witnesses]

    # Under decimal_comma polars still takes a point for a decimal mark, so points are hidden from it.
    hidden = mark == "comma" and b"." in data

    def read(as_numbers: Sequence[bool], columns: list[int] | None = None) -> list[pl.Series]:
        return pl.read_csv(
            data.replace(b".", b"?") if hidden and any(as_numbers) else data,
            has_header=False,
            separator=separator,
            skip_lines=skip,
            schema={f"column_{i}": pl.Float64 if flag else pl.String for i, flag in enumerate(as_numbers)},
            columns=columns,
            ignore_errors=any(as_numbers),
            decimal_comma=mark == "comma",
        ).get_columns()

    def texts_of(column: int) -> Texts:
        if column not in texts:
            texts[column] = _Series(read([False] * width, [column])[0])
        return texts[column]

    if b'"' in data and not _has_simple_quotes(data, skip, separator):
        return None
    # Counting lines takes time, so it is left to polars unless the size suggests too many.
    if len(data) > limits.MAX_ROWS * len(separator.join(sample[0])) // 2:
        limits.check_shape(data.count(b"\n") - skip, width)
    try:
        series = read(numeric)
        # Blank lines at the end would make every column look as if it had gaps.
        n = len(series[0]) - _blank_lines_at_end(data)
        series = [column.head(n) for column in series]
        limits.check_shape(n, width)
        known = {i: _finite(s) for i, s in enumerate(series) if numeric[i]}
        texts = {i: _Series(s) for i, s in enumerate(series) if not (numeric[i] or hidden)}
        if rest := [
            i for i in range(width) if i not in texts and (i not in known or np.isnan(known[i]).any())
        ]:
            texts |= {i: _Series(s.head(n)) for i, s in zip(rest, read([False] * width, rest), strict=True)}
    except pl.exceptions.PolarsError:
        return None
    if separator == " " and any((column.series == "").any() for column in texts.values()):
        return None

    rows, nothing = np.arange(n), np.full(n, np.nan)
    columns = []
    for i, written in enumerate(witnesses):
        source = partial(texts_of, i)
        if numeric[i]:
            columns.append(Cells(source, rows, known[i], "number", mark, written))
        elif _mostly(_ISO, written):
            columns.append(Cells(source, rows, _iso_days(texts[i].series, written), "date"))
        else:
            columns.append(Cells(source, rows, nothing))
    return Body(columns, rows + head[0].line, _suspects(texts, width))


def _has_simple_quotes(data: bytes, skip: int, separator: str) -> bool:
    """Whether every quote below the skipped lines opens or closes a cell on one line."""
    start = 0
    for _ in range(skip):
        start = data.find(b"\n", start) + 1
    if data.find(b'"', start) < 0:
        return True
    codes = np.frombuffer(data, np.uint8)
    quotes, ends = _positions(codes, '"', start), _positions(codes, "\n", start)
    beside = np.zeros(256, dtype=np.bool_)
    beside[list(f'{separator}"\r\n'.encode())] = True
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]).clip(0, len(codes) - 1)
    left_open = np.searchsorted(quotes, np.append(ends, len(codes))) % 2
    return bool(beside[codes[outside]].all() and not left_open.any())


def _positions(codes: NDArray[np.uint8], character: str, start: int) -> Ints:
    blocks = range(start, len(codes), _BLOCK)
    return np.concatenate([np.flatnonzero(codes[at : at + _BLOCK] == ord(character)) + at for at in blocks])


def _blank_lines_at_end(data: bytes) -> int:
    tail = data[-_BLOCK:]
    return max(tail.count(b"\n", len(tail.rstrip(b"\r\n"))) - 1, 0)


def _mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    misfits = [cell for cell in cells if not pattern.fullmatch(cell)]
    return len(cells) - len(misfits) > sum(not is_blank(cell) for cell in misfits)


def _finite(series: pl.Series) -> Floats:
    values: Floats = series.to_numpy()
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _iso_days(series: pl.Series, written: Sequence[str]) -> Floats:
    """Days since 1970 for the cells in the same ISO form as the first."""
    form = next(filter(None, map(_ISO.fullmatch, written)))
    layout, shape = "%Y-%m-%d", r"^\d{4}-\d\d-\d\d"
    if form["gap"]:
        layout += f"{form['gap']}%H:%M{':%S%.f' if form['seconds'] else ''}{form['zone']}"
        shape += (
            form["gap"] + r"\d\d:\d\d" + (r":[0-5]\d(\.\d{1,6})?" if form["seconds"] else "") + form["zone"]
        )
    moments = series.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    days: Floats = moments.dt.epoch("us").to_numpy() / 1e6 / 86400
    # polars also accepts near misses, such as two-digit years, which the cell parser reads differently.
    return np.where(series.str.contains(shape + "$").to_numpy(), days, np.nan)


def _suspects(texts: dict[int, _Series], width: int) -> list[int]:
    """Rows that could be blank, a rule or a comment: those whose first cell could begin one."""
    if 0 not in texts:
        return []
    first = texts[0].series
    suspects = first.str.contains(r"^\s*(#|//)")
    if len(texts) == width:
        empty = first.str.contains(r"^[-=_+:|\s]*$|^\s*(```|~~~)")
        suspects |= empty & ~texts[width - 1].series.str.contains(r"\d")
    return list(suspects.arg_true())
