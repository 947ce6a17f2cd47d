"""A Fit in words and as a table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.digits import aligned, brief, counted, number
from engine.results.equations import centred_equation, raw_equation

if TYPE_CHECKING:
    from engine.results.fit import Fit


def warnings_of(fit: "Fit", limit: int) -> Iterator[str]:
    basis = fit.polynomial.basis
    if fit.status == "not_converged":
        yield f"The fit did not converge (the limit is {limit:,} steps), so this is not an answer."
    if fit.status == "exact_fit":
        off = int(np.count_nonzero(fit.outliers))
        rows = f"{fit.n - off:,} of {fit.n:,} rows lie" if off else "every row lies"
        yield f"The fit is exact: {rows} on it, so the scale is zero."
    if fit.floor:
        yield (
            f"The scale was floored at {brief(fit.floor)}, from the resolution of the readings "
            f"({brief(fit.floor * 12**0.5)}): most rows share one value."
        )
    if fit.raised > 1:
        yield f"The start overfits at this λ, so its scale was multiplied by {fit.raised:g}: try a larger λ."
    for name, varies in zip(basis.names, basis.varies, strict=True):
        if not varies:
            yield f"{name} is constant, so it explains nothing and its coefficient is set to 0."
    for name, default in (("delta", "auto"), ("tau", 0.5), ("l1_ratio", 0.5)):
        if not fit.spec.uses(name) and getattr(fit.asked, name) != default:
            yield f"{name} has no effect with loss {fit.spec.loss} and penalty {fit.spec.penalty}."


def settings(fit: "Fit") -> str:
    """The options in gradient, as `huber, δ 0.586 (auto), ridge, λ 0.1 (cv)`."""
    spec = fit.spec

    def chosen(name: str) -> str:
        how = getattr(fit.asked, name)
        return f" ({how})" if isinstance(how, str) else ""

    parts = [spec.loss]
    if fit.delta is not None:
        parts.append(f"δ {brief(fit.delta)}{chosen('delta') if spec.uses('delta') else ''}")
    if spec.uses("tau"):
        parts.append(f"τ {spec.tau:g}")
    if spec.penalty != "none":
        parts.append(f"{spec.penalty}, λ {brief(fit.lam)}{chosen('lam')}")
    if spec.uses("l1_ratio"):
        parts.append(f"α {spec.l1_ratio:g}")
    if fit.degree > 1 or chosen("degree"):
        parts.append(f"degree {fit.degree}{chosen('degree')}")
    parts += [f"{spec.start} start"] * bool(spec.start)
    parts += ["no intercept"] * (not spec.intercept)
    parts += ["not standardised"] * (spec.uses("standardize") and not spec.standardize)
    return ", ".join(parts + ["prior weights"] * (fit.weighted))


def coefficient_rows(fit: "Fit") -> list[list[str]]:
    """A heading, then a row for each coefficient."""
    inference, raw = fit.inference, fit.function.raw
    digits = np.full(len(raw), 5)
    if inference:  # enough to resolve a tenth of each standard error
        with np.errstate(all="ignore"):
            digits = np.nan_to_num(np.log10(np.abs(inference.t)) + 3).clip(5, 12).astype(int)

    def written(values: Floats, fewer: int = 0) -> list[str]:
        return [number(value, each - fewer) for value, each in zip(values, digits.tolist(), strict=True)]

    columns = [["term", "intercept", *fit.terms], ["estimate", *written(raw)]]
    if inference:
        columns += [
            ["std err", *(number(x, 3) for x in inference.stderr)],
            ["z" if fit.loss.classifies else "t", *(number(x, 3) for x in inference.t)],
            ["p", *("<1e-99" if x < 1e-99 else number(x, 2) for x in inference.p)],
            ["95% low", *written(inference.low, 1)],
            ["95% high", *written(inference.high, 1)],
        ]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return rows if fit.spec.intercept else [rows[0], *rows[2:]]


def figures(fit: "Fit") -> list[tuple[str, str]]:
    """The few numbers that describe the fit as a whole."""
    found = [("scale", fit.scale), ("R²" if fit.loss.covariance == "classical" else "robust R²", fit.r2)]
    found += [("0-1 error", fit.error_rate), ("objective", fit.objective)]
    return [(name, number(value)) for name, value in found if value is not None]


def equations(fit: "Fit") -> list[str]:
    """The equation, and its centred form where that is needed. With many terms the table says it better."""
    shown = [raw_equation(fit)] if np.count_nonzero(fit.coef) <= 10 else []
    return shown + ([centred] if (centred := centred_equation(fit)) else [])


def summary(fit: "Fit") -> str:
    names = fit.predictors
    predictors = " + ".join(names) if len(names) <= 12 else f"{len(names):,} predictors"
    word = "accelerated iteration" if fit.kind == "accelerated" else "iteration"
    ending = f"{fit.status.replace('_', ' ')} after {counted(fit.iterations, word)}"
    lines = [f"{fit.y_name} ~ {predictors}", f"{settings(fit)}; {counted(fit.n, 'row')}; {ending}", ""]
    if fit.status != "not_converged":
        if shown := equations(fit):
            lines += [*shown, ""]
        lines += [*aligned(coefficient_rows(fit)), "", "   ".join(" ".join(pair) for pair in figures(fit))]
        lines.append(fit.inference_note)
    return "\n".join([*lines, *fit.warnings])
