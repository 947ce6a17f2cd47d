"""Where the table is among a file's rows: titles, header, units, comments and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from tuiapp.tables.cells import Body
from tuiapp.tables.columns import kind_of
from tuiapp.tables.numerals import is_blank, is_fault
from tuiapp.tables.phrases import clean, folded, on_lines, quoted

HEAD_ROWS = 400
# The first columns show the layout as well as thousands would.
HEAD_COLUMNS = 40
_FOOT_ROWS = 20

_RULE = re.compile(r"(```|~~~)\w*|(?=.*?[-=_]{3})[-=_+:| ]*")
_SYMBOL = (
    r"(?:[kMGmµμunpcd]?(?:g|m|s|[lL]|M|V|A|W|J|N|Pa|Hz|mol|bar|Ω|S)|min|h|K|U|IU|cells)(?:\^?-?\d|[²³])?"
)
_UNIT = re.compile(
    rf"[(\[].*[)\]]|{_SYMBOL}(?:[/·*]\w+)*|\w+/{_SYMBOL}|[-–%‰$€£]|°[CF]?|(?i:pp[mbt]|a\.?u\.?|mau|r[fl]u|rpm|cps"
    r"|counts|units?|deg ?[cf]?|sec(?:ond)?s?|minutes|hours|days|years|usd|eur|gbp|psi|lbs?|(?:sq ?)?ft|mph)"
)
_TOTAL = re.compile(
    r"(?:(?:grand )?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|sd|st(?:d\.? ?)?dev|std|sem)"
    r"(?: ?\(.*\))?[:.]?"
)
_MINOR_TOTAL = re.compile(r"(?:min|max|minimum|maximum|count|n|%? ?(?:cv|rsd) ?%?):?")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Header:
    """Names and units, one per column and "" where there is none, and the index of the first data row."""

    names: list[str]
    units: list[str]
    start: int
    notes: list[str]


@lru_cache(maxsize=2**14)
def is_datum(text: str) -> bool:
    return kind_of(text) != "text"


def is_filler(cells: Sequence[str]) -> bool:
    """Whether a row is blank, a rule, a code fence or a comment."""
    first = cells[0].strip() if cells else ""
    if first.startswith(("#", "//")) and not (is_fault(first) or is_blank(first)):
        # "#12" may well label a row of data.
        return first.startswith(("# ", "//")) or not any(map(is_datum, cells))
    return all(not cell.strip() or _RULE.fullmatch(cell.strip()) for cell in cells)


def find_header(rows: Sequence[Row], separator: str) -> Header:
    """Read the rows above the data. The data is where the commonest pattern of numbers begins."""
    rows = rows[:HEAD_ROWS]
    patterns = {i: _pattern(row.cells) for i, row in enumerate(rows) if not is_filler(row.cells)}
    if not patterns:
        raise InputError("there are no rows to read")
    counts = Counter(patterns.values())
    usual = max(reversed(counts), key=lambda pattern: counts[pattern] * len(pattern))
    solid = [i for i, pattern in patterns.items() if pattern >= usual]
    width = Counter(len(rows[i].cells) for i in solid).most_common(1)[0][0]
    first = solid[0]
    at = _header_row(rows[:first], usual, width, separator) if usual else first
    if at is None and (late := _late_header(rows, solid, usual)):
        at, first = late
    if at is None:
        while first and _is_partial_data(rows[first - 1].cells, usual):
            first -= 1
        notes = [*_skipped(rows[:first]), "There is no header, so the columns are named by position."]
        return Header([""] * width, [""] * width, first, notes)

    names = [clean(cell) for cell in rows[at].cells]
    names[0] = names[0].lstrip("#/% ") or names[0]
    notes = []
    if any(i < len(names) and is_datum(names[i]) for i in usual):
        notes.append(f"Line {rows[at].line} is read as the header, though it holds numbers.")
    if usual and any(cell.strip() for cell in rows[first].cells[len(names) : width]):
        # R leaves the column of row names out of the header.
        if len(names) != width - 1 or (0 in usual and (separator == "," or rows[first].cells[0] != "1")):
            raise InputError(
                f"line {rows[at].line} names {len(names)} columns, but the rows have {width} cells"
            )
        names.insert(0, "")
    width = max(width, len(names))
    names, top = _padded(names, width), at
    if at and rows[at - 1].line == rows[at].line - 1 and (joined := _with_groups(rows[at - 1].cells, names)):
        names, top = joined, at - 1
        notes.append(f"The group names on line {rows[top].line} are joined to the column names.")
    units, start = [""] * width, at + 1
    if start < first and _is_units(rows[start].cells):
        units = _padded([clean(cell).strip("()[]-–") for cell in rows[start].cells], width)
        notes.append(f"Line {rows[start].line} is read as units.")
        start += 1
    return Header(names, units, start, [*_skipped(rows[:top]), *notes])


def trim(body: Body) -> tuple[Body, list[str]]:
    """The body without blank rows, comments, totals and footer, and notes that say so."""
    keep = np.ones(len(body.lines), dtype=np.bool_)
    filler = [i for i in body.suspects if is_filler(body.row(i))]
    keep[filler] = False
    footer = _footer(body, np.flatnonzero(keep)[-_FOOT_ROWS:].tolist())
    keep[footer] = False
    if keep.all():
        return body, []
    notes = [
        f"Skipped line {body.lines[i]}, a total or a footer: {quoted(' '.join(body.row(i)))}." for i in footer
    ]
    last = np.flatnonzero(keep).max(initial=-1)
    if told := [int(body.lines[i]) for i in filler if i < last or "".join(body.row(i)).strip()]:
        notes.insert(0, f"Skipped {on_lines(told)}: blank or a comment.")
    # A slice copies nothing, and most files lose rows only at the end.
    kept = slice(last + 1) if keep[: last + 1].all() else keep
    columns = [replace(cells, rows=cells.rows[kept], known=cells.known[kept]) for cells in body.columns]
    gone = set(body.lines[~keep].tolist())
    faults = {line: why for line, why in body.faults.items() if line not in gone}
    return Body(columns, body.lines[kept], (), faults), notes


def _pattern(cells: Sequence[str]) -> frozenset[int]:
    """Which cells hold a number, a date or a time."""
    found = frozenset(i for i, cell in enumerate(cells[:HEAD_COLUMNS]) if is_datum(cell))
    return found or frozenset(i for i, cell in enumerate(cells) if is_datum(cell))


def _is_word(text: str) -> bool:
    # Na is sodium.
    return text.strip() == "Na" or not (is_blank(text) or is_fault(text) or is_datum(text))


def _is_partial_data(cells: Sequence[str], usual: frozenset[int]) -> bool:
    return not any(_is_word(cells[i]) for i in usual if i < len(cells)) and len(cells) > 1


def _header_row(above: Sequence[Row], usual: frozenset[int], width: int, separator: str) -> int | None:
    """The row with words over the numbers: the fullest, and of those the nearest."""
    ranks = {}
    for i, (_, cells) in enumerate(above):
        if not (filled := sum(bool(cell.strip()) for cell in cells)):
            continue
        shift = len(cells) == width - 1 and max(usual) == width - 1
        over = [cells[j - shift] for j in usual if 0 <= j - shift < len(cells)]
        words = [cell for cell in over if _is_word(cell) and not _RULE.fullmatch(cell.strip())]
        is_title = filled == 1 and width > 1 and bool(cells[0].strip())
        is_prose = len(cells) != width and (separator == " " or cells[0].startswith("#"))
        if words and not is_title and not (is_prose and not shift):
            full = len(words) >= len(usual - {0}) and len(cells) >= width - 1
            pure = not any(map(is_datum, over))
            # "Gain,3" is a setting, unless it sits right on top of the data.
            if not pure and i < len(above) - 1:
                continue
            ranks[i] = (pure, full, not cells[0].startswith("# "), len(set(words)) > 1 or len(words) == 1, i)
    if not ranks:
        return None
    best = max(ranks, key=ranks.__getitem__)
    return best - 1 if best - 1 in ranks and ranks[best - 1][0] and _is_units(above[best].cells) else best


def _late_header(rows: Sequence[Row], solid: list[int], usual: frozenset[int]) -> tuple[int, int] | None:
    """The header and first data row, where a few rows of numbers, such as counts, come before them."""
    for above, first in enumerate(solid[1 : min(4, len(solid) // 2)], 1):
        cells = rows[first - 1].cells
        words = {cells[i] for i in usual if i < len(cells) and _is_word(cells[i])}
        if first - 1 > solid[above - 1] and len(words) == len(usual) > 1:
            return first - 1, first
    return None


def _is_units(cells: Sequence[str]) -> bool:
    filled = [text for text in map(clean, cells) if text]
    matches = sum(_UNIT.fullmatch(cell) is not None for cell in filled)
    return matches > 0 and 2 * matches >= len(filled) and not any(map(is_datum, filled))


def _with_groups(above: Sequence[str], names: list[str]) -> list[str] | None:
    """Names that are missing or repeated, completed from group names that span their columns."""
    groups = [clean(cell) for cell in above]
    if len(groups) != len(names) or not any(groups[1:]):
        return None
    counts, joined, group = Counter(names), [], ""
    for own, name in zip(groups, names, strict=True):
        group = own or group
        joined.append(own if not name else f"{group} {name}".strip() if counts[name] > 1 else name)
    return joined if joined != names else None


def _footer(body: Body, last_rows: list[int]) -> list[int]:
    """Among the last rows, the totals and the lone remarks that follow the data."""
    found, minor, has_total = [], [], False
    for i in reversed(last_rows[1:]):
        cells = body.row(i)
        filled = [j for j, cell in enumerate(cells) if cell.strip()] or [0]
        label = folded(cells[filled[0]])
        data = sum(map(is_datum, cells[:HEAD_COLUMNS]))
        if _TOTAL.fullmatch(label) and _occurs_once(body, filled[0], label):
            found.append(i)
            has_total = True
        elif _MINOR_TOTAL.fullmatch(label):
            minor.append(i)
        elif filled == [0] and " " in label and not data:
            found.append(i)
        elif data > 1:
            break
    # Alone, Max or N is as likely to be a sample.
    return sorted(found + minor * has_total)


def _occurs_once(body: Body, column: int, label: str) -> bool:
    """A label that recurs, such as "total" beside "free", is a category."""
    cells = body.columns[column]
    texts, codes = cells.distinct(np.flatnonzero(cells.containing(label)))
    return sum(folded(texts[code]) == label for code in codes.tolist()) <= 1


def _skipped(rows: Sequence[Row]) -> list[str]:
    rows = [row for row in rows if "".join(row.cells).strip()]
    if not rows:
        return []
    return [
        f"Skipped {on_lines([row.line for row in rows])} above the table: {quoted(' '.join(rows[0].cells))}."
    ]


def _padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))
