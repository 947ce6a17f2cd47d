"""The arithmetic of one step, as lines that a reader can check with a calculator."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.digits import brief, number
from engine.results.equations import digits_needed
from engine.results.worked_step import Balance, LineSums, WorkedStep
from tuiapp.drawing.columns import Column, table
from tuiapp.drawing.text import Line, Pen
from tuiapp.plots.scene import MARKS, Scene
from tuiapp.reports.grid import Grid, cell_text
from tuiapp.views.in_time import line_names
from tuiapp.views.view import Text, Verbatim

#: Pulls this close to even are equal to the four digits shown.
_EVEN = 5e-5
#: The most digits written, and the most coefficients whose matrix fits beside the plot.
_MOST_DIGITS, _MOST_IN_MATRIX = 14, 4
#: The rows that the table of points keeps, its heading included, even if the pane must then scroll.
_LEAST_ROWS = 4
#: Once the table has this many, headings and blank lines are worth more than further points.
_ENOUGH_ROWS = 7
_LONGEST_BAR = 14
#: What the run did when it did not go where the sums lead.
_INSTEAD = {
    "damped": "goes part of the way, as a whole step would overshoot",
    "accelerated": "goes further than these sums, to save steps",
    "exact finish": "goes straight to where such steps lead",
    "restart": "goes on from a better curve, found by a search",
}


class Working:
    """The half that is not on show is dimmed."""

    def __init__(self, scene: Scene, worked: WorkedStep, cursor: int | None, pen: Pen, width: int) -> None:
        self.scene, self.worked, self.cursor, self.pen, self.width = scene, worked, cursor, pen, width
        self.step, self.refitted = worked.step, scene.before is not None
        self.noun = "line" if self.step.spec.linear and len(self.step.terms) == 1 else "fit"

    @property
    def title(self) -> str:
        k = self.step.iteration
        if self.worked.after is None:
            return f"Iteration {k}: the answer" if self.step.status else f"Iteration {k}: reweigh"
        return f"Iteration {k} → {k + 1}: {'refit' if self.refitted else 'reweigh'}"

    @property
    def sentence(self) -> str:
        after = self.worked.after
        if after is None and self.step.status:
            return f"The answer: reweighing no longer moves the {self.noun}. r goes back to the start."
        if not self.refitted:
            return f"Reweigh: the {self.noun} is held, and each residual r gives a weight w. n refits."
        if after and after.kind in _INSTEAD:
            return f"Refit: here the run {_INSTEAD[after.kind]}."
        rest = "pulls balance the penalty" if self.step.spec.lam else "the pulls w·r balance"
        return f"Refit: with the weights held, the {self.noun} moves until {rest}."

    def lines(self, height: int) -> Text:
        """The arithmetic always; then, as far as there is room, more points and headings."""
        line = self.worked.line
        reweigh = self._half(self._reweighing(), False)
        refit = self._half(self._line(line) if line else self._general(), True)
        balance = self._line_balances() if line else []
        spare = height - len(reweigh) - len(refit) - len(balance)
        wanted = min(len(self.scene.sample) + 1, _ENOUGH_ROWS)
        if not line:
            refit += (matrix := self._half(self._matrix(), True))
            if spare >= wanted + len(matrix):  # otherwise it is scrolled to
                spare -= len(matrix)
        if spare >= wanted + 2:
            reweigh.insert(0, self._heading("Reweigh", f"hold the {self.noun}, weigh the points", False))
            refit.insert(0, self._heading("Refit", f"hold the weights, move the {self.noun}", True))
            spare -= 2
        if spare >= wanted + 5:
            reweigh.append([])
            refit.insert(0, [])
            spare -= 2
            if balance:
                balance[:0] = [[], [("The pulls that lift the line, and those that turn it", "dim")]]
                spare -= 2
        return [Verbatim([*reweigh, *self._points(max(_LEAST_ROWS, spare)), *refit, *balance])]

    def _heading(self, name: str, text: str, refit: bool) -> Line:
        on_show = self._on_show(refit)
        return [(name, "key" if on_show else "dim"), (f": {text}", "accent" if on_show else "dim")]

    def _on_show(self, refit: bool) -> bool:
        return refit == self.refitted or self.worked.after is None

    def _half(self, lines: list[Line], refit: bool) -> list[Line]:
        return lines if self._on_show(refit) else [[(text, "dim") for text, _ in line] for line in lines]

    def _equation(self, name: str, *parts: str) -> list[Line]:
        """`name = part = … = result`, broken before an equals sign where it is too long."""
        lines: list[Line] = [[(name, "")]]
        for place, part in enumerate(parts, 1):
            piece = [(" = ", ""), (part, "bold" if place == len(parts) else "")]
            if place > 1 and self.pen.width([*lines[-1], *piece]) > self.width:
                lines.append([("  ", "")])
            lines[-1] += piece
        return lines

    def _sentence(self, text: str, role: str = "") -> list[Line]:
        return self.pen.wrap([(text, role)], self.width)

    def _reweighing(self) -> list[Line]:
        scaling, lines = self.worked.scaling, []
        if scaling and scaling.source == "given":
            lines = self._equation("δ", f"{brief(scaling.delta, 4)}, as set")
        elif scaling:
            scale = number(scaling.scale)
            if scaling.source == "mad":
                median = f"{number(scaling.median)}/{scaling.quartile:.4f}"
                lines = self._equation("s", f"median|r|/{scaling.quartile:.4f}", median, scale)
            else:
                origin = (
                    "held from the robust start" if scaling.source == "held" else "the readings' rounding"
                )
                lines = self._equation("s", f"{scale}, {origin}")
            tuning = brief(scaling.tuning, 4)
            lines += self._equation("δ", f"{tuning}·s", f"{tuning}·{scale}", number(scaling.delta))
        i = int(self._worst(1)[0]) if self.cursor is None else self.cursor
        if not self.scene.sample.included[i]:
            return lines + self._sentence(f"row {self.scene.sample.number(i)} is excluded")
        reason = self.step.loss.explain(float(self.scene.weighed.scaled[i]), self.step.threshold)
        return lines + self._sentence(f"row {self.scene.sample.number(i)}: {reason}")

    def _worst(self, count: int) -> Ints:
        """The points of largest residual before the refit, the largest first."""
        sizes = np.where(self.scene.sample.included, -np.abs(self.scene.weighed.scaled), np.inf)
        worst = np.argpartition(sizes, count - 1)[:count]
        return worst[np.argsort(sizes[worst], kind="stable")]

    def _points(self, rows: int) -> list[Line]:
        """Every point if they fit; otherwise the chosen one and those furthest out."""
        scene, sample = self.scene, self.scene.sample
        whole = len(sample) < rows
        shown = list(range(len(sample))) if whole else self._worst(rows - 2).tolist()
        if self.cursor is not None and self.cursor not in shown:
            shown[-1] = self.cursor
        weights, pulls = (
            sample.spread(each, 0) for each in (self.worked.weights, self.worked.pulls(self.refitted))
        )
        marks = [MARKS[kind] for kind in scene.kinds[shown]]
        columns = [
            Column("row", [sample.number(i) for i in shown]),
            Column("y", [brief(y, 4) for y in sample.y[shown]], 2),
            Column("1 − m" if self.step.classes else "r", _lined_up(scene.points.residuals[shown])),
            Column("prior·w" if self.step.weighted else "w", _lined_up(weights[shown])),
            Column("pull" if self.step.classes else "pull w·r", _lined_up(pulls[shown])),
            Column("", [glyph for glyph, _ in marks], 3, roles=[role for _, role in marks]),
        ]
        if len(self.step.predictors) == 1:
            x = sample.X[shown, 0] - self._origin()
            columns.insert(1, Column("x", [brief(each, 4) for each in x], 1))
        at = None if self.cursor is None else shown.index(self.cursor)
        lines, _ = table(self.pen, columns, self.width, [""] * len(shown), at, False)
        return lines if whole else [*lines, [(f" and {len(sample) - len(shown):,} more", "dim")]]

    def _origin(self) -> float:
        """Where x is counted from in the sums: the first reading, if it is a time."""
        if self.scene.step is None or not self.step.spec.linear:
            return 0.0
        return float(self.scene.step.polynomial.centre[0] - self.step.polynomial.centre[0])

    def _line(self, sums: LineSums) -> list[Line]:
        digits = min(digits_needed(self.step), _MOST_DIGITS)
        assert self.scene.step is not None
        names = line_names(self.scene.step, self.scene.sample.dataset)
        w, mean_x, mean_y = (number(value, digits) for value in (sums.w, sums.mean_x, sums.mean_y))
        top, bottom, slope = number(sums.xy, digits), number(sums.xx, digits), number(sums.slope, digits)
        formula = "Σw·dx·dy/Σw·dx²" if self.step.spec.intercept else "Σwxy/Σwx²"
        if sums.lasso:
            top = f"({top} − {_factor(sums.lasso, digits)})"
        if sums.ridge:
            bottom = f"({bottom} + {number(sums.ridge, digits)})"
        if self.step.spec.lam:
            formula += ", penalised"
        rise = self._equation(names["slope"], formula, f"{top}/{bottom}", slope)
        if not self.step.spec.intercept:
            return rise
        numbers = f"{mean_y} − {_factor(sums.slope, digits)}·{_factor(sums.mean_x, digits)}"
        return [
            *self._equation("mean x", "Σwx/Σw", f"{number(sums.wx, digits)}/{w}", mean_x),
            *self._equation("mean y", "Σwy/Σw", f"{number(sums.wy, digits)}/{w}", mean_y),
            *self._sentence("dx = x − mean x, and dy = y − mean y", "dim"),
            *rise,
            *self._equation(names["intercept"], numbers, number(sums.intercept, digits)),
        ]

    def _line_balances(self) -> list[Line]:
        rows = [
            ("Σpull·dx" if self.step.spec.intercept else "Σpull·x", "↘↗", self.worked.turn(self.refitted))
        ]
        if self.step.spec.intercept:
            rows.insert(0, ("Σpull", "↓↑", self.worked.lift(self.refitted)))
        size = self.pen.width([(rows[-1][0], "")])
        digits = max(len(number(pull)) for *_, each in rows for pull in (each.negative, each.positive))
        side = max(2, min(_LONGEST_BAR, (self.width - size - 2 * digits - 8) // 2))
        return [
            [
                (self.pen.pad(name, size + 1), ""),
                (f"{arrows[0]} {number(balance.negative):>{digits}} ", ""),
                *_beam(balance, side),
                (f" {number(balance.positive):<{digits}} {arrows[1]}", ""),
            ]
            for name, arrows, balance in rows
        ]

    def _general(self) -> list[Line]:
        found, balances = self.worked.equations, self.worked.balances(self.refitted)
        columns = [
            Column("", found.names, left=True),
            Column("now", [number(value, 5) for value in found.now], 1),
            Column("Σpull·J", [number(value, 5) for value in found.right], 2),
            Column("next", [number(value, 5) for value in found.solved]),
            Column(
                "balance",
                ["".join(text for text, _ in _beam(balance, 3)) for balance in balances],
                roles=[_beam(balance, 3)[1][1] for balance in balances],
            ),
        ]
        right = "Σpull·J − penalty" if self.step.spec.lam else "Σpull·J"
        lines = self._sentence(f"Σw·JJ′·(next − now) = {right}")
        lines += self._sentence("J: the fit's slope in each coefficient", "dim")
        lines += table(self.pen, columns, self.width, [""] * len(found.names), None, False)[0]
        if found.count > len(found.names):
            lines.append([(f" and {found.count - len(found.names):,} more", "dim")])
        return lines

    def _matrix(self) -> list[Line]:
        found = self.worked.equations
        if found.count > _MOST_IN_MATRIX:
            return []
        columns = [Column("Σw·JJ′", found.names, 1, left=True)]
        columns += [
            Column(name, [number(value, 5) for value in row])
            for name, row in zip(found.names, found.matrix, strict=True)
        ]
        return table(self.pen, columns, self.width, [""] * found.count, None, False)[0]


def _factor(value: float, digits: int) -> str:
    return number(value, digits) if value >= 0 else f"({number(value, digits)})"


def _lined_up(values: Floats) -> Sequence[str]:
    return [cell_text(row[0]) for row in Grid.of([("", values.tolist())]).rows]


def _beam(balance: Balance, side: int) -> Line:
    """Two bars from a centre, which is an equals sign once they are even."""
    even, most = abs(balance.tilt) < _EVEN, max(balance.positive, balance.negative) or 1
    left, right = (
        int(side * pull / most + _EVEN * 2 * side) for pull in (balance.negative, balance.positive)
    )
    role = "good" if even else "warn"
    return [(("■" * left).rjust(side), role), ("=" if even else "│", role), (("■" * right).ljust(side), role)]
