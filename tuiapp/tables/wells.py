"""The names of a plate's wells."""

import re
from collections.abc import Sequence

LETTERS = "ABCDEFGHIJKLMNOP"
_WELL = re.compile(r"([A-P])[ :]?0?([1-9]|1\d|2[0-4])", re.IGNORECASE)
_POSITION = re.compile(
    r"(?:wells?|vial|position|pos|location)(?:[ _]?(?:pos|position|no|number|name)\.?)?", re.IGNORECASE
)


def well_name(text: str) -> str:
    """A well as "A7", also if it is written "a07". Empty for any other text."""
    match = _WELL.fullmatch(text.strip())
    return match[1].upper() + match[2] if match else ""


def are_wells(labels: Sequence[str]) -> bool:
    return bool(labels) and all(map(well_name, labels))


def names_positions(heading: str) -> bool:
    """Whether a column of this name says where each sample stood."""
    return _POSITION.fullmatch(heading) is not None
