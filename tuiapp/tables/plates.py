"""Plate grids, which become one row a well, and layouts, which say what is in each well."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Ints
from tuiapp.tables.aligned import spans
from tuiapp.tables.bodies import Body, RawColumn
from tuiapp.tables.cells import NO_CELL, Cells, Texts
from tuiapp.tables.forms import EMPTY, NUMBER, WORD
from tuiapp.tables.parsing import Parsed
from tuiapp.tables.sheet import Row, Sheet, ranges
from tuiapp.tables.titles import title_of
from tuiapp.tables.wells import LETTERS

#: The number of rows of a plate with so many columns.
_HEIGHTS = {12: 8, 24: 16}
_FEWEST_COLUMNS = 3
_NO_NAME = re.compile(r"\W*|(?:rows?|wells?|col(?:umn)?s?|plate|\W)+|temp.*", re.IGNORECASE)


@dataclass(eq=False)
class Grid:
    """One value for each well: its cell in the sheet, and the line of each of the plate's rows."""

    name: str
    cells: Ints
    lines: dict[int, int] = field(default_factory=dict)
    #: The cell that follows each of its rows.
    endings: set[str] = field(default_factory=set)


class Plate(NamedTuple):
    """The grids under one header, or all those of one shape."""

    grids: list[Grid]
    titles: list[str]
    rows: list[range]


def find_plates(sheet: Sheet) -> list[Plate]:
    """One plate for each shape of grid in the sheet."""
    plates: dict[tuple[int, ...], Plate] = {}
    headers, lead = _headers(sheet), 0
    for index, runs in headers.items():
        if index < lead:
            continue
        header = sheet.row(index)
        limit = min((later for later in headers if later > index), default=len(sheet))
        above = sheet.rows(range(lead, index)[-20:])
        for place, (offset, count) in enumerate(runs):
            read = _lettered if _letter(sheet, index + 1, limit, header, offset) else _unlettered
            grids, stop = read(sheet, header, offset, count, limit)
            if not grids:
                continue
            title = _title(above, header, offset, count, is_alone=len(runs) == 1) or (
                title_of(above) if place == 0 else ""
            )
            plate = plates.setdefault(grids[0].cells.shape, Plate([], [], []))
            for grid in grids:
                ending = next(iter(grid.endings)) if len(grid.endings) == 1 else ""
                grid.name = grid.name or ending or title
            plate.grids.extend(grids)
            plate.titles.append(title)
            plate.rows.append(range(index, stop))
            lead = max(lead, stop)
    return list(plates.values())


def plate_body(sheet: Sheet, plate: Plate, unnamed: str = "value") -> Body:
    """One row for each well that any grid fills, in reading order."""
    kinds = [sheet.kinds_of(grid.cells) for grid in plate.grids]
    rows, places = np.nonzero(np.logical_or.reduce([kind != EMPTY for kind in kinds]))
    letters, numbers = [LETTERS[row] for row in rows.tolist()], [str(place + 1) for place in places.tolist()]
    wells = tuple(map(str.__add__, letters, numbers))
    columns = [
        _made("well", wells),
        _made("row", letters, is_index=True),
        _made("column", numbers, is_index=True),
    ]
    for grid, kind in zip(plate.grids, kinds, strict=True):
        for name, cells in _parts(sheet, grid.name or unnamed, grid.cells[rows, places], kind[rows, places]):
            columns.append(RawColumn(name, "", Cells(sheet.texts, cells.copy), sheet.parsed, sheet.separator))
    # A well's line is the one in the first grid of readings.
    main = plate.grids[int(np.argmax([np.count_nonzero(kind >= NUMBER) for kind in kinds]))]
    lines = np.array([main.lines.get(row, 0) for row in rows.tolist()], dtype=np.intp)
    return Body(columns, np.maximum.accumulate(lines.clip(min(main.lines.values()))), wells=wells)


def _made(name: str, texts: Sequence[str], is_index: bool = False) -> RawColumn:
    parsed = Parsed(Texts.of(texts))
    return RawColumn(name, "", Cells(parsed.texts, partial(np.arange, len(texts))), parsed, "", is_index)


def _parts(sheet: Sheet, name: str, cells: Ints, kinds: NDArray[np.uint8]) -> Iterator[tuple[str, Ints]]:
    """A layout that gives standards their amounts and other wells their names is two columns."""
    words = kinds == WORD
    if not (kinds != EMPTY).any():
        return
    if np.count_nonzero(kinds >= NUMBER) < _FEWEST_COLUMNS or len(sheet.texts.distinct(cells[words])[0]) < 2:
        yield name, cells
    else:
        yield f"{name} label", np.where(words, cells, NO_CELL)
        yield name, np.where(words, NO_CELL, cells)


def _headers(sheet: Sheet) -> dict[int, list[tuple[int, int]]]:
    """The rows that count 1, 2, 3 and on, each with the place and the length of every such count."""
    values = sheet.parsed.values
    candidates = np.flatnonzero((sheet.data[:-1] >= _FEWEST_COLUMNS) & (sheet.words[:-1] <= _FEWEST_COLUMNS))
    if len(candidates) > 1000:
        # Among many rows of data, a header follows a break or is the first.
        above = np.maximum(candidates - 1, 0)
        differs = (sheet.words[above] != sheet.words[candidates]) | (sheet.data[above] < _FEWEST_COLUMNS)
        candidates = candidates[sheet.after_blank[candidates] | differs]
    cells = ranges(sheet.firsts[candidates], sheet.widths[candidates])
    for number in range(_FEWEST_COLUMNS):
        cells = cells[values.take(cells + number, mode="clip") == number + 1]
    found: dict[int, list[tuple[int, int]]] = {}
    for cell, index in zip(
        cells.tolist(), (np.searchsorted(sheet.firsts, cells, "right") - 1).tolist(), strict=True
    ):
        offset = cell - int(sheet.firsts[index])
        rest = values[cell : cell - offset + sheet.widths[index]]
        count = int(np.append(rest != np.arange(1, len(rest) + 1), True).argmax())
        if _FEWEST_COLUMNS <= count <= max(_HEIGHTS):
            found.setdefault(index, []).append((offset, count))
    return {
        index: runs
        for index, runs in found.items()
        if sum(count for _, count in runs) == sheet.data[index]
        or (
            sheet.kinds_of(sheet.firsts[index : index + 1])[0] >= NUMBER
            and sum(count for _, count in runs) == sheet.data[index] - 1
            and runs[0][0] == 1
            and runs[0][1] in _HEIGHTS
            and sheet.row(index + 1).cell(0) == "A"
        )
    }


def _letter(sheet: Sheet, index: int, limit: int, header: Row, offset: int) -> str:
    """A row's letter: before its grid, or before the first of several grids side by side."""
    if index >= limit:
        return ""
    row = sheet.row(index)
    if row.is_filler and index + 1 < limit:
        return _letter(sheet, index + 1, min(limit, index + 2), header, offset)
    places = [0] if sheet.is_aligned else [offset - 1, min(header.pattern) - 1, min(header.pattern - {0}) - 1]
    return next(
        (text for place in places if len(text := row.cell(place).upper()) == 1 and text in LETTERS), ""
    )


def _cells(row: Row, header: Row, offset: int, count: int, is_lettered: bool) -> tuple[Ints, str] | None:
    """A row's cells under the header's numbers, and the label after them. None if they cannot be placed."""
    cells = np.full(count, NO_CELL)
    if not row.sheet.is_aligned:
        present = np.arange(offset, min(offset + count, row.width))
        cells[: len(present)] = row.first + present
        return cells, row.cell(offset + count)
    skip = 1 if is_lettered else 0
    if row.width - skip in (count, count + 1):
        return row.first + skip + np.arange(count), row.cell(skip + count)
    _, own, left, right = (part[skip:] for part in spans(row.sheet, np.array([row.index])))
    _, _, lefts, rights = (
        part[offset : offset + count] for part in spans(row.sheet, np.array([header.index]))
    )
    distances = np.minimum(np.abs(left[:, None] - lefts), np.abs(right[:, None] - rights))
    within = left <= rights[-1] + 1
    places = distances.argmin(axis=1)[within]
    if (np.diff(places) <= 0).any() or np.diff(rights).min() <= len("10 "):
        return None
    cells[places] = own[within]
    return cells, "" if within.all() else row.cell(row.width - 1)


def _lettered(sheet: Sheet, header: Row, offset: int, count: int, limit: int) -> tuple[list[Grid], int]:
    """The grid of the lettered rows, then one for each unlettered row that continues them; and their end."""
    layers: dict[int, Grid] = {}
    place, line, stop = -1, 0, header.index + 1
    for index in range(header.index + 1, limit):
        row = sheet.row(index)
        if row.is_filler:
            continue
        letter = _letter(sheet, index, limit, header, offset)
        if letter and LETTERS.index(letter) > place:
            place, line = LETTERS.index(letter), row.line
        elif letter:
            return [], stop
        elif not _continues(
            row,
            header,
            offset,
            line,
            layers,
            is_last=not _letter_follows(sheet, index, limit, header, offset),
        ):
            break
        found = _cells(row, header, offset, count, bool(letter))
        if found is None:
            return [], stop
        grid = layers.setdefault(
            row.line - line, Grid("", np.full((max(_HEIGHTS.values()), max(_HEIGHTS)), NO_CELL))
        )
        grid.cells[place, :count], grid.lines[place] = found[0], row.line
        if found[1] or (sheet.kinds_of(found[0]) != EMPTY).any():
            grid.endings.add(found[1])
        stop = index + 1
    goes_past_p = stop < limit and sheet.row(stop).cell(offset - 1) == "Q"
    is_part = (
        offset > 0 and header.cell(offset - 1) in ("", "<>") and len(layers[0].lines) >= 2
        if layers
        else False
    )
    if not layers or goes_past_p or not (count in _HEIGHTS or is_part):
        return [], stop
    width = min(width for width, height in _HEIGHTS.items() if count <= width and place < height)
    for grid in layers.values():
        grid.cells = grid.cells[: _HEIGHTS[width], :width]
    return [layers[layer] for layer in sorted(layers)], stop


def _letter_follows(sheet: Sheet, index: int, limit: int, header: Row, offset: int) -> bool:
    return any(
        _letter(sheet, later, limit, header, offset) for later in range(index + 1, min(index + 12, limit))
    )


def _continues(row: Row, header: Row, offset: int, line: int, layers: dict[int, Grid], is_last: bool) -> bool:
    """Whether a row without a letter holds further values for the wells of the lettered row above."""
    if row.sheet.is_aligned:
        is_indented = spans(row.sheet, np.array([row.index]))[2][0] > 1
    else:
        is_indented = row.filled[0] >= min(header.pattern - {0}, default=offset)
    is_expected = (
        row.line - line in layers or (len(layers[0].lines) == 1 and not row.after_blank) if layers else False
    )
    return bool(layers) and is_indented and (is_expected or not is_last)


def _unlettered(sheet: Sheet, header: Row, offset: int, count: int, limit: int) -> tuple[list[Grid], int]:
    """Grids without letters, one after another. The first row of each may begin with its time."""
    grids: list[Grid] = []
    index, times = header.index + 1, list[str]()
    if count not in _HEIGHTS or sheet.is_aligned:
        return [], index
    while index < limit:
        first = sheet.row(index)
        if not first.pattern or (grids and bool(times[0]) != (first.kind(0) >= NUMBER and offset > 0)):
            break
        rows = [
            row
            for row in sheet.rows(range(index, min(index + _HEIGHTS[count], limit)))
            if row.line < first.line + _HEIGHTS[count]
        ]
        index += len(rows)
        has_time = offset > 0 and first.kind(0) >= NUMBER
        ends = (
            index == limit
            or sheet.after_blank[index]
            or not sheet.data[index]
            or (has_time and sheet.row(index).kind(0) >= NUMBER)
        )
        is_whole = len(rows) == _HEIGHTS[count] or (has_time and len(rows) > 1)
        if not (ends and is_whole) or any(row.filled[0] < min(header.pattern) for row in rows[1:]):
            index -= len(rows)
            break
        grid = Grid("", np.full((_HEIGHTS[count], count), NO_CELL))
        for row in rows:
            found = _cells(row, header, offset, count, is_lettered=False)
            assert found is not None
            grid.cells[row.line - first.line], grid.lines[row.line - first.line] = found[0], row.line
        grids.append(grid)
        times.append(first.cell(0) if has_time else "")
    if len(grids) > 1:
        for grid, time in zip(grids, times, strict=True):
            grid.name = time
    return grids, index


def _title(above: Sequence[Row], header: Row, offset: int, count: int, is_alone: bool) -> str:
    """The cell right above the grid if there is just one there, or else the word in its corner."""
    if above and not header.sheet.is_aligned and (not is_alone or above[-1].is_lone):
        over = [place for place in above[-1].filled if offset - 1 <= place < offset + count]
        if len(over) == 1 and not is_alone:
            return above[-1].cell(over[0])
    corner = header.cell(offset - 1)
    has_title = is_alone and bool(above) and above[-1].is_lone and not header.after_blank
    return "" if has_title or _NO_NAME.fullmatch(corner) else corner
