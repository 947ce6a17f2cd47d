"""The search for a peak that a curve has left in its residuals.

The general search can miss a narrow peak: its sample and its trials fall on either side, least squares
prefers a spike, and the S-estimate gains little from a few rows. Here every row is looked at. A peak is a
stretch of neighbours along x whose median residual is far from zero, which no lone spike can bring about.
"""

from dataclasses import replace
from math import log, pi, sqrt
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.arrays import LARGEST, Floats, Ints, thinned
from engine.irls.curve_rows import informative_rows
from engine.irls.curve_search import Sample
from engine.irls.curve_steps import curve_of
from engine.irls.fast_s import SEED
from engine.irls.problem import State
from engine.irls.scale import mad
from engine.losses import MM, Tukey
from engine.models.curve_formula import Formula
from engine.models.curve_guesses import Draws, grid

#: The fewest rows whose median ignores a spike. Longer stretches double it.
_SHORTEST = 3
#: The stretches that are tried. The first may be a burst of spikes, which no peak fits.
_STRETCHES = 3
#: A peak's flanks are taken to end this many lengths of its stretch away.
_FLANKS = 2
#: A guess belongs to a stretch that it misses by no more than this share of the stretch's length.
_GUESS_SLACK = 0.5
#: The most rows that are taken from a stretch with its flanks, and twice as many from all the data.
_ROWS = 100
#: A typed formula's draws for each stretch, the trials that are refined, and the steps that they take.
_DRAWS, _HOPEFUL, _STEPS = 300, 6, 10
#: δ falls from the peak's height to the noise in this many stages.
_STAGES = 6
#: Residuals within this multiple of their rounding error hold no peak.
_ROUNDING = 1e3


class Stretch(NamedTuple):
    """Neighbouring rows, by their places in the order of x."""

    first: int
    length: int
    #: Their median residual.
    height: float

    def widened(self, lengths: float) -> slice:
        margin = int(lengths * self.length)
        return slice(max(0, self.first - margin), self.first + self.length + margin)


@np.errstate(all="ignore")
def peak_starts(state: State, guided: bool = True) -> list[State]:
    """Curves with a peak at each stretch that this one misses. If `guided`, guesses say where to look."""
    problem = state.problem
    model = curve_of(problem)
    formula = model.formula
    order = model.order()
    noise = max(mad(state.r), state.rule.floor, _ROUNDING * problem.rounding(state.theta))
    guess = formula.guess if guided else {}
    starts = []
    for stretch in _stretches(state, order, noise, guess):
        sample, near = _sample(state, order, stretch)
        sample = replace(sample, guess=guess)
        smooth = replace(sample, y=_running_median(sample.y))
        theta = smooth.refined(smooth.best(_trials(smooth, near, state.theta), _HOPEFUL), _STEPS, 1)
        # The running median has cut off the peak's top, which a δ near the noise would take for outliers.
        for size in np.geomspace(max(abs(stretch.height), noise), noise, _STAGES):
            kept = 1 - Tukey.reach(sample.residuals(theta[0]), MM.tuning * size)
            theta = replace(sample, factor=sample.factor * kept).refined(theta, 2, 1)
        starts.append(state.moved(formula.conventional(theta[0]), "restart"))
    return [start for start in starts if np.abs(start.r).max() <= LARGEST]


def _stretches(state: State, order: Ints, noise: float, guess: dict[str, float]) -> list[Stretch]:
    """Those apart from one another where a shift by their median would lower the objective most."""
    model, loss = curve_of(state.problem), state.problem.loss
    r = state.r[order] - np.median(state.r)
    variables = {name: model.x[j][order] for name, j in model.formula.variables.items()}
    allowed = [
        (centre.places(variables), *_range(model.formula, centre.name, guess))
        for centre in model.formula.centres
    ]
    found: list[tuple[float, Stretch]] = []
    length = _SHORTEST
    while length <= len(r) // 2:
        stride = length // 2
        windows = sliding_window_view(r, length)[::stride]
        heights = np.median(windows, axis=1)
        # The greatest of n normal errors is about √(2·log n), and a median's variance is π/2 of a mean's.
        clear = np.flatnonzero(np.abs(heights) > noise * sqrt(pi * log(len(r)) / length))
        rows, firsts, slack = windows[clear], clear * stride, int(_GUESS_SLACK * length)
        gains = (loss.rho(rows, state.delta) - loss.rho(rows - heights[clear, None], state.delta)).sum(axis=1)
        ends = np.clip([firsts - slack, firsts + length - 1 + slack], 0, len(r) - 1)
        within = [(at[ends].max(axis=0) >= low) & (at[ends].min(axis=0) <= high) for at, low, high in allowed]
        found += [
            (gains[i], Stretch(int(firsts[i]), length, float(heights[clear[i]])))
            for i in np.flatnonzero(np.any(within, axis=0))
        ]
        length *= 2
    best: list[Stretch] = []
    taken = np.zeros(len(r), dtype=bool)
    for _, stretch in sorted(found, reverse=True):
        if len(best) < _STRETCHES and not taken[stretch.widened(0)].any():
            best.append(stretch)
            taken[stretch.widened(1)] = True
    return best


def _range(formula: Formula, name: str, guess: dict[str, float]) -> tuple[float, float]:
    """Where a centre is looked for."""
    value = formula.fixed.get(name, guess.get(name))
    return formula.limits(name) if value is None else (value, value)


def _sample(state: State, order: Ints, stretch: Stretch) -> tuple[Sample, slice]:
    """Rows in the order of x, close together about the stretch, and which of them are in or beside it."""
    problem, model = state.problem, curve_of(state.problem)
    about = np.arange(len(order))[stretch.widened(_FLANKS)]
    elsewhere = np.isin(order, informative_rows(state, 2 * _ROWS, np.ones(len(order)))[0])
    places = np.union1d(about[thinned(len(about), _ROWS)], np.flatnonzero(elsewhere))
    rows, near = order[places], stretch.widened(1)
    factor = 1.0 if model.factor is None else model.factor[rows]
    sample = Sample(model.formula, [column[rows] for column in model.x], problem.y[rows] / factor, factor)
    return sample, slice(*np.searchsorted(places, [near.start, near.stop]))


def _running_median(y: Floats) -> Floats:
    windows = sliding_window_view(np.pad(y, _SHORTEST // 2, mode="reflect"), _SHORTEST)
    medians: Floats = np.median(windows, axis=1)
    return medians


def _trials(sample: Sample, near: slice, theta: Floats) -> Floats:
    """The general search's trials, on the scales of the `near` rows alone."""
    formula, x, y = sample.formula, [column[near] for column in sample.x], sample.y[near]
    if formula.named:
        return grid(formula, x[0], y, sample.guess)
    rng = np.random.default_rng(SEED)
    drawn = Draws(formula, x, y, sample.guess)(_DRAWS, rng)
    # What the curve has right already, such as another peak, is kept in some of them.
    return np.vstack([drawn, np.where(rng.random(drawn.shape) < 0.5, drawn, theta)])
