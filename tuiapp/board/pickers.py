"""Choosing a file, and choosing its columns. Both show a preview."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import islice

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.models.basis import distinct
from tuiapp.board.dialogs import CLOSERS, MOVES, Item, Menu, box_width, sentence
from tuiapp.board.textfield import TextField
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, Pen, hints, scrolled
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice
from tuiapp.tables.reading import read_table
from tuiapp.tables.table import Table

_PREVIEW_BYTES, _PREVIEW_ROWS, _MOST_FILES = 1 << 16, 4, 5000


@lru_cache(maxsize=32)
def _peek(path: str, _stamp: int) -> list[list[str]] | str:
    """The heading and first rows as Reweigh would read them, or why it cannot. Only the start is read."""
    try:
        with open(path, "rb") as file:
            start = file.read(_PREVIEW_BYTES + 1)
        if len(start) > _PREVIEW_BYTES:
            if start.startswith((b"PK", b"\x1f\x8b", b"\x93NUMPY")):
                return "too large to preview"
            start = start[: start.rfind(b"\n") + 1]
        found = read_table(path, data=start)
    except (OSError, InputError) as error:
        return str(error)
    columns = found.columns[:20]
    rows = range(min(_PREVIEW_ROWS, len(found.lines)))
    return [[column.name, *(column.cell(row) for row in rows)] for column in columns]


class FilePicker(Menu):
    """The typed text is a path: its folder is listed, and its last part narrows the list."""

    def __init__(self, title: str, accept: Callable[[str], None], folder: str = "") -> None:
        super().__init__(title, ())
        self.accept = accept
        self.field = TextField(os.path.join(folder, ""))
        self._entered = False

    def _paths(self) -> list[str]:
        folder, start = os.path.split(self.field.text)
        try:
            with os.scandir(os.path.expanduser(folder) or ".") as entries:
                wanted = (entry for entry in entries if start.casefold() in entry.name.casefold())
                names = [
                    e.name + "/" * e.is_dir()
                    for e in islice(wanted, _MOST_FILES)
                    if e.is_dir() or e.is_file()
                ]
        except (OSError, ValueError):
            return []
        names = [name for name in names if not name.startswith(".") or start.startswith(".")]
        names.sort(key=lambda name: (name.rstrip("/") != start, name.endswith("/"), name.casefold()))
        return [os.path.join(folder, name) for name in names + ["../"] * (start in ("", ".."))]

    def matches(self) -> Sequence[Item]:
        folder = os.path.dirname(self.field.text)
        return [Item(path[len(folder) :].lstrip("/"), partial(self._open, path)) for path in self._paths()]

    def _open(self, path: str) -> None:
        if path.endswith("/"):
            self.field, self.at, self._entered = TextField(os.path.join(os.path.normpath(path), "")), 0, True
        else:
            self.accept(os.path.expanduser(path))

    def press(self, key: str) -> bool:
        self._entered = False
        return super().press(key) and not self._entered

    def rows(self) -> int:
        return 10

    def below(self, pen: Pen, width: int) -> list[Line]:
        paths = self._paths()
        path = os.path.expanduser(paths[min(self.at, len(paths) - 1)]) if paths else "/"
        found = _peek(path, os.stat(path).st_mtime_ns) if os.path.isfile(path) else ""
        if isinstance(found, str):
            lines = pen.inset(found, "dim", width)
        else:
            columns = [Column(cells[0], cells[1:], j) for j, cells in enumerate(found)]
            lines, _ = table(pen, columns, width, [""] * (len(found[0]) - 1), None, False)
        return [pen.fit([], width, ("─", "dim")), *(lines + [[]] * _PREVIEW_ROWS)[: _PREVIEW_ROWS + 1]]


def _varies(values: Floats) -> bool:
    """Whether a column could be a reading, as against a dilution or a plate's number."""
    return distinct(values[np.isfinite(values)], 5) == 5


class ColumnPicker:
    """A row for each column, with its first values. A letter gives the column its role."""

    ROLES = {"y": "y", "x": "x", "w": "weights", "g": "group"}  # noqa: RUF012

    def __init__(self, found: Table, choice: Choice, accept: Callable[[Choice], None], why: str = "") -> None:
        self.table, self.accept, self.error = found, accept, why
        named = [
            ("y", choice.y),
            ("weights", choice.weights),
            ("group", choice.by),
            *(("x", x) for x in choice.x),
        ]
        self.roles = {column.name: role for role, name in named if name and (column := found.find(name))}
        self.rule = None if "weights" in self.roles.values() else choice.weights
        varied = [
            j for j, column in enumerate(found.columns) if column.kind == "number" and _varies(column.values)
        ]
        self.at, self.top = varied[-1] if varied and not choice.y else 0, 0

    def paste(self, text: str) -> None:
        pass

    def _choice(self) -> Choice:
        def named(role: str) -> list[str]:
            return [column.name for column in self.table.columns if self.roles.get(column.name) == role]

        y, weights, by = (next(iter(named(role)), None) for role in ("y", "weights", "group"))
        return Choice(y, tuple(named("x")), weights or self.rule, by)

    def press(self, key: str) -> bool:
        self.error, name = "", self.table.columns[self.at].name
        moves = MOVES | {"j": 1, "k": -1}
        self.at = max(0, min(len(self.table.columns) - 1, self.at + moves.get(key, 0)))
        if role := self.ROLES.get("x" if key == "space" else key):
            had = self.roles.pop(name, None)
            self.roles = {other: own for other, own in self.roles.items() if own != role or role == "x"}
            self.roles |= {name: role} if had != role else {}
        if key != "enter":
            return key in (*CLOSERS, "q")
        if "y" not in self.roles.values():
            self.roles[name] = "y"
        try:
            self.accept(
                select(self.table, self._choice()).choice
                if len(self.table.lines) < 50_000
                else self._choice()
            )
        except InputError as error:
            self.error = sentence(error)
        return not self.error

    def draw(self, pen: Pen, width: int, height: int) -> list[Line]:
        width, every = box_width(width), self.table.columns
        note = (
            self.error
            or "Mark the response with y. Then mark predictors with x, or keep all those shown as (x)."
        )
        head = pen.inset(note, "alarm" if self.error else "", width - 2)
        rows = max(1, min(len(every), height - 3 - len(head)))
        self.top = scrolled(self.top, self.at, rows, len(every))
        shown, first = every[self.top : self.top + rows], range(min(5, len(self.table.lines)))
        implied = "y" in self.roles.values() and "x" not in self.roles.values()
        columns = [
            Column(
                "role",
                [self.roles.get(each.name, "(x)" * (implied and each.kind == "number")) for each in shown],
                0,
                True,
                7,
            ),
            Column("column", [each.name for each in shown], 0, True),
            Column("holds", [each.kind for each in shown], 1, True),
            Column(
                "first values", ["  ".join(each.cell(i) or "-" for i in first) for each in shown], 2, True
            ),
        ]
        body, _ = table(pen, columns, width - 2, [""] * len(shown), self.at - self.top, True)
        keys = hints(
            [("y", "response"), ("x", "predictor"), ("w", "weights"), ("g", "group"), ("Enter", "done")]
        )
        title = [(f"Columns of {self.table.name}", "key")]
        return pen.frame(head + body, width, min(height, len(head) + len(body) + 2), title, True, foot=keys)
