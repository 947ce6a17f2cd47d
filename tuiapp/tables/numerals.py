"""What a cell means as a number."""

import math
import re
import unicodedata
from functools import partial
from typing import NamedTuple

import numpy as np

from engine import Floats, InputError
from tuiapp.tables.cells.forms import NUMBER, QUANTITY, Digits, Form, digits_in, shape_of
from tuiapp.tables.phrases import clean, folded, quoted

_BLANKS = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none"} | set("-–—.?")
_FAULT = re.compile(
    r"#[a-z/\d]+[!?]|#{3,}|\*+|\*[-\d.,]+\*|\?+|[<>≤≥](?![<>]).*|[+-]?inf(inity)?|n[./]?[dq]\.?|err(or)?|ov(e?r)?(fl?o?w?)?"
    r"|under|missing|undet(ermined|\.)?|no (peak|data|c[qt])|not (found|detected)|saturated|failed|invalid"
    r"|masked|b[dq]l|blq|range\?"
)

_NUMBER = re.compile(
    r"""(?P<sign>[+-]?)\ ?
    (?:(?P<currency>(?:US|[ACR])?[$€£¥₹₩]|USD\ |EUR\ |GBP\ |CHF\ )\ ?(?P<late_sign>-?))?
    (?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)
    (?:(?:[eE]|[dD](?=[+-]))(?P<exponent>[+-]?\d+))?
    (?P<minus>-?)
    (?P<gap>\ ?)(?P<unit>(?:[%‰°$€£¥₹₩]|[^\W\d_])(?:[^\W\d_]|[/°%·^]){0,11}(?:(?<=[m^])\d)?)?""",
    re.VERBOSE,
)
_TYPOGRAPHY = str.maketrans("−–‐‑‒’", "-----'")
# Without a space, these endings make a label (well 1A, the 2nd run) and not a quantity.
_LABEL_ENDING = re.compile(r"[A-Za-f]|st|nd|rd|th")
# Up to these, a mantissa and a power of ten are both exact floats, so that one operation rounds correctly.
_EXACT_DIGITS, _EXACT_POWER = 15, 22
_POWERS = np.array([float(10**k) for k in range(_EXACT_POWER + 1)])
# The same holds further in the extended precision of most processors.
_EXTENDED_POWER = 27 if np.finfo(np.longdouble).nmant >= 63 else -1
_EXTENDED_POWERS = np.cumprod(np.r_[1, np.full(27, 10)].astype(np.longdouble))


class _Numeral(NamedTuple):
    """Where a number's parts are among its digits, under one convention."""

    sign: float
    mantissa: range
    decimals: int
    exponent: range
    exponent_sign: int
    has_thousands: bool


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"1{{1,3}}(?P<g>[{group} '])111(?:(?P=g)111)*"
    lakhs = rf"11?(?:[{group}]11)+[{group}]111"
    return re.compile(rf"(?:1*|(?P<thousands>{grouped}|{lakhs}))(?:[{mark}](?P<decimals>1*))?")


_CONVENTIONS = (_grammar(".", ","), _grammar(",", "."))


def is_blank(text: str) -> bool:
    """Whether the cell says that there is no value."""
    return folded(text) in _BLANKS


def is_fault(text: str) -> bool:
    """Whether the cell is what instruments and spreadsheets write when a value could not be had."""
    return _FAULT.fullmatch(folded(text)) is not None


def plain(text: str) -> str:
    """The text without control characters, and with plain digits and minus signs."""
    text = clean(text)
    return text if text.isascii() else "".join(map(_narrowed, text)).translate(_TYPOGRAPHY)


def number_form(shape: str) -> Form | None:
    bracketed = shape.startswith("(") and shape.endswith(")")
    match = _NUMBER.fullmatch(shape[1:-1].strip() if bracketed else shape)
    if match is None:
        return None
    unit, exponent = match["unit"] or "", match["exponent"] or ""
    signs = match["sign"] + (match["late_sign"] or "") + match["minus"] + ("-" if bracketed else "")
    if len(signs) > 1 or (unit and match["minus"] and not match["gap"]) or len(exponent) > len("+0308"):
        return None
    if unit[:1].isnumeric() or (not match["gap"] and _LABEL_ENDING.fullmatch(unit)):
        return None
    point, comma = (grammar.fullmatch(match["digits"]) for grammar in _CONVENTIONS)
    if exponent and point and comma and point["decimals"] != comma["decimals"]:
        # A mantissa has no thousands.
        point, comma = (point, None) if "." in shape else (None, comma)
    numerals = [
        _Numeral(
            sign=-1.0 if signs == "-" else 1.0,
            mantissa=digits_in(match, "digits"),
            decimals=len(way["decimals"] or ""),
            exponent=digits_in(match, "exponent"),
            exponent_sign=-1 if exponent.startswith("-") else 1,
            has_thousands=way["thousands"] is not None,
        )
        for way in (point, comma)
        if way
    ]
    if not numerals:
        return None
    unit, ways = (match["currency"] or "").strip() + unit, list(dict.fromkeys(numerals))
    proves = None if point and comma else 0 if point else 1
    return Form(QUANTITY if unit else NUMBER, shape, partial(_read, ways), len(ways) > 1, proves, unit)


def typed_numbers(text: str) -> list[float]:
    """Numbers that the user typed with spaces between. A comma that could be either mark is refused."""
    values: list[float] = []
    for word in text.replace(";", " ").split():
        written = plain(word.rstrip(","))
        form, found = number_form(shape_of(written)), []
        if form and form.read and not form.unit:
            ways = [float(way[0]) for way in form.read(Digits.of(written)) if way is not None]
            # A typed point is a decimal point.
            found = [value for value in (ways[:1] if "." in written else ways) if math.isfinite(value)]
        if len(found) != 1:
            raise InputError(f"{quoted(word)} is not a plain number", "number", text=word)
        values += found
    return values


def _narrowed(character: str) -> str:
    """Full-width forms as ASCII. Normalising everything would also turn 10² into 102."""
    return unicodedata.normalize("NFKC", character) if "！" <= character <= "～" else character


def _read(ways: list[_Numeral], digits: Digits) -> tuple[Floats, Floats | None]:
    first, *second = (_values(way, digits) for way in ways)
    return first, second[0] if second else None


def _values(numeral: _Numeral, digits: Digits) -> Floats:
    if len(numeral.mantissa) <= _EXACT_DIGITS and not numeral.exponent:
        values: Floats = digits.integers(numeral.mantissa) / (numeral.sign * _POWERS[numeral.decimals])
    else:
        values = numeral.sign * _rounded(numeral, digits)
    if numeral.has_thousands:
        values[digits.integers(numeral.mantissa[:1]) == 0] = np.nan
    return values


def _rounded(numeral: _Numeral, digits: Digits) -> Floats:
    """The nearest floats to long mantissas times powers of ten, as `float` gives them, but many at once."""
    power = numeral.exponent_sign * digits.integers(numeral.exponent) - numeral.decimals
    mantissa, size = numeral.mantissa, np.abs(power)
    if len(mantissa) <= _EXACT_DIGITS:
        scale, whole = _POWERS[np.minimum(size, _EXACT_POWER)], digits.integers(mantissa)
        values: Floats = np.where(power < 0, whole / scale, whole * scale)
        doubtful = size > _EXACT_POWER
    else:
        scale = _EXTENDED_POWERS[np.minimum(size, len(_EXTENDED_POWERS) - 1)]
        # Nineteen digits fit 64 bits, and zeros may come before them.
        whole = digits.integers(mantissa[-19:-9]).astype(np.longdouble) * 1e9 + digits.integers(mantissa[-9:])
        extended = whole / scale if (power < 0).all() else np.where(power < 0, whole / scale, whole * scale)
        values = extended.astype(np.float64)
        # Rounding twice errs only if the first result is midway between two floats.
        mirrored = 2 * extended - values
        doubtful = (mirrored != values) & (mirrored == mirrored.astype(np.float64))
        doubtful |= (size > _EXTENDED_POWER) | digits.columns(mantissa[:-19]).any(axis=1)
    if doubtful.any():
        written = digits._replace(matrix=digits.matrix[doubtful]).columns(mantissa) + np.uint8(ord("0"))
        texts = np.ascontiguousarray(written).view(f"S{len(mantissa)}").ravel().tolist()
        exact = [float(b"%be%d" % pair) for pair in zip(texts, power[doubtful].tolist(), strict=True)]
        values[doubtful] = np.where(np.isinf(exact), np.nan, exact)
    return values
