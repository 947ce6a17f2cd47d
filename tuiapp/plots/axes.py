"""An axis: its limits, its scale and its round ticks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.digits import brief

_CALENDAR = {
    "s": (1, 5, 15, 30),
    "m": (1, 2, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 4, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000),
}


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float
    log: bool = False
    #: Writes a value, where it is not a plain number.
    show: Callable[[float], str] | None = None
    whole: bool = False
    #: Values are days since 1970, and ticks fall on the calendar.
    dated: bool = False

    @classmethod
    def over(cls, name: str, *values: Floats, log: bool = False, margin: float = 0.04) -> "Axis":
        """Limits that hold the values. A log axis holds the positive ones, or is linear if none are."""
        lows, highs = [], []
        for each in map(np.asarray, values):
            if each.size and (log or not np.isfinite([each.min(), each.max()]).all()):
                each = each[np.isfinite(each) & ((each > 0) | (not log))]
            if each.size:
                lows.append(float(each.min()))
                highs.append(float(each.max()))
        if not lows:
            return cls.over(name, *values, margin=margin) if log else cls(name, 0, 1)
        low, high = (min(1e300, max(1e-300 if log else -1e300, end)) for end in (min(lows), max(highs)))
        if high - low <= 1e-14 * abs(high):
            low, high = (
                (low / 2, high * 2) if log else (low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1))
            )
        return cls(name, low, high, log).part(-margin, 1 + margin)

    def share(self, values: Floats) -> Floats:
        """Where values lie, from 0 at `low` to 1 at `high`; NaN for those that a log axis cannot show."""
        with np.errstate(all="ignore"):
            low, high = self._ends
            share: Floats = (np.log10(values) if self.log else values) - low
            share *= 1 / (high - low)
        return share

    def at(self, shares: Floats) -> Floats:
        low, high = self._ends
        values = low + (high - low) * shares
        return 10 ** values.clip(-305, 305) if self.log else values

    @property
    def _ends(self) -> tuple[float, float]:
        return (math.log10(self.low), math.log10(self.high)) if self.log else (self.low, self.high)

    def part(self, start: float, stop: float) -> "Axis":
        """The stretch between two shares of this axis, unless floats cannot tell its ends apart."""
        low, high = self.at(np.array([start, stop])).tolist()
        usable = high - low > 1e-14 * max(abs(low), abs(high), 1e-280) and high - low < 1e305
        return replace(self, low=low, high=high) if usable else self

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """No more than `most` round values, with their labels."""
        low, high = self._ends
        if self.dated and not self.log and -7e5 < low < high < 2.9e6 and high - low > 1e-4:
            return _calendar_ticks(low, high, most)
        if self.log and high - low > 0.9:
            powers = range(math.floor(low), math.ceil(high) + 1)
            for factors in ((1, 2, 5), (1, 3), (1,)):
                values = [v for p in powers for f in factors if self.low <= (v := f * 10.0**p) <= self.high]
                if len(values) <= most:
                    break
            return [(value, brief(value)) for value in values[:: -(-len(values) // most) or 1]]
        power = 10.0 ** math.floor(math.log10((self.high - self.low) / most))
        for factor in (1, 2, 5, 10, 20):
            step = max(factor * power, 1.0 * self.whole)
            counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
            if len(counts) <= most:
                break
        digits = len(str(max(map(abs, counts), default=1))) + 1
        return [(i * step, self.show(i * step) if self.show else _label(i * step, digits)) for i in counts]


def _calendar_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    ends = np.array([low * 86_400, high * 86_400]).astype("datetime64[s]")
    for unit, strides in _CALENDAR.items():
        first, last = ends.astype(f"datetime64[{unit}]").astype(int).tolist()
        for stride in strides:
            counts = range((first // stride + 1) * stride, last + 1, stride)
            if len(counts) <= most:
                times = np.array(counts, dtype=f"datetime64[{unit}]")
                days = (times.astype("datetime64[s]").astype(int) / 86_400).tolist()
                shown = np.datetime_as_string(times, "m" if unit == "h" else unit).tolist()  # type: ignore[call-overload]
                short = 11 if high - low < 1 else 5 if unit == "h" else 0
                return [(day, text[short:].replace("T", " ")) for day, text in zip(days, shown, strict=True)]
    return []


def _label(value: float, digits: int) -> str:
    if 1e4 <= abs(value) < 1e9 and digits <= 4:
        return f"{value / 1e6:g}M" if abs(value) >= 1e6 else f"{value / 1e3:g}k"
    return brief(value, digits)
