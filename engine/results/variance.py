"""Variance laws: how the noise may change from row to row, and how likely each way is beforehand."""

from dataclasses import dataclass, fields

import numpy as np

from engine.arrays import LARGEST, Bools, Floats, Ints
from engine.models.model import FittedFunction
from engine.solvers.distances import medians

#: A law's `column` when it follows the fitted value rather than a predictor.
FITTED = -1
#: No law puts one row's σ below this share of another's, which keeps weighted least squares accurate.
_LEAST = 1e-6
#: With more predictors than this, only those most related to the size of the residuals are tried.
_MOST_PREDICTORS = 3
#: A level needs so many rows, or this share of them, for a noise of its own. With fewer, outliers mimic it.
_LEVEL_ROWS, _LEVEL_SHARE = 30, 0.1


def _family(place: float, floors: list[float], power: float, prior: float) -> list[tuple[float, ...]]:
    return [(place, floor, power, prior / len(floors)) for floor in floors]


def _from_an_end(places: list[float], power: float, prior: float) -> list[tuple[float, ...]]:
    return [(place, 0.0, power, prior / len(places)) for place in places]


# Rows of (place, floor, power, prior). The place is where the noise is least, as a share of the way from
# the lowest value to the highest; NaN stands for the value zero.
_PROPORTIONAL = _family(np.nan, [0], 1, 0.28) + _family(np.nan, [0], 0.5, 0.2)
_WITH_FLOOR = _family(np.nan, [1e-4, 5e-4, 2e-3, 6e-3, 0.02, 0.05, 0.12, 0.3, 0.8], 1, 0.16)
_RISING = (
    _from_an_end([-1e-5, -1e-4, -1e-3, -5e-3, -0.02, -0.08, -0.3, -1.5], 1, 0.06)
    + _from_an_end([-1e-4, -2e-3, -0.03], 0.5, 0.02)
    + _from_an_end([-0.1, -0.4], 2, 0.01)
)
_FALLING = _from_an_end([1.005, 1.03, 1.1, 1.3, 2.5], 1, 0.03)
_BOTH_WAYS = _family(0.5, [0.05, 0.2], 1, 0.01)
_OF_SIGNAL = np.array(_PROPORTIONAL + _WITH_FLOOR + _RISING)
_OF_PREDICTOR = np.array(_RISING + _FALLING + _BOTH_WAYS + _family(np.nan, [0], 1, 0.03))


@dataclass(frozen=True, eq=False)
class Laws:
    """Several laws, one to an element: variance ∝ (floor² + u²)^power, where u = (value − origin)/span.

    The first is always even noise, at the prior weights if there are any.
    """

    column: Ints
    origin: Floats
    span: Floats
    floor: Floats
    power: Floats
    #: The least u that was seen. The noise is not taken to go on falling beyond the data.
    least: Floats
    #: Whether the origin lies among the values, so that the noise grows on both sides of it.
    two_sided: Bools
    #: Whether the law replaces the prior weights, rather than applying on top of them.
    replaces: Bools
    prior: Floats

    @property
    def proportional(self) -> Bools:
        exactly: Bools = (self.power == 1) & (self.floor == 0) & (self.origin == 0)
        return exactly

    def take(self, which: Ints | slice) -> "Laws":
        return Laws(*(getattr(self, field.name)[which] for field in fields(self)))

    def variances(self, X: Floats, fitted: Floats, weights: Floats | None) -> Floats:
        """(laws, rows): the variance of √weight·residual, up to a factor for each law."""
        values = X.T[self.column]
        values[self.column == FITTED] = fitted
        u = (values - self.origin[:, None]) / self.span[:, None]
        u = np.maximum(np.where(self.two_sided[:, None], np.abs(u), u), self.least[:, None])
        variances: Floats = (self.floor[:, None] ** 2 + u * u) ** self.power[:, None]
        if weights is not None:
            variances[self.replaces] *= weights
        return variances


@dataclass(frozen=True, eq=False)
class Law:
    """The variance of √weight·residual, as the mean of the laws that the data support."""

    laws: Laws
    #: Each law's share of belief, likeliest first, and the variance that it multiplies.
    shares: Floats
    scales: Floats
    #: The change of θ that gives the fitted values which the laws follow, or None for the fit's own.
    shift: Floats | None

    def variance(self, X: Floats, fitted: Floats, weights: Floats | None) -> Floats:
        variances = self.scales[:, None] * self.laws.variances(X, fitted, weights)
        mean: Floats = self.shares @ variances
        return mean

    def at(self, function: FittedFunction, X: Floats, weights: Floats) -> Floats:
        """The variance of a new reading itself. Its weight is relative to the mean of the fit's."""
        fitted = function.evaluate(X)
        if self.shift is not None:
            fitted = fitted + function.jacobian(X) @ self.shift
        finite = np.minimum(weights, LARGEST)
        return self.variance(X, fitted, finite) / finite


def candidates(X: Floats, fitted: Floats, size: Floats, weighted: bool) -> Laws:
    """The laws worth trying for these rows. `size` is each row's absolute residual."""
    columns = [FITTED, *_related(X, size)]
    values = np.vstack([fitted, X.T[columns[1:]]])
    tables = [_OF_SIGNAL] + [_OF_PREDICTOR / [1, 1, 1, X.shape[1]]] * (len(columns) - 1)
    source = np.repeat(np.arange(len(columns)), [len(table) for table in tables])
    place, floor, power, prior = np.vstack(tables).T
    low, high = values.min(axis=1)[source], values.max(axis=1)[source]
    origin = np.where(np.isnan(place), 0, low + place * (high - low))
    span = np.where(high - origin >= origin - low, high - origin, low - origin)
    useful = np.flatnonzero(high - low > _LEAST * np.abs(span))
    span[span == 0] = 1
    least = np.abs((values[source] - origin[:, None]) / span[:, None]).min(axis=1).clip(_LEAST, None)
    two_sided, replaces = (low < origin) & (origin < high), np.zeros(len(place), dtype=bool)
    parts = [np.array(columns)[source], origin, span, floor, power, least, two_sided, replaces, prior]

    # Even noise is any law to the power zero. Prior weights may be right in part, or not at all.
    order = np.r_[0, useful, 0, useful] if weighted else np.r_[0, useful]
    laws = Laws(*(part[order] for part in parts))
    laws.power[0] = 0
    if weighted:
        second = 1 + len(useful)
        laws.power[second], laws.replaces[second:] = 0, True
    laws.prior[1:] /= laws.prior[1:].sum()
    laws.prior[0] = 1
    return laws


def _related(X: Floats, size: Floats) -> list[int]:
    if X.shape[1] == 1:
        return [0]
    apart = np.count_nonzero(medians(X) != X, axis=0)
    columns = np.flatnonzero(apart >= min(_LEVEL_ROWS, _LEVEL_SHARE * len(X)))
    if len(columns) > _MOST_PREDICTORS:
        ranks = size.argsort().argsort() - (len(size) - 1) / 2
        strength = np.abs(ranks @ X) / (X.std(axis=0) + 1e-300)
        columns = columns[np.argsort(-strength[columns])[:_MOST_PREDICTORS]]
    chosen: list[int] = columns.tolist()
    return chosen
