"""An axis: its limits, its scale and its round ticks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import Floats, brief

Tick = tuple[float, str]

_CALENDAR = {
    "s": (1, 5, 15, 30),
    "m": (1, 2, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 4, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000),
}
#: Values this many times their range would need labels of six digits or more, and get an offset.
_FAR = 1e4
#: A log axis of fewer decades than this may hold only one of 1, 2 and 5, so it is ticked evenly.
_DECADES = 0.9
#: The share of a log axis that lies between zero and the least positive value.
_ZERO_GAP = 0.13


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
    #: Ticks to use in place of round numbers.
    named: Sequence[Tick] = ()
    #: On a log axis that shows zero: the value in whose place it stands, and that at which the scale starts.
    zero: tuple[float, float] | None = None
    #: On an axis centred on zero: a value that, like its negative, must fall between two rows.
    boundary: float | None = None

    @classmethod
    def over(cls, name: str, *values: Floats, log: bool = False, margin: float = 0.04) -> "Axis":
        """Limits that hold the values. A log axis holds the positive ones, or is linear if none are."""
        ends = _ends(values, log)
        if ends is None:
            return cls.over(name, *values, margin=margin) if log else cls(name, 0, 1)
        low, high = ends
        if high - low <= 1e-14 * abs(high):
            low, high = (
                (low / 2, high * 2) if log else (low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1))
            )
        return cls(name, low, high, log).part(-margin, 1 + margin)

    @classmethod
    def with_zero(cls, name: str, *values: Floats, log: bool = False) -> "Axis":
        """Like `over`, but a log axis shows any zero among the values, apart at its low end."""
        axis = cls.over(name, *values, log=log, margin=0)
        if not axis.log or not any((each == 0).any() for each in values):
            return axis.part(-0.04, 1.04)
        place, start = axis.at(np.array([-1, -0.35]) * _ZERO_GAP).tolist()
        return replace(axis.part(-_ZERO_GAP - 0.04, 1.04), zero=(place, start))

    def share(self, values: Floats) -> Floats:
        """Where values lie, from 0 at `low` to 1 at `high`; not finite for those that it cannot show."""
        if self.zero:
            values = np.where(values == 0, self.zero[0], values)
        with np.errstate(all="ignore"):
            low, high = self._scaled
            share: Floats = (np.log10(values) if self.log else values) - low
            share *= 1 / (high - low)
        return share

    def at(self, shares: Floats) -> Floats:
        low, high = self._scaled
        values = low + (high - low) * shares
        return 10 ** values.clip(-305, 305) if self.log else values

    def sampled(self, shares: Floats) -> Floats:
        """The values at which to draw a curve: zero around its place, and NaN in the break after it."""
        values = self.at(shares)
        if self.zero:
            place, start = self.zero
            values[values < start] = np.where(values[values < start] < math.sqrt(place * start), 0, np.nan)
        return values

    @property
    def _scaled(self) -> tuple[float, float]:
        return (math.log10(self.low), math.log10(self.high)) if self.log else (self.low, self.high)

    def part(self, start: float, stop: float) -> "Axis":
        """The stretch between two shares of this axis, unless floats cannot tell its ends apart."""
        low, high = self.at(np.array([start, stop])).tolist()
        usable = high - low > 1e-14 * max(abs(low), abs(high), 1e-280) and high - low < 1e305
        return replace(self, low=low, high=high) if usable else self

    def aligned(self, rows: int) -> "Axis":
        """If centred on zero: stretched, so that zero is mid-row and the `boundary` is between two rows."""
        if self.low != -self.high or rows < 3:
            return self
        side = (rows - 1) // 2
        row = self.high / (side + 0.5)
        if self.boundary:
            row = self.boundary / (min(int(self.boundary / row), side - 1) + 0.5)
        return replace(self, low=-(side + 0.5) * row, high=(rows - side - 0.5) * row)

    @property
    def offset(self) -> float:
        """The round number that the labels leave out, or zero."""
        span = self.high - self.low
        if self.show or self.dated or self.named or abs(self.high) < _FAR * span:
            return 0.0
        unit = 10.0 ** (math.ceil(math.log10(span)) + 1)
        return math.floor(self.high / unit) * unit

    @property
    def title(self) -> str:
        """What the labels measure: the name, less any offset."""
        if not (offset := self.offset):
            return self.name
        digits = math.ceil(math.log10(abs(offset) / (self.high - self.low))) + 1
        return f"{self.name} {'−' if offset > 0 else '+'} {brief(abs(offset), digits)}"

    def ticks(self, most: int) -> list[Tick]:
        """From two to `most` round values, with their labels."""
        named = [tick for tick in self.named if self.low <= tick[0] <= self.high]
        if len(named) >= 2:
            return named if len(named) <= most else [named[0], named[-1]]
        if self.zero and self.low <= self.zero[0] and self.zero[1] < self.high:
            return [(0.0, "0"), *replace(self, low=self.zero[1], zero=None).ticks(max(2, most - 1))]
        finer = [(value, self.label(value)) for value in self.at(np.array([0.1, 0.9])).tolist()]
        for ticks in self._finest_first(most):
            if len(ticks) < 2:
                break
            if len(ticks) <= most:
                return ticks
            finer = ticks
        return finer[:: math.ceil(len(finer) / most)]

    def _finest_first(self, most: int) -> Iterator[list[Tick]]:
        low, high = self._scaled
        if self.dated and not self.log and -7e5 < low < high < 2.9e6 and high - low > 1e-4:
            yield from _calendar_ticks(low, high, most)
        elif self.log and high - low > _DECADES:
            powers = range(math.floor(low), math.ceil(high) + 1)
            for factors in ((1, 2, 5), (1, 3), (1,)):
                values = [v for p in powers for f in factors if self.low <= (v := f * 10.0**p) <= self.high]
                yield [(value, _plain(value, 3, value if self.high < 1e9 else 0)) for value in values]
        else:
            offset = self.offset
            power = 10.0 ** math.floor(math.log10((self.high - self.low) / (most + 1)))
            for factor in (1, 2, 5, 10, 20):
                step = max(factor * power, 1.0) if self.whole else factor * power
                first, last = math.ceil((self.low - offset) / step), math.floor((self.high - offset) / step)
                digits = len(str(max(abs(first), abs(last)))) + 1
                if last - first < 3 * most:
                    sizes = [i * step for i in range(first, last + 1)]
                    yield [(offset + size, self._relative(size, digits)) for size in sizes]

    def label(self, value: float) -> str:
        """For a value that is not round: enough digits to tell it from one a tenth of the axis away."""
        size = value - self.offset
        return self._relative(size, 2 + math.ceil(math.log10(1 + abs(size) / (self.high - self.low))))

    def _relative(self, size: float, digits: int) -> str:
        if self.show:
            return self.show(size)
        text = _plain(size, digits, max(abs(self.low - self.offset), abs(self.high - self.offset)))
        return f"+{text}" if size > 0 and self.offset else text


def both_axes(names: tuple[str, str], x: Floats, y: Floats, log: tuple[bool, bool]) -> tuple[Axis, Axis]:
    """Axes that fit the points which both of them can show."""
    shown = np.ones(len(x), dtype=bool)
    if log[0] and (x > 0).any():
        shown &= x >= 0
    if log[1] and (y > 0).any():
        shown &= y > 0
    if any(log) and shown.any():
        x, y = x[shown], y[shown]
    return Axis.with_zero(names[0], x, log=log[0]), Axis.over(names[1], y, log=log[1])


def _ends(arrays: Sequence[Floats], positive: bool) -> tuple[float, float] | None:
    """The least and the greatest of the finite values, within limits that arithmetic on them can bear."""
    ends = []
    for values in map(np.asarray, arrays):
        if values.size and (positive or not np.isfinite([values.min(), values.max()]).all()):
            values = values[np.isfinite(values) & (values > 0) if positive else np.isfinite(values)]
        if values.size:
            ends += [float(values.min()), float(values.max())]
    if not ends:
        return None
    low, high = np.clip([min(ends), max(ends)], 1e-300 if positive else -1e300, 1e300).tolist()
    return low, high


def _calendar_ticks(low: float, high: float, most: int) -> Iterator[list[Tick]]:
    ends = np.array([low * 86_400, high * 86_400]).astype("datetime64[s]")
    for unit, strides in _CALENDAR.items():
        first, last = ends.astype(f"datetime64[{unit}]").astype(int).tolist()
        for stride in strides:
            counts = range((first // stride + 1) * stride, last + 1, stride)
            if len(counts) <= 3 * most:
                times = np.array(counts, dtype=f"datetime64[{unit}]")
                days = (times.astype("datetime64[s]").astype(int) / 86_400).tolist()
                shown = np.datetime_as_string(times, "m" if unit == "h" else unit).tolist()  # type: ignore[call-overload]
                short = 11 if high - low < 1 else 5 if unit == "h" else 0
                yield [(day, text[short:].replace("T", " ")) for day, text in zip(days, shown, strict=True)]


def _plain(value: float, digits: int, largest: float) -> str:
    """In thousands or millions, if the largest of the labels that it stands among calls for that."""
    if value and 1e4 <= largest < 1e9 and digits <= 4:
        return f"{brief(value / 1e6, digits)}M" if largest >= 1e6 else f"{brief(value / 1e3, digits)}k"
    return brief(value, digits)
