"""Whether rows below a break continue the table above it."""

import numpy as np

from tuiapp.tables.cells.forms import FAULT, MISSING, NUMBER, QUANTITY, WORD
from tuiapp.tables.structure.blocks import FEW_ROWS, LEAD_ROWS, SHORT_LIST, Block
from tuiapp.tables.structure.headers import Head
from tuiapp.tables.structure.settings import holds_results, is_settings
from tuiapp.tables.structure.sheet import Row, Sheet
from tuiapp.tables.structure.titles import headings

# A value has leapt if it is further from the last than so many times the range of those before.
_LEAP = 3


def join(table: Block, block: Block) -> bool:
    """Add the block's rows to the table if they continue it. Under a new title they take only its header."""
    sheet, head = table.sheet, block.head
    if head.names and head.names == table.head.names:
        if not headings(block.lead_rows) <= headings(table.lead_rows) or _subtitled(block):
            return False
        table.has_page_breaks = True
        table.add(block.spans[0])
        return True
    rows = [row for row in sheet.rows(block.spans[0][:SHORT_LIST]) if row.pattern]
    if 2 * sum(_fits(row, table.head) for row in rows) <= len(rows) or holds_results(block):
        return False
    between = sheet.rows(range(table.stop, head.start)[-LEAD_ROWS:])
    if head.names and not _is_remark(table, block):
        return False
    texts = [row for row in between if not _is_sample(row, table.head)]
    if not head.names and headings(texts) and _is_titled(table, block):
        if table.head.names and not is_settings(table):
            head.names, head.units, head.timestamp = table.head.names, table.head.units, table.head.timestamp
            block.is_continued = True
        return False
    is_new = table.is_short
    for row in between:
        if row in texts and (row.is_lone or row.is_filler or row.width != table.head.width):
            table.remarks.append(row.index)
        else:
            table.add(range(row.index, row.index + 1))
    table.add(block.spans[0])
    if is_new:
        _reread(table)
    return True


def is_paused(table: Block, run: range) -> bool:
    """Whether only comments and rules come between rows of one kind, and no new series starts."""
    sheet = table.sheet
    if run.start == table.stop or not sheet.is_filler[table.stop : run.start].all():
        return False
    return are_alike(sheet, table.stop - 1, run.start) and not _restarts(table, sheet.row(run.start))


def are_alike(sheet: Sheet, one: int, other: int) -> bool:
    return all(counts[one] == counts[other] for counts in (sheet.widths, sheet.words, sheet.data))


def release_titles(table: Block) -> None:
    """Take from the table's end lines such as "Plate, 2", which belong to the header below."""
    sheet, span, first = table.sheet, table.spans[-1], table.spans[0]
    rows = [row for row in sheet.rows(span[-SHORT_LIST:]) if row.index > table.head.solid[0].index]
    stems = {row.stem for row in sheet.rows(first[: min(len(first) // 2 + 1, SHORT_LIST)])}
    keys = {row.stem for row in table.lead_rows if row.label}
    paragraph = max((row.index for row in rows if row.after_blank), default=-FEW_ROWS)
    for row in reversed(rows):
        # A row of data has gaps where a number is missing; a title just ends.
        ends_early = len(row.filled) == len(row.kinds) <= max(table.head.usual)
        is_short = ends_early or row.filled[0] in table.head.usual
        is_set_apart = span.stop - FEW_ROWS < paragraph <= row.index and not row.pattern < table.head.usual
        is_title = row.stem in keys or is_set_apart or (is_short and FAULT not in row.kinds)
        is_number = row.filled == [0] and bool(row.pattern) and bool(table.lead)
        if not (is_number or (row.label and row.stem not in stems and is_title)):
            break
        table.spans[-1] = range(span.start, row.index)
    if not table.spans[-1]:
        table.spans.pop()


def _reread(table: Block) -> None:
    """A few first rows, with a reading missing, can give a false idea of a table's pattern and header."""
    if table.reread is None or table.is_continued or table.has_page_breaks:
        return
    head = table.reread(table.stop)
    if head.solid and head.start < table.spans[0].stop:
        table.head, table.lead = head, range(table.lead.start, head.top)
        table.spans[0] = range(head.start, table.spans[0].stop)


def _fits(row: Row, table: Head) -> bool:
    """Whether a row could be one of the table's."""
    model = table.solid[0]
    if row.label.endswith(":") and not model.label.endswith(":"):
        return False
    if row.sheet.is_aligned and row.width < table.width:
        return row.width > 2 or not row.label or row.stem in table.stems
    if row.sheet.is_aligned and row.width == table.width + 1 and model.label:
        # A label of two words.
        return row.pattern == {place + 1 for place in table.usual}
    if row.kind(model.filled[0]) >= NUMBER and all(each.label for each in table.solid):
        return False
    for place in table.usual:
        kinds = {row.kind(place), model.kind(place)}
        is_other_kind = min(kinds) >= NUMBER and len(kinds) > 1 and kinds != {NUMBER, QUANTITY}
        if is_other_kind or (WORD in kinds and not _is_sample(row, table)):
            return False
    return len(row.kinds) <= max(table.width, len(table.names)) and bool(row.pattern & table.usual)


def _is_sample(row: Row, table: Head) -> bool:
    """Whether a row with words where numbers should be stands for a sample, whose reading failed."""
    if row.is_lone or row.is_filler:
        return False
    if row.label and table.solid[0].label and row.stem in table.stems:
        return True
    if row.width != table.width:
        return False
    if row.pattern:
        return bool(row.pattern & table.usual) and row.kind(0) == table.solid[0].kind(0)
    return any(row.kind(place) in (MISSING, FAULT) for place in table.usual)


def _is_remark(table: Block, block: Block) -> bool:
    """Whether what looks like a header is a remark, or a row with words where its numbers should be."""
    row, head = table.sheet.row(block.head.top), table.head
    between = table.sheet.rows(range(table.stop, block.head.start)[:SHORT_LIST])
    others = [other for other in between if other.index != row.index and not other.is_filler]
    if any(other.index < row.index and not other.is_lone for other in others) or block.head.units:
        return False
    has_more_columns = table.count >= FEW_ROWS and not block.head.usual <= head.usual | {0}
    if has_more_columns or any(name in head.names for name in block.head.names if name):
        return False
    if not others and (row.pattern & head.usual or _is_sample(row, head)):
        return block.head.width == head.width
    if row.after_blank or (others and others[0].after_blank) or block.head.width != head.width:
        return False
    # A header has a word over every column of numbers.
    if any(row.kind(place) != WORD for place in block.head.usual):
        return not _restarts(table, block.head.solid[0])
    if others or is_settings(table):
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
    texts = [row for row in block.lead_rows if row.index >= table.stop and not row.is_filler]
    follows_a_title = bool(table.lead) and not table.head.names
    is_title = any(row.after_blank or (row.is_lone and follows_a_title) for row in texts)
    return is_title and not _goes_on(table, block)


def _subtitled(block: Block) -> bool:
    return bool(headings([row for row in block.subtitles if not row.is_filler]))


def _restarts(table: Block, row: Row) -> bool:
    """Whether a row begins as the table did, and not as its last row does."""
    place = row.filled[0]
    return table.head.solid[0].cell(place) == row.cell(place) != table.sheet.row(table.stop - 1).cell(place)


def _goes_on(table: Block, block: Block) -> bool:
    """Whether the first column of numbers keeps rising, or falling, into the block, and no other leaps."""
    sheet, first = table.sheet, block.head.solid[0].index
    before = np.r_[table.head.solid[0].index, table.spans[-1][-SHORT_LIST:]]
    rows = np.unique(np.r_[before, [row.index for row in block.head.solid[:FEW_ROWS]]])
    for count, place in enumerate(sorted(table.head.usual)[:FEW_ROWS]):
        values = sheet.parsed.values[sheet.cells_at(rows, place)]
        known = ~np.isnan(values)
        steps, above, below = np.diff(values[known]), values[known & (rows < first)], values[rows == first]
        is_monotonic = np.count_nonzero(steps) >= FEW_ROWS and ((steps >= 0).all() or (steps <= 0).all())
        if count == 0 and not is_monotonic:
            return False
        if count > 0 and len(above) and (np.abs(below - above[-1]) > _LEAP * np.ptp(above) > 0).any():
            return False
    return True
