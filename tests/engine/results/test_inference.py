import numpy as np
import pytest
import statsmodels.api as sm

import engine
from tests.problems import labelled, problem


def test_least_squares_matches_statsmodels():
    X, y = problem(0, n=30, p=2)
    w = np.linspace(1, 9, 30)
    fit, peer = (
        engine.fit(X, y, loss="l2", weights=w, intervals="classical"),
        sm.WLS(y, sm.add_constant(X), w).fit(),
    )
    assert fit.inference.p == pytest.approx(peer.pvalues)
    assert np.c_[fit.inference.low, fit.inference.high] == pytest.approx(peer.conf_int())
    assert fit.r2 == pytest.approx(peer.rsquared)
    bands = peer.get_prediction(sm.add_constant(X), weights=w)
    assert np.transpose(fit.band(X)) == pytest.approx(bands.conf_int())
    assert np.transpose(fit.band(X, "prediction", w)) == pytest.approx(bands.conf_int(obs=True))
    assert fit.leverage == pytest.approx(sm.OLS(y, peer.model.wexog).fit().get_influence().hat_matrix_diag)


def test_logistic_matches_statsmodels():
    X, y = labelled(0)
    peer = sm.Logit(y, sm.add_constant(X)).fit(disp=0, tol=1e-13)
    inference = engine.fit(X, y, loss="logistic").inference
    assert inference.stderr == pytest.approx(peer.bse)
    assert inference.p == pytest.approx(peer.pvalues)


@pytest.mark.parametrize(
    ("options", "repeats"),
    [({"loss": loss}, 250) for loss in ("tukey", "hampel", "mm")]
    + [({"loss": loss, "tau": 0.25}, 500) for loss in ("huber", "l1", "quantile")],
    ids=str,
)
def test_intervals_cover_at_twenty_rows_per_parameter(options, repeats):
    rng, hits = np.random.default_rng(1), []
    for i in range(repeats):
        noise = rng.standard_t(4, 100) if i % 2 else rng.normal(size=100)
        inference = engine.fit(rng.normal(size=(100, 4)), noise, **options).inference
        hits += list((inference.low[1:] < 0) & (inference.high[1:] > 0))
    assert not inference.approximate
    assert 0.93 <= np.mean(hits) <= 0.97


@pytest.mark.parametrize("loss", ["l1", "mm"])
def test_sandwiches_allow_for_uneven_noise(loss):
    rng, hits = np.random.default_rng(2), []
    for _ in range(300):
        x = rng.uniform(-1, 1, 600)
        inference = engine.fit(x, rng.normal(size=600) * (0.3 + abs(x)), loss=loss).inference
        hits.append(inference.low[1] < 0 < inference.high[1])
    assert np.mean(hits) > 0.91


def test_small_samples_are_labelled_and_penalised_fits_say_why_they_have_none():
    X, y = problem(0, n=30, p=2)
    assert "approximate" in engine.fit(X, y, intervals="classical").inference_note
    assert "approximate" not in engine.fit(X, y, loss="l2").inference_note
    fit = engine.fit(X, y, penalty="lasso", lam=0.1)
    assert fit.stderr is None and "lasso" in fit.inference_note


def test_robust_distance_unmasks_a_cluster_that_leverage_misses():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    X[:50] += 12
    fit = engine.fit(X, rng.normal(size=200))
    assert fit.robust_distance[:50].min() > 10 > 4.5 > fit.robust_distance[50:].max()
    assert np.median(fit.robust_distance[50:]) == pytest.approx(1.54, abs=0.2)
    assert fit.leverage[:50].max() < fit.leverage[50:].max()


def test_robust_r2_ignores_outliers():
    x = np.linspace(0, 1, 50)
    y = x + 0.01 * np.sin(99 * x) + 40 * (x == x[7])
    assert engine.fit(x, y).r2 > 0.99 > 0.1 > engine.fit(x, y, loss="l2").r2
