"""Which of a curve's parameters the data do not determine.

A standard error describes the tangent, and says nothing of a curve that bends away from it. So each
non-linear parameter is held far outside its interval while the others are refitted (its profile; Bates and
Watts, 1988, chapter 6). If that curve fits as well, whatever has moved so far is undetermined.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from math import log

import numpy as np

from engine.arrays import Bools, Floats
from engine.errors import Notice
from engine.irls.curve_rows import informative_rows
from engine.irls.curve_search import Sample
from engine.irls.curve_starts import sample_of, search_size
from engine.irls.curve_steps import curve_of
from engine.irls.problem import State
from engine.models.curve_formula import Redundancy
from engine.results.distributions import f_tail, t_critical
from engine.results.inference import Inference

#: A quantity is undetermined if a curve that fits as well puts it this many half-widths of its interval away.
#: The second holds once a parameter fitted as a logarithm passes it: an EC50 just beyond the last dose is
#: otherwise given an interval that is too low.
_FAR, _FAR_LOG = 3.0, 2.0
#: Where each parameter is held, in half-widths. The nearest finds a quantity that runs off sooner.
_PROBES = np.array([0.95, 1.01 * _FAR_LOG, 1.01 * _FAR]) * np.array([[1], [-1]])
#: An interval on the log scale that reaches beyond this factor each way says nothing.
_WIDEST_LOG = log(100)
#: A variance inflated this much by the other parameters is that of a singular system.
_SINGULAR = 1e14
#: A quantity whose errors are this closely tied to an undetermined parameter's goes with it.
_TIED = 0.99
#: A curve must beat a constant at this level. It is stricter than 5% because the search has many shapes to
#: fit the noise with.
_FLAT_LEVEL = 0.002
#: With fewer degrees of freedom, no real curve would reach that level.
_LEAST_DOF = 3


@dataclass(frozen=True)
class Undetermined:
    #: Parameters and derived quantities, those that set the curve's shape first.
    names: tuple[str, ...] = ()
    #: A constant explains the data about as well as the curve does.
    flat: bool = False
    #: The parameter that it would help most to fix, if any would.
    fix: str | None = None
    #: Parameters that a bound holds. The data would take them further.
    at_bounds: tuple[str, ...] = ()
    #: Those of `names` that the formula itself confounds, whatever the data.
    redundancies: tuple[Redundancy, ...] = ()


@np.errstate(all="ignore")
def undetermined(state: State, sigma: Floats | float, known: Collection[str] = ()) -> Undetermined:
    """For the answer of a run. `sigma` is the noise of its residuals: one number, or one for each row.

    The parameters in `known` are determined by other data.
    """
    formula, theta = curve_of(state.problem).formula, state.theta
    dof = max(len(state.r) - len(theta), 1)
    ends = (theta == formula.low) | (theta == formula.high)
    at_bounds = tuple(
        name for name, at in zip(formula.free, ends, strict=True) if at and name in formula.bounds
    )
    sample, free = _expected(state, sigma), ~np.isin(formula.free, [*at_bounds, *known])
    if not free.any():
        return Undetermined(at_bounds=at_bounds)
    if not free.all():
        values = formula.parameters(theta)
        formula = formula.with_fixed({name: values[name].item() for name in (*at_bounds, *known)})
        sample, theta = replace(sample, formula=formula), theta[free]
    flat = _is_flat(sample, max(dof, _LEAST_DOF))
    if flat:
        loose = np.abs(formula.quantity_slopes(theta)).sum(axis=1) != 0
    else:
        loose = _loose(sample, theta, t_critical(0.95, dof))
    linear = [formula.free[j] for j in formula.linear]
    names = [name for name, flag in zip(formula.reported, loose, strict=True) if flag]
    names.sort(key=lambda name: (name in formula.derived, name in linear))
    # A plateau or an amplitude is what an experimenter is most likely to know.
    fixable = [name for name in names if name in linear] or [name for name in names if name in formula.free]
    fix = next(iter(fixable or linear), None) if names and not flat else None
    redundancies = (
        tuple(each for each in formula.redundancies if set(each.names) <= set(names)) if names else ()
    )
    if redundancies and not flat:
        fix = fix if fix in redundancies[0].names else redundancies[0].names[-1]
    return Undetermined(tuple(names), flat, fix, at_bounds, redundancies)


def with_unbounded(
    found: Undetermined, state: State, inferred: Callable[[], Inference | Notice]
) -> Undetermined:
    """Also the quantities that divide by a parameter whose interval holds zero, as a half-life can.

    The intervals are those reported, which allow for more than `sigma`, such as rounding and correlation.
    """
    divisors = [pair for pair in curve_of(state.problem).formula.divisors if pair[0] not in found.names]
    if not divisors or isinstance(inference := inferred(), Notice):
        return found
    places = inference.function.places
    names = [name for name, by in divisors if inference.low[places[by]] <= 0 <= inference.high[places[by]]]
    return replace(found, names=(*found.names, *dict.fromkeys(names)))


def _expected(state: State, sigma: Floats | float) -> Sample:
    """The fitted curve as data, weighted so that a sum of squares is a χ² distance from it.

    That is the rise in the objective to be expected, whatever the loss.
    """
    problem, n = state.problem, len(state.r)
    noise = np.maximum(np.broadcast_to(sigma, n), 1e3 * problem.rounding(state.theta))
    kept = 1.0 if problem.loss.convex else state.weights
    weights, count = kept / noise**2, search_size(problem)
    if n <= count:
        sample = sample_of(problem, weights)
    else:
        rows, chances = informative_rows(state, count, weights)
        sample = sample_of(problem, weights / chances, rows)
    return replace(sample, y=sample.formula.predict(state.theta, sample.x))


def _is_flat(sample: Sample, dof: int) -> bool:
    """Whether the curve is no better than a constant that its linear parameters alone can give."""
    formula, weights = sample.formula, np.broadcast_to(sample.factor, sample.y.shape) ** 2
    if not (formula.linear and formula.nonlinear):
        return False

    def as_good(level: float) -> bool:
        extra = len(formula.free) - 1
        return f_tail(float(weights @ (sample.y - level) ** 2) / extra, extra, dof) > _FLAT_LEVEL

    return as_good(0.0) or (as_good(weights @ sample.y / weights.sum()) and formula.has_offset)


def _loose(sample: Sample, theta: Floats, critical: float) -> Bools:
    """Which of the reported quantities are undetermined."""
    formula = sample.formula
    jacobian = formula.linearised(theta, sample.x)[1] * sample.factor
    lengths = np.hypot.reduce(jacobian, axis=1)
    faded = ~_is_straight(sample, theta, jacobian, 0.01 * critical / lengths)
    live = ~faded
    # A factor of θ's covariance, in which a singular direction has a vast spread rather than none.
    _, singular_values, directions = np.linalg.svd(jacobian[live].T / lengths[live], full_matrices=False)
    root = np.zeros((len(theta), live.sum()))
    root[live] = directions.T / singular_values.clip(1e-10, None) / lengths[live, None]
    spreads = np.hypot.reduce(root, axis=1, initial=0)
    singular = faded | ((spreads * lengths) ** 2 > _SINGULAR)
    singular |= formula.logged & (critical * spreads > _WIDEST_LOG)

    values = formula.quantities(theta)
    slopes = formula.quantity_slopes(theta) / np.where(formula.logarithmic, values, 1)[:, None]
    reaches = np.hypot.reduce(slopes @ root, axis=1, initial=0)
    found: Bools = ~np.isfinite(values + reaches) | (slopes[:, faded] != 0).any(axis=1)
    found |= formula.logarithmic & (critical * reaches > _WIDEST_LOG)

    probed = [j for j in formula.nonlinear if live[j]]
    others = formula.quantities(_as_good(sample, theta, critical * root, probed, critical))
    distances = np.abs(np.where(formula.logarithmic, np.log(others / values), others - values))
    far, fairly_far = (
        (reaches > 0) & ~(distances < limit * critical * reaches).all(axis=0) for limit in (_FAR, _FAR_LOG)
    )
    found |= fairly_far if fairly_far[np.isin(formula.reported, formula.positive)].any() else far

    loose = singular | found[[formula.reported.index(name) for name in formula.free]]
    correlations = (slopes @ root / reaches[:, None]) @ (root[loose] / spreads[loose, None]).T
    found |= (np.abs(correlations) > _TIED).any(axis=1)
    return found


def _is_straight(sample: Sample, theta: Floats, jacobian: Floats, nudges: Floats) -> Bools:
    """For each parameter, whether a nudge of a small part of its error changes the curve as its slope says.

    One that fails has lost its hold on the curve, as a step's position has between two readings.
    """
    expected = jacobian * nudges[:, None]
    misses = sample.residuals(theta + np.diag(nudges)) + expected
    straight: Bools = np.vecdot(misses, misses) < 0.25 * np.vecdot(expected, expected)
    return straight


def _as_good(sample: Sample, theta: Floats, root: Floats, probed: list[int], critical: float) -> Floats:
    """Those θ on the profiles of the `probed` parameters that the data cannot tell from the answer."""
    if not probed:
        return theta[None]
    formula = sample.formula
    along = root[probed] @ root.T / np.hypot.reduce(root[probed], axis=1)[:, None]
    held = np.repeat(np.eye(len(theta), dtype=bool)[probed], _PROBES.size, axis=0)
    moves = (along[:, None, :] * _PROBES.reshape(-1, 1)).reshape(held.shape)
    # The others start where the tangent would put them, and also where they are, in case that is absurd.
    starts = formula.clipped(theta + np.vstack([moves, moves * held]))
    ends = sample.refined(sample.projected(starts)[0], 12, len(starts), np.vstack([held, held]))
    return formula.conventional(ends[sample.scores(sample.residuals(ends)) < critical**2])
