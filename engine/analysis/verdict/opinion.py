"""The second opinion: a high-breakdown fit of the same model, to a sample of the rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import EPS, Bools, Data, Floats
from engine.caching import lazy
from engine.errors import InputError
from engine.fitting import Job
from engine.irls.rare_levels import balanced_rows
from engine.results.fit import Fit
from engine.results.noise import Noise
from engine.results.residuals import MOST_TERMS, SAMPLE_ROWS
from engine.spec import Spec

#: With more terms, random subsets are never clean, and the noise estimate's own starts do as well as MM.
_SEARCHED_TERMS = 60

#: Fits of other forms, each with the options that choose it.
Rivals = dict[Fit, dict[str, Any]]


def fit_or_none(data: Data, spec: Spec, alike: Fit | None = None) -> Fit | None:
    """`alike` is a fit to the same data, whose robust start is used again."""
    try:
        fit = Job(data, spec, design=alike.design if alike else None).fit()
    except InputError:
        return None
    return None if fit.status == "not_converged" else fit


class Opinion:
    """It depends on neither the loss, δ nor λ, so the fits of one design share it."""

    def __init__(self, fit: Fit) -> None:
        self.rows = balanced_rows(fit.problem, SAMPLE_ROWS)
        model, observations = fit.problem.model, fit.observations
        X = model.in_units(model.predictors()[self.rows])
        # The predictors are rebuilt to rounding, and a dose of zero must stay zero.
        X = np.where(np.abs(X) <= 8 * EPS * np.abs(X).max(axis=0), 0, X)
        weights = None if observations.prior is None else observations.prior[self.rows]
        self.data = Data(
            X, observations.y[self.rows] + observations.offset, weights, fit.predictors, fit.y_name
        )
        n, k = len(X), model.size
        plain: dict[str, Any] = dict.fromkeys(("start", "delta", "weights", "intervals", "share"))
        self.spec = fit.spec.replace(
            loss="mm" if k <= _SEARCHED_TERMS else "huber", penalty="none", lam=0, **plain
        )
        #: None with too many terms, or with too few rows for them.
        self.fit: Fit | None = None
        if k <= MOST_TERMS and n > 2 * k:
            self.fit = fit_or_none(self.data, self.spec)
        #: The model's own form and its rivals, once they have been needed.
        self.rivals: tuple[Fit | None, Rivals] | None = None

    @classmethod
    def of(cls, fit: Fit) -> "Opinion":
        return fit.design.remembered("opinion", lambda: cls(fit))


class Review:
    """A fit beside the second opinion, and the better of their two accounts of the sample's noise."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.opinion = fit, Opinion.of(fit)
        self.data, robust = self.opinion.data, self.opinion.fit
        self.sampled = len(self.data.y) < fit.n
        self.source = fit
        if robust is not None and (
            self.sampled or fit.lam or robust.noise_estimate.score > fit.noise_estimate.score + 1
        ):
            self.source = robust
        #: Whether the account comes from refitting the whole model to these very rows.
        self.refitted = self.source is robust or not (self.sampled or fit.lam or fit.dof > MOST_TERMS)

    @property
    def noise(self) -> Noise:
        return self.source.noise_estimate

    @lazy
    def sigma(self) -> Floats:
        """σ of each reading in the sample, in y's units."""
        return self.source.observations.unweighted(self.noise.sigma)

    def refit(self, **options: Any) -> Fit | None:
        """Least squares on the ordinary rows, weighted by their noise."""
        data = (
            replace(self.data, weights=(self.sigma.min() / self.sigma) ** 2)
            if self.noise.uneven
            else self.data
        )
        return fit_or_none(data.take(self.noise.ordinary), self.opinion.spec.replace(loss="l2", **options))

    def gap(self, fit: Fit) -> float:
        """How far a fit lies from that one at the ordinary rows: a root mean square, in σ."""
        noise, rows = self.noise, self.noise.ordinary
        gaps = (self.data.y - fit.function.evaluate(self.data.X)) / self.sigma - noise.z
        return float(np.linalg.norm((gaps * noise.sigma)[rows]) / np.linalg.norm(noise.sigma[rows]))

    @lazy
    def outliers(self) -> tuple[Bools, Floats]:
        """For each row given, whether it is an outlier, and its distance in σ."""
        fit, scatter = self.fit, self.fit.observations.scatter
        if self.source is fit or self.sampled:
            return fit.outliers, fit.standardized
        return scatter(self.noise.outliers * 1.0, 0) > 0, scatter(self.noise.z, 0)
