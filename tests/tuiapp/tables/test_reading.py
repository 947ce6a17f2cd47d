import gzip
import hashlib
import io
import subprocess
import sys

import numpy as np
import pytest

from engine.errors import InputError
from tuiapp.tables import limits
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Ambiguous, Choice
from tuiapp.tables.reading import read_table

ROWS = "0.5,1.25\n1,-2.5\n2.5,1234.5\n4,4.125\n"
CLEAN = "conc,od\n" + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
X, Y = [0.5, 1, 2.5, 4], [1.25, -2.5, 1234.5, 4.125]

QUIET = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("\n", "\r", 2),
    "no last end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "conc       od\n 0.5     1.25\n   1     -2.5\n 2.5   1234.5\n   4    4.125\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "bare separators": CLEAN + ",\n,\n\n",
    "commented header": "# " + CLEAN.replace(",", " "),
    "minus sign": CLEAN.replace("-", "−"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
}
NOTED = {
    "decimal commas": GERMAN,
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "title": "Run 5, plate 2\n\n" + CLEAN,
    "metadata": "Operator,Ann\nDate,2024-01-05\nWavelength,450\n" + CLEAN,
    "numeric metadata": "96,2\n" + CLEAN,
    "comments": '# a "run, 1\n' + CLEAN.replace("\n1,", "\n# lid off, 3\n1,"),
    "units": "conc,od\nmg/L,AU\n" + ROWS,
    "no units": "conc,od\n-,-\n" + ROWS,
    "some units": "conc,od\n[µM],\n" + ROWS,
    "groups": "Standards,Readings\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "fence": f"```csv\n{CLEAN}```\n",
    "markdown": "|conc|od|\n|---|---|\n|" + ROWS.replace(",", "|").replace("\n", "|\n|")[:-1],
    "blank row": CLEAN.replace("\n1,", "\n \n1,"),
    "total": CLEAN + "Total,1237.375\nEnd of export\n",
    "brackets": CLEAN.replace("-2.5", "(2.5)"),
    "percent": "conc,od\n" + ROWS.replace("\n", "%\n"),
    "cp1252 comment": ("# 20 °C\n" + CLEAN).encode("cp1252"),
    "cp1252": ("Température 20 °C\n" + CLEAN).encode("cp1252"),
    "pandas index": ",conc,od\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS.split())),
    "R row names": '"conc" "od"\n'
    + "".join(f'"{i}" {row.replace(",", " ")}\n' for i, row in enumerate(ROWS.split(), 1)),
}


@pytest.mark.parametrize("name", [*QUIET, *NOTED])
def test_variants_of_two_columns(read, name):
    data = select(read((QUIET | NOTED)[name]), Choice())
    assert (data.names, data.y_name, [row[:2] for row in data.dropped]) == (("conc",), "od", [])
    assert (data.X[:, 0].tolist(), data.y.tolist()) == (X, Y)
    assert bool(data.notes) == (name in NOTED)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "   "])
@pytest.mark.parametrize("above", ["", "Plate reader export 2\n\n"])
def test_variants_of_many_columns(read, separator, above):
    rows = [["Well name", "Day", *(f"band {j}" for j in range(60))]]
    rows += [[f"well {i}", f"2024-01-0{i + 1}", *(f"{i + j / 4}" for j in range(60))] for i in range(5)]
    data = select(read(above + "".join(separator.join(row) + "\n" for row in rows)), Choice(y=" BAND 59"))
    assert data.X.tolist() == [[i + j / 4 for j in range(59)] for i in range(5)]
    assert (data.label(2), data.lines[0]) == ("well 2", 2 + above.count("\n"))


def test_names(read):
    def names(text):
        return [column.name for column in read(text).columns]

    assert names(ROWS) == ["col1", "col2"]
    assert names("a,a,a_2,\x1b[31mb\x07\n1,2,3,4\n") == ["a", "a_3", "a_2", "b"]
    assert names(",A,,B,\nt,od,sd,od,sd\n1,2,3,4,5\n") == ["t", "A od", "A sd", "B od", "B sd"]
    assert names("conc,450\n" + ROWS) == ["conc", "450"]
    assert names("Conc (mg/L) Abs\n1 2\n3 4\n") == ["Conc (mg/L)", "Abs"]
    assert names("Saë Gölé,çôî\n1,2\n") == ["Saë Gölé", "çôî"]
    assert names("浓度,吸光度\n1,2\n".encode("gb2312")) == ["浓度", "吸光度"]
    assert names("Na,K\n1,2\n") == ["Na", "K"]
    with pytest.raises(InputError, match="conc, od"):
        read(CLEAN).column("mass")


@pytest.mark.parametrize("header", ["", "x,y\n"])
@pytest.mark.parametrize("first", ["1,OVRFLW", "NA,NA", "1,", "#DIV/0!,2"])
def test_a_bad_first_row_is_not_a_header(read, header, first):
    data = select(read(f"{header}{first}\n{ROWS}"), Choice())
    assert (data.y.tolist(), len(data.dropped), data.y_name) == (Y, 1, "y" if header else "col2")


def test_aligned_columns_with_gaps(read):
    table = read(
        "name     x      y\nA one    1    2.5\nB             3.5\nC        3\n"
        "D two    4    5.5\nE        5    6.5\n"
    )
    assert table.listings[0].preview[:3] == (("A one", "1", "2.5"), ("B", "", "3.5"), ("C", "3", ""))


@pytest.mark.parametrize("header", ["", "when y\n"])
def test_timestamps_between_spaces(read, header):
    data = select(read(header + "1970-01-02 06:00 1.5\n1970-01-03 12:00 2.5\n"), Choice())
    assert data.X[:, 0].tolist() == [1.25, 2.5]


def test_doubtful_columns_are_pointed_out(read):
    assert "read as text, in z" in read("x,y,z\n1,2,high\n2,3,4\n3,4,low\n").notes[0]
    assert read("x,y\n1,OVRFLW\n2,3\n3,OVRFLW\n").columns[1].kind == "number"


def test_an_unlabelled_total_is_left_out_and_listed(read):
    data = select(read(CLEAN + "8,1237.375\n"), Choice())
    assert (data.y.tolist(), [(row.line, "sum of the rows" in row.reason) for row in data.dropped]) == (
        Y,
        [(6, True)],
    )
    assert select(read(CLEAN + ",1237.375\n"), Choice()).unknowns == ()
    assert len(select(read(CLEAN + "8,1237.3\n"), Choice()).y) == 5
    assert len(select(read("id,x,y\na,1,2\nb,2,4\nc,3,6\nd,6,12\n"), Choice()).y) == 4


def test_rows_that_cannot_be_trusted(read):
    data = select(read("x,y,note\n1,2,a\n2,1,234.5,b\n3,4\n4,5,c\n5,6"), Choice())
    assert data.lines.tolist() == [2, 4, 5]
    assert [row[:2] for row in data.dropped] == [
        (3, "the row has 4 cells, not 3"),
        (6, "the line is cut short"),
    ]
    assert select(read('"x","y"\n"1","2"\n"2","3.1'), Choice()).dropped[0][:2] == (3, "the line is cut short")


def test_quoted_line_breaks_keep_line_numbers(read):
    table = read('id,x,y\n"a\nb",1,2\nc,2,3\n')
    assert (table.lines.tolist(), table.columns[0].cell(0)) == ([2, 4], "a b")


def test_labels_that_resemble_totals_or_comments_are_data(read):
    table = read("id,x,y\n#1,1,2\ntotal,2,3\nfree,3,4\ntotal,4,5\nMax,5,6\n")
    assert (len(table.lines), table.notes) == (5, ())


def test_other_units_are_not_mixed_in(read):
    data = select(read("x,y\n0,1\n1 mg,2\n2 mg,3\n3 g,4\n4 mg,5\n"), Choice())
    assert (data.X[:, 0].tolist(), data.x_column.unit) == ([0, 1, 2, 4], "mg")
    assert [row[:2] for row in data.dropped] == [(5, 'x is "3 g"')]


@pytest.mark.parametrize(
    ("text", "field", "answers"),
    [
        ("x;y\n1,234;1\n5;2\n", "decimal", {"point": 1234, "comma": 1.234}),
        ("x;y\n1.234;1\n5;2\n", "decimal", {"point": 1.234, "comma": 1234}),
        ("x\ty\n1.234\t1\n896\t2\n", "decimal", {"point": 1.234, "comma": 1234}),
        ('x,y\n"1,234",1\n5,2\n', "decimal", {"point": 1234, "comma": 1.234}),
        ("x,y\n01/02/1970,1\n03/04/1970,2\n", "date_order", {"dmy": 31, "mdy": 1}),
    ],
)
def test_ambiguity_is_asked_about(read, text, field, answers):
    with pytest.raises(Ambiguous, match=r"line 2: .* could have") as caught:
        select(read(text), Choice())
    assert (caught.value.field, caught.value.choices) == (field, tuple(answers))
    for answer, value in answers.items():
        assert select(read(text, **{field: answer}), Choice()).X[0, 0] == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x,y\n1.234,1\n", 1.234),
        ("x\ty\n1.234\t1\n", 1.234),
        ("x;y\n1,234;0,5\n", 1.234),
        ('x,y\n"1,234",0.5\n', 1234),
        ('x,y\n"1,234",1.234\n', 1234),
        ("x,y\n01/02/1970,1\n13/02/1970,2\n", 31),
        ("x,y\n01/02/1970,1\n02/13/1970,2\n", 1),
        ("x,y,unused\n7,1,01/02/1970\n", 7),
    ],
)
def test_evidence_settles_it(read, text, value):
    assert select(read(text), Choice()).X[0, 0] == value


@pytest.mark.parametrize("above", [0, 30])
@pytest.mark.parametrize(
    ("name", "legacy"),
    [
        ("Größe", "cp1252"),
        ("T (°C)", "cp1252"),
        ("élève créé", "cp1252"),
        ("Reação", "cp1252"),
        ("吸光度", "gb2312"),
    ],
)
def test_encodings(read, name, legacy, above):
    text = "Operator,Ann Smith\n" * above + f"\n{name},od\n" + ROWS * 20
    for encoding in ("utf-8", "utf-16", legacy):
        table = read(text.encode(encoding))
        assert table.columns[0].name == name
        assert any(note.kind == "encoding" for note in table.notes) == (encoding == legacy)


def test_naming_the_encoding(read):
    data = ("Масса,od\n" + ROWS).encode("cp1251")
    assert read(data, encoding="cp1251").column("масса").values.tolist() == X
    assert read(CLEAN.encode("utf-16-le"), encoding="utf-16-le").columns[1].values.tolist() == Y
    with pytest.raises(InputError) as caught:
        read(data).column("Масса")
    assert caught.value.data["encoding"]
    for content, encoding in (
        (data, "utf-8"),
        (data, "klingon"),
        (data, "hex"),
        (CLEAN.encode("utf-16-le"), None),
    ):
        with pytest.raises(InputError) as caught:
            read(content, encoding=encoding)
        assert caught.value.kind == "encoding"


def test_a_quoted_na_among_labels_is_a_label(read):
    table = read('region,x\n"EU",1\n"NA","NA"\nNA,3\n"",4\n')
    assert (table.columns[0].levels[0], table.columns[0].levels[1].tolist()) == (("EU", "NA"), [0, 1, -1, -1])
    assert table.columns[1].blank.tolist() == [False, True, False, False]


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def test_arrays(read):
    assert select(read(npy(np.array([X, Y]).T)), Choice()).y.tolist() == Y
    records = np.array(
        [("a", 1, 2.5), ("b", 2, np.inf), ("c", 3, 1)], dtype=[("id", "U1"), ("x", "i4"), ("y", "f4")]
    )
    assert [row[:2] for row in select(read(npy(records)), Choice()).dropped] == [(2, 'y is "inf"')]
    for array in (np.array([{}, {}]), np.zeros((2, 2, 2)), np.zeros((2, 2), complex)):
        with pytest.raises(InputError):
            read(npy(array))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no data rows"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "names 2 columns"),
        ('x,y,z\n1,2,"a\n2,3,b\n', "line 2 has a quote"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip"),
        (b"PK\x03\x04junk", "workbook"),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_BYTES", 500), ("MAX_ROWS", 3), ("MAX_COLUMNS", 1), ("MAX_CELLS", 9)]
)
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=r"limit|may hold"):
        read(gzip.compress((CLEAN + ROWS * 50).encode()))


def test_paths_and_stdin(tmp_path, monkeypatch):
    (path := tmp_path / "run.csv").write_text(CLEAN)
    table = read_table(str(path), progress=(seen := []).append)
    assert (table.name, table.sha256) == ("run.csv", hashlib.sha256(path.read_bytes()).hexdigest())
    assert (seen[0], seen[-1]) == (0, 1)
    for wrong, cause in ((tmp_path, "directory"), (tmp_path / "none", "no such file")):
        with pytest.raises(InputError, match=cause):
            read_table(str(wrong))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert read_table("-").name == "stdin"


def test_imports_stay_light():
    script = (
        "import sys, tuiapp.tables.options; assert 'numpy' not in sys.modules;"
        "from tuiapp.tables.reading import read_table; read_table('-', data=b'1,2');"
        "assert not {'charset_normalizer', 'python_calamine', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("od;conc\n3,03;900\n5,08;1.125\n", 'in od, conc: "1.125" in conc is 1125.'),
        ("conc;od\n1,125;3.03\n2,250;5.08\n", 'in conc: "1,125" in conc is 1125.'),
        ("conc;od\n1,125;3,03\n2,250;5,08\n", "thousands, in conc, od."),
    ],
)
def test_a_note_shows_what_a_mark_taken_for_thousands_did(read, text, ending):
    assert read(text).notes[-1].endswith(ending)
