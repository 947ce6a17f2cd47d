import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from engine.errors import InputError
from tuiapp.reports.comparison import all_losses, compare
from tuiapp.reports.grid import cell_text, grid_text
from tuiapp.reports.groups import fit_groups, group_grid
from tuiapp.reports.readback import read_back, standards, unknowns

X = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 3)
Y = 0.1 + 2 * X + 0.05 * X * np.random.default_rng(0).normal(size=len(X))


@pytest.mark.parametrize(("flags", "power"), [("", 0), ("--weights 1/x", 1), ("--weights 1/x2", 2)])
def test_the_interval_is_the_inverted_prediction_band(analysed, flags, power):
    (found,) = read_back(
        analysed({"x": X, "y": Y}, "--loss", "l2", "--intervals", "classical", *flags.split()), [60]
    )
    ends = np.array([found.reading.low, found.reading.high])
    model = sm.WLS(Y, sm.add_constant(X), X**-power).fit()
    curve = model.get_prediction(np.c_[[1, 1], ends])
    half = stats.t.ppf(0.975, model.df_resid) * np.sqrt(curve.se_mean**2 + model.scale * ends**power)
    assert curve.predicted_mean + half * [1, -1] == pytest.approx([60, 60])


def test_a_row_supplies_its_own_weight(analysed):
    columns = {"x": [*X, "", "", ""], "y": [*Y, 60, 60, 60], "w": [*X**-2, 1e-2, 1e-4, ""]}
    precise, rough, missing = (each.reading for each in read_back(analysed(columns, "--weights", "w")))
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


def test_a_standard_at_zero_is_named_and_can_be_excluded(analysed):
    columns = {"x": [0, *X], "y": [0.1, *Y]}
    with pytest.raises(InputError, match="--exclude 2"):
        analysed(columns, "--weights", "1/x")
    assert standards(analysed(columns, "--weights", "1/x", "--exclude", "2")).rows[0][-1] == "excluded"


def test_losses_are_compared_with_refusals_in_their_place(analysed):
    analysis = analysed({"x": X, "y": Y}, "--delta", "0.5")
    named = all_losses(analysis)
    assert dict(named)["huber"] is analysis.fit and dict(named)["tukey"].spec.delta == "auto"
    grid = compare([*named, ("pin", "too few rows")])
    assert grid.rows[-1][:2] == ("pin", None) and grid.rows[-1][-1] == "too few rows"


def test_groups_are_fitted_apart_and_listed_worst_first(opened):
    order = np.random.default_rng(1).permutation(43)
    x, y = np.r_[X, X, 1][order], np.r_[Y, 3 * Y, 1][order]
    names = np.array([*["calm"] * 21, *["noisy"] * 21, "lonely"])[order]
    workspace, dataset = opened(
        {"x": x, "y": y, "g": names}, "--by", "g", "--loss", "l2", "--add", "calm:3,6.1"
    )
    results = {result.name: result for result in fit_groups(workspace, dataset)}
    assert results["noisy"].analysis.fit.coef[0] == pytest.approx(np.polyfit(X, 3 * Y, 1)[0])
    assert results["calm"].analysis.fit.n == 22
    rows = group_grid(results.values()).rows
    assert [(row[0], row[-1][:6]) for row in rows] == [
        ("lonely", "failed"),
        ("noisy", ""),
        ("calm", "EDITED"),
    ]


def test_one_analysis_of_grouped_data_is_of_the_first_group(analysed):
    analysis = analysed({"x": X, "y": Y, "g": ["b", "a", "a"] * 7}, "--by", "g")
    assert (analysis.sample.group, analysis.fit.n) == ("b", 7)


def test_progress_can_cancel_the_groups(opened):
    def cancel(_):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        list(fit_groups(*opened({"x": X, "y": Y, "g": ["a"] * 21}, "--by", "g"), cancel))
