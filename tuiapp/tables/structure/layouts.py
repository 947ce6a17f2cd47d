"""A separate file that says what is in each well of a plate."""

import os
from collections.abc import Iterable

import numpy as np

from engine import InputError, Notice
from tuiapp.tables.phrases import listed
from tuiapp.tables.structure.bodies import Body, RawColumn
from tuiapp.tables.structure.finding import Found, find_tables
from tuiapp.tables.structure.plates import POSITION, find_plates, plate_body
from tuiapp.tables.structure.sheet import Sheet
from tuiapp.tables.wells import well_name


def read_layout(name: str, sheets: Iterable[Sheet]) -> list[Body]:
    """The grids of a layout file, or else its lists that have a column of wells."""
    parts = []
    for sheet in sheets:
        if plates := find_plates(sheet):
            for plate in plates:
                body = plate_body(sheet, plate, unnamed=os.path.splitext(name)[0])
                parts.append(Body(body.columns[len(POSITION) :], body.lines, wells=body.wells))
            continue
        for table in find_tables(sheet):
            body = table.read(None)
            if column := _well_column(body):
                body.wells = _wells(column)
                body.columns.remove(column)
                parts.append(body)
    if not parts:
        raise InputError(
            f"the layout {name} has no plate grid, and no table with a column of wells", "layout"
        )
    for part in parts:
        named = list(filter(None, part.wells))
        if len(set(named)) < len(named):
            twice = next(well for well in named if named.count(well) > 1)
            raise InputError(f"the layout {name} has the well {twice} more than once", "layout")
    return parts


def has_wells(table: Found) -> bool:
    return bool(table.sample.wells) or _well_column(table.sample) is not None


def lay_out(body: Body, layout: list[Body], name: str) -> None:
    """Add the layout's columns to a table of wells, before its readings."""
    at = len(POSITION) if body.wells else 0
    if not body.wells:
        column = _well_column(body)
        if column is None:
            raise InputError("a layout needs a plate grid, or a table with a column of wells", "layout")
        body.wells = _wells(column)
    added = []
    for part in layout:
        places = {well: row for row, well in enumerate(part.wells) if well}
        rows = np.array([places.get(well, -1) for well in body.wells], dtype=np.intp)
        if (rows < 0).all():
            raise InputError(f"the layout {name} has none of the wells that were read", "layout")
        # The same names on a larger plate are other wells.
        if all(map(_fits_96, body.wells)) and len(body.wells) == 96 and not all(map(_fits_96, places)):
            raise InputError(f"the layout {name} is for 384 wells, but the plate has 96", "layout")
        added += [
            column._replace(cells=column.cells.take(rows), may_be_index=False, every=None)
            for column in part.columns
        ]
        present = set(body.wells)
        if absent := [well for well in places if well not in present]:
            body.notes.append(Notice(f"There is no reading for the layout's {listed(absent, 6)}.", "layout"))
    body.columns[at:at] = added
    body.notes.append(
        Notice(f"{name} gives each well's {listed([column.name for column in added])}.", "layout")
    )


def _fits_96(well: str) -> bool:
    return bool(well) and well[0] <= "H" and int(well[1:]) <= 12


def _wells(column: RawColumn) -> tuple[str, ...]:
    texts, codes = column.cells.all_distinct
    names = list(map(well_name, texts))
    return tuple(names[code] for code in codes.tolist())


def _well_column(body: Body) -> RawColumn | None:
    """The column that is nearly all wells. Samples can be called A1 too, so its name decides a tie."""
    found = [
        column
        for column in body.columns[:40]
        if well_name(column.cells[0]) and np.mean(list(map(bool, _wells(column)))) > 0.9
    ]
    return min(found, key=lambda column: "well" not in column.name.lower(), default=None)
