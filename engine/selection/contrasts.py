"""How each group's parameters differ from the first group's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from engine.errors import InputError
from engine.results.distributions import t_critical
from engine.results.fit import Fit
from engine.selection.sharing import SharedFit

Label = TypeVar("Label")


@dataclass(frozen=True)
class Contrast:
    """A group's value less the first group's, or if `ratio`, over it; with any 95% interval."""

    value: float
    ratio: bool
    low: float | None = None
    high: float | None = None


def contrasts(fits: Mapping[Label, Fit | InputError]) -> dict[Label, dict[str, Contrast]]:
    """For each group that was fitted, after the first of those: each parameter that is not fixed or shared.

    A quantity whose interval is made on the log scale, such as EC50, is compared by its ratio. A group
    with other terms than the first's, as a degree chosen by `cv` can give it, is left out. So is a parameter
    that the data do not determine, in that group or in the first.
    """
    fitted = [
        (label, fit) for label, fit in fits.items() if isinstance(fit, Fit) and fit.status != "not_converged"
    ]
    if not fitted:
        return {}
    first = fitted[0][1]
    held = {*dict(first.spec.fix), *(first.spec.share if isinstance(first, SharedFit) else ())}
    names = [name for name in first.function.places if name not in held]
    alike = [(label, fit) for label, fit in fitted[1:] if fit.terms == first.terms]
    with np.errstate(all="ignore"):
        found = {label: {name: _contrast(first, fit, name) for name in names} for label, fit in alike}
    return {label: {name: each for name, each in row.items() if each} for label, row in found.items()}


def _contrast(first: Fit, other: Fit, name: str) -> Contrast | None:
    if name in first.undetermined.names or name in other.undetermined.names:
        return None
    i = first.function.places[name]
    a, b, ratio = first.function.raw[i], other.function.raw[i], bool(first.function.logarithmic[i])
    value = float(b / a if ratio else b - a)
    if not np.isfinite(value):
        return None
    if first.params[name].low is None or other.params[name].low is None or (ratio and value <= 0):
        return Contrast(value, ratio)
    reach = _reach(first, other, i, (a, b) if ratio else (1.0, 1.0))
    if reach == 0:
        return None  # derived from shared parameters alone
    low, high = value * np.exp([-reach, reach]) if ratio else (value - reach, value + reach)
    return Contrast(value, ratio, float(low), float(high))


def _reach(first: Fit, other: Fit, i: int, units: tuple[float, float]) -> float:
    """Half the interval of the difference in quantity i, each group's in its own unit."""
    if isinstance(first, SharedFit) and isinstance(other, SharedFit) and first.joint is other.joint:
        assert first.joint.inference is not None
        slopes = [
            fit.function.raw_changes(fit.member.matrix)[i] / unit
            for fit, unit in zip((first, other), units, strict=True)
        ]
        return float(first.joint.inference.spread((slopes[1] - slopes[0])[None])[0])
    assert first.inference is not None and other.inference is not None
    errors = np.abs([first.inference.stderr[i] / units[0], other.inference.stderr[i] / units[1]])
    error = float(np.hypot(*errors))
    # Welch's degrees of freedom, since each group has its own noise.
    dof = 1 / np.sum((errors / error) ** 4 / [first.inference.dof, other.inference.dof])
    return t_critical(0.95, float(dof)) * error
