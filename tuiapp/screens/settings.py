"""The dialogs that edit one setting."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from engine import CURVES, InputError, brief
from tuiapp.drawing.text import Line, Pen
from tuiapp.screens.advice import capitalised
from tuiapp.screens.dialogs import Dialog, Item, Menu, Prompt
from tuiapp.screens.files import FilePicker, table_picker
from tuiapp.session.fields import MODEL, SHARE, Field, all_fields
from tuiapp.session.session import Session

#: Settings that name a curve's parameters, whose present values help to write them.
_OF_PARAMETERS = ("guess", "fix", "bounds", "share")


#: What a value means, where its name does not say.
_MEANINGS = {
    ("intercept", "no"): "through the origin",
    ("weights", "auto"): "from how the noise grows",
    ("intervals", "auto"): "allowing for uneven or correlated noise",
    ("intervals", "classical"): "assuming even, independent noise",
    ("intervals", "bootstrap"): "from refitted resamples",
}


def field_named(name: str) -> Field:
    return next(field for field in all_fields() if field.name == name)


def editor(session: Session, pen: Pen, field: Field, changed: Callable[[], None]) -> Dialog:
    field.require_effect(session)
    accept = partial(field.set, session)
    if field.name == "table" and (table := session.table):
        return table_picker(pen, table.listings, table.number, accept)
    if field.name == "layout":
        picker = FilePicker(
            pen, "Choose the plate's layout", accept, os.path.dirname(session.workspace.source.path)
        )
        if field.value(session):
            picker.items = [Item("Use no layout file", partial(accept, None))]
        return picker
    if field.live:
        return LiveSetting(session, pen, field, changed)
    if field.choices(session):
        return ChoiceSetting(session, pen, field)
    text = "" if field.value(session) in (None, ()) else field.text(session)
    prompt = Prompt(pen, field.label, capitalised(field.help), accept, text)
    if field.name in _OF_PARAMETERS and (step := session.shown):
        values = ", ".join(
            f"{name}={brief(value)}" for name, value in zip(step.terms, step.coef, strict=True)
        )
        prompt.hint += f" Now: {values}"
    return prompt


def choices(session: Session, field: Field) -> list[Item]:
    """An item for each value that the setting can take."""
    if field == SHARE:
        return _shares(session)
    items = []
    for value in field.choices(session):
        text, words, preview = field.spell(value), "", None
        if field == MODEL and value in CURVES:
            text, preview = f"{text:10} {CURVES[value].summary}", partial(_formula, value)
            words = " ".join([*CURVES[value].expression.names, *CURVES[value].derived])
        elif (field.name, text) in _MEANINGS:
            text += f", {_MEANINGS[field.name, text]}"
        items.append(Item(text, partial(field.set, session, value), words=words, preview=preview))
    return items


def _shares(session: Session) -> list[Item]:
    """Choosing a parameter adds it to those that are shared, or takes it out."""
    shared = SHARE.value(session)

    def share(names: tuple[str, ...]) -> None:
        SHARE.set(session, names)
        session.say(f"The groups share {', '.join(names) or 'nothing'}.")

    items = [Item(SHARE.unset, partial(share, ()))]
    for name in dict.fromkeys([*(name for names in SHARE.choices(session) for name in names), *shared]):
        if name in shared:
            others = tuple(each for each in shared if each != name)
            items.append(Item(f"{name} is shared; unshare it", partial(share, others)))
        else:
            items.append(Item(name, partial(share, (*shared, name))))
    return items


def _formula(curve: str, width: int) -> list[Line]:
    return [[(CURVES[curve].formula, "dim")]]


class LiveSetting(Prompt):
    """The fit follows each valid keystroke, and Esc takes it all back."""

    def __init__(self, session: Session, pen: Pen, field: Field, changed: Callable[[], None]) -> None:
        super().__init__(
            pen, field.label, f"{capitalised(field.help)} The fit follows as you type.", self._apply
        )
        self.session, self.field, self.changed, self.before = session, field, changed, session.history
        self.input.placeholder = pen.spell(field.text(session))

    def _apply(self, text: str) -> None:
        if text:
            self.field.set(self.session, text, merge=self.session.history is not self.before)
        else:
            self.session.visit(self.before)
        self.changed()

    def on_input_changed(self) -> None:
        self.call_next(self._follow)  # after the prompt's own handler has put its hint back

    def _follow(self) -> None:
        try:
            self._apply(self.input.value.strip())
        except InputError as error:
            self.refuse(error)

    def action_close(self) -> None:
        self.session.visit(self.before)
        self.dismiss()


class ChoiceSetting(Menu):
    """A list of values. Where the setting also takes text, what is typed is offered as it stands."""

    def __init__(self, session: Session, pen: Pen, field: Field) -> None:
        values, now = list(field.choices(session)), field.value(session)
        at = values.index(now) if now in values else 0
        super().__init__(pen, field.label.capitalize(), choices(session, field), capitalised(field.help), at)
        self.set = partial(field.set, session) if field.typed else None
        if field.typed:
            own = "a formula such as a*exp(-k*x) + c" if field == MODEL else "another value"
            self.input.placeholder = f"type to narrow, or type {own}"
            if now not in values and field != SHARE:
                self.input.value = field.text(session)

    def matches(self, typed: str) -> Sequence[Item]:
        found = super().matches(typed)
        if self.set and typed.strip() and not found:
            return [Item(f"Use {typed.strip()}", partial(self.set, typed.strip()))]
        return found
