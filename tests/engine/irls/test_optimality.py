"""Answers checked against optimality conditions and against other solvers."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.svm import SVC

import engine
from tests.problems import excess_over_simplex, labelled, problem, standardised, violation

seeds = st.integers(0, 9999)
smooth = st.sampled_from(["l2", "huber", "tukey", "hampel", "mm"])
penalty = st.sampled_from(["ridge", "lasso", "elasticnet"])


@given(seeds, smooth, penalty, st.sampled_from([0, 1e-3, 0.1]), st.sampled_from([None, None, 20_000]))
def test_smooth_fits_are_stationary(seed, loss, penalty, lam, n):
    X, y = problem(seed, n=n)
    fit = engine.fit(X, y, loss=loss, penalty=penalty, lam=lam)
    assert fit.status == "converged"
    assert violation(fit, X, y) < 1e-7


@settings(max_examples=25)
@given(seeds, smooth, penalty)
def test_more_columns_than_rows(seed, loss, penalty):
    X, y = problem(seed, n=25, p=60, kind="outliers")
    fit = engine.fit(X, y, loss=loss, penalty=penalty, lam=0.1)
    assert fit.status == "converged"
    assert violation(fit, X, y) < 1e-7
    assert np.count_nonzero(fit.weights) >= 12


@given(seeds, st.sampled_from([0.05, 0.3, 0.5]), st.sampled_from([0, 0.01, 0.2]))
def test_quantile_matches_the_simplex(seed, tau, lam):
    X, y = problem(seed)
    fit = engine.fit(X, y, loss="quantile", tau=tau, penalty="lasso", lam=lam)
    assert excess_over_simplex(fit, X, y) < 1e-10
    sizes = np.abs(fit.coef * X.std(axis=0))
    assert not lam or ((sizes == 0) | (sizes > 1e-9)).all()


@pytest.mark.parametrize(("n", "p", "lam"), [(30, 70, 0.1), (5000, 2, 0), (5000, 3, 0.05)])
@pytest.mark.parametrize("kind", ["leverage", "dummies", "gross"])
def test_quantile_on_working_sets_matches_the_simplex(n, p, lam, kind):
    X, y = problem(1, n, p, kind)
    assert (
        excess_over_simplex(engine.fit(X, y, loss="quantile", tau=0.3, penalty="lasso", lam=lam), X, y)
        < 1e-10
    )


def test_elastic_net_matches_scikit_learn():
    X, y = problem(3, n=30, p=50, kind="normal")
    peer = ElasticNet(alpha=0.4 * (1 - 0.35), l1_ratio=0.7 / 1.3, tol=1e-14, max_iter=10**6).fit(
        standardised(X), y
    )
    fit = engine.fit(X, y, loss="l2", penalty="elasticnet", lam=0.4, l1_ratio=0.7)
    assert fit.coef * X.std(axis=0) == pytest.approx(peer.coef_, abs=1e-8)
    assert ((fit.coef == 0) == (peer.coef_ == 0)).all()


@pytest.mark.parametrize("n", [150, 40_000])
@pytest.mark.parametrize("lam", [0, 0.02])
def test_logistic_matches_scikit_learn(n, lam):
    X, y = labelled(1, n)
    weights = np.random.default_rng(2).uniform(0.2, 2, n)
    peer = LogisticRegression(C=1 / (2 * n * lam) if lam else 1e300, solver="newton-cholesky", tol=1e-13)
    peer.fit(X, y, weights / weights.mean())
    fit = engine.fit(X, y, loss="logistic", lam=lam, standardize=False, weights=weights)
    assert [fit.intercept, *fit.coef] == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=1e-8)
    assert fit.probability(X) == pytest.approx(peer.predict_proba(X)[:, 1], abs=1e-8)
    assert fit.error_rate == pytest.approx(1 - peer.score(X, y, weights))


def test_logistic_lasso_matches_scikit_learn():
    X, y = labelled(4, p=8)
    peer = LogisticRegression(
        C=1 / (150 * 0.04), l1_ratio=1, solver="saga", tol=1e-13, max_iter=10**5, random_state=0
    )
    fit = engine.fit(X, y, loss="logistic", penalty="lasso", lam=0.04)
    assert fit.coef * X.std(axis=0) == pytest.approx(peer.fit(standardised(X), y).coef_[0], abs=1e-8)
    assert (fit.coef == 0).any()


@pytest.mark.parametrize(("seed", "n", "p"), [(0, 150, 3), (1, 150, 3), (2, 30, 60), (3, 4000, 2)])
def test_hinge_matches_scikit_learn(seed, n, p):
    X, y = labelled(seed, n, p)
    peer = SVC(kernel="linear", C=1 / (2 * n * 0.05), tol=1e-7).fit(standardised(X), y)
    fit = engine.fit(X, y, loss="hinge", lam=0.05)
    assert fit.coef * X.std(axis=0) == pytest.approx(peer.coef_[0], abs=1e-6)
    *_, end = engine.steps(X, y, loss="hinge", lam=0.05)
    assert end.coef == pytest.approx(fit.coef, abs=1e-7)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize("y", [[0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 0, 1, 1, 1]])
@pytest.mark.parametrize("run", [engine.fit, engine.steps])
def test_separable_classes_are_refused(loss, y, run):
    with pytest.raises(engine.InputError, match="separable"):
        run([1, 2, 3, 4, 4 if y[3] else 5, 6, 7, 8], y, loss=loss)


@pytest.mark.parametrize("seed", range(6))
def test_no_exact_fit_to_a_few_rows_has_a_smaller_scale_than_the_s_estimate(seed):
    X, y = problem(seed, n=14, p=2, kind="leverage")
    A = np.c_[np.ones(14), X]

    def scale(rows):
        r = y - A @ np.linalg.solve(A[rows], y[rows])
        return brentq(lambda s: (1 - (1 - np.minimum(1, (r / 1.54764 / s) ** 2)) ** 3).sum() - 5.5, 1e-6, 1e6)

    assert engine.fit(X, y, loss="mm").scale <= min(scale(list(rows)) for rows in combinations(range(14), 3))


@pytest.mark.parametrize("n", [80, 30_000])
def test_the_robust_start_copes_with_rare_columns_and_leverage(n):
    rng = np.random.default_rng(n)
    X = np.c_[rng.normal(size=n), np.zeros((n, 5))]
    X[np.arange(20), 1 + np.arange(20) // 4] = 1
    y = X @ np.arange(1.0, 7) + 0.1 * rng.normal(size=n)
    y[:20:4] += 30
    X[-n // 5 :, 0] += 20
    assert engine.fit(X, y, loss="mm").coef == pytest.approx(np.arange(1.0, 7), abs=0.25)


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize(("n", "seed"), [(60, 0), (3000, 1), (3000, 2), (30_000, 11), (30_000, 23)])
@pytest.mark.parametrize("far", [1e9, -1e9])
def test_a_far_out_row_does_not_make_the_classes_separable(loss, n, seed, far):
    X, y = labelled(seed, n=n)
    X[3, 0] = far
    fit = engine.fit(X, y, loss=loss)
    X, label, y = np.delete(X, 3, axis=0), y[3] - 0.5, np.delete(y, 3)
    rest = engine.fit(X, y, loss=loss)
    if rest.coef[0] * far * label < 0:  # on the wrong side, the row holds its coefficient at zero
        rest = engine.fit(X[:, 1:], y, loss=loss)
    assert fit.status == "converged"
    assert fit.objective * fit.n == pytest.approx(rest.objective * rest.n, rel=1e-6)
