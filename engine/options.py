"""Option: the name, default and grammar of one setting. Text is accepted for any value, as flags give it."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from engine.errors import InputError

#: Values by parameter name, in a form that can be hashed.
Values = tuple[tuple[str, float], ...]
Bounds = tuple[tuple[str, tuple[float | None, float | None]], ...]


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    help: str
    #: The words that it accepts.
    words: Collection[str] = ()
    #: The least and the greatest number that it accepts, if any. An `int` default means whole numbers.
    limits: tuple[float, float] | None = None
    #: What a refusal says that it must be, where the words and limits do not say it well.
    wanted: str = ""
    #: Its name on the screen, such as δ, and the shape of its value in the help.
    symbol: str = ""
    metavar: str = ""
    #: A grammar of its own. It raises ValueError or TypeError for a value that it cannot read.
    parse: Callable[[Any], Any] | None = None

    @property
    def label(self) -> str:
        return self.symbol or self.name

    def checked(self, value: Any) -> Any:
        """The value in its standard form, or a refusal of kind `option`."""
        try:
            return self.parse(value) if self.parse else self._standard(value)
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError):
            wanted = self.wanted or self._described()
            message = f"{self.name} must be {wanted}, not {value!r}"
            raise InputError(message, "option", option=self.name, value=value, wanted=wanted) from None

    def _standard(self, value: Any) -> Any:
        if isinstance(value, str) and (word := value.strip().lower()) in self.words:
            return word
        if isinstance(self.default, bool):
            if hasattr(value, "__len__") or value not in (True, False):
                raise ValueError(value)
            return bool(value)
        x = _finite(value)
        if self.limits is None or not self.limits[0] <= x <= self.limits[1]:
            raise ValueError(value)
        if not isinstance(self.default, int):
            return x
        if x != int(x):
            raise ValueError(value)
        return int(x)

    def _described(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        if self.limits is None:
            return "one of " + ", ".join(self.words)
        number = "a whole number" if isinstance(self.default, int) else "a number"
        return ", or ".join([f"{number} from {self.limits[0]:g} to {self.limits[1]:g}", *self.words])


def _finite(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(x := float(value)):
        raise ValueError(value)
    return x


def _pairs(given: Any) -> list[tuple[str, Any]]:
    """From a mapping, from pairs, or from `k=1,c=0`; sorted, so that the order given makes no difference."""
    if isinstance(given, str):
        given = [part.split("=") for part in given.split(",") if part.strip()]
    pairs = [(name, value) for name, value in (given.items() if isinstance(given, Mapping) else given)]
    named = dict(zip(names([name for name, _ in pairs]), (value for _, value in pairs), strict=True))
    return sorted(named.items())


def names(given: Any) -> tuple[str, ...]:
    """From a list, or from `top,hill`."""
    parts = [part for part in given.split(",") if part.strip()] if isinstance(given, str) else given
    found = tuple(str.strip(part).strip("`") for part in parts)
    if not all(found) or len(set(found)) < len(found):
        raise ValueError(given)
    return found


def values(given: Any) -> Values:
    return tuple((name, _finite(value)) for name, value in _pairs(given))


def bounds(given: Any) -> Bounds:
    """Each is (low, high) or `low:high`. An end that is None, blank or infinite is open."""
    found = []
    for name, ends in _pairs(given):
        low, high = ends.split(":") if isinstance(ends, str) else ends
        low, high = _end(low, -math.inf), _end(high, math.inf)
        if low is not None and high is not None and low >= high:
            message = f"the lower bound of {name}, {low:g}, must be below its upper bound, {high:g}"
            raise InputError(message, "option", option="bounds", value=given)
        found.append((name, (low, high)))
    return tuple(found)


def _end(value: Any, open_end: float) -> float | None:
    if value is None or not str(value).strip() or float(value) == open_end:
        return None
    return _finite(value)


def as_text(value: Any) -> str:
    """A standard value as its option would be typed."""
    if not isinstance(value, tuple | Mapping):
        return str(value)
    parts = []
    for part in value.items() if isinstance(value, Mapping) else value:
        if isinstance(part, str):
            parts.append(part)
            continue
        ends = part[1] if isinstance(part[1], tuple) else (part[1],)
        numbers = ["" if end is None else repr(end).removesuffix(".0") for end in ends]
        parts.append(f"{part[0]}={':'.join(numbers)}")
    return ",".join(parts)
