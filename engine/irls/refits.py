"""Many problems under one set of options: as stacks where they can be, and otherwise one by one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.irls import strategy
from engine.irls.loop import iterate, last
from engine.irls.methods import method_of
from engine.irls.problem import Problem, State
from engine.irls.scale import ScaleRule
from engine.irls.stack import Run, Stack
from engine.spec import Spec

#: Fewer problems than this are quicker one by one. A stack of more numbers than this leaves the cache.
FEWEST, _MOST_CELLS = 6, 200_000
#: A neighbouring fit has the outliers in hand, so from there a finish is tried as soon as one is near.
_NEAR_START = 0


def can_stack(spec: Spec, rows: int) -> bool:
    loss = spec.make_loss()
    return spec.linear and not (spec.lam or loss.kinked or loss.classifies) and rows <= strategy.SMALL


def starts_from_least_squares(spec: Spec) -> bool:
    return not (spec.make_loss().holds_scale or strategy.starts_robustly(spec))


def batches(count: int, cells_each: int) -> list[slice]:
    size = max(FEWEST, _MOST_CELLS // cells_each)
    return [slice(start, start + size) for start in range(0, count, size)]


def answers(problems: Sequence[Problem], spec: Spec) -> list[State | InputError]:
    """What `strategy.answer` gives for each problem, or its refusal."""
    found = stacked(problems, spec) if starts_from_least_squares(spec) else {}
    return [found.get(i) or _alone(problem, spec) for i, problem in enumerate(problems)]


def _alone(problem: Problem, spec: Spec) -> State | InputError:
    try:
        return strategy.answer(problem, spec)
    except InputError as error:
        return error


def continued(start: State) -> State:
    """The end of the run from a neighbouring fit's state, under that state's scale rule."""
    method = method_of(start.problem)
    small = len(start.r) <= strategy.SMALL and not start.problem.loss.kinked
    return last(iterate(start, method.textbook(_NEAR_START) if small else method.accelerated()))


def stacked(jobs: Sequence[Problem | State], spec: Spec) -> dict[int, State]:
    """The answers that stacks of equal shapes reach, by their places in `jobs`.

    These are all problems, which start from least squares, or all states, which are `continued`.
    """
    problems = [job.problem if isinstance(job, State) else job for job in jobs]
    starts = [job for job in jobs if isinstance(job, State)]
    shapes: dict[tuple[int, int], list[int]] = defaultdict(list)
    for i, problem in enumerate(problems):
        if not (starts and starts[i].rule.floor):
            shapes[len(problem.y), problem.model.size].append(i)
    found = {}
    for (n, k), places in shapes.items():
        if len(problems) < FEWEST or len(places) < 2 or n <= k or not can_stack(spec, n):
            continue
        for batch in batches(len(places), n * k):
            some = [problems[i] for i in places[batch]]
            rules = [
                starts[i].rule if starts else strategy.scale_rule(problems[i], spec) for i in places[batch]
            ]
            columns, y = np.array([each.A.T for each in some]), np.array([each.y for each in some])
            delta = None if rules[0].moves else np.array([rule.delta for rule in rules])
            stack = Stack(columns, y, some[0].loss, delta)
            theta = np.array([starts[i].theta for i in places[batch]]) if starts else stack.least_squares()
            rounding = np.array([each.rounding(row) for each, row in zip(some, theta, strict=True)])
            run = Run(stack, theta, rounding, _NEAR_START if starts else strategy.TEXTBOOK_STEPS)
            for j in np.flatnonzero(run.solved).tolist():
                found[places[batch][j]] = end_state(some[j], rules[j], *ending(run, j))
    return found


def ending(run: Run, j: int) -> tuple[Floats, str, int, float]:
    """One problem's θ, kind of last step, number of steps and last change."""
    kind = "exact finish" if run.finished[j] else "textbook"
    return run.theta[j].copy(), kind, int(run.iteration[j]), float(run.change[j])


def end_state(
    problem: Problem, rule: ScaleRule, theta: Floats, kind: str, iteration: int, change: float
) -> State:
    state = State(problem, rule, theta, kind)
    state.iteration, state.change, state.status = iteration, change, "converged"
    return state


def refit_targets(state: State, spec: Spec, targets: Floats) -> Floats:
    """θ for each row of `targets` in place of the problem's y, from this answer and under its scale rule.

    A row is NaN where its fit does not converge.
    """
    problem, (count, n) = state.problem, targets.shape
    thetas = np.full((count, len(state.theta)), np.nan)
    if can_stack(spec, n) and not state.rule.floor:
        for batch in batches(count, 2 * n):
            m = len(targets[batch])
            delta = None if state.rule.moves else np.full(m, state.rule.delta)
            stack = Stack(np.ascontiguousarray(problem.A.T)[None], targets[batch], problem.loss, delta)
            rounding = np.full(m, problem.rounding(state.theta))
            run = Run(stack, np.tile(state.theta, (m, 1)), rounding, _NEAR_START)
            thetas[batch][run.solved] = run.theta[run.solved]
    for i in np.flatnonzero(np.isnan(thetas[:, 0])):
        start = State(replace(problem, y=targets[i]), state.rule, state.theta, "start")
        try:
            end = last(iterate(start, method_of(problem).accelerated()))
        except InputError:
            continue
        if end.status != "not_converged":
            thetas[i] = end.theta
    return thetas
