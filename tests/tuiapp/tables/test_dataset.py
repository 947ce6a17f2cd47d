import json
from pathlib import Path

import numpy as np
import pytest

from engine.errors import InputError
from tuiapp.tables.dataset import select
from tuiapp.tables.options import BadWeights, Choice, NeedColumns

PLATE = """\
well,kind,plate,conc,od,w
A1,std,p2,0,0.1,1
A2,std,p2,1,OVRFLW,1
A3,Blank,p1,2,0.5,-1
A4,river,p1,,0.7,2
A5,std,p3,NA,,1
A6,ctrl,p1,4,0.9,1
"""
CURVE = Choice(y="od", x=("conc",))


def test_rows_left_out_and_unknowns(read):
    data = select(read(PLATE), Choice(weights="W", by="Plate"))
    assert data.choice == Choice("od", ("conc",), "w", "plate")
    assert (data.rows.tolist(), data.lines.tolist()) == ([0, 2, 5], [2, 4, 7])
    assert [row[:2] for row in data.dropped[:2]] == [(3, 'od is "OVRFLW"'), (5, "conc is blank")]
    assert [row[:6] for row in data.unknowns] == [(3, 5, "A4 river p1", 0.7, 2.0, 1)]
    assert (data.groups.tolist(), data.group_names) == ([0, 1, 1], ("p2", "p1", "p3"))
    assert not any(array.flags.writeable for array in (data.X, data.y, data.weights, data.rows))


def test_default_columns(read):
    table = read(PLATE)
    with pytest.raises(NeedColumns, match="conc, od, w"):
        select(table, Choice())
    assert select(table, Choice(y="od")).names == ("conc", "w")
    assert select(table, Choice(x=("w", "conc"))).y_name == "od"
    dated = select(read("mass,day\n1,2024-01-01\n2,2024-01-03\n"), Choice())
    assert (dated.y_name, dated.x_column.show(dated.X[1, 0])) == ("mass", "2024-01-03")


def test_indicators_and_test_files(read):
    data = select(read(PLATE), Choice(y="od", x=("kind", "conc")))
    assert data.names == ("kind=ctrl", "kind=std", "conc")
    assert (data.X.tolist(), data.x_column) == ([[0, 1, 0], [0, 0, 2], [1, 0, 4]], None)
    test = select(read("OD,conc,Kind\n1,5,std\n2,6,new\n"), Choice(weights="w"), like=data)
    assert (test.X.tolist(), [row[:2] for row in test.dropped]) == ([[0, 1, 5]], [(3, 'Kind is "new"')])
    with pytest.raises(InputError, match="dates"):
        select(read("od,conc,kind\n1,2024-01-01,std\n"), Choice(), like=data)


def test_two_labels_become_0_and_1(read):
    data = select(read("x,ok\n1,yes\n2,no\n3,Yes\n4,\n"), Choice(y="ok"))
    assert data.y.tolist() == [1, 0, 1]
    assert '"yes" as 1' in data.notes[-1]
    assert select(read("x,ok\n1,yes\n"), Choice(), like=data).y.tolist() == [1]


def test_weights_are_checked_only_for_the_rows_in_use(read):
    data = select(read(PLATE), Choice("od", ("conc",), "1/x2"), roles={(2, ""): "standard"})
    assert data.weights.tolist() == [np.inf, 1 / 4, 1 / 16]
    with pytest.raises(BadWeights, match="line 2: conc is 0"):
        data.check_weights(None)
    data.check_weights(np.array([1, 2]))
    with pytest.raises(InputError, match=r"line 4: .*negative"):
        select(read(PLATE), Choice(weights="w")).check_weights(np.array([1, 2]))


@pytest.mark.parametrize(
    ("text", "choice", "cause"),
    [
        ("x,y\n1,\n2,NA\n", Choice(y="y"), "y has no values"),
        ("x,y\n1,\n,2\n", Choice(), "no row"),
        ("x,y\n1,a\n2,b\n", Choice(), "no numeric column left"),
        (PLATE, Choice(y="kind"), "two labels"),
        (PLATE, Choice("od", ("od",)), "both"),
        (PLATE, Choice("od", weights="1/x"), "exactly one"),
        (PLATE, Choice("od", weights="kind"), "must hold numbers"),
        ("x,y\n" + "".join(f"s{i},{i}\n" for i in range(200)), Choice(x=("x",)), "200 levels"),
    ],
)
def test_refusals(read, text, choice, cause):
    with pytest.raises(InputError, match=cause):
        select(read(text), choice)


def test_fingerprints_follow_the_row(read):
    mark = read(PLATE).fingerprint(5)
    resaved = "od;conc;well;kind;plate;w\n0,90;4,0;A6;ctrl;p1;1\n0,9;4;B6;ctrl;p1;1\n3;5;B7;std;p1;1\n"
    assert read(resaved).find_rows(mark) == [0]
    changed = read(PLATE.replace("0.9", "0.90000001"))
    assert changed.find_rows(mark) == changed.find_rows("junk") == changed.find_rows("f" * 20) == []


def test_a_row_that_gains_cells_keeps_its_fingerprint(read):
    mark = read("x,y,note\n1,2,\n3,4,\n3,4,\n").fingerprint(1)
    assert read("x,T,y,note\n0,20,1,\n1,21,2,\n3,22,4,\n3,23,4,\n").find_rows(mark, 2) == [2, 3]
    assert read("x,y,note\n1,2,\n3,4,bubble\n3,4,\n").find_rows(mark, 2) == [1, 2]


def test_a_fingerprint_does_not_depend_on_later_rows(read):
    log = "t,y\n45:00,1\n50:00,2\n55:00,3\n"
    assert read(log + "1:00:00,4\n").find_rows(read(log).fingerprint(1)) == [1]


RELEASED = json.loads((Path(__file__).parent / "format_1_fingerprints.json").read_text("utf-8"))


@pytest.mark.parametrize("name", RELEASED)
def test_fingerprints_that_version_0_1_made_find_their_rows(read, name):
    table = read("\n\n" + RELEASED[name]["text"])
    for line, fingerprint in RELEASED[name]["fingerprints"].items():
        assert table.lines[table.find_rows(fingerprint)].tolist() == [int(line) + 2]


def test_search(read):
    data = select(read(PLATE), CURVE)
    found = [
        np.flatnonzero(data.search_rows(text)[data.rows]).tolist()
        for text in ("P1", "a3 bl", "bl a3", ".", "")
    ]
    assert found == [[1, 2], [1], [], [], [0, 1, 2]]
