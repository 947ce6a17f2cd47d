"""Cells to typed columns, with decimal marks and date order settled from the whole file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from tuiapp.tables.cells import Cells, Kind
from tuiapp.tables.dates import read_date, read_time
from tuiapp.tables.numerals import Reading, is_blank, read_number
from tuiapp.tables.options import DATE_ORDERS, DECIMALS, Ambiguous, ReadOptions
from tuiapp.tables.phrases import listed, quoted
from tuiapp.tables.table import Column

_READERS: dict[Kind, Callable[[str], Reading | None]] = {
    "date": read_date,
    "time": read_time,
    "number": read_number,
}
_QUESTIONS = {"number": ("decimal", DECIMALS), "date": ("date_order", DATE_ORDERS)}
_UNITS = {"date": "days", "time": "hours"}
_REMARKS = {
    "point": "A point is read as the decimal mark, and any comma as separating thousands",
    "comma": "A comma is read as the decimal mark, and any point as separating thousands",
    "dmy": "Dates are read with the day first",
    "mdy": "Dates are read with the month first",
    "date": "Dates are counted in days since 1970-01-01",
    "time": "Times are read as hours:minutes and counted in hours since 00:00",
}
_KIND_SAMPLE = 2000
_NOTHING = Reading(np.nan, np.nan)


@dataclass(eq=False)
class _Draft:
    """A column read both ways: `rows` are the cells not in `known`, and `codes` index their `texts`."""

    cells: Cells
    kind: Kind
    known: Floats
    rows: Ints
    texts: list[str]
    codes: Ints
    readings: list[Reading]
    proof: set[str]
    two_way: list[str]
    has_bare_hundreds: bool
    unit: str = ""


def build_columns(
    names: Sequence[str],
    units: Sequence[str],
    columns: Sequence[Cells],
    lines: Ints,
    options: ReadOptions,
    separator: str,
) -> tuple[list[Column], list[str]]:
    """The typed columns, and notes on how they were read."""
    drafts = [_draft(cells, _kind(cells), cells.known) for cells in columns]
    proof = set().union(*(draft.proof for draft in drafts))
    two_way = (text for draft in drafts if draft.kind == "number" for text in draft.two_way)
    if separator == "," and "comma" not in proof and any("." in text for text in two_way):
        proof.add("point")
    remarks: dict[str, list[str]] = defaultdict(list)
    built = []
    for name, unit, draft in zip(names, units, drafts, strict=True):
        answer = _answer(draft, proof, options, separator)
        if draft.kind == "number" and draft.cells.assumed not in (None, answer):
            marked = draft.cells.containing(".") | draft.cells.containing(",")
            draft = _draft(draft.cells, "number", np.where(marked, np.nan, draft.known))
            answer = _answer(draft, proof, options, separator)
        values, open_row = _values(draft, answer)
        ambiguity = None if open_row is None else _question(draft, name, open_row, int(lines[open_row]))
        for remark in _remarks(draft, values, answer, separator):
            remarks[remark].append(name)
        unit = _UNITS.get(draft.kind) or draft.unit or unit
        built.append(Column(name, unit, draft.kind, values, draft.cells, ambiguity))
    return built, [f"{remark}, in {listed(where, 6)}." for remark, where in remarks.items()]


def kind_of(text: str) -> Kind:
    """What one cell looks like."""
    if read_number(text):
        return "number"
    return "date" if read_date(text) else "time" if read_time(text) else "text"


def proven(readings: Iterable[Reading], choices: Sequence[str]) -> set[str]:
    """The conventions that some cell can only have been written in."""
    return {
        choices[first != first] for first, second, _ in readings if (first != first) != (second != second)
    }


def _kind(cells: Cells) -> Kind:
    """The kind of most cells that are not blank, judged from evenly spaced ones in a long column."""
    unknown = np.flatnonzero(np.isnan(cells.known))
    if 2 * len(unknown) < len(cells):
        return cells.known_kind
    step = len(unknown) // _KIND_SAMPLE + 1
    votes = _votes(cells, unknown[::step], step)
    if not votes and step > 1:
        votes = _votes(cells, unknown, 1)
    votes[cells.known_kind] += len(cells) - len(unknown)
    return next((kind for kind in _READERS if 2 * votes[kind] > votes.total()), "text")


def _votes(cells: Cells, rows: Ints, weight: int) -> Counter[Kind]:
    texts, codes = cells.distinct(rows)
    votes: Counter[Kind] = Counter()
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        if not is_blank(text):
            votes[kind_of(text)] += count * weight
    return votes


def _draft(cells: Cells, kind: Kind, known: Floats) -> _Draft:
    if kind != cells.known_kind:
        known = np.full(len(cells), np.nan)
        cells = replace(cells, known=known)
    rows = np.empty(0, dtype=np.intp) if kind == "text" else np.flatnonzero(np.isnan(known))
    texts, codes = cells.distinct(rows)
    readings = [_READERS[kind](text) or _NOTHING for text in texts]
    unit = ""
    if any(reading.unit for reading in readings):
        # Numbers in another unit than the usual one are not comparable with the rest, except for zero.
        tally = Counter({"": len(cells) - len(rows)})
        for reading, count in zip(readings, np.bincount(codes).tolist(), strict=True):
            tally[reading.unit] += count * (reading is not _NOTHING)
        unit = tally.most_common(1)[0][0]
        if 2 * tally[unit] <= tally.total():
            return _draft(cells, "text", known)
        readings = [r if r.unit == unit or r.first == 0 else _NOTHING for r in readings]
        known = np.where(known == 0, 0.0, np.nan) if unit else known
    evidence = dict(zip(texts, readings, strict=True))
    if kind == "number":
        evidence = {text: read_number(text) or _NOTHING for text in cells.witnesses} | evidence
    proof = proven(evidence.values(), _QUESTIONS[kind][1]) if kind in _QUESTIONS else set()
    two_way = [text for text, reading in evidence.items() if abs(reading.first - reading.second) > 0]
    hundreds = any(reading.first == reading.second >= 100 for reading in evidence.values())
    return _Draft(cells, kind, known, rows, texts, codes, readings, proof, two_way, hundreds, unit)


def _answer(draft: _Draft, file_proof: set[str], options: ReadOptions, separator: str) -> str | None:
    """The convention for cells that fit both: the user's, the column's, the file's, or the customary one."""
    if draft.kind not in _QUESTIONS:
        return None
    option, choices = _QUESTIONS[draft.kind]
    given: str | None = getattr(options, option)
    proof = draft.proof or file_proof.intersection(choices)
    if given or len(proof) == 1:
        return given or next(iter(proof))
    if draft.proof or any("." not in text for text in draft.two_way):
        return None
    if draft.kind == "date":
        # Nobody writes the month first with points.
        return "dmy"
    # Semicolons are a sign of decimal commas, and 896 beside 1.656 a sign of thousands.
    in_doubt = separator == ";" or proof or (draft.two_way and draft.has_bare_hundreds)
    return "point" if separator == "," or not in_doubt else None


def _values(draft: _Draft, answer: str | None) -> tuple[Floats, int | None]:
    """The column's values, and the first row that is left open for want of an answer."""
    if not draft.texts:
        return draft.known, None
    first, second = np.array([reading[:2] for reading in draft.readings]).T
    if answer in (DECIMALS[1], DATE_ORDERS[1]):
        first, second = second, first
    chosen = np.where(np.isnan(first), second, first)
    still_open = (chosen != second) & ~np.isnan(second) & (answer is None)
    values = draft.known.copy()
    values[draft.rows] = np.where(still_open, np.nan, chosen)[draft.codes]
    return values, int(draft.rows[still_open[draft.codes].argmax()]) if still_open.any() else None


def _question(draft: _Draft, name: str, row: int, line: int) -> Ambiguous:
    option, choices = _QUESTIONS[draft.kind]
    doubt = "decimals or thousands" if draft.kind == "number" else "the day or the month first"
    text = draft.texts[draft.codes[np.searchsorted(draft.rows, row)]]
    return Ambiguous(f"line {line}: {quoted(text)} in {name} could have {doubt}", option, choices)


def _remarks(draft: _Draft, values: Floats, answer: str | None, separator: str) -> Iterable[str]:
    if draft.kind in _UNITS:
        yield _REMARKS[draft.kind]
    if len(draft.proof) > 1:
        yield "Decimal points and commas are mixed" if draft.kind == "number" else "Date orders are mixed"
    elif answer == "point":
        grouped = any("," in t for t, r in zip(draft.texts, draft.readings, strict=True) if r is not _NOTHING)
        if grouped or (separator != "," and not draft.proof and draft.two_way):
            yield _REMARKS[answer]
    elif answer and (draft.proof or draft.two_way):
        yield _REMARKS[answer]
    if draft.kind == "text":
        top = [draft.cells[row] for row in range(min(len(draft.cells), 40))]
        if 4 * sum(read_number(text) is not None for text in top) >= len(top):
            yield "Too few cells are numbers in one unit, so all are read as text"
    if draft.unit:
        yield f"The unit {quoted(draft.unit)} is left off the numbers"
    signs = (
        t.strip() for t, r in zip(draft.texts, draft.readings, strict=True) if r.first < 0 or r.second < 0
    )
    if draft.kind == "number" and any(text[0] == "(" or text[-1] == "-" for text in signs):
        yield "Numbers in brackets or followed by a minus are read as negative"
    if draft.kind == "time" and (np.diff(values) < -12).any():
        yield "Times that pass midnight start again from 0"
