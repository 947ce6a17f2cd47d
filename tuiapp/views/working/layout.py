"""The two halves on one page. The half that is not on show is dimmed."""

from tuiapp.drawing.text import Line
from tuiapp.views.working import refitting, reweighing
from tuiapp.views.working.sheet import Sheet, noun

#: The rows that the table of points keeps, its heading included, even if the pane must then scroll.
_LEAST_ROWS = 4
#: Once it has this many, headings and blank lines are worth more than further points.
_ENOUGH_ROWS = 7


def working(sheet: Sheet, cursor: int | None, height: int) -> list[Line]:
    """The arithmetic always; then, as far as there is room, more points, headings and blank lines."""
    reweigh = [*reweighing.scale_lines(sheet), *reweighing.weight_lines(sheet, cursor)]
    balance: list[Line] = []
    matrix: list[Line] = []
    if sheet.step.spec.share:
        refit = refitting.shared_lines(sheet)
    elif sums := sheet.worked.line:
        refit, balance = refitting.line_lines(sheet, sums), refitting.balance_lines(sheet)
    else:
        refit, matrix = refitting.coefficient_lines(sheet), refitting.matrix_lines(sheet)
    spare = height - len(reweigh) - len(refit) - len(balance)
    wanted = min(len(sheet.scene.sample) + 1, _ENOUGH_ROWS)
    if spare >= wanted + len(matrix):  # otherwise the matrix is scrolled to
        spare -= len(matrix)
    if spare >= wanted + 2:
        reweigh.insert(
            0, [("Reweigh", "key"), (f": hold the {noun(sheet.step)}, weigh the points", "accent")]
        )
        refit.insert(0, [("Refit", "key"), (f": hold the weights, move the {noun(sheet.step)}", "accent")])
        spare -= 2
    if spare >= wanted + 5:
        reweigh.append([])
        refit.insert(0, [])
        spare -= 2
        if balance:
            balance[:0] = [[], [("The pulls that lift the line, and those that turn it", "dim")]]
            spare -= 2
    refit += matrix
    if sheet.refitted:
        reweigh = _dimmed(reweigh)
    elif sheet.worked.after is not None:
        refit = _dimmed(refit)
    return [*reweigh, *reweighing.point_lines(sheet, cursor, max(_LEAST_ROWS, spare)), *refit, *balance]


def _dimmed(lines: list[Line]) -> list[Line]:
    return [[(text, "dim") for text, _ in line] for line in lines]
