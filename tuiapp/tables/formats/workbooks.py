"""The sheets of a workbook."""

import datetime as dt
import io
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine import InputError, Ints, Notice, counted
from tuiapp.tables import limits
from tuiapp.tables.cells.parsing import Parsed
from tuiapp.tables.cells.texts import Texts, in_quotes
from tuiapp.tables.phrases import clean, folded, listed, quoted
from tuiapp.tables.sources import ZIP_MAGIC
from tuiapp.tables.structure.sheet import Sheet

# A few cells beyond so many empty rows or columns are strays. A sheet of fewer cells can keep them.
_FAR_ROWS, _FAR_COLUMNS, _MOST_STRAYS, _SMALL_SHEET = 1000, 100, 100, 2_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_EMPTY_ROWS = re.compile(
    rb'(rows-repeated=")\d{4,}(?="[^>]*(?:/>|>\s*(?:<table:table-cell(?![^>]*office:)[^>]*/>\s*)*+</table:table-row>))'
)
_EMPTY_COLUMNS = re.compile(rb'(<table:table-cell(?![^>]*office:)[^>]*columns-repeated=")\d{3,}(?="[^>]*/>)')


def read_sheets(data: bytes, wanted: str | None) -> tuple[dict[str, Sheet], list[Notice]]:
    """The wanted sheet, or all that are not hidden."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        data, notes = _without_strays(data) if data.startswith(ZIP_MAGIC) else (data, [])
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            offered = tuple(map(clean, names))
            names = [name for name in book.sheet_names if folded(name) == folded(wanted)][:1]
            if not names:
                message = f"there is no sheet {quoted(wanted)}; the sheets are {listed(offered)}"
                raise InputError(message, "no-such-sheet", field="sheet", choices=offered)
        return {clean(name): _sheet(*_load(book, name)) for name in names}, notes
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # a panic in the Rust reader is not an Exception
        message = "the file is not a readable workbook: damaged, encrypted, oversized or another archive"
        raise InputError(message, "unreadable") from error


def _sheet(sheet: Any, merged: dict[int, list[int]]) -> Sheet:
    _check_area(sheet.height * sheet.width)
    left = sheet.start[1] if sheet.start else 0
    values: list[object] = []
    widths, lines, continued = [], [], []
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.start else ()):
        if row.count("") == len(row):
            continue
        row = row[len(row) - sheet.width :]
        places = [place - left for place in merged.get(number, ()) if 0 <= place - left < len(row)]
        width = len(row)
        while row[width - 1] == "" and width - 1 not in places:
            width -= 1
        continued += [len(values) + place for place in places]
        values += row[:width]
        widths.append(width)
        lines.append(number + 1)
    numbers = [at for at, value in enumerate(values) if _is_number(value)]
    parsed = Parsed(Texts.of(list(map(_text, values)), continued))
    parsed.store(np.array(numbers, dtype=np.intp), np.array([values[at] for at in numbers], dtype=np.float64))
    return Sheet(parsed, np.array(widths, dtype=np.intp), np.array(lines, dtype=np.intp), None, "")


def _load(book: Any, name: str) -> tuple[Any, dict[int, list[int]]]:
    """A sheet and, by row, the columns in which a merged cell from above goes on."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), {}
    merged: dict[int, list[int]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in range(top + 1, min(bottom, top + _FAR_ROWS) + 1):
            merged.setdefault(row, []).append(left)
    return sheet, merged


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return repr(value).removesuffix(".0")
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds(), 3), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    # An error cell keeps its spelling, such as #DIV/0!, in `value`.
    text = str(getattr(value, "value", value)).strip()
    return in_quotes(text) if text.startswith('"') else text


def _check_area(cells: int) -> None:
    if cells > limits.MAX_SHEET_CELLS:
        raise limits.exceeded(
            f"a sheet spans {cells:,} cells, empty ones included; the limit is {limits.MAX_SHEET_CELLS:,}"
        )


def _without_strays(data: bytes) -> tuple[bytes, list[Notice]]:
    """The archive without cells far from all others, which cost memory for all the space between."""
    import zipfile

    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_bytes(sum(part.file_size for part in archive.infolist()))
    changed, strays = {}, list[str]()
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            content, cells = _without_far_cells(archive.read(name))
            if cells:
                changed[name] = content
                strays += cells
        elif name == "content.xml":
            content = _EMPTY_ROWS.sub(rb"\g<1>%d" % _FAR_ROWS, archive.read(name))
            changed[name] = _EMPTY_COLUMNS.sub(rb"\g<1>%d" % _FAR_COLUMNS, content)
    if not changed:
        return data, []
    with zipfile.ZipFile(rewritten := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, changed.get(name) or archive.read(name))
    text = f"Skipped {counted(len(strays), 'cell')} far from all others: {listed(strays, 4)}."
    return rewritten.getvalue(), [Notice(text, "skipped")] if strays else []


def _without_far_cells(content: bytes) -> tuple[bytes, list[str]]:
    found = _FILLED_CELL.findall(content)
    rows = np.array([int(row) for _, row in found], dtype=np.int64)
    numbers = {letters: _column_number(letters) for letters in {letters for letters, _ in found}}
    columns = np.array([numbers[letters] for letters, _ in found], dtype=np.int64)
    if not found or _area(rows, columns) <= max(_SMALL_SHEET, 10 * len(found)):
        _check_area(_area(rows, columns) if found else 0)
        return content, []
    far = (rows > _near(rows, _FAR_ROWS)) | (columns > _near(columns, _FAR_COLUMNS))
    if far.sum() > _MOST_STRAYS or 2 * far.sum() > len(far):
        far[:] = False
    _check_area(_area(rows[~far], columns[~far]))
    names = [b"".join(found[at]) for at in np.flatnonzero(far).tolist()]
    for name in names:
        content = re.sub(rb'(?s)<((?:\w+:)?c) [^>]*?\br="%b".*?</\1>' % name, b"", content, count=1)
    return content, [name.decode() for name in names]


def _column_number(letters: Iterable[int]) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _area(rows: Ints, columns: Ints) -> int:
    return int(np.ptp(rows) + 1) * int(np.ptp(columns) + 1)


def _near(places: Ints, gap: int) -> int:
    """The last place before the first wide gap."""
    used = np.unique(places)
    return int(used[np.append(np.diff(used) > gap, True).argmax()])
