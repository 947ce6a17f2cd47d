"""From a design and settled options to a run of the loop: which start, which scale rule, which update."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, thinned
from engine.errors import InputError
from engine.irls.loop import iterate, last
from engine.irls.methods import method_of
from engine.irls.problem import Problem, State
from engine.irls.scale import ScaleRule
from engine.irls.screening import pays
from engine.irls.starts import s_estimate, s_rule
from engine.irls.updates import Accelerated
from engine.losses import LOSSES, MM, Logistic
from engine.models.design import Design
from engine.penalties import Penalty
from engine.spec import Spec

#: Up to this many rows, `fit` takes textbook steps wherever the way taken can decide the answer.
SMALL = 2000
#: Textbook steps before an exact finish is tried. Where there may be several fixed points `fit` takes them
#: too, so they are only as many as settle which. Otherwise they are there to be watched.
TEXTBOOK_STEPS, _KINKED_STEPS, _CONVEX_STEPS = 12, 30, 60
#: So many rows for each column put a start within about 3% of a typical residual, which is near enough.
_ROUGH_ROWS = 1000


def pose(design: Design, spec: Spec) -> Problem:
    assert spec.lam != "cv"
    penalty = Penalty.of(spec.lam, spec.alpha, design.linear_model.spread) if spec.lam else None
    return Problem.of(design, spec.make_loss(), penalty)


def textbook_run(problem: Problem, spec: Spec) -> Iterator[State]:
    if problem.loss.classifies:
        _refuse_separable(problem)
    patience = _CONVEX_STEPS if _one_optimum(problem, spec) else TEXTBOOK_STEPS
    if problem.loss.kinked and problem.model.linear:
        patience = _KINKED_STEPS
    return _checked(iterate(_start(problem, spec), method_of(problem).textbook(patience)))


def accelerated_run(problem: Problem, spec: Spec, warm: Floats | None = None) -> Iterator[State]:
    """`warm` is a start from a neighbouring problem, used where the start cannot change the answer."""
    if problem.loss.classifies and problem.loss.kinked:
        _refuse_separable(problem)
    update = method_of(problem).accelerated()
    start_matters = not problem.loss.convex or (spec.start == "robust" and not _one_optimum(problem, spec))
    if start_matters or (warm is None and not problem.model.linear):
        return _checked(iterate(_start(problem, spec), update))
    rule = scale_rule(problem, spec)
    start = _rough(problem, rule) if warm is None else State(problem, rule, warm, "start")
    return iterate(start, update)


def answer(problem: Problem, spec: Spec, warm: Floats | None = None) -> State:
    """The last state of the run that `fit` takes."""
    if len(problem.y) > SMALL or _one_optimum(problem, spec) or problem.loss.family == "l2":
        return last(accelerated_run(problem, spec, warm))
    return last(textbook_run(problem, spec))


def null_fit(problem: Problem, spec: Spec) -> State:
    """The state with every penalised term at zero, where a path over λ begins."""
    free = problem.design.linear_model.spread == 0
    state = State(problem, scale_rule(problem, spec), np.zeros(len(free)))
    if not free.any():
        return state
    model = problem.matrix_model.only(free)
    inner = replace(problem, model=model, penalty=None)
    start = inner.least_squares(problem.row_weights) if problem.loss.convex else state.theta[free]
    held = replace(state.rule, delta=max(state.delta, 1e-3 * problem.observations.y_step, 1e-100))
    end = last(iterate(State(inner, held, start), Accelerated()))
    return State(problem, held, model.widened(end.theta))


def _one_optimum(problem: Problem, spec: Spec) -> bool:
    moving_delta = spec.uses("delta") and spec.delta == "auto"
    return problem.model.linear and problem.loss.convex and not moving_delta


def scale_rule(problem: Problem, spec: Spec) -> ScaleRule:
    loss = problem.loss
    if loss.family == "l2":
        return ScaleRule(partial(_deviation, k=1 if problem.penalty else problem.model.size), delta=np.inf)
    if loss.tuning is None:
        return ScaleRule(delta=np.inf)
    return ScaleRule(tuning=loss.tuning, delta=None if isinstance(spec.delta, str) else spec.delta)


def _deviation(r: Floats, k: int) -> float:
    return float(np.sqrt(r @ r / max(1, len(r) - k)))


def starts_robustly(spec: Spec) -> bool:
    return spec.start == "robust" if spec.start else not LOSSES[spec.loss].convex


def weighted_start(problem: Problem, spec: Spec, weights: Floats, rule: ScaleRule | None) -> State | None:
    """A start from a neighbouring fit's weights in place of a search, under that fit's rule if it has one.

    None where a scale is to be held, and these weights leave none.
    """
    theta = problem.least_squares(weights)
    if rule is None and problem.loss.holds_scale:
        s = State(problem, s_rule(problem, theta), theta)
        if not s.scale:
            return None
        rule = _holding(s)
    return State(problem, rule or scale_rule(problem, spec), theta, "start")


def _start(problem: Problem, spec: Spec) -> State:
    loss, rule, method = problem.loss, scale_rule(problem, spec), method_of(problem)
    robust = starts_robustly(spec)
    if not robust and not loss.holds_scale:
        first = method.guess if loss.family == "l2" else method.least_squares
        return State(problem, rule, first(problem), "start")
    s = _remembered(problem, ("s", spec.lam, spec.alpha), partial(s_estimate, problem, method))
    if s.status == "exact_fit":
        # With no scale to hold, the moving rule finds the same collapse and ends the run there.
        return State(problem, s.rule if loss.holds_scale else rule, s.theta, "start")
    if loss.holds_scale and (problem.penalty is None or _keeps_half(problem, s)):
        held, theta = _holding(s), s.theta
    else:
        key = ("mm", spec.lam, spec.alpha)
        mm = _remembered(problem, key, partial(_mm_estimate, replace(problem, loss=MM()), s))
        held, theta = mm.rule, s.theta if loss.holds_scale else mm.theta
    if loss.holds_scale:
        return State(problem, held, theta if robust else method.least_squares(problem), "start")
    return State(problem, replace(rule, floor=s.rule.floor if rule.moves else 0), theta, "start")


def _remembered(problem: Problem, key: tuple[object, ...], find: Callable[[], State]) -> State:
    """The robust starts depend on neither the loss nor δ, so a change of those finds them ready."""

    def without_rows() -> tuple[ScaleRule, Floats, float, str | None]:
        found = find()
        return found.rule, found.theta, found.scale, found.status

    rule, theta, scale, status = problem.design.remembered(key, without_rows)
    state = State(problem, rule, theta)
    state.scale, state.status = scale, status
    return state


def _keeps_half(problem: Problem, s: State) -> bool:
    """Whether rejecting half the rows would cost more than the objective at the start, which only falls."""
    start = State(problem, _holding(s), s.theta)
    return start.objective < problem.risk(np.array([0, start.delta]), start.delta)


def _mm_estimate(problem: Problem, s: State) -> State:
    """A penalised S-estimate can overfit to a scale so small that, at that scale, the penalty outweighs
    the data and the fit slides off every row. The scale is then doubled until half the rows stay."""
    method = method_of(problem)
    for doublings in range(200):
        update = method.textbook(3) if len(problem.y) <= SMALL else method.accelerated()
        mm = last(iterate(State(problem, _holding(s, 2**doublings), s.theta), update))
        if 2 * np.count_nonzero(mm.weights) >= len(problem.y):
            break
    return mm


def _holding(s: State, factor: float = 1) -> ScaleRule:
    scale = s.scale * factor
    return ScaleRule(partial(_held, scale=scale), delta=MM.tuning * scale, floor=s.rule.floor, raised=factor)


def _held(_: Floats, scale: float) -> float:
    return scale


def _rough(problem: Problem, rule: ScaleRule) -> State:
    """A cheap start for a convex loss: a few steps on a sixteenth of the rows, or fewer."""
    n, k = problem.A.shape
    if problem.loss.kinked or problem.loss.family == "l2":
        return State(problem, rule, np.zeros(k), "start")
    if n >= max(16_000, 320 * k):
        with suppress(InputError):  # a sample can be separable where the whole is not
            count = min(n // 16, _ROUGH_ROWS * k)
            error = np.sqrt(k / count)  # of the sample's own answer, so that smaller steps gain nothing
            for state in iterate(_rough(problem.take(thinned(n, count)), rule), Accelerated()):
                if state.change is not None and state.change < error * state.unit:
                    break
            likely = state.delta if pays(problem) or not rule.moves else None
            start = State(problem, rule, state.theta, "start", likely)
            # Newton's method cannot bring back a far-out row that the sample left on the wrong side.
            if not problem.loss.classifies or start.objective < problem.loss.rho(np.ones(1), np.inf)[0]:
                return start
    return State(problem, rule, problem.least_squares(problem.row_weights), "start")


def _refuse_separable(problem: Problem) -> None:
    """The logistic run raises if the classes are separable; do it before any step is shown."""
    if problem.penalty is None:
        last(accelerated_run(replace(problem, loss=Logistic()), Spec(loss=Logistic.name)))


def _checked(run: Iterator[State]) -> Iterator[State]:
    """Refuse a δ so small that too few rows keep any weight to determine the fit."""
    for state in run:
        if state.status == "converged" and not state.problem.loss.convex and not state.rule.moves:
            needed = 1 if state.problem.penalty else state.problem.model.size
            if (left := np.count_nonzero(state.weights)) < needed:
                raise InputError(
                    f"delta {state.delta:g} is so small that {left} rows keep any weight: raise it",
                    "small_delta",
                    remedy={"delta": "auto"},
                )
        yield state
