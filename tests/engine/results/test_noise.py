import subprocess
import sys

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats
from scipy.signal import lfilter

import engine

DOSES = np.repeat(3.0 ** np.arange(8), 4)


def normal(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def series(x=DOSES, seed=0):
    return x, 2 * x * (1 + 0.05 * normal(len(x), seed))


@pytest.mark.parametrize("loss", ["l2", "huber", "tukey", "l1"])
@pytest.mark.parametrize("copies", [5, 150])
def test_noise_in_proportion_is_measured_at_both_ends(loss, copies):
    fit = engine.fit(*series(np.tile(DOSES, copies)), loss=loss)
    assert fit.noise_model.kind == "uneven" and not fit.outliers.any()
    assert fit.sigma_at([1, 30, 2000]) == pytest.approx([0.1, 3, 200], rel=0.2)
    assert fit.standardized.std() == pytest.approx(1, abs=0.1)
    assert fit.sigma_at([0, -5]) == pytest.approx(fit.sigma_at([1, 1]))


@pytest.mark.parametrize("loss", ["l1", "tukey"])
def test_a_long_series_covers_though_few_top_rows_are_near_the_fit(loss):
    x = np.tile(DOSES, 22)
    slopes = [engine.fit(*series(x, seed), loss=loss).params["x"] for seed in range(15)]
    assert sum(slope.low < 2 < slope.high for slope in slopes) >= 12


def test_the_predictor_that_drives_the_noise_is_named():
    X = np.random.default_rng(1).uniform(1, 10, (300, 6))
    fit = engine.fit(X, X[:, 0] + X[:, 4] * normal(300))
    assert fit.noise_model.data["varies_with"] == "x5"
    assert "with x5" in fit.inference_note


def test_noise_that_falls_is_found_too():
    x = np.linspace(0, 10, 200)
    fit = engine.fit(x, x + (11 - x) * 0.1 * normal(200))
    assert fit.sigma_at([1, 9]) == pytest.approx([1, 0.2], rel=0.3)


def test_weights_that_do_not_suit_the_noise_are_seen_through():
    fit = engine.fit(DOSES, 2 * DOSES + normal(32), weights=DOSES**-2)
    assert fit.noise_model.kind == "uneven"
    assert fit.sigma_at([1, 2000], weights=[1, 2000.0**-2]) == pytest.approx([1, 1], rel=0.4)


def test_even_noise_in_many_rows_gets_the_textbook_intervals():
    x = np.linspace(0, 1, 300)
    for loss in ("l2", "huber", "mm", "l1"):
        auto, classical = (
            engine.fit(x, x + normal(300), loss=loss, intervals=how) for how in ("auto", "classical")
        )
        assert auto.noise_model.kind == "even"
        assert auto.stderr == pytest.approx(classical.stderr)


def test_units_do_not_change_the_estimate():
    x, y = series()
    fit = engine.fit(x, y)
    assert engine.fit(x * 1e-20, y * 1e30).stderr / [1e30, 1e50] == pytest.approx(fit.stderr, rel=1e-5)


@pytest.mark.parametrize("n", [1000, 30_000])
def test_serial_correlation_widens_the_slope_as_theory_says(n):
    x = np.arange(n)
    y = lfilter([0.6], [1, -0.8], normal(n))
    fit = engine.fit(x, y, loss="l2")
    assert fit.noise_model.kind == "serial"
    assert fit.noise_model.data["rho"] == pytest.approx(0.8, abs=0.05)
    assert fit.stderr[1] == pytest.approx(np.sqrt(12 / n**3 * 1.8 / 0.2), rel=0.2)


def test_a_slow_wander_under_white_noise_is_not_taken_for_a_quick_one():
    x = np.arange(5000)
    y = lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], normal(5000)) + normal(5000, 1)
    assert engine.fit(x, y).stderr[1] == pytest.approx(np.sqrt(12 / 5000**3 * (1.95 / 0.05 + 1)), rel=0.3)


def test_rounded_readings_that_mostly_lie_on_the_fit_are_not_exact():
    x = np.arange(40.0)
    fit = engine.fit(x, np.round(2 * x + 0.4 * normal(40)), loss="tukey")
    assert fit.status == "exact_fit" and not fit.exact and not fit.outliers.any()
    assert fit.noise_model.data["step"] == pytest.approx(1)
    assert fit.params["x"].low < 2 < fit.params["x"].high


@pytest.mark.parametrize("loss", ["l2", "huber"])
def test_outliers_at_the_largest_x_are_not_growing_noise(loss):
    x = np.linspace(1, 10, 40)
    fit = engine.fit(x, 2 * x + 0.2 * normal(40) + 8 * (x > 8.7), loss=loss)
    assert fit.noise_model.kind == "even" and fit.noise == pytest.approx(0.2, rel=0.25)
    assert np.array_equal(fit.outliers, x > 8.7)


def test_an_interval_allows_for_the_known_pull_of_an_outlier():
    x = np.arange(1.0, 9)
    y = x + 0.01 * np.sin(7 * x * x) - 2 * (x == 8)
    fit, clean = engine.fit(x, y), sm.OLS(y[:7], sm.add_constant(x[:7])).fit()
    pull, error, t = fit.coef[0] - clean.params[1], clean.bse[1], stats.t(fit.inference.dof)
    half = optimize.brentq(lambda h: t.cdf((h - pull) / error) - t.cdf((-h - pull) / error) - 0.95, 0, 1)
    assert fit.params["x"].high - fit.coef[0] == pytest.approx(half, rel=0.02)


def test_the_band_of_a_mean_lies_between_that_of_one_reading_and_the_curve():
    x = np.linspace(0, 1, 20)
    fit = engine.fit(x, x + normal(20), loss="l2", intervals="classical")
    curve, three = fit.half_width(0.5), fit.half_width(0.5, readings=3)
    assert three**2 - curve**2 == pytest.approx((stats.t.ppf(0.975, 18) * fit.scale) ** 2 / 3)
    assert fit.half_width(0.5, level=0.9) / curve == pytest.approx(
        stats.t.ppf(0.95, 18) / stats.t.ppf(0.975, 18)
    )
    for bad in ({"level": 1}, {"readings": -1}, {"readings": 1, "weights": 0}):
        with pytest.raises(engine.InputError):
            fit.half_width(0.5, **bad)


def test_the_bootstrap_repeats_and_agrees_with_the_formula():
    x, y = series()
    fit = engine.fit(x, y, loss="l2", intervals="bootstrap")
    A = sm.add_constant(x)
    influence = np.linalg.pinv(A)
    assert fit.stderr == pytest.approx(np.sqrt(influence**2 @ fit.sigma_at(x) ** 2), rel=0.06)
    assert np.array_equal(fit.stderr, engine.fit(x, y, loss="l2", intervals="bootstrap").stderr)


def test_the_bootstrap_gives_a_penalised_fit_its_spread():
    x = np.linspace(0, 1, 3000)
    y = x + 0.1 * normal(3000)
    fit = engine.fit(x, y, loss="l2", lam=1, intervals="bootstrap")
    assert "biased" in fit.inference_note
    assert fit.stderr[1] == pytest.approx(0.1 / x.std() / np.sqrt(3000) / 2, rel=0.1)


def test_the_bootstrap_of_two_classes_agrees_with_the_information():
    x = normal(10_000)
    y = x + np.random.default_rng(1).logistic(size=10_000) > 0
    plain, resampled = (engine.fit(x, y, loss="logistic", intervals=how) for how in ("auto", "bootstrap"))
    assert resampled.stderr == pytest.approx(plain.stderr, rel=0.15)


def test_a_plain_fit_and_its_verdict_import_no_scipy():
    code = (
        "import sys, engine; fit = engine.fit(range(12), [x + x * 7 % 5 / 9 for x in range(12)]);"
        "repr(fit), engine.verdict(fit); assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_blank_that_lies_on_the_line_is_no_outlier():
    x = np.repeat(np.arange(0.0, 11, 2), 2)
    for seed in range(60):
        y = 2 * x + np.random.default_rng(seed).normal(size=12) * (0.08 * x + 2e-4)
        fit = engine.fit(x, y)
        assert (abs(fit.standardized[fit.outliers]) > 2).all()


def test_a_faint_random_walk_is_reported_with_the_correlation_that_the_rows_show():
    rng = np.random.default_rng(0)
    for _ in range(10):
        fit = engine.fit(rng.normal(size=2000), rng.normal(size=2000) + 0.06 * rng.normal(size=2000).cumsum())
        r = fit.residuals
        assert fit.noise_model.data["rho"] == pytest.approx(np.corrcoef(r[1:], r[:-1])[0, 1], abs=0.02)
