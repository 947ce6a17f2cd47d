"""A fit's equation and coefficients as people read them. A fit in time starts at its first reading.

The engine counts dates in days from 1970, where the intercept means nothing to anyone. JSON keeps that.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

import engine
from engine import Fit, Parameter, Step, brief, number
from tuiapp.reports.grid import Cell, Grid, Shown
from tuiapp.tables.dataset import Dataset

#: The unit of each kind of column that holds time.
TIME_UNITS = {"date": "day", "time": "hour"}
#: The names of the constant term, in general and in a fit in time.
CONSTANTS = INTERCEPT, AT_START = "intercept", "at start"
#: A test is said to find something below this p.
SIGNIFICANT = 0.05
#: A float holds no more digits than this.
_MOST_DIGITS = 17

S = TypeVar("S", bound=Step)


@dataclass(frozen=True)
class InTime(Generic[S]):
    """A linear fit whose dates and times are counted from their first reading."""

    step: S
    #: The first reading as the file would write it.
    start: str
    #: `per day` or `per hour` for a straight line in time alone, and otherwise empty.
    rate: str


def in_time(step: S, dataset: Dataset) -> InTime[S] | None:
    """None where there is no time, or no intercept to move."""
    if not step.spec.linear or not step.spec.intercept:
        return None
    columns = {j: dataset.table.find(name) for j, name in enumerate(step.predictors)}
    times = {j: column for j, column in columns.items() if column and column.kind in TIME_UNITS}
    if not times:
        return None
    origin, names = np.zeros(len(columns)), list(step.predictors)
    for j, column in times.items():
        origin[j] = step.ranges[0][j]
        unit = TIME_UNITS[column.kind]
        names[j] = f"{unit}s" if len(times) == 1 else f"{unit}s({column.name})"
    start = " and ".join(column.show(float(origin[j])) for j, column in times.items())
    return InTime(step.shifted(origin, tuple(names)), start, f"per {unit}" if len(step.terms) == 1 else "")


def coefficients(step: Step, dataset: Dataset, alone: bool = True) -> list[tuple[str, float]]:
    """Each coefficient by name, then any intercept. If it stands `alone`, a line's one term is the slope."""
    timed = in_time(step, dataset)
    step = timed.step if timed else step
    names = step.terms
    if alone and step.spec.linear and len(names) == 1:
        names = (timed.rate if timed else "slope",)
    named = list(zip(names, step.coef.tolist(), strict=True))
    if step.spec.intercept and step.intercept is not None:
        named.append((AT_START if timed else INTERCEPT, step.intercept))
    return named


def params(fit: Fit, dataset: Dataset) -> dict[str, Parameter]:
    """Those of `coefficients`, under the fit's own names for them."""
    timed = in_time(fit, dataset) if fit.degree > 1 else None
    return dict(zip(fit.params, timed.step.params.values(), strict=True)) if timed else fit.params


def equation(step: Step, dataset: Dataset) -> str:
    """The most readable single line."""
    timed = in_time(step, dataset)
    if timed is None:
        units = dataset.x_units
        if units and units.column and units.origin is not None:
            return f"{engine.equation(step)}, in days from {units.column.show(units.origin)}"
        return engine.equation(step)
    if not timed.rate or step.loss.classifies:
        return f"{engine.equation(timed.step)}, counting from {timed.start}"
    digits = min(engine.digits_needed(timed.step), _MOST_DIGITS)
    start, slope = number(timed.step.intercept, digits), float(timed.step.coef[0])
    change = f"{'-' if slope < 0 else '+'} {number(abs(slope))} {timed.rate}"
    return f"{step.y_name} = {start} {change} from {timed.start}"


def equations(fit: Fit, dataset: Dataset) -> list[str]:
    """Every form that a report shows; none where the table of coefficients says it better."""
    shown = engine.equations(fit)
    if shown and (not fit.spec.linear or in_time(fit, dataset)):
        return [equation(fit, dataset)]
    return shown


def f_test(f: float, dof: tuple[float, float], p: float) -> str:
    chance = "p < 0.001" if p < 0.001 else f"p = {brief(p, 2)}"
    return f"F({brief(dof[0])}, {brief(dof[1])}) = {brief(f)}, {chance}"


def coefficient_grid(fit: Fit, dataset: Dataset) -> Grid:
    """A row for each coefficient, with its standard error and interval."""
    timed = in_time(fit, dataset)
    heading, *rows = engine.coefficient_rows(timed.step if timed else fit)
    if timed:
        rows[0][0] = f"at {timed.start}"
        rows[1][0] = timed.rate or rows[1][0]
    # The engine has chosen each number's digits, and the rows have an order of their own.
    cells: list[tuple[Cell, ...]] = [
        (name, *(Shown(place, text) for text in texts)) for place, (name, *texts) in enumerate(rows)
    ]
    return Grid(tuple(heading), cells)
