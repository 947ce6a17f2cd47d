"""FittedFunction: coefficients in a basis, which is all that prediction needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints, frozen, matched
from engine.caching import lazy
from engine.models.basis import Basis


@dataclass(frozen=True, eq=False)
class FittedFunction:
    """offset + basis(x)·θ. It holds no data, so keeping many costs nothing that grows with the rows."""

    basis: Basis
    theta: Floats
    offset: float

    def columns(self, X: Any) -> Floats:
        """X as an (n, p) array in the fit's column order. A frame is matched by its column names."""
        return matched(X if np.ndim(X) else [X], self.basis.names, self.basis.named)

    def predict(self, X: Any) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return self.basis.plain(self.columns(X)) @ self.basis.unrotated(self.theta) + self.offset

    @property
    def centre(self) -> Floats:
        return self.basis.centre

    @property
    def width(self) -> Floats:
        return self.basis.width

    @property
    def varies(self) -> tuple[bool, ...]:
        """False for a constant predictor, which has a coefficient of zero and no column."""
        return self.basis.varies

    @property
    def layout(self) -> tuple[Ints, Ints, Ints]:
        """For each column after the intercept: its predictor, its power and its place among the terms."""
        return self.basis.layout

    @property
    def ill_conditioned(self) -> bool:
        """Whether the normal equations of these columns would lose digits."""
        return self.basis.rotation is not None

    def powers(self, X: Floats) -> Floats:
        """The columns after the intercept at X, each a power of (x − centre)/width."""
        return self.basis.plain(X)[:, int(self.basis.intercept) :]

    def part(self, j: int, x: Floats) -> Floats:
        """Predictor j's own part of the curve, which is zero at that predictor's centre."""
        basis = self.basis
        first = 1 + int(basis.powers[:j].sum())
        own = self.centred[first : first + basis.powers[j]]
        with np.errstate(over="ignore", invalid="ignore"):
            return np.polyval([*own[::-1], 0], (x - basis.centre[j]) / basis.width[j])

    @lazy
    def raw(self) -> Floats:
        """The intercept, then the coefficients of raw powers in the user's units."""
        raw = self.basis.raw(self.theta)
        raw[0] += self.offset
        return frozen(raw + 0.0)

    @lazy
    def centred(self) -> Floats:
        """The constant, then the coefficients of powers of (x − basis.centre)/basis.width."""
        centred = self.basis.centred(self.theta)
        centred[0] += self.offset
        return frozen(centred)
