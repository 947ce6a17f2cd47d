"""Expressions as columns."""

import numpy as np
import pandas as pd
import patsy
import pytest
from numpy.testing import assert_allclose

from engine import parse
from engine.errors import InputError
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice
from tuiapp.tables.reading import read_table
from tuiapp.tables.selection.terms import term_of

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "y": RNG.uniform(1, 9, 24).round(2),
        "dose": RNG.uniform(1, 9, 24).round(2),
        "cyl": [10, 4, 6] * 8,
        "site": ["west", "east"] * 12,
    }
)
TEXT = FRAME.to_csv(index=False)


@pytest.mark.parametrize(
    ("terms", "intercept", "formula", "names"),
    [
        (["1/dose", "dose^2"], True, "I(1/dose) + I(dose**2)", "1/dose dose^2"),
        (["factor(cyl)"], True, "C(cyl)", "cyl=6 cyl=10"),
        (["site", "dose", "dose*site"], True, "site*dose", "site=west dose dose*site=west"),
        (
            ["site", "factor(cyl)", "dose"],
            False,
            "0 + site + C(cyl) + dose",
            "site=east site=west cyl=6 cyl=10 dose",
        ),
        (["dose*site"], False, "0 + dose:site", "dose*site=east dose*site=west"),
        (["dose", "site*dose"], False, "0 + dose + dose:site", "dose site=west*dose"),
        (
            ["site", "factor(cyl)", "site*factor(cyl)"],
            True,
            "site*C(cyl)",
            "site=west cyl=6 cyl=10 site=west*cyl=6 site=west*cyl=10",
        ),
    ],
)
def test_the_columns_are_those_of_a_model_formula(pick, terms, intercept, formula, names):
    data = pick(TEXT, "y", *terms, intercept=intercept)
    assert_allclose(data.X, patsy.dmatrix(formula, FRAME)[:, 1 if intercept else 0 :])
    assert data.names == tuple(names.split())
    assert pick(TEXT, "y", *data.choice.x, intercept=intercept).names == data.names


def test_a_name_wins_over_an_expression(pick):
    text = "a,b,a/b,660,peak area\n1,2,7,8,9\n2,4,5,6,4\n"
    assert (pick(text, "660", "a/b").X[:, 0].tolist(), pick(text, "660", "a / b").X[0, 0]) == ([7, 5], 0.5)
    assert pick(text, "sqrt(`peak area`)", "A*`660`").y.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("x", "kind", "cause"),
    [
        ("mass", "no-column", '"mass"'),
        ("Conc (mg/L)", "no-column", r'"Conc \(mg/L\)"'),
        ("Conc/Dil", "no-column", '"Conc/Dil"'),
        ("450", "no-column", '"450"'),
        ("log(mass)", "no-column", '"mass"'),
        ("log(dose", "formula", "at character"),
        ("dose +", "formula", "at the end"),
        ("lg(dose)", "formula", "at character"),
        ("log(site)", "column-values", "site must hold numbers"),
        ("log(-dose)", "empty", r"log\(-dose\) is not finite"),
    ],
)
def test_refusals(pick, x, kind, cause):
    with pytest.raises(InputError, match=cause) as caught:
        pick(TEXT, "y", x)
    assert caught.value.kind == kind


def test_rows_without_a_finite_value_are_listed(pick):
    data = pick("x,y\n0,1\n1,0\n2,3\n4,5\n,-1\n", "log(y)", "1/x")
    assert [row[:3] for row in data.dropped] == [
        (2, "1/x is not finite, as x is 0", "not-finite"),
        (3, "log(y) is not finite, as y is 0", "not-finite"),
        (6, "log(y) is not finite, as y is -1", "not-finite"),
    ]


@pytest.mark.parametrize(
    "x", ["log10(x)", "ln(x/2)", "1/x", "1/(x+273.15)", "sqrt(x)", "x^2", "exp(-x/50)", "-x"]
)
def test_own_units(pick, x):
    data = pick("x,y\n1,1\n10,2\n100,3\n", "y", x)
    assert_allclose(data.x_units.to_fit([1, 10, 100]), data.X[:, 0])
    assert (data.x_units.values.tolist(), data.x_units.is_log) == ([1, 10, 100], x.startswith("l"))


def test_several_terms_of_one_column(pick):
    data = pick("x,y,z\n1,10,1\n4,100,2\n,1000,3\n", "log10(y)", "x", "sqrt(x)", weights="1/x")
    assert (data.predictors([9.0]).tolist(), data.weights.tolist()) == ([[9, 3]], [1, 0.25])
    assert (data.y_units.values.tolist(), data.unknowns[0].y, data.unknowns[0].reading) == (
        [10, 100],
        3,
        1000,
    )
    ratio = pick("x,y,z\n1,10,2\n4,100,2\n", "y/z")
    assert (ratio.names, ratio.y_units.is_plain, ratio.y_units.values.tolist()) == (("x",), True, [5, 50])
    assert pick(TEXT, "y", "dose*cyl").x_units is None


@pytest.mark.parametrize(
    ("model", "x", "names"),
    [
        ("a*exp(-k*dose)", (), ("dose",)),
        ("a*cyl + b*dose^c", ("dose",), ("cyl", "dose")),
        ("a*Dose^x", ("cyl",), ("cyl",)),
        ("a*dose + b*x", (), ("dose", "x")),
        ("power", ("log(dose)",), ("log(dose)",)),
    ],
)
def test_the_columns_that_a_formula_names(pick, model, x, names):
    data = pick(TEXT, "y", *x, model=model)
    assert data.names == select(data.table, data.choice, model=model).names == names


@pytest.mark.parametrize(
    ("model", "kind"), [("a*y", "formula"), ("a*site", "formula"), ("4pl", "need-columns")]
)
def test_formulas_that_the_table_cannot_serve(pick, model, kind):
    with pytest.raises(InputError) as caught:
        pick(TEXT, "y", model=model)
    assert caught.value.kind == kind


def test_a_test_file_is_coded_like_the_data(read, pick):
    data = pick(TEXT, "log(y)", "factor(cyl)", "dose*site", intercept=False)
    test = select(read("site,cyl,dose,y\nwest,10.0,2,1\nwest,8,2,1\n"), Choice(), like=data)
    assert (test.names, test.X.tolist(), test.y.tolist()) == (data.names, [[0, 0, 1, 2]], [0])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("1/T", "1/`T (K)`"),
        ("1/T (K)", "1/`T (K)`"),
        ("1/`T`", "1/`T (K)`"),
        ("1/T(K)", "1/`T (K)`"),
        ("sqrt(t)", "sqrt(`t [s]`)"),
        ("T (K)/1000", "`T (K)`/1000"),
        ("log(Flow Rate)*`T (K)`", "log(`flow rate`)*`T (K)`"),
        ("1/m", None),
        ("T*Z", None),
        ("T", None),
    ],
)
def test_a_column_without_its_backticks_or_its_unit_is_proposed(typed, meant):
    rows = "".join(f"{i},{i},{i},{i},{i}\n" for i in range(2, 9))
    table = read_table("a.csv", data=f"T (K),t [s],flow rate,m (g),m (kg)\n{rows}".encode())
    with pytest.raises(InputError) as refusal:
        term_of(table, typed, factors=True)
    assert str(refusal.value).partition("did you mean ")[2] == (f"'{meant}'?" if meant else "")


def test_a_formula_that_calls_a_name_with_a_unit_is_shown_its_backticks():
    with pytest.raises(InputError, match=r"as `T \(K\)`"):
        parse("a*exp(-E/T (K))")
