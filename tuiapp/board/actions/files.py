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
        if board.guide or board.desk.workspace.source.scenario
        else os.path.dirname(board.desk.workspace.source.path)
    )


def _switch(board: Board, workspace: Workspace, action: str) -> None:
    board.guide, board.readings = None, ()
    board.show(board.home)
    board.desk.solver.version += 1
    board.desk.solver.growing = board.desk.solver.unfinished = False
    board.desk.playhead.go(None)
    board.desk.adopt(workspace, action)


def open_file(board: Board) -> None:
    def accept(path: str) -> None:
        if path.casefold().endswith(".json"):
            _switch(board, storage.load(path).workspace, "opening a workspace")
        else:
            _switch(board, Workspace(Source(path)), "opening a file")

    board.dialog = FilePicker("Open a data file or a saved workspace", accept, _folder(board))


def open_test(board: Board) -> None:
    def accept(path: str) -> None:
        board.desk.change("choice of test file", source=replace(board.desk.workspace.source, test=path))
        board.desk.say("Sweeps (s) now show the error on this file.")

    board.dialog = FilePicker("Choose held-out rows for sweeps", accept, _folder(board))


def choose_columns(board: Board) -> None:
    desk, table = board.desk, board.desk.solver.last_table
    if table is None:
        raise InputError("no file has been read")
    known = desk.run.workspace.choice if desk.run and desk.run.sample.dataset.table is table else None

    def accept(choice: Choice) -> None:
        """A what-if is a place in the old columns, so only exclusions carry over."""
        same = known is not None and (known.x, known.y, known.by) == (choice.x, choice.y, choice.by)
        if same:
            desk.change("choice of columns", choice=choice)
        else:
            pins = tuple(pin for pin in desk.workspace.pins if not pin.changes.edits)
            desk.change(
                "choice of columns",
                choice=choice,
                changes=Changes(desk.changes.exclusions),
                pins=pins,
                group=None,
            )

    board.dialog = ColumnPicker(table, known or desk.workspace.choice, accept)


def ask_about(board: Board, refusal: InputError) -> None:
    """Put the question that would settle a refusal. If there is none and nothing has opened, leave."""
    desk = board.desk
    if isinstance(refusal, NeedColumns | Ambiguous) and desk.keeper.look(
        desk.workspace, desk.solver.last_table
    ):
        afresh = Item("Start afresh", partial(ask_about, board, refusal))
        board.dialog = Menu("Resume earlier work on this file?", [*_offers(board), afresh])
    elif isinstance(refusal, NeedColumns):
        choose_columns(board)
    elif isinstance(refusal, Ambiguous):
        source = desk.workspace.source

        def answer(value: str) -> None:
            options = replace(source.options, **{refusal.field: value})
            desk.change("an answer about the file", source=replace(source, options=options))

        items = [Item(value, partial(answer, value)) for value in refusal.choices]
        board.dialog = Menu("This file can be read in more than one way", items, sentence(refusal))
    elif desk.run is None and not desk.history.past and not desk.watching:
        desk.host.leave(refusal)


def _offers(board: Board) -> list[Item]:
    desk = board.desk

    def take(saved: storage.Saved) -> None:
        changed = changed_since(saved, desk.solver.last_table)
        desk.adopt(saved.workspace, "resuming")
        desk.say(f"Resumed: {described(saved)}.{changed}")

    return [Item(described(saved), partial(take, saved)) for saved in desk.keeper.offers]


def resume(board: Board) -> None:
    if not (offers := _offers(board)):
        raise InputError("there is no earlier work on this file")
    if len(offers) == 1:
        offers[0].run()
    else:
        board.dialog = Menu("Resume earlier work", offers)


def _ask_path(board: Board, title: str, suffix: str, write: Callable[[str, bool], None]) -> None:
    """`write` gets a path that is free, or that the user has agreed to replace."""
    source = board.desk.workspace.source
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
    desk = board.desk

    def write(path: str, overwrite: bool) -> None:
        if desk.run is None or desk.run.asked.source != desk.workspace.source:
            raise InputError("no file has been read")
        workspace = replace(desk.workspace, changes=desk.changes)
        storage.save(path, workspace, desk.run.sample.dataset.table.sha256, overwrite)
        desk.say(f"Saved {path}. Open it with Ctrl+O, or with reweigh --workspace.")

    _ask_path(board, "Save the workspace as", "-workspace.json", write)


def export(board: Board) -> None:
    analysis = replace(board.desk.answer(), readings=board.readings)
    every = board.view.name == "groups" and analysis.sample.group is not None
    items = [
        Item(each.title, partial(_deliver, board, each, analysis, every), each.suffix)
        for each in EXPORTS
        if each.every or not every
    ]
    board.dialog = Menu("Export all groups" if every else "Export this fit", items)


def _deliver(board: Board, kind: Export, analysis: Analysis, every: bool) -> None:
    desk = board.desk

    def render(progress: Progress) -> bytes:
        if every:
            return kind.render_groups(list(fit_groups(analysis.workspace, analysis.dataset, progress)))
        return kind.render(analysis)

    def run(lane: str, work: Callable[[Progress], Iterator[str]], done: Callable[[str], None]) -> None:
        desk.say("Exporting…")
        desk.tasks.start(
            f"export {lane}", work, done, lambda error: desk.warn(f"Not exported: {sentence(error)}")
        )

    def write(path: str, overwrite: bool) -> None:
        def work(progress: Progress) -> Iterator[str]:
            storage.write_file(path, render(progress), overwrite, analysis.workspace.source.files)
            yield f"Wrote {path}."

        run(path, work, desk.say)

    def text(progress: Progress) -> Iterator[str]:
        if len(content := render(progress)) > MOST_COPIED:
            raise InputError("it is too long for a terminal's clipboard, so write a file")
        yield content.decode(errors="replace")

    def copied(content: str) -> None:
        desk.host.copy(content)
        desk.say(
            "Copied, if your terminal allows it (in tmux: set -g set-clipboard on). Otherwise write a file."
        )

    to_file = partial(_ask_path, board, f"{kind.title}: write to", kind.suffix, write)
    if kind.binary:
        to_file()
    else:
        copy = Item("Copy to the clipboard", partial(run, "", text, copied))
        board.dialog = Menu(kind.title, [Item("Write a file", to_file), copy])
