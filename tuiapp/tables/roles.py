"""Standards, blanks, quality controls and unknowns, and their labels and dilutions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine import InputError, Ints
from tuiapp.tables.cells.forms import shape_of
from tuiapp.tables.numerals import is_blank, plain
from tuiapp.tables.options import ROLES
from tuiapp.tables.phrases import folded, quoted
from tuiapp.tables.table import Column
from tuiapp.tables.wells import are_wells, names_positions

#: Indices into `ROLES`, and the code of a row that the file gives no role.
STANDARD, BLANK, QC, UNKNOWN = range(len(ROLES))
NO_ROLE = -1

_LEVEL = r"(?:l|m|h|ll|ul|lo|hi|low|mid|med|medium|high|lloq|uloq|pos|neg|positive|negative)"
_SPELLINGS = {
    STANDARD: r"standards?|stds?|stnd|st(?= ?\d)|cal|calib|calibra(?:tor|nt|tion)s?|"
    r"cal(?:ibration)? ?(?:standard|std)|std bracket|kalibrator|[eé]talon",
    BLANK: r"(?:(?:double|solvent|matrix|reagent|method|zero) ?)?(?:blanks?|blk|blnk)|bl|zero|ntc|nsb|"
    r"solvent|blindwert|leerwert|blanc",
    QC: rf"(?:{_LEVEL} ?)?(?:qcs?|quality controls?|controls?|ctrl|ctl|kontrolle)(?: samples?)?"
    rf"(?: ?{_LEVEL})?|check(?: standard| std)?|ccv|icv",
    UNKNOWN: r"unknowns?(?: samples?)?|unkn?|un(?= ?\d)|samples?|smpl?|spl|specimens?|patients?|"
    r"probe|unbekannt|[eé]chantillon",
}
# A number, or a letter set apart, tells samples of one role apart: STD1, SPL 12, Cal A.
_ROLE = {
    code: re.compile(rf"(?:{words})(?P<serial> ?\d[\d ]*[a-z]?| [a-z]\d*)?")
    for code, words in _SPELLINGS.items()
}
#: No calibration run has more rows, and looking through all the labels of a longer table takes time.
LONGEST_RUN = 10_000
_PUNCTUATION = re.compile(r"[-_.:#\s]+")
_NOT_A_NAME = re.compile(r"comments?|notes?|remarks?|flags?|(?:data ?)?file(?: ?name)?|rep(?:licate)?|row")


class Measurement(NamedTuple):
    """A reading that is not fitted. `row` indexes the table."""

    row: int
    line: int
    label: str
    #: On the scale that is fitted. NaN where the reading failed.
    y: float
    weight: float | None
    group: int | None
    part: str
    role: str
    #: The label that replicates share. It is never empty.
    sample: str
    dilution: float
    #: The nominal value, in the x column's own units.
    x: float | None
    #: y in its column's own units.
    reading: float


def role_of(label: str) -> tuple[int, bool] | None:
    """The role that a label means, and whether the label also has a serial number."""
    words = _PUNCTUATION.sub(" ", folded(plain(label))).strip()
    for code, pattern in _ROLE.items():
        if match := pattern.fullmatch(words):
            return code, bool(match["serial"])
    return None


def find_roles(columns: Sequence[Column]) -> Column | None:
    """The text column whose labels all mean roles, standards among them; one without numbers if possible."""
    found = []
    for column in columns:
        # The first cell spares reading every label of a long column.
        if (first := column.cell(0)) and not is_blank(first) and role_of(first) is None:
            continue
        shapes = [shape for shape in set(map(shape_of, column.cells.all_distinct[0])) if not is_blank(shape)]
        if all(map(role_of, shapes)):
            meanings = [meaning for meaning in map(role_of, shapes) if meaning]
            if any(role == STANDARD for role, _ in meanings):
                found.append((any(numbered for _, numbered in meanings), column))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def odd_role(column: Column) -> str | None:
    """A label that means no role, in a short column whose other labels mean several."""
    if len(column.values) > LONGEST_RUN:
        return None
    meanings = {label: role_of(label) for label in column.levels[0]}
    odd = [label for label, meaning in meanings.items() if meaning is None]
    roles = {meaning[0] for meaning in meanings.values() if meaning and not meaning[1]}
    return odd[0] if 0 < len(odd) < len(roles) else None


def role_codes(column: Column, lines: Ints) -> Ints:
    """Each row's role. In a column that the user named, a label that means none is refused."""
    labels, codes = column.labels(), column.levels[1]
    meanings = [role_of(label) for label in labels]
    if None in meanings:
        odd = meanings.index(None)
        message = (
            f"line {lines[(codes == odd).argmax()]}: {quoted(labels[odd])} in {column.name} is not a role; "
            "the roles are standard, blank, QC and unknown"
        )
        raise InputError(message, "roles", column=column.name)
    return np.array([*(meaning[0] for meaning in meanings if meaning), NO_ROLE], dtype=np.intp)[codes]


def is_position(column: Column) -> bool:
    """Whether the column says where each sample stood."""
    labels = column.levels[0]
    all_wells = len(labels) == len(column.values) and are_wells(labels)
    return all_wells or names_positions(column.name)


def naming_columns(columns: Sequence[Column], role: Column | None) -> list[Column]:
    """The text columns that say which sample a row is, rather than where it stood or what it is for."""
    naming = [
        column
        for column in columns
        if not (column is role or is_position(column) or _NOT_A_NAME.fullmatch(folded(column.name)))
    ]
    # SPL1 and SPL2 are two samples, though each label is also a role.
    if role and not naming and any(meaning and meaning[1] for meaning in map(role_of, role.levels[0])):
        return [role]
    return naming
