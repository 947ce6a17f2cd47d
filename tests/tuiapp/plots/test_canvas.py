import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuiapp.drawing.text import Pen
from tuiapp.plots.axes import Axis
from tuiapp.plots.canvas import draw, draw_stacked
from tuiapp.plots.chart import Chart, Contours, Dots, Segments, Trace, fit_trace, level
from tuiapp.plots.series import series_chart

numbers = st.floats(allow_nan=True, allow_infinity=True)
POINT = [("●", "good")]
UNIT = Axis("", 0, 1)


def text(lines):
    return ["".join(part for part, _ in line) for line in lines]


def cells(drawn, role):
    """The row and the column of each cell in this role."""
    return {
        (row, column)
        for row, line in enumerate(drawn.lines[: drawn.height])
        for column, own in enumerate(own for part, own in line for _ in part)
        if own == role
    }


@given(
    st.lists(numbers, min_size=1, max_size=8),
    st.integers(0, 90),
    st.integers(0, 30),
    st.booleans(),
    st.booleans(),
)
def test_no_values_and_no_size_can_abort_plotext(values, width, height, log, ascii):
    values, pen = np.array(values), Pen(ascii)
    axis = Axis.with_zero("温度[x]", values, log=log)
    traces = [
        Trace(lambda x: x**9 * 1e30, "dim", 3, label="名前"),
        Trace(Segments(values, values[::-1]), "good", label="path"),
        Trace(Contours(lambda x, y: x * y, [0, 1]), "warn"),
        fit_trace(lambda x: np.resize(values, len(x))),
    ]
    chart = Chart("", axis, axis, traces, [Dots(values, values[::-1], POINT, held=True)])
    single = draw(chart, pen, width, height)
    upper, lower = draw_stacked(chart, chart, pen, width, height)
    assert len(single.lines) in (0, height) and len(upper.lines + lower.lines) <= height
    for line in text([*single.with_cursor(pen, (values[0], values[-1])), *upper.lines, *lower.lines]):
        assert pen.width([(line, "")]) <= width and (line.isascii() or not ascii)


def test_one_outlier_in_a_million_is_seen():
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    kinds = np.zeros(len(x), dtype=int)
    x[7], y[7], kinds[7] = 0, 0, 1
    dots = Dots(x, y, [*POINT, ("×", "bad")], kinds, urgent=1)
    drawn = draw(Chart("", Axis.over("x", x), Axis.over("y", y), (), [dots]), Pen(), 80, 20)
    assert "".join(text(drawn.lines)).count("×") == 1


def test_a_point_lies_at_its_ticks():
    dots = Dots(np.array([6.0]), np.array([40.0]), POINT)
    lines = text(draw(Chart("", Axis("x", -0.3, 10.4), Axis("y", -3, 104), (), [dots]), Pen(), 60, 20).lines)
    (row,) = [line for line in lines if "●" in line]
    assert row.lstrip().startswith("40┤") and lines[-1][row.index("●")] == "6"


@pytest.mark.parametrize("ascii", [False, True])
@pytest.mark.parametrize("slope", [0, 0.07, 0.5, -0.9])
def test_a_point_on_the_line_takes_a_cell_of_the_line(slope, ascii):
    x = np.random.default_rng(1).uniform(size=12)
    fit = [fit_trace(lambda at: 0.501 + slope * (at - 0.5))]
    line = draw(Chart("", UNIT, UNIT, fit), Pen(ascii), 49, 13)
    points = draw(Chart("", UNIT, UNIT, fit, [Dots(x, fit[0].shape(x), POINT)]), Pen(ascii), 49, 13)
    assert len(cells(points, "good")) >= 8 and cells(points, "good") <= cells(line, "key")


def test_other_lines_leave_the_fit_as_it_is():
    fit = fit_trace(lambda x: x)
    crossing = Trace(lambda x: 1 - x, "good", 2, name="crossing")
    close = Trace(lambda x: x + 0.01, "warn", 2, name="close", if_hidden="close ≈ fit")
    alone, among = (
        draw(Chart("", UNIT, UNIT, each), Pen(), 49, 13) for each in ([fit], [crossing, close, fit])
    )
    for row, column in cells(alone, "key"):
        assert text(among.lines)[row][column] == text(alone.lines)[row][column]
    assert cells(among, "good") and not cells(among, "warn")
    assert text(among.legend) == ["⠂⠂ crossing", "close ≈ fit", "⠶⠶ fit"]


def test_a_line_is_said_to_be_near_the_fit_only_if_it_is():
    far = Trace(level(0.9), "good", 2, label="far", if_hidden="far ≈ fit")
    drawn = draw(Chart("", UNIT, UNIT, [far, Trace(level(0.9), "dim"), fit_trace(level(0.1))]), Pen(), 49, 13)
    assert text(drawn.legend) == ["⠶⠶ fit"]


@pytest.mark.parametrize("width", [34, 49, 79])
@pytest.mark.parametrize("ends", [(-0.0043, 0.0043), (32768000.001, 32768000.009), (1.23e-11, 1.31e-11)])
def test_both_axes_keep_two_labels_and_their_offsets(ends, width):
    x, y = Axis("a long name for x", *ends), Axis("freq", 10000000.0007, 10000000.0033)
    drawn = draw(Chart("", x, y, [fit_trace(level(10000000.0032))]), Pen(), width, 13)
    lines, everything = text(drawn.lines), " ".join(text(drawn.lines + drawn.legend))
    assert len(set(re.findall(r"[-+]?\d[\d.e-]*", lines[-1].split(x.name[:3])[0]))) >= 2
    assert sum("┤" in line for line in lines) >= 2
    assert "freq − 10000000" in everything and (not x.offset or "x − 32768000" in everything)


@pytest.mark.parametrize("height", range(6, 22))
def test_a_point_is_never_drawn_on_the_wrong_side_of_a_boundary(height):
    y = np.array([-9, -1.01, -0.99, 0.99, 1.01, 9])
    dots = Dots(np.linspace(0.1, 0.9, 6), y, POINT, held=True)
    drawn = draw(Chart("", UNIT, Axis("", -3, 3, boundary=1), (), [dots]), Pen(), 49, height)
    rows = [row for row, _ in sorted(cells(drawn, "good"), key=lambda cell: cell[1])]
    assert rows[1] == rows[2] + 1 and rows[3] == rows[4] + 1
    assert "▲" in text(drawn.lines)[0] and "▼" in text(drawn.lines)[drawn.height - 1]


@pytest.mark.parametrize("ascii", [False, True])
def test_each_series_is_named_on_its_own_line(ascii):
    at = np.linspace(0, 1, 30)
    series = {"rising": at, "falling": 1 - at, "level": at * 0 + 0.5, "same": at * 0 + 0.5}
    drawn = draw(series_chart("", UNIT, at, "", series), Pen(ascii), 49, 13)
    for name, values in series.items():
        ((row, line),) = [(row, line) for row, line in enumerate(text(drawn.lines)) if name in line]
        across = (line.index(name) - drawn.left + np.arange(len(name) + 1)) / drawn.width
        heights = drawn.chart.y.share(np.interp(across, at, values)) * drawn.height
        assert np.abs(heights - (drawn.height - row - 0.5)).min() < 0.7


def test_spaced_marks_never_read_as_one_number():
    digits = [(str(k), "bold") for k in range(10)]
    dots = Dots(np.linspace(0.3, 0.6, 10), np.full(10, 0.5), digits, np.arange(10), spaced=True)
    drawn = draw(Chart("", UNIT, UNIT, [], [dots]), Pen(), 40, 13)
    columns = sorted(column for _, column in cells(drawn, "bold"))
    assert len(columns) >= 5 and np.diff(columns).min() > 1


@pytest.mark.parametrize("ascii", [False, True])
def test_a_few_rejected_points_do_not_overrun_a_dense_plot_and_a_lone_one_shows(ascii):
    random, pen = np.random.default_rng(0), Pen(ascii)
    spots = np.r_[random.normal(0.4, 0.04, (3000, 2)), random.uniform(0.15, 0.65, (150, 2)), [[0.95, 0.95]]]
    kinds = (np.arange(len(spots)) >= 3000).astype(int)
    dots = Dots(*spots.T, [*POINT, ("×", "bad")], kinds, urgent=1, firm=2)
    lines = text(draw(Chart("", UNIT, UNIT, (), [dots]), pen, 50, 13).lines)
    good, bad = (pen.spell(mark) for mark in "●×")
    assert "".join(lines).count(bad) < "".join(lines).count(good) / 4 and bad in lines[0]


def test_a_lone_rejected_point_shows_in_the_thick_of_a_dense_plot():
    x = np.linspace(0, 1, 5000)
    dots = Dots(x, x, [*POINT, ("×", "bad")], (np.arange(5000) == 2500).astype(int), urgent=1, firm=2)
    assert "×" in "".join(text(draw(Chart("", UNIT, UNIT, (), [dots]), Pen(), 50, 13).lines))


def test_series_that_coincide_take_turns_and_no_label_covers_their_ends():
    at = np.linspace(0, 1, 5)
    series = {"rising": at + 1, "first": at / 2, "second": at / 2, "third": at / 2}
    chart = series_chart("", UNIT.part(-0.04, 1.04), at, "", series)
    drawn = draw(chart, Pen(ascii=True), 70, 20)
    body = [line[drawn.left :] for line in text(drawn.lines[: drawn.height])]
    assert all("".join(body).count(glyph) >= 8 for glyph in "*o+x")
    for values in series.values():
        for end in (0, -1):
            row = drawn.height - 1 - int(chart.y.share(values)[end] * drawn.height)
            assert body[row][int(chart.x.share(at)[end] * drawn.width)] in "*o+x"
    assert all(name in "".join(body) for name in series)
