import numpy as np
import pytest

from engine.analysis.simulation import Scenario
from engine.errors import InputError
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice
from tuiapp.workspace import loading
from tuiapp.workspace.row_identity import place
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Changes, Edit, Exclusion, Mark, RoleChange, Source, Workspace


def table(rows):
    header = ",".join("xyzw"[: rows.split()[0].count(",") + 1])
    return loading.load_table(Source(), "\n".join([header, *rows.split(), ""]).encode())


def excluding(rows, *lines):
    return place(Changes(tuple(Exclusion(Mark(line)) for line in lines)), table(rows)).whole


def lines_of(changes):
    return sorted(each.mark.line for each in changes)


CASES = {
    "appended": ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 2,9,0 3,3,0 4,4,0", [3]),
    "moved": ("1,1,0 2,9,0 3,3,0", [3], "3,3,0 1,1,0 0,0,0 2.0,9.00,0", [5]),
    "corrected": ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 2,2,0 3,3,0", []),
    "deleted": ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 3,3,0", []),
    "repeated": ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 2,9,0 3,3,0 2,9,0", [3]),
    "twins": ("2,9,0 2,9,0 3,3,0", [2, 3], "1,1,0 2,9,0 2,9,0 3,3,0", [3, 4]),
    "a twin deleted": ("2,9,0 2,9,0 3,3,0", [2], "2,9,0 3,3,0", []),
    "unusable": ("1,1,0 2,NA,0 3,3,0", [3], "0,0,0 1,1,0 2,NA,0 3,3,0", [4]),
    "a column gained": ("1,1,0 2,9,0 3,3,0", [3], "0,0,0,5 1,1,0,5 2,9,0,6 3,3,0,7", [4]),
    "a cell filled": ("1,1,0 2,9, 3,3,0", [3], "2,9,4 1,1,0 3,3,0", [2]),
    "a fuller replicate is another row": ("1,1,0 2,NA,0 2,2,0", [3], "1,1,0 2,2,0 3,3,0", []),
    "a fuller replicate deleted": ("1,1,0 2,2,0 2,NA,0", [4], "1,1,0 2,NA,0", [3]),
}


@pytest.mark.parametrize(("before", "lines", "after", "expected"), CASES.values(), ids=CASES)
def test_marks_follow_their_rows_or_wait_for_them(before, lines, after, expected):
    placement = place(excluding(before, *lines), table(after))
    assert lines_of(placement.present) == expected
    assert bool(placement.absent_notice) == (not expected)
    assert bool(placement.moved_notice) == (expected not in ([], lines))
    assert lines_of(place(placement.whole, table(before)).present) == lines


def test_edits_and_roles_follow_too():
    changes = Changes.of(Edit(Mark(3), (2.0,), 2.0), Edit(None, (5.0,), 5.0), RoleChange(Mark(4), "qc"))
    after = table("3,3 2,9 1,1")
    placed = place(place(changes, table("1,1 2,9 3,3")).whole, after).present
    sample = Sample.of(loading.dataset_of(Workspace(changes=placed), after), placed)
    assert sample.y.tolist() == [2, 1, 5] and [each.line for each in sample.qcs] == [2]


@pytest.mark.parametrize("line", [0, 1, 5, 10**30])
def test_only_data_rows_can_be_marked(line):
    with pytest.raises(InputError, match="not a data row"):
        excluding("1,1,0 2,2,0 3,3,0", line)


def test_a_simulated_sample_keeps_every_digit():
    scenario = Scenario(outliers=4, noise=1e-7)
    workspace = Workspace(Source(scenario=scenario))
    found = loading.load(workspace).dataset
    assert found.table.name == "simulated" and np.array_equal([found.X[:, 0], found.y], scenario.sample())
    assert np.array_equal(loading.test_data(workspace, found).y, scenario.clean().sample()[1])


def test_a_test_file_gives_the_same_columns_and_group(tmp_path):
    train = select(loading.load_table(Source(), b"g,x,y\na,1,2\nb,2,3\n"), Choice(by="g"))
    (tmp_path / "test.csv").write_text("y,x,g\n5,6,a\n7,8,b\n")
    held_out = loading.test_data(Workspace(Source(test=str(tmp_path / "test.csv")), group="b"), train)
    assert (held_out.X.tolist(), held_out.y.tolist()) == ([[8]], [7])
    assert loading.test_data(Workspace(), train) is None
