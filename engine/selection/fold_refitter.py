"""Fitting the training rows of every fold, under one set of options after another."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.arrays import Data, Floats, Ints
from engine.caching import lazy
from engine.errors import InputError
from engine.irls import refits, strategy
from engine.irls.polish import REACH
from engine.irls.problem import Problem, State
from engine.irls.scale import ScaleRule
from engine.irls.starts import penalty_is_slight
from engine.selection.refitter import Refitter
from engine.spec import Spec

#: Designs of all folds are kept between values while they hold fewer numbers than this.
_KEPT_CELLS = 2e8
#: With fewer rows for each parameter, a robust fit can pick the rows that suit it, and folds that started
#: from its choice would seem to predict better than they do.
_ROWS_TO_SHARE = 4


class _Guide(NamedTuple):
    """What stands in for a search for each fold's robust start: its rows' weights, and any rule to keep."""

    weights: list[Floats]
    rule: ScaleRule | None
    #: Whether it also serves every smaller λ.
    lasting: bool = False


class FoldRefitter:
    """Folds move as one stack where they can, and share their robust starts."""

    def __init__(self, whole: Refitter, data: Data, folds: Sequence[Ints]) -> None:
        """`data` is the rows of `whole` that count, and each fold lists those that it holds out."""
        self.whole, self.data, self.folds, self.n = whole, data, folds, len(data.y)
        self.keep = data.X.size * len(folds) < _KEPT_CELLS
        self.fitters = [Refitter(partial(data.without, fold), self.keep) for fold in folds]
        #: The latest options, with their guide and the folds that have ended under them.
        self._spec: Spec | None = None
        self._guide: _Guide | None = None
        self._ends: dict[int, State] = {}
        #: For each fold, how far its last answer lay from its start.
        self._corrections: dict[int, Floats] = {}

    def __call__(self, spec: Spec) -> Iterable[State]:
        shares = spec.linear and self.keep and strategy.starts_robustly(spec)
        if not shares and not refits.can_stack(spec, self.n):
            return (fitter(spec) for fitter in self.fitters)
        if spec != self._spec:
            self._begin(spec)
            _stack([self], spec)
        for i in range(len(self.folds)):
            if i not in self._ends:
                self._ends[i] = self._alone(i, spec)
        return [self._ends[i] for i in range(len(self.folds))]

    def _begin(self, spec: Spec) -> None:
        guide = self._guide_for(spec) if strategy.starts_robustly(spec) else None
        if self._spec is None or self._spec.replace(lam=spec.lam, delta=spec.delta) != spec:
            self._corrections = {}
        self._spec, self._guide, self._ends = spec, guide, {}

    def _guide_for(self, spec: Spec) -> _Guide | None:
        """A robust start says which rows to trust. The fit to all rows knows, as does the degree below."""
        last, guide = self._spec, self._guide
        smaller = last and last.replace(lam=spec.lam) == spec and 0 < float(spec.lam) < float(last.lam)
        if smaller and guide and guide.lasting:
            return guide
        if self.n >= _ROWS_TO_SHARE * self.whole.problem(spec).model.size:
            fit = self.whole(spec)
            if fit.status != "converged":
                return None
            weights = [np.delete(fit.weights, fold) for fold in self.folds]
            return _Guide(weights, fit.rule, penalty_is_slight(fit))
        lower = int(spec.degree) > 1 and last == spec.replace(degree=int(spec.degree) - 1)
        if lower and len(self._ends) == len(self.folds):
            return _Guide([self._ends[i].weights for i in range(len(self.folds))], None)
        return None

    def _start(self, i: int, problem: Problem, spec: Spec) -> State | None:
        if self._guide is None:
            return None
        return strategy.weighted_start(problem, spec, self._guide.weights[i], self._guide.rule)

    @lazy
    def _training(self) -> list[Ints]:
        return [np.delete(np.arange(self.n), fold) for fold in self.folds]

    def _stackable(self, spec: Spec) -> dict[int, Problem | State]:
        """Each fold that a stack could take: its robust start, or its problem if it needs none."""
        if self.data.weights is None:  # without a penalty, any basis gives the same fit
            whole = self.whole.problem(spec)
            problems = [whole.take(rows) for rows in self._training]
        else:
            problems = [fitter.problem(spec) for fitter in self.fitters]
        if refits.starts_from_least_squares(spec):
            return dict(enumerate(problems))
        starts = [self._start(i, problem, spec) for i, problem in enumerate(problems)]
        return {i: start for i, start in enumerate(starts) if start}

    def _alone(self, i: int, spec: Spec) -> State:
        start = self._guide and self._start(i, self.fitters[i].problem(spec), spec)
        if start is None:
            return self.fitters[i](spec)
        # Along a path a start misses by about the same each time. A small correction keeps to its basin.
        correction = self._corrections.pop(i, None)
        end = refits.continued(
            start if correction is None else start.moved(start.theta + correction, "start")
        )
        if end.problem.size(end.theta - start.theta) < REACH * end.unit:
            self._corrections[i] = end.theta - start.theta
        return end


def stack_folds(refitters: Iterable[FoldRefitter], spec: Spec) -> None:
    """Fit the folds of several data sets together. Each one's next call finds most of its work done."""
    begun = []
    for refitter in refitters:
        with suppress(InputError):  # that call will say why
            refitter._begin(spec)
            begun.append(refitter)
    _stack(begun, spec)


def _stack(refitters: Iterable[FoldRefitter], spec: Spec) -> None:
    waiting: dict[tuple[FoldRefitter, int], Problem | State] = {}
    for refitter in refitters:
        if refits.can_stack(spec, refitter.n):
            with suppress(InputError):  # so will the fold, when it is fitted alone
                waiting |= {(refitter, i): each for i, each in refitter._stackable(spec).items()}
    places = list(waiting)
    for place, end in refits.stacked(list(waiting.values()), spec).items():
        refitter, i = places[place]
        refitter._ends[i] = end
