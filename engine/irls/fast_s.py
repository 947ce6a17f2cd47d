"""The search for the S-estimate, after fast-S (Salibián-Barrera and Yohai, 2006).

Many exact fits to a few rows each take a couple of steps, and the best go on. All candidates move at once,
as rows of one array.
"""

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.irls.problem import Problem
from engine.irls.scale import QUARTILE, S_TUNING, m_scale
from engine.losses import Tukey
from engine.progress import report_progress
from engine.solvers.distances import clean_halves, remoteness
from engine.solvers.squares import leverages

SEED = 20_250_101
#: From this many parameters, 600 random sets may hold no clean one when 40% of the rows are bad.
_RANDOM_SETS_FAIL = 9


def search(problem: Problem) -> Floats:
    """The few best candidates for the unpenalised S-estimate, one per row."""
    if problem.model is not problem.design.model:
        return _search(problem)
    # The search does not depend on the loss, δ or λ, so a sweep over those makes it once.
    return problem.design.remembered(search, lambda: _search(problem))


def _search(problem: Problem) -> Floats:
    n, k = problem.A.shape
    rng = np.random.default_rng(SEED)
    sample = problem.take(_sample(problem, max(2000, 10 * k)))
    small = sample.take(_sample(sample, max(200, 5 * k)))
    count = int(np.clip(4e7 / k**3, 20, 1000 if n <= 100 and k > 3 else 150 * min(k, 4)))
    keep = int(np.clip(1e5 / (len(sample.y) * k), 12, 150))  # small samples have many rival minima
    thetas = _refine(small, _elemental(small, count, rng), steps=2, keep=keep)
    thetas = _refine(
        sample,
        np.vstack([thetas, _informed(sample), _deterministic(sample)]),
        steps=5,
        keep=max(6, keep // 3),
    )
    thetas = _refine(sample, thetas, steps=20 if keep > 50 else 8, keep=max(6, keep // 3))
    # Candidates that are heading for the same minimum need only one finish.
    total = _total(sample)
    unit = m_scale(sample.residuals(thetas[0]), total)
    best = [thetas[0]]
    for theta in thetas[1:]:
        apart = (
            min(sample.size(theta - other) for other in best) > (0.03 if sample is problem else 0.5) * unit
        )
        if apart and (len(best) == 4 or m_scale(sample.residuals(theta), total) > 1.02 * unit):
            break
        if apart:
            best.append(theta)
    return np.array(best)


def _sample(problem: Problem, count: int) -> Ints | slice:
    """About `count` rows, and those of highest leverage, so that a rare 0/1 column is not left empty."""
    n, k = problem.A.shape
    rows = thinned(n, count)
    if isinstance(rows, slice) or problem.gram is None:
        return rows
    leverage = leverages(problem.A, problem.gram)
    rare = np.flatnonzero(leverage > max(count / n / 8, 4 * k / n))
    return np.union1d(rows, rare[np.argsort(-leverage[rare])[: max(count // 8, 3 * k)]])


def _elemental(problem: Problem, count: int, rng: "np.random.Generator") -> Floats:
    """Exact fits to `count` random sets of k rows. A row that adds nothing is swapped for one that does."""
    n, k = problem.A.shape
    size = np.sqrt((problem.A**2).mean(axis=0)) + 1e-300
    A = problem.A / size
    length = np.sqrt((A**2).sum(axis=1)) + 1e-300
    thetas, span = np.zeros((count, k)), np.zeros((count, k, k))

    def beyond(vectors: Floats, known: Floats) -> Floats:
        within: Floats = ((known @ vectors[:, :, None]).mT @ known)[:, 0]
        return vectors - within

    # Cutting shuffles into sets keeps a row from being drawn twice, which is slow to mend.
    shuffles = rng.permuted(np.tile(np.arange(n), (count // max(1, n // k) + 1, 1)), axis=1)
    sets = np.resize(shuffles[:, : max(1, n // k) * k], (count, k))
    for j, rows in enumerate(sets.T):
        report_progress()
        new = beyond(A[rows], span[:, :j])
        if len(stale := np.flatnonzero(np.linalg.norm(new, axis=1) < 1e-7 * length[rows])):
            probes = beyond(rng.normal(size=(len(stale), k)), span[stale, :j])
            fresh = np.abs(probes @ A.T) > 1e-6 * length
            rows[stale] = np.argmax(fresh * rng.random(fresh.shape), axis=1)
            new[stale] = beyond(A[rows[stale]], span[stale, :j])
        norm = np.linalg.norm(new, axis=1)
        norm[norm < 1e-9 * length[rows]] = np.inf
        span[:, j] = new / norm[:, None]
        thetas += span[:, j] * ((problem.y[rows] - (A[rows] * thetas).sum(axis=1)) / norm)[:, None]
    result: Floats = thetas / size
    return result


def _informed(problem: Problem) -> Floats:
    """Near-l1 fits to all rows and to the central half: what works when random sets are never clean."""
    half = len(problem.y) // 2
    far = remoteness(problem.A, np.partition(problem.A, half, axis=0)[half])
    central = np.minimum(1, np.partition(far, half)[half] / far) ** 16
    masks = np.array([np.ones(len(far)), central])
    thetas = np.zeros((2, problem.A.shape[1]))
    for _ in range(8):
        r = problem.y - thetas @ problem.A.T
        floor = 0.1 * np.abs(r).mean(axis=1, keepdims=True).clip(None, _medians(r)) + 1e-100
        thetas += _solve_each(problem.A, masks * floor / np.abs(r).clip(floor, None), r)
    return thetas


def _deterministic(problem: Problem) -> Floats:
    """Least squares on halves of the rows that a cluster of outliers stays out of.

    With 30% of the rows bad, one random set of 21 in 1,800 is clean, so these are what finds the minimum.
    """
    n, k = problem.A.shape
    if k < _RANDOM_SETS_FAIL or n < 3 * k:
        return np.zeros((0, k))
    halves = clean_halves(np.column_stack([problem.A, problem.y]))
    return _solve_each(problem.A, halves * 1.0, np.broadcast_to(problem.y, halves.shape))


def _total(problem: Problem) -> float:
    """What Σχ must come to: (n − k)/2, or a sample's share of that."""
    n, k = problem.A.shape
    return max(1, n - k * n / problem.observations.n) / 2


def _medians(r: Floats) -> Floats:
    half = r.shape[1] // 2
    return np.partition(np.abs(r), half, axis=1)[:, half : half + 1]


def _refine(problem: Problem, thetas: Floats, steps: int, keep: int) -> Floats:
    """Take `steps` S-steps from every candidate, and return the `keep` of smallest scale, best first."""
    k, total = problem.A.shape[1], _total(problem)
    tukey, tiny = Tukey(), problem.rounding(np.zeros(k))
    r = problem.y - thetas @ problem.A.T
    delta = _medians(r) * (S_TUNING / QUARTILE) + tiny

    def rescaled(delta: Floats) -> Floats:
        result: Floats = (
            delta * np.sqrt(tukey.share(tukey.reach(r, delta)).sum(axis=1, keepdims=True) / total) + tiny
        )
        return result

    for _ in range(steps):
        delta = rescaled(delta)
        thetas = thetas + _solve_each(problem.A, tukey.weight(r, delta), r)
        r = problem.y - thetas @ problem.A.T
    hopeful = np.argsort(rescaled(delta := rescaled(delta))[:, 0])[: 4 * keep]
    thetas, r, delta = thetas[hopeful], r[hopeful], delta[hopeful]
    # Where Σχ is flat in s, rescaling crawls and would misrank the best. Newton's method on log s does not.
    for limit in (0.5, 0.3, 0.2, 0.1, 0.05):
        v = tukey.reach(r, delta)
        excess, slope = tukey.share(v).sum(axis=1) - total, 6 * np.vecdot(v, (1 - v) ** 2)
        delta = delta * np.exp((excess / (slope + 1e-9)).clip(-limit, limit))[:, None]
    return thetas[np.argsort(delta[:, 0])[:keep]]


def _solve_each(A: Floats, weights: Floats, r: Floats) -> Floats:
    """One weighted least-squares step for each row of `weights` and `r`."""
    report_progress()
    n, k = A.shape
    if k <= len(weights) and n * k * k < 2e7:
        grams = (weights @ (A[:, :, None] * A[:, None, :]).reshape(n, k * k)).reshape(-1, k, k)
    else:
        grams = np.array([(A.T * w) @ A for w in weights])
    diagonal = np.einsum("cii->ci", grams)
    diagonal += 1e-11 * diagonal + 1e-200
    steps: Floats = np.linalg.solve(grams, ((weights * r) @ A)[:, :, None])[:, :, 0]
    return steps
