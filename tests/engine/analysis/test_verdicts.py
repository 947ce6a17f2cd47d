import numpy as np
import pytest

import engine
from engine.analysis.simulation import Scenario


@pytest.mark.parametrize(("n", "p"), [(20, 1), (20, 3), (50, 1), (300, 2)])
def test_clean_samples_are_left_alone(n, p):
    rng = np.random.default_rng(n)
    samples = (rng.normal(size=(n, p)) for _ in range(200))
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
