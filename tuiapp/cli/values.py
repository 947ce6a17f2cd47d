"""The small grammars of flag values, as argparse types."""

import math
from argparse import ArgumentTypeError

from tuiapp.tables.phrases import clean, quoted
from tuiapp.workspace.state import Edit, Exclusion, Mark


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{quoted(text)} is not a number")


def reading(text: str) -> float:
    """As the dashboard takes it, so a decimal comma will do."""
    from tuiapp.tables.numerals import typed_numbers

    try:
        (value,) = typed_numbers(text)
    except ValueError:
        return number(text)
    return value


def numbers(text: str) -> list[float]:
    return [number(part) for part in text.split(",")]


def exclusions(text: str) -> list[Exclusion]:
    """LINE[,LINE...][:REASON]"""
    lines, _, reason = text.partition(":")
    return [Exclusion(_mark(line), clean(reason)) for line in lines.split(",")]


def move(text: str) -> Edit:
    """LINE:X[,X...],Y"""
    line, colon, point = text.partition(":")
    if not colon:
        raise ArgumentTypeError(f"write LINE:X,Y, not {quoted(text)}")
    return Edit(_mark(line), *_point(point))


def addition(text: str) -> Edit:
    """[GROUP:]X[,X...],Y"""
    group, _, point = text.rpartition(":")
    return Edit(None, *_point(point), group or None)


def _mark(text: str) -> Mark:
    text = text.strip()
    if not (text.isdecimal() and len(text) < 12):
        raise ArgumentTypeError(f"{quoted(text)} is not a line number")
    return Mark(int(text))


def _point(text: str) -> tuple[tuple[float, ...], float]:
    *x, y = numbers(text)
    if not x:
        raise ArgumentTypeError(f"a point is X,Y, not {quoted(text)}")
    return tuple(x), y
