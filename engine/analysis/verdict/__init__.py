"""The verdict on a fit: the first thing that is wrong with it, or else a description."""

from dataclasses import replace

from engine.analysis.verdict import form, outliers
from engine.analysis.verdict.interactions import missing_product
from engine.analysis.verdict.levels import Levels, differing
from engine.analysis.verdict.opinion import Review
from engine.analysis.verdict.record import Verdict, worst_first
from engine.analysis.verdict.settings import about_delta, about_noise
from engine.blas import one_blas_thread
from engine.results.fit import Fit

__all__ = ["Verdict", "verdict"]


@one_blas_thread
def verdict(fit: Fit, levels: Levels | None = None) -> Verdict:
    """`levels` offers columns that the fit does not use, by which its rows might be grouped."""
    if fit.status == "not_converged":
        return Verdict("not_converged", "The fit did not converge, so this is not an answer.")
    if fit.loss.classifies:
        return _of_classes(fit)
    return outliers.with_rejected(_of_regression(fit, levels), fit)


def _of_classes(fit: Fit) -> Verdict:
    if fit.dof > fit.n / 3 and fit.asked.lam != "cv":
        return form.too_many(fit)
    if found := outliers.far_rows(fit):
        return found
    text = f"{fit.error_rate:.1%} of the rows are on the wrong side (the 0-1 error)."
    return Verdict("fine", text, data={"error_rate": fit.error_rate})


def _of_regression(fit: Fit, levels: Levels | None) -> Verdict:
    if fit.observations.two_valued and fit.spec.linear:
        text = f"{fit.y_name} is only ever 0 or 1, which calls for a loss that classifies."
        remedy = {"loss": "logistic", "start": None}
        return Verdict("two_valued", text, remedy=remedy | ({"weights": None} if fit.spec.weights else {}))
    if fit.undetermined.redundancies and (found := form.undetermined(fit)):
        return found
    if levels and (found := differing(fit, levels)):
        return found
    if fit.exact:
        return form.undetermined(fit) or _of_exact(fit)
    review = Review(fit)
    if found := form.undetermined(fit):
        if _is_lost_to_outliers(review) and (disagreement := outliers.disagreement(review)):
            return disagreement
        misfit = None if fit.undetermined.flat else form.underfit(review)
        return misfit if misfit and misfit.remedy else found
    if found := form.wild(review) or missing_product(review) or form.underfit(review):
        return found
    noise, delta = about_noise(review), about_delta(review)
    # Until uneven noise is weighted, no loss can tell the outliers from the noisiest rows.
    if not (noise and noise.remedy) and (found := outliers.disagreement(review)):
        return replace(found, template=f"{delta.template} {found.template}") if delta else found
    return form.overfit(review) or noise or outliers.lone_row(fit) or delta or outliers.description(review)


def _is_lost_to_outliers(review: Review) -> bool:
    """Whether the data do determine the curve for a high-breakdown fit, as a peak beside a tall spike."""
    robust = review.opinion.fit
    return review.fit.loss.convex and robust is not None and not robust.undetermined.names


def _of_exact(fit: Fit) -> Verdict:
    if fit.n <= fit.dof and fit.degree > 1:
        text = "The model overfits: it passes through every row."
        return Verdict("overfit", text, remedy={"degree": "cv"}, data={"reason": "exact"})
    if fit.n <= fit.dof:
        text = "Nothing is checked: with as many parameters as rows, any data would fit exactly."
        return Verdict("unchecked", text, data={"reason": "few_rows", "rows": fit.n, "parameters": fit.n})
    off = worst_first(fit.outliers, fit.points().scaled)
    return Verdict("exact", "An exact fit, but for {rows}." if len(off) else "An exact fit.", off)
