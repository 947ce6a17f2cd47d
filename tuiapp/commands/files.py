"""Files in: opening one, saying how it is read, choosing its columns, and resuming earlier work on it."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from engine import InputError
from tuiapp.drawing.text import Line
from tuiapp.screens.advice import is_question, sentence
from tuiapp.screens.columns import ColumnChooser
from tuiapp.screens.dashboard import Dashboard
from tuiapp.screens.dialogs import Dialog, Item, Menu
from tuiapp.screens.files import FilePicker, table_picker
from tuiapp.screens.settings import editor, field_named
from tuiapp.session.autosave import Offer
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice, NeedColumns
from tuiapp.tables.table import Table

#: Up to this many rows, a choice of columns is tried before its dialog closes.
_TRIED_ROWS = 50_000
#: The setting that settles each kind of refusal.
_SETTLED_BY = {
    "encoding": "encoding",
    "header": "header_line",
    "no-layout": "layout",
    "no_start": "guess",
    "split-numbers": "decimal",
}


def _pick_file(dashboard: Dashboard, title: str, accept: Callable[[str], None]) -> None:
    source = dashboard.session.workspace.source
    folder = "" if dashboard.guide or source.scenario else os.path.dirname(source.path)
    dashboard.ask(FilePicker(dashboard.pen, title, accept, folder))


def open_file(dashboard: Dashboard) -> None:
    def accept(path: str) -> None:
        dashboard.session.open(path)
        dashboard.guide = None

    _pick_file(dashboard, "Open a data file or a saved workspace", accept)


def open_test(dashboard: Dashboard) -> None:
    session = dashboard.session

    def accept(path: str) -> None:
        session.change("choice of test file", source=replace(session.workspace.source, test=path))
        session.say("Sweeps (s) now show the error on this file.")

    _pick_file(dashboard, "Choose held-out rows for sweeps", accept)


def _table(dashboard: Dashboard) -> Table:
    if dashboard.session.table is None:
        raise InputError("no file has been read")
    return dashboard.session.table


def _column_chooser(dashboard: Dashboard) -> Dialog:
    session, table = dashboard.session, _table(dashboard)
    run, spec = session.current, session.workspace.spec

    def accept(choice: Choice) -> None:
        if len(table.lines) < _TRIED_ROWS:
            select(table, choice, intercept=spec.intercept, model=spec.model)
        session.choose_columns(choice)

    known = run.workspace.choice if run and run.sample.dataset.table is table else session.workspace.choice
    likely_x = session.refusal.data["likely_x"] if isinstance(session.refusal, NeedColumns) else None
    return ColumnChooser(dashboard.pen, table, known, accept, partial(_choose_table, dashboard), likely_x)


def choose_columns(dashboard: Dashboard) -> None:
    dashboard.ask(_column_chooser(dashboard))


def _choose_table(dashboard: Dashboard) -> None:
    dashboard.edit(field_named("table"))


def question(dashboard: Dashboard, refusal: InputError) -> Dialog | None:
    """The dialog whose answer would settle a refusal, if there is one."""
    if refusal.kind in ("several-tables", "no-such-table"):
        accept = partial(dashboard.session.set_read_option, "table")
        return table_picker(dashboard.pen, refusal.data["tables"], None, accept)
    if refusal.kind in ("ambiguous", "no-such-sheet"):
        answer = partial(dashboard.session.set_read_option, refusal.data["field"])
        items = [Item(value, partial(answer, value)) for value in refusal.data["choices"]]
        return Menu(dashboard.pen, "This file can be read in more than one way", items, sentence(refusal))
    if isinstance(refusal, NeedColumns):
        return _column_chooser(dashboard)
    if refusal.kind in _SETTLED_BY:
        return editor(
            dashboard.session, dashboard.pen, field_named(_SETTLED_BY[refusal.kind]), dashboard.changed
        )
    return None


def on_refusal(dashboard: Dashboard, refusal: InputError) -> None:
    """Put the question that would settle it. If there is none and nothing has opened, leave."""
    session = dashboard.session
    if not is_question(refusal):
        if session.run is None and not session.history.past and not session.watching:
            session.host.leave(refusal)
    elif dashboard.app.screen is dashboard and (dialog := question(dashboard, refusal)):
        if session.announcing:
            afresh = Item("Start afresh", partial(dashboard.ask, dialog))
            dialog = Menu(dashboard.pen, "Resume earlier work on this file?", [*_offers(dashboard), afresh])
        dashboard.ask(dialog)


def _offers(dashboard: Dashboard) -> list[Item]:
    def details(offer: Offer, width: int) -> list[Line]:
        lines = dashboard.pen.paragraph([(offer.title, "")], width, 2)
        if offer.detail:
            lines += dashboard.pen.paragraph([(offer.detail, "dim")], width, 3)
        return [*lines, [("The data has changed since.", "warn")]] if offer.data_changed else lines

    session = dashboard.session
    return [
        Item(offer.title, partial(session.resume, offer), words=offer.detail, preview=partial(details, offer))
        for offer in session.offers
    ]


def resume(dashboard: Dashboard) -> None:
    if not (offers := _offers(dashboard)):
        dashboard.session.can_resume = False  # the same work has been done again
        raise InputError("there is no earlier work on this file")
    if len(offers) == 1:
        offers[0].run()
    else:
        dashboard.ask(Menu(dashboard.pen, "Resume earlier work", offers))
