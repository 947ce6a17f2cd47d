"""The update rule for a curve: one weighted Gauss–Newton solve, damped where the tangent misleads."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.irls.curve_steps import curve_of, tangent_step
from engine.irls.polish import newton_finish
from engine.irls.problem import State
from engine.irls.updates import scale_finish

#: A step is taken if it gains this share of what the tangent promised. With less, it may have overshot onto
#: a plateau, from which there is no slope to return by.
_KEPT_PROMISE = 0.2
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


class GaussNewton:
    """The run ends where the undamped step is negligible, or where no damping at all lowers the objective.

    The second is how it ends on a plateau, or on the way to a limit that no finite θ reaches.
    """

    def __init__(self, patience: int, rival: Callable[[State], State | None] | None = None) -> None:
        """No finish is tried in the first `patience` steps. `rival` may offer a better place to go on from,
        once, if the run would end where some parameter has no hold on the curve."""
        self.patience = self.next_finish = patience
        self.rival = rival
        self.steps = self.idle = 0
        self.damping = _FIRST_DAMPING
        #: The greatest curvature that each parameter has had, so that one which fades does not run off.
        self.curvatures: Floats | float = 0.0

    @np.errstate(all="ignore")
    def __call__(self, state: State) -> State:
        self.steps += 1
        self.curvatures = np.maximum(self.curvatures, state.tangent.matrix_model.column_squares)
        after = self._next(state)
        if after.status and self.rival and self._is_degenerate(state, after):
            rival, self.rival = self.rival(after), None
            if rival is not None:
                self.steps, self.idle, self.curvatures, self.next_finish = 0, 0, 0.0, self.patience
                after = rival
        if after.change is None:
            after.change = float(np.sqrt(np.mean((after.r - state.r) ** 2)))
        return after

    def _is_degenerate(self, state: State, after: State) -> bool:
        faded = state.tangent.matrix_model.column_squares <= 1e-16 * self.curvatures
        return after.kind == "damped" or bool(faded.any())

    def _next(self, state: State) -> State:
        formula, kinked = curve_of(state.problem).formula, state.problem.loss.kinked
        if kinked and (self.steps > self.patience or state.stride <= _NEAR * state.unit):
            self.patience = 0
        # None stands for the kinked loss itself, whose optimum on the tangent is a linear programme's.
        weights = None if kinked and self.patience == 0 else state.weights
        if weights is None or (formula.bounds and (formula.clipped(state.textbook) != state.textbook).any()):
            step = tangent_step(state, weights)
            size = state.tangent.size(step)
        else:
            step, size = state.step, state.stride
            if not kinked and size > state.tolerance and (finished := self._finished(state)):
                return finished
        after = self._moved(state, step, "textbook" if weights is not None else "accelerated")
        if size <= state.tolerance and (weights is None or not kinked):
            if not _gain(state, after) >= -_noise(state):
                after = state.moved(state.theta, after.kind)
            after.status, after.change = "converged", size
            return after
        if state.rule.moves and self.steps > _MOVING_STEPS and self.steps % _MOVING_STEPS == 1:
            return scale_finish(state, lambda: GaussNewton(patience=0))
        promised, gain, noise = _promised(state, step, weights), _gain(state, after), _noise(state)
        if promised <= noise and gain >= -noise:
            self.idle += 1
            if self.idle > _IDLE_STEPS or weights is None:
                after.status = "converged"
            return after
        if promised > 0 and gain >= _KEPT_PROMISE * promised:
            self.damping = max(self.damping / 10, _LEAST_DAMPING)
            return after
        return self._damped(state, weights)

    def _moved(self, state: State, step: Floats, kind: str) -> State:
        formula = curve_of(state.problem).formula
        return state.moved(formula.conventional(formula.clipped(state.theta + step)), kind)

    def _finished(self, state: State) -> State | None:
        if self.steps <= self.next_finish or state.stride > _NEAR * state.unit:
            return None
        self.next_finish = self.steps + 3 + self.steps // 8
        finished = newton_finish(state, _bend(state))
        if (
            finished is None
            or (curve_of(state.problem).formula.clipped(finished.theta) != finished.theta).any()
        ):
            return None
        return finished

    def _damped(self, state: State, weights: Floats | None) -> State:
        """Levenberg and Marquardt's step for the non-linear parameters, with the linear ones solved anew."""
        formula = curve_of(state.problem).formula
        nonlinear = np.ones(len(state.theta), dtype=bool)
        nonlinear[formula.linear] = False
        weight = 1 / state.unit if weights is None else float(np.median(weights)) or float(weights.mean())
        ridge = nonlinear * self.curvatures * (weight / len(state.r))
        negligible = _NO_GAIN * state.objective + _noise(state)
        best, damping, rising, growth = state, self.damping, True, 4.0
        while damping >= _LEAST_DAMPING:
            step = tangent_step(state, weights, damping * ridge)
            after = state.moved(formula.clipped(state.theta + step))
            if formula.linear and np.isfinite(after.r).all():
                step_again = tangent_step(after, weights, free=~nonlinear)
                after = self._moved(after, step_again, "damped")
            else:
                after = self._moved(state, step, "damped")
            promised, gain = _promised(state, step, weights), _gain(state, after)
            if gain > negligible and gain >= _KEPT_PROMISE * promised:
                self.damping = max(damping / (10 if gain > 0.75 * promised else 2), _LEAST_DAMPING)
                return after
            if gain > _gain(state, best):
                best = after
            if rising and (promised <= negligible or damping > _MOST_DAMPING):
                # More damping can gain nothing. Less might, if the search began with too much.
                damping, rising = self.damping, False
            damping *= growth if rising else 0.03
            growth *= 2
        end = state.moved(best.theta, "damped")
        if _gain(state, best) <= negligible:
            if state.problem.loss.kinked and weights is not None:
                self.patience = 0
            else:
                end.status = "converged"
        return end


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
    rounding = state.problem.rounding(state.theta) + float(
        state.tangent.rounding_errors.dot(abs(state.theta))
    )
    return _ROUNDING * state.objective + rounding * float(np.sqrt(state.psi.dot(state.psi))) / len(state.r)


def _bend(state: State) -> Floats:
    """Σ ψ·∇²f, the part of the Hessian that Gauss–Newton leaves out, from differences of the Jacobian."""
    theta, model = state.theta, state.problem.model
    nudges = 1e-4 * state.unit / np.sqrt(state.tangent.matrix_model.column_squares) + 1e-9 * abs(theta)
    moved = [state.psi.dot(model.jacobian(theta + nudge)) for nudge in np.diag(nudges)]
    bend = (np.array(moved) - state.gradient) / nudges[:, None]
    symmetric: Floats = (bend + bend.T) / 2
    return symmetric
