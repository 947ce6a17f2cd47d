"""Curves against certified answers, against scipy, and against the truth behind simulated data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares, minimize

import engine
from engine.models import named_curves
from engine.models.expression import parse
from engine.models.named_curves import CURVES, NamedCurve
from engine.results.equations import equation

SHARED = Path(__file__).resolve().parents[4] / "shared" / "curves"
LOSSES = ("l2", "l1", "huber", "tukey", "hampel", "quantile", "mm")
TIMES, DOSES = np.linspace(0, 10, 41), np.r_[0, np.geomspace(0.01, 100, 13)].repeat(3)
#: For each named curve: its x, and parameters that keep its convention.
TRUTHS = {
    "4pl": (DOSES, {"bottom": 0.1, "top": 1.1, "ec50": 2, "hill": -1.3}),
    "5pl": (DOSES, {"bottom": 0.1, "top": 1.1, "c": 1, "hill": 1.5, "asymmetry": 0.5}),
    "sigmoid": (TIMES, {"bottom": 0.2, "top": 1.2, "mid": 4, "width": -0.7}),
    "decay": (TIMES, {"plateau": 1, "amplitude": -0.9, "rate": 0.5}),
    "decay2": (TIMES, {"a1": 0.7, "rate1": 1.6, "a2": 0.4, "rate2": 0.15}),
    "michaelis": (DOSES, {"vmax": 1.2, "km": 3}),
    "power": (TIMES, {"a": 0.3, "b": 0.6}),
    "peak": (TIMES, {"baseline": 0.2, "height": -1, "centre": 6, "width": 0.9}),
}


def simulated(name, noise=0.01, seed=0):
    x, truth = TRUTHS[name]
    curve = CURVES[name].expression.evaluate({**truth, "x": x})
    return x, curve + noise * np.random.default_rng(seed).normal(size=len(x)), curve


def shared_cases():
    if not SHARED.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="../shared/curves is absent"))]
    cases = json.loads((SHARED / "cases.json").read_text("utf-8"))
    return [pytest.param(c, id=c["id"]) for c in cases if "--model" in c["args"] and "--by" not in c["args"]]


@pytest.mark.parametrize("case", shared_cases())
def test_certified_answers(case):
    flags = dict(zip(case["args"][::2], case["args"][1::2], strict=True))
    table = pd.read_csv(SHARED / case["data"])
    response = parse(flags.pop("-y", table.columns[-1]))
    options = {flag[2:]: value for flag, value in flags.items()}
    fit = engine.fit(table.drop(columns=list(response.names)), response.evaluate(table), **options)
    assert fit.status == "converged"
    for path, want in case["expect"].items():
        keys = path.split(".")
        got = getattr(fit.params[keys[1]] if keys[0] == "params" else fit, keys[-1])
        assert got == pytest.approx(want["value"], abs=want["atol"]), path


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", CURVES)
def test_every_curve_is_found_with_no_start_in_any_units(name, loss):
    x, y, curve = simulated(name)
    if loss != "l2":
        y[len(y) // 3] += 0.5
    fit = engine.fit(x * 1e-9, y * 1e6, model=name, loss=loss)
    assert (fit.status, fit.undetermined.names, fit.intercept) == ("converged", (), None)
    assert np.abs(fit.fitted / 1e6 - curve).max() < 0.035


@pytest.mark.parametrize("name", CURVES)
def test_exact_data_give_the_parameters_in_their_convention(name):
    x, y, _ = simulated(name, noise=0)
    fit = engine.fit(x, y, model=name)
    assert fit.status == "exact_fit"
    assert dict(zip(fit.terms, fit.coef, strict=True)) == pytest.approx(TRUTHS[name][1])


def test_a_new_curve_is_one_row(monkeypatch):
    row = NamedCurve(
        "gompertz",
        "growth",
        "size*exp(-exp((lag - x)/width))",
        hints={"lag": "position", "width": "width"},
        derived={"fastest": "size/width/exp(1)"},
    )
    monkeypatch.setitem(named_curves.CURVES, row.name, row)
    y = 3 * np.exp(-np.exp((4 - TIMES) / 1.5)) + 0.01 * np.random.default_rng(0).normal(size=len(TIMES))
    fastest = engine.fit(TIMES, y, model="gompertz").params["fastest"]
    assert fastest.low < 2 / np.e < fastest.high < 1.05 * fastest.low


def test_the_manual_gives_every_curves_formula_and_its_example_runs():
    page = (Path(__file__).resolve().parents[3] / "docs" / "curves.md").read_text("utf-8")
    assert [row.name for row in CURVES.values() if f"| `{row.name}` | `{row.formula}` |" not in page] == []
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["ec50"].low < 3 < names["ec50"].high


def test_derived_quantities_are_what_their_names_say():
    fit = engine.fit(*simulated("5pl")[:2], model="5pl")
    assert fit.predict(fit.params["ec50"].value) == pytest.approx(fit.coef[:2].mean())
    fit = engine.fit(*simulated("decay")[:2], model="decay")
    assert fit.predict(fit.params["half_life"].value) == pytest.approx(fit.coef[0] + fit.coef[1] / 2)
    fit = engine.fit(*simulated("peak")[:2], model="peak")
    (baseline, height, centre, _), x = fit.coef, np.linspace(-20, 30, 5001)
    assert fit.predict(centre + fit.params["fwhm"].value / 2) == pytest.approx(baseline + height / 2)
    assert np.trapezoid(fit.predict(x) - baseline, x) == pytest.approx(fit.params["area"].value)


def test_an_ec50s_interval_is_even_on_the_log_scale():
    ec50 = engine.fit(*simulated("4pl", 0.05)[:2], model="4pl").params["ec50"]
    assert ec50.high / ec50.value == pytest.approx(ec50.value / ec50.low)


def decay(p):
    return p[0] + p[1] * np.exp(-p[2] * TIMES)


@pytest.mark.parametrize(
    "bounds", [{}, {"rate": (0, 0.4)}, {"plateau": (1.05, None), "amplitude": (-0.9, 0)}]
)
def test_weighted_huber_within_bounds_matches_scipy(bounds):
    x, y, _ = simulated("decay", 0.03)
    y[5] += 1
    weights = np.linspace(0.5, 1.5, len(x))
    fit = engine.fit(x, y, weights=weights, model="decay", delta=0.04, bounds=bounds)
    ends = np.array([bounds.get(name, (None, None)) for name in fit.terms], float)
    limits = np.nan_to_num(ends[:, 0], nan=-np.inf), np.nan_to_num(ends[:, 1], nan=np.inf)
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15}
    theirs = least_squares(
        lambda p: np.sqrt(weights) * (y - decay(p)),
        [1.1, -0.8, 0.3],
        bounds=limits,
        loss="huber",
        f_scale=0.04,
        **tight,
    )
    assert fit.coef == pytest.approx(theirs.x, rel=1e-6)
    assert set(fit.undetermined.at_bounds) == {
        name for name, on in zip(fit.terms, theirs.active_mask, strict=True) if on
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("tau", "rate"), [(0.5, (None, None)), (0.8, (None, None)), (0.5, (0, 0.4))])
def test_no_simplex_search_improves_a_quantile_curve(tau, rate, seed):
    x, y, _ = simulated("decay", 0.05, seed)
    fit = engine.fit(x, y, model="decay", loss="quantile", tau=tau, bounds={"rate": rate})

    def risk(p):
        r = y - decay(p)
        return np.mean(2 * r * (tau - (r < 0)))

    found = minimize(risk, fit.coef, method="Nelder-Mead", bounds=[(None, None)] * 2 + [rate], tol=1e-12)
    assert fit.objective == pytest.approx(risk(fit.coef))
    assert fit.objective <= found.fun * (1 + 1e-8)


def test_a_fixed_parameter_is_reported_without_an_error():
    x, y, _ = simulated("decay")
    fit = engine.fit(x, y, model="decay", fix={"rate": 0.5}, loss="l2")
    line = engine.fit(np.exp(-0.5 * x), y, loss="l2")
    assert fit.coef == pytest.approx([line.intercept, line.coef[0], 0.5])
    assert fit.params["rate"].stderr is fit.params["half_life"].low is None


def test_a_guess_chooses_between_two_peaks():
    y = np.exp(-((TIMES - 2) ** 2) * 4) + 0.6 * np.exp(-((TIMES - 7) ** 2) * 4)
    centres = [
        engine.fit(TIMES, y, model="peak", loss="l2", guess=guess).coef[2] for guess in ({}, {"centre": 7})
    ]
    assert centres == pytest.approx([2, 7], abs=0.01)


def test_a_step_is_one_weighted_gauss_newton_solve():
    x, y, _ = simulated("decay")
    y[5] += 0.3
    steps = list(engine.steps(x, y, model="decay"))
    assert steps[0].coef == pytest.approx(engine.fit(x, y, model="decay", loss="l2").coef)
    (_, amplitude, rate), root = steps[0].coef, np.sqrt(steps[0].weights)
    J = np.column_stack([np.ones(len(x)), np.exp(-rate * x), -amplitude * x * np.exp(-rate * x)])
    change = np.linalg.lstsq(J * root[:, None], steps[0].residuals * root)[0]
    assert (steps[1].kind, steps[1].coef) == ("textbook", pytest.approx(steps[0].coef + change))
    assert steps[-1].coef == pytest.approx(engine.fit(x, y, model="decay").coef)


@pytest.mark.parametrize(("rate", "kind"), [(8, "damped"), (1000, "restart")])
def test_a_poor_guess_is_iteration_0_and_the_way_from_it_is_labelled(rate, kind):
    x, y, _ = simulated("decay")
    steps = list(
        engine.steps(x, y, model="decay", loss="l2", guess={"plateau": 0, "amplitude": 1, "rate": rate})
    )
    assert steps[0].coef.tolist() == [0, 1, rate]
    assert kind in [step.kind for step in steps]
    assert (np.diff([step.objective for step in steps]) <= 1e-15).all()
    assert steps[-1].coef == pytest.approx(engine.fit(x, y, model="decay", loss="l2").coef)


@pytest.mark.parametrize("loss", ["huber", "l1"])
def test_a_spike_that_least_squares_takes_for_the_peak_does_not_hold_a_robust_fit(loss):
    x = np.repeat(TIMES, 3)
    y = np.exp(-((x - 6) ** 2) / 4) + 0.02 * np.random.default_rng(0).normal(size=len(x))
    y[25] += 20
    assert engine.fit(x, y, model="peak", loss="l2").coef[2] < 3
    assert engine.fit(x, y, model="peak", loss=loss).coef[2] == pytest.approx(6, abs=0.05)


@pytest.mark.parametrize("share", [None, "plateau"])
def test_a_half_life_has_no_interval_where_the_rate_may_be_zero(share):
    # Readings so coarse that the intervals allow for their rounding.
    x, groups, unbounded = np.tile(np.arange(500.0), 2), np.repeat([0, 1], 500), 0
    for seed in range(6):
        y = 19.99 + 0.005 * np.exp(0.0066 * x) + np.random.default_rng(seed).normal(0, 0.01, len(x))
        for fit in engine.fit_groups(x, y.round(1), groups, model="decay", loss="l2", share=share).values():
            rate, half_life = fit.params["rate"], fit.params["half_life"]
            if rate.low is not None and rate.low <= 0 <= rate.high:
                unbounded += 1
                assert (half_life.low, half_life.high) == (None, None)
                assert "half_life" in fit.undetermined.names
    assert unbounded


@pytest.mark.parametrize(("rate", "noise"), [(0.5, 0.02), (0.1, 0.03)])
def test_the_interval_of_a_half_life_covers_it(rate, noise):
    rng = np.random.default_rng(0)
    ys = 1 + np.exp(-rate * TIMES) + rng.normal(0, noise, (150, len(TIMES)))
    found = [engine.fit(TIMES, y, model="decay", loss="l2").params["half_life"] for y in ys]
    covered = [each.low <= np.log(2) / rate <= each.high for each in found if each.low is not None]
    assert len(covered) > 140 and 0.91 <= np.mean(covered) <= 0.99


def test_mm_withstands_a_third_of_the_rows():
    x, y, curve = simulated("4pl")
    y[::3] = 3
    assert np.abs(engine.fit(x, y, model="4pl", loss="mm").fitted - curve).max() < 0.02


@pytest.mark.parametrize(
    ("formula", "x", "truth"),
    [
        ("A*exp(-E/(8.314*x))", 280 + 8 * TIMES, {"A": 1e9, "E": 6e4}),
        ("a*exp(-k*x)*cos(2*pi*x/period)", TIMES, {"a": 2, "k": 0.2, "period": 1.7}),
        ("v*x^n/(K^n + x^n)", DOSES * 1e-9, {"v": 1e4, "n": 2, "K": 3e-9}),
        ("A/(1 + ((x - m)/g)^2) + c", 1500 + TIMES, {"A": 1, "m": 1507, "g": 0.4, "c": 5}),
        ("a + b*x + c*abs(x - k)", TIMES, {"a": 1, "b": 0.5, "c": 0.7, "k": 6.1}),
    ],
)
def test_typed_formulas_need_no_start(formula, x, truth):
    curve = parse(formula).evaluate({**truth, "x": x})
    y = curve + 1e-4 * np.ptp(curve) * np.random.default_rng(0).normal(size=len(x))
    assert engine.fit(x, y, model=formula).coef == pytest.approx(list(truth.values()), rel=0.01)


def test_time_counts_from_the_first_date():
    x, y, _ = simulated("decay")
    dates = np.datetime64("2024-03-01") + (x * 3600).astype("timedelta64[s]")
    fit, in_hours = engine.fit(dates, y, model="decay"), engine.fit(x, y, model="decay")
    assert fit.coef == pytest.approx(in_hours.coef / [1, 1, 3600])
    assert fit.predict(dates[3:5]) == pytest.approx(in_hours.fitted[3:5])


@pytest.mark.parametrize("name", CURVES)
def test_the_equation_reproduces_the_fit(name):
    x, y, _ = simulated(name)
    fit = engine.fit(x, y - 0.5 * ("top" in TRUTHS[name][1]), model=name)
    assert parse(equation(fit).split(" = ")[1]).evaluate({"x": x}) == pytest.approx(
        fit.fitted, abs=fit.scale / 4
    )


def test_a_sweep_over_delta_gives_the_single_fits():
    x, y, _ = simulated("michaelis")
    trial = engine.sweep(x, y, over="delta", values=[0.01, 0.1], model="michaelis").trials[0]
    assert trial.fit.coef == pytest.approx(engine.fit(x, y, model="michaelis", delta=0.01).coef)


@pytest.mark.parametrize(
    ("x", "options", "kind", "cause"),
    [
        (TIMES, {"model": "sigmod"}, "option", "did you mean sigmoid"),
        (TIMES, {"model": "a*exp(-k*t)"}, "no_predictor", "may use x"),
        (TIMES, {"model": "a*e^(-k*x)"}, "formula", "exp"),
        (TIMES, {"model": "a*exp - k*x"}, "formula", "brackets"),
        (TIMES, {"model": "2*x"}, "no_parameters", "no parameter"),
        (TIMES, {"model": "a*log(x) + b"}, "no_start", "x = 0"),
        (TIMES, {"model": "+".join(f"a{i}*x" for i in range(31))}, "formula", "at most 30"),
        (TIMES, {"model": "decay", "guess": "k=1"}, "unknown_parameter", "plateau, amplitude, rate"),
        (TIMES, {"model": "decay", "guess": "rate=2", "bounds": "rate=0:1"}, "conflict", "outside"),
        (TIMES, {"model": "4pl", "fix": "ec50=0"}, "option", "above zero"),
        (TIMES - 7, {"model": "4pl"}, "negative_x", "sigmoid"),
        (TIMES + 2000, {"model": "decay"}, "far_from_zero", "x - 2000"),
        (TIMES + 1.7e9, {"model": "c + a*exp(-k*x)"}, "far_from_zero", "x - 1700000000"),
        (TIMES * 0, {"model": "decay"}, "constant_predictor", "one value"),
        (TIMES * 1e-60, {"model": "decay"}, "input", "rescale"),
        (np.c_[TIMES, TIMES**2], {"model": "decay"}, "one_predictor", "x1, x2"),
        (np.c_[TIMES, TIMES**2], {"model": "a*x"}, "formula", "x1, x2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(x, options, kind, cause):
    with pytest.raises(engine.InputError, match=cause) as refused:
        engine.fit(x, simulated("decay")[1], **options)
    assert refused.value.kind == kind


@settings(max_examples=settings().max_examples // 2)
@given(
    st.sampled_from([*CURVES, "a*sqrt(x - b)", "a/(x - b)", "a^x + tan(b*x)"]),
    st.sampled_from(LOSSES),
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from([0, 1, 1.5, -2, 1e6])), min_size=2, max_size=12),
)
def test_any_data_give_a_finite_fit_or_a_refusal(model, loss, points):
    try:
        fit = engine.fit(*np.array(points, float).T, model=model, loss=loss)
    except engine.InputError:
        return
    assert np.isfinite([*fit.coef, *fit.fitted, fit.objective]).all()
    assert all(each.low is None or each.high is None or each.low <= each.high for each in fit.params.values())
