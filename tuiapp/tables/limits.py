"""How large a table may be."""

from engine import InputError

MAX_BYTES = 4 * 2**30 - 2**20
MAX_LINE_BYTES = 4 * 2**20
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 400_000_000
# The library that reads workbooks holds every cell between the first and the last, empty or not.
MAX_SHEET_CELLS = 30_000_000
MAX_TABLES = 2_000
MAX_LEVELS = 100
MAX_INDICATOR_CELLS = 500_000_000


def exceeded(message: str) -> InputError:
    return InputError(message, "limit")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise exceeded(f"the data is larger than the limit of {MAX_BYTES / 2**30:.3g} GiB")


def check_line(size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise exceeded(f"a line is longer than the limit of {MAX_LINE_BYTES / 2**20:g} MiB")


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise exceeded(f"the file has more than the limit of {MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise exceeded(f"a row has {columns:,} cells; the limit is {MAX_COLUMNS:,}")
    check_cells(rows * columns)


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise exceeded(f"the file has more than the limit of {MAX_CELLS:,} cells")


def check_tables(count: int) -> None:
    if count > MAX_TABLES:
        raise exceeded(f"the file has more than the limit of {MAX_TABLES:,} tables")


def check_indicators(rows: int, terms: int) -> None:
    most = min(MAX_COLUMNS, MAX_INDICATOR_CELLS // rows)
    if terms > most:
        raise exceeded(f"the factors give {terms:,} terms; with {rows:,} rows the limit is {most:,}")
