"""The published figures of the first lesson's data."""

from importlib.resources import files

import numpy as np
import pytest

import engine

DATA = files("tuiapp.lessons") / "data"
X, Y = np.loadtxt(DATA / "huber_train.csv", delimiter=",", skiprows=1).T
TEST = tuple(np.loadtxt(DATA / "huber_test.csv", delimiter=",", skiprows=1).T)


def test_the_delta_table():
    found = engine.sweep(X, Y, over="delta", values=[0.1, 0.3, 1, 3, 10], test=TEST, truth=(1, 2))
    assert [
        f"{t.coef[0]:.3f} {t.intercept:.3f} {t.distance:.3f} {t.beyond} {t.test_mse:.4f}" for t in found
    ] == [
        "2.185 1.059 0.194 28 0.0674",
        "2.229 1.100 0.250 10 0.0885",
        "2.580 1.340 0.672 6 0.4215",
        "3.599 2.023 1.898 6 3.1520",
        "4.168 2.427 2.596 0 5.8933",
    ]


@pytest.mark.parametrize(
    ("loss", "slope"), [("l2", 4.168), ("l1", 2.211), ("tukey", 2.071), ("huber", 2.369)]
)
def test_slopes(loss, slope):
    assert round(engine.fit(X, Y, loss=loss).coef[0], 3) == slope


def test_automatic_delta_against_the_standard_deviation():
    assert round(engine.fit(X, Y).delta, 3) == 0.586
    assert round(1.345 * engine.fit(X, Y, loss="l2").residuals.std(), 2) == 3.14


def test_first_iterations():
    slopes = [round(step.coef[0], 6) for step in engine.steps(X, Y, delta=0.3)]
    assert slopes[:4] == [4.168269, 3.484965, 2.959982, 2.611949]


def test_influence_is_bounded():
    lifted = Y.copy()
    lifted[np.argsort(X)[-6:]] += 40 - np.array([9.5, 9, 8.5, 8, 7.5, 7])
    assert engine.fit(X, lifted, delta=0.3).coef == pytest.approx(engine.fit(X, Y, delta=0.3).coef, rel=1e-10)
    assert round(engine.fit(X, lifted, loss="l2").coef[0], 3) == 12.323


@pytest.mark.parametrize(("delta", "words"), [(0.1, "δ is below the noise"), (10, "this is least squares")])
def test_the_cure_is_tukey_and_not_another_delta(delta, words):
    found = engine.verdict(engine.fit(X, Y, delta=delta))
    assert words in found.text
    assert found.remedy == {"loss": "tukey", "delta": "auto"}
    assert set(found.rows) == set(np.argsort(X)[-6:])
