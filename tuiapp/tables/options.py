"""What a user can say about reading a file, and the refusals that ask them to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from engine import InputError

DECIMALS = ("point", "comma")
DATE_ORDERS = DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "dmy", "mdy", "ymd"
ROLES = ("standard", "blank", "qc", "unknown")
#: As `Choice.role` and `Choice.dilution`: no column has that part, whatever it holds or is called.
NO_ROLES = NO_DILUTION = "none"


@dataclass(frozen=True)
class ReadOptions:
    """Answers to the questions that a file can leave open. Each field is a command-line flag."""

    sheet: str | None = field(default=None, metadata={"help": "the workbook sheet to read"})
    decimal: str | None = field(
        default=None,
        metadata={"help": "the decimal mark, for numbers such as 1,234", "choices": DECIMALS},
    )
    date_order: str | None = field(
        default=None,
        metadata={"help": "day, month or year first, for dates such as 01/02/24", "choices": DATE_ORDERS},
    )
    table: str | None = field(
        default=None, metadata={"help": "the table to read: its number from 1, or part of its title"}
    )
    header_line: int | None = field(
        default=None,
        metadata={"help": "the line that names the columns; 0 for none", "type": int, "metavar": "LINE"},
    )
    encoding: str | None = field(
        default=None, metadata={"help": "the text encoding, such as shift_jis or cp1251", "metavar": "NAME"}
    )
    layout: str | None = field(
        default=None,
        metadata={"help": "a file that says what is in each well of the plate", "metavar": "FILE"},
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata.get("choices")
            if value is not None and choices and value not in choices:
                message = f"{option.name.replace('_', ' ')} must be {' or '.join(choices)}, not {value!r}"
                raise InputError(message, "option", option=option.name, value=value)
        if self.header_line is not None and self.header_line < 0:
            message = f"the header line must be 0 or more, not {self.header_line}"
            raise InputError(message, "option", option="header_line", value=self.header_line)


@dataclass(frozen=True)
class Choice:
    """The columns to use. y and x are columns or expressions; `weights` is a column, "1/x" or "1/x2"."""

    y: str | None = None
    x: tuple[str, ...] = ()
    weights: str | None = None
    by: str | None = None
    #: Replicates of y, in columns beside it.
    more_y: tuple[str, ...] = ()
    #: The column of roles, or `NO_ROLES`. With None it is looked for.
    role: str | None = None
    #: The column of labels that replicates share. With None it is the text columns.
    sample: str | None = None
    #: The column of dilution factors, or `NO_DILUTION`. With None it is looked for.
    dilution: str | None = None


class Listing(NamedTuple):
    """One of a file's tables, as it is offered to the user."""

    #: From 1, as `ReadOptions.table` takes it.
    number: int
    title: str
    header: tuple[str, ...]
    first_line: int
    last_line: int
    rows: int
    #: The cells of the first few rows.
    preview: tuple[tuple[str, ...], ...]


class Ambiguous(InputError):
    """The file can be read in several ways. Setting the option `field` to one of `choices` settles it."""

    def __init__(
        self, message: str, field: str, choices: tuple[str, ...], kind: str = "ambiguous", **data: Any
    ) -> None:
        super().__init__(message, kind, field=field, choices=choices, **data)
        self.field = field
        self.choices = choices


class NeedColumns(InputError):
    """Several columns could serve as the `axis`, "y" or "x", and the user has to choose."""

    def __init__(self, message: str, axis: str, columns: Sequence[str], likely_x: str | None = None) -> None:
        super().__init__(message, "need-columns", axis=axis, columns=tuple(columns), likely_x=likely_x)


class BadWeights(InputError):
    """These points of the dataset, on these lines, have weights that cannot be used."""

    def __init__(self, message: str, rows: list[int], lines: list[int], rule: str | None) -> None:
        super().__init__(message, "bad-weights", rows=rows, lines=lines, rule=rule)
        self.rows = rows


def flag(option: str) -> str:
    """The command-line flag of a `ReadOptions` field."""
    return "--" + option.replace("_", "-")
