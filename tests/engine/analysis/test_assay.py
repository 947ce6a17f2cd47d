from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import engine
from benchmarks import assay, replicates
from engine.analysis.assay_checks import accept, lack_of_fit
from engine.analysis.assay_limits import limits
from engine.analysis.assay_samples import read_samples
from engine.analysis.calibration import Calibration

LEVELS = np.array([1.0, 2, 5, 20, 100, 500, 1000])
X = np.repeat(LEVELS, 2)
EVEN = np.repeat(np.arange(0.0, 6), 2)
CLASSICAL = {"loss": "l2", "intervals": "classical"}


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def test_a_sample_is_its_mean_reading_with_the_band_for_a_mean():
    y = 1 + 2 * EVEN + 0.1 * noise(12)
    readings, labels = [6.1, 9, 5.8, 6.3, 6.1], ["a", "b", "a", "a", "a"]
    a, b, diluted = read_samples(engine.fit(EVEN, y, **CLASSICAL), readings, labels, [50, 1, 50, 50, 10])
    assert [(each.label, each.members) for each in (a, b, diluted)] == [
        ("a", (0, 2, 3)),
        ("b", (1,)),
        ("a", (4,)),
    ]
    assert (a.y, a.cv, b.cv) == pytest.approx(
        (np.mean([6.1, 5.8, 6.3]), stats.variation([6.1, 5.8, 6.3], ddof=1), None)
    )
    model = sm.OLS(y, sm.add_constant(EVEN)).fit()
    curve = model.get_prediction(np.c_[[1, 1, 1], np.array([a.low, a.x, a.high]) / 50])
    half = stats.t.ppf(0.975, 10) * np.sqrt(curve.se_mean**2 + model.scale / 3)
    assert curve.predicted_mean + half * [1, 0, -1] == pytest.approx([a.y] * 3)


@pytest.mark.parametrize("dilution", [0, -2, np.nan])
def test_a_dilution_must_be_positive(dilution):
    with pytest.raises(engine.InputError, match="dilution"):
        read_samples(engine.fit(X, X + noise(14)), [5], dilutions=dilution)


@pytest.mark.parametrize("slope", [2, -2])
def test_the_limits_of_a_line_are_the_textbooks(slope):
    y = 30 + slope * EVEN + 0.1 * noise(12)
    model = sm.OLS(y, sm.add_constant(EVEN)).fit()
    unit = np.sqrt(model.scale) / abs(model.params[1])

    def half(x, p):
        return stats.t.ppf(p, 10) * unit * np.sqrt(1 + 1 / 12 + (x - 2.5) ** 2 / (12 * EVEN.var()))

    found = limits(engine.fit(EVEN, y, **CLASSICAL))
    assert found.critical == pytest.approx(half(0, 0.95))
    assert found.lod == pytest.approx(optimize.brentq(lambda x: x - half(x, 0.95) - half(0, 0.95), 0, 5))
    assert found.loq == pytest.approx(optimize.brentq(lambda x: x - 3 * half(x, 0.975), 0, 5))
    assert (found.lod_ich, found.loq_ich) == pytest.approx((3.3 * unit, 10 * unit))


def test_the_ich_limits_of_a_curve_need_a_slope_at_zero():
    saturating = engine.fit(X, 5 * X / (20 + X) + 0.01 * noise(14), model="michaelis", **CLASSICAL)
    slope = saturating.params["vmax"].value / saturating.params["km"].value
    assert limits(saturating).lod_ich == pytest.approx(3.3 * saturating.scale / slope)
    for hill in (0.7, 1.5):
        found = limits(engine.fit(X, 2 / (1 + (30 / X) ** hill) + 0.01 * noise(14), model="4pl"))
        assert (found.lod_ich, found.loq_ich) == (None, None) and 0 < found.critical < found.lod < found.loq


def test_a_weight_rule_does_not_give_a_blank_no_noise():
    fit = engine.fit(X, 2 * X * (1 + 0.03 * noise(14)), weights=X**-2, **CLASSICAL)
    ruled = limits(Calibration(fit, rule=lambda x: x**-2))
    assert ruled.lod_ich == pytest.approx(3.3 * fit.sigma_at([1], 1)[0] / fit.coef[0])
    assert limits(fit).lod == pytest.approx(ruled.lod)
    of_fitted = engine.fit(X, 2 * X * (1 + 0.03 * noise(14)), weights="1/y2", **CLASSICAL)
    assert limits(of_fitted).lod == pytest.approx(ruled.lod, rel=0.05)


def test_there_are_no_limits_without_a_zero_or_a_band():
    y = np.log10(X) + 0.01 * noise(14)
    assert limits(Calibration(engine.fit(np.log10(X), y), X, lambda x: np.log10(x)[:, None])) is None
    assert limits(engine.fit(X - 50, y)) is None
    assert limits(engine.fit(X, y, lam=0.1)) is None


def test_results_beyond_a_limit_or_the_standards_get_a_bound():
    fit = engine.fit(EVEN, 1 + 2 * EVEN + 0.1 * noise(12), **CLASSICAL)
    found = limits(fit)
    xs = [-1, 0.9 * found.critical, 1.1 * found.critical, 1.1 * found.loq, 6]
    results = read_samples(fit, fit.predict(xs), dilutions=10)
    assert [each.less_than for each in results] == [10 * found.lod] * 2 + [10 * found.loq, None, None]
    assert [each.more_than for each in results] == [None] * 4 + [pytest.approx(50)]
    assert [[flag.kind for flag in each.flags] for each in results] == [
        ["below_lod", "below_range"],
        ["below_lod"],
        ["below_loq"],
        [],
        ["above_range"],
    ]


def reasons(standards=(), qcs=(), qc_levels=(3, 3, 40, 40, 800, 800), levels=X, **options):
    """The kinds of fault of a run on the line y = 2x, given the recoveries that are not 100%."""
    y, known = 2.0 * levels, np.array(qc_levels, dtype=float)
    read = 2 * known
    for values, changes in (y, standards), (read, qcs):
        for i, share in dict(changes).items():
            values[i] *= share
    found = accept(engine.fit(X, 2 * X), (levels, y), (known, read), **options)
    assert found.passed == (not found.reasons)
    return [reason.kind for reason in found.reasons]


def test_three_quarters_of_the_standards_must_pass_at_six_levels():
    assert reasons({2: 1.16, 4: 0.84, 6: np.nan}) == []
    assert reasons({2: 1.16, 4: 0.84, 6: np.nan, 8: 2}) == ["standards"]
    assert reasons({2: 1.15, 4: 0.85, 6: np.nan, 8: 2, 0: 1.2, 1: 0.8}) == []
    assert reasons({0: 1.21, 2: 2, 4: 2, 6: 2}) == ["standards"]
    assert reasons({2: 2, 3: 2, 4: 2, 5: 2}) == ["standards", "levels"]
    assert reasons(levels=np.r_[0, 0, LEVELS[:5]]) == ["levels"]
    assert reasons(levels=np.r_[0, 0, 0, LEVELS[:6]]) == []
    assert reasons(dict.fromkeys(range(14), 1.22), tolerance=(25, 25)) == []


def test_two_thirds_of_the_qcs_must_pass_and_half_at_each_level():
    assert reasons(qcs={0: 0.8, 2: 1.2}) == []
    assert reasons(qcs={0: 0.8, 2: 1.2, 4: np.nan}) == ["qcs"]
    assert reasons(qcs={4: 0.79, 5: 0.79}) == ["qc_level"]
    assert reasons(qcs={0: 1.18, 1: 1.18}, qc_levels=(1, 1, 40, 40)) == []


def test_a_diluted_qc_is_judged_after_its_dilution():
    found = accept(engine.fit(X, 2 * X), (X, 2 * X), ([5000], [1020], [10]))
    assert found.passed and found.qcs.recovery == pytest.approx([1.02])


def test_lack_of_fit_is_the_analysis_of_variance_against_the_levels_means():
    y = 2 * X**0.98 * (1 + 0.02 * noise(14))
    line = sm.WLS(y, sm.add_constant(X), X**-2).fit()
    f, p, dof = sm.WLS(y, 1.0 * (X[:, None] == LEVELS), X**-2).fit().compare_f_test(line)
    found = lack_of_fit(engine.fit(X, y, weights=X**-2, **CLASSICAL))
    assert (found.f, found.p, *found.dof) == pytest.approx((f, p, dof, 7))


def test_lack_of_fit_needs_replicates_that_differ():
    assert lack_of_fit(engine.fit(LEVELS, LEVELS + noise(7))) is None
    assert lack_of_fit(engine.fit(X, X + np.repeat(noise(7), 2))) is None
    assert lack_of_fit(engine.fit(X[:4], X[:4] + noise(4))) is None


def test_one_bad_well_does_not_hide_a_robust_fits_lack_of_fit():
    x = np.repeat(np.arange(8.0), 3)
    y = x + 0.01 * x * x + 0.02 * noise(24) + 5 * (np.arange(24) == 10)
    assert lack_of_fit(engine.fit(x, y)).p < 0.001 < 0.05 < lack_of_fit(engine.fit(x, y, loss="l2")).p


@pytest.mark.parametrize("name", ["line, even noise", "dilutions, 1/x2"])
def test_pooled_intervals_cover_and_the_detection_limit_holds(name):
    found = assay.simulate(assay.DESIGNS[name], "huber", runs=150)
    assert all(0.92 <= share <= 0.98 for share in found.covered)
    assert 0.92 <= found.detected <= (0.98 if name == "line, even noise" else 1)


def test_the_manuals_example_runs():
    page = (Path(__file__).resolve().parents[3] / "docs" / "calibration.md").read_text("utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["river"].low < 85.75 < names["river"].high and not names["run"].passed


def kinds(result):
    return [flag.kind for flag in result.flags]


def test_less_than_is_the_higher_of_the_loq_and_the_lowest_standard():
    x = np.repeat(np.arange(1.0, 7), 2)
    for sigma, reason in (0.05, "below_range"), (0.5, "below_loq"):
        fit = engine.fit(x, 2 * x + sigma * noise(12), **CLASSICAL)
        loq = limits(fit).loq
        (result,) = read_samples(fit, fit.predict(np.array([[0.9 * loq]])), dilutions=5)
        assert (result.less_than, kinds(result)[0]) == (pytest.approx(5 * max(loq, 1)), reason)
        assert "below_loq" in kinds(result)


@pytest.mark.parametrize("weights", ["rule", "column", "1/y2"])
def test_replicates_are_held_to_the_noise_at_their_own_level(weights):
    fit = engine.fit(X, X * (1 + 0.02 * noise(14)), weights="1/y2" if weights == "1/y2" else X**-2)
    calibration = Calibration(fit, rule=(lambda x: x**-2) if weights == "rule" else None)
    y = np.array([4, 6, 790, 810, 0.01, 0.02, 2000, 2060, 900, 3000, 5])
    priors = np.maximum(y, 1) ** -2 if weights == "column" else None
    found = read_samples(calibration, y, "aabbccddeef", weights=priors)
    assert [each.label for each in found if "disagree" in kinds(each)] == ["a", "e"]


@pytest.mark.parametrize("name", ["dilutions, 1/x2", "line, growing noise", "dilutions, no weights, singly"])
def test_good_replicates_are_seldom_said_to_disagree(name):
    good, bad = replicates.simulate(replicates.DESIGNS[name], "huber", runs=120)
    assert good.max() < 0.015 and ("singly" in name or bad.min() > 0.9)


def test_readings_of_known_x_get_the_range_flags_of_samples():
    x = assay.DESIGNS["4pl, even noise"].standards[2:]
    calibration = Calibration(engine.fit(x, 3 * x / (x + 250) + 0.01 * noise(14), model="4pl"))
    found = calibration.range_flags(np.array([0.1, 1, 2.6, 9, np.nan]))
    expected = [["below_range"], [], ["above_range"], ["above_range"], []]
    assert [[flag.kind for flag in own] for own in found] == expected


def test_a_lone_qc_fails_in_plain_words():
    y = X * (1 + 0.01 * noise(14))
    run = accept(engine.fit(X, y, weights=X**-2), (X, y), ([400], [262]))
    assert [reason.partition(" (")[0] for reason in run.reasons] == ["the only QC at 400 failed"]
