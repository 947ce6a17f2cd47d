"""The high-breakdown start: the S-estimate, whose residuals have the smallest M-scale."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.irls.fast_s import SEED, search
from engine.irls.loop import iterate, last
from engine.irls.methods import Method
from engine.irls.problem import Problem, State
from engine.irls.rare_levels import regained
from engine.irls.scale import S_TUNING, ScaleRule, m_scale
from engine.losses import Tukey
from engine.progress import report_progress
from engine.solvers.anderson import Anderson
from engine.solvers.distances import medians, remoteness
from engine.solvers.squares import inverse

#: Above this many rows, the descent to the S-estimate stops after a step of this share of the scale.
_ROUGH_ROWS, _NEAR = 2000, 1e-5
#: Keeps the weights finite where every row that has one lies on the fit.
_ALL_ON_FIT = 1e-40
#: A penalty below this share of s² moves the fit by less than a tenth of s.
_SLIGHT = 0.02
#: One round wins back nearly every lost level, and the next finds what that has uncovered.
_REGAINS = 4


class _ScaleSquared(Tukey):
    """Tukey's weights, scaled so that a penalised IRLS step descends s² plus the penalty."""

    def weight(self, r: Floats, delta: float | Floats) -> Floats:
        weights = super().weight(r, delta)
        weights *= len(r) / (weights.dot(self.reach(r, delta)) * S_TUNING**2 + _ALL_ON_FIT)
        return weights


def s_estimate(problem: Problem, method: Method) -> State:
    n, k = len(problem.y), problem.model.size
    if problem.penalty is not None:
        return _penalised(replace(problem, loss=_ScaleSquared()))
    problem = replace(problem, loss=Tukey())
    if n == k:
        start = State(problem, ScaleRule(), method.least_squares(problem), "start")
        return last(iterate(start, method.textbook(0)))

    def descended(theta: Floats) -> State:
        start = State(problem, s_rule(problem, theta), theta, "start")
        if n <= _ROUGH_ROWS:
            return last(iterate(start, method.accelerated()))
        if problem.model.has_levels and start.scale and (whole := regained(start)) is not None:
            start = start.moved(whole, "start")  # steps are slow while a level has no rows
        return _near_end(iterate(start, method.accelerated()))

    return _with_all_levels(min(map(descended, method.robust_candidates(problem)), key=_score), descended)


def _with_all_levels(end: State, descended: Callable[[Floats], State]) -> State:
    """The S-estimate after going on from every level that can be won back."""
    for _ in range(_REGAINS if end.problem.model.has_levels else 0):
        if not end.scale or (theta := regained(end)) is None:
            break
        if _score(better := descended(theta)) >= _score(end):
            break
        end = better
    return end


def s_rule(problem: Problem, theta: Floats) -> ScaleRule:
    """δ from the M-scale with a breakdown point of one half, for coefficients near θ."""
    total = max(1, len(problem.y) - problem.model.size) / 2
    return ScaleRule(partial(m_scale, total=total, rounding=16 * problem.rounding(theta)), S_TUNING)


def _near_end(run: Iterator[State]) -> State:
    """The scale is at its minimum, so its error is the square of θ's, and only the scale is kept."""
    for state in run:
        if state.kind == "accelerated" and state.change is not None and state.change < _NEAR * state.scale:
            break
    return state


def _is_searchable(problem: Problem) -> bool:
    """Whether the rows would determine an S-estimate without the penalty."""
    n, k = problem.A.shape
    return n > 2 * k and problem.gram is not None and inverse(problem.gram) is not None


def penalty_is_slight(state: State) -> bool:
    """Whether this penalty, and so any smaller one, is too small to change which rows a start trusts."""
    problem, penalty = state.problem, state.problem.penalty
    if penalty is None or not _is_searchable(problem):
        return False
    return max(map(penalty, search(replace(problem, penalty=None)))) < _SLIGHT * state.scale**2


def _penalised(problem: Problem) -> State:
    n, k = problem.A.shape
    rng = np.random.default_rng(SEED)
    # Where half the rows are fitted exactly and the rest rejected, Σχ is n/2 for a range of s: take its top.
    rule = ScaleRule(partial(m_scale, total=n / 2 - 1e-6), S_TUNING)
    candidates: list[Floats] = [np.zeros(k)]
    if searchable := _is_searchable(problem):
        candidates.append(search(replace(problem, penalty=None))[0])
    else:
        # The rows nearest the middle of x and y are a subset that leverage points stay out of.
        far = sum(remoteness(part, medians(part)) ** 2 for part in (problem.A, problem.y[:, None]))
        central = np.argsort(far)[: n // 2 + 1]
        candidates.append(problem.take(central).least_squares())
    for _ in range(4 if searchable else 20):
        subset = rng.choice(n, max(2, min(k + 1, n // 4)), replace=False)
        candidates.append(problem.take(subset).least_squares())

    states = [State(problem, rule, theta, "start") for theta in candidates]
    for _ in range(2):
        report_progress()
        states = [state.stepped() if state.scale else state for state in states]
    best, second = sorted(states, key=_score)[:2]

    def run(start: State) -> Iterator[State]:
        return iterate(start, partial(_descend, anderson=problem.anderson()))

    end = last(run(best))
    for state in run(second):
        if problem.size(state.theta - end.theta) <= 0.03 * end.scale:
            break  # it is heading for the same minimum
    else:
        end = min(end, state, key=_score)
    return _with_all_levels(end, lambda theta: last(run(State(problem, rule, theta, "start"))))


def _objective(state: State) -> float:
    """s² plus the penalty."""
    return state.scale**2 + (state.problem.penalty(state.theta) if state.problem.penalty else 0)


def _score(state: State) -> float:
    """The objective, in which a floored scale counts as the collapse that it hides."""
    return _objective(state) - (state.scale**2 if state.rule.floor else 0)


def _descend(state: State, anderson: Anderson) -> State:
    """Anderson mixing of textbook steps, kept only where it lowers the objective."""
    if state.stride <= 1e-8 * state.scale or state.iteration >= 150:
        end = state.stepped()
        end.status = "converged"  # near enough for a start
        return end
    mixed = state.moved(anderson(state.theta, state.textbook), "mixed")
    if _objective(mixed) <= _objective(state) * (1 + 1e-13):
        return mixed
    anderson.forget()
    return state.stepped()
