"""A view's table: it sorts, and scrolls both ways."""

import math

from tuiapp.board.board import Board, Pane
from tuiapp.board.notes import waiting
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, hints, scrolled
from tuiapp.reports.grid import Cell, Grid, cell_text


class GridPane(Pane):
    def __init__(self) -> None:
        self.top = self.left = self.hidden = 0
        #: Counts through the columns, each upwards and then downwards; 0 is the grid's own order.
        self.sorting = 0
        self.of: object = None

    def _grid(self, board: Board) -> tuple[Grid | None, list[int], int]:
        """The grid, its rows in the order shown, and the chosen row's place among them."""
        if self.of != (of := (board.view.name, 0 if board.view.preview else board.page)):
            self.of, self.top, self.left, self.sorting = of, 0, 0, 0
        grid = board.view.grid and board.view.grid(board)
        if not grid or not grid.rows:
            return grid, [], 0
        rows = grid.rows
        order, (column, downwards) = list(range(len(rows))), divmod(self.sorting - 1, 2)
        if 0 <= column < len(grid.headings):
            order.sort(key=lambda i: _sort_key(rows[i][column]), reverse=bool(downwards))
        row = board.view.row(board)
        return grid, order, order.index(row) if row is not None and row < len(order) else 0

    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        (grid, order, at), focused, rows = self._grid(board), board.focus == "grid", max(1, height - 3)
        view, keys = board.view, []
        body = [] if view.preview else waiting(board, width - 2)
        if grid is not None:
            self.top = scrolled(self.top, at, rows, len(order))
            shown = order[self.top : self.top + rows]
            columns = [
                Column(
                    heading + ("", " ↑", " ↓")[(1 + (self.sorting - 1) % 2) * ((self.sorting - 1) // 2 == j)],
                    [cell_text(grid.rows[i][j]) for i in shown],
                    j,
                    grid.is_text(j),
                )
                for j, heading in enumerate(grid.headings)
                if j == 0 or j > self.left
            ]
            body, self.hidden = table(
                board.pen, columns, width - 2, [""] * len(shown), at - self.top, focused
            )
            keys = [("Enter", view.choose[0])] if view.choose else []
            keys += [("S", "sort"), *[("←→", "more columns")] * bool(self.hidden or self.left)]
        title = view.title
        if view.name == "readback":
            title = ("Unknowns", "Recovery of the standards")[board.page]
            keys = [("t", ("standards", "unknowns")[board.page]), ("B", "type a reading"), *keys]
        note = [(f"{at + 1:,} of {len(order):,}", "dim")] * (len(order) > rows)
        return board.pen.frame(body, width, height, board.title("grid", title), focused, note, hints(keys))

    def move(self, board: Board, across: int, down: int) -> None:
        _, order, at = self._grid(board)
        self.left = max(0, self.left + (across if across < 0 or self.hidden else 0))
        if order and down:
            board.row = order[max(0, min(len(order) - 1, at + down))]

    def enter(self, board: Board) -> None:
        _, order, at = self._grid(board)
        if order and board.view.choose:
            board.view.choose[1](board, order[at])

    def sort(self, board: Board) -> None:
        if grid := self._grid(board)[0]:
            self.sorting = (self.sorting + 1) % (2 * len(grid.headings) + 1)


def _sort_key(cell: Cell) -> tuple[int, float, str]:
    """Numbers, then text with shorter names first so that P2 precedes P10, then blanks."""
    if isinstance(cell, str):
        return 1, len(cell), cell
    return (2, 0, "") if cell is None or math.isnan(cell) else (0, cell, "")


class TextPane(Pane):
    """Sentences wrap. The rows of a table do not: they scroll sideways."""

    top = left = 0

    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        pen, text = board.pen, board.view.text(board) if board.view.text else ""
        rows = [pen.spell(row) for row in text.split("\n")]
        overhang = max(0, max((len(row) for row in rows if _is_tabular(row)), default=0) - width + 3)
        self.left = max(0, min(self.left, overhang))
        lines = [
            [(" ", ""), *line]
            for row in rows
            for line in ([[(row[self.left :], "")]] if _is_tabular(row) else pen.wrap([(row, "")], width - 3))
        ]
        self.top = max(0, min(self.top, len(lines) - height + 2))
        more = hints(
            [("←→", "wider")] * bool(overhang) + [("↓", "more")] * (self.top + height - 2 < len(lines))
        )
        return pen.frame(lines[self.top :], width, height, board.title("text", "Summary"), True, foot=more)

    def move(self, board: Board, across: int, down: int) -> None:
        self.top, self.left = self.top + down, self.left + 8 * across


def _is_tabular(row: str) -> bool:
    return row.strip().count("  ") > 1
