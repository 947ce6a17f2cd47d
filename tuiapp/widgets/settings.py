"""The loss selector, and the settings under it."""

from dataclasses import dataclass

from textual.message import Message
from textual.widgets import OptionList

from engine import LOSSES, brief
from tuiapp.drawing.text import Line, Pen, hints
from tuiapp.session.fields import DEGREE, DELTA, LAM, LOSS, Field, fields_of
from tuiapp.widgets.pane import Pane
from tuiapp.widgets.styling import content

#: The keys that nudge a setting from anywhere, down then up.
NUDGES = {DELTA: ("-", "+"), LAM: ("<", ">"), DEGREE: ("(", ")")}
#: Where a row's value begins, and its keys.
_VALUE_AT, _KEYS_AT = 11, 26
#: A narrower pane would cut the losses' summaries short, and leaves them to the note.
_WITH_SUMMARIES = 64


@dataclass
class Nudged(Message):
    field: Field
    by: int


@dataclass
class EditAsked(Message):
    field: Field


class ListPane(OptionList, Pane, inherit_bindings=False):
    """Its keys come from the command table, like every pane's."""

    def __init__(self, pen: Pen, id: str) -> None:
        super().__init__(id=id)
        self.pen = pen
        self._rows: list[Line] = []

    def list_rows(self, rows: list[Line], at: int) -> None:
        if len(rows) != len(self._rows):
            self.set_options([content(self.pen, row) for row in rows])
        else:
            for index, row in enumerate(rows):
                if row != self._rows[index]:
                    self.replace_option_prompt_at_index(index, content(self.pen, row))
        self._rows, self.highlighted = rows, at

    def on_resize(self) -> None:
        self.redraw()
        self.scroll_to_highlight()


class LossPane(ListPane):
    NUMBER = 4

    def redraw(self, moved: bool = False) -> None:
        session, rows = self.state.session, []
        chosen, names = session.workspace.spec.loss, list(LOSS.choices(session))
        for name in names:
            row = [(f"▸{name:10}", "bold") if name == chosen else (f" {name:10}", "")]
            if self.size.width >= _WITH_SUMMARIES:
                row.append((LOSSES[name].summary, "dim"))
            rows.append(row)
        self.list_rows(rows, names.index(chosen) if chosen in names else 0)
        self.entitle("Loss", hints([("o", f"next of {len(rows)}")]))

    def move(self, across: int, down: int) -> None:
        self.post_message(Nudged(LOSS, max(-1, min(1, down + across))))


class SettingsPane(ListPane):
    NUMBER = 5
    #: The row that the cursor was put on. It may since have ceased to apply.
    wanted: Field = DELTA

    @property
    def field(self) -> Field:
        fields = fields_of(self.state.session)
        return self.wanted if self.wanted in fields else fields[0]

    def redraw(self, moved: bool = False) -> None:
        fields, focused = fields_of(self.state.session), self.screen.focused is self
        here = self.field if focused else None
        self.list_rows(
            [self._row(field, field == here) for field in fields], fields.index(here) if here else 0
        )
        below = len(fields) - self.size.height - round(self.scroll_target_y)
        self.entitle("Settings", [(f"↓ {below} more", "dim")] if below > 0 else [])

    def _row(self, field: Field, here: bool) -> Line:
        session = self.state.session
        label = f"{'▸' if here else ' '}{field.label} "
        label = self.pen.pad(label, max(_VALUE_AT, self.pen.width([(label, "")])))
        if not field.applies(session):
            return [(label + field.text(session), "dim")]
        row = [(label, ""), (field.text(session), "bold")]
        if session.refused_field == field.name:
            row[-1] = (f"{field.text(session)} !", "alarm")
        elif (outcome := field.outcome(session)) is not None:
            row.append((f" {brief(outcome)}", "accent"))
        if field in NUDGES and self.pen.width(row) < _KEYS_AT:
            return [*self.pen.fit(row, _KEYS_AT), ("".join(NUDGES[field]), "dim")]
        return row

    def move(self, across: int, down: int) -> None:
        fields = fields_of(self.state.session)
        self.wanted = fields[max(0, min(len(fields) - 1, fields.index(self.field) + down))]
        if across:
            self.post_message(Nudged(self.wanted, across))

    def enter(self) -> None:
        self.post_message(EditAsked(self.field))
