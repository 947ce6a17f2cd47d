"""The elastic-net penalty, of which ridge and lasso are the two ends, on coefficients in the basis."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.caching import lazy


@dataclass(frozen=True, eq=False)
class Penalty:
    """Σ l1_j·|θ_j| + Σ l2_j·θ_j²."""

    l1: Floats
    l2: Floats
    sparse: bool

    @classmethod
    def of(cls, lam: float, alpha: float, spread: Floats) -> "Penalty":
        """λ·[α‖b‖₁ + (1−α)‖b‖₂²] for b = spread·θ."""
        return cls(lam * alpha * spread, lam * (1 - alpha) * spread**2, alpha > 0)

    def __call__(self, theta: Floats) -> float:
        return float(self.l1.dot(abs(theta)) + self.l2.dot(theta * theta))

    @lazy
    def ridge(self) -> Floats:
        """What the squares add to a Gram matrix."""
        return np.diag(self.l2)

    def times(self, factor: float) -> "Penalty":
        return Penalty(self.l1 * factor, self.l2 * factor, self.sparse)
