"""The update rule for a curve: one weighted Gauss–Newton solve, damped where the tangent misleads."""

from collections.abc import Callable
from functools import partial
from math import sqrt

import numpy as np

from engine.arrays import Floats
from engine.irls.curve_steps import curve_of, tangent_step
from engine.irls.polish import newton_finish
from engine.irls.problem import State
from engine.irls.scale import mad
from engine.irls.updates import scale_finish
from engine.solvers.squares import inverse

#: A step is taken if it gains this share of what the tangent promised. With less, it may have overshot onto
#: a plateau, from which there is no slope to return by. One that keeps most of it earns less damping.
KEPT_PROMISE, _WELL_KEPT = 0.2, 0.75
#: Shares of the objective. A smaller change is rounding; a smaller gain, at every damping, is none.
_ROUNDING, _NO_GAIN = 1e-13, 1e-11
#: Steps whose gain is lost in rounding, after which there is nothing more to find.
_IDLE_STEPS = 30
#: The damping, relative to each parameter's own curvature: its first value and its limits.
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-18, 1e12
#: Steps below this share of a typical residual have settled which fixed point is near, or which rows are
#: on a kink.
_NEAR = 1e-3
#: Steps under a moving δ after which it is taken to be cycling or crawling.
_MOVING_STEPS = 80
#: A run crawls along a level valley if this many damped steps gain under a hundred-thousandth of the
#: objective, far less than noise could tell, and yet gain a good part of what as many before them did.
_CRAWL_STEPS, _SLIGHT_GAIN, _NOT_SHRINKING = 8, 1e-5, 0.4
#: A step gains twice its promise where the objective is straight along it, as between two readings that are
#: beyond δ on opposite sides. After so many steps, one that nearly does is lengthened.
_STRAIGHT, _SLOW_STEPS, _MOST_DOUBLINGS = 1.9, 30, 20
#: A parameter whose curvature has fallen to this share of its greatest is on a plateau.
FADED = 1e-12
#: After this many damped steps, a search is likely to be the shorter way. If it finds nothing better, and
#: as many again have passed, a thousandth of the objective counts as slight. At the last number, it gives up.
_LONG_WAY, _SLIGHT_GAIN_LATE, _MOST_DAMPED = 60, 1e-3, 500
#: Steps taken at once end after this many, or where their square is this share of the tolerance's.
_STEPS_AT_ONCE, _WELL_WITHIN = 20, 0.1


class GaussNewton:
    """The run ends where the undamped step is negligible, or where no damping lowers the objective.

    The second is how it ends on a plateau, or on the way to a limit that no finite θ reaches.
    """

    def __init__(
        self,
        patience: int,
        rival: Callable[[State, bool], State | None] | None = None,
        is_answer: bool = False,
    ) -> None:
        """No finish is tried in the first `patience` steps.

        `rival` is asked, once, for a better place to go on from, and told whether the run's end is in doubt.
        A run that `is_answer`, rather than another's start, is refused if floating point cannot hold its end.
        """
        self.patience, self.rival, self.is_answer = patience, rival, is_answer
        self._begin()

    def _begin(self) -> None:
        self.steps = self.idle = 0
        self.next_finish = self.patience
        self.damping = _FIRST_DAMPING
        #: Each damped step's gain, as a share of the objective.
        self.gains: list[float] = []
        #: The greatest curvature that each parameter has had, so that one which fades does not run off.
        self.curvatures: Floats | float = 0.0

    @np.errstate(all="ignore")
    def __call__(self, state: State) -> State:
        self.steps += 1
        self.curvatures = np.maximum(self.curvatures, state.tangent.matrix_model.column_squares)
        after = self._next(state)
        if self.rival and (after.status or len(self.gains) > _LONG_WAY):
            in_doubt = not after.status or self._is_doubtful(state, after)
            rival, self.rival = self.rival(after, in_doubt), None
            if rival is not None:
                self._begin()
                after = rival
        if after.status and self.is_answer and not _is_start(state):
            curve_of(state.problem).refuse_overflow(after.theta)
        if after.change is None:
            change = after.r - state.r
            after.change = sqrt(change.dot(change) / len(change))
        return after

    def _is_doubtful(self, state: State, after: State) -> bool:
        """Whether a parameter has lost its hold on the curve, or our own start may be in the wrong valley."""
        formula, loss, gram = curve_of(state.problem).formula, state.problem.loss, state.tangent.gram
        assert gram is not None
        if after.kind == "damped" or (gram.diagonal() <= FADED * self.curvatures).any():
            return True
        # The least-squares curve, where a robust convex loss starts, may have been drawn off by outliers.
        drawn_off = loss.convex and loss.family != "l2" and formula.has_rivals
        # A robust start may have given up good rows.
        gave_up = not loss.convex and not _is_start(state) and np.count_nonzero(state.weights == 0) > 1
        if not formula.guess and (self.gains or drawn_off or gave_up):
            return True
        return inverse(gram, 1 / FADED) is None

    def _next(self, state: State) -> State:
        formula, kinked = curve_of(state.problem).formula, state.problem.loss.kinked
        if self.steps == self.patience + 1 and (ahead := _undamped_steps(state)):
            return ahead
        if kinked and state.stride <= _NEAR * state.unit:
            self.next_finish = 0
        # With no weights, a step is a linear programme's: the kinked loss's own optimum on the tangent.
        exact = kinked and self.steps > self.next_finish
        weights = None if exact else state.weights
        if exact or (formula.bounds and not formula.holds(state.textbook)):
            step = tangent_step(state, weights)
            size = state.tangent.size(step)
        else:
            step, size = state.step, state.stride
            if not kinked and size > state.tolerance and (finished := self._finished(state)):
                return finished
        after = _moved(state, step, "accelerated" if exact else "textbook")
        promised, gain, noise = _promised(state, step, weights), _gain(state, after), _noise(state)
        if size <= state.tolerance and exact == kinked:
            if not gain >= -noise:
                after = state.moved(state.theta, after.kind)
            after.status, after.change = "converged", size
            return after
        if self.steps % _MOVING_STEPS == 0 and state.rule.moves:
            if _is_start(state):
                after = state.moved(state.theta, "damped")
                after.status = "converged"  # near enough for a start
                return after
            if 2 * len(self.gains) < self.steps:  # whole steps, so it is δ that keeps it from ending
                return scale_finish(state, partial(GaussNewton, 0))
        if promised <= noise and gain >= -noise:
            self.idle += 1
            if self.idle > _IDLE_STEPS or exact:
                after.status = "converged"
            return after
        if promised > 0 and gain >= KEPT_PROMISE * promised:
            self.damping = max(self.damping / 10, _LEAST_DAMPING)
            straight = not kinked and self.steps > _SLOW_STEPS and gain > _STRAIGHT * promised
            return _leaped(state, step, after) if straight and state.problem.loss.convex else after
        after, stalled = self._damped(state, weights)
        self.gains.append(_gain(state, after) / state.objective)
        if stalled or self._crawls():
            if exact == kinked:
                after.status = "converged"
            self.next_finish = 0
        elif len(self.gains) >= _MOST_DAMPED:
            after.status = "not_converged"
        return after

    def _finished(self, state: State) -> State | None:
        if self.steps <= self.next_finish or state.stride > _NEAR * state.unit:
            return None
        self.next_finish = self.steps + 3 + self.steps // 8
        finished = newton_finish(state, _bend(state))
        return finished if finished and curve_of(state.problem).formula.holds(finished.theta) else None

    def _crawls(self) -> bool:
        """Whether gains are slight and yet do not shrink, as they would near an optimum."""
        if len(self.gains) < 2 * _CRAWL_STEPS:
            return False
        earlier, later = sum(self.gains[-2 * _CRAWL_STEPS : -_CRAWL_STEPS]), sum(self.gains[-_CRAWL_STEPS:])
        slight = _SLIGHT_GAIN if len(self.gains) <= 2 * _LONG_WAY else _SLIGHT_GAIN_LATE
        return _NOT_SHRINKING * earlier < later < slight

    def _damped(self, state: State, weights: Floats | None) -> tuple[State, bool]:
        """Levenberg and Marquardt's step for the non-linear parameters, with the linear ones solved anew.

        The flag says that no damping gained anything.
        """
        formula = curve_of(state.problem).formula
        linear = np.isin(np.arange(len(state.theta)), formula.linear)
        weight = 1 / state.unit if weights is None else float(np.median(weights)) or float(weights.mean())
        ridge = np.where(linear, 0, self.curvatures) * (weight / len(state.r))
        negligible = _NO_GAIN * state.objective + _noise(state)
        best, most = state.moved(state.theta, "damped"), 0.0
        damping, rising, growth = self.damping, True, 4.0
        while damping >= _LEAST_DAMPING:
            step = tangent_step(state, weights, damping * ridge)
            after = state.moved(formula.clipped(state.theta + step))
            if formula.linear and np.isfinite(after.r.dot(after.r)):
                after = _moved(after, tangent_step(after, weights, free=linear), "damped")
            else:
                after = _moved(state, step, "damped")
            promised, gain = _promised(state, step, weights), _gain(state, after)
            if gain > negligible and gain >= KEPT_PROMISE * promised:
                self.damping = max(damping / (10 if gain > _WELL_KEPT * promised else 2), _LEAST_DAMPING)
                return after, False
            if gain > most:
                best, most = after, gain
            if rising and (promised <= negligible or damping > _MOST_DAMPING):
                # More damping can gain nothing. Less might, if the search began with too much.
                damping, rising = self.damping, False
            damping *= growth if rising else 0.03
            growth *= 2
        return best, most <= negligible


def _is_start(state: State) -> bool:
    """Whether this is the run to the S-estimate, the only one whose δ follows a scale other than the MAD."""
    return state.rule.moves and state.rule.measure is not mad


def _moved(state: State, step: Floats, kind: str) -> State:
    formula = curve_of(state.problem).formula
    return state.moved(formula.conventional(formula.clipped(state.theta + step)), kind)


def _leaped(state: State, step: Floats, after: State) -> State:
    """The step, doubled for as long as that lowers the objective further."""
    for doublings in range(1, _MOST_DOUBLINGS):
        further = _moved(state, step * 2**doublings, "accelerated")
        if not _gain(state, further) > _gain(state, after):
            break
        after = further
    return after


def _undamped_steps(state: State) -> State | None:
    """For least squares: the state after as many whole steps as keep their promise, without those between."""
    problem, model, theta = state.problem, curve_of(state.problem), state.theta
    if problem.loss.family != "l2" or model.formula.bounds:
        return None
    r, slopes = state.r, state.jacobian.T
    squares, noise, settled = r.dot(r), len(r) * _noise(state), len(r) * state.tolerance**2
    for _ in range(_STEPS_AT_ONCE):
        gradient = slopes.dot(r)
        try:
            step = np.linalg.solve(slopes.dot(slopes.T), gradient)
        except np.linalg.LinAlgError:
            break
        promised = step.dot(gradient)
        if not promised > _WELL_WITHIN * settled:
            break
        fitted, slopes = model.linearised(theta + step)
        r = problem.y - fitted
        before, squares = squares, r.dot(r)
        if not before - squares >= KEPT_PROMISE * promised - noise:
            break
        theta = theta + step
    if theta is state.theta:
        return None
    return state.moved(model.formula.conventional(model.formula.clipped(theta)), "accelerated")


def _gain(state: State, after: State) -> float:
    """The fall in the objective, at the δ of the state that the step began from. NaN where not finite."""
    if not np.isfinite(after.r.dot(after.r)):
        return np.nan
    return state.objective - state.problem.risk(after.r, state.delta)


def _promised(state: State, step: Floats, weights: Floats | None) -> float:
    """The fall that the step was solved for."""
    change = state.jacobian.dot(step)
    if weights is None or state.problem.loss.kinked:
        return state.objective - state.problem.risk(state.r - change, state.delta)
    return float((weights * change).dot(2 * state.r - change)) / len(change)


def _noise(state: State) -> float:
    """The rounding error of the objective."""
    of_terms = float(state.tangent.rounding_errors.dot(abs(state.theta)))
    rounding = state.problem.rounding(state.theta) + of_terms
    return _ROUNDING * state.objective + rounding * float(np.sqrt(state.psi.dot(state.psi))) / len(state.r)


def _bend(state: State) -> Floats:
    """Σ ψ·∇²f, the part of the Hessian that Gauss–Newton leaves out, from differences of the Jacobian."""
    theta, model = state.theta, state.problem.model
    nudges = 1e-4 * state.unit / np.sqrt(state.tangent.matrix_model.column_squares) + 1e-9 * abs(theta)
    moved = [state.psi.dot(model.jacobian(theta + nudge)) for nudge in np.diag(nudges)]
    bend = (np.array(moved) - state.gradient) / nudges[:, None]
    symmetric: Floats = (bend + bend.T) / 2
    return symmetric
