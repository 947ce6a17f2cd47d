"""Verdicts on factorial designs, probes side by side, rounded drifts, two classes and spectra."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.signal import lfilter

import engine
from engine.solvers.squares import ridged_inverses

CORNERS = np.array(list(product([-1.0, 1], repeat=3)))


def factorial(seed, replicates, interaction):
    X = np.repeat(CORNERS, replicates, axis=0)
    noise = np.random.default_rng(seed).normal(0, 0.3, len(X))
    return X, 50 + X @ [8, 5, 3] + interaction * X[:, 0] * X[:, 1] + noise


@pytest.mark.parametrize("loss", ["l2", "huber", "mm"])
@pytest.mark.parametrize("replicates", [1, 3])
def test_a_missing_interaction_is_not_blamed_on_the_corners(loss, replicates):
    for seed in range(5):
        found = engine.verdict(engine.fit(*factorial(seed, replicates, 4), loss=loss))
        assert (found.kind, found.remedy) == ("underfit", {"product": ("x1", "x2")})


def test_a_missing_interaction_is_not_uneven_noise_and_its_remedy_mends_it():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (60, 3))
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(0, 0.2, 60)
    assert engine.verdict(engine.fit(X, y)).remedy == {"product": ("x2", "x3")}
    assert engine.verdict(engine.fit(np.c_[X, X[:, 1] * X[:, 2]], y)).kind == "fine"


def test_outliers_in_a_factorial_seldom_pass_for_an_interaction():
    kinds = Counter()
    for seed in range(60):
        X, y = factorial(seed, 3, 0)
        y[np.random.default_rng(seed).choice(24, 2, replace=False)] += 8
        kinds[engine.verdict(engine.fit(X, y)).kind] += 1
    assert kinds["outliers"] >= 57


def test_a_small_factorial_whose_terms_are_all_needed_does_not_overfit():
    X = np.vstack([CORNERS, np.zeros((3, 3))])
    X = np.c_[X, X * np.roll(X, 1, axis=1)]
    noise = np.random.default_rng(0).normal(0, 0.3, len(X))
    assert engine.verdict(engine.fit(X, X @ [8, 5, 3, 4, 2, 3] + noise)).kind != "overfit"
    assert engine.verdict(engine.fit(X, 8 * X[:, 0] + noise)).kind == "overfit"


@pytest.mark.parametrize(("probes", "shared"), [(2, 0), (3, 0.7)])
def test_probes_side_by_side_keep_their_serial_correlation(probes, shared):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(100):
        wander = lfilter([1], [1, -0.85], rng.normal(size=(250, probes + 1)), axis=0)[50:]
        y = shared * wander[:, :1] + np.sqrt(1 - shared**2) * wander[:, 1:]
        slope = engine.fit(np.repeat(np.arange(200), probes), y.ravel()).params["x"]
        covered += slope.low < 0 < slope.high
    assert covered >= 88


def test_a_drift_read_in_coarse_steps_is_no_curve():
    t = np.arange(200.0)
    for seed in range(5):
        true = 20.01 + 4e-4 * t + np.random.default_rng(seed).normal(0, 0.005, 200)
        assert engine.verdict(engine.fit(t, true.round(1))).kind != "underfit"
    assert engine.verdict(engine.fit(t, (20 + 2e-5 * t * t).round(1))).kind == "underfit"


@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_a_mistyped_x_among_two_classes_is_named(loss):
    rng = np.random.default_rng(0)
    x = rng.uniform(20, 80, 60)
    y = (0.2 * (x - 50) + rng.logistic(size=60) > 0) * 1.0
    assert engine.verdict(engine.fit(x, y, loss=loss)).kind == "fine"
    row = int(np.argmin(y))
    x[row] = 999
    found = engine.verdict(engine.fit(x, y, loss=loss))
    assert (found.kind, found.rows.tolist()) == ("leverage", [row])


def test_a_matrix_whose_rounding_cancels_the_ridge_stops_no_other():
    cancelling = np.ones((2, 2)) + 2.0**-46 * (1 - np.eye(2))
    found = ridged_inverses(np.array([cancelling, 2 * np.eye(2)]), 2.0**-46)
    assert found[1] == pytest.approx(np.eye(2) / 2)
    assert np.isfinite(found).all()


def test_a_spike_that_draws_huber_off_a_peak_is_not_a_flat_response():
    x = np.arange(600.0)
    y = 10 + 500 * np.exp(-((x - 250) ** 2) / 18) + np.random.default_rng(0).normal(0, 5, 600)
    y[450] += 20_000
    found = engine.verdict(engine.fit(x, y, model="peak"))
    assert (found.kind, found.rows.tolist()) == ("disagrees", [450])
    assert engine.fit(x, y, model="peak", **found.remedy).params["centre"].value == pytest.approx(
        250, abs=0.1
    )
