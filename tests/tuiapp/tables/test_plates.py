import pytest

from engine.errors import InputError
from tuiapp.tables.options import NeedColumns


def reading(row, column):
    return f"{0.5 + row + column / 100:.2f}"


def amount(row, column):
    return str(2**row) if column < 2 else ""


def grid(cell=reading, corner="", width=12, height=8, ending=""):
    lines = [",".join([corner, *map(str, range(1, width + 1))])]
    for row in range(height):
        lines.append(",".join(["ABCDEFGHIJKLMNOP"[row], *(cell(row, at) for at in range(width))]) + ending)
    return "\n".join(lines) + "\n"


def beside(left, right):
    return "".join(f"{a},,{b}\n" for a, b in zip(left.splitlines(), right.splitlines(), strict=True))


def aligned(text):
    return "".join(
        "".join(f"{cell:>7}" for cell in line.split(",")).rstrip() + "\n" for line in text.splitlines()
    )


def interleaved(first, second):
    pairs = zip(first.splitlines()[1:], second.splitlines()[1:], strict=True)
    return first.splitlines()[0] + "\n" + "".join(f"{a}\n{b[1:]}\n" for a, b in pairs)


STACKED = f"conc\n{grid(amount)}\nod\n{grid()}"
PLATES = {
    "stacked": STACKED,
    "readings first": f"Reader,Model 3\n\nod\n{grid()}\nconc\n{grid(amount)}End of run\n",
    "no blank line": STACKED.replace("\n\n", "\n"),
    "corners": grid(amount, "conc") + "\n" + grid(corner="od"),
    "end labels": f"Map\n{grid(amount, ending=',conc')}\nRead 1\n{grid(corner='<>', ending=',od')}",
    "continued rows": "Results\n" + interleaved(grid(ending=",od"), grid(amount, ending=",conc")),
    "side by side": "conc" + "," * 14 + "od\n" + beside(grid(amount), grid()),
    "indented": "".join(f",,{line}\n" for line in STACKED.splitlines()),
    "leading zeros": STACKED.replace(",1,2,3,4,5,6,7,8,9,", ",01,02,03,04,05,06,07,08,09,"),
    "semicolons": STACKED.replace(",", ";").replace(".", ","),
    "aligned": aligned(STACKED),
    "an empty map": STACKED + "\nMap\n" + grid(lambda row, column: "-"),
    "a temperature": STACKED.replace("od\n", "od\nStart time: 10:00\nTemperature: 24.5 °C\n"),
    "results between": STACKED.replace("\nod", "\nCurve,A,B\nLine,0.3,0.04\n\nod"),
    "no letters": f"conc\n{grid(amount)}\nod\n"
    + "".join(line.partition(",")[2] + "\n" for line in grid().splitlines()),
}


@pytest.mark.parametrize("name", PLATES)
def test_grids_become_rows(pick, name):
    data = pick(PLATES[name])
    assert (data.y_name, data.names, len(data.unknowns)) == ("od", ("conc",), 80)
    assert data.X[:4, 0].tolist() == [1, 1, 2, 2]
    assert data.y[:4].tolist() == [0.5, 0.51, 1.5, 1.51]
    assert [column.cell(13) for column in data.table.columns[:3]] == ["B2", "B", "2"]
    assert (data.part(3), data.label(3), data.unknowns[0].sample) == ("B2", "B2", "A3")


def test_384_wells(pick):
    data = pick(f"conc\n{grid(amount, width=24, height=16)}\nod\n{grid(width=24, height=16)}")
    assert (len(data.table.lines), data.table.wells[-1], data.unknowns[-1].y) == (384, "P24", 15.73)


def test_part_of_a_plate(pick):
    data = pick(f"conc\n{grid(amount)}\nod\n{grid(corner='<>', width=4, height=3)}", "od")
    assert (len(data.y), len(data.unknowns), len(data.dropped)) == (6, 6, 16)


def test_a_well_is_a_part_of_its_line(pick):
    data = pick(STACKED)
    assert (data.table.well_lines("b02"), data.table.well_lines("Z9")) == ([15], [])
    assert [data.at(15, part).tolist() for part in ("", "B2", "C2")] == [[2, 3], [3], []]
    assert data.table.find_rows(data.table.fingerprint(13)) == [13]
    assert pick(STACKED, roles={(15, "B2"): "qc"}).qcs[0].part == "B2"


def test_timed_grids_without_letters(read):
    def block(time):
        lines = [line.partition(",")[2] for line in grid().splitlines()[1:]]
        return f"{time},37.0,{lines[0]}\n" + "".join(f",,{line}\n" for line in lines[1:]) + ",,\n"

    table = read(
        "Plate:,P1,Kinetic\n,Temperature(°C)"
        + grid().splitlines()[0]
        + "\n"
        + block("0:00")
        + block("0:30")
        + "~End\n"
    )
    assert [column.name for column in table.columns] == ["well", "row", "column", "0:00", "0:30"]
    assert table.column("0:30").values[[0, 95]].tolist() == [0.5, 7.61]


@pytest.mark.parametrize("rows", [1, 8, 30])
@pytest.mark.parametrize("label", [lambda row: str(2000 + row), lambda row: f"site {row}"])
def test_months_are_no_plate(read, rows, label):
    lines = [",".join([label(row), *(reading(row, at) for at in range(12))]) + "\n" for row in range(rows)]
    assert not read("year" + grid().splitlines()[0] + "\n" + "".join(lines), header_line=None).wells


def test_amounts_and_names_in_one_layout(pick):
    mixed = grid(lambda row, column: amount(row, column) or (f"serum {row}" if column < 4 else ""))
    data = pick(f"conc\n{mixed}\nod\n{grid()}")
    assert (len(data.y), [row.sample for row in data.unknowns[:3]]) == (16, ["serum 0", "serum 0", "A5"])


def test_readings_alone_are_refused(pick):
    with pytest.raises(InputError) as caught:
        pick(grid())
    assert caught.value.kind == "no-layout"
    with pytest.raises(NeedColumns):
        pick(f"450\n{grid()}\n620\n{grid()}")


WELLS = [(f"{'ABCDEFGH'[row]}{column + 1:02}", row, column) for row in range(8) for column in range(12)]
LAYOUTS = {
    "grid": grid(amount),
    "list": "Well;conc\n" + "".join(f"{well};{amount(*at)}\n" for well, *at in WELLS if amount(*at)),
}
READINGS = {
    "grid": "Gain,3\n\n" + grid(),
    "list": "Well,od\n" + "".join(f"{well},{reading(*at)}\n" for well, *at in WELLS),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("readings", READINGS)
def test_a_layout_file(pick, tmp_path, layout, readings):
    (path := tmp_path / "conc.csv").write_text(LAYOUTS[layout])
    data = pick(READINGS[readings], None, "conc", options={"layout": str(path)})
    assert (data.X[:4, 0].tolist(), data.y[:4].tolist()) == ([1, 1, 2, 2], [0.5, 0.51, 1.5, 1.51])
    assert (len(data.unknowns), data.part(2)) == (80, "B1")


@pytest.mark.parametrize(
    ("layout", "readings", "cause"),
    [
        ("x,y\n1,2\n", grid(), "no plate grid"),
        ("well,conc\nA1,1\nA2,2\nA1,3\n", grid(), "A1 more than once"),
        ("well,conc\nP1,1\nP2,2\nP3,3\n", grid(), "none of the wells"),
        (grid(amount), "x,y\n1,2\n", "needs a plate grid"),
        (grid(amount, width=24, height=16), grid(), "384 wells"),
    ],
)
def test_layouts_that_do_not_fit(read, tmp_path, layout, readings, cause):
    (path := tmp_path / "layout.csv").write_text(layout)
    with pytest.raises(InputError, match=cause):
        read(readings, layout=str(path))
