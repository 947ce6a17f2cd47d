"""The way between a column's own units and the expression of it that is fitted."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.caching import lazy
from tuiapp.tables.selection.terms import Term
from tuiapp.tables.table import Column

# Steps out from the data, as powers of two, that reach the ends of the floating-point range.
_POWERS = np.r_[np.arange(-40, 64) / 4, np.arange(16, 1000)]
# Halving an interval this often leaves neighbouring floats.
_HALVINGS = 64


@dataclass(frozen=True, eq=False)
class Units:
    """A quantity as the file has it, and as it is fitted.

    An expression of several columns, such as a ratio, has no `column` and is its own unit.
    """

    name: str
    column: Column | None
    #: In own units, one for each fitted point.
    values: Floats = field(repr=False)
    #: The terms made from the column. There are none where it is fitted as it is.
    terms: tuple[Term, ...] = ()
    #: The date, in days, from which a curve counts time.
    origin: float | None = None

    @property
    def is_plain(self) -> bool:
        return not self.terms and self.origin is None

    @lazy
    def is_log(self) -> bool:
        """Whether the first term rises by equal steps from one power of ten to the next."""
        if not self.terms:
            return False
        with np.errstate(all="ignore"):
            steps = np.diff(self.to_fit([0.1, 1, 10, 100]))
            return bool(np.isfinite(steps).all() and steps[0] != 0 and np.allclose(steps / steps[0], 1))

    def to_terms(self, own: ArrayLike) -> list[Floats]:
        """Every term at these values; NaN where one is not finite."""
        values = np.asarray(own, dtype=np.float64) - (self.origin or 0.0)
        with np.errstate(all="ignore"):
            found = [np.asarray(term.evaluate(lambda _: values)) for term in self.terms]
        return [np.where(np.isfinite(each), each, np.nan) for each in found] or [values]

    def to_fit(self, own: ArrayLike) -> Floats:
        """The first term at these values."""
        return self.to_terms(own)[0]

    def to_own(self, fitted: ArrayLike) -> Floats:
        """The inverse of `to_fit` on the branch that holds the data; NaN for what it never reaches there."""
        wanted = np.asarray(fitted, dtype=np.float64)
        if not self.terms:
            return wanted + (self.origin or 0.0)
        own, levels, sign = self._branch
        if len(own) < 2:
            return np.full(wanted.shape, np.nan)
        wanted = sign * wanted
        place = np.searchsorted(levels, wanted).clip(1, len(own) - 1)
        low, high = own[place - 1], own[place]
        for _ in range(_HALVINGS):
            middle = low + (high - low) / 2
            below = sign * self.to_fit(middle) < wanted
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return np.where((levels[0] <= wanted) & (wanted <= levels[-1]), high, np.nan)

    @lazy
    def _branch(self) -> tuple[Floats, Floats, float]:
        """Own values over which the first term is monotonic, the term there times its sign, and the sign."""
        low, high = float(self.values.min()), float(self.values.max())
        with np.errstate(all="ignore"):
            steps = ((high - low) or abs(high) or 1.0) * np.exp2(_POWERS)
            # Logarithms and reciprocals change fastest as they near zero.
            nearing_zero = np.outer([low, high], np.exp2(-np.abs(_POWERS))).ravel()
            own = np.unique(np.r_[low - steps, np.linspace(low, high, 65), high + steps, nearing_zero, 0.0])
            own = own[np.isfinite(own)]
            levels = self.to_fit(own)
            rises = np.diff(levels)
        first, last = np.searchsorted(own, [low, high])
        sign = -1.0 if np.nansum(rises[first : last + 1]) < 0 else 1.0
        turns = np.flatnonzero(~(sign * rises >= 0))
        if ((turns >= first) & (turns < last)).any():
            return own[:0], levels[:0], sign
        start = turns[turns < first].max(initial=-1) + 1
        stop = turns[turns >= last].min(initial=len(own) - 1) + 1
        return own[start:stop], sign * levels[start:stop], sign
