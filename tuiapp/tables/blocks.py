"""Where a sheet's tables begin and end.

The rows with data fall into runs, cut wherever a line without data, or a blank line and another kind of row,
comes between them. Each run gets a head. It then continues the table above it, begins a new one, or is a
block of settings, which is no table.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Bools
from tuiapp.tables import limits
from tuiapp.tables.forms import EMPTY, FAULT, NUMBER, QUANTITY, WORD
from tuiapp.tables.headers import Head, read_head
from tuiapp.tables.sheet import Row, Sheet
from tuiapp.tables.titles import headings, without_pages

# Lines further above a table than this are not looked at.
_LEAD_ROWS = 100
# Fewer rows than this give no fit worth the name; a list of settings is seldom longer than the second.
FEW_ROWS, _MANY_ROWS = 3, 12
_RESULT = re.compile(
    r"(?:slope|intercept|const(?:ant)?|b\d|r\^?[2²]|r-? ?squared?|regression|residuals?|parameters?|estimate"
    r"|coef\w*|std\.? ?err\w*|standard error|[ei]c50|mean|average|median|sd|std\.? ?dev|min|max|count|total"
    r"|sum|%? ?(?:cv|rsd) ?%?)\W*",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Block:
    head: Head
    #: The lines between the table above and this one.
    lead: range
    spans: list[range]
    #: Its header is that of the table above.
    is_continued: bool = False
    #: The rows of a header that is repeated after a page break, and of remarks between the rows.
    breaks: list[int] = field(default_factory=list)
    remarks: list[int] = field(default_factory=list)

    @property
    def stop(self) -> int:
        return self.spans[-1].stop

    @property
    def count(self) -> int:
        return sum(map(len, self.spans))

    def add(self, rows: range) -> None:
        if rows.start == self.stop:
            self.spans[-1] = range(self.spans[-1].start, rows.stop)
        else:
            self.spans.append(rows)


def find_blocks(sheet: Sheet, free: range, header: int | None = None) -> tuple[list[Block], list[Block]]:
    """The tables among these rows, and the blocks that look like settings. `header` is the first table's."""
    tables: list[Block] = []
    settings: list[Block] = []
    lead, repeated = free.start, None
    for run in _runs(sheet, free if header is None else range(header + 1, free.stop)):
        last = tables[-1] if tables else None
        gap = _text_between(sheet, last.stop, run.start) if last else None
        # A page break or a remark like the last needs no closer look.
        is_repeat = gap is not None and gap == repeated and _alike(sheet, lead - 1, run.start)
        if last and (is_repeat or _is_paused(sheet, last, run)):
            last.add(run)
            lead = run.stop
            continue
        head = read_head(sheet, lead, run, header)
        if head.start >= run.stop or not head.solid:
            continue
        if last and head.names:
            _release_titles(sheet, last, head)
        block = Block(head, range(last.stop if last else free.start, head.top), [range(head.start, run.stop)])
        lead, repeated = run.stop, None
        if last and _join(sheet, last, block):
            repeated = gap
        elif header is None and _is_settings(sheet, block):
            settings.append(block)
        else:
            tables.append(block)
            if len(tables) > limits.MAX_TABLES:
                raise limits.exceeded(f"the file has more than the limit of {limits.MAX_TABLES:,} tables")
        header = None
    return tables, settings


def lead_rows(sheet: Sheet, lead: range) -> list[Row]:
    return sheet.rows(lead[-_LEAD_ROWS:])


def holds_results(block: Block) -> bool:
    """Whether a short table's names or labels are those of statistics."""
    labels = [row.label for row in block.head.solid]
    named = sum(_RESULT.fullmatch(name) is not None for name in block.head.names[:1])
    labelled = sum(_RESULT.fullmatch(label) is not None for label in labels)
    if any(re.fullmatch(r"(?i)b\d", label) for label in labels) and "B0" not in labels:
        labelled = 0
    return block.count < _MANY_ROWS and (named > 0 or 2 * labelled > len(labels))


def _runs(sheet: Sheet, free: range) -> Iterator[range]:
    part = slice(free.start, free.stop)
    words, widths, after_blank = sheet.words[part], sheet.widths[part], sheet.after_blank[part]
    rows = np.flatnonzero(_with_data(sheet, part))
    if not len(rows):
        return
    # Under a blank line, a row like the one above it needs no closer look.
    cuts = np.diff(rows) > 1
    spaced = np.flatnonzero(after_blank[rows[1:]])
    below, above = rows[spaced + 1], rows[spaced]
    cuts[spaced] |= (words[below] != words[above]) | (widths[below] != widths[above])
    ends = np.flatnonzero(cuts)
    for first, last in zip(rows[np.r_[0, ends + 1]].tolist(), rows[np.r_[ends, -1]].tolist(), strict=True):
        yield range(free.start + first, free.start + last + 1)


def _with_data(sheet: Sheet, part: slice) -> Bools:
    """The rows that have data, and those right below them that have only NA or the like in its place."""
    data, words, gaps, after_blank = (
        sheet.data[part],
        sheet.words[part],
        sheet.gaps[part],
        sheet.after_blank[part],
    )
    found: Bools = (data > 0) & ~sheet.is_filler[part]
    if found.all():
        return found
    # A number on a line of its own, such as a wavelength, is a title.
    apart = np.r_[True, ~found[:-1]] | after_blank
    titles = np.flatnonzero(found & (data + words + gaps == 1) & apart & np.r_[apart[1:] | ~found[1:], False])
    titles = titles[sheet.kinds_of(sheet.firsts[part][titles]) != EMPTY]
    if len(titles) < found.sum():
        found[titles] = False
    rows = np.arange(len(found))
    above = np.maximum.accumulate(np.where(found, rows, 0))
    failed = (data == 0) & (gaps > 0) & (words <= words[above]) & ~after_blank & ~sheet.is_filler[part]
    found |= failed & found[np.maximum.accumulate(np.where(failed, 0, rows))]
    return found


def _text_between(sheet: Sheet, start: int, stop: int) -> str | None:
    """A few rows as they are written, apart from page numbers."""
    if not 0 < stop - start < _MANY_ROWS:
        return None
    texts = sheet.texts
    written = texts.data[texts.starts[sheet.firsts[start]] : texts.ends[sheet.firsts[stop] - 1]]
    return without_pages(written.decode(errors="replace"))


def _alike(sheet: Sheet, one: int, other: int) -> bool:
    return all(counts[one] == counts[other] for counts in (sheet.widths, sheet.words, sheet.data))


def _is_paused(sheet: Sheet, table: Block, run: range) -> bool:
    """Whether only comments and rules come between rows of one kind, and the first column goes on."""
    only_filler = run.start > table.stop and sheet.is_filler[table.stop : run.start].all()
    return (
        bool(only_filler)
        and _alike(sheet, table.stop - 1, run.start)
        and not _restarts(table, sheet.row(run.start))
    )


def _restarts(table: Block, row: Row) -> bool:
    """Whether a row begins as the table did, and not as its last row does, so that a new series starts."""
    place = row.filled[0]
    return table.head.solid[0].cell(place) == row.cell(place) != row.sheet.row(table.stop - 1).cell(place)


def _goes_on(sheet: Sheet, table: Block, block: Block) -> bool:
    """Whether the first column of numbers rises, or falls, through the table's end and on into the block."""
    before = np.arange(max(table.spans[-1].start, table.stop - _MANY_ROWS), table.stop)
    after = [row.index for row in block.head.solid[:FEW_ROWS]]
    rows = np.unique(np.r_[table.head.solid[0].index, before, after])
    values = sheet.parsed.values[sheet.cells_at(rows, min(table.head.usual, default=0))]
    steps = np.diff(values[~np.isnan(values)])
    return bool(np.count_nonzero(steps) >= FEW_ROWS and ((steps >= 0).all() or (steps <= 0).all()))


def _fits(row: Row, table: Head) -> bool:
    """Whether a row could be one of the table's."""
    model = table.solid[0]
    if row.label.endswith(":") and not model.label.endswith(":"):
        return False
    if row.sheet.is_aligned and row.width < table.width:
        return (
            row.width > 1
            and row.label[-1:] != ":"
            and (not row.label or row.stem in _stems(table) or row.width > 2)
        )
    for place in table.usual:
        kind = row.kind(place)
        if kind == WORD or (
            kind >= NUMBER and kind != model.kind(place) and max(kind, model.kind(place)) > QUANTITY
        ):
            return False
    return len(row.kinds) <= max(table.width, len(table.names)) and bool(row.pattern & table.usual)


def _stems(head: Head) -> set[str]:
    return {row.stem for row in head.solid}


def _release_titles(sheet: Sheet, table: Block, head: Head) -> None:
    """Take from the table's end lines such as "Plate, 2", which belong to the header below."""
    span, stems = table.spans[-1], _stems(table.head) if table.count > _MANY_ROWS * 20 else None
    rows = sheet.rows(span[1:][-_MANY_ROWS:] if len(table.spans) == 1 else span[-_MANY_ROWS:])
    paragraph = max((row.index for row in rows if row.after_blank), default=None)
    if stems is None:
        first = table.spans[0]
        stems = {row.stem for row in sheet.rows(first[: max(min(len(first) // 2, _MANY_ROWS), 1)])}
    for row in reversed(rows):
        is_foreign = bool(row.label) and row.stem not in stems
        is_set_apart = paragraph is not None and row.index >= paragraph and span.stop - paragraph < FEW_ROWS
        is_whole = row.pattern >= table.head.usual or FAULT in row.kinds
        adjoins = table.stop == head.top and not sheet.after_blank[head.top]
        if not (is_foreign and (is_set_apart or (adjoins and not is_whole))):
            break
        table.spans[-1] = range(span.start, row.index)
    if not table.spans[-1]:
        table.spans.pop()


def _join(sheet: Sheet, table: Block, block: Block) -> bool:
    """Add the block's rows to the table if they continue it. Under a new title they take only its header."""
    head, lead = block.head, lead_rows(sheet, block.lead)
    if head.names and head.names == table.head.names:
        if not headings(lead) <= headings(lead_rows(sheet, table.lead)):
            return False
        table.breaks += range(table.stop, head.start)
        table.add(block.spans[0])
        return True
    rows = sheet.rows(block.spans[0][:_MANY_ROWS])
    if 2 * sum(_fits(row, table.head) for row in rows) <= len(rows) or holds_results(block):
        return False
    between = sheet.rows(range(table.stop, head.start)[-_LEAD_ROWS:])
    if head.names and not _is_remark(sheet, table, block):
        return False
    if not head.names and headings(between) and _is_titled(sheet, table, block):
        head.names, head.units, head.timestamp = table.head.names, table.head.units, table.head.timestamp
        block.is_continued = bool(head.names)
        return False
    for row in between:
        if row.is_lone or row.is_filler or not _is_failed(row, table.head):
            table.remarks.append(row.index)
        else:
            table.add(range(row.index, row.index + 1))
    table.add(block.spans[0])
    return True


def _is_failed(row: Row, table: Head) -> bool:
    """Whether a row without data stands for a sample, so that it is listed as left out."""
    return row.width == table.width or row.stem in _stems(table)


def _is_remark(sheet: Sheet, table: Block, block: Block) -> bool:
    """Whether what looks like a header is a remark, or a row with words where its readings should be."""
    row = sheet.row(block.head.top)
    is_alone = row.index == table.stop and block.head.start == row.index + 1
    if not is_alone or set(block.head.names) & set(table.head.names) - {""}:
        return False
    is_labelled_alike = bool(row.label) and table.head.solid[0].label != "" and row.stem in _stems(table.head)
    words = [row.cell(place) for place in table.head.usual if row.kind(place) == WORD]
    is_one_word = len(set(words)) == 1 and not _restarts(table, block.head.solid[0])
    return is_labelled_alike or is_one_word or (not row.after_blank and _goes_on(sheet, table, block))


def _is_titled(sheet: Sheet, table: Block, block: Block) -> bool:
    """Whether the lines above rows without a header are a new title, and not a remark in the table."""
    first = block.head.solid[0]
    if block.head.usual < table.head.usual:
        # Unknowns, under a heading of their own.
        return False
    if _restarts(table, first):
        return True
    if _goes_on(sheet, table, block):
        return False
    has_subtitle = table.is_continued or any(
        row.is_lone for row in sheet.rows(range(table.head.start, table.head.solid[0].index))
    )
    lead = sheet.rows(block.lead[-_LEAD_ROWS:])
    return has_subtitle or any(row.after_blank and not row.is_filler for row in lead)


def _is_settings(sheet: Sheet, block: Block) -> bool:
    """Whether the rows are keys with their values, or stray numbers."""
    head = block.head
    rows = [row for row in sheet.rows(block.spans[0][: 4 * _MANY_ROWS]) if not row.is_filler]
    has_own_header = bool(head.names) and not _is_in_a_list(sheet, block)
    if not has_own_header and not block.is_continued and (block.count < FEW_ROWS or len(head.usual) < 2):
        return True
    labelled = [row for row in rows if row.label]
    if 2 * len(labelled) <= len(rows) or 2 * len({row.stem for row in labelled}) <= len(labelled) > 1:
        return False
    if len(head.usual) < 2 and all(len(row.filled) <= 2 for row in rows):
        return len(rows) > 1 or len(list(filter(None, head.names))) <= 2 or not has_own_header
    return not has_own_header and not block.is_continued and len(head.solid) < _MANY_ROWS


def _is_in_a_list(sheet: Sheet, block: Block) -> bool:
    """Whether the header is only one more line of a list, such as the unit of each channel."""
    head = block.head
    if not block.lead or sheet.after_blank[head.top] or not head.solid[0].label:
        return False
    above, *below = sheet.rows(range(head.top - 1, head.solid[0].index))
    is_listed = bool(above.label) and len(above.filled) == len(below[0].filled)
    repeats = any(len(set(map(row.cell, row.filled))) < len(row.filled) for row in below)
    return is_listed and (len(head.solid) < FEW_ROWS or repeats or len(below) > 1)
