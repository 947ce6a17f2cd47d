import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import engine
from engine.errors import InputError
from engine.models.expression import parse, quoted
from engine.models.expression_parser import FUNCTIONS, MAX_LENGTH, MAX_NESTING

VALUES = {"a": 0.7, "b": 1.9, "x": 2.3}

formulas = st.recursive(
    st.sampled_from(["a", "b", "x", "pi", "2", "0.5", "3e-1"]),
    lambda inner: st.one_of(
        st.builds("{}{}{}".format, inner, st.sampled_from(["+", " - ", "*", "/", "^", "**"]), inner),
        st.builds("{}({})".format, st.sampled_from(["", "-", *FUNCTIONS]), inner),
        st.builds("-{}".format, inner),
    ),
    max_leaves=8,
)


def by_python(text, **values):
    """The independent answer: Python's own reading of the same text."""
    functions = {name: getattr(np, {"ln": "log", "atan": "arctan"}.get(name, name)) for name in FUNCTIONS}
    with np.errstate(all="ignore"):
        try:
            return eval(
                text.replace("^", "**"),
                {**functions, "pi": np.pi},
                {k: np.float64(v) for k, v in values.items()},
            )
        except (ArithmeticError, ValueError):
            return np.nan


def is_moderate(value):
    return np.isrealobj(value) and abs(value) < 1e6


@given(formulas)
@example("-a^2")
@example("2^-a^b")
@example("a/b/x - a - b")
@example("(a^b)^x * (-a)^2 / (a*b) - (a - b)")
def test_values_and_exported_python_agree_with_python(text):
    expected = by_python(text, **VALUES)
    assume(is_moderate(expected))
    expression = parse(text)
    assert expression.evaluate(VALUES) == pytest.approx(expected, rel=1e-9)
    with np.errstate(all="ignore"):
        code = expression.python(lambda name: f"d[{name!r}]")
        exported = eval(code, {"np": np, "d": {name: np.float64(v) for name, v in VALUES.items()}})
    assert exported == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}(a*x/3)*a" for name in FUNCTIONS),
        "a^b",
        "x^a/(a - b)^2",
        "-(a + x)^(-1/a)",
        "abs(a - x)",
        "b",
    ],
)
def test_derivatives_match_differences(text):
    step = 1e-6
    above, below = (by_python(text, **{**VALUES, "a": VALUES["a"] + side * step}) for side in (1, -1))
    _, slope = parse(text).with_derivatives(VALUES, ["a"])
    assert slope == pytest.approx((above - below) / (2 * step), rel=1e-7, abs=1e-9)


def test_a_curve_that_has_levelled_off_keeps_its_other_terms():
    value, by_c, by_h = parse("1/(1 + (c/x)^h) + 3*c").with_derivatives({"c": 2, "h": 1.5, "x": 0}, "ch")
    assert (value, by_c, by_h) == (6, 3, 0)


def test_many_parameter_vectors_at_once():
    x, k = np.arange(5.0), np.array([[1.0], [2.0], [-1000.0]])
    value, by_k, by_c = parse("exp(-k*x) + c").with_derivatives({"x": x, "k": k, "c": 1}, "kc")
    assert value.shape == by_k.shape == by_c.shape == (3, 5)
    assert by_k[1] == pytest.approx(-x * np.exp(-2 * x))
    assert np.isinf(value[2, 1:]).all()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_exported_r_agrees():
    texts = ["-a^2", "2^-a^b", "(a^b)^x", "a - -b", "a/(b*x)*pi*1e-7", *(f"{name}(a)" for name in FUNCTIONS)]
    texts.append("(" * MAX_NESTING + "a" + "+1)*b" * MAX_NESTING)
    calls = ", ".join(parse(text).r(lambda name: str(VALUES[name])) for text in texts)
    printed = subprocess.run(
        ["Rscript", "-"],
        input=f"cat(sprintf('%.17g', c({calls})))",
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert [float(word) for word in printed.split()] == pytest.approx([by_python(t, **VALUES) for t in texts])


def test_names():
    assert parse("log(abs) + `Conc (µM)`*Größe/Sepal.Length + abs + pi + `pi` + 濃度").names == (
        "abs", "Conc (µM)", "Größe", "Sepal.Length", "pi", "濃度",
    )  # fmt: skip


@given(st.text(min_size=1, max_size=12))
def test_any_name_can_be_written(name):
    assert parse(f"2*{quoted(name)}").names == (name,)


def test_pasted_operators():
    assert parse("a·x − b × 2 ÷ 4").evaluate(VALUES) == pytest.approx(0.7 * 2.3 - 0.95)


def test_the_parts_of_a_product():
    parts = parse("log(dose)*(factor(`n cyl`)*site)/(a + 1)", factors=True).multiplicands()
    assert [(part.text, part.name, part.is_factor) for part in parts] == [
        ("log(dose)", None, False),
        ("factor(`n cyl`)", "n cyl", True),
        ("site", "site", False),
        ("1/(a + 1)", None, False),
    ]


@pytest.mark.parametrize(
    ("text", "names", "affine"),
    [
        ("a + b*exp(-k*x)", "ab", True),
        ("a + (b - a)/x", "ab", True),
        ("a*b", "ab", False),
        ("x/a", "a", False),
        ("a^2", "a", False),
    ],
)
def test_which_names_enter_linearly(text, names, affine):
    assert (parse(text).affine_in(tuple(names)) == tuple(names)) is affine


@pytest.mark.parametrize(
    ("text", "position", "cause"),
    [
        ("", 0, "missing"),
        ("a*exp(-k*t", 5, "never closed"),
        ("a*x)", 3, "closes nothing"),
        ("a + * b", 4, "missing"),
        ("2x", 1, "operator"),
        ("a*x²", 3, "with ^"),
        ("y = a*x", 2, "right-hand side"),
        ("0,5*x", 1, "decimal"),
        ("a*gamma(x)", 2, "not a function"),
        ("1e999*x", 0, "too large"),
        ("`a b", 0, "backticks"),
        ("log(factor(c))", 4, "factor"),
        ("factor(c + 1)", 0, "one column"),
        ("__import__('os').getcwd()", 0, "not a function"),
        ("x[0]", 1, "round brackets"),
        ("(" * 400 + "x", MAX_NESTING + 1, "nested"),
        ("-" * 400 + "x", MAX_NESTING + 1, "nested"),
        ("x+" * MAX_LENGTH + "x", MAX_LENGTH, "at most"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_marks_the_place(text, position, cause):
    with pytest.raises(InputError) as refused:
        parse(text, factors=True)
    assert (refused.value.kind, refused.value.data) == ("formula", {"text": text, "position": position})
    assert cause in str(refused.value)


def test_the_longest_formula_is_differentiated_and_written():
    count = MAX_LENGTH // 2
    expression = parse("*".join("x" * count))
    assert expression.with_derivatives({"x": 1}, "x") == [1, count]
    assert expression.r(str) == expression.text


@given(
    st.lists(st.one_of(st.sampled_from([*"()+-*/^`., 1ex\n", "exp", "factor(", "1e5"]), st.text(max_size=2)))
)
def test_any_text_is_read_or_refused_in_one_line(pieces):
    text = "".join(pieces)
    try:
        expression = parse(text)
    except InputError as error:
        assert 0 <= error.data["position"] <= len(text)
        assert str(error).isprintable()
    else:
        assert expression.evaluate(dict.fromkeys(expression.names, 1)).shape == ()


def test_parsing_imports_no_numpy():
    code = "import sys, engine.models.expression as e; e.parse('a*x'); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_power_of_an_expression_is_named_with_brackets():
    x = np.arange(8.0)
    fit = engine.fit(pd.DataFrame({"pH-7": x, "log(c)": np.sin(x)}), np.cos(x), degree=2, loss="l2")
    assert fit.terms == ("pH-7", "(pH-7)^2", "log(c)", "log(c)^2")
