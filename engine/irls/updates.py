"""The update rules of the IRLS loop: textbook steps, and faster ones to the same place."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.irls.loop import Update, iterate, last
from engine.irls.polish import box_finish, newton_finish
from engine.irls.problem import LONG_PASS, State
from engine.irls.screening import guessed_curvature, pays, screened
from engine.solvers.anderson import Anderson
from engine.solvers.squares import Curvature

# Sizes of steps are shares of a typical residual.
#: Steps this small have settled which rows lie on the kink, or which fixed point is near.
_NEAR_KINK, NEAR_FIXED_POINT = 1e-4, 1e-3
#: Halvings of a step that raises the objective. A kinked loss soon does better with its exact finish.
_HALVINGS, _KINKED_HALVINGS = 50, 6

#: A cycle is judged over this many steps. They are over half as long as those before, and end up under 0.4
#: of their length from where they began; converging steps shrink faster, and drifting ones go further.
WINDOW, _STILL_LARGE, _NOWHERE = 10, 0.5, 0.4
_LEAST_DAMPING = 1 / 64

#: After this many steps, steps that keep their direction (a cosine) and their length are a crawl.
CRAWL, _SAME_DIRECTION, _SAME_LENGTH = 100, 0.99, 0.9
#: A leap goes no further than this, so that it cannot reach another fixed point's basin.
_LONGEST_LEAP = 0.25

#: Accelerated steps allowed before textbook ones take over, and how many a failed one costs.
_CREDIT, _FAILURE_COST = 40, 6
#: Shrinking steps below this size are taken unchecked: the objective at a moving δ proves little.
_TRUSTED = 0.1
#: A Hessian is stale once a step is over 0.3 of the last. Where one is cheap (under this many numbers), it
#: is renewed after any step large enough to move rows across δ.
_SLOW_SHRINKING, _CHEAP_HESSIAN, _MOVES_ROWS = 0.3, 100_000, 0.01
#: Screening needs few rows to change side, and is not worth a Hessian within 1,000 tolerances of the end.
_SCREEN_BELOW, _SCREEN_ABOVE = 0.02, 1e3
_SCREENINGS = 2
#: A last step below this share of the tolerance is not worth a long pass for new residuals.
_NEGLIGIBLE = 0.01
#: Above this many rows, a first Hessian guessed from a sample is cheaper than the true one.
_GUESS_ROWS = 2000
#: A trace of the textbook weights keeps the Hessian regular when few rows are inside δ.
_TRACE = 1e-5


def is_cycling(before: Any, recent: Any, travelled: Any) -> Any:
    """From the lengths of two windows of steps, and how far the second led: numbers, or arrays of them."""
    return (recent > _STILL_LARGE * before) & (travelled < _NOWHERE * recent)


def next_finish(steps: Any) -> Any:
    """When to try again after a finish has failed at this step: ever more seldom, as each try costs."""
    return steps + 3 + steps // 8


class Textbook:
    """Weighted least squares at every step, until that cycles or crawls or has all but arrived."""

    def __init__(self, patience: int) -> None:
        """No finish is tried in the first `patience` steps."""
        self.next_finish = patience
        self.damping = 1.0
        self.leap = 2.0
        self.path: list[tuple[Floats, Floats, float]] = []  # θ, its textbook step, and that step's size

    def __call__(self, state: State) -> State:
        loss = state.problem.loss
        step, size = state.step, state.stride
        self.path.append((state.theta, step, size))
        kinked = loss.kinked
        if kinked and (len(self.path) > self.next_finish or size <= _NEAR_KINK * state.unit):
            return box_finish(state)
        if not kinked and size <= state.tolerance:
            return state.stepped()
        if len(self.path) > self.next_finish:
            if not state.rule.moves and loss.box(state.delta):
                return box_finish(state)
            if state.rule.moves and loss.convex and len(self.path) > 3 * CRAWL:
                return scale_finish(state, Accelerated)
            if size <= NEAR_FIXED_POINT * state.unit or len(self.path) > CRAWL:
                if finished := newton_finish(state):
                    return finished
                self.next_finish = next_finish(len(self.path))
        if leap := self._leaped(state, step, size):
            return leap
        if state.rule.moves:
            self._watch_for_cycles(state)
            if self.damping < 1:
                return state.moved(state.theta + self.damping * step, "damped")
            return state.stepped()
        after = state.stepped()
        for halvings in range(1, _KINKED_HALVINGS if kinked else _HALVINGS):
            if after.improves_on(state):
                return after
            after = state.moved(state.theta + step / 2**halvings, "damped")
        return box_finish(state) if kinked else after

    def _watch_for_cycles(self, state: State) -> None:
        """Halve the steps when they stay large and lead nowhere."""
        if len(self.path) % WINDOW or len(self.path) < 2 * WINDOW:
            return
        before, recent = (
            sum(size for *_, size in part) for part in (self.path[-2 * WINDOW : -WINDOW], self.path[-WINDOW:])
        )
        travelled = state.problem.size(state.theta - self.path[-WINDOW - 1][0])
        if is_cycling(before, recent, travelled / self.damping):
            self.damping = max(self.damping / 2, _LEAST_DAMPING)

    def _leaped(self, state: State, step: Floats, size: float) -> State | None:
        """Every fourth step of a crawl along one line, go several steps' worth at once."""
        if len(self.path) < CRAWL or len(self.path) % 4:
            return None
        _, previous, previous_size = self.path[-2]
        turned = state.problem.inner(step, previous) < _SAME_DIRECTION * size * previous_size
        if turned or size < _SAME_LENGTH * previous_size:
            self.leap = max(2.0, self.leap / 4)
            return None
        self.leap = min(2 * self.leap, _LONGEST_LEAP * state.unit / size)
        if self.leap <= 1:
            self.leap = 2.0
            return None
        leap = state.moved(state.theta + self.leap * step, "accelerated")
        return leap if state.rule.moves or leap.improves_on(state) else None


class Accelerated:
    """Newton steps on a Hessian that is kept while it serves, mixed by Anderson's method.

    A step that would raise the objective gives way to a textbook step, and a run of them to that rule.
    """

    def __init__(self) -> None:
        self.curvature: Curvature | None = None
        self.anderson: Anderson | None = None
        self.size = np.inf
        self.credit, self.screenings = _CREDIT, _SCREENINGS
        self.fallback = Textbook(patience=0)

    def __call__(self, state: State) -> State:
        problem = state.problem
        if problem.loss.kinked:
            return box_finish(state)
        self.credit -= 1
        if self.credit < 0:
            return self.fallback(state)
        if self.curvature is None or self.anderson is None:
            self.curvature, self.anderson = self._hessian(state), problem.anderson()
        # Until screening has found the answer's δ, a step that is plainly not the last may use a lagging one.
        for here in (state.as_foreseen(), state) if self.screenings == _SCREENINGS else (state,):
            target = self.curvature.minimise(state.theta, here.psi, here.gradient)
            size = problem.size(target - state.theta)
            if here is state or size > _SCREEN_ABOVE * state.tolerance:
                break
        if size <= state.tolerance:
            negligible = size <= _NEGLIGIBLE * state.tolerance and problem.A.size >= LONG_PASS
            return state.nudged(target) if negligible else state.moved(target, "accelerated")
        # A lagging δ would slow the last steps, so under a moving one only the first has a δ foreseen.
        likely = state.delta if not state.rule.moves or (self.size == np.inf and pays(problem)) else None
        theta, likely = self._screened(here, size) or (self.anderson(state.theta, target), likely)
        after = state.moved(theta, "accelerated", likely)
        trusted = state.rule.moves and size < min(self.size, _TRUSTED * state.unit)
        cheap = problem.A.size < _CHEAP_HESSIAN
        stale = size > _SLOW_SHRINKING * self.size or (cheap and size > _MOVES_ROWS * state.unit)
        if stale and problem.loss.family != "l2":
            self.curvature = None
        self.size = size
        if trusted or after.improves_on(state):
            return after
        self.curvature, self.credit = None, self.credit - _FAILURE_COST
        return Textbook(patience=1)(state)

    def _screened(self, state: State, size: float) -> tuple[Floats, float] | None:
        """Once a first step has come near, the rest of the way on the few rows that matter."""
        near = self.size < np.inf and _SCREEN_ABOVE * state.tolerance < size < _SCREEN_BELOW * state.unit
        if not (near and self.screenings and self.anderson and pays(state.problem)):
            return None
        self.screenings -= 1
        self.size = max(self.size, 10 * size)  # the old Hessian is still good enough to check the result
        self.anderson.forget()
        return screened(state, size)

    def _hessian(self, state: State) -> Curvature:
        problem = state.problem
        if problem.loss.family == "l2":
            return problem.curvature(1.0)
        first = self.size == np.inf and problem.loss.family == "huber" and len(state.r) > _GUESS_ROWS
        if first and (guess := guessed_curvature(state)):
            return guess
        return problem.curvature(np.maximum(state.psi_prime, _TRACE * state.weights))


def scale_finish(state: State, update: Callable[[], Update]) -> State:
    """For a convex loss: follow the drift of δ, then bisect to the δ whose optimum gives that δ back."""
    problem, rule, here = state.problem, state.rule, state
    low, high, delta = 0.0, np.inf, state.delta
    for _ in range(600):
        fixed = last(iterate(State(problem, replace(rule, delta=delta), here.theta), update()))
        here = state.moved(fixed.theta, "exact finish")
        if here.scale <= 4 * problem.rounding(here.theta):
            return here  # the loop deals with a collapse
        low, high = (delta, high) if here.delta > delta else (low, delta)
        if abs(here.delta - delta) <= 1e-11 * delta or high - low <= 1e-14 * delta:
            here.status = fixed.status
            return here
        delta = delta / 1.5 if not low else delta * 1.5 if high == np.inf else (low + high) / 2
    here.status = "not_converged"
    return here
