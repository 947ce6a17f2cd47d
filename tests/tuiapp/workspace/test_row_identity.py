import numpy as np
import pytest

from engine.analysis.simulation import Scenario
from engine.errors import InputError
from engine.spec import Spec
from tuiapp.tables.dataset import select
from tuiapp.tables.options import Choice
from tuiapp.workspace import loading
from tuiapp.workspace.row_identity import anchor, rebase
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Changes, Edit, Exclusion, Mark, Pin, Source, Workspace


def dataset(rows, y="y"):
    text = "\n".join(["x,y,z", *rows.split(), ""])
    return select(loading.load_table(Source(), text.encode()), Choice(y, ("x",)))


def excluding(rows, *lines):
    return anchor(Workspace(changes=Changes(tuple(Exclusion(Mark(line)) for line in lines))), dataset(rows))


@pytest.mark.parametrize(
    ("before", "lines", "after", "expected"),
    [
        ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 2,9,0 3,3,0 4,4,0", [3]),
        ("1,1,0 2,9,0 3,3,0", [3], "3,3,0 1,1,0 0,0,0 2.0,9.00,0", [5]),
        ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 2,2,0 3,3,0", []),
        ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 3,3,0", []),
        ("1,1,0 2,9,0 3,3,0", [3], "1,1,0 2,9,0 3,3,0 2,9,0", [3]),
        ("2,9,0 2,9,0 3,3,0", [2, 3], "1,1,0 2,9,0 2,9,0 3,3,0", [3, 4]),
        ("2,9,0 2,9,0 3,3,0", [2], "2,9,0 3,3,0", []),
        ("1,1,0 2,NA,0 3,3,0", [3], "0,0,0 1,1,0 2,NA,0 3,3,0", [4]),
    ],
    ids=["appended", "moved", "corrected", "deleted", "repeated", "twins", "a twin deleted", "unusable"],
)
def test_marks_follow_their_rows_or_are_dropped_aloud(before, lines, after, expected):
    workspace, news = rebase(excluding(before, *lines), dataset(after))
    assert sorted(each.mark.line for each in workspace.changes.exclusions) == expected
    assert bool(news) == (expected != lines)


def test_edits_and_pins_follow_too():
    before = dataset("1,1,0 2,9,0 3,3,0")
    mark = Sample.of(before).mark(1)
    changes = Changes(edits=(Edit(mark, (2.0,), 2.0), Edit(None, (5.0,), 5.0)))
    pin = Pin(Spec(), Changes((Exclusion(mark),)))
    workspace, _ = rebase(Workspace(changes=changes, pins=(pin,)), after := dataset("2,9,0 1,1,0 3,3,0"))
    assert Sample.of(after, workspace.changes).y.tolist() == [2, 1, 3, 5]
    assert workspace.pins[0].changes.exclusions[0].mark.line == 2


@pytest.mark.parametrize("line", [0, 1, 5, 10**30])
def test_only_data_rows_can_be_marked(line):
    with pytest.raises(InputError, match="not a data row"):
        excluding("1,1,0 2,2,0 3,3,0", line)


def test_a_simulated_sample_keeps_every_digit():
    scenario = Scenario(outliers=4, noise=1e-7)
    workspace = Workspace(Source(scenario=scenario))
    found = select(loading.load_table(workspace.source), Choice())
    assert found.table.name == "simulated" and np.array_equal([found.X[:, 0], found.y], scenario.sample())
    assert np.array_equal(loading.test_data(workspace, found).y, scenario.clean().sample()[1])


def test_a_test_file_gives_the_same_columns_and_group(tmp_path):
    train = select(loading.load_table(Source(), b"g,x,y\na,1,2\nb,2,3\n"), Choice(by="g"))
    (tmp_path / "test.csv").write_text("y,x,g\n5,6,a\n7,8,b\n")
    held_out = loading.test_data(Workspace(Source(test=str(tmp_path / "test.csv")), group="b"), train)
    assert (held_out.X.tolist(), held_out.y.tolist()) == ([[8]], [7])
    assert loading.test_data(Workspace(), train) is None
