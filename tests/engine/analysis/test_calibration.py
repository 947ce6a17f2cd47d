import numpy as np
import pytest
from scipy import stats

import engine
from engine.analysis.calibration import Calibration

X = np.repeat([1.0, 3, 10, 30, 100, 300, 1000], 2)


def test_read_back_on_a_line_inverts_the_prediction_band():
    x = np.arange(10.0)
    y = 2 * x + 1 + np.sin(5 * x)
    slope, intercept = np.polyfit(x, y, 1)
    k = stats.t.ppf(0.975, 8) ** 2 * ((y - slope * x - intercept) ** 2).sum() / 8
    d, sxx = 7.0 - y.mean(), ((x - x.mean()) ** 2).sum()
    ends = x.mean() + np.sort(np.roots([slope**2 - k / sxx, -2 * slope * d, d * d - 1.1 * k]))
    reading = engine.invert(engine.fit(x, y, loss="l2", intervals="classical"), 7.0)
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


@pytest.mark.parametrize("weight", [0, -1, np.inf, np.nan, lambda x: -x, lambda x: 0 * x])
def test_a_weight_must_be_positive(weight):
    with pytest.raises(engine.InputError) as refusal:
        engine.invert(engine.fit(X, 2 * X + np.sin(X)), 50, weight)
    assert refusal.value.kind == "weight"


@pytest.mark.parametrize("seed", range(20))
def test_a_polynomials_solutions_are_numpys_roots(seed):
    rng = np.random.default_rng(seed)
    unit, degree = 10.0 ** rng.integers(-9, 9), rng.integers(2, 6)
    t = np.linspace(-1, 1, 30)
    y = np.polynomial.chebyshev.chebval(t, rng.normal(size=degree + 1)) + 0.01 * rng.normal(size=30)
    fit, reading = (
        engine.fit(unit * (t + 5), y, loss="l2", degree=degree),
        rng.uniform(*np.quantile(y, [0.1, 0.9])),
    )
    roots = (np.polynomial.Polynomial.fit(t, y, degree) - reading).roots()
    expected = [root.real for root in np.sort(roots) if root.imag == 0 and abs(root) <= 1]
    found = engine.invert(fit, reading)
    assert (found.x, *found.others) == pytest.approx(unit * (np.array(expected) + 5), rel=1e-9, abs=0)


def test_a_reading_just_under_a_peak_has_both_solutions():
    x = np.linspace(-2, 2.3, 21)
    found = engine.invert(engine.fit(x, 1 - x * x, degree=2), 1 - 1e-8)
    assert (found.x, *found.others) == pytest.approx((-1e-4, 1e-4), rel=1e-4)


def test_the_ends_of_the_standards_are_in_range():
    fit = engine.fit(X, 3 * X + 0.1)
    assert [engine.invert(fit, y).flags for y in (3.1, 3000.1)] == [("no interval",)] * 2


@pytest.mark.parametrize("hill", [1.3, -1.3])
def test_a_curve_is_inverted_and_readings_beyond_its_asymptotes_are_flagged(hill):
    dose = np.repeat([0, 0.01, 0.1, 1, 10, 100, 1000], 3) * 1e-9
    with np.errstate(divide="ignore"):
        y = 0.1 + 2 / (1 + (3e-9 / dose) ** hill) + 0.01 * np.random.default_rng(1).normal(size=21)
    fit = engine.fit(dose, y, model="4pl")
    bottom, top, ec50, slope = (fit.params[name].value for name in ("bottom", "top", "ec50", "hill"))
    found = engine.invert(fit, 0.7)
    assert found.x == pytest.approx(ec50 * ((0.7 - bottom) / (top - 0.7)) ** (1 / slope), rel=1e-10, abs=0)
    edges = np.array(fit.band([found.low, found.high], "prediction"))
    assert np.abs(edges - 0.7).min(axis=0) == pytest.approx([0, 0], abs=1e-9)
    sides = ["below_range", "above_range"][:: 1 if hill > 0 else -1]
    for reading, side in zip((-1, 3), sides, strict=True):
        beyond = engine.invert(fit, reading)
        assert (beyond.x, [flag.kind for flag in beyond.flags]) == (None, ["unreached", side])
    near_zero_dose = float(fit.predict([0])[0]) + np.sign(hill) * 1e-3
    assert engine.invert(fit, near_zero_dose).low == 0


def test_a_pole_is_not_a_solution():
    fit = engine.fit(X, 5 * X / (20 + X) + 0.01 * np.sin(X), model="michaelis")
    assert [engine.invert(fit, y).x for y in (5.5, 9, 500)] == [None] * 3


def test_x_in_its_own_units_through_a_logarithm():
    y = 38 - 3.3 * np.log10(X) + 0.1 * np.sin(np.arange(14))
    fit = engine.fit(np.log10(X), y)
    own = Calibration(fit, X, lambda x: np.log10(x)[:, None]).read([20, 33, 45])
    for found in own:
        logged = engine.invert(fit, found.y)
        expected = 10 ** np.array([logged.x, logged.low, logged.high])
        assert (found.x, found.low, found.high) == pytest.approx(expected, rel=1e-9)
        assert found.flags == logged.flags


def test_many_readings_at_once_equal_each_alone():
    fit = engine.fit(X, 2 * X + 20 * np.sin(np.arange(14)), degree=2, weights=1 / X)
    rng = np.random.default_rng(0)
    y, weights, counts = rng.uniform(-500, 2500, 9000), rng.uniform(1e-3, 1, 9000), rng.integers(1, 4, 9000)
    together = Calibration(fit).read(y, weights, counts)
    for i in (0, 1, 2, 8191, 8192, 8999):
        alone = engine.invert(fit, y[i], weights[i], counts[i])
        assert (together[i].x, together[i].low, together[i].high) == pytest.approx(
            (alone.x, alone.low, alone.high)
        )
