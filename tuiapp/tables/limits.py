"""How large a table may be."""

from engine.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
# Workbooks and irregular text are held as one Python string per cell.
MAX_IRREGULAR_CELLS = 30_000_000
MAX_LEVELS = 100
MAX_INDICATOR_CELLS = 500_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the data is larger than the limit of {MAX_BYTES / 2**30:g} GiB")


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"the table has more than the limit of {MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise InputError(f"the table has {columns:,} columns; the limit is {MAX_COLUMNS:,}")


def check_irregular(rows: int, columns: int) -> None:
    check_shape(rows, columns)
    if rows * columns > MAX_IRREGULAR_CELLS:
        raise InputError(
            f"a workbook or an irregular text file may hold {MAX_IRREGULAR_CELLS:,} cells; "
            "save it as CSV with one line per row and the same columns on each"
        )


def check_indicators(rows: int, terms: int) -> None:
    most = min(MAX_COLUMNS, MAX_INDICATOR_CELLS // rows)
    if terms > most:
        message = f"the factors give {terms:,} terms; with {rows:,} rows the limit is {most:,}"
        raise InputError(message, "limit")
