from datetime import date, timedelta

import numpy as np
import pytest

from tuiapp.tables.cells.dates import show_date, show_time
from tuiapp.tables.options import Ambiguous, NeedColumns


def log(times, name="Time", before=""):
    return f"{before and 'label,'}{name},y\n" + "".join(
        f"{time},{i * i + 0.5}\n" for i, time in enumerate(times.split(";"))
    )


@pytest.mark.parametrize(
    ("times", "hours"),
    [
        ("22:00;23:30;01:00;02:30", [22, 23.5, 25, 26.5]),
        ("11:00 PM;11:30 PM;12:00 AM;12:30 AM", [23, 23.5, 24, 24.5]),
        ("12:00;20:00;04:00;12:00;20:00;04:00", [12, 20, 28, 36, 44, 52]),
        ("22:00;22:15;22:30;03:00", [22, 22.25, 22.5, 27]),
        ("01:00;00:00;23:00;22:00", [25, 24, 23, 22]),
        ("11:30;12:15;1:00;1:45", [11.5, 12.25, 13, 13.75]),
        ("23:00;23:00;NA;00:30;00:30;02:00", [23, 23, 24.5, 24.5, 26]),
        ("22:00;23:00;24:00;01:00", [22, 23, 24, 25]),
        ("14:00;16:00;18:00;08:00;10:00", [14, 16, 18, 32, 34]),
        ("14:00;15:00;16:00;07:00;18:00;19:00", [14, 15, 16, 7, 18, 19]),
        ("20:00;30:00;40:00", [20, 30, 40]),
        # In no order, or two runs of a stopwatch.
        ("22:00;08:00;14:00;09:00;21:00", [22, 8, 14, 9, 21]),
        ("0:00;2:00;4:00;0:00;2:00;4:00", [0, 2, 4, 0, 2, 4]),
        ("30:00;45:00;1:00:00;1:15:00", [0.5, 0.75, 1, 1.25]),
        ("0:00;15:00;1:00:00", [0, 0.25, 1]),
        ("14:00;14:07:30;14:15", [14, 14.125, 14.25]),
    ],
)
def test_times_in_context(pick, times, hours):
    assert pick(log(times)).X[:, 0].tolist() == hours


@pytest.mark.parametrize("name", ["Time (mm:ss)", "t [min]", "Time,y\nmin:sec"])
def test_the_header_can_say_minutes(read, name):
    assert read(log("0:00;15:00;30:00", name)).columns[0].values[-1] == 0.5


def test_each_series_has_its_own_times(pick):
    text = "well,t,y\n" + "".join(f"{well},{6 * i}:00,{i}.5\n" for well in ("A1", "B1") for i in range(4))
    assert pick(text).X[:, 0].tolist() == [0, 6, 12, 18] * 2


LOGGER = "Date,Time,y\n1970-01-02,18:00,1\n1970-01-03,06:00,2\n1970-01-05,06:00,4\n1970-01-05,,5\n"


def test_a_date_and_a_time_are_one_moment(pick):
    assert pick(LOGGER).X[:, 0].tolist() == [1.75, 2.25, 4.25]
    assert pick(LOGGER, "y", "Time").X[:, 0].tolist() == [18, 30, 78]
    assert pick(LOGGER.replace("1970-01-0", "4500")).X[:, 0].tolist() == [45002.75, 45003.25, 45005.25]
    assert pick(LOGGER).dropped[0][:2] == (5, "Time is blank")
    assert pick(LOGGER.replace(",", "  ").replace("1970-01-05    5\n", "")).X[:, 0].tolist() == [
        1.75,
        2.25,
        4.25,
    ]


def test_a_date_that_is_written_once_a_day(pick):
    data = pick("Date,Time,y\n1970-01-02,06:00,1\n,18:00,2\n1970-01-04,06:00,4\n,12:00,5\n")
    assert (data.X[:, 0].tolist(), data.unknowns) == ([1.25, 1.75, 3.25, 3.5], ())


def test_a_time_with_another_part_to_play_is_left_alone(pick):
    race = pick(LOGGER.replace("18:00", "05:00"), "Time", "Date")
    assert (race.X[:, 0].tolist(), race.y.tolist()) == ([1, 2, 4], [5, 6, 6])
    days = "Date,Time,y\n" + "".join(f"1970-01-0{d},{t}:00,{t}.5\n" for d in (2, 3) for t in (8, 16, 23))
    assert pick(days, "y", "Time", by="Date").X[:, 0].tolist() == [8, 16, 23] * 2
    runs = "Date,Time,y\n" + "".join(f"1970-01-0{d},{t}:00,{t}.5\n" for d in (2, 3) for t in (0, 1, 2))
    assert pick(runs, "y", "Time").X[:, 0].tolist() == [0, 1, 2] * 2
    assert pick(LOGGER.replace("Time", "Elapsed"), "y", "Date").X[:, 0].tolist() == [1, 2, 4, 4]


def test_a_curve_counts_from_the_first_reading(pick):
    data = pick(LOGGER, model="decay")
    assert (data.X[:, 0].tolist(), data.x_units.origin) == ([0, 0.5, 2.5], 1.75)
    np.testing.assert_array_equal(data.x_units.to_fit(data.x_units.values), data.X[:, 0])


@pytest.mark.parametrize(
    ("times", "name", "minutes"),
    [
        ("59:00.0;59:30.0;00:00.0;00:30.0", "Time", [59, 59.5, 60, 60.5]),
        ("10:00.0;30:00.0;50:00.0;10:00.0;30:00.0;50:00.0;10:00.0", "Elapsed", range(10, 131, 20)),
        ("01:00.0;00:00.0;59:00.0;58:00.0", "Time", [61, 60, 59, 58]),
        ("56:00.0;57:00.0;58:00.0;04:00.0", "Time", [56, 57, 58, 64]),
        ("58:00;59:00;00:00;01:00", "Time (mm:ss)", [58, 59, 60, 61]),
        # Two runs of a stopwatch, and times in no order.
        ("00:00.0;05:00.0;10:00.0;00:00.0;05:00.0", "Time", [0, 5, 10, 0, 5]),
        ("40:00.0;45:00.0;50:00.0;40:00.0;45:00.0", "Time", [40, 45, 50, 40, 45]),
        ("52:00.0;08:00.0;31:00.0;09:00.0;44:00.0", "Time", [52, 8, 31, 9, 44]),
    ],
)
def test_minutes_count_on_past_the_hour(pick, times, name, minutes):
    assert (pick(log(times, name)).X[:, 0] * 60).tolist() == pytest.approx(list(minutes))


def test_minutes_past_the_hour_are_no_time_of_day(pick):
    text = "Date,Time,y\n" + "".join(f"2024-03-05,{m % 60:02}:00.0,{m}.5\n" for m in range(57, 63))
    with pytest.raises(NeedColumns):
        pick(text)
    assert (pick(text, "y", "Time").X[:, 0] * 60).tolist() == pytest.approx(list(range(57, 63)))


def test_a_time_that_rounds_to_zero_has_no_sign():
    assert show_time(-1e-17) == "00:00"


def dated(pattern, step=1, start=date(2024, 3, 5), count=20):
    """A log, and the days since 1970 of its rows."""
    days = [start + timedelta(step * i) for i in range(count)]
    return log(";".join(day.strftime(pattern) for day in days)), [(d - date(1970, 1, 1)).days for d in days]


@pytest.mark.parametrize("pattern", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%y-%m-%d 00:00"])
@pytest.mark.parametrize(("step", "count"), [(1, 20), (-7, 20), (1, 2000)])
def test_dates_that_may_begin_with_the_year_are_asked_about(pick, pattern, step, count):
    text, days = dated(pattern, step, count=count)
    with pytest.raises(Ambiguous, match=r"line 2: .* the day or the year first") as caught:
        pick(text)
    assert (caught.value.field, caught.value.choices) == ("date_order", ("dmy", "ymd"))
    data = pick(text, options={"date_order": "ymd"})
    assert data.X[:, 0].tolist() == days and "Dates are read with the year first, in Time." in data.notes
    assert show_date(pick(text, options={"date_order": "dmy"}).X[0, 0]) == "2005-03-24"


@pytest.mark.parametrize("pattern", ["%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y"])
@pytest.mark.parametrize("step", [1, 7, 30, 91])
def test_a_short_year_at_the_end_needs_no_flag(pick, pattern, step):
    text, days = dated(pattern, step, date(2024, 3, 15))
    assert pick(text).X[:, 0].tolist() == days


def test_the_year_first_is_offered_with_the_other_orders_and_reads_what_they_cannot(pick):
    with pytest.raises(Ambiguous, match="the day, the month or the year first"):
        pick(dated("%y/%m/%d", start=date(2011, 3, 5))[0])
    for pattern in ("%y-%m-%d", "%d.%m.%Y"):
        text, days = dated(pattern, start=date(1999, 12, 25))
        assert pick(text, options={"date_order": "ymd"}).X[:, 0].tolist() == days
    with pytest.raises(Ambiguous, match="the day or the month first"):
        pick(log("01/02/2024;03/04/2024"), options={"date_order": "ymd"})


NOISE = np.random.default_rng(0).normal(size=(2, 200))


@pytest.mark.parametrize(
    ("xs", "ys", "in_doubt"),
    [
        ([1, 2, 5, 10, 20, 50], [11, 19, 52, 99, 3, 510], False),
        ([1, 2, 5, 10, 20, 50], [90, 80, 55, 30, 12, 4], False),
        ([1, 5, 10] * 3, [10, 52, 99, 11, 50, 101, 9, 49, 98], False),
        ([1, 2, 5, 10, ""], [30, 20, 50, 10, 25], False),
        (NOISE[0], NOISE[1], True),
        (NOISE[0], NOISE.sum(axis=0), True),
        ([*NOISE[0, 1:], ""], NOISE[1], True),
        ([7] * 6, range(6), True),
    ],
)
def test_unused_times_are_noted_unless_the_numbers_are_a_calibration(pick, xs, ys, in_doubt):
    rows = (
        f"{date(2026, 1, 1) + timedelta(i)},{x},{y}\n" for i, (x, y) in enumerate(zip(xs, ys, strict=True))
    )
    notes = pick("acquired,conc,area\n" + "".join(rows)).notes
    assert any(getattr(note, "kind", "") == "unused_time" for note in notes) == in_doubt
