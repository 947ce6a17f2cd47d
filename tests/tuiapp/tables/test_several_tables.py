"""Files with more in them than one table."""

import pytest

from engine.errors import InputError
from tuiapp.tables import limits
from tuiapp.tables.options import Ambiguous, Choice

X, LOW, HIGH = [1, 2, 4, 8, 16], [2.1, 3.9, 8.2, 15.8, 32.1], [310, 590, 1210, 2380, 4830]


def rows(ys=LOW, xs=X, label="", separator=","):
    return "".join(
        f"{label.format(i + 1)}{x}{separator}{y}\n" for i, (x, y) in enumerate(zip(xs, ys, strict=True))
    )


A, B, LABELLED = rows(), rows(HIGH), rows(label="S{},")
SPACED_A, SPACED_B = rows(separator=" "), rows(HIGH, separator=" ")
CHANNELS = "Channels,2,\nUnit,Newtons,m/s^2\nAxis,Time,Time\nX0,0,0\nStep,0.01,0.01\n***End_of_Header***\n"

TWO = {
    "titles": (f"Run 1\nx,y\n{A}\nRun 2\nx,y\n{B}", "Run 2"),
    "no blank line": (f"Run 1\nx,y\n{A}Run 2\nx,y\n{B}", "Run 2"),
    "sections": (f"* a = b\n\n[Raw]\nx,y\n{A}[Results]\nx,y\n{B}", "Results"),
    "numbered": (f"Plate,1\nx,y\n{A}Plate,2\nx,y\n{B}", "Plate 2"),
    "numbered, apart": (f"Plate,1\nx,y\n{A}\nPlate,2\n\nx,y\n{B}", "Plate 2"),
    "numbered, with labels": (
        f"Run,1,\nid,x,y\n{LABELLED}Run,2,\nid,x,y\n{rows(HIGH, label='S{},')}",
        "Run 2",
    ),
    "wavelengths": (f"450\nx,y\n{A}620\nx,y\n{B}", "620"),
    "wavelengths with units": (f"450 nm\nx,y\n{A}620 nm\nx,y\n{B}", "620 nm"),
    "dates": (f"2024-01-05\nx,y\n{A}2024-01-06\nx,y\n{B}", "2024-01-06"),
    "settings differ": (f"gain=3\nx,y\n{A}gain=5\nx,y\n{B}", "gain=5"),
    "other names": (f"x,abs\n{A}x,rfu\n{B}", ""),
    "other names, x goes on": (f"t,abs\n{A}time,rfu\n{rows(HIGH, range(20, 25))}", ""),
    "numbers as names": (f"conc,450\n{A}conc,620\n{B}", ""),
    "titles under one header": (f"x,y\nCompound A\n{A}Compound B\n{B}", "Compound B"),
    "no headers": (f"Compound A\n{A}\nCompound B\n{B}", "Compound B"),
    "comments as titles": (f"# run 1\n{SPACED_A}\n\n# run 2\n{SPACED_B}", "run 2"),
    "comments as headers": (f"# run 1\n# t a\n{SPACED_A}# run 2\n# t a\n{SPACED_B}", "run 2"),
    "segments": (f"Start,10:00\n{CHANNELS}x,y\n{A}\nStart,10:05\n{CHANNELS}x,y\n{B}", ""),
}


@pytest.mark.parametrize("name", TWO)
def test_two_tables_are_never_pooled(read, pick, name):
    text, title = TWO[name]
    with pytest.raises(Ambiguous) as caught:
        read(text)
    listings = caught.value.data["tables"]
    assert (caught.value.kind, caught.value.field, caught.value.choices) == (
        "several-tables",
        "table",
        ("1", "2"),
    )
    assert [(each.number, each.rows) for each in listings] == [(1, 5), (2, 5)]
    assert (listings[1].title, listings[1].preview[0][-1]) == (title, "310")
    for wanted, ys in (("1", LOW), ("2", HIGH), (title.lower() or "2", HIGH)):
        data = pick(text, options={"table": wanted})
        assert (data.y.tolist(), len(data.dropped), data.table.listings) == (ys, 0, listings)


ONE = {
    "results below": f"x,y\n{A}\nSlope,2.001\nIntercept,0.01\nR2,0.9999\n",
    "results right below": f"id,x,y\n{LABELLED}Slope,2.001,0.1\nIntercept,0.01,0.2\n",
    "a table of results": f"x,y\n{A}\nParameter,Value,Std Err\nA,1,0.1\nB,2,0.1\nC,3,0.2\nD,4,.1\n",
    "results first": f"Fit,Value,Error\nBottom,1,0.1\nTop,2,0.1\nHill,3,0.2\nEC50,4,.1\n\nx,y\n{A}",
    "labels, no header, and results": "".join(
        map("{},{}".format, ("tap", "sea", "bog", "ice", "dew"), A.splitlines(True))
    )
    + "\nParameter,Value,SE\nslope,2,0.1\nintercept,0,0.2\n",
    "prose with numbers": "Read 1 of 2 at 450 nm on plate 1234 in run 5678\n" * 9 + f"x,y\n{A}",
    "tabs, and prose below": f"x,y\n{A}\nFormat,3 decimal places,12345 67890\n~End\n".replace(",", "\t"),
    "a summary": f"x,y\n{A}\nn,slope,intercept\n5,2.0,0.1\n",
    "a list of unknowns": f"Standards\nx,y\n{A}\nSamples\nname,od\nriver,3.3\nlake,5.1\nsea,7.2\n",
    "settings with a header": f"Setting,Value\nGain,3\nFlashes,25\nWavelength,450\nBandwidth,9\n\nx,y\n{A}",
    "settings and no header": f"Operator,Ann\nGain,3\nWavelength,450\n\n{A}",
    "keys and no header": f"Operator:,Ann\nGain:,3\n{A}",
    "settings by channel": f"Channel,1,2\nGain,3,3\nOffset,0,0\nRange,10,10\nRate,100,100\n\nx,y\n{A}",
    "units by channel": f"{CHANNELS}index,x,y,Comment\n{rows(label=',')}",
    "many settings": "".join(f"Setting {i},{i}\n" for i in range(600)) + f"\nx,y\n{A}",
    "an empty table": f"Group:,Control,1\nid,x,y\n\nNone found\n~End\nGroup:,Standards,1\nid,x,y\n{LABELLED}",
    "begin and end marks": f"Pixels: 5\n>>>>>Begin Data<<<<<\n{A}>>>>>End Data<<<<<\n",
    "a wide title": f"a.csv,Cell 2,LAB,10/7/2024 11:17 AM,Demo,12345\nmin,A\n{A}",
    "a wide title of words": f"Rate test,Cell two,Ann,Demo\nmin,A\n{A}",
    "a time under the header": f"Well,x,y\n,0s,0s\n,23.9 °C,24.2 °C\n{rows(label='A{},')}",
    "conditions with labels": f"Well,x,y\nTime [s],0,0\nTemp. [°C],23.9,24.2\n{rows(label='A{},')}",
    "a word before the names": "Estimate   2.5   0.3\n\nData:   y     x\n"
    + "".join(f"   {y:6}{x:6}\n" for x, y in zip(X, LOW, strict=True)),
    "a page break": f"Report\nPage 1 of 2\nx,y\nmg,AU\n{rows(LOW[:3], X[:3])}\n"
    f"\fReport\nPage 2 of 2\nx,y\nmg,AU\n{rows(LOW[3:], X[3:])}",
    "a repeated header": f"x,y\n{rows(LOW[:2], X[:2])}x,y\n{rows(LOW[2:], X[2:])}",
    "a remark": f"x,y\n{rows(LOW[:3], X[:3])}lid opened\n{rows(LOW[3:], X[3:])}",
}


@pytest.mark.parametrize("name", ONE)
def test_one_table_plainly_holds_the_data(pick, name):
    data = pick(ONE[name])
    assert (data.X[:, 0].tolist(), data.y.tolist(), len(data.dropped)) == (X, LOW, 0)
    assert data.notes


@pytest.mark.parametrize(
    "row",
    ["S9,no peak,lost", "S9,lost,lost", "S9,NA,NA", "S9,---,", "\nBlank,zero,0.01", "S9,3,Undetermined"],
)
def test_a_row_of_words_is_left_out_and_cuts_no_table(pick, row):
    data = pick("id,x,y\n" + LABELLED.replace("S3", f"{row}\nS3"))
    assert (data.y.tolist(), len(data.dropped), len(data.table.listings)) == (LOW, 1, 1)


@pytest.mark.parametrize("header", ["", "id,x,y\n", "id,x,450\n"])
@pytest.mark.parametrize("between", ["", "\n", "# lid off\n", "-----\n", "checked by Ann\n"])
@pytest.mark.parametrize("first", ["river,1,7.5", "river,1,OVRFLW"])
def test_a_pause_after_the_first_row_loses_nothing(pick, header, between, first):
    data = pick(f"{header}{first}\n{between}lake,3,2.5\nsea,2,4.5\ntap,9,1.5\n")
    assert (len(data.table.lines), data.y[-3:].tolist()) == (4, [2.5, 4.5, 1.5])
    assert data.y_name == (header.split(",")[-1].strip() or "col3")


def test_a_short_table_of_the_same_build_is_not_passed_over(read):
    with pytest.raises(Ambiguous):
        read(f"Run 1\nx,y\n{A}Run 2\nx,y\n1,300\n2,600\n")


def test_unknowns_under_a_heading_belong_to_the_table(pick):
    data = pick(f"id,x,y\n{LABELLED}\nUnknowns\nriver,,3.3\nlake,,5\n")
    assert [row.sample for row in data.unknowns] == ["river", "lake"]


SECTIONS = f"[Setup]\nGain,3\n\n[Raw data]\ncycle,rn\n{B}\n[Results]\nquantity,ct\n{A}"


def test_the_named_columns_pick_the_table(read, pick):
    assert pick(SECTIONS, "CT").y.tolist() == pick(SECTIONS, None, "log(quantity)").y.tolist() == LOW
    assert pick(SECTIONS, "rn").notes[0].kind == "table"
    with pytest.raises(Ambiguous, match="none has all the columns"):
        read(SECTIONS, Choice("ct", ("cycle",)))
    with pytest.raises(InputError, match="table 1 of sample has no column") as caught:
        pick(SECTIONS, "ct", options={"table": "raw"})
    assert len(caught.value.data["tables"]) == 2


@pytest.mark.parametrize("wanted", ["0", "3", "melt"])
def test_a_table_that_is_not_there(read, wanted):
    with pytest.raises(Ambiguous) as caught:
        read(SECTIONS, table=wanted)
    assert caught.value.kind == "no-such-table"


def test_the_header_line(read, pick):
    spectra = "Scan\n400,410\n" + A
    assert (len(pick(spectra).y), pick(spectra, options={"header_line": 2}).y_name) == (6, "410")
    assert pick(SECTIONS, options={"header_line": 13}).y.tolist() == LOW
    assert pick("id,2,3\n" + LABELLED, options={"header_line": 0}).y.tolist() == [3, *LOW]
    for line in (3, 18, 99):
        with pytest.raises(InputError) as caught:
            read(SECTIONS, header_line=line)
        assert caught.value.kind == "header"


def test_wavelengths_as_names(pick):
    assert pick("id,450,620\n" + rows(xs=HIGH, label="S{},"), "620").y.tolist() == LOW


def test_too_many_tables(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLES", 2)
    with pytest.raises(InputError, match="limit of 2 tables"):
        read("".join(f"Run {i}\nx,y\n{A}" for i in range(3)))
