"""The title among the lines above a table."""

import re
from collections.abc import Sequence

from tuiapp.tables.structure.sheet import Row

_END_MARK = re.compile(r"\W*end(?:\b|_).*|[\W_]*|sep=.?", re.IGNORECASE)
_PAGE_MARK = re.compile(
    r"\bpage:? ?\d+(?: ?(?:of|/) ?\d+)?|\(?\bcont(?:inued|'d|\.)\)?|^- ?\d+ ?-$", re.IGNORECASE
)
_CONDITION = re.compile(r"(?:\w+ )?(?:temp\w*|date|time)[:=]", re.IGNORECASE)
# A title is seldom further above its table than the settings that belong to it.
_REACH = 15


def is_end_mark(row: Row) -> bool:
    """Whether the line closes a section, or is only a rule or a page number."""
    return _END_MARK.fullmatch(without_pages(row.text)) is not None


def title_of(lead: Sequence[Row]) -> str:
    """The nearest line that is one cell, or one that stands by itself, such as "Plate, 2"."""
    near = lead[-_REACH:]
    for place in reversed(range(len(near))):
        row = near[place]
        if is_end_mark(row) or (place > 0 and _CONDITION.match(row.text)):
            continue
        stands_alone = place == len(near) - 1 and (row.after_blank or place == 0 or is_end_mark(near[-2]))
        is_result = len(row.filled) == 2 and bool((row.values % 1 > 0).any())
        is_keyed = place == len(near) - 1 and len(row.filled) > 2 and row.label.endswith(":")
        if row.is_lone or is_keyed or (stands_alone and not is_result):
            words = row.text if len(row.filled) <= 3 else " ".join(map(row.cell, row.filled[:2]))
            words = words.strip("#/*=-_: ")
            return words[1:-1] if words.startswith("[") and words.endswith("]") else words
    return ""


def headings(lead: Sequence[Row]) -> set[str]:
    """What the lines say, apart from rules, end marks and page numbers."""
    return {without_pages(row.text) for row in lead if not is_end_mark(row)}


def without_pages(text: str) -> str:
    return _PAGE_MARK.sub("", text).strip()
