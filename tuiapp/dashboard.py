"""Dashboard: keys in, boxes of styled lines out. It wires the parts together and knows no terminal."""

from engine.errors import InputError
from tuiapp import commands
from tuiapp.board import notes
from tuiapp.board.actions.files import ask_about
from tuiapp.board.board import Board, Pane
from tuiapp.board.dialogs import sentence
from tuiapp.board.layout import Box, arrange
from tuiapp.board.panes.grid import GridPane, TextPane
from tuiapp.board.panes.log import LogPane
from tuiapp.board.panes.plot import PlotPane, PreviewPane
from tuiapp.board.panes.settings import LossPane, SettingsPane
from tuiapp.board.panes.weights import WeightsPane
from tuiapp.drawing.text import Line, Pen, hints
from tuiapp.session.session import Session
from tuiapp.views.fit import FIT

PANES: dict[str, type[Pane]] = {
    "plot": PlotPane,
    "preview": PreviewPane,
    "log": LogPane,
    "weights": WeightsPane,
    "grid": GridPane,
    "text": TextPane,
    "loss": LossPane,
    "settings": SettingsPane,
}
#: Everything that `paint` can place, from the back to the front.
PARTS = (*PANES, "notes", "dialog")


class Dashboard:
    def __init__(self, session: Session, pen: Pen) -> None:
        self.board = board = Board(session, pen, FIT, {name: pane() for name, pane in PANES.items()})
        session.on_refusal = lambda refusal: ask_about(board, refusal)

    def press(self, key: str) -> None:
        """`key` is the character typed, or a name such as space, up or ctrl+o."""
        board = self.board
        board.session.remark = None
        try:
            if dialog := board.dialog:
                if dialog.press(key) and board.dialog is dialog:
                    board.dialog = None
            elif not board.panes[board.focus].take(board, key) and key in commands.BY_KEY:
                commands.BY_KEY[key](board)
        except InputError as error:
            board.session.warn(sentence(error))
        self.follow()

    def paste(self, text: str) -> None:
        """Pasted text is never taken as commands."""
        board = self.board
        if board.dialog:
            board.dialog.paste(text)
        elif board.focus == "settings" and all(c in "0123456789.eE+-" for c in text.strip()):
            for key in text.strip()[:30]:
                board.panes["settings"].take(board, key)

    def follow(self) -> None:
        """Keep the view's study that of the workspace as it stands."""
        board, run = self.board, self.board.session.current
        study = board.view.study(board, run) if board.view.study and run else None
        board.studies.follow(study, wanted=board.view.study is not None)

    def paint(self, width: int, height: int) -> dict[str, tuple[Box, list[Line]]]:
        board = self.board
        below = self._notes(width, height)[: max(0, height - 3)]
        top = height - len(below)
        parts = {
            name: (box, board.panes[name].draw(board, box.width, box.height))
            for name, box in arrange(board, width, top).items()
        }
        parts["notes"] = Box(0, top, width, len(below)), below
        if board.dialog:
            lines = board.dialog.draw(board.pen, width, height)
            size = board.pen.width(lines[0])
            parts["dialog"] = Box((width - size) // 2, (height - len(lines)) // 3, size, len(lines)), lines
        return parts

    def _notes(self, width: int, height: int) -> list[Line]:
        """The status, the note, the lesson and the footer. Their height does not depend on what they say."""
        board, pen, guide = self.board, self.board.pen, self.board.guide

        def block(line: Line, keys: Line, rows: int) -> list[Line]:
            lines = pen.paragraph(line, width - 2, rows, [("  ", ""), *keys] if keys else [])
            return [[(" ", ""), *each] for each in (lines + [[]] * rows)[:rows]]

        lines, note = [notes.status(board, width)], notes.note(board)
        if guide is None or height >= 32:
            lines += block(*(note or notes.usual_note(board)), 1 if height < 20 else 2)
            note = None
        if guide is not None:
            keys = hints([(".", "next page"), (",", "previous"), ("Esc", "close")])
            heading = [("─ ", "dim"), (guide.heading() + " ", "key")]
            lines.append(pen.between(heading, [(" ", ""), *keys, (" ─", "dim")], width, ("─", "dim")))
            lines += block(*(note or ([(guide.text(), "")], [])), 3 if width < 118 else 2)
        return [*lines, [(" ", ""), *hints(commands.footer(board, width - 1))]]
