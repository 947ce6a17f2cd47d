"""The update rules of the IRLS loop: the textbook road, and a faster one to the same place."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.irls.loop import iterate, last
from engine.irls.polish import box_finish, newton_finish
from engine.irls.problem import State
from engine.irls.screening import guessed_curvature, narrowed, pays
from engine.losses import L2, Huber, Kinked
from engine.solvers.anderson import Anderson
from engine.solvers.squares import Curvature

_WINDOW = 10  # steps over which a cycle is judged
_CRAWL = 100  # steps after which progress along a line counts as too slow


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
        kinked = isinstance(loss, Kinked)
        if kinked and (len(self.path) > self.next_finish or size <= 1e-4 * state.unit):
            return box_finish(state)
        if not kinked and size <= state.tolerance:
            return state.stepped()
        if len(self.path) > self.next_finish:
            if not state.rule.moves and loss.box(state.delta):
                return box_finish(state)
            if state.rule.moves and loss.convex and len(self.path) > 3 * _CRAWL:
                return _scale_finish(state)
            if size <= 1e-3 * state.unit or len(self.path) > _CRAWL:
                if finished := newton_finish(state):
                    return finished
                self.next_finish = len(self.path) + 3 + len(self.path) // 8
        if leap := self._leaped(state, step, size):
            return leap
        if state.rule.moves:
            self._watch_for_cycles(state)
            if self.damping < 1:
                return state.moved(state.theta + self.damping * step, "damped")
            return state.stepped()
        after = state.stepped()
        for halvings in range(1, 6 if kinked else 50):
            if after.improves_on(state):
                return after
            after = state.moved(state.theta + step / 2**halvings, "damped")
        return box_finish(state) if kinked else after

    def _watch_for_cycles(self, state: State) -> None:
        """Halve the steps when they stay large and lead nowhere."""
        if len(self.path) % _WINDOW or len(self.path) < 2 * _WINDOW:
            return
        before, recent = (
            sum(size for *_, size in part)
            for part in (self.path[-2 * _WINDOW : -_WINDOW], self.path[-_WINDOW:])
        )
        travelled = state.problem.size(state.theta - self.path[-_WINDOW - 1][0])
        if recent > 0.5 * before and travelled < 0.4 * recent * self.damping:
            self.damping = max(self.damping / 2, 1 / 64)

    def _leaped(self, state: State, step: Floats, size: float) -> State | None:
        """Every fourth step of a crawl along one line, go several steps' worth at once."""
        if len(self.path) < _CRAWL or len(self.path) % 4:
            return None
        _, previous, previous_size = self.path[-2]
        if state.problem.inner(step, previous) < 0.99 * size * previous_size or size < 0.9 * previous_size:
            self.leap = max(2.0, self.leap / 4)
            return None
        self.leap = min(2 * self.leap, 0.25 * state.unit / size)
        if self.leap <= 1:
            self.leap = 2.0
            return None
        leap = state.moved(state.theta + self.leap * step, "accelerated")
        return leap if state.rule.moves or leap.improves_on(state) else None


class Accelerated:
    """Newton steps on a Hessian that is kept while it serves, mixed by Anderson's method.

    A step that would raise the objective gives way to a textbook step, and a run of them to that road.
    """

    def __init__(self) -> None:
        self.curvature: Curvature | None = None
        self.anderson: Anderson | None = None
        self.size = np.inf
        self.credit, self.narrowings = 40, 2
        self.fallback = Textbook(patience=0)

    def __call__(self, state: State) -> State:
        problem = state.problem
        if isinstance(problem.loss, Kinked):
            return box_finish(state)
        self.credit -= 1
        if self.credit < 0:
            return self.fallback(state)
        if self.curvature is None or self.anderson is None:
            self.curvature, self.anderson = self._hessian(state), problem.anderson()
        target = self.curvature.minimise(state.theta, state.psi, state.gradient)
        size = problem.size(target - state.theta)
        if size <= state.tolerance:
            return state.moved(target, "accelerated")
        theta = self._narrowed(state, size)
        after = state.moved(self.anderson(state.theta, target) if theta is None else theta, "accelerated")
        trusted = state.rule.moves and size < min(self.size, 0.1 * state.unit)
        stale = size > 0.3 * self.size or (size > 0.01 * state.unit and problem.A.size < 100_000)
        if stale and not isinstance(problem.loss, L2):
            self.curvature = None
        self.size = size
        if trusted or after.improves_on(state):
            return after
        self.curvature, self.credit = None, self.credit - 6
        return Textbook(patience=1)(state)

    def _narrowed(self, state: State, size: float) -> Floats | None:
        """Once a first step has come near, the rest of the way on the few rows that matter."""
        near = self.size < np.inf and 1e3 * state.tolerance < size < 0.02 * state.unit
        if not (near and self.narrowings and self.anderson and pays(state.problem)):
            return None
        self.narrowings -= 1
        self.size = max(self.size, 10 * size)  # the old Hessian is still good enough to check the result
        self.anderson.forget()
        return narrowed(state)

    def _hessian(self, state: State) -> Curvature:
        problem = state.problem
        if isinstance(problem.loss, L2):
            return problem.curvature(1.0)
        first = self.size == np.inf and isinstance(problem.loss, Huber) and len(state.r) > 2000
        if first and (guess := guessed_curvature(state)):
            return guess
        # A trace of the textbook weights keeps the Hessian regular when few rows are inside δ.
        return problem.curvature(np.maximum(state.psi_prime, 1e-5 * state.weights))


def _scale_finish(state: State) -> State:
    """For a convex loss: follow the drift of δ, then bisect to the δ whose optimum gives that δ back."""
    problem, rule, here = state.problem, state.rule, state
    low, high, delta = 0.0, np.inf, state.delta
    for _ in range(600):
        fixed = last(iterate(State(problem, replace(rule, delta=delta), here.theta), Accelerated()))
        here = state.moved(fixed.theta, "exact finish")
        if here.scale <= 4 * problem.design.rounding(here.theta):
            return here  # the loop deals with a collapse
        low, high = (delta, high) if here.delta > delta else (low, delta)
        if abs(here.delta - delta) <= 1e-11 * delta or high - low <= 1e-14 * delta:
            here.status = fixed.status
            return here
        delta = delta / 1.5 if not low else delta * 1.5 if high == np.inf else (low + high) / 2
    here.status = "not_converged"
    return here
