"""Terms as the columns of X, with indicators for factors; and a text response as 0 and 1."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from engine import Bools, Floats, InputError, Ints, Notice
from tuiapp.tables import limits
from tuiapp.tables.phrases import listed, quoted
from tuiapp.tables.selection.terms import Term
from tuiapp.tables.table import Column

Levels = Mapping[str, tuple[str, ...]]


def response_levels(column: Column) -> tuple[str, ...]:
    """The two labels of a text response, the larger last. Letter case does not tell labels apart."""
    labels = sorted({each.casefold(): each for each in reversed(column.labels())}.values(), key=str.casefold)
    if len(labels) != 2:
        message = f"y must be numbers or two labels, but {column.name} holds text: {listed(labels, 5)}"
        raise InputError(message, "column-values", column=column.name)
    return tuple(labels)


def factor_labels(column: Column) -> tuple[tuple[str, ...], Ints]:
    """A factor's labels, numbers by size and text by the alphabet, and each row's index, -1 for none."""
    if column.kind == "text":
        labels = tuple(sorted(column.labels(), key=lambda label: (label.casefold(), label)))
        return labels, recoded(column.levels, labels)
    values, codes = np.unique(column.numbers(), return_inverse=True)
    known = values[~np.isnan(values)].tolist()
    labels = tuple(f"{value + 0:.15g}" if column.kind == "number" else column.show(value) for value in known)
    return labels, np.where(codes < len(known), codes, -1)


def recoded(coded: tuple[Sequence[str], Ints], levels: Sequence[str], *, any_case: bool = False) -> Ints:
    """Each row's index among other levels, -1 if it has none of them."""
    key = str.casefold if any_case else str
    index = {key(level): i for i, level in enumerate(levels)}
    # The extra entry is the one that a code of -1 picks.
    return np.array([*(index.get(key(label), -1) for label in coded[0]), -1], dtype=np.intp)[coded[1]]


def levels_in_use(name: str, labels: Sequence[str], codes: Ints) -> tuple[str, ...]:
    """The levels of a predictor that occur among these codes."""
    present = np.flatnonzero(np.bincount(codes)).tolist()
    if len(present) > limits.MAX_LEVELS:
        message = f"{name} has {len(present):,} levels; a predictor may have {limits.MAX_LEVELS}"
        raise limits.exceeded(message)
    if len(present) == 1:
        message = f"{name} is {quoted(labels[present[0]])} in every row, so it predicts nothing"
        raise InputError(message, "column-values", column=name)
    return tuple(labels[code] for code in present)


def term_with_all_levels(terms: Sequence[Term]) -> Term | None:
    """Without an intercept, the term whose first factor keeps its first level.

    It is the first factor that stands alone. Failing that it is the first product with one, unless the
    rest of that product is a term too, and so stands for the first level already.
    """
    with_factors = [term for term in terms if term.factors]
    if alone := [term for term in with_factors if len(term.parts) == 1]:
        return alone[0]
    return next((term for term in with_factors if not _has_base(term, terms)), None)


def design(
    terms: Sequence[Term],
    numbers: Sequence[Floats | None],
    codes: Mapping[str, Ints],
    levels: Levels,
    whole: Term | None,
    rows: Ints | slice,
    count: int,
) -> tuple[tuple[str, ...], Floats]:
    """The names and the columns of X, given each term's `numbers` and each factor's `codes` for all rows."""
    choices = [_levels_of(term, levels, term is whole) for term in terms]
    width = sum(math.prod(map(len, each)) for each in choices)
    if codes:
        limits.check_indicators(count, width)
    # Column by column in memory: several times faster to fill than row by row.
    X, names = np.empty((count, width), order="F"), list[str]()
    for term, values, choice in zip(terms, numbers, choices, strict=True):
        for combination in product(*choice):
            at = len(names)
            X[:, at] = 1.0 if values is None else values[rows]
            for factor, level in zip(term.factors, combination, strict=True):
                other: Bools = codes[factor.name][rows] != level
                X[other, at] = 0.0
            names.append(_name(term, combination, levels))
    return tuple(names), X


def sources(terms: Sequence[Term], levels: Levels, whole: Term | None) -> tuple[str, ...]:
    """The term that each column of `design` comes from."""
    return tuple(term.name for term in terms for _ in product(*_levels_of(term, levels, term is whole)))


def coding_notes(terms: Sequence[Term], levels: Levels, whole: Term | None) -> list[Notice]:
    texts = []
    for term in terms:
        for factor in term.factors:
            first = quoted(levels[factor.name][0])
            if term is whole and factor is term.factors[0]:
                texts.append(f"With no intercept, every level of {factor.name} has its own term.")
            elif len(term.parts) > 1 and not _has_base(term, terms):
                texts.append(f"{term.name} has no term for {first}, the first level of {factor.name}.")
            elif whole is None or factor is not whole.factors[0]:
                what = "text" if factor.kind == "text" else "a factor"
                texts.append(f"{factor.name} is {what}, so each of its levels is compared with {first}.")
    return [Notice(text, "levels") for text in dict.fromkeys(texts)]


def _has_base(term: Term, terms: Sequence[Term]) -> bool:
    """Whether the product without its first factor is among the terms."""
    first = next(part for part in term.parts if part.is_factor)
    rest = sorted(part.text for part in term.parts if part is not first)
    return any(sorted(part.text for part in other.parts) == rest for other in terms)


def _levels_of(term: Term, levels: Levels, whole: bool) -> list[range]:
    """For each of the term's factors, the levels that get a column."""
    ranges = [range(1, len(levels[factor.name])) for factor in term.factors]
    if whole:
        ranges[0] = range(ranges[0].stop)
    return ranges


def _name(term: Term, combination: Sequence[int], levels: Levels) -> str:
    if not combination:
        return term.name
    chosen, words = iter(combination), []
    for part in term.parts:
        if part.is_factor:
            words.append(f"{part.text}={levels[part.text][next(chosen)]}")
        elif part.expression is not None and any(sign in part.text for sign in "+-"):
            words.append(f"({part.text})")
        else:
            words.append(part.text)
    return "*".join(words)
