"""The verdict that one predictor's effect depends on another, so that the model needs their product."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from engine.analysis.adequacy import Unexplained, beats, chance
from engine.analysis.verdict.opinion import Review, fit_or_none
from engine.analysis.verdict.record import Verdict
from engine.arrays import Data
from engine.results.likelihood import LEAST_DOF

#: Pairs are tried among at most so many predictors.
_MOST_PREDICTORS = 20
#: How often chance may give so good a product, over all the pairs.
_LEVEL = 0.01
#: A product that leaves more than this share of the squared error is not worth a fit.
_PROMISING = 0.9


def missing_product(review: Review) -> Verdict | None:
    """A missing product passes for uneven noise, or for outliers at the corners of a factorial design."""
    fit, data, own = review.fit, review.data, review.opinion.fit or review.source
    n, p = data.X.shape
    if not (fit.spec.linear and fit.degree == 1 and 2 <= p <= _MOST_PREDICTORS and own.n == n) or own.lam:
        return None
    # The ordinary rows see past true outliers, and all rows see the corners that were taken for outliers.
    ordinary = own.noise_estimate.ordinary
    level, (i, j) = min(map(_best_pair, [data] if ordinary.all() else [data.take(ordinary), data]))
    if level > _LEVEL:
        return None
    X, names = data.X, (data.names[i], data.names[j])
    centre = X.mean(axis=0) if fit.spec.intercept else np.zeros(p)
    product = (X[:, i] - centre[i]) * (X[:, j] - centre[j])
    wider = replace(data, X=np.column_stack([X, product]), names=(*data.names, "*".join(names)))
    rival = fit_or_none(wider, review.opinion.spec)
    if rival is None or not beats(rival, own):
        return None
    # Among many pairs, one will suit the noisiest rows. So it must hold up under the noise that it leaves.
    sigma = rival.observations.unweighted(rival.noise_estimate.sigma)
    evened = replace(data, weights=(sigma.min() / sigma) ** 2).take(rival.noise_estimate.ordinary)
    if _best_pair(evened)[0] > _LEVEL:
        return None
    text = f"The model underfits: the effect of {names[0]} depends on {names[1]}."
    return Verdict("underfit", text, remedy={"product": names}, data={"reason": "interaction"})


def _best_pair(part: Data) -> tuple[float, tuple[int, int]]:
    """The chance that any product would gain as much as the best does on these rows, and its pair."""
    (n, p), factor = part.X.shape, np.sqrt(1.0 if part.weights is None else part.weights[:, None])
    pairs = list(combinations(range(p), 2))
    if n - p - 2 < LEAST_DOF:
        return 1.0, pairs[0]
    X = (part.X - part.X.mean(axis=0)) / (np.ptp(part.X, axis=0) + 1e-300)
    first, second = np.array(pairs).T
    columns = np.column_stack([part.y - part.y.mean(), X[:, first] * X[:, second]]) * factor
    J = np.column_stack([np.ones(n), X]) * factor
    left = columns - J @ np.linalg.lstsq(J, columns, rcond=1e-11)[0]
    sizes = (left * left).sum(axis=0)
    new = sizes[1:] > 1e-12 * (columns[:, 1:] ** 2).sum(axis=0)  # it may be among the predictors already
    gains = np.where(new, (left[:, 0] @ left[:, 1:]) ** 2 / (sizes[1:] + 1e-300), 0)
    before, best = float(sizes[0]), int(gains.argmax())
    after = max(before - float(gains[best]), 1e-14 * before)
    if not after < _PROMISING * before:
        return 1.0, pairs[0]
    return len(pairs) * chance(Unexplained(before, n - p - 1), Unexplained(after, n - p - 2)), pairs[best]
