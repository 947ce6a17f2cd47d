"""A fit's equation and coefficients as people read them. A fit in time starts at its first reading.

The engine counts dates in days from 1970, where the intercept means nothing to anyone. JSON keeps that.
"""

import numpy as np

from engine.digits import number
from engine.results import equations
from engine.results.step import Step
from tuiapp.tables.dataset import Dataset

#: The unit of each kind of column that holds time.
TIME_UNITS = {"date": "day", "time": "hour"}
AT_START = "at start"


def _is_line_in_time(step: Step, dataset: Dataset) -> bool:
    column = dataset.x_column
    return column is not None and column.kind in TIME_UNITS and step.terms == (column.name,)


def coefficients(step: Step, dataset: Dataset) -> list[tuple[str, float]]:
    """Each coefficient by name, then the intercept. A lone term is the slope."""
    if dataset.x_column and step.spec.intercept and _is_line_in_time(step, dataset):
        start = float(step.predict(np.array(step.ranges[0]))[0])
        return [(f"per {TIME_UNITS[dataset.x_column.kind]}", float(step.coef[0])), (AT_START, start)]
    names = ("slope",) if len(step.terms) == 1 else step.terms
    named = list(zip(names, step.coef.tolist(), strict=True))
    return (
        [*named, ("intercept", step.intercept)]
        if step.spec.intercept and step.intercept is not None
        else named
    )


def equation(step: Step, dataset: Dataset) -> str:
    if not (dataset.x_column and step.spec.intercept and _is_line_in_time(step, dataset)):
        return equations.equation(step)
    (rate, slope), (_, start) = coefficients(step, dataset)
    first = dataset.x_column.show(float(step.ranges[0][0]))
    sign = "-" if slope < 0 else "+"
    return f"{step.y_name} = {number(start)} {sign} {number(abs(slope))} {rate} from {first}"
