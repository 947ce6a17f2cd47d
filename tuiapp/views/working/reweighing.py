"""The first half of a step: from the residuals to the scale, δ and each point's weight and pull."""

from collections.abc import Sequence

import numpy as np

from engine import Floats, Ints, brief, number
from tuiapp.drawing.columns import Column
from tuiapp.drawing.text import Line
from tuiapp.plots.scene import MARKS, Scene
from tuiapp.reports.grid import Grid, cell_text
from tuiapp.views.working.sheet import Sheet

#: Where only some points can be listed, more than these would be clutter.
_MOST_POINTS = 10
_SCALES = {"held": "held from the robust start", "floor": "from the readings' rounding"}


def scale_lines(sheet: Sheet) -> list[Line]:
    step, scaling = sheet.step, sheet.worked.scaling
    lines = sheet.sentence("Prior weights p: δ is for √p·r; sums use p·w.", "dim") if step.weighted else []
    if step.delta == 0:
        return lines + sheet.sentence("Most points lie exactly on the fit, so s and δ are 0.")
    if scaling is None:
        return lines
    if scaling.source == "given":
        origin = "from all the groups" if step.spec.share and step.spec.delta == "auto" else "as set"
        return lines + sheet.equation("δ", f"{brief(scaling.delta, 4)}, {origin}")
    scale, tuning, quartile = number(scaling.scale), brief(scaling.tuning, 4), f"{scaling.quartile:.4f}"
    if scaling.source == "mad":
        lines += sheet.equation("s", f"median|r|/{quartile}", f"{number(scaling.median)}/{quartile}", scale)
    else:
        lines += sheet.equation("s", f"{scale}, {_SCALES[scaling.source]}")
    return lines + sheet.equation("δ", f"{tuning}·s", f"{tuning}·{scale}", number(scaling.delta))


def weight_lines(sheet: Sheet, cursor: int | None) -> list[Line]:
    """The working of one weight: the chosen point's, or else that of the point furthest out."""
    scene, step = sheet.scene, sheet.step
    if step.delta == 0:
        return []
    i = int(_furthest(scene, 1)[0]) if cursor is None else cursor
    r = float(scene.sample.spread(sheet.worked.residuals(False, weighted=True))[i])
    reason = "it is not fitted" if np.isnan(r) else step.loss.explain(r, step.threshold)
    return sheet.sentence(f"row {scene.sample.number(i)}: {reason}")


def _furthest(scene: Scene, count: int) -> Ints:
    """The points of largest residual before the refit, the largest first."""
    sizes = np.where(scene.sample.included, -np.abs(scene.weighed.scaled), np.inf)
    worst = np.argpartition(sizes, count - 1)[:count]
    return worst[np.argsort(sizes[worst], kind="stable")]


def point_lines(sheet: Sheet, cursor: int | None, rows: int) -> list[Line]:
    """Every point if they fit in so many rows; otherwise the chosen one and those furthest out."""
    scene, worked, step, sample = sheet.scene, sheet.worked, sheet.step, sheet.scene.sample
    shown = (
        list(range(len(sample)))
        if len(sample) < rows
        else _furthest(scene, min(rows - 2, _MOST_POINTS)).tolist()
    )
    if cursor is not None and cursor not in shown:
        shown[-1] = cursor

    def column(heading: str, values: Floats) -> Column:
        return Column(heading, _lined_up(sample.spread(values)[shown]))

    columns = [Column("row", [sample.number(i) for i in shown])]
    if len(step.predictors) == 1:
        columns.append(Column("x", [brief(x, sheet.digits) for x in sample.X[shown, 0] - _origin(sheet)], 1))
    columns.append(Column("y", [brief(y, sheet.digits) for y in sample.y[shown]], 2))
    columns.append(column("1 − m" if step.classes else "r", worked.residuals(sheet.refitted)))
    if step.weighted and not step.classes:
        columns.append(column("√p·r", worked.residuals(sheet.refitted, weighted=True)))
    columns.append(column("p·w" if step.weighted else "w", worked.weights))
    columns.append(
        column("pull" if step.classes or step.weighted else "pull w·r", worked.pulls(sheet.refitted))
    )
    glyphs, roles = zip(*(MARKS[kind] for kind in scene.kinds[shown]), strict=True)
    columns.append(Column("", glyphs, 3, roles=roles))
    return sheet.table(columns, None if cursor is None else shown.index(cursor), len(sample) - len(shown))


def _origin(sheet: Sheet) -> float:
    """Where x is counted from in the sums: the first reading, if it is a time."""
    if sheet.scene.step is None or not sheet.step.spec.linear:
        return 0.0
    return float(sheet.scene.step.polynomial.centre[0] - sheet.step.polynomial.centre[0])


def _lined_up(values: Floats) -> Sequence[str]:
    return [cell_text(row[0]) for row in Grid.of([("", values.tolist())]).rows]
