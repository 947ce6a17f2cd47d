"""What separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from tuiapp.tables.cells.forms import shape_of
from tuiapp.tables.cells.parsing import is_datum

#: Cells set apart by any white space; and by two spaces or more, so that a label may hold single ones.
WORDS, PHRASES = " ", "  "

_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'"?sep=([^"])"?[,;\t ]*', re.IGNORECASE)
_PHRASE_GAP = re.compile(r"\s\s+|\t|(?<=\d) (?=[-+.]?\d)")
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 60, 400


def find_separator(data: bytes) -> str:
    """The separator that leaves the most digits inside whole numbers and dates."""
    if declared := _DECLARED.fullmatch(data[:100].partition(b"\n")[0].decode(errors="replace")):
        return declared[1]
    sample, is_value = _sample(data), cache(is_datum)

    def score(cells: Sequence[str], least: int) -> int:
        values = list(filter(is_value, cells))
        return "".join(values).count("1") if len(cells) > 1 and len(values) >= least else 0

    scores = {
        mark: sum(score(_cells(line, mark), 1) for line in sample if mark in line) for mark in _DELIMITERS
    }
    best = max(scores, key=scores.__getitem__)
    lines = [line.split() for line in sample]
    if scores[best]:
        # Spaces also occur in labels and prose, so against a delimiter only lines of mostly numbers count.
        spaced = sum(score(words, max(2, len(words) // 2)) for words in lines)
    else:
        spaced = sum(score(words, 1) for words in lines)
    has_tabs = best == "\t" and (3 * scores[best] > 2 * spaced or all("\t" in line for line in sample[-3:]))
    if spaced > scores[best] and not has_tabs:
        return _spacing(sample, is_value)
    if scores[best]:
        return best
    commonest = max(_DELIMITERS, key=lambda mark: sum(mark in line for line in sample))
    return commonest if any(commonest in line for line in sample) else _spacing(sample, is_value)


def _sample(data: bytes) -> list[str]:
    """The shapes of lines from all over the file, since settings may fill much of its start."""
    if len(data) < 2**16:
        lines = [line for line in data.split(b"\n") if line.strip()]
        lines = lines[:: len(lines) // _SAMPLED_LINES + 1]
    else:
        offsets = range(0, len(data), len(data) // _SAMPLED_LINES)
        starts = dict.fromkeys(data.rfind(b"\n", 0, offset) + 1 for offset in offsets)
        lines = [data[start : start + _SAMPLED_CHARACTERS].partition(b"\n")[0] for start in starts]
    return [shape_of(line[:_SAMPLED_CHARACTERS].decode(errors="replace")) for line in lines]


def _cells(line: str, mark: str) -> list[str]:
    return next(csv.reader([line], delimiter=mark, skipinitialspace=True))


def _spacing(sample: Sequence[str], is_value: Callable[[str], bool]) -> str:
    """Phrases, unless single words give far more of the lines one and the same number of cells."""
    values = {line.strip(): sum(map(is_value, line.split())) for line in sample}
    least = min(max(values.values(), default=1), 2) or 1
    lines = [line.strip() for line in sample if values[line.strip()] >= least]
    by_phrase = Counter(len(_PHRASE_GAP.split(line)) for line in lines)
    by_word = Counter(len(line.split()) for line in lines)
    # A count of one is no table, however regular.
    del by_phrase[1]
    regular = 5 * max(by_phrase.values(), default=0) >= 3 * max(by_word.values(), default=1)
    is_padded = 2 * sum("  " in line or "\t" in line for line in lines) >= len(lines)
    return PHRASES if regular and is_padded else WORDS
