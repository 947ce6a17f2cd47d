"""Text to rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from engine.errors import InputError
from tuiapp.tables.columns import kind_of
from tuiapp.tables.layout import HEAD_COLUMNS, HEAD_ROWS, Row, is_datum
from tuiapp.tables.numerals import read_number

_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
_DIGIT = re.compile(r"\d")
# A comment mark belongs to the word after it, and a unit in brackets to the word before.
_WORD = re.compile(r'"[^"]*"|(?:^#\s+)?\S+(?: [(\[][^\d\s][^\s)\]]*[)\]](?<![\s\d].))?')
_PHRASE = re.compile(r'"[^"]*"|(?:^#\s+)?\S+(?: [^\s"]+)*')
_SNIFFED_CHARACTERS = 400

Span = tuple[int, int, str]


def find_separator(lines: Sequence[str]) -> str:
    """The separator that leaves the most digits inside whole numbers and dates. " " is any white space."""
    if lines and (declared := _DECLARED.fullmatch(lines[0])) and declared[1] != '"':
        return declared[1]
    sample = [line[:_SNIFFED_CHARACTERS] for line in lines[:HEAD_ROWS] if line.strip()]
    sample = sample[:: len(sample) // 50 + 1]
    scores = {
        mark: sum(_score(next(_reader([line], mark)), 1) for line in sample if mark in line)
        for mark in _DELIMITERS
    }
    best = max(scores, key=scores.__getitem__)
    # Spaces also occur inside labels, so they must show two numbers a line to beat a real delimiter.
    spaced = sum(_score(line.split(), 2 if scores[best] else 1) for line in sample)
    delimited = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in sample))
    if spaced > scores[best] and not (best == "\t" and all("\t" in line for line in sample[-3:])):
        return " "
    return best if scores[best] else delimited if any(delimited in line for line in sample) else " "


def split(lines: Sequence[str], separator: str) -> list[Row]:
    if separator == " ":
        return _aligned(lines)
    rows, line, reader = [], 1, _reader(lines, separator)
    try:
        for cells in reader:
            end: int = reader.line_num  # type: ignore[attr-defined]
            if end > line:
                # A quote that is never closed would swallow the rows after it.
                list(_reader(lines[line - 1 : end], separator, strict=True))
            rows.append(Row(line, cells))
            line = end + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a quote that is not closed, or a cell that is too long") from error
    return rows


def _reader(lines: Sequence[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    # Quotes mean nothing in a comment.
    ended = ((line.replace('"', "") if line.startswith("# ") else line) + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _score(cells: Sequence[str], least: int) -> int:
    data = [cell for cell in cells[: HEAD_COLUMNS * 5] if is_datum(cell)]
    return len(_DIGIT.findall("".join(data))) if len(cells) > 1 and len(data) >= least else 0


def _aligned(lines: Sequence[str]) -> list[Row]:
    """Split at runs of spaces, or at single ones if need be, and place short rows by position."""
    sample = [line for line in lines[:HEAD_ROWS] if any(map(is_datum, line.split()[:HEAD_COLUMNS]))]
    counts = Counter(len(_phrases(line)) for line in sample)
    by_word = Counter(len(_words(line)) for line in sample)
    # A count of one is no table, however regular.
    del counts[1]
    splitters = [_phrases, _words]
    if 5 * max(counts.values(), default=0) < 3 * max(by_word.values(), default=1):
        counts, splitters = by_word, [_words, _phrases]
    width = max(counts, key=lambda n: (counts[n], n), default=1)
    full = [spans for line in sample if len(spans := splitters[0](line)) == width]
    extents = [(min(s[0] for s in column), max(s[1] for s in column)) for column in zip(*full, strict=True)]
    rows = []
    for number, line in enumerate(lines, 1):
        spans = splitters[0](line)
        cells = [text for _, _, text in spans]
        if len(spans) != width:
            other = [text for _, _, text in splitters[1](line)]
            # Splitting a label in two must not make up for a missing number.
            fits = len(other) == width and (len(spans) > width or not any(map(is_datum, cells)))
            cells = (
                other
                if fits and len(spans) > width
                else _placed(spans, extents) or (other if fits else cells)
            )
        rows.append(Row(number, cells))
    return _with_timestamps(rows, width)


def _with_timestamps(rows: list[Row], width: int) -> list[Row]:
    """Join a date to the time after it, unless a header gives each its own name."""
    for index, (_, cells) in enumerate(rows[:HEAD_ROWS]):
        kinds = list(pairwise(map(kind_of, cells[:HEAD_COLUMNS])))
        if len(cells) == width and ("date", "time") in kinds:
            if any(len(row.cells) == width for row in rows[max(index - 2, 0) : index]):
                break
            at = kinds.index(("date", "time"))
            joined = [Row(n, [*c[:at], " ".join(c[at : at + 2]), *c[at + 2 :]]) for n, c in rows[index:]]
            return rows[:index] + joined
    return rows


def _words(line: str) -> list[Span]:
    return [(m.start(), m.end(), m[0].strip('"')) for m in _WORD.finditer(line)]


def _phrases(line: str) -> list[Span]:
    spans = []
    for match in _PHRASE.finditer(line):
        start, text = match.start(), match[0]
        # A wide or negative number can close the gap to one space.
        if " " in text and all(map(read_number, text.split())):
            spans += [(start + a, start + b, word) for a, b, word in _words(text)]
        else:
            spans.append((start, match.end(), text.strip('"')))
    return spans


def _placed(spans: Sequence[Span], extents: Sequence[tuple[int, int]]) -> list[str] | None:
    """The cells of a short row, if each lies under exactly one column and the columns leave gaps."""
    if not spans or len(extents) > HEAD_COLUMNS * 5:
        return None
    cells = [""] * len(extents)
    for start, end, text in spans:
        under = [i for i, (left, right) in enumerate(extents) if start < right and left < end]
        if len(under) != 1 or cells[under[0]]:
            return None
        cells[under[0]] = text
    # With single spaces throughout, position says nothing about which cell is missing.
    packed = spans[0][0] == 0 and all(b[0] - a[1] == 1 for a, b in pairwise(spans))
    return None if packed and any(map(is_datum, cells)) else cells
