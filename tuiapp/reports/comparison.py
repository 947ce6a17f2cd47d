"""Several fits side by side."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from engine.errors import NOT_CONVERGED, InputError
from engine.fitting import Job
from engine.irls.scale import QUARTILE
from engine.losses import LOSSES
from engine.progress import Progress, without_shares
from engine.results.fit import Fit
from engine.results.step import Step
from engine.selection.cross_validation import CrossValidation, Refitter
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.grid import Grid, Headed

#: Tables show this many coefficients besides the intercept; JSON has them all.
MOST_TERMS = 12

_all_losses: WeakKeyDictionary[Analysis, list[tuple[str, Fit | str]]] = WeakKeyDictionary()


def all_losses(analysis: Analysis, progress: Progress | None = None) -> list[tuple[str, Fit | str]]:
    """The same model under each loss of its kind, or that loss's refusal.

    The others take their own automatic δ and start, since neither means the same from one loss to the next.
    """
    if analysis not in _all_losses:
        own = analysis.fit
        names = [name for name, loss in LOSSES.items() if loss.classifies == own.loss.classifies]
        found: list[tuple[str, Fit | str]] = []
        for name in names:
            if progress:
                progress(len(found) / len(names))
            found.append((name, own if name == own.spec.loss else under_loss(name, analysis, progress)))
        _all_losses[analysis] = found
    return list(_all_losses[analysis])


def under_loss(loss: str, analysis: Analysis, progress: Progress | None = None) -> Fit | str:
    spec = analysis.fit.spec.replace(loss=loss, delta="auto", start=None)
    try:
        return Job(analysis.sample.data, spec, without_shares(progress), analysis.fit.design).fit()
    except InputError as error:
        return str(error)


def compare(named: Sequence[tuple[str, Fit | str]], held_out: Sequence[float | None] = ()) -> Grid:
    """One row for each fit, in the order given. A text in place of a fit is the reason that there is none."""
    results = [answer_or_reason(result) for _, result in named]
    fits = [None if isinstance(result, str) else result for result in results]
    quality = [
        ("cv miss", held_out or [None] * len(fits)),
        *quality_columns(fits),
        ("R²", [fit.r2 if fit else None for fit in fits]),
    ]
    coefficients = coefficient_columns(fits)
    notes = ["cv miss: the median size of a held-out residual. Smaller predicts typical rows better."]
    return Grid.of(
        [
            ("fit", [name for name, _ in named]),
            *(coefficients + quality if len(coefficients) <= 2 else quality + coefficients),
            ("note", [result if isinstance(result, str) else "" for result in results]),
        ],
        notes * any(held_out) + terms_note(fits),
    )


def held_out_misses(analysis: Analysis, named: Sequence[tuple[str, Fit | str]]) -> list[float | None]:
    """Each regression fit's median held-out |residual|: one measure that is fair to every loss."""

    def miss(fit: Fit | str) -> float | None:
        if isinstance(fit, str) or fit.classes:
            return None
        try:
            validation = CrossValidation(Refitter(lambda: analysis.sample.data))
            return QUARTILE * validation.spread(validation.hold_out(fit.spec))
        except InputError:
            return None

    return [miss(fit) for _, fit in named]


def answer_or_reason(result: Fit | str) -> Fit | str:
    return NOT_CONVERGED if isinstance(result, Fit) and result.status == "not_converged" else result


def coefficient_columns(fits: Sequence[Step | None]) -> list[Headed]:
    """A column for each term that any of the fits has, then the intercept. A lone term is the slope."""
    terms = _terms(fits)
    estimates = [dict(zip(fit.terms, fit.coef.tolist(), strict=True)) if fit else {} for fit in fits]
    columns: list[Headed] = [
        ("slope" if len(terms) == 1 else term, [each.get(term) for each in estimates])
        for term in terms[:MOST_TERMS]
    ]
    return [*columns, ("intercept", [fit.intercept if fit and fit.spec.intercept else None for fit in fits])]


def quality_columns(fits: Sequence[Fit | None]) -> list[Headed]:
    return [
        ("n", [fit.n if fit else None for fit in fits]),
        ("scale", [fit.scale if fit else None for fit in fits]),
        ("outliers", [int(fit.outliers.sum()) if fit and not fit.classes else None for fit in fits]),
        ("0-1 error", [fit.error_rate if fit else None for fit in fits]),
    ]


def terms_note(fits: Sequence[Step | None]) -> list[str]:
    count = len(_terms(fits))
    return [f"The first {MOST_TERMS} of {count:,} coefficients are shown."] * (count > MOST_TERMS)


def _terms(fits: Sequence[Step | None]) -> list[str]:
    return list(dict.fromkeys(term for fit in fits if fit for term in fit.terms))
