"""Where a sheet's tables begin and end.

Each run of rows with data gets a head. It then continues the table above it, begins a new one, or is a
block of settings, which is no table.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from tuiapp.tables import limits
from tuiapp.tables.forms import FAULT, NUMBER, QUANTITY, WORD
from tuiapp.tables.headers import Head, read_head
from tuiapp.tables.runs import runs_of
from tuiapp.tables.sheet import Row, Sheet
from tuiapp.tables.titles import headings, without_pages

#: Fewer rows than this give no fit worth the name.
FEW_ROWS = 3
# A list of settings or results is seldom longer, and so many rows show what a table's are like.
_SHORT_LIST = 12
# Lines further above a table than this are not looked at.
_LEAD_ROWS = 100
_RESULT = re.compile(
    r"(?:slope|intercept|const(?:ant)?|r\^?[2²]|r-? ?squared?|regression|residuals?|parameters?|estimate"
    r"|coef\w*|std\.? ?err\w*|standard error|[ei]c50|top|bottom|hill\w*|mean|average|median|sd|std\.? ?dev"
    r"|count|total|sum|%? ?(?:cv|rsd) ?%?|settings?|property|statistic)\W*",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Block:
    sheet: Sheet
    head: Head
    #: The rows between the table above and this one.
    lead: range
    spans: list[range]
    #: It has a title of its own and the header of the table above.
    is_continued: bool = False
    has_page_breaks: bool = False
    #: Rows of text between its rows of data.
    remarks: list[int] = field(default_factory=list)

    @property
    def stop(self) -> int:
        return self.spans[-1].stop

    @property
    def count(self) -> int:
        return sum(map(len, self.spans))

    @property
    def lead_rows(self) -> list[Row]:
        return self.sheet.rows(self.lead[-_LEAD_ROWS:])

    @property
    def subtitles(self) -> list[Row]:
        """Lines of one cell between the header and the data."""
        rows = self.sheet.rows(range(self.head.start, self.head.solid[0].index)[:FEW_ROWS])
        return [row for row in rows if row.filled == [0] and row.label and self.head.width > 1]

    @property
    def holds_results(self) -> bool:
        """Whether it is short, and its first name or most of its labels are those of statistics."""
        labels = [row.label for row in self.head.solid]
        is_named = any(map(_RESULT.fullmatch, self.head.names[:1])) and all(labels)
        # B1 may be a well, but B0 and b1 are coefficients.
        is_labelled = 2 * len(list(filter(_RESULT.fullmatch, labels))) > len(labels) or labels[:2] == [
            "B0",
            "B1",
        ]
        return self.count < _SHORT_LIST and (is_named or is_labelled or labels[0].startswith("b1 ="))

    def add(self, rows: range) -> None:
        if rows.start == self.stop:
            self.spans[-1] = range(self.spans[-1].start, rows.stop)
        else:
            self.spans.append(rows)


def find_blocks(sheet: Sheet, free: range, header: int | None = None) -> tuple[list[Block], list[Block]]:
    """The tables among these rows, and the blocks that look like settings. `header` is the first table's."""
    tables: list[Block] = []
    settings: list[Block] = []
    waiting = list(runs_of(sheet, free if header is None else range(header + 1, free.stop)))[::-1]
    lead, repeated = free.start, None
    while waiting:
        run, last = waiting.pop(), tables[-1] if tables else None
        gap = _text_between(sheet, last.stop, run.start) if last else None
        # A page break or a remark like the last needs no closer look.
        is_repeat = gap is not None and gap == repeated and _alike(sheet, lead - 1, run.start)
        if last and (is_repeat or _is_paused(last, run)):
            last.add(run)
            lead = run.stop
            continue
        head = read_head(sheet, lead, run, header)
        if head.start >= run.stop or not head.solid:
            continue
        if again := _header_again(sheet, head, run):
            waiting.append(range(again, run.stop))
            run = range(run.start, again)
            head.solid = [row for row in head.solid if row.index < again]
        if last and head.names:
            _release_titles(last)
        block = Block(
            sheet, head, range(last.stop if last else free.start, head.top), [range(head.start, run.stop)]
        )
        lead, repeated = run.stop, None
        if last and _join(last, block):
            repeated = gap
        elif header is None and _is_settings(block):
            settings.append(block)
        else:
            tables.append(block)
            limits.check_tables(len(tables))
        header = None
    return tables, settings


def _text_between(sheet: Sheet, start: int, stop: int) -> str | None:
    """A few rows as they are written, apart from page numbers."""
    if not 0 < stop - start < _SHORT_LIST:
        return None
    texts = sheet.texts
    written = texts.data[texts.starts[sheet.firsts[start]] : texts.ends[sheet.firsts[stop] - 1]]
    return without_pages(written.decode(errors="replace"))


def _alike(sheet: Sheet, one: int, other: int) -> bool:
    return all(counts[one] == counts[other] for counts in (sheet.widths, sheet.words, sheet.data))


def _header_again(sheet: Sheet, head: Head, run: range) -> int | None:
    """A header with numbers in it ends no run, so the next that begins like it is looked for."""
    top = sheet.row(head.top)
    if not (head.names and top.pattern & head.usual and top.label) or top.label == head.solid[0].label:
        return None
    for start in range(head.solid[0].index + 1, run.stop - 1, 10 * _LEAD_ROWS):
        rows = np.arange(start, min(start + 10 * _LEAD_ROWS, run.stop - 1))
        rows = rows[sheet.words[rows] == sheet.words[top.index]]
        texts, codes = sheet.texts.distinct(sheet.cells_at(rows, top.filled[0]))
        if top.label in texts:
            return int(rows[np.argmax(codes == texts.index(top.label))])
    return None


def _is_paused(table: Block, run: range) -> bool:
    """Whether only comments and rules come between rows of one kind, and no new series starts."""
    sheet = table.sheet
    if run.start == table.stop or not sheet.is_filler[table.stop : run.start].all():
        return False
    return _alike(sheet, table.stop - 1, run.start) and not _restarts(table, sheet.row(run.start))


def _restarts(table: Block, row: Row) -> bool:
    """Whether a row begins as the table did, and not as its last row does."""
    place = row.filled[0]
    return table.head.solid[0].cell(place) == row.cell(place) != table.sheet.row(table.stop - 1).cell(place)


def _goes_on(table: Block, block: Block) -> bool:
    """Whether the first column of numbers keeps rising, or falling, into the block, and no other leaps."""
    sheet, first = table.sheet, block.head.solid[0].index
    before = np.r_[table.head.solid[0].index, table.spans[-1][-_SHORT_LIST:]]
    rows = np.unique(np.r_[before, [row.index for row in block.head.solid[:FEW_ROWS]]])
    for count, place in enumerate(sorted(table.head.usual)[:FEW_ROWS]):
        values = sheet.parsed.values[sheet.cells_at(rows, place)]
        known = ~np.isnan(values)
        steps, above, below = np.diff(values[known]), values[known & (rows < first)], values[rows == first]
        is_monotonic = np.count_nonzero(steps) >= FEW_ROWS and ((steps >= 0).all() or (steps <= 0).all())
        if count == 0 and not is_monotonic:
            return False
        if count > 0 and len(above) and (np.abs(below - above[-1]) > 3 * np.ptp(above) > 0).any():
            return False
    return True


def _fits(row: Row, table: Head) -> bool:
    """Whether a row could be one of the table's."""
    model = table.solid[0]
    if row.label.endswith(":") and not model.label.endswith(":"):
        return False
    if row.sheet.is_aligned and row.width < table.width:
        return row.width > 2 or not row.label or row.stem in _stems(table)
    if model.label and row.kind(model.filled[0]) >= NUMBER and not row.pattern >= table.usual:
        return False
    for place in table.usual:
        kinds = {row.kind(place), model.kind(place)}
        if WORD in kinds or (min(kinds) >= NUMBER and len(kinds) > 1 and kinds != {NUMBER, QUANTITY}):
            return False
    return len(row.kinds) <= max(table.width, len(table.names)) and bool(row.pattern & table.usual)


def _stems(head: Head) -> set[str]:
    return {row.stem for row in head.solid}


def _release_titles(table: Block) -> None:
    """Take from the table's end lines such as "Plate, 2", which belong to the header below."""
    sheet, span, first = table.sheet, table.spans[-1], table.spans[0]
    rows = [row for row in sheet.rows(span[-_SHORT_LIST:]) if row.index > table.head.solid[0].index]
    stems = {row.stem for row in sheet.rows(first[: min(len(first) // 2 + 1, _SHORT_LIST)])}
    keys = {row.stem for row in table.lead_rows if row.label}
    paragraph = max((row.index for row in rows if row.after_blank), default=-FEW_ROWS)
    for row in reversed(rows):
        # A row of data has gaps where a number is missing; a title just ends.
        is_short = (
            len(row.filled) == len(row.kinds) <= max(table.head.usual) or row.filled[0] in table.head.usual
        )
        is_set_apart = span.stop - FEW_ROWS < paragraph <= row.index and not row.pattern < table.head.usual
        is_title = row.stem in keys or is_set_apart or (is_short and FAULT not in row.kinds)
        is_number = row.filled == [0] and bool(row.pattern) and bool(table.lead)
        if not (is_number or (row.label and row.stem not in stems and is_title)):
            break
        table.spans[-1] = range(span.start, row.index)
    if not table.spans[-1]:
        table.spans.pop()


def _join(table: Block, block: Block) -> bool:
    """Add the block's rows to the table if they continue it. Under a new title they take only its header."""
    sheet, head = table.sheet, block.head
    if head.names and head.names == table.head.names:
        if not headings(block.lead_rows) <= headings(table.lead_rows) or _subtitled(block):
            return False
        table.has_page_breaks = True
        table.add(block.spans[0])
        return True
    rows = sheet.rows(block.spans[0][:_SHORT_LIST])
    if 2 * sum(_fits(row, table.head) for row in rows) <= len(rows) or block.holds_results:
        return False
    between = sheet.rows(range(table.stop, head.start)[-_LEAD_ROWS:])
    if head.names and not _is_remark(table, block):
        return False
    if not head.names and headings(between) and _is_titled(table, block):
        head.names, head.units, head.timestamp = table.head.names, table.head.units, table.head.timestamp
        block.is_continued = bool(head.names)
        return False
    for row in between:
        is_sample = row.width == table.head.width or row.stem in _stems(table.head)
        if is_sample and not (row.is_lone or row.is_filler):
            table.add(range(row.index, row.index + 1))
        else:
            table.remarks.append(row.index)
    table.add(block.spans[0])
    return True


def _subtitled(block: Block) -> bool:
    return bool(headings([row for row in block.subtitles if not row.is_filler]))


def _is_remark(table: Block, block: Block) -> bool:
    """Whether what looks like a header is a remark, or a row with words where its numbers should be."""
    row, head = table.sheet.row(block.head.top), table.head
    is_alone = row.index == table.stop and block.head.start == row.index + 1
    if not is_alone or not block.head.usual <= head.usual or set(block.head.names) & set(head.names) - {""}:
        return False
    if row.pattern & head.usual or (head.solid[0].label and row.label and row.stem in _stems(head)):
        return True
    is_one_word = len({row.cell(place) for place in head.usual}) == 1
    if is_one_word and not _restarts(table, block.head.solid[0]):
        return not row.after_blank or len(head.usual) > 1
    return not row.after_blank and _goes_on(table, block)


def _is_titled(table: Block, block: Block) -> bool:
    """Whether the lines above rows without a header are a new title, and not a remark in the table."""
    if block.head.usual < table.head.usual:
        # Unknowns, under a heading of their own.
        return False
    if table.is_continued or _subtitled(table) or _restarts(table, block.head.solid[0]):
        return True
    is_set_apart = any(row.after_blank and not row.is_filler for row in block.lead_rows)
    is_like_title = not table.head.names and bool(table.lead) and not block.lead_rows[-1].is_filler
    return (is_set_apart or is_like_title) and not _goes_on(table, block)


def _is_settings(block: Block) -> bool:
    """Whether the rows are keys with their values, or stray numbers."""
    head = block.head
    has_header = block.is_continued or (bool(head.names) and not _is_in_a_list(block))
    if len(head.names) == 1 or (not has_header and (block.count < FEW_ROWS or len(head.usual) < 2)):
        return True
    rows = [row for row in block.sheet.rows(block.spans[0][: 4 * _SHORT_LIST]) if not row.is_filler]
    stems = [row.stem for row in rows if row.label]
    if 2 * len(stems) <= len(rows) or len(stems) >= 2 * len(set(stems)):
        return False
    if not has_header or not _has_plain_header(block):
        return len(head.solid) < _SHORT_LIST or len(head.usual) < 2
    if len({row.kind(min(head.usual)) for row in head.solid} - {QUANTITY}) > 1:
        return True
    are_readings = len(rows) > 1 and all(NUMBER in row.kinds and (row.values % 1 > 0).any() for row in rows)
    has_one_value = len(head.usual) < 2 and (len(list(filter(None, head.names))) <= 2 or len(rows) < FEW_ROWS)
    return has_one_value and not are_readings


def _has_plain_header(block: Block) -> bool:
    """Whether every column of data has a name, in a row that is not itself a key with its value."""
    head, top = block.head, block.sheet.row(block.head.top)
    if block.is_continued:
        return True
    is_key = top.label.endswith(":") or any(row.label.endswith(":") for row in head.solid)
    if len(head.solid) >= FEW_ROWS and not is_key:
        return bool(top.pattern != head.usual or len(head.usual) > 1) and any(
            head.names[at] for at in head.usual
        )
    is_full = all(head.names[at] for at in head.usual) and len(top.filled) >= len(head.solid[0].filled)
    return is_full and not is_key and not top.pattern


def _is_in_a_list(block: Block) -> bool:
    """Whether the header is only one more line of a list, such as the unit of each channel."""
    head = block.head
    if not block.lead or block.sheet.after_blank[head.top] or not head.solid[0].label:
        return False
    above, *below = block.sheet.rows(range(head.top - 1, head.solid[0].index))
    repeats = any(len(set(map(row.cell, row.filled))) < len(row.filled) for row in below)
    is_short = len(head.solid) < FEW_ROWS and len(above.filled) == len(below[0].filled)
    return bool(above.label) and not above.is_lone and (repeats or is_short)
