"""Text columns as numbers: indicators for a predictor, 0 and 1 for a response."""

import numpy as np

from engine.arrays import Bools, Floats
from engine.errors import InputError
from tuiapp.tables import limits
from tuiapp.tables.phrases import listed, quoted
from tuiapp.tables.table import Column


def response_levels(column: Column) -> tuple[str, ...]:
    """The two labels of a text response, the larger last. Letter case does not tell labels apart."""
    labels = sorted(
        {level.casefold(): level for level in reversed(column.levels[0])}.values(), key=str.casefold
    )
    if len(labels) != 2:
        raise InputError(
            f"y must be numbers or two labels, but {column.name} holds text: {listed(labels, 5)}"
        )
    return tuple(labels)


def predictor_levels(column: Column, usable: Bools) -> tuple[str, ...]:
    """The levels that occur in the usable rows, in alphabetical order."""
    names, codes = column.levels
    present = np.unique(codes[usable]).tolist()
    if len(present) > limits.MAX_LEVELS or len(present) * len(codes) > limits.MAX_INDICATOR_CELLS:
        most = min(limits.MAX_LEVELS, limits.MAX_INDICATOR_CELLS // len(codes))
        raise InputError(f"{column.name} is text with {len(present):,} levels; a predictor may have {most}")
    if len(present) == 1:
        raise InputError(f"{column.name} is {quoted(names[present[0]])} in every row, so it predicts nothing")
    return tuple(sorted((names[code] for code in present), key=lambda level: (level.casefold(), level)))


def coded(column: Column, levels: tuple[str, ...], *, any_case: bool = False) -> Floats:
    """Each row's index among the levels, NaN if it has none of them."""
    key = str.casefold if any_case else str
    index = {key(level): float(i) for i, level in enumerate(levels)}
    names, codes = column.levels
    # The extra entry is the one that a code of -1 picks.
    return np.array([*(index.get(key(name), np.nan) for name in names), np.nan])[codes]
