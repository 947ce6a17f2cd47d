"""The top of a table: its header, group names and units, and where its data begins."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from engine import InputError, Notice
from tuiapp.tables.cells.forms import DATE, NUMBER, QUANTITY, TIME, WORD
from tuiapp.tables.cells.parsing import form_of
from tuiapp.tables.phrases import clean, on_lines
from tuiapp.tables.structure.sheet import Row, Sheet
from tuiapp.tables.structure.titles import is_end_mark

_SYMBOL = (
    r"(?:[kMGmµμunpcd]?(?:g|m|s|[lL]|M|V|A|W|J|N|Pa|Hz|mol|bar|Ω|S)|min|h|K|U|IU|cells)"
    r"(?:[-^]-?\d|(?<=m)[23]|[²³])?"
)
_UNIT = re.compile(
    rf"[(\[].*[)\]]|{_SYMBOL}(?:[/·*]\w+)*|\w+/{_SYMBOL}|[-–%‰$€£]|°[CF]?|(?i:pp[mbt]|a\.?u\.?|mau|r[fl]u|rpm|cps"
    r"|counts|units?|deg ?[cf]?|sec(?:ond)?s?|minutes|hours|days|years|usd|eur|gbp|psi|lbs?|(?:sq ?)?ft|mph)"
)
_NEVER_A_NAME = re.compile(r"°|deg|.{1,4}/.{1,2}$", re.IGNORECASE)
_CONDITION = re.compile(
    r"(?:time|temp|cycle|wavelength)\w*\.? ?(?:[(\[].*[)\]]|nr\.?|no\.?)?:?", re.IGNORECASE
)
# A comment mark belongs to the word after it, and a unit in brackets to the word before.
_WORD = re.compile(r'"[^"]*"|(?:^#\s+)?\S+(?: [(\[][^\d\s][^\s)\]]*[)\]](?<![\s\d].))?')
_PHRASE = re.compile(r'"[^"]*"|(?:^#\s+)?\S+(?: [^\s"]+)*')
_SHORTEST_WAVELENGTH = 190
# So many cells of data show a table's pattern, and a header is at most so many rows above them.
_SAMPLED_CELLS, _SAMPLED_ROWS, _REACH = 20_000, 200, 60


@dataclass(eq=False)
class Head:
    """`top` is the first row of the header, and `start` the first of the data. They are equal without one."""

    top: int
    start: int
    #: The first rows that have the usual pattern of numbers, that pattern, and their usual number of cells.
    solid: list[Row]
    usual: frozenset[int]
    width: int
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    notes: list[Notice] = field(default_factory=list)
    #: The refusal to raise if the table is used.
    fault: InputError | None = None
    #: In aligned text, the place of a date that has one name with the time after it.
    timestamp: int | None = None

    @property
    def stems(self) -> set[str]:
        return {row.stem for row in self.solid}


def read_head(sheet: Sheet, lead: int, run: range, header: int | None = None) -> Head:
    """The head of a run of rows with data. The header is among the rows from `lead` on, or is `header`.

    The data is where the commonest pattern of numbers begins.
    """
    most = min(max(_SAMPLED_CELLS // int(sheet.widths[run[-1]]), 8), _SAMPLED_ROWS)
    sample = sheet.rows(run[:most])
    rows = [row for row in sample if row.pattern and not row.is_filler] or sample
    counts = Counter(row.pattern for row in rows)
    usual = max(reversed(counts), key=lambda pattern: counts[pattern] * len(pattern))
    solid = [row for row in rows if row.pattern >= usual]
    if header is None and _names_channels(solid, usual):
        header, solid = solid[0].index, solid[1:]
    width = Counter(row.width for row in solid).most_common(1)[0][0]
    head = Head(solid[0].index, solid[0].index, solid, usual, width)
    if sheet.is_aligned and (place := solid[0].kinds.find(bytes([DATE, TIME]))) >= 0:
        head.timestamp = place
    above = sheet.rows(range(max(lead, head.start - _REACH), head.start))
    row = _header_row(above, head) if header is None else sheet.row(header)
    if row is None:
        for earlier in reversed(above):
            is_set_apart = earlier.index < run.start and sheet.after_blank[head.start]
            if _is_partial_data(earlier, head) and not is_set_apart:
                head.top = head.start = earlier.index
            elif not earlier.is_filler:
                break
        return head
    _read_names(head, row, sheet.row(row.index - 1) if row.index > lead and not row.after_blank else None)
    _skip_units(head, sheet, run)
    return head


def _names_channels(solid: Sequence[Row], usual: frozenset[int]) -> bool:
    """Whether a first row such as "id, 450, 620" or "id, 1, 2, 3" names the columns of the rows below."""
    if len(solid) < 3 or len(usual) < 2 or 0 in usual or (solid[0].label and solid[0].stem == solid[1].stem):
        return False
    sheet, top, places = solid[0].sheet, solid[0], sorted(usual)
    if not top.after_blank and not sheet.row(top.index - 1).is_lone:
        return False
    first, steps = top.values[places[0]], np.diff(top.values[places])
    are_names = ((steps > 0).all() and first >= _SHORTEST_WAVELENGTH) or ((steps == 1).all() and first == 1)
    whole = [all(row.cell(place).isdigit() for place in places) for row in solid[:10]]
    return bool(are_names) and whole[0] and not any(whole[1:])


def _is_partial_data(row: Row, head: Head) -> bool:
    """Whether a row above data without a header is data too, with a gap or a failed reading."""
    if row.width < 2 or row.is_filler or row.label.endswith(":") or not head.usual & set(row.filled):
        return False
    has_words = any(row.kind(place) == WORD for place in head.usual)
    return not has_words or (row.kind(min(head.usual)) >= NUMBER and row.width == head.width)


def _cells(row: Row, head: Head) -> list[str]:
    """A header's cells. In aligned text, its words or its phrases if that gives each column a name."""
    if not row.sheet.is_aligned:
        return row.cells
    ways = [
        row.cells,
        *([clean(cell.strip('"')) for cell in way.findall(row.written)] for way in (_PHRASE, _WORD)),
    ]
    # "Data: y x" has a word before its names.
    ways += [cells[1:] for cells in ways if len(cells) > 2 and (cells[0].endswith(":") or cells[0] in "%;!")]
    fitting = sorted(
        (cells for cells in ways if len(cells) == head.width), key=lambda cells: cells[0].endswith(":")
    )
    return next(iter(fitting or [cells for cells in ways if len(cells) == head.width - 1]), row.cells)


def _header_row(above: Sequence[Row], head: Head) -> Row | None:
    """The row with words over the numbers: the fullest, and of those the nearest."""
    # Between a header and its data there is at most one other line of text, such as the name of a series.
    texts = [place for place, row in enumerate(above) if row.is_lone and row.label and not row.is_filler]
    ends = [place for place in texts if is_end_mark(above[place])]
    first = max([0, *texts[-2:-1], *ends])
    ranks = {}
    for place, row in enumerate(above[first:], first):
        is_nearest = all(other.is_filler or _is_partial_data(other, head) for other in above[place + 1 :])
        previous = above[place - 1] if place else None
        if (rank := _rank(row, head, is_nearest)) and not _is_setting(row, previous):
            ranks[place] = (*rank, place)
    if not ranks:
        return None
    best = max(ranks, key=ranks.__getitem__)
    if best - 1 in ranks and ranks[best - 1][0] and _is_units(_cells(above[best], head)):
        # A wide title can sit right on top of names that look like units.
        upper = above[best - 1]
        if upper.sheet.is_aligned or len(upper.kinds) <= max(head.width, above[best].width):
            return upper
    return above[best]


def _rank(row: Row, head: Head, is_nearest: bool) -> tuple[bool, ...] | None:
    usual, width, aligned = head.usual, head.width, row.sheet.is_aligned
    cells = _cells(row, head)
    kinds = [form_of(cell).kind for cell in cells] if aligned else row.kinds
    is_shifted = len(cells) == width - 1 and max(usual, default=0) == width - 1
    over = [at for place in usual if 0 <= (at := place - 1 if is_shifted else place) < len(kinds)]
    words = [cells[at] for at in over if kinds[at] == WORD]
    is_title = width > 1 and sum(map(bool, cells)) == 1 and bool(cells[0])
    is_misfit = len(cells) != width and not is_shifted
    is_prose = is_misfit and (cells[0].startswith("#") or (aligned and not _is_above(row, head)))
    is_pure = all(kinds[at] < NUMBER for at in over)
    if not words or is_title or is_prose:
        return None
    # "Gain,3" is a setting, unless it sits right on top of the data; "3,high" is data.
    is_named = kinds[min(over)] == WORD or 2 * len(words) > len(over)
    if not is_pure and not (is_nearest and is_named and not row.is_filler):
        return None
    is_full = len(words) >= len(usual - {0}) and len(cells) >= width - 1
    is_set_out = row.width == len(cells)
    return is_pure, is_full, is_set_out, not cells[0].startswith("# "), len(set(words)) > 1 or len(words) == 1


def _is_above(row: Row, head: Head) -> bool:
    """Whether an aligned row with more names than the data has cells is set out in columns right above it."""
    return row.width > head.width and row.written.count("  ") >= head.width and head.start - row.index <= 2


def _is_setting(row: Row, previous: Row | None) -> bool:
    """Whether a pair such as "Operator, Ann" or "Gain, 3" is a key and its value rather than two names."""
    if len(row.filled) != 2 or row.filled[0] != 0:
        return False
    if row.label.endswith((":", "=")) and not row.cell(row.filled[1]).endswith(":"):
        return True
    if previous is None or row.after_blank or len(previous.filled) != 2 or not previous.label:
        return False
    is_last = row.index + 1 < len(row.sheet) and bool(row.sheet.after_blank[row.index + 1])
    return is_last and not _is_units(row.cells)


def _read_names(head: Head, row: Row, above: Row | None) -> None:
    names, first = list(_cells(row, head)), head.solid[0]
    names[0] = names[0].lstrip("#/% ").strip('"') or names[0]
    head.top, head.start = row.index, row.index + 1
    if head.usual & row.pattern and not row.sheet.is_aligned:
        head.notes.append(
            Notice(f"Line {row.line} is read as the header, though it holds numbers.", "header")
        )
    if len(names) != head.width - 1:
        head.timestamp = None
    if head.timestamp is not None:
        names.insert(head.timestamp + 1, "")
    elif head.usual and row.sheet.separator and any(first.kinds[len(names) : head.width]):
        # R leaves the column of row names out of the header.
        numbered = 0 not in head.usual or (row.sheet.separator != "," and first.cell(0) == "1")
        if len(names) == head.width - 1 and numbered:
            names.insert(0, "")
        else:
            message = f"line {row.line} names {len(names)} columns, but the rows have {head.width} cells"
            split = row.sheet.separator == "," and _may_be_split(first)
            if split:
                message += ", as if decimal commas had split their numbers"
            head.fault = InputError(message, "header", line=row.line, split_numbers=split)
    head.names = padded(names, max(head.width, len(names)))
    if above and (joined := _with_groups(above, head.names)):
        head.names, head.top = joined, above.index
        head.notes.append(
            Notice(f"The group names on line {above.line} are joined to the column names.", "header")
        )


def _may_be_split(row: Row) -> bool:
    """Whether a whole number is followed by a cell of digits, as where 3,03 has been cut at its comma."""
    return any(whole.lstrip("+-").isdigit() and digits.isdigit() for whole, digits in pairwise(row.cells))


def _skip_units(head: Head, sheet: Sheet, run: range) -> None:
    """Move the start of the data past a row of units, and past conditions such as "0s" and "24 °C"."""
    conditions = []
    for row in sheet.rows(range(head.start, min(head.start + _REACH, run.stop))):
        cells = _cells(row, head) if not row.pattern else []
        if not head.units and row.index < head.solid[0].index and _is_units(cells):
            if head.timestamp is not None and len(cells) < head.width:
                cells = [*cells[: head.timestamp + 1], "", *cells[head.timestamp + 1 :]]
            head.units = padded([cell.strip("()[]-–") for cell in cells], len(head.names))
            head.notes.append(Notice(f"Line {row.line} is read as units.", "header"))
        elif _is_condition(row, head):
            conditions.append(row.line)
        elif row.is_filler:
            continue
        else:
            break
        head.start = row.index + 1
    if conditions:
        head.solid = [row for row in head.solid if row.index >= head.start]
        head.notes.append(Notice(f"Skipped {on_lines(conditions)} under the header: not readings.", "header"))


def _is_condition(row: Row, head: Head) -> bool:
    """Whether a row above the readings gives a time or a temperature for each column."""
    later = [other for other in head.solid if other.index > row.index][-3:]
    if not row.pattern or not later:
        return False
    if _CONDITION.fullmatch(row.label) and row.stem != later[-1].stem:
        return True
    if row.sheet.is_aligned and row.width < head.width:
        return all(row.kind(place) == QUANTITY for place in row.pattern) and QUANTITY not in later[-1].kinds
    places = head.usual.intersection(row.filled)
    with_units = all(row.kind(place) >= QUANTITY for place in places)
    plain_below = all(other.kind(place) == NUMBER for other in later for place in places)
    return bool(places) and with_units and plain_below and (not row.label or row.stem != later[-1].stem)


def _is_units(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    units = list(filter(_UNIT.fullmatch, filled))
    # "min" and "A" can be names, but "mg/L" and "Deg C" cannot.
    is_plain = 2 * len(units) >= len(filled) > 0 or any(map(_NEVER_A_NAME.match, units))
    return is_plain and all(form_of(cell).kind < NUMBER for cell in filled)


def _with_groups(above: Row, names: list[str]) -> list[str] | None:
    """Names that are missing or repeated, completed from group names that span their columns."""
    fits = above.width == len(names) if above.sheet.separator else above.width <= len(names)
    if not fits or not any(above.kinds[1:]):
        return None
    counts, joined, group = Counter(names), [], ""
    for own, name in zip(padded(above.cells, len(names)), names, strict=True):
        group = own or group
        if not name:
            joined.append(own)
        else:
            joined.append(f"{group} {name}".strip() if counts[name] > 1 else name)
    return joined if joined != names else None


def padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))
