"""The engine as a scikit-learn estimator. This is the only module that needs scikit-learn."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from engine.arrays import Floats, as_floats, needs_converting, picked, refuse_misaligned
from engine.errors import InputError
from engine.fitting import fit
from engine.spec import Spec


class RobustRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Robust, regularised regression. The parameters are the fields of `engine.Spec`.

    After `fit`: `coef_`, `intercept_`, `scale_`, `n_iter_`, and the whole `engine.Fit` as `fit_`.
    """

    def __init__(
        self,
        loss: str = Spec.loss,
        *,
        delta: float | str = Spec.delta,
        tau: float = Spec.tau,
        penalty: str | None = None,
        lam: float | str | None = None,
        l1_ratio: float = Spec.l1_ratio,
        degree: int | str = Spec.degree,
        standardize: bool = Spec.standardize,
        intercept: bool = Spec.intercept,
        start: str | None = None,
        intervals: str = Spec.intervals,
        model: str = Spec.model,
        guess: Any = None,
        fix: Any = None,
        bounds: Any = None,
    ) -> None:
        self.loss, self.delta, self.tau = loss, delta, tau
        self.penalty, self.lam, self.l1_ratio = penalty, lam, l1_ratio
        self.degree, self.standardize, self.intercept, self.start = degree, standardize, intercept, start
        self.intervals, self.model, self.guess, self.fix, self.bounds = intervals, model, guess, fix, bounds

    def fit(self, X: Any, y: Any, weights: Any = None) -> "RobustRegressor":
        """`weights` are relative inverse variances, not the repeat counts that `sample_weight` would mean."""
        options = self.get_params()
        if Spec(**options).make_loss().classifies:
            raise InputError(f"{self.loss} is not a regression loss: use engine.fit")
        refuse_misaligned(X=X, y=y, weights=weights)
        matrix, y = check_X_y(
            _numbers(X, "X"),
            _numbers(y, "y"),
            y_numeric=True,
            ensure_min_samples=2,
            dtype=np.float64,
            estimator=self,
        )
        validate_data(self, X, y, skip_check_array=True)
        as_given = hasattr(self, "feature_names_in_") or needs_converting(X)
        self.fit_ = fit(X if as_given else matrix, y, weights=weights, **options)
        if self.fit_.status == "not_converged":
            raise InputError(self.fit_.warnings[0], "not_converged")
        self.coef_, self.intercept_ = np.array(self.fit_.coef), self.fit_.intercept
        self.scale_, self.n_iter_ = self.fit_.scale, self.fit_.iterations
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        names = tuple(getattr(self, "feature_names_in_", ()))
        if names and set(getattr(X, "columns", ())) > set(names):
            X = picked(X, names)
        if needs_converting(X):
            validate_data(self, X, reset=False, skip_check_array=True)
            return self.fit_.predict(X)
        return self.fit_.predict(validate_data(self, X, reset=False, dtype=np.float64))


def _numbers(values: Any, name: str) -> Any:
    """scikit-learn would cast dates in the unit that they are stored in, and ignore a mask."""
    return as_floats(values, name) if needs_converting(values) else values
