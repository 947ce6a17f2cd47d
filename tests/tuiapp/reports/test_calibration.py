import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from engine.errors import InputError
from tuiapp.reports.grid import cell_text, grid_text
from tuiapp.reports.readback import read_back
from tuiapp.reports.run_page import page, standards

X = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 3)
Y = 0.1 + 2 * X + 0.05 * X * np.random.default_rng(0).normal(size=len(X))


@pytest.mark.parametrize(("flags", "power"), [("", 0), ("--weights 1/x", 1), ("--weights 1/x2", 2)])
def test_the_interval_is_the_inverted_prediction_band(analysed, flags, power):
    (found,) = read_back(
        analysed({"x": X, "y": Y}, "--loss", "l2", "--intervals", "classical", *flags.split()), [60]
    )
    ends = np.array([found.result.low, found.result.high])
    model = sm.WLS(Y, sm.add_constant(X), X**-power).fit()
    curve = model.get_prediction(np.c_[[1, 1], ends])
    half = stats.t.ppf(0.975, model.df_resid) * np.sqrt(curve.se_mean**2 + model.scale * ends**power)
    assert curve.predicted_mean + half * [1, -1] == pytest.approx([60, 60])


def unknowns(analysis, readings=()):
    return page(analysis, readings).tables["Samples"]


def test_a_row_supplies_its_own_weight(analysed):
    columns = {"x": [*X, "", "", ""], "y": [*Y, 60, 60, 60], "w": [*X**-2, 1e-2, 1e-4, ""]}
    precise, rough, missing = (each.result for each in read_back(analysed(columns, "--weights", "w")))
    assert rough.high - rough.low > 5 * (precise.high - precise.low)
    assert (precise.flags, missing.flags) == ((), ("mean weight assumed",))


def test_flags_and_width(analysed):
    x = np.linspace(0, 10, 21)
    columns = {
        "conc": [*x, ""],
        "od": [*(x * (10 - x) + 0.1 * np.sin(9 * x)), 16],
        "well": ["Plate 1 A12"] * 22,
    }
    grid = unknowns(analysed(columns, "--degree", "2"), [-5, 99])
    assert "two solutions, also 8.0" in grid.rows[0][-1] and "range" in grid.rows[1][-1]
    assert grid.rows[2][2] is None and "never" in grid.rows[2][-1]
    ordinary = unknowns(analysed({"conc": [*X, ""], "od": [*Y, 250.5], "well": ["Plate 1 A12"] * 22}))
    assert max(map(len, grid_text(ordinary).splitlines())) <= 78


def test_a_date_is_read_back_as_a_date(analysed):
    days = np.arange(1, 21)
    analysis = analysed({"day": [f"2024-03-{day:02}" for day in days], "y": days + 0.01 * np.sin(days)})
    assert cell_text(unknowns(analysis, [10.5]).rows[0][2]).startswith("2024-03-10 1")
    assert "recovery" not in standards(analysis).headings


def test_recovery_and_the_shift_under_other_losses(analysed):
    analysis = analysed({"x": X, "y": np.where(np.arange(21) == 18, 400, Y)}, "--exclude", "2")
    grid = standards(analysis)
    recoveries = [row[grid.headings.index("recovery")] for row in grid.rows]
    assert recoveries[18] == pytest.approx(2, rel=0.05) and np.median(recoveries) == pytest.approx(
        1, rel=0.05
    )
    assert (grid.rows[0][-1], grid.rows[18][-1]) == ("excluded", "outlier")
    loss, move = read_back(analysis, [150])[0].furthest
    assert loss == "l2" and move < -10


def test_a_standard_at_zero_is_a_blank_under_a_weight_rule(analysed):
    analysis = analysed({"x": [0, *X], "y": [0.1, *Y]}, "--weights", "1/x")
    assert analysis.fit.n == 21 and [row.line for row in analysis.dropped] == [2]
    assert page(analysis).tables["Blanks"].keys == [(2, "")]


def test_read_back_is_in_both_columns_own_units(analysed):
    columns = {
        "T": [*(270 + X), "", ""],
        "k": [*np.exp(20 - 5000 / (270 + X) + 0.01 * np.sin(7 * Y)), 20, 45],
    }
    analysis = analysed({**columns, "sample": [*"s" * 21, "a", "a"]}, "-y", "log(k)", "-x", "1/T")
    sample, typed = (each.result for each in read_back(analysis, [30]))
    expected = analysis.fit.coef[0] / (np.log(30) - analysis.fit.intercept)
    assert (sample.y, sample.x, typed.y, typed.x) == pytest.approx((32.5, expected, 30, expected))
    assert 270 < typed.low < sample.low < expected < sample.high < typed.high < 370
    assert standards(analysis).headings[2:4] == ("T", "k")
    with pytest.raises(InputError, match=r"log\(k\) has no finite value"):
        read_back(analysis, [-1])


def test_several_terms_of_one_column_are_read_back(analysed):
    y = np.log(X) + 0.02 * X + 0.01 * np.sin(7 * Y)
    analysis = analysed({"c": X, "y": y}, "-y", "y", "-x", "c", "-x", "log(c)")
    (found,) = read_back(analysis, [np.log(30) + 0.6])
    assert found.result.low < 30 < found.result.high < 31


def test_a_reading_beyond_an_asymptote_is_a_bound(analysed):
    y = 2 / (1 + 12 / X) + 0.01 * np.sin(7 * Y)
    grid = unknowns(analysed({"dose": [*X, ""], "od": [*y, 2.5]}, "--model", "4pl"))
    assert [cell_text(cell) for cell in grid.rows[0][2:]] == ["> 100", "beyond the asymptote"]
