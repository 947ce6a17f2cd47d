"""What engine.fit accepts, what it refuses, and awkward data."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
from engine import InputError, Spec
from engine.results.equations import centred_equation
from tests.problems import problem

LOSSES = ["l2", "l1", "huber", "tukey", "hampel", "quantile", "mm"]
X, Y = problem(1, n=40, p=2)
LINE = np.arange(12.0)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names_and_predict_by_them(frame):
    table = frame({"dose": X[:, 0], "age": X[:, 1], "response": Y})
    fit = engine.fit(table[["dose", "age"]], table["response"])
    assert fit.terms == ("dose", "age")
    assert "response ~ dose + age" in str(fit)
    assert fit.coef == pytest.approx(engine.fit(X.tolist(), Y.tolist()).coef)
    assert fit.predict(table[["age", "dose"]]) == pytest.approx(fit.fitted)


def test_inputs_are_neither_changed_nor_kept():
    x, y, w = X.copy(), Y.copy(), np.linspace(0, 2, 40)
    fit, twin = engine.fit(x, y, weights=w), engine.fit(X, Y, weights=w.copy())
    assert (x == X).all() and (y == Y).all() and x.flags.writeable
    x[:], y[:], w[:] = 0, 0, 1
    assert (fit.residuals == twin.residuals).all() and (fit.leverage == twin.leverage).all()


def test_a_fit_survives_pickling():
    fit = engine.fit(X, Y, loss="mm")
    assert pickle.loads(pickle.dumps(fit)).stderr == pytest.approx(fit.stderr)


@pytest.mark.parametrize(
    ("x", "y", "options", "cause"),
    [
        ([1, 2, np.nan, 4], [1, 2, 3, 4], {}, "x is NaN at index 2"),
        ([1, 2, 3, 4], [1, np.inf, 3, 4], {}, "y is infinite at index 1"),
        ([1, 2, 3, 4], [0, np.nan, 1, 0], {"loss": "logistic"}, "y is NaN"),
        ([1, 2, 3], [1, 2], {}, "3 rows"),
        ([1, 2, 3], [1, 2, 4], {"weights": [1, -1, 1]}, "negative"),
        ([1, 2, 3], [1, 2, 4], {"weights": [0, 0, 0]}, "zero"),
        ([], [], {}, "too few rows"),
        ([1], [1], {}, "too few rows"),
        ([1, 2, 3], [1, 2, 4], {"degree": 3}, "too few rows"),
        ([1, 1, 2, 2], [1, 2, 4, 5], {"degree": 2}, "2 distinct values"),
        (["a", "b"], [1, 2], {}, "real numbers"),
        ([[1, 2], [3]], [1, 2], {}, "real numbers"),
        ([1, 2, 3], [1e300, 2, 4], {}, "limit"),
        ([1e300, -1e300, 3], [1, 2, 4], {}, "limit"),
        ([1, 2, 3], [1e-300, 2e-300, 4e-300], {}, "limit"),
        ([1, 2, 3], [1, 2, 4], {"loss": "hinge"}, "two values"),
        (np.c_[LINE, LINE**2, 3 * LINE + 1], LINE, {}, "x3 is collinear with x1:"),
        (X, Y, {"loss": "tukey", "delta": 1e-9}, "so small"),
        (X, Y, {"delta": -1}, "delta must be"),
        (X, Y, {"degree": 2.5}, "degree must be"),
        (X, Y, {"lambda_": 1}, "unknown option"),
        (X, Y, {"penalty": "none", "lam": 1}, "penalty is none"),
    ],
)
def test_refusals_name_the_cause(x, y, options, cause):
    with pytest.raises(InputError, match=cause):
        engine.fit(x, y, **options)


def test_penalty_and_lambda_default_from_each_other():
    assert (Spec(lam=1).penalty, Spec(penalty="lasso").lam, Spec().lam) == ("ridge", "cv", 0)
    assert Spec(lam=1).replace(penalty="none") == Spec()
    assert Spec(**Spec(penalty="lasso", lam=0).changed()) == Spec(penalty="lasso", lam=0)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("n", [2, 12, 3000])
@pytest.mark.parametrize("slope", [0, 0.1])
def test_exact_lines(loss, n, slope):
    x = np.arange(float(n))
    fit = engine.fit(x, 3 + slope * x, loss=loss)
    assert (fit.status, fit.stderr) == ("exact_fit", None)
    assert [fit.intercept, *fit.coef] == pytest.approx([3, slope], abs=1e-12)
    assert np.isfinite(fit.weights).all()


@pytest.mark.parametrize("loss", LOSSES[1:])
@pytest.mark.parametrize("n", [12, 5000])
@pytest.mark.parametrize("size", [5, 9.9e37])
def test_an_exact_line_with_an_outlier_of_any_size(loss, n, size):
    x = np.arange(float(n))
    fit = engine.fit(x, 3 + 0.1 * x + size * (x == 4), loss=loss)
    assert [fit.intercept, *fit.coef] == pytest.approx([3, 0.1], abs=1e-11)
    assert np.flatnonzero(fit.outliers).tolist() == [4]


@pytest.mark.parametrize("loss", ["huber", "tukey", "hampel", "mm"])
@pytest.mark.parametrize("n", [30, 6000])
def test_rounded_readings_floor_the_scale(loss, n):
    x = np.linspace(0, 1, n)
    y = 7 + 0.5 * (np.arange(n) % 10 == 5)
    fit = engine.fit(x, y, loss=loss)
    assert fit.scale == pytest.approx(0.5 / 12**0.5)
    assert "floored" in fit.warnings[0]


def test_a_constant_column_gets_a_zero():
    fit = engine.fit(np.c_[X[:, 0], np.full(40, 0.1), X[:, 1]], Y)
    assert fit.coef == pytest.approx(np.insert(engine.fit(X, Y).coef, 1, 0))
    assert np.isnan(fit.stderr[2]) and "x2 is constant" in fit.warnings[0]


@pytest.mark.parametrize("loss", LOSSES)
def test_a_cubic_in_timestamps(loss):
    t = np.linspace(-1, 1, 41)
    y = t**3 - t + np.random.default_rng(0).normal(0, 0.01, 41)
    stamps = 1.79e12 + 6e4 * np.arange(41)
    fit = engine.fit(stamps, y, loss=loss, degree=3)
    assert fit.predict(stamps) == pytest.approx(engine.fit(t, y, loss=loss, degree=3).fitted, abs=1e-9)
    assert "where t = (x - 1790001200000)/" in centred_equation(fit)


def test_degree_applies_to_each_predictor_as_far_as_its_values_allow():
    x = np.c_[X[:, 0], np.arange(40) % 2, np.arange(40) % 3]
    fit = engine.fit(x, Y, loss="l2", degree=3)
    assert fit.terms == ("x1", "x1^2", "x1^3", "x2", "x3", "x3^2")
    A = np.c_[np.ones(40), x[:, [0]] ** [1, 2, 3], x[:, 1], x[:, [2]] ** [1, 2]]
    assert [fit.intercept, *fit.coef] == pytest.approx(np.linalg.lstsq(A, Y)[0])


@pytest.mark.parametrize("standardize", [True, False])
def test_the_penalty_sees_weighted_centred_powers(standardize):
    x, w = X[:, 0] + 5, np.linspace(0.2, 1.8, 40)
    Z = (x - np.average(x, weights=w))[:, None] ** [1, 2, 3]
    Z -= np.average(Z, axis=0, weights=w)
    Z /= np.sqrt(np.average(Z**2, axis=0, weights=w)) if standardize else 1
    b = np.linalg.solve((Z.T * w) @ Z + 40 * 0.3 * np.eye(3), (Z.T * w) @ Y)
    fit = engine.fit(x, Y, loss="l2", degree=3, lam=0.3, weights=w, standardize=standardize)
    assert fit.fitted == pytest.approx(np.average(Y, weights=w) + Z @ b)


def test_no_intercept_passes_through_the_origin():
    fit = engine.fit(X[:, 0], Y, loss="l2", degree=2, intercept=False)
    assert (fit.intercept, fit.predict(0)[0]) == (0, 0)
    assert fit.coef == pytest.approx(np.linalg.lstsq(X[:, [0]] ** [1, 2], Y)[0])


def test_the_start_decides_where_tukey_ends():
    x = np.r_[LINE, 40, 41, 42]
    y = np.r_[LINE + np.sin(LINE) / 9, 2, 3, 2]
    assert engine.fit(x, y, loss="tukey").coef[0] == pytest.approx(1, abs=0.05)
    assert engine.fit(x, y, loss="tukey", start="l2").coef[0] < 0.3


def test_text_labels_classify():
    fit = engine.fit(LINE, list("aaabababbbbb"), loss="logistic")
    assert fit.classify([0, 11]).tolist() == ["a", "b"]
