"""Where a sheet's tables begin and end.

Each run of rows with data gets a head. It then continues the table above it, begins a new one, or is a
block of settings, which is no table.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tuiapp.tables import limits
from tuiapp.tables.forms import FAULT, MISSING, NUMBER, QUANTITY, WORD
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
    #: Reads its head again, from its rows up to a later one.
    reread: Callable[[int], Head] | None = None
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
        names = self.head.names if self.count < FEW_ROWS else self.head.names[:1]
        is_named = any(map(_RESULT.fullmatch, names)) and (all(labels) or self.count < FEW_ROWS)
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
    lead, repeated, latest = free.start, None, None
    while waiting:
        run, table = waiting.pop(), tables[-1] if tables else None
        gap = _text_between(sheet, table.stop, run.start) if table else None
        # A page break or a remark like the last needs no closer look.
        is_repeat = gap is not None and gap == repeated and _alike(sheet, lead - 1, run.start)
        if table and table.count >= _SHORT_LIST and (is_repeat or _is_paused(table, run)):
            table.add(run)
            lead = run.stop
            continue
        reading = partial(read_head, sheet, lead, header=None if tables else header)
        head = reading(run=run)
        if head.start >= run.stop or not head.solid:
            continue
        if again := _header_again(sheet, head, run):
            waiting.append(range(again, run.stop))
            run = range(run.start, again)
            head.solid = [row for row in head.solid if row.index < again]
        if table and head.names:
            _release_titles(table)
        above = range(table.stop if table else free.start, head.top)
        block = Block(sheet, head, above, [range(head.start, run.stop)], partial(_from, reading, run.start))
        lead, repeated = run.stop, None
        if table and _join(table, block):
            repeated = gap
            continue
        # The first rows of a table can look like settings until more of them follow.
        if settings and settings[-1] is latest and _join(latest, block):
            block = settings.pop()
        latest = block
        if (header is None or tables) and _is_settings(block) and not (table and _is_like(table, block)):
            settings.append(block)
        else:
            tables.append(block)
            limits.check_tables(len(tables))
    return tables, settings


def _from(reading: Callable[..., Head], start: int, stop: int) -> Head:
    return reading(run=range(start, stop))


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
    if row.sheet.is_aligned and row.width == table.width + 1 and model.label:
        # A label of two words.
        return row.pattern == {place + 1 for place in table.usual}
    if row.kind(model.filled[0]) >= NUMBER and all(each.label for each in table.solid):
        return False
    for place in table.usual:
        kinds = {row.kind(place), model.kind(place)}
        if (WORD in kinds and not _is_sample(row, table)) or (
            min(kinds) >= NUMBER and len(kinds) > 1 and kinds != {NUMBER, QUANTITY}
        ):
            return False
    return len(row.kinds) <= max(table.width, len(table.names)) and bool(row.pattern & table.usual)


def _is_sample(row: Row, table: Head) -> bool:
    """Whether a row with words where numbers should be stands for a sample, whose reading failed."""
    if row.is_lone or row.is_filler:
        return False
    is_labelled_alike = bool(row.label and table.solid[0].label) and row.stem in _stems(table)
    has_a_value = bool(row.pattern & table.usual) or any(
        row.kind(place) in (MISSING, FAULT) for place in table.usual
    )
    begins_alike = row.kind(0) == table.solid[0].kind(0)
    return is_labelled_alike or (
        row.width == table.width and has_a_value and (begins_alike or not row.pattern)
    )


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
    rows = [row for row in sheet.rows(block.spans[0][:_SHORT_LIST]) if row.pattern]
    if 2 * sum(_fits(row, table.head) for row in rows) <= len(rows) or block.holds_results:
        return False
    between = sheet.rows(range(table.stop, head.start)[-_LEAD_ROWS:])
    if head.names and not _is_remark(table, block):
        return False
    texts = [row for row in between if not _is_sample(row, table.head)]
    if not head.names and headings(texts) and _is_titled(table, block):
        if table.head.names and not _is_settings(table):
            head.names, head.units, head.timestamp = table.head.names, table.head.units, table.head.timestamp
            block.is_continued = True
        return False
    is_new = table.count < _SHORT_LIST
    for row in between:
        if row in texts and (row.is_lone or row.is_filler or row.width != table.head.width):
            table.remarks.append(row.index)
        else:
            table.add(range(row.index, row.index + 1))
    table.add(block.spans[0])
    if is_new:
        _reread(table)
    return True


def _reread(table: Block) -> None:
    """A few first rows, with a reading missing, can give a false idea of a table's pattern and header."""
    if table.reread is None or table.is_continued or table.has_page_breaks:
        return
    head = table.reread(table.stop)
    if head.solid and head.start < table.spans[0].stop:
        table.head, table.lead = head, range(table.lead.start, head.top)
        table.spans[0] = range(head.start, table.spans[0].stop)


def _subtitled(block: Block) -> bool:
    return bool(headings([row for row in block.subtitles if not row.is_filler]))


def _is_remark(table: Block, block: Block) -> bool:
    """Whether what looks like a header is a remark, or a row with words where its numbers should be."""
    row, head = table.sheet.row(block.head.top), table.head
    between = table.sheet.rows(range(table.stop, block.head.start)[:_SHORT_LIST])
    others = [other for other in between if other.index != row.index and not other.is_filler]
    if any(other.index < row.index and not other.is_lone for other in others) or block.head.units:
        return False
    if (not block.head.usual <= head.usual | {0} and table.count >= FEW_ROWS) or set(block.head.names) & set(
        head.names
    ) - {""}:
        return False
    if not others and (row.pattern & head.usual or _is_sample(row, head)):
        return block.head.width == head.width
    if row.after_blank or (others and others[0].after_blank) or block.head.width != head.width:
        return False
    # A header has a word over every column of numbers.
    if any(row.kind(place) != WORD for place in block.head.usual):
        return not _restarts(table, block.head.solid[0])
    if others or _is_settings(table):
        return False
    is_one_word = len({row.cell(place) for place in head.usual}) == 1
    if is_one_word and not _restarts(table, block.head.solid[0]):
        return True
    return _goes_on(table, block)


def _is_titled(table: Block, block: Block) -> bool:
    """Whether the lines above rows without a header are a new title, and not a remark in the table."""
    if block.head.usual < table.head.usual:
        # Unknowns, under a heading of their own.
        return False
    if table.is_continued or _subtitled(table) or _restarts(table, block.head.solid[0]):
        return True
    is_set_apart = any(
        row.after_blank and not row.is_filler for row in block.lead_rows if row.index >= table.stop
    )
    is_like_title = (
        not table.head.names
        and bool(table.lead)
        and any(row.is_lone and not row.is_filler for row in block.lead_rows)
    )
    return (is_set_apart or is_like_title) and not _goes_on(table, block)


def _is_like(table: Block, block: Block) -> bool:
    """Whether a few rows right below a table are built just like its own, and so are no settings."""
    ours, theirs = table.head, block.head
    if len(block.lead) > 1 or len(ours.usual) < 2 or theirs.solid[0].kinds != ours.solid[0].kinds:
        return False
    return not block.holds_results and (bool(theirs.names) or theirs.solid[0].stem in _stems(ours))


def _is_settings(block: Block) -> bool:
    """Whether the rows are keys with their values, or stray numbers."""
    head = block.head
    has_header = block.is_continued or (bool(head.names) and not _is_in_a_list(block))
    is_one_column = all(row.filled == [0] for row in head.solid)
    if is_one_column or (not has_header and (block.count < FEW_ROWS or len(head.usual) < 2)):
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
    repeats = any(len(row.filled) > 2 and len(set(map(row.cell, row.filled[1:]))) == 1 for row in below)
    is_short = len(head.solid) < FEW_ROWS and len(above.filled) == len(below[0].filled)
    return bool(above.label) and not above.is_lone and (repeats or is_short)
