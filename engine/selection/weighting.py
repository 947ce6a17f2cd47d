"""The settling of the rules `auto`, `1/y` and `1/y2` into prior weights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.arrays import Data, Floats
from engine.errors import InputError
from engine.losses import LOSSES
from engine.results.fit import Fit, Weighting
from engine.spec import Spec

_POWERS = {"1/y": 1, "1/y2": 2}
#: Weights of the fitted values are settled when no row's moves by more than this share in a refit.
_SETTLED, _MOST_REFITS = 1e-9, 100
#: After this many refits the weights are taken to be cycling, and each is averaged with the last.
_UNDAMPED = 15
#: A fitted value is held above this share of the smallest reading, so that a blank's weight stays finite.
_LEAST = 0.1
#: A fit that goes this far past zero, as a share of its largest value, has no use for these rules.
_PAST_ZERO = 0.05


def settle_weights(data: Data, spec: Spec, fit: Callable[[Data, Spec], Fit]) -> tuple[Data, Weighting | None]:
    """The data with the weights that the rule gives, times any it had; and the rule, for new readings."""
    if spec.weights is None:
        return data, None
    if LOSSES[spec.loss].classifies:
        message = f"weights {spec.weights} follow the noise in y, and {spec.loss} takes y as two classes"
        raise InputError(message, "conflict", option="weights", other="loss")
    plain = spec.replace(weights=None, intervals="auto")
    if spec.weights == "auto":
        rule = fit(data, plain).inverse_variance()
    else:
        rule = _of_fitted(data, spec.weights, plain, fit)
    return (data if rule is None else _weighted(data, rule)), rule


def _weighted(data: Data, rule: Weighting) -> Data:
    if data.weights is None:
        return replace(data, weights=rule(data.X, None))
    weights, counted = np.zeros(len(data.y)), data.weights > 0
    weights[counted] = rule(data.X[counted], data.weights[counted])
    return replace(data, weights=weights)


def _of_fitted(data: Data, name: str, spec: Spec, fit: Callable[[Data, Spec], Fit]) -> Weighting:
    """Refit until the weights are those of the fit's own values. The readings give the first ones."""
    data.refuse_unusable()
    rows, power = data.counted(), _POWERS[name]
    if not rows.y.any():
        raise InputError(f"weights {name} need readings other than zero", "weight_rule", option="weights")
    side = np.sign(rows.y[np.abs(rows.y).argmax()])
    least, unit = _LEAST * np.abs(rows.y[rows.y != 0]).min(), np.abs(rows.y).max()

    def weights_of(values: Floats, given: Floats | None) -> Floats:
        weights: Floats = (np.maximum(side * values, least) / unit) ** -power
        return weights if given is None else weights * given

    if (side * rows.y).min() < -_PAST_ZERO * unit:
        message = f"weights {name} need a signal of one sign, but {data.y_name} is both above and below zero"
        raise InputError(message, "weight_rule", option="weights")
    weights = weights_of(np.abs(rows.y) * side, rows.weights)
    for refits in range(_MOST_REFITS):
        found = fit(replace(rows, weights=weights), spec)
        spec, function = found.spec, found.function
        new = weights_of(function.evaluate(rows.X), rows.weights)
        if np.abs(new / weights - 1).max() <= _SETTLED:
            break
        weights = new if refits < _UNDAMPED else np.sqrt(new * weights)
    return lambda X, given: weights_of(function.evaluate(X), given)
