import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuiapp.drawing.text import Pen
from tuiapp.plots.axes import Axis
from tuiapp.plots.canvas import draw
from tuiapp.plots.chart import Chart, Dots, Trace

numbers = st.floats(allow_nan=True, allow_infinity=True)


def text(drawn):
    return ["".join(part for part, _ in line) for line in drawn.lines]


@given(
    st.lists(numbers, min_size=1, max_size=8),
    st.integers(0, 90),
    st.integers(0, 30),
    st.booleans(),
    st.booleans(),
)
def test_no_values_and_no_size_can_abort_plotext(values, width, height, log, ascii):
    values, pen = np.array(values), Pen(ascii)
    axis = Axis.over("温度[x]", values, log=log)
    traces = [Trace(lambda x: np.resize(values, len(x)), "key"), Trace(lambda x: x**9 * 1e30, "dim", 3)]
    lines = text(
        draw(Chart("", axis, axis, traces, [Dots(values, values[::-1], [("●", "good")])]), pen, width, height)
    )
    assert len(lines) in (0, height)
    assert all(pen.width([(line, "")]) <= width and (line.isascii() or not ascii) for line in lines)


def test_one_outlier_in_a_million_is_seen():
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    kinds = np.zeros(len(x), dtype=int)
    x[7], y[7], kinds[7] = 0, 0, 1
    dots = Dots(x, y, [("●", "good"), ("×", "bad")], kinds, urgent=1)
    assert (
        "".join(text(draw(Chart("", Axis.over("x", x), Axis.over("y", y), (), [dots]), Pen(), 80, 20))).count(
            "×"
        )
        == 1
    )


def test_a_point_lies_at_its_ticks():
    dots = Dots(np.array([6.0]), np.array([40.0]), [("●", "good")])
    lines = text(draw(Chart("", Axis("x", -0.3, 10.4), Axis("y", -3, 104), (), [dots]), Pen(), 60, 20))
    (row,) = [line for line in lines if "●" in line]
    assert row.lstrip().startswith("40┤") and lines[-1][row.index("●")] == "6"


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
