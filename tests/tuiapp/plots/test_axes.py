import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuiapp.plots.axes import Axis, both_axes


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis("", -1.62, 1.59), ["-1", "0", "1"]),
        (Axis("", 0.093, 0.36), ["0.1", "0.15", "0.2", "0.25", "0.3", "0.35"]),
        (Axis("", 1989.5, 1991.2), ["1989.5", "1990", "1990.5", "1991"]),
        (Axis("", 2e-9, 7e-5, log=True), ["1e-8", "1e-7", "1e-6", "1e-5"]),
    ],
)
def test_ticks_are_round(axis, labels):
    assert [label for _, label in axis.ticks(6)] == labels


def test_dates_tick_on_the_calendar():
    assert Axis("", 19_730, 19_940, dated=True).ticks(4) == [
        (19_783, "2024-03"),
        (19_844, "2024-05"),
        (19_905, "2024-07"),
    ]


def test_values_far_from_zero_are_labelled_from_an_offset():
    axis = Axis("f", 32768000.0011, 32768000.0065)
    assert axis.title == "f − 32768000"
    assert [label for _, label in axis.ticks(3)] == ["+0.002", "+0.004", "+0.006"]
    assert axis.ticks(3)[1][0] == 32768000.004


@given(st.floats(-9, 12), st.floats(-12, 3), st.sampled_from([-1, 1]), st.integers(2, 10), st.booleans())
def test_every_axis_has_two_labels_that_say_where_they_are(size, span, sign, most, log):
    axis = Axis.over("v", sign * 10**size * np.array([1, 1 + 10**span]), log=log)
    ticks, offset = axis.ticks(most), float(axis.title[1:].replace("−", "").replace("+ ", "-") or 0)
    assert 2 <= len({label for _, label in ticks}) == len(ticks) <= most
    for value, label in ticks:
        read = offset + float(label.replace("k", "e3").replace("M", "e6"))
        assert axis.share(np.array([read])) == pytest.approx(axis.share(np.array([value])), abs=0.02)


def test_log_axes_fit_the_points_that_they_show():
    x, y = np.array([-500.0, 1, 10, 100, 1e6]), np.array([1e9, 2, 3, 4, -1])
    across, up = both_axes(("x", "y"), x, y, (True, True))
    assert 0.7 < across.low < 1 and 100 < across.high < 130
    assert 1.9 < up.low < 2 and 4 < up.high < 4.2


def test_a_log_axis_has_a_place_for_the_zero_dose():
    axis = Axis.with_zero("dose", np.array([0, 0.1, 1, 10, 100]), log=True)
    assert [label for _, label in axis.ticks(5)] == ["0", "0.1", "1", "10", "100"]
    zero, least = axis.share(np.array([0, 0.1]))
    assert 0 < zero < least - 0.1
    sampled = axis.sampled(np.linspace(0, least, 20))
    assert sampled[0] == 0 and np.isnan(sampled).any() and sampled[-1] == pytest.approx(0.1)
