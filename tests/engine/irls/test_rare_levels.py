"""Factors whose levels differ greatly in size, with one reading in twenty far too high."""

import numpy as np
import pytest

import engine


def sites(seed, n, count, rarest):
    """The predictors, y, which rows are bad, each row's level, and the true coefficients."""
    rng = np.random.default_rng(seed)
    shares = np.geomspace(1, rarest, count)
    level, x = rng.choice(count, n, p=shares / shares.sum()), rng.normal(size=n)
    effects, bad = rng.normal(0, 10, count), rng.random(n) < 0.05
    y = 2 * x + effects[level] + rng.normal(size=n) + 15 * bad
    return np.c_[x, level[:, None] == np.arange(1, count)], y, bad, level, np.r_[2, effects[1:] - effects[0]]


@pytest.mark.parametrize("options", [{"loss": "mm"}, {"loss": "tukey"}, {"loss": "tukey", "lam": 1e-6}])
def test_a_robust_start_keeps_every_level(options):
    X, y, _, _, truth = sites(0, 60_000, 58, 2e-3)
    assert engine.fit(X, y, **options).coef == pytest.approx(truth, abs=1)


def test_the_level_without_a_column_is_kept_too():
    X, y, bad, level, _ = sites(1, 40_000, 40, 2e-3)
    X[:, -1] = level == 0  # the rarest is now the one that the others are measured from
    fit = engine.fit(X, y, loss="mm")
    assert fit.weights[~bad].min() > 0


@pytest.mark.parametrize("loss", ["mm", "tukey"])
def test_groups_that_share_a_slope_can_start_robustly(loss):
    X, y, _, level, _ = sites(2, 200, 4, 0.3)
    fits = engine.fit_groups(X[:, 0], y, level, loss=loss, share=["x"])
    assert fits[0].coef[0] == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(("seed", "n", "count", "loss"), [(1, 1500, 12, "huber"), (3, 30_000, 40, "l2")])
def test_an_outlier_in_a_rare_level_is_not_uneven_noise(seed, n, count, loss):
    X, y, bad, _, _ = sites(seed, n, count, 0.01)
    fit = engine.fit(X, y, loss=loss)
    assert fit.noise_model.kind == "even"
    assert fit.outliers[bad].all()


def test_a_level_with_many_rows_can_have_its_own_noise():
    X, y, _, level, _ = sites(4, 1500, 6, 0.2)
    y += np.random.default_rng(5).normal(size=len(y)) * 4 * (level == 5)
    assert engine.fit(X, y).noise_model.data["varies_with"] == "x6"


@pytest.mark.parametrize(("loss", "kind"), [("l2", "disagrees"), ("huber", "outliers")])
def test_the_second_opinion_blames_no_good_row_of_a_rare_level(loss, kind):
    X, y, bad, _, _ = sites(1, 60_000, 58, 5e-3)
    found = engine.verdict(engine.fit(X, y, loss=loss))
    assert found.kind == kind
    assert bad[found.rows].all()
