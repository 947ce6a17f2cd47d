import csv

import pytest

from tuiapp.cli import arguments, parsers
from tuiapp.reports.analysis import analyse
from tuiapp.tables.dataset import select
from tuiapp.workspace.loading import load_table
from tuiapp.workspace.row_identity import anchor


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Columns written to a file, and opened with these flags."""
    monkeypatch.chdir(tmp_path)

    def opened(columns, *flags):
        with open("data.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
        workspace, _ = arguments.workspace_of(parsers.parse(["fit", "data.csv", *flags])[1])
        dataset = select(load_table(workspace.source), workspace.choice)
        return anchor(workspace, dataset), dataset

    return opened


@pytest.fixture
def analysed(opened):
    return lambda columns, *flags: analyse(*opened(columns, *flags))
