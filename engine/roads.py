"""The update rules of the IRLS loop: the textbook road, and a faster one to the same place."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.finishes import box_finish, newton_finish
from engine.irls import iterate, last
from engine.losses import Kinked
from engine.problem import State
from engine.solvers.squares import Curvature

_WINDOW = 10  # steps over which a cycle is judged
_CRAWL = 100  # steps after which progress along a line counts as too slow


class Textbook:
    """Weighted least squares at every step, until that cycles or crawls or has all but arrived."""

    def __init__(self, patience: int) -> None:
        """No finish is tried in the first `patience` steps."""
        self.next_finish = patience
        self.damping = 1.0
        self.stride = 2.0
        self.path: list[tuple[Floats, Floats, float]] = []  # θ, its textbook step, and that step's size

    def __call__(self, state: State) -> State:
        problem, loss = state.problem, state.problem.loss
        step = state.textbook - state.theta
        size = problem.size(step)
        self.path.append((state.theta, step, size))
        kinked = isinstance(loss, Kinked)
        if kinked and (len(self.path) > self.next_finish or size <= 1e-4 * state.unit):
            return box_finish(state)
        if not kinked and state.negligible(size):
            return state.moved(state.textbook)
        if len(self.path) > self.next_finish:
            if not state.rule.moves and loss.box(state.delta):
                return box_finish(state)
            if state.rule.moves and loss.convex and len(self.path) > 3 * _CRAWL:
                return _scale_finish(state)
            if size <= 1e-3 * state.unit or len(self.path) > _CRAWL:
                if finished := newton_finish(state):
                    return finished
                self.next_finish = len(self.path) + 3 + len(self.path) // 8
        if leap := self._leap(state, step, size):
            return leap
        if state.rule.moves:
            self._watch_for_cycles(state)
            if self.damping < 1:
                return state.moved(state.theta + self.damping * step, "damped")
            return state.moved(state.textbook)
        after = state.moved(state.textbook)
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

    def _leap(self, state: State, step: Floats, size: float) -> State | None:
        """Every fourth step of a crawl along one line, go several steps' worth at once."""
        if len(self.path) < _CRAWL or len(self.path) % 4:
            return None
        _, previous, previous_size = self.path[-2]
        if state.problem.inner(step, previous) < 0.99 * size * previous_size or size < 0.9 * previous_size:
            self.stride = max(2.0, self.stride / 4)
            return None
        self.stride = min(2 * self.stride, 0.25 * state.unit / size)
        if self.stride <= 1:
            self.stride = 2.0
            return None
        leap = state.moved(state.theta + self.stride * step, "accelerated")
        return leap if state.rule.moves or leap.improves_on(state) else None


class Accelerated:
    """Newton steps on a Hessian that is kept while it serves, mixed by Anderson's method.

    A step that would raise the objective gives way to a textbook step, and a run of them to that road.
    """

    def __init__(self) -> None:
        self.curvature: Curvature | None = None
        self.history: list[tuple[Floats, Floats]] = []  # where each Newton step led, and the step
        self.size = np.inf
        self.credit = 40
        self.fallback = Textbook(patience=0)

    def __call__(self, state: State) -> State:
        problem = state.problem
        if isinstance(problem.loss, Kinked):
            return box_finish(state)
        self.credit -= 1
        if self.credit < 0:
            return self.fallback(state)
        if self.curvature is None:
            self.curvature, self.history = self._hessian(state), []
        target = self.curvature.minimise(state.theta, state.pull, state.force)
        size = problem.size(target - state.theta)
        if state.negligible(size):
            return state.moved(target, "accelerated")
        after = state.moved(self._mixed(state, target), "accelerated")
        trusted = state.rule.moves and size < min(self.size, 0.1 * state.unit)
        if size > 0.3 * self.size or (size > 0.01 * state.unit and problem.A.size < 100_000):
            self.curvature = None
        self.size = size
        if trusted or after.improves_on(state):
            return after
        self.curvature, self.credit = None, self.credit - 6
        return Textbook(patience=1)(state)

    def _hessian(self, state: State) -> Curvature:
        problem = state.problem
        if (
            self.size == np.inf
            and problem.loss.convex
            and not problem.loss.classifies
            and len(state.r) > 2000
        ):
            # Where residuals do not depend on x, the Hessian is the Gram matrix times the mean of ψ′.
            share = float(problem.loss.stiffness(state.r[:: len(state.r) // 20_000 + 1], state.delta).mean())
            if share > 0.2:
                return problem.curvature(share)
        # A trace of the textbook weights keeps the Hessian regular when few rows are inside δ.
        return problem.curvature(np.maximum(state.stiffness, 1e-5 * state.weights))

    def _mixed(self, state: State, target: Floats) -> Floats:
        """The mixture of recent targets whose steps most nearly cancel."""
        if self.history and state.problem.penalty and ((self.history[-1][0] == 0) != (target == 0)).any():
            self.history = []  # mixing across a change of support would blur the zeros
        self.history = [*self.history[-4:], (target, (target - state.theta) * state.problem.noise)]
        if len(self.history) == 1:
            return target
        targets, steps = (np.array(part) for part in zip(*self.history, strict=True))
        shares = np.linalg.lstsq((steps[-1] - steps[:-1]).T, steps[-1], rcond=1e-8)[0]
        mixed: Floats = target - shares @ (target - targets[:-1])
        return mixed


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
