"""Where a run for a curve begins: the guess, the least-squares curve, or the S-estimate's candidates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import LARGEST, Floats, Ints, thinned
from engine.errors import InputError
from engine.irls.curve_search import Sample, named_start, searched
from engine.irls.curve_steps import curve_of
from engine.irls.curve_update import GaussNewton
from engine.irls.loop import iterate, last
from engine.irls.problem import Problem, State
from engine.irls.scale import ScaleRule
from engine.losses import L2
from engine.spec import Spec

#: The search sees about this many rows, and the most extreme readings, which may be a narrow peak.
SEARCH_ROWS, _EXTREMES = 300, 3
#: A rival's objective must be lower by this share, or it is the same limit approached from elsewhere.
_RIVAL_GAIN = 1e-4
#: Steps with Huber's weights that free the least-squares curve from its outliers.
_HUBER_STEPS = 6
#: The groups whose own values of the shared parameters are tried as everyone's.
_DONORS = 3


def search_rows(problem: Problem) -> Ints | slice:
    rows = thinned(len(problem.y), max(SEARCH_ROWS, 10 * problem.model.size))
    if isinstance(rows, slice):
        return rows
    order = np.argpartition(problem.y, [_EXTREMES, -_EXTREMES])
    return np.union1d(rows, np.r_[order[:_EXTREMES], order[-_EXTREMES:]])


def sample_of(problem: Problem, weights: Floats | None = None) -> Sample:
    """The problem's rows, or enough of them, with any further `weights`."""
    model, rows = curve_of(problem), search_rows(problem)
    factor = 1.0 if model.factor is None else model.factor[rows]
    y = problem.y[rows] / factor
    if weights is not None:
        factor = factor * np.sqrt(weights[rows])
    return Sample(model.formula, [column[rows] for column in model.x], y, factor, model.formula.guess)


def guessed(problem: Problem) -> Floats:
    """The user's guesses, and for the other parameters, the best values that a search finds."""
    sample = sample_of(problem)
    formula = sample.formula
    if formula.is_guessed:
        thetas = formula.conventional(formula.theta_of(formula.guess))[None]
    else:
        thetas = (
            named_start(sample)[None] if formula.named and formula.starts is None else searched(sample, 4)
        )
    theta: Floats = _finite(problem, thetas)[0]
    return theta


def least_squares(problem: Problem) -> Floats:
    def find() -> Floats:
        rule = ScaleRule(delta=np.inf)
        start = State(replace(problem, loss=L2()), rule, guessed(problem), "start")
        return last(iterate(start, GaussNewton(0, rival))).theta

    return (
        problem.design.remembered("least squares", find)
        if problem.y is problem.observations.target
        else find()
    )


def robust_candidates(problem: Problem) -> Floats:
    """The few θ that are most likely to lead to the S-estimate, best first."""
    sample = replace(sample_of(problem), robust=True)
    thetas = _finite(problem, searched(sample, 6))
    with np.errstate(all="ignore"):
        residuals = sample.residuals(thetas)
        scores = sample.scores(residuals)
    kept = [0]
    for i in range(1, len(thetas)):
        # Those that are heading for the same minimum need only one finish.
        apart = np.abs(residuals[kept] - residuals[i]).max(axis=1).min() > 0.2 * scores[0]
        if apart and scores[i] <= 1.02 * scores[0]:
            kept.append(i)
    return thetas[kept[:3]]


def own_starts(problems: Sequence[Problem], spec: Spec) -> list[Floats]:
    """Starts for groups that have the parameters `spec.share` in common: arrays with a θ for each group.

    The common values are those of one group or another, or their medians. Each group's other parameters are
    then searched for with those fixed.
    """
    formula = curve_of(problems[0]).formula
    samples = [replace(sample_of(problem), robust=problem.loss.family != "l2") for problem in problems]
    alone = np.array([searched(sample)[0] for sample in samples])
    shared = np.isin(formula.free, spec.share)
    if not shared.any():
        return [alone]
    starts = []
    for common in [np.median(alone, axis=0), *alone[thinned(len(alone), _DONORS)]]:
        thetas = np.tile(common, (len(alone), 1))
        if not shared.all():
            values = formula.parameters(common)
            rest = formula.with_fixed({name: values[name].item() for name in spec.share})
            thetas[:, ~shared] = [searched(replace(sample, formula=rest))[0] for sample in samples]
        starts.append(thetas)
    return starts


def rival(state: State) -> State | None:
    """A better curve than this one at its δ, from searches that ignore the guesses, if there is one."""
    problem, loss = state.problem, state.problem.loss
    plain = replace(sample_of(problem), guess={})
    if loss.family == "l2":
        thetas = searched(plain)
    elif loss.convex:
        weights = state.unit / np.abs(state.r).clip(state.unit, None) if loss.kinked else state.weights
        reweighted = replace(sample_of(problem, weights), guess={})
        thetas = np.vstack([searched(reweighted), searched(replace(plain, robust=True))])
    else:
        # Its robust start can give up all the rows at one dose. The least-squares curve gives up none.
        thetas = searched(plain)
        for _ in range(_HUBER_STEPS):
            sizes = np.abs(plain.residuals(thetas[0])).clip(state.unit, None)
            thetas = replace(plain, factor=plain.factor * np.sqrt(state.unit / sizes)).refined(thetas, 1, 1)
    others = [state.moved(theta, "restart") for theta in thetas]
    risks = np.nan_to_num([problem.risk(other.r, state.delta) for other in others], nan=np.inf)
    best = int(risks.argmin())
    finite = np.abs(others[best].r).max() <= LARGEST
    return others[best] if finite and risks[best] < (1 - _RIVAL_GAIN) * state.objective else None


@np.errstate(all="ignore")
def _finite(problem: Problem, thetas: Floats) -> Floats:
    """Those at which the curve is finite on every row; a refusal if there are none."""
    usable = np.array([np.abs(problem.residuals(theta)) <= 1e20 * LARGEST for theta in thetas])
    if usable.all(axis=1).any():
        return thetas[usable.all(axis=1)]
    model = curve_of(problem)
    # One row that is not finite spoils the linear parameters, and through them every other row.
    plain = np.where(np.isfinite(thetas[0]), thetas[0], 1.0)
    row, function = (
        int(np.nan_to_num(np.abs(model.predict(plain)), nan=np.inf).argmax()),
        model.function(plain),
    )
    where = ", ".join(
        f"{function.names[j]} = {model.predictors()[row, j]:g}"
        for j in sorted({*model.formula.variables.values()})
    )
    tried = "with the guesses given" if model.formula.guess else "for any parameters that were tried"
    raise InputError(f"the model is not finite at {where} {tried}", "no_start", option="guess")
