from math import nan

import pytest
from numpy.testing import assert_equal

from engine.errors import InputError
from tuiapp.tables.cells.dates import show_date, show_time
from tuiapp.tables.cells.forms import Digits
from tuiapp.tables.cells.parsing import form_of
from tuiapp.tables.numerals import plain, typed_numbers


def meanings(text):
    """The value under each convention, and the unit."""
    form = form_of(text)
    if form.read is None:
        return nan, nan, ""
    first, second = form.read(Digits.of(plain(text)))
    values = [first[0], first[0] if second is None else second[0]]
    if form.proves is not None:
        values[1 - form.proves] = nan
    return *map(float, values), form.unit


@pytest.mark.parametrize(
    ("text", "point", "comma", "unit"),
    [
        (" 12 ", 12, 12, ""),
        ("1.5", 1.5, nan, ""),
        ("0.123", 0.123, nan, ""),
        ("1.234", 1.234, 1234, ""),
        ("1,234", 1234, 1.234, ""),
        ("1,234.5", 1234.5, nan, ""),
        ("1.234,5", nan, 1234.5, ""),
        ("1\u00a0234,5", nan, 1234.5, ""),
        ("1'234.5", 1234.5, nan, ""),
        ("1,23,456", 123456, nan, ""),
        ("1,234E+02", nan, 123.4, ""),
        ("1.5D-01", 0.15, nan, ""),
        ("−2", -2, -2, ""),
        ("(2)", -2, -2, ""),
        ("2-", -2, -2, ""),
        ("１２", 12, 12, ""),
        ("12%", 12, 12, "%"),
        ("($3)", -3, -3, "$"),
        ("3,5 €", nan, 3.5, "€"),
        ("5 mg/L", 5, 5, "mg/L"),
    ],
)
def test_numbers(text, point, comma, unit):
    assert_equal(meanings(text), (float(point), float(comma), unit))


@pytest.mark.parametrize(
    "text",
    ["", "inf", "nan", "1e999", "1_000", "10²", "1A", "2nd", "<0.1", "1-2", "(-2)", "1 2", "1.2.3", "1e"],
)
def test_not_numbers(text):
    assert_equal(meanings(text), (nan, nan, ""))


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 14:30",
        "2024/1/31 2:30 PM",
        "2024-01-31T14:30:00Z",
        "2024-01-31T09:00:00-05:30",
        "31.01.2024 14:30:00",
        "31-Jan-24 14:30",
        "January 31st, 2024 14:30",
    ],
)
def test_one_instant_is_one_number(text):
    days = meanings(text)[0]
    assert days == pytest.approx(19753 + 14.5 / 24, abs=1e-9)
    assert show_date(days) == "2024-01-31 14:30"


def test_times_and_their_display():
    times = ("12:15 am", "9:30", "36:00:00", "2:30 p.m.", "07:30.0", "13:00 pm", "9:61")
    assert_equal([meanings(text)[0] for text in times], [0.25, 9.5, 36, 14.5, 0.125, nan, nan])
    assert [show_time(hours) for hours in (9.5, -0.25, 1 / 3600, nan)] == [
        "09:30",
        "-00:15",
        "00:00:01",
        "nan",
    ]
    assert [show_date(days) for days in (19753, 1e300, nan)] == ["2024-01-31", "1e+300", "nan"]
    for text in ("2024-02-30", "2023-02-29", "2024-13-01", "4711-05", "2024-01-01 25:00"):
        assert_equal(meanings(text)[0], nan)


def test_typed_numbers():
    assert typed_numbers("1, 2.5; −3e2 0,5") == [1, 2.5, -300, 0.5]
    for text in ("1,234", "5 mg", "1e999", "12%"):
        with pytest.raises(InputError, match="not a plain number"):
            typed_numbers(text)
