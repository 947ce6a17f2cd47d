"""The form and the value of every cell, found for all the cells of one shape at once."""

import re
from collections.abc import Iterator
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from engine import Floats, Ints, in_parallel
from tuiapp.tables.cells.dates import date_form, time_form
from tuiapp.tables.cells.forms import EMPTY, FAULT, MISSING, NUMBER, RULE, WORD, Digits, Form, shape_of
from tuiapp.tables.cells.texts import NO_CELL, Texts, unquoted
from tuiapp.tables.numerals import is_blank, is_fault, number_form, plain

# The first codes are those of the kinds that have no value. Two more follow.
_PLAIN_FORMS = (*map(Form, (EMPTY, RULE, MISSING, FAULT, WORD)), Form(WORD), Form(NUMBER))
#: A cell that was put off, and counts as a word until it is parsed; and a number that came in binary.
PUT_OFF, STORED = WORD + 1, WORD + 2

# The work on so many cells stays in the processor's cache.
_CHUNK = 2**16
# Longer cells, which are nearly always text, are put off. One longer than the second is text.
_WIDEST, _LONGEST_VALUE = 48, 400
# Free text has as many shapes as cells. Beyond about this many in a file, the rarest are put off.
_SHAPES = 10_000
_BATCH = 2000
_RULE = re.compile(r"(```|~~~)\w*|(?=.*?[-=_]{3})[-=_+:| ]*")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def form_of(text: str, year_first: bool = False) -> Form:
    """What one cell looks like."""
    shape = shape_of(plain(text))
    if "1" in shape and (form := number_form(shape) or date_form(shape, year_first) or time_form(shape)):
        return form
    if not shape:
        return _PLAIN_FORMS[EMPTY]
    if _RULE.fullmatch(shape):
        return _PLAIN_FORMS[RULE]
    # Na is sodium.
    if is_blank(shape) and shape != "Na":
        return _PLAIN_FORMS[MISSING]
    return _PLAIN_FORMS[FAULT if is_fault(shape) else WORD]


def is_datum(text: str) -> bool:
    return form_of(text).kind >= NUMBER


class Parsed:
    """Each cell's index among `forms`, and its value.

    `values` is under the first convention that the form fits. `others` is under the second, and is set only
    where the form fits both.
    """

    def __init__(self, texts: Texts, year_first: bool = False) -> None:
        self.texts, self.forms, self._year_first = texts, list(_PLAIN_FORMS), year_first
        count = len(texts.starts)
        self.codes = np.empty(count, dtype=np.uint16)
        self.values, self.others = np.empty(count), np.empty(count)
        self._known: dict[bytes, tuple[int, list[int]]] = {}
        self._lock = Lock()
        chunks = [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]
        most = max(_SHAPES // len(chunks), 100)
        in_parallel(lambda chunk: self._parse(texts, chunk, chunk, _WIDEST, most), chunks)
        # Enough for any file's titles and headers. A column asks for the rest of its cells if it needs them.
        self.finish(np.flatnonzero(self.codes == PUT_OFF)[:_BATCH])

    @property
    def kinds(self) -> NDArray[np.uint8]:
        """The kind of each form."""
        return np.array([form.kind for form in self.forms], dtype=np.uint8)

    def finish(self, cells: Ints) -> None:
        """Parse cells that were put off."""
        for start in range(0, len(cells), _CHUNK):
            chunk = cells[start : start + _CHUNK]
            texts = Texts.of([plain(self.texts.text(cell)) for cell in chunk.tolist()])
            self._parse(texts, slice(len(chunk)), chunk, _LONGEST_VALUE, _CHUNK)
            self.codes[chunk[self.codes[chunk] == PUT_OFF]] = WORD

    def finish_some(self, cells: Ints) -> bool:
        """Parse those of these cells that were put off, while any is data. Whether there were any."""
        cells = cells[self.codes[cells] == PUT_OFF]
        for start in range(0, len(cells), _BATCH):
            self.finish(batch := cells[start : start + _BATCH])
            if not (self.codes[batch] > PUT_OFF).any():
                break
        return len(cells) > 0

    def with_year_first(self, cells: Ints) -> "Parsed":
        """These cells alone, parsed again so that 24-03-05 is in 2024."""
        texts, cells = self.texts, np.append(cells, NO_CELL)
        return Parsed(Texts(texts.data, texts.starts[cells], texts.ends[cells]), year_first=True)

    def store(self, cells: Ints, values: Floats) -> None:
        """Set numbers that the file holds in binary, so that no decimal mark is in question."""
        self.codes[cells], self.values[cells] = STORED, values

    def _parse(self, texts: Texts, chunk: slice, target: slice | Ints, widest: int, most: int) -> None:
        starts = texts.starts[chunk].astype(np.intp)
        lengths = texts.ends[chunk] - starts
        too_long = lengths > widest
        lengths[too_long] = 0
        shapes = _windows(texts.data, starts, lengths)
        digits = shapes - np.uint8(ord("0"))
        digits *= (digits < 10).view(np.uint8)
        shapes -= digits
        codes, values = np.full(len(starts), PUT_OFF, dtype=np.uint16), np.full(len(starts), np.nan)
        others = None
        for rows in _alike(shapes, most):
            code, places = self._code(shapes[rows[0]].tobytes())
            codes[rows] = code
            if read := self.forms[code].read:
                first, second = read(Digits(digits.take(rows, axis=0), places))
                values[rows], no_value = first, np.isnan(first)
                if second is not None:
                    others = np.empty(len(starts)) if others is None else others
                    others[rows] = second
                    no_value &= np.isnan(second)
                codes[rows[no_value]] = WORD
        codes[too_long] = PUT_OFF
        self.codes[target], self.values[target] = codes, values
        if others is not None:
            self.others[target] = others

    def _code(self, padded: bytes) -> tuple[int, list[int]]:
        """The index of a shape's form, and where its digits are. Here every digit is a 0."""
        shape = padded.rstrip(b"\0")
        with self._lock:
            if shape not in self._known:
                text = unquoted(shape.decode(errors="replace"))
                form, code = form_of(text, self._year_first), len(self.forms)
                places = [match.start() for match in re.finditer(b"0", shape)]
                if "\x1b" in text or (form.read and form.shape.count("1") != len(places)):
                    # Digits in colour codes are no part of the value, and full-width ones are missed.
                    code = PUT_OFF
                elif form.read and code < 2**16:
                    self.forms.append(form)
                else:
                    code = min(form.kind, WORD)
                self._known[shape] = code, places
            return self._known[shape]


def _windows(data: bytes, starts: Ints, lengths: Ints) -> NDArray[np.uint8]:
    """The bytes of each cell as a row of a matrix, padded with zeros to a multiple of eight."""
    width = max(-(-int(lengths.max()) // 8) * 8, 8)
    first, last = int(starts.min()), int(starts.max())
    padded = data[first : last + width].ljust(last + width - first, b"\0")
    # An element of this view is `width` bytes long, and one begins at every byte.
    sliding = np.ndarray((last - first + 1,), f"V{width}", padded, strides=(1,))
    windows = sliding[starts - first].view(np.uint8).reshape(-1, width)
    windows &= np.tril(np.full((width + 1, width), 255, dtype=np.uint8), -1).take(lengths, axis=0)
    return windows


def _alike(shapes: NDArray[np.uint8], most: int) -> Iterator[Ints]:
    """The rows of each shape, for at most so many of the commonest."""
    words = shapes.view(np.uint64)
    hashes = np.zeros(len(words), dtype=np.uint64)
    for column in words.T:
        hashes += column
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MIXER
    # Sixteen bits sort in one pass, and nearly always tell the shapes apart.
    short = (hashes >> np.uint64(48)).astype(np.uint16)
    for keys in (short, hashes):
        order = np.argsort(keys, kind="stable" if keys is short else None)
        changes = np.zeros(len(order) - 1, dtype=np.bool_)
        for column in words.take(order, axis=0).T:
            changes |= column[1:] != column[:-1]
        cuts = np.flatnonzero(changes) + 1
        if (keys[order[cuts]] != keys[order[cuts - 1]]).all():
            break
    bounds = np.r_[0, cuts, len(order)]
    for group in np.argsort(-np.diff(bounds), kind="stable")[:most].tolist():
        yield order[bounds[group] : bounds[group + 1]]
