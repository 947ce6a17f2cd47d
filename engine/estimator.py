"""The engine as a scikit-learn estimator. This is the only module that needs scikit-learn."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from engine.arrays import Floats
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
    ) -> None:
        self.loss, self.delta, self.tau = loss, delta, tau
        self.penalty, self.lam, self.l1_ratio = penalty, lam, l1_ratio
        self.degree, self.standardize, self.intercept, self.start = degree, standardize, intercept, start

    def fit(self, X: Any, y: Any, weights: Any = None) -> "RobustRegressor":
        """`weights` are relative inverse variances, not the repeat counts that `sample_weight` would mean."""
        options = self.get_params()
        if Spec(**options).make_loss().classifies:
            raise InputError(f"{self.loss} is not a regression loss: use engine.fit")
        matrix, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2, dtype=np.float64)
        self.fit_ = fit(X if hasattr(self, "feature_names_in_") else matrix, y, weights=weights, **options)
        if self.fit_.status == "not_converged":
            raise InputError(self.fit_.warnings[0])
        self.coef_, self.intercept_ = np.array(self.fit_.coef), self.fit_.intercept
        self.scale_, self.n_iter_ = self.fit_.scale, self.fit_.iterations
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.fit_.predict(validate_data(self, X, reset=False, dtype=np.float64))
