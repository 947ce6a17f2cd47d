"""A stack of small problems that have one curve's formula."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.irls.curve_update import KEPT_PROMISE
from engine.irls.stack import Stack, States
from engine.models.curve_formula import Formula

#: A step below this share of a typical residual is not checked: its gain would be lost in rounding.
_UNCHECKED = 1e-3
#: A step that breaks its promise is halved this often before its problem is left to the single loop.
_HALVINGS = 4


@dataclass(frozen=True, eq=False)
class CurveStack(Stack):
    """Here `columns` are the predictors, (m, p, n), and `y` is times `factor`, which is √weight."""

    formula: Formula
    factor: Floats
    #: The finish leaves out the curve's own curvature, so it needs more steps than a line's.
    newton_steps: ClassVar[int] = 16

    def take(self, which: Ints | Bools) -> "CurveStack":
        delta = None if self.delta is None else self.delta[which]
        return replace(
            self, columns=self.columns[which], y=self.y[which], factor=self.factor[which], delta=delta
        )

    @property
    def x(self) -> list[Floats]:
        return list(self.columns.swapaxes(0, 1))

    def predict(self, theta: Floats) -> Floats:
        return self.formula.predict(theta, self.x) * self.factor

    def linearised(self, theta: Floats) -> tuple[Floats, Stack]:
        fitted, slopes = self.formula.linearised(theta, self.x)
        slopes *= self.factor[:, None, :]
        return fitted * self.factor, Stack(slopes, self.y, self.loss, self.delta)

    def stepped(self, here: States) -> Floats:
        """NaN for a problem in which no part of the step gains what the tangent promised."""
        theta, share = here.theta + here.step, 1.0
        doubtful = np.flatnonzero(here.stride > _UNCHECKED * here.unit)
        risks, promised = here.risk(here.delta), np.vecdot(here.step, here.gradient)
        for _ in range(_HALVINGS + 1):
            if not len(doubtful):
                break
            part = self.take(doubtful)
            theta[doubtful] = here.theta[doubtful] + share * here.step[doubtful]
            after = self.loss.rho(part.y - part.predict(theta[doubtful]), here.delta[doubtful]).sum(axis=1)
            doubtful = doubtful[~(risks[doubtful] - after >= KEPT_PROMISE * share * promised[doubtful])]
            share /= 2
        theta[doubtful] = np.nan
        return theta
