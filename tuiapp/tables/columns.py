"""Cells to typed columns, with decimal marks and date order settled from the whole table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine import Bools, Floats, Ints, Notice, in_parallel
from tuiapp.tables.cells.dates import lacks_hours, may_be_minutes, may_be_year_first
from tuiapp.tables.cells.forms import DATE, NUMBER, QUANTITY, TIME, WORD, Form
from tuiapp.tables.cells.parsing import PUT_OFF, is_datum
from tuiapp.tables.cells.texts import Cells, Kind
from tuiapp.tables.numerals import plain
from tuiapp.tables.options import DAY_FIRST, DECIMALS, MONTH_FIRST, YEAR_FIRST, Ambiguous, ReadOptions
from tuiapp.tables.phrases import listed, quoted
from tuiapp.tables.sampling import spread_rows
from tuiapp.tables.split_numbers import refusing_split_numbers
from tuiapp.tables.structure.bodies import Body, RawColumn
from tuiapp.tables.table import Column
from tuiapp.tables.times import dated_once, in_context

_KINDS: dict[int, Kind] = {WORD: "text", NUMBER: "number", QUANTITY: "number", DATE: "date", TIME: "time"}
#: The option and the two conventions that cells are parsed under. The year first takes a parse of its own.
_QUESTIONS = {"number": ("decimal", DECIMALS), "date": ("date_order", (DAY_FIRST, MONTH_FIRST))}
_FIRST_PARTS = {DAY_FIRST: "the day", MONTH_FIRST: "the month", YEAR_FIRST: "the year"}
_UNITS = {"date": "days", "time": "hours"}
_REMARKS = {
    "point": "A point is read as the decimal mark, and any comma as separating thousands",
    "comma": "A comma is read as the decimal mark, and any point as separating thousands",
    **{order: f"Dates are read with {part} first" for order, part in _FIRST_PARTS.items()},
    "date": "JSON and exports count dates in days since 1970-01-01",
}
#: What separates thousands under each decimal mark.
_THOUSANDS = {"point": ",", "comma": "."}
# Shorter columns are quicker to build in one thread.
_LONG_COLUMN = 2**14
# Dates are closer together if their steps add up to less than this share. Leap days alone never do that.
_CLOSER = 0.9


@dataclass(eq=False)
class _Draft:
    """A column read both ways. `values` is NaN outside its `forms`, and `second` is for the rows `either`."""

    raw: RawColumn
    kind: Kind
    codes: NDArray[np.uint16]
    values: Floats
    forms: dict[int, Form] = field(default_factory=dict)
    unit: str = ""
    either: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    second: Floats = field(default_factory=lambda: np.empty(0))
    #: The conventions that some cell can only have been written in.
    proof: set[str] = field(default_factory=set)
    #: The shapes of the cells that have a different value under each convention.
    two_way: list[str] = field(default_factory=list)
    has_numbers: bool = False

    def where(self, test: Callable[[Form], bool]) -> Bools:
        return np.isin(self.codes, [code for code, form in self.forms.items() if test(form)])


def build_columns(body: Body, options: ReadOptions) -> tuple[list[Column], list[Notice]]:
    """The typed columns, and notes on how they were read."""
    is_long = len(body.lines) > _LONG_COLUMN
    drafts = in_parallel(_draft, body.columns) if is_long else list(map(_draft, body.columns))
    if options.date_order == YEAR_FIRST:
        drafts = list(map(_with_year_first, drafts))
    proofs: dict[str, set[str]] = defaultdict(set)
    for draft in drafts:
        proofs[draft.raw.separator] |= draft.proof
    points = ("." in shape for draft in drafts if draft.kind == "number" for shape in draft.two_way)
    if "comma" not in proofs[","] and any(points):
        proofs[","].add("point")
    remarks: dict[str, list[str]] = defaultdict(list)
    examples: dict[str, str] = {}
    columns = []
    for draft in drafts:
        raw, answer = draft.raw, _answer(draft, proofs[draft.raw.separator], options)
        ambiguity = _question(draft, _settle(draft, answer), body.lines, options)
        unit = _UNITS.get(draft.kind) or draft.unit or raw.unit
        is_index = raw.may_be_index and (bool(body.wells) or _numbers_rows(draft))
        columns.append(Column(raw.name, unit, draft.kind, draft.values, raw.cells, ambiguity, is_index))
        for remark in _remarks(draft, None if ambiguity else answer, proofs[raw.separator]):
            remarks[remark].append(raw.name)
            if answer in _THOUSANDS and remark == _REMARKS[answer] and not examples.get(remark):
                examples[remark] = _thousands_example(draft, _THOUSANDS[answer])
    for place, draft in enumerate(drafts):
        neighbours = columns[max(place - 1, 0) : place + 2]
        if draft.kind == "date" and (dated := dated_once(columns[place], neighbours)):
            columns[place] = dated
            remarks["A date that is written once applies to the times below it"].append(dated.name)
        if draft.kind == "time":
            others = [*columns[:place], *columns[place + 1 :]]
            short = draft.where(may_be_minutes)
            hourless = all(lacks_hours(form) or may_be_minutes(form) for form in draft.forms.values())
            columns[place], found = in_context(columns[place], draft.raw.unit, short, hourless, others)
            for remark in found:
                remarks[remark].append(draft.raw.name)
    if options.decimal != "point":
        columns = refusing_split_numbers(body, columns, [draft.forms for draft in drafts])
    notes = [
        Notice(f"{remark}, in {listed(where, 6)}{examples.get(remark, '')}.", "cells")
        for remark, where in remarks.items()
    ]
    if columns[0].is_index:
        notes.append(
            Notice(f"The unnamed first column, {columns[0].name}, is taken for row numbers.", "cells")
        )
    return columns, notes


def _draft(raw: RawColumn) -> _Draft:
    parsed, index = raw.parsed, raw.every or raw.cells.locate()
    codes = np.ascontiguousarray(parsed.codes[index])
    counts = np.bincount(codes, minlength=PUT_OFF + 1)
    if counts[PUT_OFF]:
        put_off = raw.cells.locate()[codes == PUT_OFF]
        probes = [is_datum(parsed.texts.text(cell)) for cell in put_off[:: len(put_off) // 50 + 1].tolist()]
        if counts[PUT_OFF + 1 :].sum() + np.mean(probes) * len(put_off) > counts[WORD:].sum() / 2:
            parsed.finish(put_off)
            return _draft(raw)
    present = {code: parsed.forms[code] for code in np.flatnonzero(counts).tolist()}
    kinds, units = Counter[Kind](), Counter[str]()
    for code, form in present.items():
        if form.kind in _KINDS:
            kinds[_KINDS[form.kind]] += counts[code]
        if form.kind in (NUMBER, QUANTITY):
            units[form.unit] += counts[code]
    # The kind of most cells, not counting those that say that there is no value.
    kind: Kind = next((kind for kind, count in kinds.items() if 2 * count > kinds.total()), "text")
    unit = units.most_common(1)[0][0] if kind == "number" else ""
    if kind == "text" or (kind == "number" and 2 * units[unit] <= units.total()):
        has_numbers = 4 * units.total() >= len(codes)
        return _Draft(raw, "text", codes, np.full(len(codes), np.nan), has_numbers=has_numbers)
    forms = {
        code: form for code, form in present.items() if _KINDS.get(form.kind) == kind and form.unit == unit
    }
    draft = _Draft(raw, kind, codes, parsed.values[index], forms, unit)
    if foreign := [code for code, form in present.items() if form.kind >= NUMBER and code not in forms]:
        # Numbers in another unit than the usual one are not comparable with the rest, except for zero.
        draft.values[np.isin(codes, foreign) & ((draft.values != 0) | (kind != "number"))] = np.nan
    if unit[-1:].isdigit():
        draft.unit = unit[:-1] + plain(raw.cells[int(draft.where(lambda form: True).argmax())])[-1]
    if kind in _QUESTIONS:
        _weigh_conventions(draft, index)
    return draft


def _with_year_first(draft: _Draft) -> _Draft:
    """The column with 24-03-05 in 2024, if that leaves it dates. As 99-03-05 it was text until now."""
    if draft.kind not in ("date", "text"):
        return draft
    raw = draft.raw
    parsed = raw.parsed.with_year_first(raw.cells.index)
    cells = Cells(parsed.texts, partial(np.arange, len(draft.codes)))
    again = _draft(raw._replace(cells=cells, parsed=parsed, every=None))
    if again.kind != "date":
        return draft
    again.raw = raw
    return again


def _year_first_days(draft: _Draft) -> tuple[Ints, Floats] | None:
    """Some rows of dates such as 24-03-05 and their days with the year first, if each can be read so."""
    codes = [code for code, form in draft.forms.items() if may_be_year_first(form)]
    if not codes or any(form.is_two_way and code not in codes for code, form in draft.forms.items()):
        return None
    rows = spread_rows(len(draft.codes))
    rows = rows[np.isin(draft.codes[rows], codes)]
    days = draft.raw.parsed.with_year_first(draft.raw.cells.locate()[rows]).values[:-1]
    return None if not len(rows) or np.isnan(days).any() else (rows, days)


def _weigh_conventions(draft: _Draft, index: Ints | slice) -> None:
    choices = _QUESTIONS[draft.kind][1]
    draft.proof = {choices[form.proves] for form in draft.forms.values() if form.proves is not None}
    if not any(form.is_two_way for form in draft.forms.values()):
        return
    draft.either = np.flatnonzero(draft.where(lambda form: form.is_two_way))
    first, draft.second = draft.values[draft.either], draft.raw.parsed.others[index][draft.either]
    draft.proof |= {
        choice for choice, other in zip(choices, (draft.second, first), strict=True) if np.isnan(other).any()
    }
    differing = np.bincount(draft.codes[draft.either[np.abs(first - draft.second) > 0]])
    draft.two_way = [draft.forms[code].shape for code in np.flatnonzero(differing).tolist()]


def _answer(draft: _Draft, file_proof: set[str], options: ReadOptions) -> str | None:
    """The convention for cells that fit both: the user's, the column's, the file's, or the customary one."""
    if draft.kind not in _QUESTIONS:
        return None
    option, choices = _QUESTIONS[draft.kind]
    given: str | None = getattr(options, option)
    if given == YEAR_FIRST and not any(map(may_be_year_first, draft.forms.values())):
        given = None
    proof = draft.proof or file_proof.intersection(choices)
    if given or len(proof) == 1:
        return given or next(iter(proof))
    if draft.proof or any("." not in shape for shape in draft.two_way):
        return None
    if draft.kind == "date":
        # Nobody writes the month first with points.
        return DAY_FIRST
    # Semicolons are a sign of decimal commas, and 896 beside 1.656 a sign of thousands.
    in_doubt = draft.raw.separator == ";" or proof or (draft.two_way and _has_bare_hundreds(draft))
    return "point" if draft.raw.separator == "," or not in_doubt else None


def _has_bare_hundreds(draft: _Draft) -> bool:
    bare = draft.where(lambda form: form.read is not None and not form.is_two_way and form.proves is None)
    return bool((draft.values[bare] >= 100).any())


def _settle(draft: _Draft, answer: str | None) -> int | None:
    """Give the cells that fit both conventions their values. Returns the first row that is left open."""
    if not len(draft.either):
        return None
    first, second = draft.values[draft.either], draft.second
    if answer in (DECIMALS[1], MONTH_FIRST):
        first, second = second, first
    chosen = np.where(np.isnan(first), second, first)
    still_open = (chosen != second) & ~np.isnan(second) & (answer in (None, YEAR_FIRST))
    draft.values[draft.either] = np.where(still_open, np.nan, chosen)
    return int(draft.either[still_open.argmax()]) if still_open.any() else None


def _question(draft: _Draft, row: int | None, lines: Ints, options: ReadOptions) -> Ambiguous | None:
    """What to ask of a settled column, given the first row that was left open.

    Nearly every 31/01/24 could be in 2031, so the year first is a doubt of its own only where it brings
    the dates closer together: a daily log that is read from the wrong end moves by years.
    """
    if draft.kind not in _QUESTIONS:
        return None
    option, pair = _QUESTIONS[draft.kind]
    choices: tuple[str, ...] = pair
    if draft.kind == "date" and not options.date_order and (found := _year_first_days(draft)):
        rows, days = found
        if row is None and np.abs(np.diff(days)).sum() < _CLOSER * np.abs(np.diff(draft.values[rows])).sum():
            row, choices = int(rows[0]), tuple(sorted(draft.proof)) or pair
        choices = (*choices, YEAR_FIRST)
    if row is None:
        return None
    doubt = "decimals or thousands"
    if draft.kind == "date":
        *parts, last = (_FIRST_PARTS[order] for order in choices)
        doubt = f"{', '.join(parts)} or {last} first"
    message = f"line {lines[row]}: {quoted(draft.raw.cells[row])} in {draft.raw.name} could have {doubt}"
    return Ambiguous(message, option, choices)


def _remarks(draft: _Draft, answer: str | None, file_proof: set[str]) -> Iterator[str]:
    shapes = [form.shape for form in draft.forms.values()]
    if draft.kind == "date":
        yield _REMARKS["date"]
    if len(draft.proof) > 1:
        yield "Decimal points and commas are mixed" if draft.kind == "number" else "Date orders are mixed"
    elif answer == "point":
        assumed = draft.raw.separator != "," and "point" not in file_proof and draft.two_way
        if assumed or any("," in shape for shape in shapes):
            yield _REMARKS[answer]
    elif answer == YEAR_FIRST or (answer and (draft.proof or draft.two_way)):
        yield _REMARKS[answer]
    if draft.has_numbers:
        yield "Too few cells are numbers in one unit, so all are read as text"
    if draft.unit:
        yield f"The unit {quoted(draft.unit)} is left off the numbers"
    if draft.kind == "number" and any(shape.startswith("(") or shape.endswith("-") for shape in shapes):
        yield "Numbers in brackets or followed by a minus are read as negative"


def _thousands_example(draft: _Draft, mark: str) -> str:
    """What became of the first cell whose mark could have been a decimal one, to end a remark."""
    shapes = [shape for shape in draft.two_way if mark in shape]
    if not shapes:
        return ""
    row = int(draft.where(lambda form: form.shape in shapes).argmax())
    return f": {quoted(draft.raw.cells[row])} in {draft.raw.name} is {draft.values[row]:.15g}"


def _numbers_rows(draft: _Draft) -> bool:
    """Whether the values are different whole numbers, as in an index from pandas or R."""
    ordered = np.sort(draft.values)
    return draft.kind == "number" and bool((ordered % 1 == 0).all() and (ordered[1:] > ordered[:-1]).all())
