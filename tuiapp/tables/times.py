"""What a time means given the rows and columns around it."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from engine import Bools, Floats, Ints
from tuiapp.tables.table import Column, Table

_DURATION = re.compile(r"elaps|durat|\brun|\brel|retention|\brt\b|dauer|laufzeit", re.IGNORECASE)
_DATE = re.compile(r"\bdat(?:e|um)\b", re.IGNORECASE)
_DAY = re.compile(r"\b(?:day|tag|jour)|weekday", re.IGNORECASE)
_IN_MINUTES = re.compile(r"(?<![h:])\b(?:m+:ss?|min:sec)\b|[(\[]min[)\]]", re.IGNORECASE)
# A pause of fewer hours is taken to have passed midnight, whatever the log's usual interval.
_PAUSE = 6
# A clock that is corrected may step back by this many hours.
_JITTER = 5 / 60


def in_context(
    column: Column, unit: str, short: Bools, hourless: bool, others: Sequence[Column]
) -> tuple[Column, list[str]]:
    """A column of times as hours on one scale, and remarks.

    `short` marks cells such as 55:00. The column is `hourless` if no cell has to be read as having hours.
    """
    hours, remarks = column.values, []
    if short.any():
        as_minutes = np.where(short, hours / 60, hours)
        long = hours[~short & ~np.isnan(hours)]
        has_hours = len(long) > 0 and long.min() >= 1 and _reversals(as_minutes) < _reversals(hours)
        if has_hours or _IN_MINUTES.search(f"{column.name} [{unit}]"):
            hours = as_minutes
            remarks.append("Times with one colon are read as minutes:seconds")
        else:
            remarks.append("Times with one colon are read as hours:minutes")
    # A spreadsheet's mm:ss format drops the hours, of durations too.
    hourly = hourless and not (hours >= 1).any()
    counted = _counted_on(hours, others, hourly) if hourly or not _DURATION.search(column.name) else None
    if counted is not None:
        hours = counted
        remarks.append(f"The {'minutes start' if hourly else 'clock starts'} again, so the hours count on")
    elif hourly and (np.diff(hours[~np.isnan(hours)]) < -_PAUSE / 24).any():
        remarks.append("Times that go back are taken as written, and not as the next hour")
    elif (np.diff(hours[~np.isnan(hours)]) < -_PAUSE).any() and all(c.kind != "date" for c in others):
        remarks.append("Times that go back are taken as written, and not as the next day")
    if hours is column.values:
        return column, remarks
    return replace(column, values=hours, as_written=column.values), remarks


def dated_once(date: Column, neighbours: Sequence[Column]) -> Column | None:
    """Dates that are written only where they change, beside a column of times, given to every row."""
    if not any(column.kind == "time" for column in neighbours) or date.blank[0] or not date.empty.any():
        return None
    above = np.maximum.accumulate(np.where(date.empty, 0, np.arange(len(date.values))))
    written = date.values[~date.empty]
    if not (np.diff(written) > 0).all():
        return None
    return replace(date, values=date.values[above], as_written=date.values)


def clock_of(table: Table, date: Column) -> Column | None:
    """The column of times of day that belongs to a column of whole dates."""
    if not _holds_days(date):
        return None
    place = table.columns.index(date)
    near = [*table.columns[place + 1 : place + 2], *table.columns[max(place - 1, 0) : place]]
    dates, times = list(filter(_holds_days, table.columns)), [c for c in table.columns if c.kind == "time"]
    if len(dates) == len(times) == 1:
        near = times
    return next((column for column in near if column.kind == "time" and _is_clock(column, date)), None)


def moments(table: Table, column: Column, busy: Container[Column | None]) -> tuple[Floats, Column] | None:
    """A date with its time of day, or a time counted from the first date; and that other column.

    Each keeps its own unit. A `busy` column, which is y or the groups, is joined to nothing.
    """
    if (clock := clock_of(table, column)) and clock not in busy:
        return column.numbers() + _time_of_day(clock) / 24, clock
    if column.kind == "time":
        for date in table.columns:
            if date not in busy and clock_of(table, date) is column and len(date.levels[0]) > 1:
                days = date.numbers() - np.nanmin(date.numbers())
                return days * 24 + _time_of_day(column), date
    return None


def _holds_days(column: Column) -> bool:
    """Whether it has whole dates, if only as a spreadsheet's serial numbers."""
    if column.kind == "number" and _DATE.search(column.name):
        return not ((column.values % 1 > 0) | (column.values < 20_000) | (column.values > 80_000)).any()
    return column.kind == "date" and not (column.values % 1 > 0).any()


def _time_of_day(clock: Column) -> Floats:
    return clock.values if clock.as_written is None else clock.as_written


def _is_clock(column: Column, date: Column) -> bool:
    hours = _time_of_day(column)
    if _DURATION.search(column.name) or (hours > 24).any():
        return False
    # Minutes that were counted on past the hour do not tell the time of day.
    if not (hours >= 1).any() and (column.values >= 1).any():
        return False
    # Runs on several dates that each begin at 0:00 and end before noon are timed by a stopwatch.
    firsts = np.flatnonzero(np.diff(date.values, prepend=-np.inf) > 0)
    return len(firsts) < 2 or bool((hours[firsts] != 0).any() or (hours >= 12).any())


def _reversals(values: Floats) -> int:
    """How many steps go against the way of the others."""
    steps = np.diff(values[~np.isnan(values)])
    return int(min(np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)))


def _counted_on(hours: Floats, others: Sequence[Column], hourly: bool) -> Floats | None:
    """The hours of a log, oldest or newest first, whose clock starts again; None for any other times.

    An `hourly` clock shows only minutes and seconds, and its hour is judged as another's day is.
    """
    rows, scale = np.flatnonzero(~np.isnan(hours)), 24 if hourly else 1
    known = hours[rows] * scale
    if len(known) < 3 or known.max() > 24:
        return None
    # Times from 1:00 to 12:59 may be those of a clock without AM and PM.
    period = 12 if not hourly and known.min() >= 1 and known.max() < 13 else 24
    # Lap times in no order go back at every other row, and often by chance in steps that look regular.
    fewest_steps = 3 if hourly else 2
    for direction in (1, -1):
        steps = direction * np.diff(known)
        back = steps < -_JITTER
        if not back.any() or fewest_steps * back.sum() > np.count_nonzero(steps):
            continue
        across = steps[back] + period
        regular = across <= 1.5 * np.median(steps[~back & (steps != 0)]) + _JITTER
        if period == 24:
            pauses = (across < _PAUSE) | _are_nights(known, steps, back)
            # Minutes that return early to where they began are another run of a stopwatch.
            regular |= pauses & (known[1:][back] != known[0]) if hourly else pauses
        if regular.all() and not any(_changes_only_at(column, rows, back) for column in others):
            turns = direction * np.r_[0, np.cumsum(back)]
            counted = hours.copy()
            counted[rows] += period / scale * (turns - turns.min())
            return counted
    return None


def _are_nights(hours: Floats, steps: Floats, back: Bools) -> Bools:
    """Which steps back, in a log that is otherwise in order, go from an evening to another morning."""
    places = np.flatnonzero(back)
    # After a mistyped time, the next is later than the one before it.
    goes_on = np.append(steps, 0)[places + 1] < -steps[places]
    nights: Bools = (steps[places] < -_PAUSE) & goes_on & (hours[places + 1] != 0)
    return nights & (4 * len(places) <= len(steps))


def _changes_only_at(column: Column, rows: Ints, back: Bools) -> bool:
    """Whether a label changes just where the time goes back, so that each stretch is a series of its own."""
    if column.kind != "date" and _DAY.search(column.name):
        return False
    values = column.levels[1] if column.kind == "text" else column.values
    return bool(np.array_equal(np.diff(values[rows]) != 0, back))
