"""The IRLS log: a row for each iteration."""

from collections.abc import Sequence

from engine import Step, digits_needed, number
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, hints, scrolled
from tuiapp.reports.wording import coefficients
from tuiapp.tables.dataset import Dataset
from tuiapp.widgets.pane import LinePane, Stepped

_MOST_TERMS = 16
#: Below the first width names are shortened, and from the second numbers get all their digits.
_NARROW, _WIDE = 60, 100


class LogPane(LinePane):
    NUMBER = 2
    _top = 0

    def has_content(self) -> bool:
        """Least squares on a linear model is one solve, unless a lasso makes it iterate."""
        session = self.state.session
        if session.refusal and not session.steps:
            return False
        spec = session.workspace.spec
        return not (spec.make_loss().family == "l2" and spec.linear and not (spec.lam and spec.alpha))

    def draw(self, width: int, height: int) -> list[Line]:
        session, focused, rows = self.state.session, self.screen.focused is self, max(1, height - 1)
        at, run = session.playhead.at, session.run
        self._top = scrolled(self._top, at, rows, len(session.steps))
        lines: list[Line] = []
        hidden = 0
        if run and (steps := run.steps[self._top : self._top + rows]):
            columns = self.remember(
                "columns", (steps, width), lambda: _columns(steps, run.sample.dataset, width)
            )
            roles = ["dim" if step.iteration > at else "" for step in steps]
            lines, hidden = table(self.pen, columns, width, roles, at - self._top, focused)
        more = hidden and focused and width < self.screen.size.width
        title = "IRLS log, accelerated" if session.accelerated else "IRLS log"
        self.entitle(title, hints([("z", "more")]) if more else [])
        return lines

    def move(self, across: int, down: int) -> None:
        self.post_message(Stepped(down + across))


def _columns(steps: Sequence[Step], dataset: Dataset, width: int) -> list[Column]:
    first = steps[0]
    digits = min(digits_needed(first), 5) if first.spec.linear else 4
    if width >= _WIDE:
        digits = 7
    named = [coefficients(step, dataset) for step in steps]
    places = list(range(len(named[0])))
    if len(places) > _MOST_TERMS:
        places = [*places[:_MOST_TERMS], places[-1]]
    short = 8 if width < _NARROW else 20
    # A curve's parameters come before all else. Of a long linear model, two terms do.
    foremost = 2 if first.spec.linear else len(places)
    values = []
    for place, j in enumerate(places):
        name = named[0][j][0]
        heading = name if len(name) <= short + 1 else name[: short - 3] + "…" + name[-3:]
        cells = [number(each[j][1], digits) for each in named]
        values.append(Column(heading, cells, 0 if place < foremost else 6 + place, least=digits + 2))
    marks = ["" if step.kind in ("start", "textbook") else "*" for step in steps]
    changes = ["-" if step.change is None else f"{step.change:.1e}" for step in steps]
    objectives = [number(step.objective, digits if width < _NARROW else digits + 1) for step in steps]
    optional = [
        Column("scale", [number(step.scale) for step in steps], 3, least=6),
        Column("beyond δ", ["-" if step.beyond is None else f"{step.beyond:,}" for step in steps], 2),
        Column("min w", [number(step.least_weight, 2) for step in steps], 4, least=6),
        Column("step", ["" if step.kind == "textbook" else step.kind for step in steps], 5, True, 12),
    ]
    return [
        Column("k", [f"{mark}{step.iteration}" for mark, step in zip(marks, steps, strict=True)], least=3),
        *values,
        Column("objective", objectives),
        Column("change", changes, 1, least=7),
        *(column for column in optional if set(column.cells) != {"-"}),
    ]
