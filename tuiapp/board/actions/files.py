"""Files in and out: opening, choosing columns, resuming, saving and exporting."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from engine.errors import InputError
from engine.progress import Progress
from tuiapp.board.board import Board
from tuiapp.board.dialogs import Item, Menu, Prompt, sentence
from tuiapp.board.notes import changed_since, described
from tuiapp.board.pickers import ColumnPicker, FilePicker
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.exports import EXPORTS, Export
from tuiapp.reports.groups import fit_groups
from tuiapp.tables.options import Ambiguous, Choice, NeedColumns
from tuiapp.workspace import storage
from tuiapp.workspace.state import Changes, Source, Workspace

#: Terminals drop longer OSC 52 messages.
MOST_COPIED = 70_000


def _folder(board: Board) -> str:
    return (
        ""
        if board.guide or board.session.workspace.source.scenario
        else os.path.dirname(board.session.workspace.source.path)
    )


def _switch(board: Board, workspace: Workspace, action: str) -> None:
    board.guide, board.readings = None, ()
    board.show(board.home)
    board.session.solver.version += 1
    board.session.solver.growing = board.session.solver.unfinished = False
    board.session.playhead.go(None)
    board.session.adopt(workspace, action)


def open_file(board: Board) -> None:
    def accept(path: str) -> None:
        if path.casefold().endswith(".json"):
            _switch(board, storage.load(path).workspace, "opening a workspace")
        else:
            _switch(board, Workspace(Source(path)), "opening a file")

    board.dialog = FilePicker("Open a data file or a saved workspace", accept, _folder(board))


def open_test(board: Board) -> None:
    def accept(path: str) -> None:
        board.session.change("choice of test file", source=replace(board.session.workspace.source, test=path))
        board.session.say("Sweeps (s) now show the error on this file.")

    board.dialog = FilePicker("Choose held-out rows for sweeps", accept, _folder(board))


def choose_columns(board: Board) -> None:
    session, table = board.session, board.session.solver.last_table
    if table is None:
        raise InputError("no file has been read")
    known = (
        session.run.workspace.choice if session.run and session.run.sample.dataset.table is table else None
    )

    def accept(choice: Choice) -> None:
        """A what-if is a place in the old columns, so only exclusions carry over."""
        same = known is not None and (known.x, known.y, known.by) == (choice.x, choice.y, choice.by)
        if same:
            session.change("choice of columns", choice=choice)
        else:
            pins = tuple(pin for pin in session.workspace.pins if not pin.changes.edits)
            session.change(
                "choice of columns",
                choice=choice,
                changes=Changes(session.changes.exclusions),
                pins=pins,
                group=None,
            )

    board.dialog = ColumnPicker(table, known or session.workspace.choice, accept)


def ask_about(board: Board, refusal: InputError) -> None:
    """Put the question that would settle a refusal. If there is none and nothing has opened, leave."""
    session = board.session
    if isinstance(refusal, NeedColumns | Ambiguous) and session.keeper.look(
        session.workspace, session.solver.last_table
    ):
        afresh = Item("Start afresh", partial(ask_about, board, refusal))
        board.dialog = Menu("Resume earlier work on this file?", [*_offers(board), afresh])
    elif isinstance(refusal, NeedColumns):
        choose_columns(board)
    elif isinstance(refusal, Ambiguous):
        source = session.workspace.source

        def answer(value: str) -> None:
            options = replace(source.options, **{refusal.field: value})
            session.change("an answer about the file", source=replace(source, options=options))

        items = [Item(value, partial(answer, value)) for value in refusal.choices]
        board.dialog = Menu("This file can be read in more than one way", items, sentence(refusal))
    elif session.run is None and not session.history.past and not session.watching:
        session.host.leave(refusal)


def _offers(board: Board) -> list[Item]:
    session = board.session

    def take(saved: storage.Saved) -> None:
        changed = changed_since(saved, session.solver.last_table)
        session.adopt(saved.workspace, "resuming")
        session.say(f"Resumed: {described(saved)}.{changed}")

    return [Item(described(saved), partial(take, saved)) for saved in session.keeper.offers]


def resume(board: Board) -> None:
    if not (offers := _offers(board)):
        raise InputError("there is no earlier work on this file")
    if len(offers) == 1:
        offers[0].run()
    else:
        board.dialog = Menu("Resume earlier work", offers)


def _ask_path(board: Board, title: str, suffix: str, write: Callable[[str, bool], None]) -> None:
    """`write` gets a path that is free, or that the user has agreed to replace."""
    source = board.session.workspace.source
    stem = "reweigh" if source.path == "-" else os.path.splitext(os.path.basename(source.path))[0]

    def accept(path: str) -> None:
        if not path:
            raise InputError("type a file name")
        try:
            storage.check_target(path, False, source.files)
        except storage.Exists:
            again = Item("Choose another name", partial(_ask_path, board, title, suffix, write))
            board.dialog = Menu(
                f"{path} already exists", [again, Item("Replace it", partial(write, path, True))]
            )
        else:
            write(path, False)

    board.dialog = Prompt(title, f"A relative name is in {os.getcwd()}", accept, f"{stem}-fit{suffix}")


def save_workspace(board: Board) -> None:
    session = board.session

    def write(path: str, overwrite: bool) -> None:
        if session.run is None or session.run.asked.source != session.workspace.source:
            raise InputError("no file has been read")
        workspace = replace(session.workspace, changes=session.changes)
        storage.save(path, workspace, session.run.sample.dataset.table.sha256, overwrite)
        session.say(f"Saved {path}. Open it with Ctrl+O, or with reweigh --workspace.")

    _ask_path(board, "Save the workspace as", "-workspace.json", write)


def export(board: Board) -> None:
    analysis = replace(board.session.answer(), readings=board.readings)
    every = board.view.name == "groups" and analysis.sample.group is not None
    items = [
        Item(each.title, partial(_deliver, board, each, analysis, every), each.suffix)
        for each in EXPORTS
        if each.every or not every
    ]
    board.dialog = Menu("Export all groups" if every else "Export this fit", items)


def _deliver(board: Board, kind: Export, analysis: Analysis, every: bool) -> None:
    session = board.session

    def render(progress: Progress) -> bytes:
        if every:
            return kind.render_groups(list(fit_groups(analysis.workspace, analysis.dataset, progress)))
        return kind.render(analysis)

    def run(lane: str, work: Callable[[Progress], Iterator[str]], done: Callable[[str], None]) -> None:
        session.say("Exporting…")
        session.tasks.start(
            f"export {lane}", work, done, lambda error: session.warn(f"Not exported: {sentence(error)}")
        )

    def write(path: str, overwrite: bool) -> None:
        def work(progress: Progress) -> Iterator[str]:
            storage.write_file(path, render(progress), overwrite, analysis.workspace.source.files)
            yield f"Wrote {path}."

        run(path, work, session.say)

    def text(progress: Progress) -> Iterator[str]:
        if len(content := render(progress)) > MOST_COPIED:
            raise InputError("it is too long for a terminal's clipboard, so write a file")
        yield content.decode(errors="replace")

    def copied(content: str) -> None:
        session.host.copy(content)
        session.say(
            "Copied, if your terminal allows it (in tmux: set -g set-clipboard on). Otherwise write a file."
        )

    to_file = partial(_ask_path, board, f"{kind.title}: write to", kind.suffix, write)
    if kind.binary:
        to_file()
    else:
        copy = Item("Copy to the clipboard", partial(run, "", text, copied))
        board.dialog = Menu(kind.title, [Item("Write a file", to_file), copy])
