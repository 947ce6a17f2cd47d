"""Verdicts on how the weights and δ suit the noise."""

from math import isnan

from engine.analysis.verdict.opinion import Review
from engine.analysis.verdict.record import Verdict, worst_first
from engine.digits import brief, counted
from engine.results.fit import Fit

# Intervals follow the noise on slighter evidence than a verdict, which must seldom be a false alarm.
#: The log odds for uneven noise, and the ratio of the greatest σ to the least, that deserve weights.
_UNEVEN_EVIDENCE, _UNEVEN_RATIO = 2.6, 2.0
#: A δ under this share of its automatic value is too small, however many rows are within it.
_SMALL_DELTA = 0.4
#: A slope differs from zero below this p, as its 95% interval then says.
_SIGNIFICANT = 0.05


def about_noise(review: Review) -> Verdict | None:
    noise, model = review.noise, review.source.noise_model
    assert model is not None
    rows = worst_first(*review.outliers)
    named = f" {counted(len(rows), 'outlier')} ({{rows}})." if len(rows) else ""
    if (
        review.refitted  # or else a group of outliers could pass for it
        and noise.evidence > _UNEVEN_EVIDENCE
        and model.data["ratio"] > _UNEVEN_RATIO
        and review.fit.spec.weights != "auto"
    ):
        cure = "better weights" if review.fit.weighted else "weights"
        text = f"The {model.replace(' that ', ' ', 1)}, so {cure} would sharpen the fit.{named}"
        remedy = {"weights": "auto"}
        if len(rows) and review.fit.loss.family == "l2":
            remedy["loss"] = "huber"  # or an outlier among the quiet rows would be given the whole fit
        return Verdict("uneven", text, rows, remedy, model.data)
    if review.sampled:  # neighbours are lost in a sample
        noise, model = review.fit.noise_estimate, review.fit.noise_model
        assert model is not None
    if noise.serial and noise.serial.marked:
        text = f"Neighbouring rows share their noise (correlation {noise.serial.rho:.2f})"
        if review.fit.spec.intervals == "classical":
            text = f"{text}, so classical intervals are too narrow.{named}"
            return Verdict("serial", text, rows, {"intervals": "auto"}, model.data)
        text, data = f"{text}, which the intervals allow for.", dict(model.data)
        if (p := _slope_p(review.fit)) is not None:
            finding = "still differs from zero" if p < _SIGNIFICANT else "could then be zero"
            chance = "p < 0.001" if p < 0.001 else f"p = {brief(p, 2)}"
            text += f" The slope {finding} ({chance})."
            data["slope_p"] = p
        return Verdict("serial", text + named, rows, data=data)
    return None


def _slope_p(fit: Fit) -> float | None:
    """For a line in one predictor whose intervals allow for correlation, the p of its slope."""
    if not (fit.spec.linear and len(fit.terms) == 1 and fit.inference and fit.noise_estimate.serial):
        return None
    p = float(fit.inference.p[fit.function.places[fit.terms[0]]])
    return None if isnan(p) else p


def about_delta(review: Review) -> Verdict | None:
    fit = review.fit
    if not fit.spec.uses("delta") or fit.spec.delta == "auto" or fit.beyond is None:
        return None
    assert fit.delta is not None and fit.loss.tuning is not None
    automatic = fit.loss.tuning * review.noise.level
    if fit.delta < automatic and (fit.beyond > fit.n / 2 or fit.delta < _SMALL_DELTA * automatic):
        text = f"δ is below the noise: {fit.beyond:,} of {fit.n:,} points are down-weighted."
        return Verdict("small_delta", text, remedy={"delta": "auto"}, data={"beyond": fit.beyond})
    if fit.beyond == 0 and fit.loss.family == "huber":
        text = "No point is beyond δ, so this is least squares."
        return Verdict("least_squares", text, remedy={"delta": "auto"})
    return None
