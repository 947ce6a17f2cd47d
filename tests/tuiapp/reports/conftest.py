import csv

import pytest

from tuiapp.cli import arguments, parsers
from tuiapp.reports.analysis import analyse
from tuiapp.workspace.loading import load


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Columns written to a file, and opened with these flags."""
    monkeypatch.chdir(tmp_path)

    def opened(columns, *flags):
        with open("data.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        workspace, _ = arguments.workspace_of(parsers.parse(["fit", "data.csv", *flags])[1])
        return load(workspace)[:2]

    return opened


@pytest.fixture
def analysed(opened):
    return lambda columns, *flags: analyse(*opened(columns, *flags))
