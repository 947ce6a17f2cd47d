import io

import openpyxl
import pytest

from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice, ReadOptions
from tuiapp.tables.reading import read_table


@pytest.fixture
def read():
    def read(content, choice=Choice(), **options):  # noqa: B008
        data = content.encode() if isinstance(content, str) else content
        return read_table("sample", ReadOptions(**options), choice, data=data)

    return read


@pytest.fixture
def pick(read):
    """The dataset of a file, with the columns that are named."""

    def pick(content, y=None, *x, options=None, intercept=True, model="linear", roles=None, **named):
        choice = Choice(y, x, **named)
        table = read(content, choice, **(options or {}))
        return select(table, choice, intercept=intercept, model=model, roles=roles)

    return pick


@pytest.fixture
def workbook():
    def workbook(change=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if change:
            change(book)
        book.save(stream := io.BytesIO())
        return stream.getvalue()

    return workbook
