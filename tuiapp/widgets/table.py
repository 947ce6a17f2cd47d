"""A view's table: it sorts, and scrolls both ways."""

import math
import re
from dataclasses import dataclass

from textual.message import Message

from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, hints, scrolled
from tuiapp.reports.grid import Cell, Grid, cell_text
from tuiapp.widgets.pane import LinePane


@dataclass
class RowsMoved(Message):
    """Another pane asks for the table's cursor to move."""

    by: int


@dataclass
class RowHighlighted(Message):
    row: int


@dataclass
class RowChosen(Message):
    row: int


class TablePane(LinePane):
    NUMBER = 2
    _top = _left = _hidden = 0
    #: The column that is sorted by, and whether downwards. None is the grid's own order.
    _sorting: tuple[int, bool] | None = None
    _subject: object = None

    def _rows(self) -> tuple[list[int], int]:
        """The grid's rows in the order shown, and the chosen row's place among them."""
        shown, view = self.state.content.table, self.state.view
        if shown is None or not shown.grid.rows:
            return [], 0
        if self._subject != (view, shown.title):
            self._subject, self._top, self._left, self._sorting = (view, shown.title), 0, 0, None
        grid = shown.grid
        # The grid is kept beside its order, so that no other can take its id.
        order, _ = self.remember("order", (id(grid), self._sorting), lambda: (self._order(grid), grid))
        return order, order.index(min(view.chosen_row(), len(order) - 1))

    def _order(self, grid: Grid) -> list[int]:
        order = list(range(len(grid.rows)))
        if self._sorting is not None and self._sorting[0] < len(grid.headings):
            column, downwards = self._sorting
            order.sort(key=lambda i: sort_key(grid.rows[i][column]), reverse=downwards)
        return order

    def rows_wanted(self) -> int:
        shown = self.state.content.table
        return len(shown.grid.rows) + 1 if shown and shown.grid.rows else 3

    def draw(self, width: int, height: int) -> list[Line]:
        shown, (order, at), rows = self.state.content.table, self._rows(), max(1, height - 1)
        if shown is None:
            self.entitle(self.state.view.title)
            return (
                []
                if self.state.content.chart is None and "plot" in self.state.view.panes()
                else self.waiting(width)
            )
        self._top = scrolled(self._top, at, rows, len(order))
        grid, seen = shown.grid, order[self._top : self._top + rows]
        columns = []
        for j, heading in enumerate(grid.headings):
            if j == 0 or j > self._left:
                cells = [cell_text(grid.rows[i][j]) for i in seen]
                rank = len(grid.headings) if heading in shown.minor and not self._left else j
                columns.append(Column(heading + self._arrow(j), cells, rank, grid.is_text(j)))
        focused = self.screen.focused is self
        lines, self._hidden = table(self.pen, columns, width, [""] * len(seen), at - self._top, focused)
        self.entitle(
            shown.title,
            [(f"{at + 1:,} of {len(order):,}", "dim")] if len(order) > rows else [],
            hints([("Enter", shown.enter)]) if shown.enter else [],
            hints([("←→", "more columns")]) if self._hidden or self._left else [],
            hints([("S", "sort")]),
        )
        return lines

    def _arrow(self, column: int) -> str:
        if self._sorting is None or self._sorting[0] != column:
            return ""
        return " ↓" if self._sorting[1] else " ↑"

    def move(self, across: int, down: int) -> None:
        order, at = self._rows()
        if across < 0 or self._hidden:
            self._left = max(0, self._left + across)
        if order and down:
            self.post_message(RowHighlighted(order[max(0, min(len(order) - 1, at + down))]))

    def enter(self) -> None:
        order, at = self._rows()
        if order:
            self.post_message(RowChosen(order[at]))

    def sort(self) -> None:
        """Through the columns, each upwards and then downwards, and back to the grid's own order."""
        if self._rows()[0] and (shown := self.state.content.table):
            columns = range(len(shown.grid.headings))
            turns = [None, *((j, downwards) for j in columns for downwards in (False, True))]
            at = turns.index(self._sorting) if self._sorting in turns else 0
            self._sorting = turns[(at + 1) % len(turns)]


def sort_key(cell: Cell) -> tuple[int, float, str]:
    """Numbers, then text by the alphabet with P2 before P10, then blanks."""
    if isinstance(cell, str):
        return 1, 0, re.sub(r"\d+", lambda digits: digits[0].zfill(20), cell.casefold())
    return (2, 0, "") if cell is None or math.isnan(cell) else (0, cell, "")
