"""What a user can say about reading a file, and the refusals that ask them to."""

from dataclasses import dataclass, field, fields

from engine.errors import InputError

DECIMALS = ("point", "comma")
DATE_ORDERS = ("dmy", "mdy")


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
        metadata={"help": "day or month first, for dates such as 01/02/2024", "choices": DATE_ORDERS},
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata.get("choices")
            if value is not None and choices and value not in choices:
                raise InputError(f"{flag(option.name)} must be {' or '.join(choices)}, not {value!r}")


@dataclass(frozen=True)
class Choice:
    """The columns to use. `weights` is a column, "1/x" or "1/x2"."""

    y: str | None = None
    x: tuple[str, ...] = ()
    weights: str | None = None
    by: str | None = None


class Ambiguous(InputError):
    """The file can be read in several ways. Setting the option `field` to one of `choices` settles it."""

    def __init__(self, message: str, field: str, choices: tuple[str, ...]) -> None:
        super().__init__(message)
        self.field = field
        self.choices = choices


class NeedColumns(InputError):
    """Several columns could serve, and the user has to choose."""


class BadWeights(InputError):
    """These rows of the dataset have weights that cannot be used."""

    def __init__(self, message: str, rows: list[int]) -> None:
        super().__init__(message)
        self.rows = rows


def flag(option: str) -> str:
    """The command-line flag of a `ReadOptions` field."""
    return "--" + option.replace("_", "-")
