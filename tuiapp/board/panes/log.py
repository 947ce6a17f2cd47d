"""The IRLS log: a row for each iteration."""

from collections.abc import Sequence

from engine.digits import number
from engine.results.equations import digits_needed
from engine.results.step import Step
from tuiapp.board.board import Board, Pane
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, scrolled

_MOST_TERMS = 16


class LogPane(Pane):
    top = 0

    def draw(self, board: Board, width: int, height: int) -> list[Line]:
        session, focused, rows = board.session, board.focus == "log", max(1, height - 3)
        at = session.playhead.at
        self.top = scrolled(self.top, at, rows, len(session.steps))
        body: list[Line] = []
        note: Line = []
        if steps := session.steps[self.top : self.top + rows]:
            columns = board.memo("log", (steps, width), lambda: _columns(steps, width))
            roles = ["dim" if step.iteration > at else "" for step in steps]
            body, hidden = table(board.pen, columns, width - 2, roles, at - self.top, focused)
            note = [("z", "key"), (" more", "dim")] * (bool(hidden) and focused and not board.zoomed)
        title = board.title("log", "IRLS log, accelerated" if session.accelerated else "IRLS log")
        return board.pen.frame(body, width, height, title, focused, note)

    def move(self, board: Board, across: int, down: int) -> None:
        board.session.playhead.step(down + across)


def _columns(steps: Sequence[Step], width: int) -> list[Column]:
    first = steps[0]
    digits = 7 if width >= 100 else min(digits_needed(first), 5)
    names = ["slope"] if len(first.terms) == 1 else first.terms[:_MOST_TERMS]
    values = [(name, [step.coef[j] for step in steps]) for j, name in enumerate(names)]
    values += [("intercept", [step.intercept for step in steps])] * first.spec.intercept
    short = 8 if width < 60 else 20
    coefficients = [
        Column(
            name if len(name) <= short + 1 else name[: short - 3] + "…" + name[-3:],
            [number(b, digits) for b in each],
            0 if j < 2 else 5 + j,
            least=digits + 2,
        )
        for j, (name, each) in enumerate(values)
    ]
    optional = [
        Column("scale", [number(step.scale) for step in steps], 2, least=6),
        Column(
            "change", ["-" if step.change is None else f"{step.change:.1e}" for step in steps], 0, least=7
        ),
        Column("beyond δ", ["-" if step.beyond is None else f"{step.beyond:,}" for step in steps], 1),
        Column("min w", [number(step.least_weight, 2) for step in steps], 3, least=6),
        Column("step", ["" if step.kind == "textbook" else step.kind for step in steps], 4, True, 12),
    ]
    return [
        Column(
            "k",
            [f"{'*' * (step.kind not in ('start', 'textbook'))}{step.iteration}" for step in steps],
            least=3,
        ),
        *coefficients,
        Column("objective", [number(step.objective, digits + (width >= 60)) for step in steps]),
        *(column for column in optional if column.heading == "change" or set(column.cells) != {"-"}),
    ]
