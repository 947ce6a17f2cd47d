"""A fit's equation and coefficients as people read them. A fit in time starts at its first reading.

The engine counts dates in days from 1970, where the intercept means nothing to anyone. JSON keeps that.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from engine.digits import number
from engine.results import equations as forms
from engine.results import summary
from engine.results.fit import Fit
from engine.results.step import Step
from tuiapp.tables.dataset import Dataset

#: The unit of each kind of column that holds time.
TIME_UNITS = {"date": "day", "time": "hour"}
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


def coefficients(step: Step, dataset: Dataset) -> list[tuple[str, float]]:
    """Each coefficient by name, then any intercept. A line's lone term is the slope."""
    timed = in_time(step, dataset)
    step, names = timed.step if timed else step, None
    if step.spec.linear and len(step.terms) == 1:
        names = (timed.rate if timed else "slope",)
    named = list(zip(names or step.terms, step.coef.tolist(), strict=True))
    if step.spec.intercept and step.intercept is not None:
        named.append(("at start" if timed else "intercept", step.intercept))
    return named


def equation(step: Step, dataset: Dataset) -> str:
    """The most readable single line."""
    timed = in_time(step, dataset)
    if timed is None:
        return forms.equation(step)
    if not timed.rate or step.loss.classifies:
        return f"{forms.equation(timed.step)}, counting from {timed.start}"
    digits = min(forms.digits_needed(timed.step), _MOST_DIGITS)
    start, slope = number(timed.step.intercept, digits), float(timed.step.coef[0])
    change = f"{'-' if slope < 0 else '+'} {number(abs(slope))} {timed.rate}"
    return f"{step.y_name} = {start} {change} from {timed.start}"


def equations(fit: Fit, dataset: Dataset) -> list[str]:
    """Every form that a report shows; none where the table of coefficients says it better."""
    shown = summary.equations(fit)
    return [equation(fit, dataset)] if shown and in_time(fit, dataset) else shown


def coefficient_rows(fit: Fit, dataset: Dataset) -> list[list[str]]:
    """A heading, then a row for each coefficient."""
    timed = in_time(fit, dataset)
    if timed is None:
        return summary.coefficient_rows(fit)
    heading, intercept, *terms = summary.coefficient_rows(timed.step)
    if timed.rate:
        terms[0][0] = timed.rate
    return [heading, [f"at {timed.start}", *intercept[1:]], *terms]
