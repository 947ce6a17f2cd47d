"""Replicates, roles, sample labels and dilutions."""

import numpy as np
import pytest

from engine.errors import InputError
from tuiapp.tables.options import ROLES
from tuiapp.tables.roles import role_of


@pytest.mark.parametrize(
    ("text", "xs", "samples"),
    [
        ("id,x,y\nS1,1,.1\n,,.11\nS2,2,.2\n,,.21\nriver,,.33\n,,.34\n", [1, 1, 2, 2], ["river", "river"]),
        ("well,id,x,y\nA1,S1,1,.1\nA2,,,.11\nB1,S2,2,.2\nB2,,,.21\n", [1, 1, 2, 2], []),
        ("level,x,y\n01,1,.1\n,,.11\n02,2,.2\n,,.21\n", [1, 1, 2, 2], []),
        ("id,x,y\nS1,1,.1\nS1,,.11\nS2,2,.2\nS2,,.21\nriver,,.3\n", [1, 1, 2, 2], ["river"]),
        ("x,y\n1,.1\n,.11\n2,.2\n,.21\n4,.4\n,.41\n", [1, 1, 2, 2, 4, 4], []),
        # These are unknowns.
        ("x,y\n1,.1\n,.35\n2,.2\n,.12\n4,.4\n,.22\n", [1, 2, 4], ["line 3", "line 5", "line 7"]),
        ("id,x,y\nS1,1,.1\nS2,2,.2\n,,.33\n,,.15\n", [1, 2], ["line 4", "line 5"]),
        ("id,x,y\nS1,1,.1\n,,.11\nS2,2,.2\n,,.21\n,,.15\n", [1, 1, 2, 2], ["line 6"]),
        ("id,x,y\nS1,1,.1\n,,.11\nS2,2,.2\n\n,,.15\n", [1, 1, 2], ["line 6"]),
        ("x,y,note\n1,.1,old\n,.33,\n2,.2,\n", [1, 2], ["line 3"]),
        ("plate,x,y\nP1,1,.1\nP1,2,.2\nP1,,.15\n", [1, 2], ["line 4"]),
        ("id,x,y\nS1,1,.1\n,NA,.11\nS2,2,.2\n", [1, 2], ["line 3"]),
    ],
)
def test_an_x_written_once(pick, text, xs, samples):
    data = pick(text, "y", "x")
    assert (data.X[:, 0].tolist(), [row.sample for row in data.unknowns]) == (xs, samples)


def test_replicates_share_their_first_rows_group_and_label(pick):
    data = pick("drug,id,x,y\nA,S1,1,.1\n,,,.11\nB,S1,1,.2\n,,,.21\n", by="drug")
    assert (data.groups.tolist(), data.label(3)) == ([0, 0, 1, 1], "B S1")
    assert data.search_rows("B")[data.rows].tolist() == [False, False, True, True]


def test_a_label_written_once_beside_a_repeated_x(pick):
    data = pick(
        "id,x,y\nBLK,,0\n,,.01\nSTD1,1,.1\n,1,.11\nSTD2,2,.2\n,2,.21\nQC1,1.5,.1\n,1.5,.16\nSPL1,,.3\n,,.3\n"
    )
    assert (len(data.y), len(data.blanks), len(data.qcs)) == (4, 2, 2)
    assert [row.sample for row in data.unknowns] == ["SPL1", "SPL1"]


def test_replicates_side_by_side(pick):
    data = pick("conc,OD 1,OD 2,OD 3\n1,.1,.2,.3\n2,.4,OVRFLW,\n,.7,.8,\n", "OD 1", more_y=("od 2", "OD 3"))
    assert (data.y_name, data.X[:, 0].tolist(), data.y.tolist()) == ("OD", [1, 1, 1, 2], [0.1, 0.2, 0.3, 0.4])
    assert (data.lines.tolist(), data.part(1), data.at(2, "od 3").tolist()) == ([2, 2, 2, 3], "OD 2", [2])
    assert [(row.sample, row.part) for row in data.unknowns] == [("line 4", "OD 1"), ("line 4", "OD 2")]
    assert [(row.line, row.part) for row in data.unread] == [(3, "OD 2")]


SPELLINGS = {
    "standard": "Standard;ＳＴＤ;std_3;St01;Cal 2;Calibrator A;calibration standard",
    "blank": "Blank;BLK;double blank;NTC;BL1",
    "qc": "QC;LQC;QC-high;QC 2;Quality Control;Control;CTL1",
    "unknown": "Unknown;UNK;Unkn-04;SPL12;Smpl01;Sample",
    None: "river;S1;st;standard deviation;controller;A1;test",
}


@pytest.mark.parametrize("role", SPELLINGS)
def test_spellings_of_roles(role):
    assert {(found := role_of(label)) and ROLES[found[0]] for label in SPELLINGS[role].split(";")} == {role}


RUN = """\
name,type,vial,conc,dilution,area
B0,Blank,V1,0,,0.1
S1,Std,V2,1,1,1.1
S2,Std,V3,2,1,2.1
S3,Std,V4,4,1,OVRFLW
Q1,QC,V5,1.5,1,1.4
Q2,QC,V6,,1,1.9
river,Sample,V7,0,1:50,1.2
river,Sample,V8,,50x,1.3
"""


def test_roles(pick):
    data = pick(RUN, dilution="dilution")
    assert (data.has_roles, data.lines.tolist()) == (True, [3, 4])
    assert [(row.line, row.x) for row in (*data.blanks, *data.qcs, *data.unread)] == [
        (2, 0),
        (6, 1.5),
        (5, 4),
    ]
    unknowns = [(row.sample, row.dilution, row.x) for row in data.unknowns]
    assert unknowns == [("Q2", 1, None), ("river", 50, None), ("river", 50, None)]
    assert [row.kind for row in data.dropped] == ["blank", "unusable", "qc", "unknown", "unknown", "unknown"]
    assert [row.line for row in data.dropped.among(kinds=["qc", "blank"])] == [2, 6]


def test_overriding_roles_and_labels(pick):
    assert pick(RUN, "area", "conc", role="none").lines.tolist() == [2, 3, 4, 6, 8]
    assert pick(RUN, "area", "conc", by="type").lines.tolist() == [2, 3, 4, 6, 8]
    changed = pick(RUN, "area", "conc", sample="vial", roles={(2, ""): "standard", (4, ""): "unknown"})
    assert (changed.lines.tolist(), changed.unknowns[0].sample) == ([2, 3], "V3")
    with pytest.raises(InputError, match='line 2: "B0" in name is not a role'):
        pick(RUN, "area", "conc", role="name")
    with pytest.raises(InputError, match=r'line 9: "half" in dilution'):
        pick(RUN.replace("50x", "half"), dilution="dilution")


def diluted(name="Dilution", factors="1,1,10,50"):
    a, b, c, d = factors.split(",")
    return f"id,conc,{name},area\nA,1,{a},1.1\nB,2,{b},2.1\nC,,{c},1.2\nD,,{d},1.3\n"


def factors_of(data):
    return [row.dilution for row in data.unknowns]


@pytest.mark.parametrize(
    "name",
    ["Dilution", "Dil.", "dilution_factor", "DilFactor", "Dil. Factor", "DF", "Dilution (x)", "Verdünnung"],
)
@pytest.mark.parametrize("factors", ["1,1,10,50", ",,10x,1:50", "neat,neat,1:10,1:50", "2,1,10,50"])
def test_a_plain_column_of_dilutions_is_applied_and_said(pick, name, factors):
    data = pick(diluted(name, factors), "area", "conc")
    assert (factors_of(data), data.choice.dilution) == ([10, 50], name)
    assert [row.sample for row in data.unknowns] == ["C", "D"]
    assert "diluted" in [note.kind for note in data.notes]


@pytest.mark.parametrize(
    ("name", "options"), [("Conc/Dil", {}), ("Dilution (%)", {}), ("Dilution", {"dilution": "None"})]
)
def test_a_column_that_is_not_applied_is_pointed_out(pick, name, options):
    data = pick(diluted(name), "area", "conc", **options)
    assert factors_of(data) == [1, 1]
    assert [note.data for note in data.notes if note.kind == "dilution"] == [{"column": name}]


def test_a_column_with_another_part_or_nothing_to_multiply_is_left_alone(pick):
    for data in (
        pick(diluted(), "area", "conc", weights="Dilution"),
        pick(diluted(), "area", "conc", by="Dilution"),
        pick(diluted(), "area", "Dilution"),
        pick(diluted(factors="5,5,1,1"), "area", "conc"),
        pick("x,Dilution,y\n1,half,1\n2,10,2\n", "y", "x"),
    ):
        assert data.choice.dilution is None and set(factors_of(data)) <= {1}


@pytest.mark.parametrize(
    ("text", "said", "choices"),
    [
        (diluted(factors="1,1,half,2"), 'line 4: "half"', ()),
        (diluted(factors="1,1,2,0"), 'line 5: "0"', ()),
        (diluted(factors="1,1,0.1,1"), "below 1", ("Dilution",)),
        (diluted(factors="100%,100%,10%,50%"), "in %", ("Dilution",)),
        (diluted(factors="10,10,10,50"), "a standard's", ("Dilution",)),
        ("conc,Dil,DF,area\n1,1,1,1\n2,1,1,2\n,2,5,1.5\n", "any of", ("Dil", "DF")),
    ],
)
def test_doubtful_dilutions_are_asked_about(pick, text, said, choices):
    with pytest.raises(InputError, match=said) as refusal:
        pick(text, "area", "conc")
    assert refusal.value.data["choices"] == (*choices, "none")
    for answer in refusal.value.data["choices"]:
        assert pick(text, "area", "conc", dilution=answer).choice.dilution == answer


def test_a_role_is_in_a_label_only_where_it_tells_something(pick):
    data = pick("name,type,well,x,y\nS1,Std,A1,1,1\n,Std,A2,2,2\n")
    assert [data.label(0), data.label(1), data.whole_label(0)] == ["S1 A1", "Std A2", "S1 Std A1"]
    assert pick("name,id,x,y\na,STD1,1,1\nb,STD2,2,2\n").label(0) == "a STD1"


def test_a_time_that_is_part_of_a_date_has_no_scale_of_its_own(pick):
    log = "Date,Time,pH\n2026-12-10,09:00:00,7\n2026-12-10,21:00:00,8\n2026-12-11,09:00:00,9\n"
    assert not any("in hours" in note for note in pick(log).notes)
    assert any("in hours" in note for note in pick("Time,pH\n09:00:00,7\n10:00:00,8\n").notes)


def test_numbered_roles_are_labels_too(pick):
    data = pick("id,x,y\nSTD1,1,1\nSTD2,2,2\nSPL1,,1.1\nSPL1,,1.2\nSPL2,,1.3\n")
    assert [row.sample for row in data.unknowns] == ["SPL1", "SPL1", "SPL2"]


def test_one_odd_label_among_roles_is_pointed_out(pick):
    data = pick(RUN.replace("Q2,QC", "Q2,Spike"), "area", "conc")
    assert not data.has_roles and data.notes[0].startswith('"Spike" in type is not a role')


def test_labels_without_standards_are_no_roles(pick):
    assert len(pick("arm,x,y\ncontrol,1,1\nsample,2,2\ncontrol,3,4\n").y) == 3


@pytest.mark.parametrize(
    ("x", "weights", "blanks"), [("x", None, 0), ("x", "1/x2", 1), ("log10(x)", None, 1)]
)
def test_zero_is_a_blank_where_it_cannot_be_fitted(pick, x, weights, blanks):
    data = pick("x,y\n0,0.1\n1,1.1\n2,2.3\n", "y", x, weights=weights)
    assert (len(data.blanks), len(data.dropped), len(data.y)) == (blanks, blanks, 3 - blanks)
    assert np.isfinite(data.X).all() and not (data.has_roles or data.qcs or data.notes)


@pytest.mark.parametrize(
    ("rest", "samples"),
    [
        (",Unknown,,1,.3\nP1,Unknown,,1,.2\n", ["line 7", "P1"]),
        (",Unknown,,5,.3\n,Unknown,,,.2\n", ["line 7", "line 8"]),
        (",Blank,,1,.0\nP1,Unknown,,1,.2\n,Unknown,,1,.2\n", ["P1", "P1"]),
    ],
)
def test_nothing_is_filled_down_into_another_role(pick, rest, samples):
    run = "name,type,conc,dilution,y\nS1,Std,1,1,.1\nS2,Std,2,1,.2\nS3,Std,3,1,.3\n"
    run += "Q,QC,20,10,.2\n" * 2
    data = pick(run + rest, "y", "conc")
    assert [row.sample for row in data.unknowns] == samples and data.unknowns[-1].dilution == 1
    assert not any(getattr(note, "kind", "") == "replicates" for note in data.notes)


def test_an_unnamed_unknown_is_no_replicate_of_standards_that_are_written_out(pick):
    data = pick("id,x,y\nS1,1,.1\nS1,1,.11\nS2,2,.2\nS2,2,.21\n,,.15\n", "y", "x")
    assert (data.X[:, 0].tolist(), [row.sample for row in data.unknowns]) == ([1, 1, 2, 2], ["line 6"])


def test_a_refusal_names_what_lost_the_standards(pick):
    text = "batch,type,x,y\nB1,Blank,,0\n,Std,1,OVER\n,Std,2,.2\n,Std,3,.3\n"
    with pytest.raises(InputError, match=r"no standard of .* line 4, batch is blank, and every row needs"):
        pick(text, "y", "x", by="batch")


def test_a_sample_or_qc_in_no_group_is_listed_as_left_out(pick):
    text = "batch,type,x,y\nB1,Std,1,.1\nB1,Std,2,.2\nB1,Std,3,.3\n,QC,2.5,.2\n,Unknown,,.2\n"
    lost = pick(text, "y", "x", by="batch").dropped.among(0, ["unusable"])
    assert [(row.line, row.reason) for row in lost] == [(5, "batch is blank"), (6, "batch is blank")]
