"""Text to rows of cells, a block of lines at a time."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import Bools, InputError, Ints, in_parallel
from tuiapp.tables import limits
from tuiapp.tables.cells.parsing import Parsed
from tuiapp.tables.cells.texts import Texts
from tuiapp.tables.formats.separators import PHRASES, find_separator
from tuiapp.tables.structure.sheet import Sheet

Bytes = NDArray[np.uint8]

_BLOCK = 2**19
_BLOCKS_AT_ONCE = 16
_NEWLINE, _SPACE, _TAB, _FORM_FEED, _QUOTE = b'\n \t\f"'
# How far a block runs on for a quoted cell to end.
_QUOTED_LINES = 200
_LONGEST_PADDING = 100


def _among(characters: bytes) -> Bools:
    return np.isin(np.arange(256), list(characters))


_DIGIT, _NUMBER_START = _among(b"0123456789"), _among(b"0123456789+-.")


class _Split(NamedTuple):
    """A block's cells, and for each row its number of cells and of lines."""

    starts: Ints
    ends: Ints
    widths: Ints
    heights: Ints | None = None


def split(data: bytes) -> Sheet:
    """The cells of UTF-8 text whose lines end in line feeds."""
    separator = find_separator(data)
    if not separator.isascii():
        data, separator = data.replace(separator.encode(), b"\x1f"), "\x1f"
    _check_size(data, separator)
    blocks, count = _blocks(data), 0
    bounds, widths, heights = np.empty((2, 0), dtype=np.uint32), [], []
    for block, found in zip(blocks, _split_blocks(data, separator, blocks), strict=True):
        stop = count + len(found.starts)
        limits.check_cells(stop)
        if stop >= bounds.shape[1]:
            # Room for as many cells in the rest of the file as there are so far, and a quarter more.
            room = min(stop * len(data) // block.stop * 5 // 4, limits.MAX_CELLS) + 1
            bounds, filled = np.empty((2, room), dtype=np.uint32), bounds[:, :count]
            bounds[:, :count] = filled
        bounds[0, count:stop], bounds[1, count:stop], count = found.starts, found.ends, stop
        widths.append(found.widths)
        heights.append(found.heights)
    limits.check_shape(sum(map(len, widths)), 0)
    bounds[:, count] = len(data)
    texts = Texts(data, bounds[0, : count + 1], bounds[1, : count + 1])
    lines, last_lines = np.arange(1, sum(map(len, widths)) + 1), None
    if any(each is not None for each in heights):
        parts = [np.ones_like(w) if h is None else h for w, h in zip(widths, heights, strict=True)]
        last_lines = np.cumsum(np.concatenate(parts))
        lines = np.r_[1, last_lines[:-1] + 1]
    return Sheet(Parsed(texts), np.concatenate(widths), lines, last_lines, separator)


def _split_blocks(data: bytes, separator: str, blocks: list[slice]) -> Iterator[_Split]:
    """A few at a time, so that a file past a limit is refused before it is all split."""
    if len(blocks) > 1:
        # After freeing one large block, glibc keeps smaller ones for reuse instead of mapping each afresh.
        np.empty(2**24, dtype=np.uint8)
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        yield from in_parallel(
            partial(_split_block, data, separator), blocks[start : start + _BLOCKS_AT_ONCE]
        )


def _check_size(data: bytes, separator: str) -> None:
    """Counting takes time, so it comes before splitting only if the file's start suggests too much."""

    def may_exceed(mark: bytes, most: int) -> bool:
        return len(data) > 8 * most or 2 * data.count(mark, 0, _BLOCK) * len(data) > most * _BLOCK

    if may_exceed(b"\n", limits.MAX_ROWS):
        limits.check_shape(data.count(b"\n"), 0)
    if not separator.startswith(" ") and may_exceed(separator.encode(), limits.MAX_CELLS):
        limits.check_cells(data.count(separator.encode()))


def _blocks(data: bytes) -> list[slice]:
    blocks, start, has_quotes = [], 0, b'"' in data
    while start < len(data):
        stop = data.find(b"\n", start + _BLOCK) + 1 or len(data)
        if has_quotes and data.count(b'"', start, stop) % 2:
            stop = _after_next_quote(data, stop)
        last_line = data.rfind(b"\n", start, start + _BLOCK) + 1 or start
        limits.check_line((data.find(b"\n", last_line) + 1 or len(data)) - last_line)
        blocks.append(slice(start, stop))
        start = stop
    return blocks


def _after_next_quote(data: bytes, start: int) -> int:
    """The end of the first line from here that could close a quote, if there is one soon."""
    stop = start
    for _ in range(_QUOTED_LINES):
        line, stop = stop, data.find(b"\n", stop) + 1 or len(data)
        if data.count(b'"', line, stop) % 2:
            return stop
    return start


def _split_block(data: bytes, separator: str, block: slice) -> _Split:
    text = data[block] if data.endswith(b"\n", 0, block.stop) else data[block] + b"\n"
    try:
        if separator.startswith(" "):
            found = _at_spaces(text, phrases=separator == PHRASES)
        else:
            found = _at_delimiter(text, ord(separator), may_be_cut_short=len(text) > block.stop - block.start)
    except _OpenQuote as quote:
        line = data.count(b"\n", 0, block.start + quote.args[0]) + 1
        raise InputError(f"line {line} has a quote that is not closed", "unreadable") from None
    limits.check_shape(0, int(found.widths.max()))
    starts, ends = ((offsets + block.start).astype(np.uint32) for offsets in found[:2])
    return found._replace(starts=starts, ends=ends)


class _OpenQuote(Exception):
    """Its argument is the quote's offset."""


def _at_delimiter(text: bytes, delimiter: int, may_be_cut_short: bool) -> _Split:
    codes = np.frombuffer(text, np.uint8)
    newlines = codes == _NEWLINE
    ends, heights = np.flatnonzero(newlines | (codes == delimiter)), None
    if _QUOTE in text:
        quotes = _regular_quotes(codes, bytes([delimiter]))
        if quotes is None:
            quotes = _delimited_quotes(text, delimiter, may_be_cut_short)
        ends = ends[~_enclosed(ends, quotes, len(codes))]
    starts = np.r_[0, ends[:-1] + 1]
    row_ends = np.flatnonzero(newlines[ends])
    if _QUOTE in text and len(row_ends) < np.count_nonzero(newlines):
        heights = np.diff(np.searchsorted(np.flatnonzero(newlines), ends[row_ends]), prepend=-1)
    if _SPACE in text:
        _strip(codes, starts, ends)
    return _Split(starts, ends, np.diff(row_ends, prepend=-1), heights)


def _strip(codes: Bytes, starts: Ints, ends: Ints) -> None:
    """Move the bounds of padded cells in, so that padding makes no new shapes."""
    for bounds, step, inner in ((starts, 1, 0), (ends, -1, -1)):
        padded = np.flatnonzero((codes[bounds + inner] == _SPACE) & (starts < ends))
        for _ in range(_LONGEST_PADDING):
            if not len(padded):
                break
            bounds[padded] += step
            padded = padded[(codes[bounds[padded] + inner] == _SPACE) & (starts[padded] < ends[padded])]


def _regular_quotes(codes: Bytes, separators: bytes) -> Ints | None:
    """The offsets of all quotes, if each opens or closes a cell on one line or is doubled inside one."""
    quotes = np.flatnonzero(codes == _QUOTE)
    if (np.searchsorted(quotes, np.flatnonzero(codes == _NEWLINE)) % 2).any():
        return None
    outside = np.r_[quotes[::2] - 1, quotes[1::2] + 1]
    return quotes if _among(separators + b'"\n')[codes[outside]].all() else None


def _delimited_quotes(text: bytes, delimiter: int, may_be_cut_short: bool) -> Ints:
    """The quotes that open and close cells. One in a comment, or as in 5" pipe, is plain text."""
    mark = re.escape(bytes([delimiter]))
    cell = rb'"(?:[^"\n]|"")*+"|"(?:[^"]|"")*+"(?=%b|\n)|(")' % mark
    offsets: list[int] = []
    for match in re.finditer(rb"(?m)^# .*|(?:^|(?<=%b)) *(%b)" % (mark, cell), text):
        if match[2] and not (may_be_cut_short and text.count(b"\n", match.start()) == 1):
            raise _OpenQuote(match.start())
        if match[1] and not match[2]:
            offsets += match.start(1), match.end(1) - 1
    return np.array(offsets, dtype=np.intp)


def _enclosed(offsets: Ints, quotes: Ints, size: int) -> Bools:
    """Which offsets lie between an opening quote and its closing one."""
    stretches = np.diff(quotes, prepend=0, append=size)
    return np.repeat(np.arange(len(stretches)) % 2 == 1, stretches)[offsets]


def _at_spaces(text: bytes, phrases: bool) -> _Split:
    codes = np.frombuffer(text, np.uint8)
    newlines = codes == _NEWLINE
    spaces = newlines | (codes == _SPACE) | (codes == _TAB) | (codes == _FORM_FEED)
    edges = np.flatnonzero(spaces != np.r_[True, spaces[:-1]])
    starts, ends, line_ends = edges[::2], edges[1::2], np.flatnonzero(newlines)
    if len(starts):
        apart = ~_belong_together(text, starts, ends, phrases)
        # Words on different lines never belong together.
        apart[(np.searchsorted(starts, line_ends) - 1).clip(0)] = True
        if not apart.all():
            starts, ends = starts[np.r_[True, apart[:-1]]], ends[apart]
    return _Split(starts, ends, np.diff(np.searchsorted(starts, line_ends), prepend=0))


def _belong_together(text: bytes, starts: Ints, ends: Ints, phrases: bool) -> Bools:
    """For each word, whether the next one is in the same cell."""
    codes = np.frombuffer(text + b"\n\n\n", np.uint8)
    together = np.zeros(len(starts), dtype=np.bool_)
    near = np.flatnonzero(starts[1:] - ends[:-1] == 1)
    near = near[codes[ends[near]] == _SPACE]
    after = starts[near + 1]
    last, first = codes[after - 2], codes[after]
    if phrases:
        # A wide or negative number can close the gap to one space.
        together[near] = ~(_DIGIT[last] & _NUMBER_START[first]) & (last != _QUOTE) & (first != _QUOTE)
    else:
        second, third = codes[after + 1], codes[after + 2]
        unit = _among(b"([")[first] & ~_DIGIT[second]
        half_day = _DIGIT[last] & _among(b"AaPp")[first] & _among(b"Mm")[second] & (third <= _SPACE)
        together[near] = unit | half_day
    if b"#" in text:
        # A comment's mark belongs to the word after it.
        together |= (codes[starts] == ord("#")) & (ends - starts == 1) & (codes[starts - 1] == _NEWLINE)
    if _QUOTE in text:
        quotes = _regular_quotes(codes, b" \t")
        if quotes is None:
            pairs = re.finditer(rb'(?<!\S)"[^"\n]*"', text)
            quotes = np.array([(pair.start(), pair.end() - 1) for pair in pairs], dtype=np.intp).ravel()
        together |= _enclosed(ends, quotes, len(codes))
    return together
