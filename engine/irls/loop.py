"""The one IRLS loop. It takes a start with its scale rule, and an update rule from `updates`."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.irls.problem import Problem, State
from engine.progress import report_progress
from engine.solvers.distances import remoteness

MAX_ITERATIONS = 2000

#: Gives the state after this one. It may end the loop by setting that state's `status`.
Update = Callable[[State], State]


def iterate(state: State, update: Update) -> Iterator[State]:
    """Yield the start and every state after it. The last one has a `status`."""
    problem = state.problem
    state = _without_collapse(state)
    while state.status is None:
        yield state
        report_progress()
        after = update(state)
        change = state.tangent.size(after.theta - state.theta) if after.change is None else after.change
        if problem.loss.classifies and problem.penalty is None:
            _refuse_separable(state, after)
        if after.status is None and after.kind in ("textbook", "accelerated") and change <= state.tolerance:
            after.status = "converged"
        after = _without_collapse(after)
        after.iteration, after.change = state.iteration + 1, change
        if after.status is None and after.iteration >= MAX_ITERATIONS:
            after.status = "not_converged"
        state = after
    yield state


def last(states: Iterator[State]) -> State:
    return deque(states, maxlen=1)[0]


def _without_collapse(state: State) -> State:
    """If the scale has collapsed, either floor it at the readings' resolution or end at an exact fit."""
    observations = state.problem.observations
    if not state.rule.moves or state.scale > 4 * (rounding := state.problem.rounding(state.theta)):
        return state
    on_fit = np.abs(state.r) <= 1000 * rounding
    if len(on_fit) == observations.n and not state.rule.floor and (q := observations.resolution(on_fit)):
        return State(state.problem, replace(state.rule, floor=q / np.sqrt(12)), state.theta, state.kind)
    theta = state.theta
    if state.problem.model.linear:  # a curve's step could fly off along a parameter left free
        theta = state.problem.least_squares(on_fit * 1.0, theta)
    exact = state.moved(theta, "start" if state.kind == "start" else "exact finish")
    exact.status, exact.scale, exact.delta = "exact_fit", 0.0, 1000 * rounding
    return exact


def _refuse_separable(before: State, after: State) -> None:
    """A direction that widens some margins and narrows none can be followed for ever."""
    gain = before.r - after.r
    widens = gain.max() > 0.1 and _one_sided(gain)
    # A far-out row's gain would hide the others' losses, so the gains must also agree row for row.
    if after.r.max() < 1 or (widens and _one_sided(gain / remoteness(after.problem.A))):
        column = _separating_column(after.problem)
        how = "" if column is None else f" by {column}"
        raise InputError(
            f"the classes are separable{how}, so without a penalty the coefficients are not determined: "
            "add one, such as ridge with lam 0.01",
            "separable",
            column=column,
            remedy={"lam": 0.01},
        )


def _separating_column(problem: Problem) -> str | None:
    """A predictor with a value that has one class at or above it, and the other at or below."""
    basis, positive = problem.design.linear_model.basis, problem.observations.y > 0
    for name, x in zip(basis.names, problem.model.predictors().T, strict=True):
        for upper, lower in ((x[positive], x[~positive]), (x[~positive], x[positive])):
            at_zero = basis.intercept or lower.max() <= 0 <= upper.min()
            if lower.max() <= upper.min() and np.ptp(x) > 0 and at_zero:
                return name
    return None


def _one_sided(gain: Floats) -> bool:
    return bool(gain.min() >= -1e-7 * gain.max())
