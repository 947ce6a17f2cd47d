"""Cross-validation of λ for least squares, which needs only each fold's sums of products."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import Data, Floats, Ints
from engine.models.design import Design
from engine.models.linear import variances
from engine.penalties import Penalty
from engine.solvers.path import path
from engine.solvers.products import block_gram, gram_of, taken
from engine.solvers.threads import in_parallel

#: A sum this far below its largest term has lost too many digits.
_CANCELLED = 1e-5


class _Fold(NamedTuple):
    """The training rows' AᵀA, Aᵀy, total weight and spreads, then the held-out rows in the same basis."""

    gram: Floats | None
    moments: Floats
    total_weight: float
    spread: Floats
    A: Floats
    y: Floats
    held_gram: Floats


def held_out_squares(data: Data, whole: Design, folds: list[Ints], lams: Floats) -> Floats | None:
    """Each fold's sum of squared held-out residuals at falling λ, or None if the fits need the rows."""
    totals = np.zeros((len(folds), len(lams)))
    # Higher powers are taken about each fold's own mean, so those folds share no basis.
    parts = _shared(data, whole, folds) if whole.spec.degree == 1 else (_own(data, whole, f) for f in folds)
    for total, fold in zip(totals, parts, strict=True):
        unit = Penalty.of(fold.total_weight, whole.spec.alpha, fold.spread)
        if fold.gram is None or (thetas := path(fold.gram, fold.moments, unit, lams)) is None:
            return None
        total[:] = _squares(fold, thetas)
    return totals


def _squares(fold: _Fold, thetas: Floats) -> Floats:
    """The held-out sum of squares at each θ: from sums of products about the last, unless those cancel."""
    r, steps = fold.y - fold.A @ thetas[-1], thetas - thetas[-1]
    squares: Floats = r @ r + np.vecdot(steps, steps @ fold.held_gram - 2 * (r @ fold.A))
    largest = r @ r + (abs(steps) @ np.sqrt(fold.held_gram.diagonal())) ** 2
    for i in np.flatnonzero(squares < _CANCELLED * largest):
        squares[i] = np.sum((fold.y - fold.A @ thetas[i]) ** 2)
    return squares


def _own(data: Data, whole: Design, rows: Ints) -> _Fold:
    design = Design(data.without(rows), whole.spec)
    model, observations, held = design.linear_model, design.observations, data.take(rows)
    factor = np.ones(len(rows)) if held.weights is None else np.sqrt(held.weights)
    A, y = model.basis.expand(held.X) * factor[:, None], (held.y - observations.offset) * factor
    return _Fold(
        model.gram, observations.target @ model.matrix, observations.n, model.spread, A, y, gram_of(A)
    )


def _shared(data: Data, whole: Design, folds: list[Ints]) -> Iterator[_Fold]:
    """The other folds' sums are added up, since taking one from the total would cancel if it is far out."""
    model, factor = whole.linear_model, whole.observations.factor
    first = int(model.basis.intercept)
    shuffled = taken(model.plain, np.concatenate(folds))
    blocks = np.split(shuffled, np.cumsum([len(rows) for rows in folds[:-1]]))
    targets = [whole.observations.target[rows] for rows in folds]

    def own_sums(i: int) -> tuple[Floats, Floats, Floats, float]:
        A, gram = blocks[i], block_gram(blocks[i])
        ones = np.ones(len(A)) if factor is None else factor[folds[i]]
        return gram, targets[i] @ A, gram[0] if first else ones @ A, float(ones @ ones)

    sums = in_parallel(own_sums, range(len(folds)))
    for i, rows in enumerate(folds):
        gram, moments, total, total_weight = (
            np.add.reduce(part) for part in zip(*sums[:i], *sums[i + 1 :], strict=True)
        )
        variance, lost = variances(total, gram.diagonal(), total_weight)
        if lost[first:].any():
            yield _own(data, whole, rows)
        else:
            variance[:first] = 0
            yield _Fold(
                gram,
                moments,
                total_weight,
                np.sqrt(variance) if whole.spec.standardize else model.spread,
                blocks[i],
                targets[i],
                sums[i][0],
            )
