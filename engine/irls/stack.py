"""Textbook IRLS on many small problems at once, which share Python's cost of each step.

Every problem takes the steps, and the exact finish, that it would take alone. One that needs anything more,
such as damping or a floor on its scale, is left unsolved for the single loop.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from engine.arrays import EPS, Bools, Floats, Ints
from engine.caching import lazy
from engine.irls import polish, updates
from engine.irls.problem import TOLERANCE
from engine.irls.scale import mads
from engine.losses import Loss
from engine.progress import report_progress
from engine.solvers.squares import inverses

#: A scale within this many times the rounding of the data may be collapsing.
_NEAR_COLLAPSE = 1e4


@dataclass(frozen=True, eq=False)
class Stack:
    """m unpenalised linear problems of n rows and k columns, with one smooth regression loss."""

    #: (m, k, n): each problem's matrix, transposed. A stack of one serves every y.
    columns: Floats
    #: (m, n)
    y: Floats
    loss: Loss
    #: (m,): each problem's δ, or None where δ follows the scale.
    delta: Floats | None
    newton_steps: ClassVar[int] = polish.NEWTON_STEPS

    def linearised(self, theta: Floats) -> tuple[Floats, "Stack"]:
        """The fitted values, and the linear problems that have the same Jacobians there."""
        return self.predict(theta), self

    def stepped(self, here: "States") -> Floats:
        return here.theta + here.step

    def take(self, which: Ints | Bools) -> "Stack":
        delta = None if self.delta is None else self.delta[which]
        shared = len(self.columns) < len(self.y)
        part = replace(
            self, columns=self.columns if shared else self.columns[which], y=self.y[which], delta=delta
        )
        part.__dict__["gram"] = self.gram if shared else self.gram[which]
        return part

    @lazy
    def gram(self) -> Floats:
        return self.columns @ self.columns.mT

    def weighted_gram(self, weights: Floats) -> Floats:
        if len(self.columns) > 1:
            return (self.columns * weights[:, None, :]) @ self.columns.mT
        (k, n), columns = self.columns.shape[1:], self.columns[0]
        grams: Floats = (weights @ (columns[:, None] * columns).reshape(k * k, n).T).reshape(-1, k, k)
        return grams

    def predict(self, theta: Floats) -> Floats:
        return _times(self.columns.mT, theta)

    def moments(self, values: Floats) -> Floats:
        """Aᵀ·values."""
        return _times(self.columns, values)

    def size(self, steps: Floats) -> Floats:
        """The root mean square change that each step makes to its fitted values."""
        squares = np.einsum("...i,...ij,...j->...", steps, self.gram, steps)
        sizes: Floats = np.sqrt(abs(squares) / self.y.shape[1])
        return sizes

    def least_squares(self) -> Floats:
        """NaN for a problem that is too ill-conditioned for the normal equations."""
        return _times(inverses(self.gram), self.moments(self.y))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    """Each matrix times its vector, or one matrix times every vector."""
    if len(matrices) == 1:
        products: Floats = vectors @ matrices[0].T
    else:
        products = np.einsum("mij,mj->mi", matrices, vectors)
    return products


class States:
    """What `State` is to one problem, with a first axis of problems."""

    def __init__(self, stack: Stack, theta: Floats) -> None:
        fitted, stack = stack.linearised(theta)
        self.stack, self.theta, loss = stack, theta, stack.loss
        self.r = r = stack.y - fitted
        self.scale = mads(r)
        self.delta = ((loss.tuning or 1.0) * self.scale if stack.delta is None else stack.delta)[:, None]
        weights = loss.weight(r, self.delta)
        self.psi = r * weights
        self.unit = self.scale if stack.delta is None else np.sqrt(np.mean(self.psi**2, axis=1))
        self.gradient = stack.moments(self.psi)
        self.step = _times(inverses(stack.weighted_gram(weights)), self.gradient)
        self.stride = stack.size(self.step)
        errors = 4 * EPS * np.sqrt(np.einsum("mii->mi", stack.gram) / r.shape[1])
        self.tolerance = TOLERANCE * self.unit + (errors * abs(theta)).sum(axis=1)

    def risk(self, delta: Floats) -> Floats:
        risks: Floats = self.stack.loss.rho(self.r, delta).sum(axis=1)
        return risks


class Run:
    """Where each problem of a stack stands. `theta` is an answer only where `solved`."""

    def __init__(self, stack: Stack, start: Floats, rounding: Floats, patience: int) -> None:
        """`rounding` is each problem's as in `Model`, and `patience` is as in `Textbook`."""
        m = len(start)
        self.stack, self.theta, self.floor = stack, start.copy(), _NEAR_COLLAPSE * rounding
        self.solved, self.finished = np.zeros(m, dtype=bool), np.zeros(m, dtype=bool)
        self.iteration, self.change = np.zeros(m, dtype=int), np.zeros(m)
        self._next_finish = np.full(m, patience)
        # The lengths of the last two windows of steps, and where the last one ended.
        self._before, self._recent, self._anchor = np.zeros(m), np.zeros(m), start.copy()
        going = np.arange(m)
        with np.errstate(all="ignore"):
            while len(going):
                going = self._finish(self._step(going))
            self.solved &= mads(stack.y - stack.predict(self.theta)) > self.floor

    def _step(self, going: Ints) -> Ints:
        """Take textbook steps until each problem has ended, or is ready for a finish. Give the latter."""
        stack, ready = self.stack.take(going), np.zeros(len(self.theta), dtype=bool)
        while len(going):
            report_progress()
            here, taken = States(stack, self.theta[going]), self.iteration[going] + 1
            sound = (here.scale > self.floor[going]) & np.isfinite(here.stride) & (taken < updates.CRAWL)
            arrived = sound & (here.stride <= here.tolerance)
            near = (taken > self._next_finish[going]) & (here.stride <= updates.NEAR_FIXED_POINT * here.unit)
            waits = sound & near & ~arrived
            moves = sound & ~waits
            ready[going[waits]], self.solved[going[arrived]] = True, True
            stays = moves & ~arrived & ~self._cycles(going, here, moves)
            self.theta[going[moves]] = stack.stepped(here)[moves]
            self.iteration[going[moves]] += 1
            self.change[going] = here.stride
            if not stays.all():
                going, stack = going[stays], stack.take(stays)
        return np.flatnonzero(ready)

    def _cycles(self, going: Ints, here: States, moves: Bools) -> Bools:
        """Note the steps about to be taken, and find the problems whose steps would be damped."""
        self._recent[going[moves]] += here.stride[moves]
        taken = self.iteration[going] + 1
        if self.stack.delta is not None or not (due := moves & (taken % updates.WINDOW == 0)).any():
            return np.zeros(len(going), dtype=bool)
        travelled = here.stack.size(here.theta - self._anchor[going])
        cycling = updates.is_cycling(self._before[going], self._recent[going], travelled)
        rows = going[due]
        self._before[rows], self._recent[rows], self._anchor[rows] = self._recent[rows], 0, here.theta[due]
        found: Bools = due & cycling & (taken >= 2 * updates.WINDOW)
        return found

    def _finish(self, ready: Ints) -> Ints:
        """Newton's method, as in `polish.newton_finish`. Give the problems that must take more steps."""
        if not len(ready):
            return ready
        going, stack = ready, self.stack.take(ready)
        here = States(stack, self.theta[going])
        reach, first_risk = polish.REACH * here.unit, here.risk(here.delta)
        for _ in range(stack.newton_steps):
            psi_prime = stack.loss.psi_prime(here.r, here.delta)
            hessian = here.stack.weighted_gram(psi_prime)
            inverse = inverses(hessian)
            step = _times(inverse, here.gradient)
            if stack.delta is None:
                step = polish.with_moving_delta(
                    step, inverse, here.stack.columns.mT, here.r, here.psi, psi_prime
                )
            here = States(stack, here.theta + step)
            change = here.stack.size(here.theta - self.theta[going])
            within = change <= reach
            arrived = accepted = within & (here.stride <= here.tolerance)
            if not stack.loss.convex:
                accepted = accepted & (np.linalg.eigvalsh(np.nan_to_num(hessian))[:, 0] > 0)
            if stack.delta is not None:
                accepted = accepted & (here.risk(here.delta) <= first_risk * (1 + 1e-13))
            done = going[accepted]
            self.theta[done], self.change[done] = here.theta[accepted], change[accepted]
            self.solved[done] = self.finished[done] = True
            self.iteration[done] += 1
            if not (stays := within & ~arrived).any():
                break
            if not stays.all():
                going, stack, reach, first_risk = (
                    going[stays],
                    stack.take(stays),
                    reach[stays],
                    first_risk[stays],
                )
                here = States(stack, here.theta[stays])
        failed = ready[~self.solved[ready]]
        self._next_finish[failed] = updates.next_finish(self.iteration[failed] + 1)
        return failed
