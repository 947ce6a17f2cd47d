import numpy as np
import pytest
import statsmodels.api as sm

import engine

X = np.repeat(3.0 ** np.arange(8), 4)
NOISE = np.random.default_rng(0).normal(size=32)
Y = (1 + 2 * X) * (1 + 0.05 * NOISE)


@pytest.mark.parametrize(("rule", "power"), [("1/y", 1), ("1/y2", 2)])
@pytest.mark.filterwarnings("ignore:.*link function")
def test_weights_of_the_fitted_values_give_the_quasi_likelihood_fit(rule, power):
    family = sm.families.Tweedie(sm.families.links.Identity(), var_power=power)
    peer = sm.GLM(Y, sm.add_constant(X), family).fit(start_params=[1, 2], tol=1e-13)
    fit = engine.fit(X, Y, loss="l2", weights=rule, intervals="classical")
    assert [fit.intercept, *fit.coef] == pytest.approx(peer.params, rel=1e-7)
    assert fit.stderr == pytest.approx(peer.bse, rel=1e-6)
    assert fit.sigma_at([5, 500]) ** 2 == pytest.approx(peer.scale * fit.predict([5, 500]) ** power, rel=1e-6)


def test_auto_finds_the_weights_that_an_analyst_would_choose():
    fit, chosen = engine.fit(X, Y, weights="auto"), engine.fit(X, Y, weights=(1 + 2 * X) ** -2)
    assert fit.coef == pytest.approx(chosen.coef, abs=0.3 * chosen.stderr[1])
    assert fit.stderr[1] < engine.fit(X, Y).stderr[1] / 1.3
    assert fit.noise_model.kind == "even"


def test_auto_leaves_even_noise_alone():
    fit = engine.fit(X, X + NOISE, weights="auto")
    assert not fit.weighted and fit.coef == engine.fit(X, X + NOISE).coef


def test_a_blank_and_a_negative_signal_can_be_weighted():
    x, y = np.r_[0, 0, X], np.r_[0, -0.01, Y - 1]
    for sign in (1, -1):
        assert engine.fit(x, sign * y, weights="1/y").coef == pytest.approx([2 * sign], rel=0.05)


@pytest.mark.parametrize(
    ("y", "options", "kind"),
    [
        (Y - 2000, {}, "weight_rule"),
        (0 * Y, {}, "weight_rule"),
        (NOISE > 0, {"loss": "logistic"}, "conflict"),
    ],
)
def test_refusals(y, options, kind):
    with pytest.raises(engine.InputError) as refusal:
        engine.fit(X, y, weights="1/y", **options)
    assert refusal.value.kind == kind
