from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import engine
from engine.analysis.simulation import Scenario


@pytest.mark.parametrize(("n", "p"), [(20, 1), (20, 3), (50, 1), (300, 2)])
def test_clean_samples_are_left_alone(n, p):
    rng = np.random.default_rng(n)
    samples = (rng.normal(size=(n, p)) for _ in range(400 if n <= 20 else 100))
    assert (
        np.mean([engine.verdict(engine.fit(X, X.sum(axis=1) + rng.normal(size=n))).quiet for X in samples])
        >= 0.95
    )


@pytest.mark.parametrize(
    ("scenario", "options", "kind"),
    [
        (Scenario(), {"delta": 0.02}, "small_delta"),
        (Scenario(), {"delta": 5}, "least_squares"),
        (Scenario(outliers=5, leverage=8, lift=-10), {}, "disagrees"),
        (Scenario(outliers=5, leverage=8, lift=-10), {"lam": 0.001}, "disagrees"),
        (Scenario(outliers=5, leverage=8, lift=-10), {"loss": "tukey", "start": "l2"}, "disagrees"),
        (Scenario(n=10_000, outliers=1500), {"loss": "l2"}, "disagrees"),
        (Scenario(curve="parabola"), {}, "underfit"),
        (Scenario(), {"lam": 3}, "underfit"),
        (Scenario(n=20, curve="parabola", noise=0.3), {"degree": 9, "loss": "l2"}, "overfit"),
    ],
)
def test_each_fault_is_named_and_its_remedy_mends_it(scenario, options, kind):
    fit = engine.fit(*scenario.sample(), **options)
    found = engine.verdict(fit)
    assert found.kind == kind
    mended = engine.fit(*scenario.sample(), **fit.asked.replace(**found.remedy).to_dict())
    assert not engine.verdict(mended).remedy


def test_down_weighted_is_not_outlier():
    x, y = Scenario(n=200).sample()
    y[7] += 3
    fit = engine.fit(x, y)
    assert engine.verdict(fit).text == f"1 outlier (row 8) among {fit.beyond} points down-weighted."


def test_a_row_that_a_polynomial_bends_to_is_named():
    x, y = Scenario(n=100, curve="cubic").sample()
    x[3], y[3] = 4, Scenario(curve="cubic").truth(4)
    found = engine.verdict(engine.fit(x, y, degree=3))
    assert (found.kind, found.rows.tolist()) == ("leverage", [3])


def test_a_yes_or_no_response_is_sent_to_logistic():
    x, y = Scenario(noise=2).sample()
    assert engine.verdict(engine.fit(x, y > 1)).remedy["loss"] == "logistic"


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def reference(name):
    path = Path(__file__).parents[4] / "shared" / "reference" / "data" / f"{name}.csv"
    if not path.exists():
        pytest.skip("the public reference data are not beside this clone")
    table = pd.read_csv(path).select_dtypes("number")
    return table.iloc[:, :-1], table.iloc[:, -1]


@pytest.mark.parametrize("loss", ["l2", "huber", "l1"])
def test_a_low_top_standard_among_five_is_named_with_the_answer_without_it(loss):
    x, y = [2, 4, 6, 8, 10], [0.2007, 0.3982, 0.6012, 0.7998, 0.75]
    fit = engine.fit(x, y, loss=loss)
    found = engine.verdict(fit)
    assert found.rows.tolist() == [4]
    if abs(fit.coef[0] - 0.1) > 0.005:
        assert found.kind == "disagrees" and found.alternative.coef == pytest.approx([0.1], rel=0.01)


@pytest.mark.parametrize(
    ("n", "p", "reason"),
    [(2, 1, "few_rows"), (3, 1, "few_rows"), (4, 1, "few_rows"), (700, 160, "many_terms")],
)
def test_what_cannot_be_told_is_unchecked(n, p, reason):
    X = np.random.default_rng(1).normal(size=(n, p))
    found = engine.verdict(engine.fit(X, X.sum(axis=1) + noise(n)))
    assert (found.kind, found.data["reason"], found.quiet) == ("unchecked", reason, False)


@pytest.mark.parametrize(("n", "p", "bad"), [(200, 20, 60), (400, 80, 40), (10_000, 8, 3000)])
def test_a_cluster_among_many_columns_is_found(n, p, bad):
    X = np.random.default_rng(1).normal(size=(n, p))
    y = X.sum(axis=1) + noise(n)
    X[:bad], y[:bad] = 4 + 0.3 * X[:bad], noise(bad, 2)
    found = engine.verdict(engine.fit(X, y))
    assert found.kind == "disagrees" and set(range(bad)) <= set(found.rows)
    assert len(found.rows) < 1.05 * bad
    assert found.alternative.coef == pytest.approx(np.ones(p), abs=0.35)


@pytest.mark.parametrize(
    ("name", "rows"), [("hbk", range(10)), ("stars_cyg", [10, 19, 29, 33]), ("phones", range(13, 21))]
)
def test_the_textbooks_outliers_are_not_explained_away(name, rows):
    found = engine.verdict(engine.fit(*reference(name)))
    assert found.kind == "disagrees" and set(found.rows) == set(rows)


def test_the_row_that_mm_rejects_in_the_stack_loss_is_named():
    found = engine.verdict(engine.fit(*reference("stackloss"), loss="mm"))
    assert 20 in found.rows and "21" in found.text and "No outliers" not in found.text


def test_every_rejected_row_is_named_and_a_deleted_one_is_not():
    x, rejections = np.arange(9.0), 0
    for seed in range(60):
        fit = engine.fit(x, x + noise(9, seed), loss="tukey", weights=x > 0)
        found, rejected = engine.verdict(fit), set(np.flatnonzero(fit.weights == 0)) - {0}
        assert rejected <= set(found.rows) and 0 not in found.rows
        rejections += len(rejected)
    assert rejections > 3


def test_a_parabola_is_not_said_to_be_a_line():
    sample = Scenario(n=20, curve="parabola", noise=0.3162, seed=4).sample()
    assert engine.verdict(engine.fit(*sample, degree=9, loss="l2")).data["degree"] == 2


DOSES = np.repeat(np.geomspace(0.01, 300, 10), 3)


@pytest.mark.parametrize(
    ("x", "truth", "remedy"),
    [
        (np.arange(1.0, 7), lambda x: np.exp(0.4 * x) / 5, {"model": "decay"}),
        (DOSES, lambda x: 3 - np.log10(x), {"x": "log10(x)"}),
        (DOSES, lambda x: 0.3 + 2 / (1 + (2 / x) ** 1.4), {"model": "4pl"}),
        (DOSES, lambda x: 2 * x / (x + 3), {"model": "michaelis"}),
        (np.linspace(-1, 1, 30), lambda x: x - 2 * x**2, {"degree": 2}),
        (np.linspace(-1, 1, 30), lambda x: 3 * x**3 - 2 * x, {"degree": 3}),
    ],
)
def test_the_remedy_for_a_bend_is_the_simplest_form_that_fits(x, truth, remedy):
    y = truth(x) + 0.01 * noise(len(x))
    found = engine.verdict(engine.fit(x, y))
    assert (found.kind, found.remedy) == ("underfit", remedy)
    assert engine.verdict(engine.fit(np.log10(x), y) if "x" in remedy else engine.fit(x, y, **remedy)).quiet


def test_a_curve_that_swings_between_the_doses_is_never_approved():
    y = 0.3 + 2 / (1 + 2 / DOSES) + 0.03 * noise(30)
    found = engine.verdict(engine.fit(DOSES, y, degree=7))
    assert (found.data["reason"], found.remedy) == ("wild", {"model": "4pl"})


def test_a_flat_response_and_a_missing_plateau_are_undetermined():
    flat = engine.verdict(engine.fit(DOSES, 1 + 0.05 * noise(30), model="4pl"))
    assert flat.kind == "undetermined" and flat.data["flat"] and "ec50" in flat.data["parameters"]
    fit = engine.fit(DOSES, 0.1 + 2 / (1 + 1e4 / DOSES) + 0.003 * noise(30), model="4pl")
    rising = engine.verdict(fit)
    assert rising.kind == "undetermined" and rising.data["fix"] == "top"
    assert fit.params["ec50"].high is None


def test_classical_intervals_on_a_drift_log_are_warned_of():
    y = np.convolve(noise(219), np.ones(20), "valid")
    found = engine.verdict(engine.fit(np.arange(200), y, intervals="classical"))
    assert (found.kind, found.remedy) == ("serial", {"intervals": "auto"})


def test_least_squares_is_not_told_to_weight_an_outlier_up():
    y = 2 * DOSES * (1 + 0.03 * noise(30))
    y[1] += 1
    found = engine.verdict(engine.fit(DOSES, y, loss="l2"))
    assert (found.kind, found.rows.tolist()) == ("uneven", [1])
    assert engine.fit(DOSES, y, **found.remedy).coef == pytest.approx([2], rel=0.03)
    assert engine.fit(DOSES, y, loss="l2", weights="auto").coef != pytest.approx([2], rel=0.03)
