"""Choosing a file, and a table within one. Both show a preview."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from engine import InputError, counted
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, Pen
from tuiapp.screens.dialogs import Item, Menu
from tuiapp.tables.options import Listing
from tuiapp.tables.reading import read_table

_PREVIEW_BYTES, _PREVIEW_ROWS, _PREVIEW_COLUMNS = 1 << 16, 4, 20
#: How many of a folder's matching entries are looked at, and how many listed. Typing reaches the rest.
_MOST_FILES, _MOST_LISTED = 5000, 200


def _preview(pen: Pen, header: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[Line]:
    rows = rows[:_PREVIEW_ROWS]
    columns = [
        Column(name, [row[j] if j < len(row) else "" for row in rows], j)
        for j, name in enumerate(header[:_PREVIEW_COLUMNS])
    ]
    return table(pen, columns, width, [""] * len(rows), None, False)[0] if columns else []


def table_picker(
    pen: Pen, listings: Sequence[Listing], now: int | None, accept: Callable[[str], None]
) -> Menu:
    items = [
        Item(
            f"{each.number} {each.title or ', '.join(each.header)}",
            partial(accept, str(each.number)),
            f"{counted(each.rows, 'row')}, lines {each.first_line} to {each.last_line}",
            " ".join(each.header),
            partial(_preview, pen, each.header, each.preview),
        )
        for each in listings
    ]
    return Menu(pen, f"This file has {counted(len(items), 'table')}: which one?", items, at=(now or 1) - 1)


class FilePicker(Menu):
    """The typed text is a path: its folder is listed, and its last part narrows the list."""

    def __init__(self, pen: Pen, title: str, accept: Callable[[str], None], folder: str = "") -> None:
        super().__init__(pen, title, ())
        self.accept = accept
        self.input.value, self.input.placeholder = os.path.join(folder, ""), "a name, or a path"

    def matches(self, typed: str) -> Sequence[Item]:
        folder, start = os.path.split(typed)
        try:
            with os.scandir(os.path.expanduser(folder) or ".") as entries:
                wanted = (entry for entry in entries if start.casefold() in entry.name.casefold())
                listed = [entry for entry in islice(wanted, _MOST_FILES) if entry.is_dir() or entry.is_file()]
                names = [f"{entry.name}/" if entry.is_dir() else entry.name for entry in listed]
        except (OSError, ValueError):
            return []
        names = [name for name in names if not name.startswith(".") or start.startswith(".")]
        names.sort(key=lambda name: (name.rstrip("/") != start, name.endswith("/"), name.casefold()))
        names = names[:_MOST_LISTED]
        if start in ("", ".."):
            names.append("../")
        paths = [os.path.expanduser(os.path.join(folder, name)) for name in names]
        files = [
            Item(name, partial(self.accept, path), preview=partial(self._peek, path))
            for name, path in zip(names, paths, strict=True)
        ]
        return files if start else [*self.items, *files]

    def attempt(self, action: Callable[[], object]) -> None:
        """A folder is entered, and a file is opened."""
        if self.item and self.item.text.endswith("/"):
            folder = os.path.join(os.path.dirname(self.input.value), self.item.text)
            self.input.value = os.path.join(os.path.normpath(folder), "")
            self.input.action_end()
        else:
            super().attempt(action)

    def _peek(self, path: str, width: int) -> list[Line]:
        """The heading and first rows as Reweigh would read them, or why it cannot. Only the start is read."""
        if not os.path.isfile(path):
            return []
        try:
            with open(path, "rb") as file:
                start = file.read(_PREVIEW_BYTES + 1)
            if len(start) > _PREVIEW_BYTES:
                if b"\0" in start:
                    return [[("too large to preview", "dim")]]
                start = start[: start.rfind(b"\n") + 1]
            found = read_table(path, data=start)
        except (OSError, InputError) as error:
            return [[(str(error), "dim")]]
        columns = found.columns[:_PREVIEW_COLUMNS]
        rows = [
            [column.cell(row) for column in columns] for row in range(min(_PREVIEW_ROWS, len(found.lines)))
        ]
        return _preview(self.pen, [column.name for column in columns], rows, width)
