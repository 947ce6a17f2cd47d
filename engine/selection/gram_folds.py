"""Cross-validation of λ for least squares, which needs only each fold's sums of products."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import Data, Floats, Ints
from engine.models.design import Design, variances
from engine.penalties import Penalty
from engine.progress import report_progress
from engine.solvers.path import path
from engine.solvers.squares import gram_of

_BLOCK = 2048  # held-out rows scored at a time, at every λ


class _Fold(NamedTuple):
    """The training rows' AᵀA, Aᵀy, total weight and spreads, then the held-out rows in the same basis."""

    gram: Floats | None
    gradient: Floats
    row_weights: float
    spread: Floats
    A: Floats
    y: Floats


def held_out_squares(data: Data, whole: Design, folds: list[Ints], lams: Floats) -> Floats | None:
    """Each fold's sum of squared held-out residuals at each λ, or None if the fits need the rows."""
    totals = np.zeros((len(folds), len(lams)))
    # Higher powers are taken about each fold's own mean, so those folds share no basis.
    parts = _shared(data, whole, folds) if whole.spec.degree == 1 else (_own(data, whole, f) for f in folds)
    for total, fold in zip(totals, parts, strict=True):
        unit = Penalty.of(fold.row_weights, whole.spec.alpha, fold.spread)
        if fold.gram is None or (thetas := path(fold.gram, fold.gradient, unit, lams)) is None:
            return None
        for i in range(0, len(fold.y), _BLOCK):
            r = thetas @ fold.A[i : i + _BLOCK].T
            r -= fold.y[i : i + _BLOCK]
            total += np.einsum("ij,ij->i", r, r)
    return totals


def _own(data: Data, whole: Design, rows: Ints) -> _Fold:
    design = Design(data.without(rows), whole.spec)
    gradient = design.target @ design.matrix
    return _Fold(design.gram, gradient, design.n, design.spread, *design.rows_of(data.take(rows)))


def _shared(data: Data, whole: Design, folds: list[Ints]) -> Iterator[_Fold]:
    """The other folds' sums are added up, since taking one from the total would cancel if it is far out."""
    first = int(whole.basis.intercept)
    held, sums = [], []
    order, shuffled = np.concatenate(folds), np.empty_like(whole.plain)
    for column, out in zip(whole.plain.T, shuffled.T, strict=True):
        report_progress()
        out[:] = column[order]
    for rows, A in zip(folds, np.split(shuffled, np.cumsum([len(rows) for rows in folds[:-1]])), strict=True):
        report_progress()
        y = whole.target[rows]
        ones = np.ones(len(rows)) if whole.factor is None else whole.factor[rows]
        held.append((A, y))
        sums.append((gram_of(A), y @ A, ones @ A, ones @ ones))
    for i, rows in enumerate(folds):
        gram, gradient, total, row_weights = (
            np.add.reduce(part) for part in zip(*sums[:i], *sums[i + 1 :], strict=True)
        )
        variance, lost = variances(total, gram.diagonal(), row_weights)
        if lost[first:].any():
            yield _own(data, whole, rows)
        else:
            variance[:first] = 0
            yield _Fold(
                gram,
                gradient,
                row_weights,
                np.sqrt(variance) if whole.spec.standardize else whole.spread,
                *held[i],
            )
