import json

import numpy as np
import pytest
import statsmodels.api as sm

import engine
from tuiapp.reports import group_tables, text
from tuiapp.reports.comparison import compare
from tuiapp.reports.exports import BY_NAME
from tuiapp.reports.group_tables import group_grid
from tuiapp.reports.groups import fit_groups

X = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 3)
NOISE = np.random.default_rng(0).normal(size=(2, len(X)))
Y = 0.1 + 2 * X + 0.05 * X * NOISE[0]
COMPOUNDS = {
    "dose": [*X, *X],
    "od": (2 / (1 + [[5], [15]] / X) + 0.02 * NOISE).ravel(),
    "g": [*"a" * 21, *"b" * 21],
}


def test_losses_are_compared_with_refusals_in_their_place(analysed):
    analysis = analysed({"x": X, "y": Y}, "--delta", "0.5")
    named = analysis.losses()
    assert named["huber"] is analysis.fit and named["tukey"] is analysis.losses()["tukey"]
    grid = compare([*named.items(), ("pin", "too few rows")], analysis.dataset)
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


def test_only_the_groups_asked_for_are_refitted_unless_they_share(opened):
    assert [each.name for each in fit_groups(*opened(COMPOUNDS, "--by", "g"), only={"b"})] == ["b"]
    shared = opened(COMPOUNDS, "--by", "g", "--share", "dose")
    assert [each.name for each in fit_groups(*shared, only={"b"})] == ["a", "b"]


def test_a_groups_slope_has_its_interval(opened):
    grid = group_grid(fit_groups(*opened(COMPOUNDS, "--by", "g", "--loss", "l2", "--intervals", "classical")))
    row = grid.rows[grid.keys.index("b")]
    model = sm.OLS(COMPOUNDS["od"][21:], sm.add_constant(X)).fit()
    assert grid.headings[1:4] == ("slope", "low", "high")
    assert row[1:4] == pytest.approx((model.params[1], *model.conf_int()[1]))


def test_shared_curves_give_the_ratio_of_ec50_and_the_test(opened, analysed):
    flags = "--by", "g", "--model", "4pl", "--share", "top,bottom,hill"
    workspace, dataset = opened(COMPOUNDS, *flags)
    results = list(fit_groups(workspace, dataset))
    table, differences = group_tables.grids(results)
    ((group, what, ratio, low, high),) = differences.rows
    assert table.headings[1] == "ec50" and (group, what) == ("b", "ratio of ec50") and low < 3 < high
    first, second = json.loads(BY_NAME["json"].render_groups(results))
    assert second["against_first"]["ec50"]["value"] == pytest.approx(ratio) and first["against_first"] == {}
    assert f"p = {first['sharing']['p']:.2g}" in text.groups_text(results, workspace, dataset)
    wrongly = group_tables.grids(list(fit_groups(*opened(COMPOUNDS, *flags[:-1], "ec50"))))[-1]
    assert any("The data are against that" in note and "p < 0.001" in note for note in wrongly.notes)
    alone = analysed(COMPOUNDS, *flags, "--group", "b")
    assert alone.fit.params["ec50"].value == pytest.approx(second["params"]["ec50"]["value"])
    assert "The groups share" in text.fit_text(alone)


def test_groups_may_choose_different_degrees(opened):
    columns = COMPOUNDS | {"od": np.r_[X * X / 50, X] + NOISE.ravel()}
    workspace, dataset = opened(columns, "--by", "g", "--degree", "cv")
    results = list(fit_groups(workspace, dataset))
    assert [record["degree"] for record in json.loads(BY_NAME["json"].render_groups(results))] == [2, 1]
    (table,) = group_tables.grids(results)
    assert table.rows[table.keys.index("b")][table.headings.index("dose^2")] is None


def test_a_report_of_many_groups_details_the_worst_and_any_with_changes(opened, monkeypatch):
    monkeypatch.setattr(group_tables, "MOST_DETAILED", 1)
    columns = {"x": [*X] * 3, "y": np.r_[Y, 2 * Y, 3 * Y], "g": np.repeat(["changed", "plain", "worst"], 21)}
    results = list(fit_groups(*opened(columns, "--by", "g", "--exclude", "2:spilt")))
    report = BY_NAME["report"].render_groups(results).decode()
    assert [f"## g {name}" in report for name in ("changed", "plain", "worst")] == [True, False, True]
    assert "spilt" in report and "| plain |" in report


@pytest.mark.parametrize("inactive", "abc")
@pytest.mark.parametrize("share", [[], ["--share", "top,bottom,hill"]])
def test_an_undetermined_parameter_is_neither_shown_nor_compared(opened, inactive, share):
    names, x = np.repeat([*"abc"], len(X)), np.tile(X, 3)
    y = (names != inactive) * 2 / (1 + 10 / x) + np.random.default_rng(3).normal(0, 0.02, len(x))
    workspace, dataset = opened({"dose": x, "od": y, "g": names}, "--by", "g", "--model", "4pl", *share)
    results = list(fit_groups(workspace, dataset))
    groups, *differences = group_tables.grids(results)
    shown = {row[0]: row[groups.headings.index("ec50")] for row in groups.rows}
    assert shown.pop(inactive) is None and list(shown.values()) == pytest.approx([10, 10], rel=0.1)
    if inactive == "a":
        assert not differences and "the reference is the first group, g a" in groups.notes[0]
    else:
        assert [row[0] for row in differences[0].rows] == [name for name in "bc" if name != inactive]
    found = engine.contrasts({name: analysis.fit for name, analysis, _ in results})
    assert [name for name in found if "ec50" in found[name]] == [
        name for name in "bc" if inactive not in ("a", name)
    ]


def test_fits_side_by_side_show_no_undetermined_parameter(analysed):
    noise = np.random.default_rng(3).normal(0, 0.02, len(X))
    flat, rising = (
        analysed({"dose": X, "od": top / (1 + 10 / X) + noise}, "--model", "4pl") for top in (0, 2)
    )
    grid = compare([("flat", flat.fit), ("rising", rising.fit)], flat.dataset)
    shown = [dict(zip(grid.headings, row, strict=True)) for row in grid.rows]
    assert shown[0]["ec50"] is None and "undetermined: ec50" in shown[0]["note"]
    assert shown[1]["ec50"] == pytest.approx(10, rel=0.1) and not shown[1]["note"]
