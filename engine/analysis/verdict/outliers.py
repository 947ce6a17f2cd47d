"""Verdicts on single rows: outliers, whether they move the fit, and what could not be checked."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.analysis.verdict.opinion import Review, fit_or_none
from engine.analysis.verdict.record import Verdict, worst_first
from engine.arrays import Bools, Floats, Ints
from engine.digits import counted
from engine.results.diagnostics import central
from engine.results.fit import Fit
from engine.results.likelihood import LEAST_DOF
from engine.results.noise import outlier_cut
from engine.results.residuals import MOST_TERMS

#: A fit has been moved if it is off by this many σ, and by twice what chance does.
_MOVED = 0.5
#: A loss has dealt with outliers if their mean weight is below this.
_DEALT_WITH = 0.2
#: A row's leverage times its weight at which the fit just follows it, and at which it is a parameter's all.
_FOLLOWED, _ALONE = 0.8, 0.9999
#: A row of two classes is far out with this leverage, and so many times the usual. It controls the fit if it
#: costs the other rows this much deviance, as chance does about once in a thousand.
_FAR, _TIMES_USUAL, _DEVIANCE = 0.1, 5, 14
#: Leverages cost a pass over the data, which is spared beyond this many rows.
_LEVERAGE_ROWS = 100_000


def moved(review: Review) -> bool:
    """Whether outliers have moved the fit by a good part of the noise."""
    fit, noise = review.fit, review.noise
    if not (review.refitted and noise.outliers.any() and central(fit.loss)):
        return False
    if not fit.lam:
        return review.gap(fit) > max(_MOVED, 2 * np.sqrt(fit.dof / fit.n))
    if not fit.loss.convex:
        return False
    # Shrinkage moves a fit too, so compare with the same fit to the ordinary rows alone.
    spec, ordinary = fit.spec.replace(weights=None), review.data.take(noise.ordinary)
    whole, clean = fit_or_none(review.data, spec), fit_or_none(ordinary, spec)
    if whole is None or clean is None:
        return False
    gaps = (whole.predict(ordinary.X) - clean.predict(ordinary.X)) / review.sigma[noise.ordinary]
    return bool(np.mean(gaps**2) > max(1, (clean.noise / noise.level) ** 2))


def disagreement(review: Review) -> Verdict | None:
    if not moved(review):
        return None
    fit, clean = review.fit, review.refit()
    rows = _all_outliers(review, clean) if review.sampled and clean else worst_first(*review.outliers)
    remedy, mended = _mending_loss(review)
    what = "the slope" if fit.spec.linear and len(fit.terms) == 1 else "the fit"
    text = f"A high-breakdown fit disagrees: {{rows}} {'controls' if len(rows) == 1 else 'control'} {what}."
    return Verdict("disagrees", text, rows, remedy, alternative=mended or clean)


def _all_outliers(review: Review, clean: Fit) -> Ints:
    """Among all rows, those that are as far from the fit to the sample's ordinary rows as its outliers."""
    data, source = review.fit.fitted_rows(), review.source
    z: Floats = (data.y - clean.function.evaluate(data.X)) / source.sigma_at(data.X, data.weights)
    z = review.fit.observations.scatter(z, 0)
    return worst_first(
        np.abs(z) > min(outlier_cut(len(z)), np.abs(review.noise.z[review.noise.outliers]).min()), z
    )


def _mending_loss(review: Review) -> tuple[dict[str, Any], Fit | None]:
    """The first redescending loss that, tried on the sample, does set the outliers aside; and its fit."""
    spec = review.fit.spec
    remedies: tuple[dict[str, Any], ...] = ({"loss": "tukey", "delta": "auto"}, {"loss": "mm"})
    for remedy in remedies:
        if spec.start:
            remedy["start"] = None
        mended = spec.replace(**remedy)
        if mended == spec:
            continue
        tried = fit_or_none(review.data, mended.replace(weights=None), review.opinion.fit)
        if tried is not None and tried.weights[review.noise.outliers].mean() < _DEALT_WITH:
            only_start = mended == spec.replace(start=None)
            return {"start": "robust"} if only_start else remedy, tried
    return {}, None


def lone_row(fit: Fit) -> Verdict | None:
    """A row of very high leverage cannot look like an outlier, because the fit goes wherever it is."""
    if fit.n > _LEVERAGE_ROWS or fit.loss.relative_weights or fit.n - fit.dof <= LEAST_DOF:
        return None
    # Among few rows a high leverage is usual, and the others still say something of that row.
    limit = _FOLLOWED if 10 * fit.dof <= fit.n else _ALONE
    rows = worst_first(fit.leverage * fit.weights > limit, fit.leverage)
    if not len(rows):
        return None
    most = float(fit.leverage[rows[0]])
    text = f"Nothing checks {{rows}}: with leverage {most:.2f}, the fit bends to meet any y there."
    return Verdict("leverage", text, rows, data={"leverage": most})


def far_rows(fit: Fit) -> Verdict | None:
    """For two classes: rows so far out in x that the fit gives up the others for their sake."""
    if fit.n > _LEVERAGE_ROWS or fit.lam:
        return None
    leverage = fit.leverage if fit.observations.kept is None else fit.leverage[fit.observations.kept]
    far = leverage > max(_FAR, _TIMES_USUAL * fit.dof / fit.n)
    if not far.any():
        return None
    # A trace of ridge, since the other rows may be separable.
    others = fit.fitted_rows().take(~far)
    rival = fit_or_none(others, fit.spec.replace(weights=None, penalty="ridge", lam=1e-4))
    if rival is None:
        return None
    own = fit.problem.weighed(fit.loss.rho(fit.state().r, np.inf))[~far].sum()
    if own - rival.objective * rival.n < _DEVIANCE / 2:
        return None
    rows = worst_first(fit.observations.scatter(far * 1.0, 0) > 0, fit.leverage)
    verb, them = ("controls", "it") if len(rows) == 1 else ("control", "them")
    text = (
        f"Far out in x, {{rows}} {verb} the fit: {fit.error_rate:.0%} of the rows are on the wrong side, "
        f"and without {them} {rival.error_rate:.0%}."
    )
    return Verdict("leverage", text, rows, data={"leverage": float(leverage.max())})


def description(review: Review) -> Verdict:
    """The outliers, where nothing else is wrong."""
    fit, rows = review.fit, worst_first(*review.outliers)
    down = counted(fit.beyond, "point") + " down-weighted" if fit.beyond and fit.loss.convex else ""
    if not len(rows):
        text = f"No outliers; {down}, as noise alone will do." if down else "No outliers."
        return _unchecked(review) or Verdict("fine", text)
    found = f"{counted(len(rows), 'outlier')} ({{rows}})"
    if not fit.loss.convex and fit.weights[rows].mean() < _DEALT_WITH:
        found += ", given little or no weight"
    elif down and fit.beyond is not None and fit.beyond > len(rows):
        found += f" among {down}"
    elif review.opinion.fit is not None and central(fit.loss):
        found += ", with little effect on the fit"
    return Verdict("outliers", found + ".", rows)


def _unchecked(review: Review) -> Verdict | None:
    fit = review.fit
    n, k = fit.n, fit.problem.model.size
    sizes = f"{counted(n, 'row')} for {counted(k, 'parameter')}"
    if n - fit.dof <= LEAST_DOF:
        reason, text = "few_rows", f"Not checked for outliers: {sizes} are too few to tell."
    elif review.opinion.fit is not None or (review.refitted and n - k <= LEAST_DOF + 2):
        return None  # in the second case only one row could be out, and each was tried
    elif k > MOST_TERMS:
        reason = "many_terms"
        text = f"No row stands out, but groups of outliers are not looked for past {MOST_TERMS} terms."
    else:
        reason = "few_rows" if n <= 2 * k else "no_robust_fit"
        why = f"{sizes} are too few" if n <= 2 * k else "no high-breakdown fit could be made"
        text = f"No row stands out, but a group of outliers could hide: {why}."
    return Verdict("unchecked", text, data={"reason": reason, "rows": n, "parameters": k})


def with_rejected(found: Verdict, fit: Fit) -> Verdict:
    """The verdict, naming also the rows to which the loss gives no weight."""
    if fit.loss.convex or fit.status == "not_converged":
        return found
    flags: Bools = fit.weights == 0
    if fit.observations.kept is not None:
        flags &= fit.observations.kept
    flags[found.rows] = False
    rejected = worst_first(flags, fit.points().scaled)
    if not len(rejected):
        return found
    text = f"{found.template} The loss {'also rejects' if len(found.rows) else 'rejects'} {{rejected}}."
    if found.kind == "fine":
        text = "The loss rejects {rejected}, though noise alone could be the cause."
    return replace(found, template=text, rows=np.r_[found.rows, rejected], rejected=len(rejected))
