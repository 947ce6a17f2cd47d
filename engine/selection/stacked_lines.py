"""Groups of plain lines, made ready as one array. Making each group's Design costs more than its fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import EPS, LARGEST, SMALLEST, Data, Floats, frozen, thinned
from engine.irls import refits, strategy
from engine.irls.stack import Run, Stack
from engine.models.basis import Basis, centre_and_width
from engine.models.design import Design
from engine.models.linear import WORST_INFLATION
from engine.models.model import FittedFunction
from engine.models.observations import TYPICAL_ROWS
from engine.models.polynomial import Polynomial
from engine.results.fit import Fit
from engine.solvers.squares import inverses
from engine.spec import Spec

#: A predictor that varies by less than this share of its size is left to the checks of a single fit.
_LEAST_VARIATION = 1e-9


class DeferredFit(Fit):
    """A Fit that has its coefficients, and makes its Design when something first needs the rows."""

    def __init__(
        self, data: Data, spec: Spec, function: FittedFunction, ending: tuple[str, int, float]
    ) -> None:
        self._data, self.function = data, function
        self.spec = self.asked = spec
        self.kind, self.iteration, self.change = ending
        self.status = "converged"

    def __getattr__(self, name: str) -> Any:
        if "_data" not in vars(self) or name.startswith("__"):
            raise AttributeError(f"Fit has no attribute {name!r}")
        assert self.change is not None
        problem = strategy.pose(Design(self._data, self.spec), self.spec)
        rule = strategy.scale_rule(problem, self.spec)
        state = refits.end_state(problem, rule, self.function.theta, self.kind, self.iteration, self.change)
        vars(self).update(vars(Fit(self.spec, state, self.spec)))
        vars(self).pop("_data", None)
        return getattr(self, name)


def stacked_lines(parts: Sequence[Data], spec: Spec) -> list[Fit | None]:
    """The Fit of each of these groups of one size, or None where a group needs a Design of its own."""
    fits: list[Fit | None] = [None] * len(parts)
    first, (n, p) = parts[0], parts[0].X.shape
    if (
        spec.degree != 1
        or not spec.intercept
        or n <= p + 1
        or any(part.weights is not None for part in parts)
    ):
        return fits
    X, y = np.array([part.X for part in parts]), np.array([part.y for part in parts])
    with np.errstate(all="ignore"):
        typical = thinned(n, TYPICAL_ROWS)
        centre, width = centre_and_width(np.sort(X[:, typical], axis=1).swapaxes(0, 1))
        ordered = np.sort(y[:, typical], axis=1)
        offset = ordered[:, ordered.shape[1] // 2]
        columns = np.ones((len(X), 1 + p, n))
        columns[:, 1:] = (X.mT - centre[:, :, None]) * (1 / width[:, :, None])
        loss = spec.make_loss()
        fixed = np.inf if loss.tuning is None else spec.delta
        stack = Stack(columns, y - offset[:, None], loss, None if fixed == "auto" else np.full(len(X), fixed))
        plain = (width > np.maximum(SMALLEST, _LEAST_VARIATION * abs(centre))).all(axis=1)
        plain &= abs(X).max(axis=(1, 2)) + abs(y).max(axis=1) < LARGEST
        plain &= np.isfinite(inverses(stack.gram, WORST_INFLATION / 2)).all(axis=(1, 2))
        theta = np.where(plain[:, None], stack.least_squares(), np.nan)
        terms: Floats = (abs(theta[:, 1:]) * (1 + abs(centre / width))).sum(axis=1) + abs(theta[:, 0])
        run = Run(stack, theta, 4 * EPS * (abs(offset) + terms) + SMALLEST, strategy.TEXTBOOK_STEPS)
    powers, varies = np.ones(p, dtype=np.intp), (True,) * p
    for j in np.flatnonzero(run.solved).tolist():
        basis = Basis(first.names, first.named, True, centre[j], width[j], powers, varies)
        theta, *ending = refits.ending(run, j)
        rows = Data(X[j], y[j], None, first.names, first.y_name, named=first.named, dated=first.dated)
        fits[j] = DeferredFit(rows, spec, Polynomial(basis, frozen(theta), float(offset[j])), tuple(ending))  # type: ignore[arg-type]
    return fits
