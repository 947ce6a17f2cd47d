"""Telling settings and results from data."""

import re

from tuiapp.tables.cells.forms import NUMBER, QUANTITY
from tuiapp.tables.structure.blocks import FEW_ROWS, SHORT_LIST, Block

_RESULT = re.compile(
    r"(?:slope|intercept|const(?:ant)?|r\^?[2²]|r-? ?squared?|regression|residuals?|parameters?|estimate"
    r"|coef\w*|std\.? ?err\w*|standard error|[ei]c50|top|bottom|hill\w*|mean|average|median|sd|std\.? ?dev"
    r"|count|total|sum|%? ?(?:cv|rsd) ?%?|settings?|property|statistic|\w+ ?=)\W*",
    re.IGNORECASE,
)


def holds_results(block: Block) -> bool:
    """Whether a block is short, and its names or most of its labels are those of statistics."""
    head, labels = block.head, [row.label for row in block.head.solid]
    if not block.is_short:
        return False
    if block.count < FEW_ROWS and any(map(_RESULT.fullmatch, head.names)):
        return True
    if all(labels) and any(map(_RESULT.fullmatch, head.names[:1])):
        return True
    # Wells count from B1, and coefficients from B0.
    are_coefficients = labels == [f"B{count}" for count in range(len(labels))]
    return are_coefficients or 2 * len(list(filter(_RESULT.fullmatch, labels))) > len(labels)


def is_settings(block: Block) -> bool:
    """Whether the rows are keys with their values, or stray numbers."""
    head = block.head
    has_header = block.is_continued or (bool(head.names) and not _is_in_a_list(block))
    is_one_column = all(row.filled == [0] for row in head.solid)
    if is_one_column or (not has_header and (block.count < FEW_ROWS or len(head.usual) < 2)):
        return True
    rows = [row for row in block.sheet.rows(block.spans[0][: 4 * SHORT_LIST]) if not row.is_filler]
    stems = [row.stem for row in rows if row.label]
    if 2 * len(stems) <= len(rows) or len(stems) >= 2 * len(set(stems)):
        return False
    if not has_header or not _has_plain_header(block):
        return len(head.solid) < SHORT_LIST or len(head.usual) < 2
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
        is_pair = len(head.usual) == 1 and top.pattern == head.usual
        return not is_pair and any(head.names[at] for at in head.usual)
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
