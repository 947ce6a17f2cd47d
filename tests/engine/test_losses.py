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
