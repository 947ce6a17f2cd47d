from math import nan

import pytest
from numpy.testing import assert_equal

from tuiapp.tables.dates import read_date, read_time, show_date, show_time
from tuiapp.tables.numerals import read_number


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
    assert_equal(tuple(read_number(text)), (float(point), float(comma), unit))


@pytest.mark.parametrize(
    "text",
    ["", "inf", "nan", "1e999", "1_000", "10²", "1A", "2nd", "<0.1", "1-2", "(-2)", "1 2", "1.2.3", "1e"],
)
def test_not_numbers(text):
    assert read_number(text) is None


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
    days = read_date(text).first
    assert days == pytest.approx(19753 + 14.5 / 24, abs=1e-9)
    assert show_date(days) == "2024-01-31 14:30"


def test_times_and_their_display():
    assert [read_time(text).first for text in ("12:15 am", "9:30", "36:00:00")] == [0.25, 9.5, 36]
    assert [show_time(hours) for hours in (9.5, -0.25, 1 / 3600, nan)] == [
        "09:30",
        "-00:15",
        "00:00:01",
        "nan",
    ]
    assert [show_date(days) for days in (19753, 1e300, nan)] == ["2024-01-31", "1e+300", "nan"]
    assert read_date("2024-02-30") is None
