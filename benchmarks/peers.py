"""The peers in Python. Each gives its answer in the data's units."""

import numpy as np
import skglm
from sklearn import linear_model
from statsmodels.robust.robust_linear_model import RLM

import engine
from benchmarks.accuracy import Answer
from engine.arrays import Floats


class _Standardised:
    """Column-major and standardised, as a penalty needs and as coordinate descent likes."""

    def __init__(self, X: Floats) -> None:
        self.mean = X.mean(axis=0)
        self.Z = np.subtract(X, self.mean, order="F")
        self.sd = np.sqrt(np.einsum("ij,ij->j", self.Z, self.Z) / len(X))
        self.Z /= self.sd

    def answer(self, intercept: float, b: Floats, lam: float | Floats) -> Answer:
        coef = (b.T / self.sd).T
        return Answer(np.concatenate([[intercept - self.mean @ coef], coef]), lam)


def huber_regressor(X: Floats, y: Floats) -> Answer:
    model = linear_model.HuberRegressor(epsilon=1.345, alpha=0).fit(X, y)
    return Answer(np.r_[model.intercept_, model.coef_], 1.345 * model.scale_)


def statsmodels_rlm(X: Floats, y: Floats) -> Answer:
    return Answer(RLM(y, np.column_stack([np.ones(len(y)), X])).fit().params)


def skglm_huber(X: Floats, y: Floats, delta: float, lam: float) -> Answer:
    columns = _Standardised(X)
    model = skglm.GeneralizedLinearEstimator(
        skglm.datafits.Huber(delta), skglm.penalties.L1(lam / 2), skglm.solvers.AndersonCD()
    ).fit(columns.Z, y)
    return columns.answer(model.intercept_, model.coef_, lam)


def lasso_cv(X: Floats, y: Floats) -> Answer:
    """It standardises once, where the engine does so in each fold, and its path is a decade shorter."""
    columns, rows = _Standardised(X), np.arange(len(y))
    folds = [(np.delete(rows, fold), fold) for fold in engine.folds(len(y))]
    model = linear_model.LassoCV(cv=folds).fit(columns.Z, y)
    return columns.answer(model.intercept_, model.coef_, 2 * model.alpha_)


def lasso_path(X: Floats, y: Floats, tol: float) -> Answer:
    """Over the engine's default range for wide data: 100 values, down to a hundredth of the largest."""
    columns = _Standardised(X)
    alphas, b, _ = linear_model.lasso_path(columns.Z, y - y.mean(), eps=1e-2, tol=tol, max_iter=100_000)
    return columns.answer(float(y.mean()), b, 2 * alphas)


def logistic_regression(X: Floats, y: Floats, solver: str, tol: float) -> Answer:
    model = linear_model.LogisticRegression(C=np.inf, solver=solver, tol=tol).fit(X, y)
    return Answer(np.r_[model.intercept_, model.coef_[0]])
