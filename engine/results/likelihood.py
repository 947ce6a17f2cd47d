"""Which rows are outliers and which variance law holds, decided together by restricted likelihood.

An ordinary row is normal about the model, with the variance that a law gives it. An outlier may be off by
any amount. Each law refits the ordinary rows by weighted least squares, through the Jacobian, so nothing
here depends on the loss that left the residuals.
"""

from dataclasses import dataclass
from math import e, lgamma, log, pi

import numpy as np

from engine.arrays import Bools, Floats
from engine.caching import lazy
from engine.progress import report_progress
from engine.results.distributions import t_log_peak
from engine.solvers.distances import medians, remoteness
from engine.solvers.squares import ridged_inverses

#: An outlier's density is this over its distance from the model. The value sets how often a clean sample
#: has a row flagged: about 3 in 100 at five rows, and 1 in 100 from fifteen.
_OUTLIER_DENSITY = 0.035
#: Within this many standard errors the outliers' density is flat, so that being close is no sign of one.
_NEAR = 3.0
#: The lowest standard goes wrong more often than another row: by the series' span, up to this factor.
#: Without that, a floor to the noise would nearly always be the likelier account of a bad one.
_LOWEST_STANDARD = 35
#: More replicates than the first number share that factor. More than the second share of the rows, such as
#: an indicator's zeros, are no standard. With the factor, it would be likeliest that all were outliers.
_REPLICATES, _LOWEST_SHARE = 4, 0.34
#: A rounded reading this many steps from the model is ordinary, however rare.
ORDINARY_STEPS = 1.5
#: A row whose leverage is this near to 1 pins the refit, and its t would be made of rounding.
_PINNED = 1e-5
#: The error of a leverage, for each unit of the variance inflation in its refit.
_LEVERAGE_ERROR = 1e-13
#: A row is only judged against others that leave this many degrees of freedom.
LEAST_DOF = 2
#: This many outliers may have a common cause.
_CLUSTER = 3
#: With fewer degrees of freedom, either allowance would flag too many good rows.
_AMPLE_DOF = 8
#: Among so few rows the false alarms are shared out by how far each row can move the fit, within these
#: multiples of an equal share. The row at the end is the hardest to check, and the dearest to miss.
_SHARES = (0.2, 3.0)
#: The tightest half of normal residuals ends near 0.7 σ, so this many times its edge is about 3 σ. Among few
#: rows it ends much nearer, and the factor is doubled at this many degrees of freedom.
_WIDENING, _FEW = 4.0, 10
_MOST_MOVES, _CONCENTRATION_STEPS = 12, 3


@dataclass(frozen=True, eq=False)
class Rows:
    """A fit's residuals and Jacobian, both times √weight, and the laws to be tried on them."""

    r: Floats
    J: Floats
    predictors: Floats
    #: (laws, rows), each law up to a factor; and the log of each law's prior.
    variances: Floats
    log_prior: Floats
    #: Which laws make σ proportional to the signal or to x.
    proportional: Bools
    #: Each row's resolution, and the size of residual that floats explain.
    step: Floats
    rounding: float

    @lazy
    def log_variances(self) -> Floats:
        return np.log(self.variances)

    @lazy
    def densities(self) -> Floats:
        """(laws, rows): an outlier's density times its distance."""
        if len(self.r) - self.J.shape[1] < _AMPLE_DOF:
            leverages = self.leverages(self.refit(1 / self.variances)[0]).clip(_PINNED, 1 - _PINNED)
            influence = leverages / (1 - leverages)
            shares: Floats = (influence / influence.mean(axis=1, keepdims=True)).clip(*_SHARES)
            return _OUTLIER_DENSITY * shares
        least, most = self.variances.min(axis=1, keepdims=True), self.variances.max(axis=1, keepdims=True)
        lowest = self.proportional[:, None] & (self.variances <= 1.01 * least)
        count = np.count_nonzero(lowest, axis=1, keepdims=True)
        limit = (_LOWEST_STANDARD * _REPLICATES / count.clip(_REPLICATES, None)).clip(1, None)
        is_standard = lowest & (count <= _LOWEST_SHARE * len(self.r))
        return _OUTLIER_DENSITY * np.where(is_standard, np.minimum(np.sqrt(most / least), limit), 1)

    @lazy
    def floor(self) -> Floats:
        """The variance that rounding alone gives each row."""
        return self.step**2 / 12 + self.rounding**2

    @property
    def most_outliers(self) -> int:
        return max(0, (len(self.r) - self.J.shape[1] - 1) // 2)

    @lazy
    def remoteness(self) -> Floats:
        return remoteness(self.predictors, medians(self.predictors))

    def refit(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each row of `weights`, the inverse of JᵀWJ and the least-squares change of the parameters."""
        report_progress()
        # With the ridge, a parameter that no row holds stays put.
        inverses = ridged_inverses((self.J.T * weights[:, None, :]) @ self.J, 1e-14)
        return inverses, (inverses @ ((weights * self.r) @ self.J)[:, :, None])[:, :, 0]

    def leverages(self, inverses: Floats) -> Floats:
        """(laws, rows): the variance of each law's refitted value over the row's own."""
        leverages: Floats = np.abs(np.einsum("lkn,kn->ln", inverses @ self.J.T, self.J.T)) / self.variances
        return leverages


class Split:
    """One division of the rows into ordinary ones and outliers, with every law fitted to the ordinary."""

    def __init__(self, rows: Rows, ordinary: Bools) -> None:
        self.rows, self.ordinary = rows, ordinary
        self.outliers = len(ordinary) - int(np.count_nonzero(ordinary))
        self.dof = dof = len(ordinary) - self.outliers - rows.J.shape[1]
        self.weights = ordinary / rows.variances
        self.inverses, self.shifts = rows.refit(self.weights)
        self.residuals = rows.r - self.shifts @ rows.J.T
        self.bare_squares: Floats = np.vecdot(self.weights, self.residuals**2)
        # Rounded readings can lie on the model by luck, so the variance of rounding is counted as well.
        self.least_scales: Floats = self.weights @ rows.floor / (len(ordinary) - self.outliers)
        self.squares = self.bare_squares + self.weights @ rows.floor
        volume = np.linalg.slogdet(self.inverses)[1] - rows.log_variances @ ordinary
        #: For each law, the log of its prior times the restricted likelihood of the ordinary rows.
        self.scores: Floats = (
            rows.log_prior + (volume - dof * np.log(pi * self.squares)) / 2 + lgamma(dof / 2)
        )

    @lazy
    def _predictions(self) -> tuple[Floats, Floats]:
        """(laws, rows): each row's t against the other ordinary rows, and the standard error in it."""
        rows, inside = self.rows, self.ordinary
        leverages = rows.leverages(self.inverses)
        spread = np.where(inside, (1 - leverages).clip(_PINNED, None), 1 + leverages)
        miss = np.abs(np.where(inside, self.residuals / spread, self.residuals))
        own = self.weights * (self.residuals**2 / spread + rows.floor)
        # Under a steep law one row can be nearly all of the sum, and what is left of it would be rounding.
        inflation = np.vecdot(abs(self.inverses.diagonal(0, 1, 2)), self.weights @ rows.J**2).clip(1, None)
        lost = np.minimum(_LEVERAGE_ERROR * inflation[:, None] / spread, 1) * self.squares[:, None]
        others = np.maximum(self.squares[:, None] - own, lost) / np.maximum(self.dof - inside, 1)
        error = np.sqrt(others * rows.variances * np.where(inside, 1 / spread, spread))
        judged = (miss > ORDINARY_STEPS * rows.step) & (spread > _PINNED)
        return np.where(judged, miss / error, 0), error

    @lazy
    def _joint(self) -> Floats:
        """`scores`, with the outliers' own density and the prior of there being so many."""
        if not self.outliers:
            return self.scores
        t, error = (part[:, ~self.ordinary] for part in self._predictions)
        joint: Floats = self.scores + np.log(
            self.rows.densities[:, ~self.ordinary] / (t.clip(_NEAR, None) * error)
        ).sum(axis=1)
        return joint - _log_ways(len(self.ordinary), self.outliers)

    @lazy
    def score(self) -> float:
        """The log probability of this split, over all laws. Splits of the same rows can be compared by it."""
        score = float(np.logaddexp.reduce(self._joint))
        if self.outliers >= _CLUSTER and self.dof >= _AMPLE_DOF:
            score += max(0.0, self._alike()) + max(0.0, self._remote())
        return score

    def _alike(self) -> float:
        """The log odds that the outliers are all off by about one amount, rather than each by its own."""
        count, out, law = self.outliers, ~self.ordinary, self.best
        t, error = (part[law, out] for part in self._predictions)
        apart = np.log(_OUTLIER_DENSITY / (t.clip(_NEAR, None) * error)).mean()
        noise = self.squares[law] / self.dof * self.rows.variances[law, out].mean()
        variance = max(self.residuals[law, out].var(ddof=1), noise)
        return float((count - 2) * (-log(2 * pi * e * variance) / 2 - apart))  # a mean and a spread cost two

    def _remote(self) -> float:
        """The log odds that they were drawn from the rows furthest out in x, rather than from all alike."""
        n, count = len(self.ordinary), self.outliers
        within = 1 + np.flatnonzero(~self.ordinary[np.argsort(-self.rows.remoteness, kind="stable")])
        among = np.arange(1, count + 1)
        factorials = np.r_[0, np.log(np.arange(1, n + 1)).cumsum()]
        inner = factorials[within] - factorials[among] - factorials[within - among]
        outer = factorials[n - within] - factorials[count - among] - factorials[n - within - count + among]
        return _log_ways(n, count) - float((inner + outer).min()) - log(n)

    @property
    def best(self) -> int:
        return int(self._joint.argmax())

    @property
    def t(self) -> Floats:
        """Each row's t against the other ordinary rows, under the best law."""
        t: Floats = self._predictions[0][self.best]
        return t

    @lazy
    def better(self) -> Bools | None:
        """The ordinary rows after the changes that each raise the score, or None if there are none."""
        t, inside, n = self._predictions[0], self.ordinary, len(self.ordinary)
        # The log odds that a row is ordinary, under each law.
        own, other = max(self.dof - 1, 1), self.dof
        dof = np.where(inside, own, other)
        level = np.where(
            inside,
            t_log_peak(own) + log((n - self.outliers) / (self.outliers + 1)),
            t_log_peak(other) + log((n - self.outliers + 1) / max(self.outliers, 1)),
        )
        odds = (
            level - (dof + 1) / 2 * np.log1p(t * t / dof) + np.log(t.clip(_NEAR, None) / self.rows.densities)
        )
        exponents = (self._joint - np.logaddexp.reduce(self._joint))[:, None] + np.where(inside, -odds, odds)
        gains = np.exp(exponents.clip(-700, 700)).sum(axis=0)
        if (back := ~inside & (gains > 1)).any():
            more: Bools = inside | back
            return more
        room = min(self.rows.most_outliers - self.outliers, max(1, self.dof // 8))
        worst = np.argsort(-gains * inside)[: min(room, np.count_nonzero(inside & (gains > 1)))]
        if not len(worst):
            return None
        fewer = inside.copy()
        fewer[worst] = False
        return fewer


def _log_ways(n: int, count: int) -> float:
    return lgamma(n + 1) - lgamma(count + 1) - lgamma(n - count + 1)


def most_probable(rows: Rows, starts: list[Bools] | None = None) -> Split:
    """The best split that is reached from `starts`; or else from all rows, and from their tightest half."""
    seen: dict[bytes, Split] = {}

    def climb(ordinary: Bools | None) -> Split:
        path: list[Split] = []
        while ordinary is not None and len(path) < _MOST_MOVES:
            key = ordinary.tobytes()
            if key not in seen:
                seen[key] = Split(rows, ordinary)
            if path and seen[key].outliers > path[-1].outliers and seen[key].score <= path[-1].score:
                break
            path.append(seen[key])
            ordinary = path[-1].better
        return path[-1]

    if starts is not None:
        return max(map(climb, starts), key=lambda split: split.score)
    first = climb(np.ones(len(rows.r), dtype=bool))
    if rows.most_outliers < 2:  # leaving each row out has tried every split
        return first
    others = [start for start in _concentrated(rows, first) if np.count_nonzero(start != first.ordinary) > 1]
    return max([first, *map(climb, others)], key=lambda split: split.score)


def _concentrated(rows: Rows, first: Split) -> list[Bools]:
    """The rows near least-trimmed-squares fits, which outliers that hide each other cannot move.

    They start from the rows nearest to the fit, to the middle of the predictors, and to the best law's refit.
    """
    kept = len(rows.r) - rows.most_outliers
    precision = 1 / rows.variances[[0, 0, first.best]]
    squares = np.vstack([rows.r**2, rows.remoteness, first.residuals[first.best] ** 2 * precision[2]])
    for _ in range(_CONCENTRATION_STEPS):
        edge = np.partition(squares, kept - 1, axis=1)[:, kept - 1 : kept]
        squares = precision * (rows.r - rows.refit(precision * (squares <= edge))[1] @ rows.J.T) ** 2
    edge = np.partition(squares, kept - 1, axis=1)[:, kept - 1 : kept]
    widening = _WIDENING * (1 + _FEW / (len(rows.r) - rows.J.shape[1]))
    return list(squares <= widening**2 * edge)
