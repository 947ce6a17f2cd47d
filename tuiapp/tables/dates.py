"""What a cell means as a date or a time.

A date is the number of days since 1970-01-01, and a time the number of hours since 00:00. Neither depends
on the rest of the file or on the machine's time zone, so two files agree about the same instant.
"""

import datetime as dt
import math
import re

from tuiapp.tables.numerals import Reading
from tuiapp.tables.phrases import folded

_EPOCH = dt.datetime(1970, 1, 1)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: i for i, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, 9)}

_CLOCK = r"(?P<h>\d{1,4}):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
_TIME = re.compile(_CLOCK)
_AFTER_DATE = rf"(?:(?:t|,? ){_CLOCK} ?(?:z|utc|gmt)?(?:(?P<zh>[+-]\d\d):?(?P<zm>\d\d)?)?)?"
_YEAR, _DAY, _NAME = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)", r"(?P<month>[a-z]{3,9})\.?"
_EITHER_ORDER = re.compile(rf"{_DAY}(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap){_YEAR}{_AFTER_DATE}")
_DATES = (
    re.compile(rf"(?P<year>\d{{4}})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap){_DAY}{_AFTER_DATE}"),
    _EITHER_ORDER,
    re.compile(rf"{_DAY}(?:st|nd|rd|th|\.)?[- /]?{_NAME}[- /]?{_YEAR}{_AFTER_DATE}"),
    re.compile(rf"{_NAME} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}{_AFTER_DATE}"),
    re.compile(r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)"),
    re.compile(rf"{_NAME}[- ](?P<year>\d{{4}})"),
)


def read_date(text: str) -> Reading | None:
    """The date in a cell, with the day first and with the month first."""
    text = folded(text)
    for pattern in _DATES:
        if match := pattern.fullmatch(text):
            parts = match.groupdict()
            day, month = int(parts.get("day") or 1), parts["month"]
            number = int(month) if month.isdigit() else _MONTHS.get(month, 0)
            first = _days(parts, number, day)
            second = _days(parts, day, number) if pattern is _EITHER_ORDER else first
            return None if math.isnan(first) and math.isnan(second) else Reading(first, second)
    return None


def read_time(text: str) -> Reading | None:
    """The time of day, or the duration, in a cell."""
    match = _TIME.fullmatch(folded(text))
    hours = _seconds(match.groupdict()) / 3600 if match else math.nan
    return None if math.isnan(hours) else Reading(hours, hours)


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
    return f"{'-' if hours < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")


def _days(parts: dict[str, str | None], month: int, day: int) -> float:
    written = parts["year"] or ""
    year = int(written)
    if len(written) == 2:
        year += 1900 if year >= 69 else 2000
    try:
        seconds = (dt.datetime(year, month, day) - _EPOCH).days * 86400.0
    except ValueError:
        return math.nan
    if parts.get("h"):
        clock = _seconds(parts)
        seconds += clock if clock <= 86400 else math.nan
    if zone := parts.get("zh"):
        seconds -= int(zone) * 3600 + int(zone[0] + (parts["zm"] or "0")) * 60
    return seconds / 86400


def _seconds(parts: dict[str, str | None]) -> float:
    hour, minute, second = (float((parts[key] or "0").replace(",", ".")) for key in "hms")
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm") if hour <= 12 else math.nan
    return hour * 3600 + minute * 60 + second
