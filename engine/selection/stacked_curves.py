"""Groups of one size under one curve, started and stepped as one array."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import EPS, Data, Floats, frozen
from engine.errors import InputError
from engine.irls import refits, strategy
from engine.irls.curve_search import Sample, named_start
from engine.irls.curve_stack import CurveStack
from engine.irls.curve_starts import SEARCH_ROWS
from engine.irls.curve_update import FADED
from engine.irls.stack import Run, States
from engine.losses import L2
from engine.models.curve import LARGEST_SIZE, Curve
from engine.models.curve_formula import Formula
from engine.results.fit import Fit
from engine.selection.stacked_lines import DeferredFit
from engine.spec import Spec

#: About how many trial curves a named curve's start holds for each group.
_TRIALS = 40
#: Another loss starts from the least-squares curve once a step is below this share of a typical residual.
#: Further off, it could reach another fixed point than a single fit does. So many steps are allowed.
_NEAR_LEAST_SQUARES, _LEAST_SQUARES_STEPS = 0.01, 12


def stacked_curves(parts: Sequence[Data], spec: Spec) -> dict[int, Fit]:
    """The Fits of those groups, by their places, that need nothing but plain steps from a plain start."""
    first, loss, n = parts[0], spec.make_loss(), len(parts[0].y)
    try:
        formula = Formula(spec, first.names)
    except InputError:
        return {}  # each group's own Job will say why
    plain_start = formula.is_guessed or (formula.named is not None and not formula.has_rivals)
    if loss.kinked or first.dated or not plain_start or not len(formula.free) < n <= SEARCH_ROWS:
        return {}
    X, y = np.array([part.X.T for part in parts]), np.array([part.y for part in parts])
    given = np.array([np.ones(n) if part.weights is None else part.weights for part in parts])
    with np.errstate(all="ignore"):
        usable = (given > 0).all(axis=1) & (abs(X).max(axis=(1, 2)) + abs(y).max(axis=1) < LARGEST_SIZE / 2)
        usable &= (np.ptp(X, axis=2) > 1 / LARGEST_SIZE).all(axis=1) & (abs(y).max(axis=1) > 1 / LARGEST_SIZE)
        if formula.named and formula.named.doses:
            usable &= X.min(axis=(1, 2)) >= 0
        factor = np.sqrt(given / given.mean(axis=1, keepdims=True))
        stack = CurveStack(X, y * factor, L2(), np.full(len(y), np.inf), formula, factor)
        places, found = np.flatnonzero(usable), {}
        for batch in refits.batches(len(places), n * len(formula.free)):
            run = _solved(stack.take(places[batch]), spec)
            for j in np.flatnonzero(run.solved).tolist():
                i = int(places[batch][j])
                theta, kind, iteration, change = refits.ending(run, j)
                curve = Curve(formula, frozen(theta), first.names, first.named, np.zeros(X.shape[1]))
                rows = replace(
                    parts[i], X=X[i].T, y=y[i], weights=None if parts[i].weights is None else given[i]
                )
                found[i] = DeferredFit(rows, spec, curve, (kind, iteration, change))
    return dict(found)


def _solved(stack: CurveStack, spec: Spec) -> Run:
    """The run under the spec's loss. `stack` has least squares."""
    formula, loss, start = stack.formula, spec.make_loss(), _start(stack)
    rounding = 8 * EPS * abs(stack.y).max(axis=1)
    if loss.family == "l2":
        run = Run(stack, start, rounding, strategy.TEXTBOOK_STEPS)
    else:
        start = _near_least_squares(stack, start)
        fixed = np.inf if loss.tuning is None else spec.delta
        robust = replace(stack, loss=loss, delta=None if fixed == "auto" else np.full(len(start), fixed))
        run = Run(robust, start, rounding, 0 if loss.convex else strategy.TEXTBOOK_STEPS)
    before, after = (np.einsum("mii->mi", stack.linearised(theta)[1].gram) for theta in (start, run.theta))
    run.solved &= (after > FADED * before).all(axis=1) & (formula.clipped(run.theta) == run.theta).all(axis=1)
    run.theta = formula.conventional(run.theta)
    return run


def _near_least_squares(stack: CurveStack, start: Floats) -> Floats:
    """NaN for a problem whose steps do not soon settle."""
    theta, going = start.copy(), np.arange(len(start))
    for _ in range(_LEAST_SQUARES_STEPS):
        part = stack.take(going)
        here = States(part, theta[going])
        theta[going] = part.stepped(here)
        if not len(going := going[here.stride > _NEAR_LEAST_SQUARES * here.unit]):
            break
    theta[going] = np.nan
    return theta


def _start(stack: CurveStack) -> Floats:
    formula, (m, n) = stack.formula, stack.y.shape
    if formula.is_guessed:
        return np.tile(formula.conventional(formula.theta_of(formula.guess)), (m, 1))
    starts = []
    for batch in refits.batches(m, _TRIALS * n):
        X, factor = stack.columns[batch], stack.factor[batch]
        y = stack.y[batch] / factor
        if (X[0] == X).all() and (factor == factor[0]).all():
            X, factor = X[:1], factor[:1]  # the trial curves are then the same for all
        starts.append(
            named_start(Sample(formula, [X[:, 0]], y, 1.0 if (factor == 1).all() else factor, formula.guess))
        )
    return np.vstack(starts)
