"""Polynomial: a linear model at one θ."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, frozen
from engine.caching import lazy
from engine.models.basis import Basis
from engine.models.model import FittedFunction


@dataclass(frozen=True, eq=False)
class Polynomial(FittedFunction):
    """offset + basis(x)·θ."""

    basis: Basis
    theta: Floats
    offset: float

    @property
    def names(self) -> tuple[str, ...]:
        return self.basis.names

    @property
    def named(self) -> bool:
        return self.basis.named

    @property
    def terms(self) -> tuple[str, ...]:
        return self.basis.terms

    @property
    def intercept(self) -> float:
        return float(self.raw[0])

    @property
    def coef(self) -> Floats:
        return self.raw[1:]

    @property
    def places(self) -> dict[str, int]:
        places = {term: 1 + place for place, term in enumerate(self.terms)}
        if not self.basis.intercept:
            return places
        return {"(intercept)" if "intercept" in places else "intercept": 0, **places}

    def raw_changes(self, steps: Floats) -> Floats:
        return self.basis.raw(steps)

    def evaluate(self, X: Floats) -> Floats:
        return self.basis.plain(X) @ self.basis.unrotated(self.theta) + self.offset

    def jacobian(self, X: Floats) -> Floats:
        return self.basis.expand(X)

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

    @property
    def raw(self) -> Floats:
        """The intercept, then the coefficients of raw powers in the user's units."""
        return self._raw

    @lazy
    def _raw(self) -> Floats:
        raw = self.basis.raw(self.theta)
        raw[0] += self.offset
        return frozen(raw + 0.0)

    @lazy
    def centred(self) -> Floats:
        """The constant, then the coefficients of powers of (x − basis.centre)/basis.width."""
        centred = self.basis.centred(self.theta)
        centred[0] += self.offset
        return frozen(centred)
