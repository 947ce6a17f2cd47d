import numpy as np
import pytest
from scipy import stats

import engine

X = np.repeat([1.0, 3, 10, 30, 100, 300, 1000], 2)


def test_read_back_on_a_line_inverts_the_prediction_band():
    x = np.arange(10.0)
    y = 2 * x + 1 + np.sin(5 * x)
    slope, intercept = np.polyfit(x, y, 1)
    k = stats.t.ppf(0.975, 8) ** 2 * ((y - slope * x - intercept) ** 2).sum() / 8
    d, sxx = 7.0 - y.mean(), ((x - x.mean()) ** 2).sum()
    ends = x.mean() + np.sort(np.roots([slope**2 - k / sxx, -2 * slope * d, d * d - 1.1 * k]))
    reading = engine.invert(engine.fit(x, y, loss="l2"), 7.0)
    assert (reading.x, reading.low, reading.high) == pytest.approx(
        ((7 - intercept) / slope, *ends), rel=1e-10
    )


def test_weighted_huber_covers():
    rng, hits = np.random.default_rng(0), []
    for _ in range(1000):
        fit = engine.fit(X, 2 * X * (1 + 0.03 * rng.normal(size=14)), weights=X**-2)
        truth = 10 ** rng.uniform(0, 3)
        reading = engine.invert(fit, 2 * truth * (1 + 0.03 * rng.normal()), lambda x: x**-2)
        hits.append(reading.low <= truth <= reading.high)
    assert 0.93 <= np.mean(hits) <= 0.97


def test_flags():
    x = np.linspace(-2, 2, 21)
    fit = engine.fit(x, x * x + 0.01 * np.sin(40 * x), degree=2)
    twice = engine.invert(fit, 1)
    assert twice.flags == ("two solutions",)
    assert (twice.x, *twice.others) == pytest.approx((-1, 1), abs=0.01)
    assert "range" in engine.invert(fit, 9).flags[0]
    assert engine.invert(fit, -1).x is None


def test_a_slope_lost_in_noise_gives_an_unbounded_interval():
    x = np.arange(8.0)
    reading = engine.invert(engine.fit(x, np.sin(9 * x), loss="l2"), 0.1)
    assert (reading.low, reading.high) == (None, None)
