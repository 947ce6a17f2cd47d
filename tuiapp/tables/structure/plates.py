"""The grids of one shape as one table, with a row for each well."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from engine import Ints
from tuiapp.tables.cells.forms import FAULT, NUMBER, WORD
from tuiapp.tables.cells.parsing import Parsed
from tuiapp.tables.cells.texts import NO_CELL, Cells, Texts
from tuiapp.tables.structure.bodies import Body, RawColumn
from tuiapp.tables.structure.grids import Grid, find_headers
from tuiapp.tables.structure.sheet import Sheet
from tuiapp.tables.wells import LETTERS

#: The columns that every plate begins with.
POSITION = ("well", "row", "column")
_TITLE_ROWS = 20


class Plate(NamedTuple):
    grids: list[Grid]
    titles: list[str]
    #: The sheet's rows that it takes up.
    rows: list[range]


def find_plates(sheet: Sheet) -> list[Plate]:
    """One plate for each shape of grid in the sheet."""
    plates: dict[tuple[int, ...], Plate] = {}
    taken = [range(0)]
    for header in find_headers(sheet):
        top = header.row.index
        grids, stop = header.grids()
        if not grids:
            continue
        lead = next(rows.stop for rows in reversed(taken) if rows.stop <= top)
        title = header.title(sheet.rows(range(lead, top)[-_TITLE_ROWS:]))
        taken.append(range(top, stop))
        plate = plates.setdefault(grids[0].cells.shape, Plate([], [], []))
        for grid in grids:
            grid.name = grid.name or title
        plate.grids.extend(grid for grid in grids if (sheet.kinds_of(grid.cells) >= FAULT).any())
        plate.titles.append(title)
        plate.rows.append(taken[-1])
    return [plate for plate in plates.values() if plate.grids]


def plate_body(sheet: Sheet, plate: Plate, unnamed: str = "value") -> Body:
    """One row for each well that any grid fills, in reading order."""
    kinds = [sheet.kinds_of(grid.cells) for grid in plate.grids]
    rows, places = np.nonzero(np.logical_or.reduce([kind >= FAULT for kind in kinds]))
    letters, numbers = [LETTERS[row] for row in rows.tolist()], [str(place + 1) for place in places.tolist()]
    wells = tuple(map(str.__add__, letters, numbers))
    columns = list(map(_position, POSITION, (wells, letters, numbers)))
    for grid in plate.grids:
        for name, cells in _parts(sheet, grid.name or unnamed, grid.cells[rows, places]):
            columns.append(RawColumn(name, "", Cells(sheet.texts, cells.copy), sheet.parsed, sheet.separator))
    # A well's line is its line in the first grid with the most readings.
    main = plate.grids[int(np.argmax([np.count_nonzero(kind >= NUMBER) for kind in kinds]))]
    lines = np.array([main.lines.get(row, min(main.lines.values())) for row in rows.tolist()], dtype=np.intp)
    return Body(columns, np.maximum.accumulate(lines), wells=wells)


def _position(name: str, texts: Sequence[str]) -> RawColumn:
    parsed = Parsed(Texts.of(texts))
    cells = Cells(parsed.texts, partial(np.arange, len(texts)))
    return RawColumn(name, "", cells, parsed, "", may_be_index=name != "well")


def _parts(sheet: Sheet, name: str, cells: Ints) -> Iterator[tuple[str, Ints]]:
    """A layout that gives standards their amounts and other wells their names is two columns."""
    kinds = sheet.kinds_of(cells)
    words, numbers = kinds == WORD, kinds >= NUMBER
    amounts = len(np.unique(sheet.parsed.values[cells[numbers]]))
    # Amounts repeat, or fill a small part of the plate; readings with a stray word do neither.
    is_layout = 2 * amounts <= np.count_nonzero(words | numbers)
    if words.any() and amounts > 2 and is_layout:
        yield f"{name} label", np.where(words, cells, NO_CELL)
        yield name, np.where(words, NO_CELL, cells)
    else:
        yield name, cells
