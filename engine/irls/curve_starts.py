"""Where a run for a curve begins: the guess, the least-squares curve, or the S-estimate's candidates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from engine.arrays import LARGEST, Floats, Ints, thinned
from engine.errors import InputError
from engine.irls.curve_peaks import peak_starts
from engine.irls.curve_search import Sample, named_start, searched
from engine.irls.curve_steps import curve_of
from engine.irls.curve_update import GaussNewton
from engine.irls.loop import iterate, last
from engine.irls.problem import Problem, State
from engine.irls.scale import ScaleRule
from engine.losses import L2, MM
from engine.spec import Spec

#: The search sees about this many rows, and the most extreme readings, which may be a narrow peak.
SEARCH_ROWS, _EXTREMES = 300, 3
#: A rival's objective must be lower by this share, or it is the same limit approached from elsewhere.
_RIVAL_GAIN = 1e-4
#: Steps with Huber's weights that free the least-squares curve from its outliers.
_HUBER_STEPS = 6
#: Steps that a peak found on some of the rows takes on all of them.
_TRIAL_STEPS = 8
#: The δ by which curves are compared before a run has one of its own.
_TUKEY_RULE = ScaleRule(tuning=MM.tuning)
#: Residuals below this share of the largest count as no noise at all.
_NOISELESS = 1e-4
#: The groups whose own values of the shared parameters are tried as everyone's.
_DONORS = 3


def search_size(problem: Problem) -> int:
    return max(SEARCH_ROWS, 10 * problem.model.size)


def _search_rows(problem: Problem) -> Ints | slice:
    rows = thinned(len(problem.y), search_size(problem))
    if isinstance(rows, slice):
        return rows
    order = np.argpartition(problem.y, [_EXTREMES, -_EXTREMES])
    return np.union1d(rows, np.r_[order[:_EXTREMES], order[-_EXTREMES:]])


def sample_of(problem: Problem, weights: Floats | None = None, rows: Ints | slice | None = None) -> Sample:
    """These `rows` of the problem, or else enough for a search, with any further `weights`."""
    model, rows = curve_of(problem), _search_rows(problem) if rows is None else rows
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
    if guided := _at_guessed_peak(problem):
        return guided.theta[None]
    sample = replace(sample_of(problem), robust=True)
    thetas = _finite(problem, searched(sample, 6))
    if sample.formula.has_peak and (peak := _beyond_exact_baseline(problem, thetas[0])):
        return peak.theta[None]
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


def _beyond_exact_baseline(problem: Problem, theta: Floats) -> State | None:
    """Where most rows lie on this curve with no noise, a curve that has the peak among the others too.

    A run from the first would end at once as an exact fit, before any rival was looked for.
    """
    sizes = np.abs(problem.residuals(theta))
    floor = _NOISELESS * float(sizes.max())
    if not np.median(sizes) < floor:
        return None
    return _with_missed_peaks(State(problem, replace(_TUKEY_RULE, floor=floor), theta))


def _at_guessed_peak(problem: Problem) -> State | None:
    """The curve through a peak that the data have where its centre was guessed.

    The S-estimate hardly tells a narrow peak from none, so its search would stray from the guess.
    """
    formula = curve_of(problem).formula
    if not formula.has_peak or any(centre.name not in formula.guess for centre in formula.centres):
        return None
    flat = State(problem, _TUKEY_RULE, guessed(problem))
    model = curve_of(problem)
    factor = 1.0 if model.factor is None else model.factor
    flat.r = problem.y - factor * np.median(problem.y / factor)  # residuals that hold every peak
    return _best(flat, peak_starts(flat))


def own_starts(problems: Sequence[Problem], spec: Spec) -> list[Floats]:
    """Starts for groups that have the parameters `spec.share` in common: arrays with a θ for each group.

    The common values are those of one group or another, or their medians. Each group's other parameters are
    then searched for with those fixed.
    """
    formula = curve_of(problems[0]).formula
    samples = [replace(sample_of(problem), robust=problem.loss.family != "l2") for problem in problems]
    alone = np.array([_own_start(problem, sample) for problem, sample in zip(problems, samples, strict=True)])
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
    if formula.has_peak and not shared.all():
        # Those searches can miss a narrow peak that a group's own curve has.
        starts.append(np.where(shared, np.median(alone, axis=0), alone))
    return starts


def _own_start(problem: Problem, sample: Sample) -> Floats:
    theta: Floats = searched(sample)[0]
    if not sample.formula.has_peak:
        return theta
    found = _with_missed_peaks(State(problem, _TUKEY_RULE, theta))
    return theta if found is None else found.theta


def rival(state: State, in_doubt: bool) -> State | None:
    """A better curve than this one at its δ, if there is one.

    A missed peak is always looked for, where the guesses allow. Only `in_doubt` are they ignored.
    """
    guess, found = curve_of(state.problem).formula.guess, _with_missed_peaks(state)
    if not in_doubt or (guess and found):
        return found
    if guess:
        found = _with_missed_peaks(state, guided=False)
    others = [state.moved(theta, "restart") for theta in _searched_afresh(state)]
    if not (best := _best(state, [found, *others] if found else others)) or best is found:
        return best
    return _with_missed_peaks(best) or best


def _with_missed_peaks(state: State, guided: bool = True) -> State | None:
    """The curve after moving one peak at a time to where it lowers the objective, if any move does."""
    formula, found = curve_of(state.problem).formula, None
    for _ in formula.centres if formula.has_peak else ():
        if not (better := _best(state, [_descended(start) for start in peak_starts(state, guided)])):
            break
        state = found = better
    return found


def _descended(start: State) -> State:
    """The state after a few steps on all rows, by when its objective can be compared with an answer's."""
    return start.moved(last(islice(iterate(start, GaussNewton(0)), _TRIAL_STEPS)).theta, "restart")


def _best(state: State, others: Sequence[State]) -> State | None:
    """The best of the others at this state's δ, if it is clearly better."""
    usable = [other for other in others if np.abs(other.r).max() <= LARGEST]
    best = min(usable, key=lambda other: state.problem.risk(other.r, state.delta), default=None)
    if best and state.problem.risk(best.r, state.delta) < (1 - _RIVAL_GAIN) * state.objective:
        return best
    return None


def _searched_afresh(state: State) -> Floats:
    """The ends of searches that ignore the guesses."""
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
    return thetas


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
