import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import engine
from engine import InputError
from engine.results.summary import describe_noise
from tuiapp.cli.advice import refusal_lines
from tuiapp.reports import group_tables, json_output, text, wording
from tuiapp.reports.analysis import analyse
from tuiapp.reports.groups import fit_groups
from tuiapp.workspace import remedies
from tuiapp.workspace.loading import load

NOISE = np.random.default_rng(0).normal(size=300)
DOSE = np.tile(np.repeat(np.geomspace(1, 3000, 10), 3), 2)
COMPOUNDS = {
    "well": [f"W{i}" for i in range(60)],
    "compound": ["ref"] * 30 + ["new"] * 30,
    "dose": DOSE,
    "od": 100 / (1 + DOSE / np.repeat([30, 140], 30)) + 2 * NOISE[:60],
}


@pytest.mark.parametrize("term", ["1/a", "a+b/24", "a*b", "a^2", "-a", "log(a+b)", "a"])
@pytest.mark.parametrize("degree", ["1", "2"])
def test_an_equation_as_written_gives_the_fitted_values(analysed, term, degree):
    columns = {"a": np.linspace(1, 5, 30), "b": 3 + NOISE[:30] / 2}
    analysis = analysed(columns | {"y": columns["a"] ** 2}, "-y", "y", f"-x={term}", "--degree", degree)
    right = wording.equation(analysis.fit, analysis.dataset).partition(" = ")[2]
    product = re.sub(r"(?<=\d) (?=[\w(])", "*", right)
    assert engine.parse(product).evaluate(columns) == pytest.approx(analysis.points.fitted, abs=0.1)


def test_a_unit_is_not_bracketed_again(analysed):
    analysis = analysed({"c (mg/L)": DOSE, "y": 2 * DOSE + 1})
    assert "(c" not in wording.equation(analysis.fit, analysis.dataset)


@pytest.mark.parametrize(
    ("column", "typed", "meant"), [("T", "t", "T"), ("T (K)", "T", "`T (K)`"), ("Temp", "tmp", "Temp")]
)
def test_a_slip_in_a_formulas_predictor_is_asked_about(analysed, column, typed, meant):
    with pytest.raises(InputError) as refused:
        analysed({column: DOSE, "k": DOSE}, "--model", f"A*exp(-Ea/(8.314*{typed}))")
    assert refusal_lines(refused.value)[0].endswith(f"did you mean {meant}?")


@pytest.mark.parametrize("flags", [(), ("--model", "4pl"), ("--model", "decay", "--loss", "tukey")])
def test_two_compounds_in_one_file_are_to_be_grouped(analysed, flags):
    analysis = analysed(COMPOUNDS, *flags, "--exclude", "3")
    assert analysis.verdict_text.startswith("The rows differ by compound")
    assert text.remedy(analysis) == "Try --by compound"
    assert json_output.fit_record(analysis)["verdict"]["remedy"] == {"by": "compound"}
    remedy, dataset = analysis.verdict.remedy, analysis.dataset
    assert remedies.remedy_words(remedy, dataset) == "group by compound"
    mended = analyse(*load(remedies.applied(remedy, analysis.workspace, dataset))[:2])
    assert mended.sample.group == "ref" and mended.verdict.kind != "groups"


def test_a_column_in_use_is_not_offered(analysed):
    assert analysed(COMPOUNDS, "-y", "od", "-x", "dose", "-x", "compound").verdict.kind != "groups"


@pytest.mark.parametrize(("slope", "words"), [(0.05, "still differs from zero"), (0, "could then be zero")])
def test_a_drift_is_judged_with_its_correlation(analysed, slope, words):
    x = np.arange(300.0)
    found = analysed({"x": x, "y": slope * x + lfilter([1], [1, -0.7], NOISE)}).verdict
    assert found.kind == "serial" and words in found.text


@pytest.mark.parametrize(("ratio", "words"), [(1.1, "matches the weights"), (4, "4-fold out of step")])
def test_a_slight_departure_from_the_weights_is_no_fault(ratio, words):
    noise = engine.fit(DOSE, DOSE * (1 + NOISE[:60] / 20)).noise_estimate
    noise = replace(noise, sigma=np.linspace(1, ratio, 60))
    assert words in describe_noise(noise, ("x",), weighted=True)


def test_a_groups_few_outliers_are_named(opened):
    spoiled = COMPOUNDS | {"od": COMPOUNDS["od"] + 40 * (np.arange(60) == 44)}
    results = list(fit_groups(*opened(spoiled, "--by", "compound", "--model", "4pl")))
    assert 'outlier: row 45 "W44 new"' in group_tables.group_grid(results).rows[0]


def test_groups_of_different_degree_are_tabled_but_not_contrasted(opened):
    x = np.tile(np.linspace(-3, 3, 30), 2)
    columns = {"g": COMPOUNDS["compound"], "x": x, "y": x ** np.repeat([1, 3], 30) + NOISE[:60] / 10}
    results = list(fit_groups(*opened(columns, "--by", "g", "--degree", "cv")))
    fits = {each.name: each.analysis.fit for each in results}
    assert fits["ref"].degree < fits["new"].degree
    assert engine.contrasts(fits) == {} and len(group_tables.grids(results)) == 1
