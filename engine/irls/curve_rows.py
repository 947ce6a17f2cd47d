"""A sample of a curve's rows that leaves no parameter without the rows that determine it."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.irls.curve_steps import curve_of
from engine.irls.problem import State


@np.errstate(all="ignore")
def informative_rows(state: State, count: int, weights: Floats) -> tuple[Ints, Floats]:
    """At most about `count` rows, and for every row its chance of being among them.

    Half the chance is even. Half follows a row's share of each parameter's information under these `weights`,
    which keeps the few rows on a narrow peak.
    """
    information = state.jacobian**2 * weights[:, None]
    shares = np.nan_to_num(information / information.sum(axis=0)).mean(axis=1)
    chances = np.minimum(1, count * (shares + 1 / len(shares)) / 2)
    # Systematic sampling along x: a row is taken wherever the running total passes a whole number.
    order = curve_of(state.problem).order()
    passed = np.diff(np.floor(np.cumsum(chances[order]) + 0.5), prepend=0)
    return order[passed > 0], chances
