import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.optimize import curve_fit

import engine
from benchmarks.curves import DOSES, logistic, plate
from engine.selection.contrasts import contrasts
from engine.selection.stacked_lines import DeferredFit

CLASSICAL = {"loss": "l2", "intervals": "classical"}


def lines(seed=0, slopes=(2, 2, 2)):
    rng = np.random.default_rng(seed)
    g = np.repeat([0, 1, 2], [9, 12, 10])
    x = rng.uniform(20, 30, len(g))
    y = 3 * g + np.take(slopes, g) * x + rng.normal(size=len(g))
    return pd.DataFrame({"x": x, "y": y, "g": g, "w": rng.uniform(0.5, 2, len(g)) * (1 + g)})


def compounds(ec50s=(0.3, 3), noise=0.02):
    x, g = np.tile(DOSES, len(ec50s)), np.arange(len(ec50s)).repeat(len(DOSES))
    return (
        x,
        logistic(x, 0.1, 1.1, np.take(ec50s, g), 1.2) + noise * np.random.default_rng(0).normal(size=len(x)),
        g,
    )


@pytest.mark.parametrize(
    ("share", "formula", "names"),
    [("x", "y ~ 0 + C(g) + x", ("C(g)[1]", "x")), ("intercept", "y ~ x:C(g)", ("Intercept", "x:C(g)[1]"))],
)
def test_shared_terms_match_statsmodels(share, formula, names):
    d = lines()
    fit = engine.fit_groups(d[["x"]], d.y, d.g, weights=d.w, share=share, **CLASSICAL)[1]
    small, large = (smf.wls(each, d, weights=d.w).fit() for each in (formula, "y ~ x*C(g)"))
    assert [fit.intercept, *fit.coef] == pytest.approx(small.params[list(names)].tolist())
    assert fit.stderr == pytest.approx(small.bse[list(names)].tolist())
    assert (fit.sharing.f, fit.sharing.p) == pytest.approx(large.compare_f_test(small)[:2])
    assert fit.residuals == pytest.approx(small.resid[d.g == 1].to_numpy())


def test_a_difference_under_sharing_allows_for_the_common_slope():
    d = lines()
    found = contrasts(engine.fit_groups(d[["x"]], d.y, d.g, share="x", **CLASSICAL))
    assert list(found) == [1, 2] and list(found[2]) == ["intercept"]
    ends = smf.ols("y ~ C(g) + x", d).fit().conf_int().loc["C(g)[T.2]"]
    assert (found[2]["intercept"].low, found[2]["intercept"].high) == pytest.approx(ends.tolist())


def test_a_difference_without_sharing_is_welchs():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=7), rng.normal(2, 3, size=12)
    x, g = np.arange(19.0), np.repeat(["a", "b"], [7, 12])
    found = contrasts(engine.fit_groups(x, np.r_[a, b], g, model="m + 0*x", **CLASSICAL))["b"]["m"]
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    )


def test_groups_with_other_terms_are_not_compared():
    x = np.linspace(0, 1, 20)
    assert contrasts({degree: engine.fit(x, np.sin(3 * x), degree=degree) for degree in (2, 1)}) == {}


def test_a_shared_curve_and_its_ratio_match_scipy():
    x, y, g = compounds()
    fits = engine.fit_groups(x, y, g, model="4pl", share="bottom,top,hill", **CLASSICAL)

    def joint(x, bottom, top, ec50, hill, log_ratio):
        return logistic(x, bottom, top, ec50 * np.exp(log_ratio * g), hill)

    values, covariance = curve_fit(joint, x, y, [0.1, 1.1, 0.3, 1.2, 2], ftol=1e-14)
    errors, ratio = np.sqrt(covariance.diagonal()), contrasts(fits)[1]["ec50"]
    assert (fits[0].coef, fits[0].stderr) == (
        pytest.approx(values[:4], rel=1e-5),
        pytest.approx(errors[:4], rel=1e-4),
    )
    ends = np.exp(stats.t.interval(0.95, len(x) - 5, values[4], errors[4]))
    assert ratio.ratio and (ratio.low, ratio.high) == pytest.approx(ends, rel=1e-4)
    assert fits[0].scale == fits[1].scale and fits[0].sharing.dof == (3, len(x) - 8)


@pytest.mark.parametrize("loss", ["huber", "mm", "l1"])
def test_sharing_determines_a_group_that_never_reaches_its_plateau(loss):
    x, y, g = compounds((0.3, 300))
    y[4] += 0.5
    assert "ec50" in engine.fit_groups(x, y, g, model="4pl", loss=loss)[1].undetermined.names
    fit = engine.fit_groups(x, y, g, model="4pl", loss=loss, share="top,hill")[1]
    assert fit.params["ec50"].low < 300 < fit.params["ec50"].high
    assert list(fit.steps())[-1].coef == pytest.approx(fit.coef)


def test_a_shared_plateau_that_no_group_reaches_stays_undetermined():
    fits = engine.fit_groups(*compounds((400, 900), 0.01), model="4pl", share="top")
    assert all({"top", "ec50"} <= set(fit.undetermined.names) for fit in fits.values())


def test_the_robust_test_keeps_its_size_and_its_power_beside_an_outlier():
    def rejected(seed, slopes):
        d = lines(seed, slopes)
        y = d.y + 30 * (d.index == seed % len(d))
        return engine.fit_groups(d.x, y, d.g, share="x")[0].sharing.p < 0.05

    assert 0.01 <= np.mean([rejected(seed, (2, 2, 2)) for seed in range(200)]) <= 0.09
    assert np.mean([rejected(seed, (2, 2, 3.2)) for seed in range(20)]) >= 0.8


def test_a_group_too_small_is_refused_and_the_rest_share():
    d = lines()
    fits = engine.fit_groups(d.x, d.y, np.r_[9, d.g[1:]], share="x")
    assert fits[9].kind == "too_few_rows" and fits[0].coef == pytest.approx(fits[2].coef)


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"share": "slope"}, "unknown_parameter"),
        ({"share": "x", "lam": 1}, "conflict"),
        ({"share": "x", "degree": "cv"}, "conflict"),
        ({"share": "b", "model": "power", "fix": "b=1"}, "conflict"),
    ],
)
def test_refusals(options, kind):
    d = lines()
    with pytest.raises(engine.InputError) as refused:
        engine.fit_groups(d.x, d.y, d.g, **options)
    assert (refused.value.kind, refused.value.data["option"]) == (kind, "share")


@pytest.mark.parametrize(
    "options",
    [
        {"model": "4pl", "loss": "l2"},
        {"model": "4pl"},
        {"model": "4pl", "delta": 0.05, "fix": "bottom=0.15", "bounds": "top=:1.16"},
        {"model": "b + (t - b)/(1 + (c/x)^h)", "guess": "b=0,t=1,c=0.5,h=1", "loss": "l2"},
    ],
)
@pytest.mark.parametrize("alike", [True, False])
def test_a_stack_of_curves_equals_the_single_fits(options, alike):
    rng = np.random.default_rng(0)
    y = np.array([plate(rng, span=float(i > 0))[0] for i in range(12)])
    x = DOSES * (np.ones((12, 1)) if alike else rng.uniform(0.5, 2, (12, 1)))
    weights = np.ones_like(y) if alike else rng.uniform(0.5, 2, y.shape)
    fits = engine.fit_groups(
        x.ravel(), y.ravel(), np.arange(12).repeat(len(DOSES)), weights=weights.ravel(), **options
    )
    assert any(isinstance(fit, DeferredFit) for fit in fits.values())
    for i, fit in fits.items():
        single = engine.fit(x[i], y[i], weights=weights[i], **options)
        assert fit.coef == pytest.approx(single.coef, rel=1e-7)
        assert fit.scale == pytest.approx(single.scale, rel=1e-7)


def test_a_fit_of_very_many_parameters_has_only_the_freedom_that_they_leave():
    rng = np.random.default_rng(0)
    x = np.tile(np.arange(6.0), 100)
    fits = engine.fit_groups(x, 2 * x + rng.normal(size=600), np.arange(600) // 6, share=["x"])
    assert fits[0].sharing.dof == pytest.approx((99, 400), abs=3)
