"""The column chooser: a row for each column with its first values, and a letter to give it a part."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, Static

from engine import InputError, parse, quoted
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, Pen, hints
from tuiapp.screens.dialogs import CLOSE, Dialog, Prompt, inside
from tuiapp.tables.options import NO_DILUTION, NO_ROLES, Choice
from tuiapp.tables.selection.terms import proposing_columns
from tuiapp.tables.table import Table
from tuiapp.tables.weights import RULES
from tuiapp.widgets.styling import content

#: The parts that one column each can have: the field of Choice, and its word.
_SINGLE = {"weights": "weights", "by": "group", "role": "role", "sample": "sample", "dilution": "dilution"}
#: A column with fewer different values is a dilution or a plate's number, rather than a reading.
_LEAST_LEVELS = 5
_FIRST_VALUES = 5


class ColumnChooser(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        CLOSE,
        Binding("q", "close"),
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
        Binding("y", "response"),
        Binding("Y,plus", "replicate"),
        Binding("x,space", "predictor"),
        Binding("w", "weights"),
        Binding("g", "single('by')"),
        Binding("r", "single('role')"),
        Binding("s", "single('sample')"),
        Binding("d", "single('dilution')"),
        Binding("e", "expression"),
        Binding("t", "tables"),
    ]

    def __init__(
        self,
        pen: Pen,
        found: Table,
        choice: Choice,
        accept: Callable[[Choice], None],
        tables: Callable[[], None],
        likely_x: str | None = None,
    ) -> None:
        super().__init__(pen, f"Columns of {found.name}")
        self.table, self.accept, self.tables = found, accept, tables
        self.likely_x = likely_x
        self.columns = {column.name: column for column in found.columns}
        self.choice = self._resolved(choice)
        #: The columns, then the expressions in use.
        self.names = list(dict.fromkeys([*self.columns, *self._responses, *self.choice.x]))
        self.list, self.headings = OptionList(compact=True), Static()

    def _resolved(self, choice: Choice) -> Choice:
        """With the columns' exact names, and without those that this table does not have."""

        def known(name: str | None) -> str | None:
            if name is None or name in (*RULES, NO_ROLES):
                return name
            if column := self.table.find(name):
                return column.name
            try:
                return name if all(map(self.table.find, parse(name, factors=True).names)) else None
            except InputError:
                return None

        singles = {part: known(getattr(choice, part)) for part in ("y", *_SINGLE)}
        x, more_y = (tuple(filter(None, map(known, names))) for names in (choice.x, choice.more_y))
        return Choice(x=x, more_y=more_y, **singles)

    @property
    def _responses(self) -> tuple[str, ...]:
        return (self.choice.y, *self.choice.more_y) if self.choice.y else ()

    @property
    def _highlighted(self) -> str:
        return self.names[self.list.highlighted or 0]

    @property
    def _proposed(self) -> tuple[str, ...]:
        """The likely x, until it is given a part or another predictor is marked."""
        name = self.likely_x
        return (name,) if name and not self.choice.x and not self._part(name, []) else ()

    @property
    def _implied(self) -> list[str]:
        """With no predictor marked or proposed, every numeric column that has no other part is one."""
        if self.choice.x or not self.choice.y or self._proposed:
            return list(self._proposed)
        taken = {getattr(self.choice, part) for part in _SINGLE}
        for name in self._responses:
            taken.update([name] if name in self.columns else parse(name).names)
        return [
            name for name, column in self.columns.items() if column.kind == "number" and name not in taken
        ]

    def compose(self) -> ComposeResult:
        keys = [("y", "response"), ("x", "predictor"), ("w", "weights"), ("g", "group"), ("Enter", "done")]
        with self.box(keys):
            yield from (self.headings, self.list, self.message)

    def on_mount(self) -> None:
        varied = [
            name
            for name, column in self.columns.items()
            if column.kind == "number" and len(np.unique(column.values[:1000])) >= _LEAST_LEVELS
        ]
        likeliest = 0 if self._proposed else -1  # a log has its main reading first, and other tables last
        self._list(self.names.index(varied[likeliest]) if varied and not self.choice.y else 0)
        self.call_after_refresh(self.list.scroll_to_highlight)

    def _part(self, name: str, implied: list[str]) -> str:
        choice = self.choice
        if name in self._responses:
            return "y"
        if name in choice.x or name in implied:
            part = "x" if name in choice.x else "(x)"
            return f"{part}, w {choice.weights}" if choice.weights in RULES else part
        return next((word for part, word in _SINGLE.items() if getattr(choice, part) == name), "")

    def _list(self, at: int) -> None:
        first, implied = range(min(_FIRST_VALUES, len(self.table.lines))), self._implied
        own = [self.columns.get(name) for name in self.names]
        values = ["  ".join(each.cell(i) or "-" for i in first) if each else "" for each in own]
        columns = [
            Column("use", [self._part(name, implied) for name in self.names], 0, True, 8, ["key"] * len(own)),
            Column("column", self.names, 0, True, names=True),
            Column("holds", [each.kind if each else "formula" for each in own], 1, True),
            Column("first values", values, 2, True),
        ]
        (headings, *rows), _ = table(
            self.pen, columns, inside(self.app.size.width), [""] * len(own), None, False
        )
        self.headings.update(content(self.pen, headings))
        self.list.set_options([content(self.pen, row) for row in rows])
        self.list.highlighted = at
        self.say(*self._advice())

    def _advice(self) -> list[Line]:
        text = "Mark the response with y, then predictors with x."
        if self._proposed:
            text = "Mark the response with y. Time is the predictor, unless x marks another."
        elif self._implied:
            text = "Mark predictors with x, or keep all those shown as (x)."
        keys = [("e", "expression"), ("Y", "another y"), ("r", "role"), ("s", "sample"), ("d", "dilution")]
        if len(self.table.listings) > 1:
            keys.append(("t", "tables"))
        return [[(text, "")], hints(keys)]

    def _without(self, name: str) -> Choice:
        """The choice with no part for this column."""
        choice, responses = self.choice, [each for each in self._responses if each != name]
        freed = {part: None for part in _SINGLE if getattr(choice, part) == name}
        x = tuple(each for each in choice.x if each != name)
        return replace(choice, y=next(iter(responses), None), more_y=tuple(responses[1:]), x=x, **freed)

    def _give(self, had: bool, **parts: object) -> None:
        """Give the highlighted column a part, or if it `had` that part take it away."""
        self.choice = self._without(self._highlighted)
        if not had:
            self.choice = replace(self.choice, **parts)  # type: ignore[arg-type]
        self._list(self.list.highlighted or 0)

    def action_response(self) -> None:
        self._give(self._highlighted in self._responses, y=self._highlighted, more_y=())

    def action_replicate(self) -> None:
        y, *more = (*self._responses, self._highlighted)
        self._give(self._highlighted in self._responses, y=y, more_y=tuple(more))

    def action_predictor(self) -> None:
        x = tuple(name for name in self.names if name in (*self.choice.x, self._highlighted))
        self._give(self._highlighted in self.choice.x, x=x)

    def action_single(self, part: str) -> None:
        had = getattr(self.choice, part) == self._highlighted
        if had and part == "dilution":  # or else it would be found again by its name
            self._give(False, dilution=NO_DILUTION)
        else:
            self._give(had, **{part: self._highlighted})

    def action_weights(self) -> None:
        """On the predictor it goes through 1/x, 1/x2 and none, and the column stays the predictor."""
        if self._highlighted in self.choice.x or self._implied == [self._highlighted]:
            turns = [None, *RULES]
            at = turns.index(self.choice.weights) if self.choice.weights in turns else 0
            self.choice = replace(self.choice, weights=turns[(at + 1) % len(turns)])
            self._list(self.list.highlighted or 0)
        elif self._highlighted in self._responses:
            self.refuse(InputError("To weight by the response, set weights to 1/y in the settings"))
        else:
            self.action_single("weights")

    def action_expression(self) -> None:
        """The expression takes the place of the highlighted column, as the response if that was one."""
        old = self._highlighted

        def accept(text: str) -> None:
            with proposing_columns(self.table, text):
                expression = parse(text, factors=True)
                for name in expression.names:
                    if not self.table.find(name):
                        raise expression.refusal(name, f"there is no column {name}")
            is_response = old in self._responses and (old in expression.names or old not in self.columns)
            if old in expression.names or old not in self.columns:
                self.choice = self._without(old)
            self.choice = self._without(text)
            if is_response:
                self.choice = replace(self.choice, y=text, more_y=())
            else:
                self.choice = replace(self.choice, x=(*self.choice.x, text))
            self.names = list(dict.fromkeys([*self.names, text]))
            self._list(self.names.index(text))

        hint = f"Such as {self._examples(old)}. On the response, it becomes the response."
        prompt = Prompt(self.pen, "Expression", hint, accept, quoted(old) if old in self.columns else old)
        prompt.input.select_on_focus = True  # typing replaces the name, and an arrow keeps it
        self.app.push_screen(prompt)

    def _examples(self, highlighted: str) -> str:
        """Expressions of this file's columns, and of the highlighted one if it can be."""
        names = sorted(self.columns, key=lambda name: name != highlighted)
        x = quoted(next((name for name in names if self.columns[name].kind == "number"), names[0]))
        label = next((name for name in names if self.columns[name].kind == "text"), None)
        return f"log10({x}), 1/{x} or " + (f"{x}*{quoted(label)}" if label else f"factor({x})")

    def action_tables(self) -> None:
        if len(self.table.listings) > 1:
            self.attempt(self.tables)

    def action_move(self, by: int) -> None:
        self.list.highlighted = max(0, (self.list.highlighted or 0) + by)

    def on_option_list_option_selected(self) -> None:
        if not self.choice.y:
            self.action_response()
        self.attempt(lambda: self.accept(replace(self.choice, x=self.choice.x or self._proposed)))
