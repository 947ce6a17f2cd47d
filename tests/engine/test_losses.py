import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.irls.scale import S_TUNING, m_scale, mad
from engine.losses import LOSSES, Huber, Tukey
from engine.selection.sweep import efficiency

R = np.random.default_rng(0).uniform(-12, 12, 400)


@pytest.mark.parametrize("name", LOSSES)
@given(delta=st.floats(0.3, 5), tau=st.floats(0.05, 0.95))
def test_psi_is_the_derivative_of_rho(name, delta, tau):
    loss, h = LOSSES[name](tau=tau), 1e-7
    delta = delta if loss.tuning else 1e-9
    assert 2 * loss.psi(R, delta) == pytest.approx(
        (loss.rho(R + h, delta) - loss.rho(R - h, delta)) / (2 * h), abs=1e-5
    )
    slopes = (loss.psi(R + h, delta) - loss.psi(R - h, delta)) / (2 * h)
    assert loss.psi_prime(R, delta) == pytest.approx(slopes, abs=1e-5)


@pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if loss.tuning])
def test_smooth_losses_are_r_squared_near_zero(name):
    r = np.array([-1e-5, 2e-5])
    assert LOSSES[name]().rho(r, 1.0) == pytest.approx(r**2, rel=1e-8)


@pytest.mark.parametrize("loss", [Huber(), Tukey()])
def test_tuning_gives_95_percent_efficiency(loss):
    assert efficiency(loss, loss.tuning) == pytest.approx(0.95, abs=1e-4)


def test_efficiency_at_half_the_noise_and_in_the_l1_limit():
    assert round(efficiency(Huber(), 0.5), 2) == 0.79
    assert efficiency(Huber(), 1e-9) == pytest.approx(2 / np.pi, abs=5e-3)


@given(seed=st.integers(0, 999), n=st.integers(5, 400), power=st.integers(-30, 30))
def test_scales_meet_their_definitions(seed, n, power):
    r = np.random.default_rng(seed).standard_cauchy(n) * 10.0**power
    assert mad(r) == pytest.approx(np.median(np.abs(r)) / 0.6744897501960817, rel=1e-14, abs=0)
    u = np.minimum(1, np.abs(r) / m_scale(r, (n - 1) / 2) / S_TUNING)
    assert (1 - (1 - u**2) ** 3).sum() == pytest.approx((n - 1) / 2, rel=1e-10)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("r", [-9.1, -0.7, 0.2, 0.5, 1.0])
def test_the_arithmetic_shown_gives_the_weight(name, r):
    loss, delta = LOSSES[name](), 1e-6 if LOSSES[name].kinked else 0.3
    *_, working, result = loss.explain(r, delta).split(" = ")
    weight = loss.weight(np.array([r]), delta)[0]
    assert float(result) == pytest.approx(weight, rel=0.04)
    if "w" not in working:
        python = working.translate(str.maketrans({"−": "-", "·": "*", "²": "**2"}))
        assert eval(python) == pytest.approx(weight, rel=0.01)


def test_a_subclass_with_another_rho_inherits_no_short_cut():
    class Fair(LOSSES["huber"]):
        def rho(self, r, delta):
            return 2 * delta**2 * (abs(r) / delta - np.log1p(abs(r) / delta))

        def weight(self, r, delta):
            return 1 / (1 + abs(r) / delta)

    loss = Fair()
    assert loss.family is None and loss.box(1.0) is None and LOSSES["mm"].family == "tukey"
    assert loss.psi(R, 2.0) == pytest.approx(R / (1 + abs(R) / 2))
    assert loss.psi_prime(R, 2.0) == pytest.approx((1 + abs(R) / 2) ** -2.0, rel=1e-5)
