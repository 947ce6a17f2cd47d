"""The loss selector, and the settings under it."""

from engine.digits import brief
from engine.errors import InputError
from engine.losses import LOSSES
from tuiapp.board.board import Board, Pane
from tuiapp.board.dialogs import sentence
from tuiapp.board.textfield import TextField
from tuiapp.drawing.text import Line, Span, scrolled
from tuiapp.session.fields import DEGREE, DELTA, LAM, LOSS, Field, fields_of
from tuiapp.workspace.history import History

#: The keys that nudge a setting from anywhere, down then up.
NUDGES = {DELTA: ("-", "+"), LAM: ("<", ">"), DEGREE: ("(", ")")}
#: No value is written with these, so they do what they do everywhere, even part-way through typing one.
_NEVER_TYPED = ("n", "p", "r", "q", "?", "space", "<", ">", "(", ")", "[", "]")


class LossPane(Pane):
    columns = 1

    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        names, chosen, focused = list(LOSSES), board.session.workspace.spec.loss, board.focus == "loss"
        rows = max(1, height - 1 - board.zoomed)
        self.columns = -(-len(names) // rows)
        if self.columns > 2:
            names, self.columns = [chosen], 1
        rows, size = -(-len(names) // self.columns), (width - 2) // self.columns

        def cell(name: str) -> Line:
            text = f"{'▸' if name == chosen else ' '}{name}"
            text = f"{text:10}{LOSSES[name].summary}" if size > 40 else text
            return [(board.pen.pad(text, size), "" if name != chosen else "focus" if focused else "key")]

        body = [[span for name in names[row::rows] for span in cell(name)] for row in range(rows)]
        title, joins = board.title("loss", "Loss"), "" if board.zoomed else "below"
        return board.pen.frame(body, width, height, title, focused, [("o", "key")], joins=joins)

    def move(self, board: Board, across: int, down: int) -> None:
        rows = -(-len(LOSSES) // self.columns) if self.columns > 1 else 1
        LOSS.nudge(board.session, max(-1, min(1, down)) + across * rows)


class SettingsPane(Pane):
    def __init__(self) -> None:
        self.field, self.top = DELTA, 0
        self.editor: TextField | None = None
        self.before: History | None = None
        #: The pane that sent the user here to type one value.
        self.origin = "settings"
        self.applied = False
        self.error = ""

    def _field(self, board: Board) -> Field:
        if self.field not in (fields := fields_of(board.session)):
            self.field, self.editor = fields[0], None
        return self.field

    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        session, pen, focused = board.session, board.pen, board.focus == "settings"
        fields, rows = fields_of(session), max(1, height - 2)
        at = fields.index(self._field(board))
        self.top = scrolled(self.top, at, rows, len(fields)) if focused else 0
        refused = session.refusal and session.history.past and session.history.past[-1][1]
        body = []
        for field in fields[self.top : self.top + rows]:
            here, applies = focused and field is self.field, field.applies(session)
            label = pen.pad(
                f"{'▸' if here else ' '}{field.label}", max(len(field.label) + 2, 11 if width > 24 else 9)
            )
            line = [(label, "key" if here else "" if applies else "dim")]
            if here and self.editor:
                line += self.editor.line(pen, width - 14, "alarm" if self.error else "bold")
            else:
                bad = refused == f"change of {field.label}"
                line.append(
                    (field.text(session) + " !" * bad, "alarm" if bad else "bold" if applies else "dim")
                )
                if applies and (outcome := field.outcome(session)) is not None:
                    line.append((f" {brief(outcome)}", "accent"))
            body.append(pen.between(line, [self._hint(field, here, pen.ascii)], width - 2))
        more = [("↓ more", "dim")] * (self.top + rows < len(fields))
        title = board.title("settings", "Settings")
        return pen.frame(
            body, width, height, title, focused, foot=more, joins="" if board.zoomed else "above"
        )

    def _hint(self, field: Field, here: bool, ascii: bool) -> Span:
        """What stands at the end of a row: the mark of a bad value, or the keys that nudge it."""
        if here and self.error:
            return " !", "alarm"
        return " " + ("←→" if here and not ascii else "".join(NUDGES.get(field, ""))), "dim"

    def move(self, board: Board, across: int, down: int) -> None:
        fields = fields_of(board.session)
        self.field = fields[max(0, min(len(fields) - 1, fields.index(self._field(board)) + down))]
        if across:
            self.field.nudge(board.session, across)

    def enter(self, board: Board) -> None:
        if not self._field(board).typed:
            self.field.nudge(board.session, 1)
        else:
            self.edit(board, self.field)

    def edit(self, board: Board, field: Field, origin: str = "settings") -> None:
        field.require_effect(board.session)
        self.field, self.editor, self.error = field, TextField(), ""
        self.before, self.applied, self.origin = board.session.history, False, origin
        board.session.say(f"Type {field.label}; the fit follows. Enter keeps it, Esc takes it back.")

    def take(self, board: Board, key: str) -> bool:
        if self.editor is None:
            return False
        if key == "escape" and self.applied and self.before:
            board.session.visit(self.before)
        signed = key in "+-" and self.editor.text[-1:] not in ("e", "E", "")
        if key not in _NEVER_TYPED and not signed and self.editor.press(key):
            self._apply(board)
        elif key == "enter" and self.error:
            board.session.warn(self.error)
        else:
            self.editor, self.error = None, ""
            board.focus = self.origin if self.origin in board.order else board.focus
            return key in ("enter", "escape")
        return True

    def _apply(self, board: Board) -> None:
        assert self.editor is not None
        text, self.error = self.editor.text.strip(), ""
        try:
            if text:
                before = board.session.history
                self.field.set(board.session, text, merge=self.applied)
                self.applied |= board.session.history is not before
        except InputError as error:
            self.error = sentence(error).replace(f"{self.field.name} must", f"{self.field.label} must")
            board.session.warn(self.error)
