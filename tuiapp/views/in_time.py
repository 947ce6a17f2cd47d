"""Steps and names for views that show a fit's own arithmetic, where time counts from the first reading."""

from engine import Step
from tuiapp.reports import wording
from tuiapp.tables.dataset import Dataset


def from_start(step: Step, dataset: Dataset) -> Step:
    timed = wording.in_time(step, dataset)
    return timed.step if timed else step


def line_names(step: Step, dataset: Dataset) -> dict[str, str]:
    """What the log calls a straight line's slope and intercept."""
    if not step.spec.linear or len(step.terms) > 1:
        return {}
    names = (name for name, _ in wording.coefficients(step, dataset))
    return dict(zip(("slope", "intercept"), names, strict=False))
