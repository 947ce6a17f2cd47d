"""Zeros and peaks of a function of one variable, many at once, so that each call of it serves them all."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Bools, Floats, Ints

Function = Callable[[Floats], Floats]

#: Below this many points, a call costs the same however few it is given.
_POINTS_A_CALL = 256


def crossing(function: Function, a: Floats, b: Floats, most_steps: int = 60) -> Floats:
    """Where the function is zero between each a and b, at which its signs differ: the Illinois method."""
    if not len(a):
        return a
    at_a, at_b = function(a), function(b)
    tolerance = 1e-12 * np.abs(b - a) + 4 * np.spacing(np.abs(b))
    moving: Bools = at_b != 0
    for _ in range(most_steps):
        with np.errstate(all="ignore"):
            share = at_b / (at_b - at_a)
        step = np.where((share >= 0) & (share <= 1), share, 0.5) * (a - b)
        c = np.where(moving, b + step, b)
        moving &= np.abs(step) > tolerance
        if not moving.any():
            break
        at_c = function(c)
        crossed = (at_c > 0) != (at_b > 0)
        a, at_a = np.where(crossed, b, a), np.where(crossed, at_b, at_a / 2)
        b, at_b = c, at_c
    return c


def peaks(function: Function, a: Floats, b: Floats, signs: Floats) -> Floats:
    """Where sign·function is greatest between each a and b. Each round leaves a sixteenth of the gap."""
    for _ in range(5):
        at = np.linspace(a, b, 33, axis=1)
        best = np.argmax(signs[:, None] * function(at.ravel()).reshape(at.shape), axis=1).clip(1, 31)
        a, b = (at[np.arange(len(at)), best + side] for side in (-1, 1))
    return (a + b) / 2


def first_positive(function: Callable[[Floats, Ints], Floats], grid: Floats, start: Ints, step: Ints) -> Ints:
    """For each walk along the grid, the first place where function(x, walk) > 0; −1 if there is none."""
    found, place = np.full(len(start), -1), start.copy()
    walks, stride = np.arange(len(start)), 1
    while len(walks := walks[(place[walks] >= 0) & (place[walks] < len(grid))]):
        stride = max(2 * stride, _POINTS_A_CALL // len(walks))
        places = (place[walks, None] + step[walks, None] * np.arange(stride)).clip(0, len(grid) - 1)
        positive = function(grid[places].ravel(), np.repeat(walks, stride)).reshape(places.shape) > 0
        done = positive.any(axis=1)
        found[walks[done]] = places[done, positive[done].argmax(axis=1)]
        place[walks] += step[walks] * stride
        walks = walks[~done]
    return found
