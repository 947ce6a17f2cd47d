import pytest

from tuiapp.tables.options import ReadOptions
from tuiapp.tables.reading import read_table


@pytest.fixture
def read():
    def read(content, **options):
        data = content.encode() if isinstance(content, str) else content
        return read_table("sample", ReadOptions(**options), data=data)

    return read
