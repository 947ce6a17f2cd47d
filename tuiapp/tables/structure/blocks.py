"""A stretch of a sheet with its head: a table, or a list of settings."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tuiapp.tables.structure.headers import Head
from tuiapp.tables.structure.sheet import Row, Sheet

#: Fewer rows than this give no fit worth the name.
FEW_ROWS = 3
#: A list of settings or results is seldom longer, and so many rows show what a table's are like.
SHORT_LIST = 12
#: Lines further above a table than this are not looked at.
LEAD_ROWS = 100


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
    def is_short(self) -> bool:
        """Whether it is no longer than a short list. Unlike `count`, this is quick after many page breaks."""
        return sum(map(len, self.spans[:SHORT_LIST])) < SHORT_LIST

    @property
    def lead_rows(self) -> list[Row]:
        return self.sheet.rows(self.lead[-LEAD_ROWS:])

    @property
    def subtitles(self) -> list[Row]:
        """Lines of one cell between the header and the data."""
        rows = self.sheet.rows(range(self.head.start, self.head.solid[0].index)[:FEW_ROWS])
        return [row for row in rows if row.filled == [0] and row.label and self.head.width > 1]

    def add(self, rows: range) -> None:
        if rows.start == self.stop:
            self.spans[-1] = range(self.spans[-1].start, rows.stop)
        else:
            self.spans.append(rows)
