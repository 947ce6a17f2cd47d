"""The small grammars of flag values, as argparse types."""

import math
import re
from argparse import ArgumentTypeError

from tuiapp.tables.options import ROLES
from tuiapp.tables.phrases import clean, quoted
from tuiapp.workspace.state import Edit, Exclusion, Mark, RoleChange

_WELL = re.compile(r"([A-Pa-p])0?(\d{1,2})")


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


def role_changes(text: str) -> list[RoleChange]:
    """LINE[,LINE...]:ROLE"""
    lines, _, role = text.rpartition(":")
    if not lines or role.strip().lower() not in ROLES:
        raise ArgumentTypeError(f"write LINE:ROLE, with one of {', '.join(ROLES)}, not {quoted(text)}")
    return [RoleChange(_mark(line), role.strip().lower()) for line in lines.split(",")]


def move(text: str) -> list[Edit]:
    """LINE:X[,X...],Y"""
    line, colon, point = text.rpartition(":")
    if not colon:
        raise ArgumentTypeError(f"write LINE:X,Y, not {quoted(text)}")
    return [Edit(_mark(line), *_point(point))]


def addition(text: str) -> list[Edit]:
    """[GROUP:]X[,X...],Y"""
    group, _, point = text.rpartition(":")
    return [Edit(None, *_point(point), group or None)]


def _mark(text: str) -> Mark:
    """LINE, LINE@PART or WELL. A well's line is 0 until the file is read."""
    line, _, part = (each.strip() for each in text.partition("@"))
    if not part and (well := _WELL.fullmatch(line)):
        return Mark(0, part=well[1].upper() + well[2])
    if not (line.isdecimal() and len(line) < 12):
        raise ArgumentTypeError(f"{quoted(line)} is not a line number")
    return Mark(int(line), part=clean(part))


def _point(text: str) -> tuple[tuple[float, ...], float]:
    *x, y = numbers(text)
    if not x:
        raise ArgumentTypeError(f"a point is X,Y, not {quoted(text)}")
    return tuple(x), y
