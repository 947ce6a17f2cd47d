"""The starts and update rules that each kind of model is fitted with."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.arrays import Floats
from engine.irls import fast_s
from engine.irls.loop import Update
from engine.irls.problem import Problem
from engine.irls.updates import Accelerated, Textbook


@dataclass(frozen=True)
class Method:
    #: Iteration 0 of least squares itself, and the least-squares θ, which is that of other convex losses.
    guess: Callable[[Problem], Floats]
    least_squares: Callable[[Problem], Floats]
    #: Where to look for the S-estimate: one θ in each row.
    robust_candidates: Callable[[Problem], Floats]
    #: Textbook steps, with no finish tried in so many of them.
    textbook: Callable[[int], Update]
    accelerated: Callable[[], Update]


def _linear_least_squares(problem: Problem) -> Floats:
    return problem.least_squares(problem.row_weights)


_LINEAR = Method(_linear_least_squares, _linear_least_squares, fast_s.search, Textbook, Accelerated)


def _curve_method() -> Method:
    """Its modules are loaded here, so that a line does not wait for them."""
    from engine.irls import curve_starts
    from engine.irls.curve_update import GaussNewton

    return Method(
        curve_starts.guessed,
        curve_starts.least_squares,
        curve_starts.robust_candidates,
        partial(GaussNewton, rival=curve_starts.rival, is_answer=True),
        partial(GaussNewton, 0, curve_starts.rival, is_answer=True),
    )


def method_of(problem: Problem) -> Method:
    return _LINEAR if problem.model.linear else _curve_method()
