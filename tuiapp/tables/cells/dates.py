"""What a cell means as a date or a time.

A date is the number of days since 1970-01-01, and a time the number of hours since 00:00. Neither depends
on the rest of the file or on the machine's time zone, so two files agree about the same instant.
"""

import datetime as dt
import re
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import Floats
from tuiapp.tables.cells.forms import DATE, TIME, Digits, Form, digits_in

_EPOCH = dt.datetime(1970, 1, 1)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: i for i, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, 9)}

_SECONDS = r"(?P<s>\d\d)(?:[.,](?P<fraction>\d{1,12})\d*)?"
_CLOCK = rf"(?P<h>\d{{1,4}}):(?P<m>\d\d)(?::{_SECONDS})? ?(?:(?P<half>[ap])\.?m\.?)?"
_TIMES = (re.compile(_CLOCK), re.compile(rf"(?P<m>\d\d?):(?=\d\d[.,]){_SECONDS}"))
_AFTER_DATE = rf"(?:(?:t|,? ){_CLOCK} ?(?:z|utc|gmt)?(?:(?P<zh>[+-]\d\d):?(?P<zm>\d\d)?)?)?"
_YEAR, _DAY, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)", r"(?P<month>[a-z]{3,9})\.?"
_EITHER_ORDER = re.compile(rf"{_DAY}(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap){_YEAR}{_AFTER_DATE}")
_AFTER_YEAR = rf"(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap){_DAY}{_AFTER_DATE}"
_SHORT_YEAR_FIRST = re.compile(rf"(?P<year>\d\d){_AFTER_YEAR}")
_DATES = (
    re.compile(rf"(?P<year>\d{{4}}){_AFTER_YEAR}"),
    _EITHER_ORDER,
    re.compile(rf"{_DAY}(?:st|nd|rd|th|\.)?[- /]?{_NAME}[- /]?{_YEAR}{_AFTER_DATE}"),
    re.compile(rf"{_NAME} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}{_AFTER_DATE}"),
    re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)"),
    re.compile(rf"{_NAME}[- ](?P<year>\d{{4}})"),
)


def date_form(shape: str, year_first: bool = False) -> Form | None:
    """A two-digit year is taken to come last, unless `year_first`."""
    for pattern in (_SHORT_YEAR_FIRST, *_DATES) if year_first else _DATES:
        if (match := pattern.fullmatch(shape.lower())) and (
            match["month"] in _MONTHS or "1" in match["month"]
        ):
            return Form(DATE, shape, partial(_read_dates, match), is_two_way=pattern is _EITHER_ORDER)
    return None


def may_be_year_first(form: Form) -> bool:
    """Whether a date is written as 24-03-05, which could begin with its year."""
    return _SHORT_YEAR_FIRST.fullmatch(form.shape.lower()) is not None


def time_form(shape: str) -> Form | None:
    """A time of day, or a duration."""
    for pattern in _TIMES:
        if match := pattern.fullmatch(shape.lower()):
            return Form(TIME, shape, partial(_read_times, match))
    return None


def may_be_minutes(form: Form) -> bool:
    """Whether a time such as 55:00 could be minutes and seconds, as well as hours and minutes."""
    return form.kind == TIME and re.fullmatch("1+:11", form.shape) is not None


def lacks_hours(form: Form) -> bool:
    """Whether a time is written as 59:30.0, which can only be minutes and seconds."""
    return form.kind == TIME and re.fullmatch("1+:11[.,]1+", form.shape) is not None


def show_date(days: float) -> str:
    try:
        moment = _EPOCH + dt.timedelta(seconds=round(days * 86400))
    except (OverflowError, ValueError):
        return f"{days:.6g}"
    return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def show_time(hours: float) -> str:
    if not abs(hours) < 1e6:
        return f"{hours:.6g}"
    minutes, seconds = divmod(round(abs(hours) * 3600), 60)
    sign = "-" if hours < 0 and (minutes or seconds) else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")


def _read_times(match: re.Match[str], digits: Digits) -> tuple[Floats, None]:
    return _seconds(match, digits) / 3600, None


def _read_dates(match: re.Match[str], digits: Digits) -> tuple[Floats, Floats | None]:
    """With the day first and, if the form allows it, with the month first."""
    year, month, day = (digits.integers(digits_in(match, part)) for part in ("year", "month", "day"))
    parts = match.groupdict()
    if len(parts["year"]) == 2:
        year += np.where(year >= 69, 1900, 2000)
    month += _MONTHS.get(parts["month"], 0)
    if "day" not in parts:
        # 4711-05 is a part number sooner than a month.
        day += (year >= 1900) & (year < 2100)
    clock: Floats = np.zeros(len(year))
    offset = np.zeros(len(year))
    if parts.get("h"):
        clock = _seconds(match, digits)
        clock[clock > 86400] = np.nan
    if zone := parts.get("zh"):
        offset += (
            digits.integers(digits_in(match, "zh")) * 3600 + digits.integers(digits_in(match, "zm")) * 60
        )
        offset *= -1 if zone[0] == "-" else 1
    first = (_days(year, month, day) * 86400 + clock - offset) / 86400
    if match.re is not _EITHER_ORDER:
        return first, None
    return first, (_days(year, day, month) * 86400 + clock - offset) / 86400


def _days(year: NDArray[Any], month: NDArray[Any], day: NDArray[Any]) -> Floats:
    months = (year - 1970) * 12 + month - 1
    earliest = months.min()
    starts = np.arange(earliest, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.float64)
    days = starts[months - earliest] + day - 1
    exists = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[months - earliest + 1])
    return np.where(exists, days, np.nan)


def _seconds(match: re.Match[str], digits: Digits) -> Floats:
    hour, minute, second = (digits.integers(digits_in(match, part)) for part in "hms")
    fraction = digits_in(match, "fraction")
    exists = (minute < 60) & (second < 60)
    if half := match.groupdict().get("half"):
        exists &= hour <= 12
        hour = hour % 12 + (12 if half == "p" else 0)
    seconds = second + digits.integers(fraction) / 10.0 ** len(fraction)
    return np.where(exists, hour * 3600 + minute * 60 + seconds, np.nan)
