"""The second half of a step: from the weighted sums to the next coefficients, and the pulls' balance."""

from engine import Balance, LineSums, number
from tuiapp.drawing.columns import Column
from tuiapp.drawing.text import Line
from tuiapp.views.in_time import line_names
from tuiapp.views.working.sheet import Sheet

#: Pulls this close to even are equal to the four digits shown.
_EVEN = 5e-5
#: In cells: the longest bar of a line's balances, and the bars in a table of coefficients.
_LONGEST_BAR, _SHORT_BAR = 14, 3
#: The most coefficients whose matrix fits beside the plot.
_MOST_IN_MATRIX = 4
#: Solving equations costs digits, so these have one more than a line's sums.
_DIGITS = 5


def line_lines(sheet: Sheet, sums: LineSums) -> list[Line]:
    def shown(value: float) -> str:
        return number(value, sheet.digits)

    def factor(value: float) -> str:
        return shown(value) if value >= 0 else f"({shown(value)})"

    assert sheet.scene.step is not None
    spec, names = sheet.step.spec, line_names(sheet.scene.step, sheet.scene.sample.dataset)
    formula = "Σw·dx·dy/Σw·dx²" if spec.intercept else "Σwxy/Σwx²"
    top = f"({shown(sums.xy)} − {factor(sums.lasso)})" if sums.lasso else shown(sums.xy)
    bottom = f"({shown(sums.xx)} + {shown(sums.ridge)})" if sums.ridge else shown(sums.xx)
    if spec.lam:
        formula += ", penalised"
    slope = sheet.equation(names["slope"], formula, f"{top}/{bottom}", shown(sums.slope))
    if not spec.intercept:
        return slope
    through_means = f"{shown(sums.mean_y)} − {factor(sums.slope)}·{factor(sums.mean_x)}"
    return [
        *sheet.equation("mean x", "Σwx/Σw", f"{shown(sums.wx)}/{shown(sums.w)}", shown(sums.mean_x)),
        *sheet.equation("mean y", "Σwy/Σw", f"{shown(sums.wy)}/{shown(sums.w)}", shown(sums.mean_y)),
        *sheet.sentence("dx = x − mean x, and dy = y − mean y", "dim"),
        *slope,
        *sheet.equation(names["intercept"], through_means, shown(sums.intercept)),
    ]


def balance_lines(sheet: Sheet) -> list[Line]:
    """For a line: the pulls that lift it, if it has an intercept, and those that turn it."""
    turn = sheet.worked.turn(sheet.refitted)
    rows = [("Σpull·x", "↘↗", turn)]
    if sheet.step.spec.intercept:
        rows = [("Σpull", "↓↑", sheet.worked.lift(sheet.refitted)), ("Σpull·dx", "↘↗", turn)]
    size = sheet.pen.width([(rows[-1][0], "")])
    digits = max(len(number(pull)) for *_, each in rows for pull in (each.negative, each.positive))
    side = max(2, min(_LONGEST_BAR, (sheet.width - size - 2 * digits - 8) // 2))
    return [
        [
            (f"{sheet.pen.pad(name, size)} {arrows[0]} {number(balance.negative):>{digits}} ", ""),
            _bars(balance, side),
            (f" {number(balance.positive):<{digits}} {arrows[1]}", ""),
        ]
        for name, arrows, balance in rows
    ]


def _bars(balance: Balance, side: int) -> tuple[str, str]:
    """Two bars from a centre, which is an equals sign once they are even; and their role."""
    if abs(balance.tilt) < _EVEN:
        return f"{'■' * side}={'■' * side}", "good"
    most = max(balance.positive, balance.negative)
    left, right = (int(side * (pull / most)) for pull in (balance.negative, balance.positive))
    return f"{'■' * left:>{side}}│{'■' * right:<{side}}", "warn"


def coefficient_lines(sheet: Sheet) -> list[Line]:
    """For any other model: the equations, and each coefficient before and after."""
    found = sheet.worked.equations
    bars, roles = zip(
        *(_bars(each, _SHORT_BAR) for each in sheet.worked.balances(sheet.refitted)), strict=True
    )
    columns = [
        Column("", found.names, left=True),
        Column("now", [number(value, _DIGITS) for value in found.now], 1),
        Column("Σpull·J", [number(value, _DIGITS) for value in found.right], 2),
        Column("next", [number(value, _DIGITS) for value in found.solved]),
        Column("balance", bars, roles=roles),
    ]
    right = "Σpull·J − penalty" if sheet.step.spec.lam else "Σpull·J"
    return [
        *sheet.sentence(f"Σw·JJ′·(next − now) = {right}"),
        *sheet.sentence("J: the fit's slope in each coefficient", "dim"),
        *sheet.table(columns, more=found.count - len(found.names)),
    ]


def matrix_lines(sheet: Sheet) -> list[Line]:
    found = sheet.worked.equations
    if found.count > _MOST_IN_MATRIX:
        return []
    columns = [
        Column(name, [number(value, _DIGITS) for value in row])
        for name, row in zip(found.names, found.matrix, strict=True)
    ]
    return sheet.table([Column("Σw·JJ′", found.names, 1, left=True), *columns])


def shared_lines(sheet: Sheet) -> list[Line]:
    """One group's rows alone do not give the next coefficients, so only the outcome is shown."""
    step, after = sheet.step, sheet.worked.after or sheet.step
    places = step.function.places
    columns = [
        Column("", list(places), left=True),
        Column("now", [number(step.function.raw[i], _DIGITS) for i in places.values()]),
        Column("next", [number(after.function.raw[i], _DIGITS) for i in places.values()]),
    ]
    text = f"The groups share {', '.join(step.spec.share)}, so the sums run over all of them."
    return [*sheet.sentence(text), *sheet.table(columns)]
