"""The way from a column's own units to the expression of it that is fitted."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from engine import Floats, lazy
from tuiapp.tables.selection.terms import Term
from tuiapp.tables.table import Column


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
