"""Fitting the same rows, or all the folds of them, under one set of options after another."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Data, Floats, Ints
from engine.errors import InputError
from engine.irls import refits, strategy
from engine.irls.problem import Problem, State
from engine.losses import LOSSES
from engine.models.design import Design
from engine.spec import Spec

#: Designs of all folds are kept between values while they hold fewer numbers than this.
_KEPT_CELLS = 2e8
#: With fewer rows for each parameter, a robust fit can pick the rows that suit it, and folds that started
#: from its choice would seem to predict better than they do.
_ROWS_TO_SHARE = 4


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


class FoldRefitter:
    """Fits the training rows of every fold: as one stack where it can, and with robust starts shared."""

    def __init__(self, whole: Refitter, data: Data, folds: Sequence[Ints]) -> None:
        """`data` is the rows of `whole` that count, and each fold lists those that it holds out."""
        self.whole, self.folds, self.n = whole, folds, len(data.y)
        self.keep = data.X.size * len(folds) < _KEPT_CELLS
        self.fitters = [Refitter(partial(data.without, fold), self.keep) for fold in folds]
        #: The last options, and each fold's final weights under them.
        self._last: tuple[Spec, list[Floats]] | None = None

    def __call__(self, spec: Spec) -> Iterable[State]:
        if spec.linear and self.keep and strategy.starts_robustly(spec):
            ends = self._from_shared_starts(spec) or [fitter(spec) for fitter in self.fitters]
            self._last = spec, [end.weights for end in ends]
            return ends
        if not (refits.can_stack(spec, self.n) and refits.starts_from_least_squares(spec)):
            return (fitter(spec) for fitter in self.fitters)
        found = refits.answers([fitter.problem(spec) for fitter in self.fitters], spec)
        return [_answer(each) for each in found]

    def _from_shared_starts(self, spec: Spec) -> list[State] | None:
        """A robust start says which rows to trust. The fit to all rows knows, as does the degree below."""
        problems = [fitter.problem(spec) for fitter in self.fitters]
        rule = None
        if self.n >= _ROWS_TO_SHARE * problems[0].model.size:
            guide = self.whole(spec)
            if guide.status != "converged":
                return None
            rule, trusted = guide.rule, [np.delete(guide.weights, fold) for fold in self.folds]
        elif (
            self._last
            and self._last[0].degree == int(spec.degree) - 1
            and self._last[0].replace(degree=spec.degree) == spec
        ):
            trusted = self._last[1]
        else:
            return None
        starts = [
            strategy.weighted_start(problem, spec, weights, rule)
            for problem, weights in zip(problems, trusted, strict=True)
        ]
        return None if None in starts else refits.continued([start for start in starts if start], spec)


def _answer(found: State | InputError) -> State:
    if isinstance(found, InputError):
        raise found
    return found
