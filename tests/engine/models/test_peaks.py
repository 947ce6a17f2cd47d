"""A narrow peak among spikes is found with no start."""

import numpy as np
import pytest

import engine
from engine.models.curve_centres import centres
from engine.models.expression import parse

LORENTZIAN = "baseline + height/(1 + ((x - centre)/width)^2)"
ROBUST = ("huber", "l1", "tukey", "hampel", "mm")


def gaussian(x, centre, width=3.0, height=500.0):
    return height * np.exp(-((x - centre) ** 2) / (2 * width**2))


def background(n=600, spike=3000, seed=0):
    x, y = np.arange(float(n)), np.random.default_rng(seed).normal(100, 5, n)
    y[3 * n // 4] += spike
    return x, y


def assert_found(fit, centre, width=3.0):
    assert (fit.status, fit.undetermined.names) == ("converged", ())
    assert fit.params["centre"].value == pytest.approx(centre, abs=0.2)
    assert abs(fit.params["width"].value) == pytest.approx(width, rel=0.1)


@pytest.mark.parametrize("loss", ROBUST)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_spike_does_not_hide_a_narrow_peak(loss, sign):
    x, y = background()
    assert_found(engine.fit(x, sign * (y + gaussian(x, 250)), model="peak", loss=loss), 250)


@pytest.mark.parametrize("loss", ["l2", "huber", "mm"])
def test_a_peak_on_few_of_many_shuffled_rows_is_found_and_determined(loss):
    x, y = background(20_000, spike=700)
    y += gaussian(x, 7013)
    order = np.random.default_rng(1).permutation(len(x))
    assert_found(engine.fit(x[order], y[order], model="peak", loss=loss), 7013)


@pytest.mark.parametrize("loss", ["huber", "tukey"])
def test_a_typed_peak_is_found(loss):
    x, y = background(5000)
    assert_found(engine.fit(x, y + 500 / (1 + ((x - 1250) / 3) ** 2), model=LORENTZIAN, loss=loss), 1250)


def test_two_typed_peaks_on_a_slope_are_both_found():
    x, y = background(2000)
    y += 0.05 * x + gaussian(x, 250) + gaussian(x, 1100, height=300)
    model = "c + b*x + h1*exp(-((x - m1)/w1)^2) + h2*exp(-((x - m2)/w2)^2)"
    params = engine.fit(x, y, model=model, loss="tukey").params
    assert sorted([params["m1"].value, params["m2"].value]) == pytest.approx([250, 1100], abs=0.2)


@pytest.mark.parametrize("loss", ["l2", *ROBUST])
@pytest.mark.parametrize("option", [{"guess": {"centre": 121}}, {"bounds": {"centre": (50, 200)}}])
def test_a_guess_or_bounds_choose_the_lesser_of_two_narrow_peaks(loss, option):
    x, y = background(spike=600)
    y += gaussian(x, 250, width=5) + gaussian(x, 120, height=300)
    fit = engine.fit(x, y, model="peak", loss=loss, **option)
    assert fit.params["centre"].value == pytest.approx(120, abs=0.2)


@pytest.mark.parametrize("loss", ["huber", "tukey"])
@pytest.mark.parametrize("share", [None, "width"])
def test_each_group_has_its_peak_found(loss, share):
    x, places = np.arange(600.0), (250, 130, 333)
    y = np.concatenate([background(seed=at)[1] + gaussian(x, at) for at in places])
    fits = engine.fit_groups(np.tile(x, 3), y, np.repeat(places, 600), model="peak", loss=loss, share=share)
    for at in places:
        assert_found(fits[at], at)


def test_least_squares_finds_the_same_peak_in_groups_as_alone():
    x, places = np.arange(300.0), np.arange(20, 200, 8.25)
    parts = [background(300, spike=600, seed=int(at))[1] + gaussian(x, at, width=1) for at in places]
    groups = np.repeat(places, len(x))
    fits = engine.fit_groups(np.tile(x, len(places)), np.concatenate(parts), groups, model="peak", loss="l2")
    assert [fits[at].coef[2] for at in places] == pytest.approx(list(places), abs=0.2)


@pytest.mark.parametrize("loss", ["tukey", "mm"])
@pytest.mark.parametrize("counted", [False, True])
def test_a_peak_is_found_on_a_baseline_with_no_noise(loss, counted):
    x = np.arange(600.0)
    y = np.random.default_rng(0).poisson(gaussian(x, 250.3)) * 1.0 if counted else 7 + gaussian(x, 250.3)
    y[500] += 700
    assert engine.fit(x, y, model="peak", loss=loss).coef[2] == pytest.approx(250.3, abs=0.5)


@pytest.mark.parametrize("loss", ["tukey", "mm"])
def test_a_spike_alone_is_no_peak(loss):
    assert "centre" in engine.fit(*background(), model="peak", loss=loss).undetermined.names


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        (LORENTZIAN, ["centre"]),
        ("a*exp(-(log(x) - m)^2/s) + b*exp(-abs(k - x))", ["m", "k"]),
        ("a/(g + (x + m)*(x + m))", ["m"]),
        ("v*x/(k + x)", []),
        ("a/(1 + exp((m - x)/w))", []),
        ("a*(x - m)^3", []),
    ],
)
def test_a_centre_is_a_parameter_whose_distance_from_x_has_no_sign(formula, names):
    assert [centre.name for centre in centres(parse(formula).root, ["x"])] == names
