"""Text from a file, made fit for a terminal and for one-line messages."""

import re
import unicodedata
from collections.abc import Sequence

from engine import counted
from tuiapp.tables.options import Listing

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The zero-width joiners stay: emoji and several scripts are spelt with them.
_CONTROL = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def clean(text: str) -> str:
    """The text without control characters, and with single spaces between its words only."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _CONTROL.sub("", _COLOUR_CODE.sub("", text)))
    return " ".join(text.split())


def folded(name: str) -> str:
    """The form in which names are compared."""
    return clean(name).casefold()


def shortened(text: str) -> str:
    text = clean(text)
    return text if len(text) <= 40 else text[:37] + "..."


def quoted(text: str) -> str:
    return f'"{shortened(text)}"'


def listed(items: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(shortened(str(item)) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def on_lines(lines: Sequence[int]) -> str:
    """Ascending line numbers as "line 3", "lines 3 to 9" or "lines 3, 5, 8"."""
    if len(lines) > 2 and lines[-1] - lines[0] == len(lines) - 1:
        return f"lines {lines[0]} to {lines[-1]}"
    return f"lines {listed(lines, 6)}" if len(lines) > 1 else f"line {lines[0]}"


def described(listing: Listing) -> str:
    """One line about a table, for a list of them."""
    title = f"{quoted(listing.title)}, " if listing.title else ""
    lines = on_lines(range(listing.first_line, listing.last_line + 1))
    return f"{listing.number}: {title}{lines}, {counted(listing.rows, 'row')}: {listed(listing.header, 8)}"
