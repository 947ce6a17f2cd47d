import numpy as np
import pandas as pd
import pytest

import engine
from engine.analysis.simulation import Scenario, bias_variance, breakdown, efficiencies
from tests.problems import labelled, problem


def held_out(X, y, weights=None, **options):
    r = np.empty(len(y))
    for fold in engine.folds(len(y)):
        rest = np.delete(np.arange(len(y)), fold)
        fit = engine.fit(X[rest], y[rest], weights=None if weights is None else weights[rest], **options)
        r[fold] = y[fold] - fit.predict(X[fold])
    return r if weights is None else r * np.sqrt(weights / weights.mean())


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", ["l2", "huber", "quantile", "tukey"])
@pytest.mark.parametrize(("over", "values"), [("lam", [1, 0.1, 0.001]), ("degree", [1, 2, 3])])
def test_errors_equal_those_of_refitting_each_fold(loss, over, values, weighted):
    X, y = problem(1, n=53, p=2)
    options = {"loss": loss, "tau": 0.3, "weights": np.linspace(1, 3, 53) if weighted else None}
    options |= {"penalty": "lasso"} if over == "lam" else {}
    residuals = np.array([held_out(X, y, **options, **{over: value}) for value in values])
    s0 = np.median(np.abs(residuals), axis=1).min() / 0.6744897501960817
    scores = {"l2": residuals**2, "quantile": 2 * residuals * (0.3 - (residuals < 0))}.get(
        loss, 1 - (1 - np.minimum(1, (residuals / 4.685 / s0) ** 2)) ** 3
    )
    found = engine.sweep(X, y, over=over, values=values, **options)
    assert [trial.cv_error for trial in found] == pytest.approx(scores.mean(axis=1), rel=1e-7)
    means = np.array([scores[:, fold].mean(axis=1) for fold in engine.folds(53)])
    assert [trial.cv_se for trial in found] == pytest.approx(means.std(axis=0, ddof=1) / 10**0.5, rel=1e-6)


@pytest.mark.parametrize(("over", "choice"), [("degree", "one_se"), ("lam", "best"), ("delta", "best")])
def test_cv_takes_the_choice_that_the_sweep_marks(over, choice):
    x, y = Scenario(curve="parabola", outliers=3).sample()
    options = {"degree": 4} if over != "degree" else {}
    found = engine.sweep(x, y, over=over, **options)
    assert getattr(engine.fit(x, y, **options, **{over: "cv"}).spec, over) == getattr(found, choice).value
    assert len(found) == {"degree": 10, "lam": 100, "delta": 17}[over]


@pytest.mark.parametrize("loss", ["l2", "huber", "l1", "logistic"])
def test_a_lasso_path_starts_where_the_first_term_enters(loss):
    X, y = labelled(0, n=61, p=4) if loss == "logistic" else problem(0, n=61, p=4)
    first = engine.selection.cross_validation.grid(
        engine.selection.cross_validation.Refitter(lambda: engine.arrays.Data.of(X, y)),
        engine.Spec(loss=loss, penalty="lasso"),
        "lam",
    )[0]
    assert not engine.fit(X, y, loss=loss, penalty="lasso", lam=first * 1.1).coef.any()
    assert engine.fit(X, y, loss=loss, penalty="lasso", lam=first * 0.9).coef.any()


def test_degree_stops_where_the_folds_run_out():
    x = np.arange(6.0)
    assert max(t.value for t in engine.sweep(x, np.sin(x), over="degree", loss="l2") if t.cv_error) == 4


def test_outliers_do_not_choose_the_degree():
    ratios = []
    for seed in range(8):
        scenario = Scenario(n=100, curve="cubic", seed=seed)
        (x, y), (test_x, test_y) = scenario.sample(), scenario.clean().sample()
        y[:10] += np.random.default_rng(seed).choice([-30, 30], 10)
        chosen, cubic = (
            np.mean((engine.fit(x, y, degree=d).predict(test_x) - test_y) ** 2) for d in ("cv", 3)
        )
        ratios.append(chosen / cubic)
    assert max(ratios) < 1.2


def test_bias_variance_and_noise_add_up_to_the_test_error():
    *_, found = bias_variance(
        Scenario(curve="parabola", noise=0.3), engine.Spec(loss="l2"), "degree", [1, 2, 5], 150
    )
    assert (abs(found.bias2 + found.variance + found.noise - found.test_mse) < 3 * found.test_se).all()
    x, _ = Scenario().sample()
    at = np.linspace(x.min(), x.max(), 5000)
    assert found.bias2[0] == pytest.approx(
        np.mean((np.polyval(np.polyfit(x, x * x, 1), at) - at * at) ** 2), rel=0.05
    )
    assert found.variance[1] == pytest.approx(3 * 0.09 / 40, rel=0.3)


def test_simulated_efficiencies_match_theory():
    specs = [engine.Spec(), engine.Spec(delta=0.5), engine.Spec(loss="l1")]
    assert efficiencies(specs) == pytest.approx([0.95, 0.79, 0.64], abs=0.02)


def test_only_high_breakdown_losses_survive_leverage():
    *_, found = breakdown(Scenario(leverage=10, lift=-20), engine.Spec(), shares=[0.2], repeats=3)
    assert found.errors["mm"] < 0.2 < 1 < found.errors["huber"]


def test_test_rows_are_matched_by_column_name_and_by_label():
    X, y = labelled(0, p=2)
    frame, labels = pd.DataFrame(X, columns=["a", "b"]), np.where(y > 0, "yes", "no")
    (trial,) = engine.sweep(
        frame, labels, "lam", [0.01], (frame[y > 0][["b", "a"]], labels[y > 0]), loss="logistic"
    )
    assert trial.test_mse == np.mean(trial.fit.classify(X[y > 0]) != "yes")


def test_training_and_test_errors_agree_on_the_same_rows_whatever_the_weights():
    x = np.geomspace(1, 1000, 20)
    y = 2 * x * (1 + np.random.default_rng(0).normal(scale=0.05, size=20))
    for trial in engine.sweep(x, y, over="degree", values=[1, 2], weights=x**-2.0, test=(x, y)):
        assert trial.train_mse == pytest.approx(trial.test_mse) == np.mean(trial.fit.residuals**2)


def test_folds_with_no_scale_to_hold_make_their_own_starts():
    assert engine.fit([3, 5, 7, 8, 9], np.ones(5), loss="mm", degree="cv").status == "exact_fit"
