"""Curves as plates give them: few doses, duplicates, and now and then a bad well."""

import numpy as np
import pytest

import engine


def plates(count, doses, replicates):
    """Each plate has its own EC50, and one well that is fifteen times the noise too high."""
    rng = np.random.default_rng(0)
    x = np.tile(np.repeat(np.geomspace(0.2, 2000, doses), replicates), (count, 1))
    y = 100 * x / (x + 10 ** rng.uniform(0.7, 2, (count, 1))) + rng.normal(0, 2, x.shape)
    bad = rng.integers(x.shape[1], size=count)
    y[np.arange(count), bad] += 30
    return x, y, bad


def test_which_duplicate_is_the_outlier_does_not_depend_on_the_units():
    found = 0
    for x, y, bad in zip(*plates(40, 8, 2), strict=True):
        flags = [engine.fit(x, y * unit, model="4pl").outliers for unit in (1, 10, 0.037)]
        assert np.array_equal(flags[0], flags[1]) and np.array_equal(flags[0], flags[2])
        found += flags[0][bad]
    assert found >= 38


def test_stacked_curves_of_single_wells_end_where_single_fits_do():
    x, y, _ = plates(150, 10, 1)
    together = engine.fit_groups(x.ravel(), y.ravel(), np.repeat(np.arange(150), 10), model="4pl")
    for i, fit in together.items():
        assert fit.predict(x[i]) == pytest.approx(engine.fit(x[i], y[i], model="4pl").predict(x[i]), abs=1e-3)


def test_a_fit_crosses_the_level_stretch_between_two_far_duplicates():
    from scipy.optimize import least_squares

    x, y = np.repeat([0.2, 20, 2000], 2), np.array([3.2, -2.3, 22.6, 22.3, 97.6, 126.6])
    fit = engine.fit(x, y, model="michaelis")
    assert fit.status == "converged"
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "loss": "huber", "f_scale": fit.delta}
    theirs = least_squares(lambda p: y - p[0] * x / (p[1] + x), [100, 20], **tight)
    assert fit.objective == pytest.approx(2 * theirs.cost / len(x), rel=1e-8)


@pytest.mark.parametrize(("baseline", "hill", "curve"), [(0.08, 1.1, "4pl"), (0, 1, "michaelis")])
def test_a_small_baseline_tells_a_dose_response_from_enzyme_kinetics(baseline, hill, curve):
    rng, x = np.random.default_rng(1), np.repeat([0, *(3000 / 3.0 ** np.arange(10))], 3)
    signal = baseline + 2.3 * x**hill / (x**hill + 8**hill)
    for _ in range(10):
        y = signal * rng.normal(1, 0.04, len(x)) + rng.normal(0, 0.008, len(x))
        assert engine.verdict(engine.fit(x, y)).remedy["model"] == curve
