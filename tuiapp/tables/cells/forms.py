"""How a cell is written, apart from its digits.

The shape of a cell is its text with every digit replaced by 1. A million cells have only a few shapes, so
each shape is parsed once into a Form, which turns the digits of all its cells into values at once.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import Floats

#: What a cell holds. A QUANTITY is a number with a unit. The kinds from NUMBER on are data.
EMPTY, RULE, MISSING, FAULT, WORD, NUMBER, QUANTITY, DATE, TIME = range(9)

_ONES = str.maketrans("023456789", "1" * 9)


class Digits(NamedTuple):
    """The digits of cells of one shape: a row for each cell, with the digits in the columns `places`."""

    matrix: NDArray[np.uint8]
    places: Sequence[int]

    @classmethod
    def of(cls, text: str) -> "Digits":
        digits = [int(digit) for digit in re.findall("[0-9]", text)]
        return cls(np.array([digits], dtype=np.uint8), range(len(digits)))

    def columns(self, which: range) -> NDArray[np.uint8]:
        return self.matrix[:, list(self.places[which.start : which.stop])]

    def integers(self, which: range) -> NDArray[Any]:
        """The whole numbers that some of the digits spell. There may be 18 of them."""
        total: NDArray[Any] = np.zeros(len(self.matrix), dtype=np.int32 if len(which) < 10 else np.int64)
        for place in self.places[which.start : which.stop]:
            total *= 10
            total += self.matrix[:, place]
        return total


@dataclass(frozen=True, eq=False)
class Form:
    """`read` gives the values, and a second array if the form fits both of two conventions.

    The conventions are decimal point and decimal comma for numbers, day first and month first for dates.
    A value is NaN under a convention that cannot have written it.
    """

    kind: int
    shape: str = ""
    read: Callable[[Digits], tuple[Floats, Floats | None]] | None = None
    is_two_way: bool = False
    #: The convention, 0 or 1, if the shape alone rules the other out.
    proves: int | None = None
    unit: str = ""


def shape_of(text: str) -> str:
    return text.translate(_ONES)


def digits_in(match: re.Match[str], group: str) -> range:
    """Which of a shape's digits, counted from its first, are in a group."""
    if match.groupdict().get(group) is None:
        return range(0)
    before = match.string.count("1", 0, match.start(group))
    return range(before, before + match[group].count("1"))
