"""Fitting the same rows under one set of options after another."""

from collections.abc import Callable
from typing import Any

from engine.arrays import Data, Floats
from engine.irls import strategy
from engine.irls.problem import Problem, State
from engine.losses import LOSSES
from engine.models.design import Design
from engine.spec import Spec


def prepared(X: Any, y: Any, weights: Any, options: dict[str, Any]) -> tuple[Data, Spec]:
    """The arguments of `fit`, checked. `weights` is an array, or the name of a rule."""
    if isinstance(weights, str):
        weights, options = None, {**options, "weights": weights}
    spec = Spec(**options)
    return Data.of(X, y, weights, LOSSES[spec.loss].classifies), spec


class Refitter:
    """Fits one set of rows under changing options, keeping the design and last answer where they serve."""

    def __init__(self, rows: Callable[[], Data], keep: bool = True, design: Design | None = None) -> None:
        self.rows, self.keep, self.design = rows, keep, design
        self.theta: Floats | None = None
        self.last: Spec | None = None

    def problem(self, spec: Spec) -> Problem:
        design = self.design if self.design and self.design.serves(spec) else Design(self.rows(), spec)
        self.design = design if self.keep else None
        return strategy.pose(design, spec)

    def __call__(self, spec: Spec) -> State:
        problem = self.problem(spec)
        warm = self.theta if self.last and problem.design.serves(self.last) else None
        state = strategy.answer(problem, spec, warm)
        self.theta, self.last = state.theta, spec
        return state
