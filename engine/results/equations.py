"""A step's coefficients as an equation that reproduces its fitted values."""

import numpy as np

from engine.arrays import thinned
from engine.digits import number
from engine.models.curve import Curve
from engine.models.expression import quoted
from engine.models.term_names import raised
from engine.results.step import Step

#: Raw coefficients that need more digits than this are also given in centred form.
READABLE = 8


def digits_needed(step: Step) -> int:
    """The significant digits that raw coefficients need for their equation to stay well within the noise."""
    basis = step.polynomial.basis
    predictor, power, place = basis.layout
    with np.errstate(all="ignore"):
        reach = (np.abs(basis.centre) + basis.width)[predictor] ** power
        size = abs(step.polynomial.intercept) + float(np.abs(step.coef[place]) @ reach)
    return _digits(step, size)


def _digits(step: Step, size: float, variation: float | None = None) -> int:
    """For terms that add up to `size`. The fitted function varies by `variation`, or as its powers say."""
    if variation is None:
        variation = float(np.abs(step.polynomial.centred[1:]).sum())
    variation = variation or step.observations.y_size or 1.0
    allowed = min(max(0.25 * (step.scale or np.inf), 1e-5 * variation), 0.01 * variation)
    needed = np.log10(5 * size / allowed + 1)
    return max(4, int(np.ceil(needed))) if np.isfinite(needed) else 99


def _sum(constant: float | None, parts: list[tuple[float, str]], digits: int) -> str:
    parts = [part for part in parts if part[0] != 0] + ([] if constant is None else [(constant, "")])
    text = " ".join(f"{'-' if b < 0 else '+'} {number(abs(b), digits)} {name}".rstrip() for b, name in parts)
    return text[2:] if text.startswith("+") else "-" + text[2:] if text else "0"


def _left(step: Step) -> str:
    return f"score({step.y_name})" if step.loss.classifies else step.y_name


def raw_equation(step: Step) -> str:
    """As `y = 2.960 x + 1.709`; one predictor's powers come highest first."""
    basis = step.polynomial.basis
    parts = [
        (float(step.coef[place]), raised(basis.names[j], power))
        for j, power, place in zip(*basis.layout, strict=True)
    ]
    parts = parts[::-1] if len(basis.names) == 1 else parts
    constant = step.polynomial.intercept if step.spec.intercept else None
    return f"{_left(step)} = {_sum(constant, parts, min(digits_needed(step), 17))}"


def centred_equation(step: Step) -> str | None:
    """The polynomial in t = (x − x₀)/h, where raw powers would need too many digits; otherwise None."""
    basis, centred = step.polynomial.basis, step.polynomial.centred
    if digits_needed(step) <= READABLE or not basis.centre.any():
        return None
    several = len(basis.names) > 1
    taken = {name.rstrip("0123456789") for name in (*basis.names, step.y_name)}
    free = next((letter for letter in "tuvw" if letter not in taken), "t")
    letters = [f"{free}{j + 1}" if several else free for j in range(len(basis.names))]
    parts = [
        (float(centred[1 + place]), raised(letters[j], power))
        for j, power, place in zip(*basis.layout, strict=True)
    ]
    digits = min(_digits(step, float(np.abs(centred).sum())), 17)
    where = ", ".join(
        f"{letter} = ({name} {'+' if centre < 0 else '-'} {abs(centre):.16g})/{width:.{digits + 2}g}"
        for letter, name, centre, width in zip(letters, basis.names, basis.centre, basis.width, strict=True)
    )
    return (
        f"{_left(step)} = {_sum(float(centred[0]), parts if several else parts[::-1], digits)}, where {where}"
    )


def curve_equation(step: Step, curve: Curve) -> str:
    """The formula with its parameters' values, each to as many digits as the noise calls for."""
    formula, model = curve.formula, step.problem.model
    rows = thinned(step.n, 64)
    slopes = (model if isinstance(rows, slice) else model.take(rows)).jacobian(curve.theta)
    with np.errstate(all="ignore"):
        size = float((np.abs(slopes) @ np.where(formula.logged, 1, np.abs(curve.theta))).max())
    digits = min(_digits(step, size, float(np.ptp(step.observations.y[rows]))), 17)

    def spell(name: str) -> str:
        if name in formula.variables:
            return quoted(curve.names[formula.variables[name]])
        value = float(curve.raw[curve.places[name]])
        return f"{value:.15g}" if name in formula.fixed else number(value, digits)

    return f"{step.y_name} = {formula.expression.spelled(spell)}"


def equation(step: Step) -> str:
    """For a linear model, the more readable of the two forms."""
    if isinstance(step.function, Curve):
        return curve_equation(step, step.function)
    return centred_equation(step) or raw_equation(step)
