"""Sheet: what is being worked out, and the means of writing it to a width."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine import Step, WorkedStep, digits_needed, lazy
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, Pen
from tuiapp.plots.scene import Scene

#: A float holds no more than these after the sums' rounding.
_MOST_DIGITS = 14


def noun(step: Step) -> str:
    return "line" if step.spec.linear and len(step.terms) == 1 else "fit"


@dataclass(frozen=True, eq=False)
class Sheet:
    scene: Scene
    worked: WorkedStep
    pen: Pen
    width: int

    @property
    def step(self) -> Step:
        return self.worked.step

    @property
    def refitted(self) -> bool:
        return self.scene.before is not None

    @lazy
    def digits(self) -> int:
        """Four, or more where x or y is far from zero."""
        return min(digits_needed(self.step), _MOST_DIGITS) if self.worked.line else 4

    def equation(self, name: str, *parts: str) -> list[Line]:
        """`name = part = … = result`, broken before an equals sign where it is too long."""
        lines: list[Line] = [[(name, "")]]
        for place, part in enumerate(parts, 1):
            piece = [(" = ", ""), (part, "bold" if place == len(parts) else "")]
            if place > 1 and self.pen.width([*lines[-1], *piece]) > self.width:
                lines.append([("  ", "")])
            lines[-1] += piece
        return lines

    def sentence(self, text: str, role: str = "") -> list[Line]:
        return self.pen.wrap([(text, role)], self.width)

    def table(self, columns: Sequence[Column], cursor: int | None = None, more: int = 0) -> list[Line]:
        """`more` rows are not listed."""
        lines, _ = table(self.pen, columns, self.width, [""] * len(columns[0].cells), cursor, False)
        return [*lines, [(f" and {more:,} more", "dim")]] if more else lines
