"""Formula: a named curve or a typed formula as a function of θ, with its fixed values and bounds.

θ holds the parameters that are not fixed, and for one that is above zero by convention, its logarithm.
θ has shape (…, k) and each column of x has shape (…, n), so many curves are computed at once.
"""

import difflib
import re
from collections.abc import Mapping, Sequence
from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Bools, Floats
from engine.caching import lazy
from engine.errors import InputError
from engine.models.curve_centres import Centre, centres
from engine.models.expression import Expression, parse, quoted
from engine.models.expression_parser import FUNCTIONS
from engine.models.expression_tree import postorder
from engine.models.named_curves import CURVES, NamedCurve
from engine.spec import Spec

MAX_PARAMETERS = 30
#: The limit on a logarithm in θ, which keeps the parameter and its square within floating point.
_LARGEST_LOG = 300.0
#: The same for a pure number, such as an exponent, which beyond a million only magnifies rounding.
_LARGEST_PURE_LOG = log(1e6)
#: The limit on an additive constant, as a multiple of y. It leaves the curve ten digits.
_LARGEST_OFFSET = 1e6
#: Slopes that cancel to this share of their size do so by algebra, and differ only by rounding.
_CANCELLED = 1e-12
#: A name is taken for a slip in typing a predictor's if they are this alike, letter case apart.
_ALIKE = 0.75

Columns = Sequence[Floats]


class Redundancy(NamedTuple):
    """Parameters that enter a formula only in combination, and how many of them must be fixed."""

    names: tuple[str, ...]
    surplus: int


class Formula:
    #: The only θ that a search need start from, one in each row, where they are known.
    starts: Floats | None = None

    def __init__(self, spec: Spec, predictors: Sequence[str]) -> None:
        self._spec, self._predictors = spec, predictors
        self.named: NamedCurve | None = CURVES.get(spec.model.lower())
        self.expression = self.named.expression if self.named else _typed(spec.model, predictors)
        #: For each name that is a variable, its column.
        self.variables = _variables(self.expression, self.named, predictors)
        #: All parameters, the fixed ones too.
        self.names = tuple(name for name in self.expression.names if name not in self.variables)
        self.fixed, self.guess, self.bounds = dict(spec.fix), dict(spec.guess), dict(spec.bounds)
        self.free = tuple(name for name in self.names if name not in self.fixed)
        self.positive = self.named.positive if self.named else ()
        self._refuse_options()
        self.derived = self.named.quantities if self.named else {}
        self.reported = (*self.names, *self.derived)
        ends = [self._ends(name) for name in self.free]
        #: The least and the greatest θ.
        self.low, self.high = np.array(ends).T
        mirror = self.named.mirror if self.named else None
        held = self.fixed.keys() | self.bounds.keys()
        self.mirror = mirror if mirror and held.isdisjoint(mirror.other) else None

    def limit_offsets(self, y_size: float) -> "Formula":
        """Keep an additive constant from growing until the other terms cancel it to nothing but rounding."""
        for j, name in enumerate(self.free):
            if name in self.expression.offsets and name not in (*self.bounds, *self.positive) and y_size > 0:
                self.high[j] = max(_LARGEST_OFFSET * y_size, abs(self.guess.get(name, 0)))
                self.low[j] = max(self.low[j], -self.high[j])
        return self

    def with_fixed(self, values: Mapping[str, float]) -> "Formula":
        fix = {**self.fixed, **values}
        bounds = {name: ends for name, ends in self.bounds.items() if name not in fix}
        return Formula(self._spec.replace(fix=fix, bounds=bounds), self._predictors)

    def _refuse_options(self) -> None:
        for option, given in (("guess", self.guess), ("fix", self.fixed), ("bounds", self.bounds)):
            for name in given:
                if name not in self.names:
                    raise unknown_parameter(option, name, self.names)
        for option, given in (("guess", self.guess), ("fix", self.fixed)):
            for name, value in given.items():
                low, high = self.bounds.get(name, (None, None))
                if (low is not None and value < low) or (high is not None and value > high):
                    message = f"{option} has {name} = {value:g}, which is outside its bounds"
                    raise InputError(message, "conflict", option=option, other="bounds")
                if name in self.positive and value <= 0:
                    raise InputError(
                        f"{name} must be above zero, not {value:g}", "option", option=option, value=value
                    )
        if not self.free:
            cause = "every parameter is fixed" if self.names else f"{self.expression.text} has no parameter"
            raise InputError(
                f"there is nothing to fit: {cause}", "no_parameters", option="fix" if self.names else "model"
            )
        if len(self.free) > MAX_PARAMETERS:
            reason = f"a formula may have at most {MAX_PARAMETERS} parameters"
            raise self.expression.refusal(self.free[MAX_PARAMETERS], reason)

    def _ends(self, name: str) -> tuple[float, float]:
        low, high = self.limits(name)
        if name not in self.positive:
            return low, high
        if high <= 0:
            raise InputError(
                f"{name} is above zero, so it cannot end at {high:g}", "option", option="bounds", value=high
            )
        assert self.named is not None
        largest = _LARGEST_LOG if isinstance(self.named.hints.get(name, ""), str) else _LARGEST_PURE_LOG
        return log(low) if low else -largest, log(high) if high < inf else largest

    def limits(self, name: str) -> tuple[float, float]:
        """The least and the greatest value that a parameter may take."""
        low, high = self.bounds.get(name, (None, None))
        least = 0.0 if name in self.positive else -inf
        return least if low is None else max(low, least), inf if high is None else high

    @lazy
    def linear(self) -> list[int]:
        """The places in θ of parameters that together enter linearly, so that least squares gives them."""
        found = self.expression.affine_in(tuple(name for name in self.free if name not in self.positive))
        return [self.free.index(name) for name in found]

    @lazy
    def nonlinear(self) -> list[int]:
        return [j for j in range(len(self.low)) if j not in self.linear]

    @lazy
    def logged(self) -> Bools:
        """Which of θ are logarithms."""
        return np.array([name in self.positive for name in self.free])

    @lazy
    def logarithmic(self) -> Bools:
        """Which of `reported` have their intervals made on the log scale."""
        return np.array([self.named is not None and name in self.named.logarithmic for name in self.reported])

    @lazy
    def divisors(self) -> list[tuple[str, str]]:
        """Each derived quantity with each free parameter that it divides by, and that could be zero."""
        return [
            (name, node.args[1].name)
            for name, quantity in self.derived.items()
            for node in postorder([quantity.root])
            if node.op == "/" and node.args[1].name in self.free and node.args[1].name not in self.positive
        ]

    @lazy
    def has_offset(self) -> bool:
        """Whether the linear parameters alone can make the curve any constant, whatever the others are."""
        rng = np.random.default_rng(0)
        x = [rng.uniform(1, 2, 2 * MAX_PARAMETERS) for _ in range(max(self.variables.values()) + 1)]
        rest, columns = self.linearised(
            np.where(np.isin(range(len(self.free)), self.linear), 0, 0.7), x, True
        )
        if not self.linear or not np.isfinite(rest).all():
            return False
        target = 1 - rest
        return bool(np.abs(np.linalg.lstsq(columns.T, target)[0] @ columns - target).max() < 1e-9)

    @lazy
    @np.errstate(all="ignore")
    def redundancies(self) -> tuple[Redundancy, ...]:
        """What no data could tell apart, as a and b in a*b*x: their slopes cancel at arbitrary θ and x."""
        if self.named:
            return ()
        rng, k = np.random.default_rng(0), len(self.free)
        x = [np.exp(rng.uniform(-3, 3, 10 * MAX_PARAMETERS)) for _ in range(max(self.variables.values()) + 1)]
        slopes = self.linearised(rng.uniform(0.5, 1.5, k), x)[1]
        slopes /= np.abs(slopes).max(axis=0)
        slopes = slopes[:, np.isfinite(slopes).all(axis=0)]
        if slopes.shape[1] < 2 * k:
            return ()
        slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-300
        directions, sizes, _ = np.linalg.svd(slopes, full_matrices=False)
        idle = directions[:, sizes < _CANCELLED]
        projector = idle @ idle.T
        linked = np.linalg.matrix_power(np.abs(projector) > 1e-6, k)
        sets = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in linked if row.sum() > 1)
        return tuple(
            Redundancy(tuple(self.free[j] for j in places), round(sum(projector[j, j] for j in places)))
            for places in sets
        )

    @property
    def is_guessed(self) -> bool:
        """Whether the user has given every parameter a start."""
        return self.guess.keys() >= set(self.free)

    @lazy
    def centres(self) -> tuple[Centre, ...]:
        return centres(self.expression.root, self.variables)

    @lazy
    def has_peak(self) -> bool:
        """Whether the curve has a peak or dip along its one predictor, which a search must find."""
        if self.named and "position" not in self.named.hints.values():
            return False
        return len(set(self.variables.values())) == 1 and bool(self.nonlinear and self.centres)

    @property
    def has_rivals(self) -> bool:
        """Whether a robust loss may have a better minimum than the one nearest to least squares."""
        # Least squares can spend a whole peak on one outlier.
        return self.has_peak or (self.named.rivals > 1 if self.named else len(self.nonlinear) > 1)

    def holds(self, theta: Floats) -> bool:
        """Whether θ is within its bounds."""
        return bool((self.clipped(theta) == theta).all())

    def clipped(self, theta: Floats) -> Floats:
        within: Floats = np.minimum(np.maximum(theta, self.low), self.high)
        return within

    def parameters(self, theta: Floats) -> dict[str, Any]:
        """Each parameter in the user's units, with shape (…, 1) unless it is fixed."""
        values: dict[str, Any] = dict(self.fixed)
        for j, name in enumerate(self.free):
            values[name] = np.exp(theta[..., j, None]) if name in self.positive else theta[..., j, None]
        return values

    def theta_of(self, values: Mapping[str, float]) -> Floats:
        return np.array([log(values[name]) if name in self.positive else values[name] for name in self.free])

    def quantities(self, theta: Floats) -> Floats:
        """The value of each of `reported`, along the last axis."""
        values = self.parameters(theta)
        found = np.empty((*theta.shape[:-1], len(self.reported)))
        for i, name in enumerate(self.reported):
            found[..., i, None] = values[name] if name in values else _value(self.derived[name], values)
        return found

    def quantity_slopes(self, theta: Floats) -> Floats:
        """The derivatives of the `quantities` by one θ: a row for each."""
        values = self.parameters(theta)
        slopes = [[float(name == other) for other in self.free] for name in self.names]
        for each in self.derived.values():
            slopes.append([slope.item() for slope in each.with_derivatives(values, self.free)[1:]])
        chain: Floats = np.array(slopes) * [
            values[name].item() if name in self.positive else 1 for name in self.free
        ]
        return chain

    def _computed(self, values: dict[str, Any], x: Columns, by: tuple[str, ...]) -> list[Floats]:
        for name, column in self.variables.items():
            values[name] = x[column]
        return self.expression.program(by)(*[values[name] for name in self.expression.names])

    def predict(self, theta: Floats, x: Columns) -> Floats:
        """Shape (…, n)."""
        return self._computed(self.parameters(theta), x, ())[0]

    def linearised(self, theta: Floats, x: Columns, linear_only: bool = False) -> tuple[Floats, Floats]:
        """The curve, and its derivatives by θ, or only by its `linear` part, with shape (…, k, n)."""
        values = self.parameters(theta)
        by = tuple(self.free[j] for j in self.linear) if linear_only else self.free
        fitted, *slopes = self._computed(values, x, by)
        jacobian = np.empty((*fitted.shape[:-1], len(by), fitted.shape[-1]))
        for j, name in enumerate(by):
            jacobian[..., j, :] = slopes[j] * values[name] if name in self.positive else slopes[j]
        return fitted, jacobian

    def mirrored(self, theta: Floats) -> Floats:
        """The other θ that draws the same curve."""
        assert self.mirror is not None
        values, image = self.parameters(theta), theta.copy()
        for name, formula in self.mirror.images.items():
            image[..., self.free.index(name), None] = _value(formula, values)
        return image

    def conventional(self, theta: Floats) -> Floats:
        """θ, or its mirror image where the curve's convention asks for that."""
        if (
            self.mirror is None
            or not (flipped := _value(self.mirror.condition, self.parameters(theta)) < 0).any()
        ):
            return theta
        return np.where(flipped, self.mirrored(theta), theta)


def _value(expression: Expression, values: Mapping[str, Any]) -> Floats:
    return expression.program()(*[values[name] for name in expression.names])[0]


def unknown_parameter(option: str, name: str, known: Sequence[str]) -> InputError:
    message = f"{option} names {name!r}, but the parameters are {', '.join(known)}"
    return InputError(message, "unknown_parameter", option=option, name=name, parameters=tuple(known))


def _typed(text: str, predictors: Sequence[str]) -> Expression:
    if text.isalnum() and text not in (*predictors, "x"):
        close = difflib.get_close_matches(text.lower(), CURVES, 1)
        hint = f" (did you mean {close[0]}?)" if close else ""
        message = f"there is no curve called {text!r}{hint}; the named curves are {', '.join(CURVES)}"
        raise InputError(message, "option", option="model", value=text)
    return parse(text)


def _slip(names: Sequence[str], predictors: Sequence[str]) -> tuple[str, str] | None:
    """The name that is most like a predictor's, with or without its unit, and that predictor."""
    spellings = {
        spelling.strip().casefold(): predictor
        for predictor in predictors
        for spelling in (predictor, re.split(r"[(\[]", predictor)[0])
    }
    typed = {name.casefold(): name for name in names}
    pairs = [
        (difflib.SequenceMatcher(None, name, close).ratio(), typed[name], spellings[close])
        for name in typed
        for close in difflib.get_close_matches(name, spellings, 1, _ALIKE)
    ]
    return max(pairs)[1:] if pairs else None


def _variables(expression: Expression, named: NamedCurve | None, predictors: Sequence[str]) -> dict[str, int]:
    if named:
        if len(predictors) != 1:
            message = f"{named.name} takes one predictor, not {len(predictors)}: {', '.join(predictors[:5])}"
            raise InputError(message, "one_predictor", option="model", predictors=tuple(predictors))
        return {"x": 0}
    variables = {name: predictors.index(name) for name in expression.names if name in predictors}
    if "x" in expression.names and "x" not in variables:
        if len(predictors) > 1:
            raise expression.refusal(
                "x", f"x could be any of {', '.join(predictors[:5])}: use the column's name"
            )
        variables["x"] = 0
    if not variables:
        usable = list(dict.fromkeys([*predictors, "x"] if len(predictors) == 1 else predictors))
        if slip := _slip(expression.names, usable):
            typed, meant = slip
            reason = (
                f"the model uses no predictor, since none is called {typed}; did you mean {quoted(meant)}?"
            )
            raise expression.refusal(typed, reason)
        known = ", ".join(map(quoted, usable[:5]))
        message = f"the model {expression.text!r} uses no predictor; it may use {known}"
        raise InputError(message, "no_predictor", option="model", predictors=tuple(predictors))
    for name in expression.names:
        if name in FUNCTIONS and name not in variables:
            raise expression.refusal(name, f"{name} needs its argument in brackets")
    if "e" not in variables and expression.is_raised("e"):
        raise expression.refusal("e", "e would be a parameter: write exp(...) for the exponential")
    return variables
