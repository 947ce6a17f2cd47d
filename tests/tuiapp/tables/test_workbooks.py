import datetime as dt
import io
import zipfile

import pytest

from engine.errors import InputError
from tuiapp.tables.options import Ambiguous

LINE = [["x", "y"], [1, 2.5], [2, 4.5], [3, 6.5]]


def test_kinds_of_cells(read, workbook):
    rows = [[], [None, "Run 5"], [None, "day", "x", "y", "t", "span"]]
    for i in (1, 2):
        rows.append(
            [None, dt.date(1970, 1, i + 1), i + 0.234, f"{i},5", dt.time(i, 30), dt.timedelta(i, 900)]
        )
    table = read(workbook(Notes=[["Version", 2]], Data=rows))
    values = [column.values.tolist() for column in table.columns]
    assert values == [[1, 2], [1.234, 2.234], [1.5, 2.5], [1.5, 2.5], [24.25, 48.25]]
    assert table.lines.tolist() == [4, 5]


def test_several_sheets(read, pick, workbook):
    both = workbook(One=LINE, Two=[["a", "b"], [1, 2], [3, 4]])
    with pytest.raises(Ambiguous) as caught:
        read(both)
    assert (caught.value.field, caught.value.choices) == ("sheet", ("One", "Two"))
    assert read(both, sheet="two").listings[0].preview == (("1", "2"), ("3", "4"))
    assert pick(both, "b").y.tolist() == [2, 4]
    with pytest.raises(InputError, match="One, Two"):
        read(both, sheet="Three")


def test_hidden_sheets_are_not_offered(read, workbook):
    book = workbook(
        lambda book: setattr(book["Lookup"], "sheet_state", "hidden"), Data=LINE, Lookup=[[1, 2]] * 5
    )
    assert (len(read(book).lines), len(read(book, sheet="Lookup").lines)) == (3, 5)
    with pytest.raises(InputError, match=r"the sheets are Data$"):
        read(book, sheet="Other")


def test_errors_are_not_blanks(pick, workbook):
    data = pick(workbook(Data=[["x", "y"], [1, 2], ["#DIV/0!", 3], [3, 4]]))
    assert ([row[:2] for row in data.dropped], data.unknowns) == ([(3, 'x is "#DIV/0!"')], ())


def test_a_merged_x_applies_to_its_rows_and_a_merged_y_does_not(pick, workbook):
    def merge(book):
        for cells in ("B2:B3", "B4:B6", "D2:D3", "D4:D6"):
            book["Data"].merge_cells(cells)

    rows = [
        ["x", "y", "mean"],
        [1, 0.1, 0.15],
        [None, 0.2],
        [2, 0.3, 0.4],
        [None, 0.4],
        [None, 0.5],
        [None, 0.9],
    ]
    book = workbook(merge, Data=[[None, *row] for row in rows])
    data = pick(book, "y", "x")
    assert (data.X[:, 0].tolist(), [row.y for row in data.unknowns]) == ([1, 1, 2, 2, 2], [0.9])
    assert pick(book, "mean", "x").y.tolist() == [0.15, 0.4]


@pytest.mark.parametrize("cell", ["Z1000000", "XFD1048576", "XFD900"])
def test_a_stray_far_cell_is_skipped(pick, workbook, cell):
    data = pick(workbook(lambda book: book["Data"].__setitem__(cell, 7), Data=LINE))
    assert (data.y.tolist(), data.notes[0]) == (
        [2.5, 4.5, 6.5],
        f"Skipped 1 cell far from all others: {cell}.",
    )


def test_a_sheet_that_is_sparse_all_over_is_refused(read, workbook):
    def scatter(book):
        for i in range(1, 160):
            book["Data"].cell(900 * i, 90 * i, i)

    with pytest.raises(InputError, match="empty ones included"):
        read(workbook(scatter, Data=LINE))


def ods(rows):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = f'<table:table table:name="Data">{rows}</table:table>'
    body = f"<office:body><office:spreadsheet>{body}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content {names}>{body}</office:document-content>")
    return stream.getvalue()


def test_open_document_with_a_far_cell(pick):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = "".join(f"<table:table-row>{cell(x)}{cell(y)}</table:table-row>" for x, y in LINE[1:])
    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows += f'<table:table-row table:number-rows-repeated="1000000">{gap}</table:table-row>'
    assert pick(ods(f"{rows}<table:table-row>{gap}{cell(7)}</table:table-row>")).y.tolist() == [2.5, 4.5, 6.5]
