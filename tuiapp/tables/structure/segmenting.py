"""Where a sheet's tables begin and end.

Each run of rows with data gets a head. It then continues the table above it, begins a new one, or is a
block of settings, which is no table.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from tuiapp.tables import limits
from tuiapp.tables.structure.blocks import SHORT_LIST, Block
from tuiapp.tables.structure.headers import Head, read_head
from tuiapp.tables.structure.joining import are_alike, is_paused, join, release_titles
from tuiapp.tables.structure.runs import runs_of
from tuiapp.tables.structure.settings import holds_results, is_settings
from tuiapp.tables.structure.sheet import Sheet
from tuiapp.tables.structure.titles import without_pages

# Rows are searched for a repeated header so many at a time.
_SEARCHED_ROWS = 1000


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
        is_repeat = gap is not None and gap == repeated and are_alike(sheet, lead - 1, run.start)
        if table and not table.is_short and (is_repeat or is_paused(table, run)):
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
            release_titles(table)
        above = range(table.stop if table else free.start, head.top)
        block = Block(sheet, head, above, [range(head.start, run.stop)], partial(_from, reading, run.start))
        lead, repeated = run.stop, None
        if table and join(table, block):
            repeated = gap
            continue
        # The first rows of a table can look like settings until more of them follow.
        if settings and settings[-1] is latest and join(latest, block):
            block = settings.pop()
        latest = block
        if (header is None or tables) and is_settings(block) and not (table and _is_like(table, block)):
            settings.append(block)
        else:
            tables.append(block)
            limits.check_tables(len(tables))
    return tables, settings


def _from(reading: Callable[..., Head], start: int, stop: int) -> Head:
    return reading(run=range(start, stop))


def _text_between(sheet: Sheet, start: int, stop: int) -> str | None:
    """A few rows as they are written, apart from page numbers."""
    if not 0 < stop - start < SHORT_LIST:
        return None
    texts = sheet.texts
    written = texts.data[texts.starts[sheet.firsts[start]] : texts.ends[sheet.firsts[stop] - 1]]
    return without_pages(written.decode(errors="replace"))


def _header_again(sheet: Sheet, head: Head, run: range) -> int | None:
    """A header with numbers in it ends no run, so the next that begins like it is looked for."""
    top = sheet.row(head.top)
    if not (head.names and top.pattern & head.usual and top.label) or top.label == head.solid[0].label:
        return None
    for start in range(head.solid[0].index + 1, run.stop - 1, _SEARCHED_ROWS):
        rows = np.arange(start, min(start + _SEARCHED_ROWS, run.stop - 1))
        rows = rows[sheet.words[rows] == sheet.words[top.index]]
        texts, codes = sheet.texts.distinct(sheet.cells_at(rows, top.filled[0]))
        if top.label in texts:
            return int(rows[np.argmax(codes == texts.index(top.label))])
    return None


def _is_like(table: Block, block: Block) -> bool:
    """Whether a few rows right below a table are built just like its own, and so are no settings."""
    ours, theirs = table.head, block.head
    if len(block.lead) > 1 or len(ours.usual) < 2 or theirs.solid[0].kinds != ours.solid[0].kinds:
        return False
    return not holds_results(block) and (bool(theirs.names) or theirs.solid[0].stem in ours.stems)
