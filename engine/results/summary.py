"""A Fit in words and as a table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.digits import aligned, brief, counted, number
from engine.errors import Notice
from engine.losses import LOSS_OPTIONS
from engine.options import as_text
from engine.results.diagnostics import off_fit
from engine.results.equations import centred_equation, equation, raw_equation
from engine.results.inference import ENOUGH_ROWS, Inference
from engine.results.noise import Noise
from engine.results.variance import FITTED
from engine.spec import OPTIONS, TUNABLE

if TYPE_CHECKING:
    from engine.results.fit import Fit

#: Weights that leave σ varying by less than this factor cost a fit only a few percent of its precision.
_SUITED = 1.5


def warnings_of(fit: "Fit", limit: int) -> Iterator[Notice]:
    if fit.status == "not_converged":
        reached = f" (the limit is {limit:,} steps)" if fit.iterations >= limit else ""
        text = f"The fit did not converge{reached}, so this is not an answer."
        yield Notice(text, "not_converged", limit=limit)
    if fit.status == "exact_fit":
        off = int(np.count_nonzero(off_fit(fit.state())))
        rows = f"{fit.n - off:,} of {fit.n:,} rows lie" if off else "every row lies"
        yield Notice(f"The fit is exact: {rows} on it, so the scale is zero.", "exact_fit", off=off)
    if fit.floor:
        step = fit.floor * 12**0.5
        text = (
            f"The scale was floored at {brief(fit.floor)}, from the resolution of the readings "
            f"({brief(step)}): most rows share one value."
        )
        yield Notice(text, "floored", floor=fit.floor, step=step)
    if fit.raised > 1:
        text = f"The start overfits at this λ, so its scale was multiplied by {fit.raised:g}: try a larger λ."
        yield Notice(text, "scale_raised", factor=fit.raised)
    if fit.spec.linear:
        for name, varies in zip(fit.predictors, fit.polynomial.varies, strict=True):
            if not varies:
                text = f"{name} is constant, so it explains nothing and its coefficient is set to 0."
                yield Notice(text, "constant", column=name)
    for name in fit.undetermined.at_bounds:
        yield Notice(
            f"{name} is held at its bound, and the data would take it further.", "at_bound", name=name
        )
    for name in ("delta", *LOSS_OPTIONS, "l1_ratio"):
        if not fit.spec.uses(name) and fit.asked.value(name) != OPTIONS[name].default:
            text = f"{name} has no effect with loss {fit.spec.loss} and penalty {fit.spec.penalty}."
            yield Notice(text, "no_effect", option=name)


def describe_noise(noise: Noise, predictors: tuple[str, ...], weighted: bool) -> Notice:
    """The noise as a phrase, with its kind and numbers."""
    laws, ratio = noise.law.laws, float(noise.sigma.max() / noise.sigma.min())
    parts, column = [], None
    if noise.uneven:
        column = "fitted" if laws.column[0] == FITTED else predictors[laws.column[0]]
        subject = "the fitted value" if laws.column[0] == FITTED else column
        fold = f"{float(f'{ratio:.2g}'):,g}-fold"
        if not weighted:
            parts.append(f"varies {fold} with {subject}")
        elif ratio < _SUITED:
            parts.append("matches the weights")
        else:
            parts.append(f"is {fold} out of step with the weights")
    if noise.serial:
        parts.append(f"carries over from row to row (correlation {noise.serial.rho:.2f})")
    if noise.step:
        parts.append(f"is finer than the readings' steps of {brief(noise.step)}")
    text = "even noise" + (" after weighting" if weighted else "")
    if parts:
        text = "noise that " + " and ".join(parts)
    rho = noise.serial.rho if noise.serial else None
    return Notice(text, noise.kind, varies_with=column, ratio=ratio, rho=rho, step=noise.step or None)


def inference_note(fit: "Fit", inference: Inference) -> Notice:
    note = f"95% intervals from the {inference.method} covariance"
    if fit.spec.intervals != "classical" and fit.noise_model is not None:
        note += f", for {fit.noise_model}"
    if fit.problem.penalty:
        note += "; they show the spread of a biased estimate, and need not cover the truth"
    if inference.approximate:
        note += f"; approximate, with under {ENOUGH_ROWS} rows per parameter"
        if fit.loss.uses_tau:
            note += " or few beyond the quantile"
    if any(getattr(fit.asked, name) != getattr(fit.spec, name) for name in TUNABLE):
        note += "; they do not allow for the choice by cross-validation"
    return Notice(note + ".", "intervals", method=inference.method)


def settings(fit: "Fit") -> str:
    """The options in force, as `huber, δ 0.586 (auto), ridge, λ 0.1 (cv)`."""
    spec = fit.spec

    def chosen(name: str) -> str:
        how = getattr(fit.asked, name)
        return f" ({how})" if isinstance(how, str) else ""

    parts = [spec.loss] if spec.linear else [spec.model, spec.loss]
    if fit.delta is not None:
        parts.append(f"δ {brief(fit.delta)}{chosen('delta') if spec.uses('delta') else ''}")
    parts += [
        f"{option.symbol or option.name} {as_text(spec.value(option.name))}" for option in fit.loss.options
    ]
    if spec.penalty != "none":
        parts.append(f"{spec.penalty}, λ {brief(fit.lam)}{chosen('lam')}")
    if spec.uses("l1_ratio"):
        parts.append(f"α {spec.l1_ratio:g}")
    if fit.degree > 1 or chosen("degree"):
        parts.append(f"degree {fit.degree}{chosen('degree')}")
    if spec.start:
        parts.append(f"{spec.start} start")
    if not spec.intercept:
        parts.append("no intercept")
    if spec.uses("standardize") and not spec.standardize:
        parts.append("not standardised")
    if spec.weights:
        parts.append(f"weights {spec.weights}" if fit.weighting else f"weights {spec.weights} (no change)")
    elif fit.weighted:
        parts.append("prior weights")
    return ", ".join(parts)


def status_line(fit: "Fit") -> str:
    """The settings, the number of rows and how the run ended."""
    word = "accelerated iteration" if fit.kind == "accelerated" else "iteration"
    ending = f"{fit.status.replace('_', ' ')} after {counted(fit.iterations, word)}"
    return f"{settings(fit)}; {counted(fit.n, 'row')}; {ending}"


def coefficient_rows(fit: "Fit") -> list[list[str]]:
    """A heading, then a row for each coefficient."""
    inference, raw = fit.inference, fit.function.raw
    digits = np.full(len(raw), 5)
    if inference:  # enough to resolve a tenth of each standard error
        with np.errstate(all="ignore"):
            digits = np.nan_to_num(np.log10(np.abs(inference.t)) + 3).clip(5, 12).astype(int)

    def written(values: Floats, fewer: int = 0) -> list[str]:
        return [number(value, each - fewer) for value, each in zip(values, digits.tolist(), strict=True)]

    columns = [["estimate", *written(raw)]]
    if inference:
        errors = [number(x, 3) for x in inference.stderr]
        for name in dict(fit.spec.fix):
            errors[fit.function.places[name]] = "fixed"
        columns.append(["std err", *errors])
        if fit.spec.linear:  # that a curve's parameter is zero is seldom a question
            columns.append(["z" if fit.loss.classifies else "t", *(number(x, 3) for x in inference.t)])
            columns.append(["p", *("<1e-99" if x < 1e-99 else number(x, 2) for x in inference.p)])
        columns += [["95% low", *written(inference.low, 1)], ["95% high", *written(inference.high, 1)]]
    heading, *rows = zip(*columns, strict=True)
    return [
        ["term" if fit.spec.linear else "parameter", *heading],
        *([name, *rows[place]] for name, place in fit.function.places.items()),
    ]


def figures(fit: "Fit") -> list[tuple[str, str]]:
    """The few numbers that describe the fit as a whole."""
    found = [("scale", fit.scale), ("R²" if fit.loss.covariance == "classical" else "robust R²", fit.r2)]
    found += [("0-1 error", fit.error_rate), ("objective", fit.objective)]
    return [(name, number(value)) for name, value in found if value is not None]


def equations(fit: "Fit") -> list[str]:
    """The equation, and its centred form where that is needed. With many terms the table says it better."""
    if not fit.spec.linear:
        return [equation(fit)]
    shown = [raw_equation(fit)] if np.count_nonzero(fit.coef) <= 10 else []
    return shown + ([centred] if (centred := centred_equation(fit)) else [])


def summary(fit: "Fit") -> str:
    names = fit.predictors
    predictors = " + ".join(names) if len(names) <= 12 else f"{len(names):,} predictors"
    lines = [f"{fit.y_name} ~ {predictors}", status_line(fit), ""]
    if fit.status != "not_converged":
        if shown := equations(fit):
            lines += [*shown, ""]
        lines += [*aligned(coefficient_rows(fit)), "", "   ".join(" ".join(pair) for pair in figures(fit))]
        lines.append(fit.inference_note)
    return "\n".join([*lines, *fit.warnings])
