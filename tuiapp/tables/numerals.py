"""What a cell means as a number."""

import math
import re
import unicodedata
from typing import NamedTuple

from engine.errors import InputError
from tuiapp.tables.phrases import clean, folded, quoted


class Reading(NamedTuple):
    """A cell's value under each of two conventions, NaN under one that cannot have written it.

    The conventions are decimal point and decimal comma for numbers, day first and month first for dates.
    """

    first: float
    second: float
    unit: str = ""


_BLANKS = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none"} | set("-–—.?")
_FAULT = re.compile(
    r"#[a-z/0]+[!?]|#{3,}|\*+|[<>≤≥].*|[+-]?inf(inity)?|n\.?d\.?|err(or)?|ov(e?r)?(fl?o?w?)?|under|missing"
)

# Never a thousands group: either not three digits after the point, or a leading zero, or an exponent.
_PLAIN = re.compile(r"-?(?:\d+\.(?:\d\d?|\d{4,})|0\.\d+|\d+\.\d+[eE][+-]?\d+)")
_NUMBER = re.compile(
    r"""(?P<sign>[+-]?)\ ?
    (?:(?P<currency>(?:US|[ACR])?[$€£¥₹₩]|USD\ |EUR\ |GBP\ |CHF\ )\ ?(?P<late_sign>-?))?
    (?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)
    (?:(?:[eE]|[dD](?=[+-]))(?P<exponent>[+-]?\d+))?
    (?P<minus>-?)
    (?P<gap>\ ?)(?P<unit>(?:[%‰°$€£¥₹₩]|[^\W\d_])(?:[^\W\d_]|[/°%·^]){0,11}(?:(?<=[m^])[23])?)?""",
    re.VERBOSE,
)
_TYPOGRAPHY = str.maketrans("−–‐‑‒’", "-----'")
# Without a space, these endings make a label (well 1A, the 2nd run) and not a quantity.
_LABEL_ENDING = re.compile(r"[A-Za-f]|st|nd|rd|th")


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<g>[{group} '])\d{{3}}(?:(?P=g)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(rf"(?:\d*|{grouped}|{lakhs})(?:[{mark}]\d*)?")


_CONVENTIONS = (
    (_grammar(".", ","), str.maketrans("", "", ", '")),
    (_grammar(",", "."), str.maketrans(",", ".", ". '")),
)


def is_blank(text: str) -> bool:
    """Whether the cell says that there is no value."""
    return folded(text) in _BLANKS


def is_fault(text: str) -> bool:
    """Whether the cell is what instruments and spreadsheets write when a value could not be had."""
    return _FAULT.fullmatch(folded(text)) is not None


def read_number(text: str) -> Reading | None:
    """The finite number in a cell, under a decimal point and under a decimal comma."""
    if _PLAIN.fullmatch(text):
        return Reading(value, math.nan) if math.isfinite(value := float(text)) else None
    text = clean(text)
    if not text.isascii():
        text = "".join(map(_narrowed, text)).translate(_TYPOGRAPHY)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _NUMBER.fullmatch(text[1:-1].strip() if bracketed else text)
    if match is None:
        return None
    unit = match["unit"] or ""
    signs = match["sign"] + (match["late_sign"] or "") + match["minus"] + "-" * bracketed
    if len(signs) > 1 or (unit and match["minus"] and not match["gap"]):
        return None
    if unit[:1].isnumeric() or (not match["gap"] and _LABEL_ENDING.fullmatch(unit)):
        return None
    digits, exponent = match["digits"], match["exponent"]
    point, comma = (
        float(f"{signs}{digits.translate(plain)}e{exponent or 0}") if grammar.fullmatch(digits) else math.nan
        for grammar, plain in _CONVENTIONS
    )
    if exponent and abs(point - comma) > 0:
        # A mantissa has no thousands.
        point, comma = (point, math.nan) if "." in digits else (math.nan, comma)
    if math.isinf(point) or math.isinf(comma) or (math.isnan(point) and math.isnan(comma)):
        return None
    return Reading(point, comma, (match["currency"] or "").strip() + unit)


def _narrowed(character: str) -> str:
    """Full-width forms as ASCII. Normalising everything would also turn 10² into 102."""
    return unicodedata.normalize("NFKC", character) if "！" <= character <= "～" else character


def typed_numbers(text: str) -> list[float]:
    """Numbers that the user typed with spaces between. A comma that could be either mark is refused."""
    values: list[float] = []
    for word in text.replace(";", " ").split():
        reading = read_number(word.rstrip(","))
        found = {x for x in (reading.first, reading.second) if not math.isnan(x)} if reading else set()
        if len(found) != 1 or (reading and reading.unit):
            raise InputError(f"{quoted(word)} is not a plain number")
        values += found
    return values
