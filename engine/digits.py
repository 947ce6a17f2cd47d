"""Numbers as text, with as many digits as they deserve."""

import math
from collections.abc import Sequence


def number(value: float | None, digits: int = 4) -> str:
    """`digits` significant digits, trailing zeros kept so that columns line up; a dash for no value."""
    if value is None or math.isnan(value):
        return "-"
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    power = int(exponent)
    if -4 < power < max(digits, 7):
        return f"{value:.{max(0, digits - 1 - power)}f}"
    return f"{mantissa}e{power}"


def brief(value: float | None, digits: int = 3) -> str:
    """Like `number`, without trailing zeros: for settings, ticks and prose."""
    mantissa, e, exponent = number(value, digits).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Rows as lines, the first `left` columns flush left and the others flush right."""
    from unicodedata import combining, east_asian_width

    def width(text: str) -> int:
        if text.isascii():
            return len(text)
        return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in text)

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell + gap if j < left else gap + cell
            for j, cell in enumerate(row)
            for gap in [" " * (widths[j] - width(cell))]
        ).rstrip()
        for row in rows
    ]
