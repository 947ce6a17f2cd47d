import numpy as np
import pytest

import engine
from benchmarks.curves import DOSES, ec50_shares, logistic

NOISE = np.random.default_rng(0).normal(size=len(DOSES))


def test_the_ec50s_interval_covers_despite_a_bad_well():
    covered, undetermined = ec50_shares("huber", "even", 150)
    assert 0.92 <= covered <= 0.99 and undetermined == 0


def test_flat_curves_have_no_ec50():
    assert ec50_shares("huber", "even", 30, span=0)[1] >= 0.9
    found = engine.fit(DOSES, 5 + NOISE, model="4pl").undetermined
    assert (found.flat, found.fix, found.names[0]) == (True, None, "ec50")


@pytest.mark.parametrize("loss", ["l2", "huber", "l1", "mm"])
def test_a_plateau_never_reached_is_named_and_fixing_it_helps(loss):
    y = logistic(DOSES, 0.1, 1.1, 400, 1) + 0.01 * NOISE
    fit = engine.fit(DOSES, y, model="4pl", loss=loss)
    assert {"ec50", "top"} <= set(fit.undetermined.names) and fit.undetermined.fix == "top"
    assert fit.params["ec50"].low is fit.params["top"].high is None
    assert fit.params["bottom"].low < 0.1 < fit.params["bottom"].high
    ec50 = engine.fit(DOSES, y, model="4pl", loss=loss, fix={"top": 1.1}).params["ec50"]
    assert ec50.low < 400 < ec50.high


def test_a_step_between_two_doses_has_no_slope():
    fit = engine.fit(DOSES, (DOSES > 1.5) + 0.01 * NOISE, model="4pl")
    assert "hill" in fit.undetermined.names and "top" not in fit.undetermined.names


def test_only_the_redundant_parameters_of_a_formula_are_named():
    x = np.linspace(0, 10, len(NOISE))
    fit = engine.fit(x, 1 + 5 * np.exp(-0.5 * x) + 0.05 * NOISE, model="a*b*exp(-k*x) + c")
    assert set(fit.undetermined.names) == {"a", "b"}


def test_a_rate_that_may_be_zero_has_no_half_life():
    x = np.linspace(0, 10, len(NOISE))
    assert "half_life" in engine.fit(x, 5 - 0.3 * x + 0.05 * NOISE, model="decay").undetermined.names


@pytest.mark.parametrize(
    ("model", "redundant", "words"),
    [
        ("a*exp(-b*x/c)", [(("b", "c"), 1)], "Only a combination of b and c is determined"),
        ("a*exp(b - c*x)", [(("a", "b"), 1)], "fix one of them"),
        ("a*b*c*exp(-k*x)", [(("a", "b", "c"), 2)], "fix 2 of them"),
        ("a*b*x + c + d", [(("a", "b"), 1), (("c", "d"), 1)], "of c and d"),
        ("a/(b + c*x)", [(("a", "b", "c"), 1)], "Only combinations of a, b and c are"),
    ],
)
def test_redundant_parameters_have_no_standard_errors(model, redundant, words):
    x = np.linspace(0, 3, len(NOISE))
    fit = engine.fit(x, 5 * np.exp(-x / 2) + 0.02 * NOISE, model=model)
    assert list(fit.undetermined.redundancies) == redundant
    without = {name for name, each in fit.params.items() if each.stderr is None}
    assert without == {name for names, _ in redundant for name in names}
    assert words in engine.verdict(fit).text and "wider range" not in engine.verdict(fit).text


@pytest.mark.parametrize("model", ["v*x/(k + x)", "a*exp(-b*x) + c*exp(-d*x) + f*exp(-g*x)"])
def test_what_other_data_could_determine_is_not_redundant(model):
    x = np.linspace(0, 3, len(NOISE))
    found = engine.fit(x, x + 0.02 * NOISE, model=model).undetermined
    assert found.names and not found.redundancies
