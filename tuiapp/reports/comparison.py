"""Several fits side by side."""

from collections.abc import Sequence

from engine import NOT_CONVERGED, Fit, InputError, Step
from tuiapp.reports import wording
from tuiapp.reports.grid import Cell, Grid, Headed
from tuiapp.tables.dataset import Dataset

#: Tables show this many coefficients besides the intercept; JSON has them all.
MOST_TERMS = 12
#: So few coefficients come before the measures of a fit, and more come after them.
_LEADING = 2
_CV_MISS = "cv miss: the median size of a held-out residual. Smaller predicts typical rows better."


def compare(
    named: Sequence[tuple[str, Fit | InputError | str]],
    dataset: Dataset,
    held_out: Sequence[float | None] = (),
) -> Grid:
    """One row for each fit, in the order given. Anything in place of a fit is why there is none."""
    results = [_answer_or_reason(result) for _, result in named]
    fits = [None if isinstance(result, str) else result for result in results]
    quality = [
        ("cv miss", held_out or [None] * len(fits)),
        *quality_columns(fits),
        ("R²", [fit.r2 if fit else None for fit in fits]),
    ]
    coefficients, notes = estimate_columns(fits, dataset)
    return Grid.of(
        [
            ("fit", [name for name, _ in named]),
            *(coefficients + quality if len(coefficients) <= _LEADING else quality + coefficients),
            (
                "note",
                [result if isinstance(result, str) else undetermined_note(result) for result in results],
            ),
        ],
        [_CV_MISS, *notes] if any(held_out) else notes,
    )


def _answer_or_reason(result: Fit | InputError | str) -> Fit | str:
    if not isinstance(result, Fit):
        return str(result)
    return NOT_CONVERGED if result.status == "not_converged" else result


def coefficient_columns(steps: Sequence[Step | None], dataset: Dataset) -> tuple[list[Headed], list[str]]:
    """A column for each term that any of the steps has, then the intercept; and a note of any left out."""
    terms = {term for step in steps if step for term in step.terms}
    estimates = [dict(wording.coefficients(step, dataset, len(terms) == 1)) if step else {} for step in steps]
    names = dict.fromkeys(name for each in estimates for name in each)
    slopes = [name for name in names if name not in wording.CONSTANTS]
    shown = [*slopes[:MOST_TERMS], *(name for name in names if name in wording.CONSTANTS)]
    columns: list[Headed] = [(name, [each.get(name) for each in estimates]) for name in shown]
    if len(slopes) > MOST_TERMS:
        return columns, [f"The first {MOST_TERMS} of {len(slopes):,} coefficients are shown."]
    return columns, []


def estimate_columns(fits: Sequence[Fit | None], dataset: Dataset) -> tuple[list[Headed], list[str]]:
    """The `coefficient_columns` of answers, with only what the data determine."""
    columns, notes = coefficient_columns(fits, dataset)
    return [(name, determined(name, cells, fits)) for name, cells in columns], notes


def determined(name: str, cells: Sequence[Cell], fits: Sequence[Fit | None]) -> list[Cell]:
    """Without the values that the data do not determine, which only say where the search stopped."""
    return [
        None if fit and name in fit.undetermined.names else cell
        for fit, cell in zip(fits, cells, strict=True)
    ]


def undetermined_note(fit: Fit) -> str:
    names = fit.undetermined.names
    return f"undetermined: {', '.join(names)}" if names else ""


def quality_columns(fits: Sequence[Fit | None]) -> list[Headed]:
    return [
        ("n", [fit.n if fit else None for fit in fits]),
        ("scale", [fit.scale if fit else None for fit in fits]),
        ("outliers", [int(fit.outliers.sum()) if fit and not fit.classes else None for fit in fits]),
        ("0-1 error", [fit.error_rate if fit else None for fit in fits]),
    ]
