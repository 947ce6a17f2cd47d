"""No input is ever an output, and nothing is written unless everything can be."""

import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "tuiapp"]


@pytest.fixture
def unchanged(run, plate, tmp_path):
    """Saves work.json, and checks afterwards that no file has been written."""
    run("fit", plate, "--exclude", "7:bad", "--save", "work.json")
    Path("map.csv").write_text("a layout\n")
    Path("link.json").symlink_to("work.json")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    yield
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("plate.csv -o ./plate.csv", "is an input"),
        ("plate.csv --save plate.csv", "is an input"),
        ("--workspace work.json -o work.json", "is an input"),
        ("--workspace work.json -o new.md -o link.json", "is an input"),
        ("--workspace work.json -o plate.csv", "is an input"),
        ("other.csv --workspace work.json -o plate.csv", "is an input"),
        ("plate.csv --layout map.csv -o map.csv", "is an input"),
        ("plate.csv -o new.json --save ./new.json", "two outputs"),
        ("plate.csv -o new.md -o ./new.md", "two outputs"),
        ("plate.csv -o link.json --save work.json", "two outputs"),
        ("plate.csv --save new.json -o new.md -o no/new.csv", "no such folder"),
        ("plate.csv --save new.json --export sklearn -o new.py", "no equivalent"),
        ("plate.csv --save -", "name of a file"),
    ],
)
def test_refused_even_by_force(run, unchanged, line, cause):
    result = run("fit", *line.split(), "--force")
    assert result.code == 2 and cause in result.err


def test_data_redirected_to_standard_input_is_an_input(unchanged, plate):
    with plate.open() as data:
        done = subprocess.run([*COMMAND, "fit", "-", "-o", plate, "--force"], stdin=data, capture_output=True)
    assert done.returncode == 2 and b"is an input" in done.stderr


@pytest.mark.parametrize(("more", "target"), [([], "plate.csv"), (["-o", "map.csv", "--force"], "map.csv")])
def test_standard_output_is_an_output(unchanged, plate, more, target):
    with open(target, "a") as out:
        done = subprocess.run([*COMMAND, "fit", plate, *more], stdout=out, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"standard output" in done.stderr


def test_a_workspace_can_be_brought_up_to_date_and_keeps_marks_whose_rows_are_away(run, plate):
    run("fit", plate, "--exclude", "7:bad", "--save", "work.json")
    whole = plate.read_text()
    plate.write_text("".join(whole.splitlines(keepends=True)[:6]))
    result = run("fit", "--workspace", "work.json", "--exclude", "3:also", "--save", "work.json", "--force")
    assert result.code == 0 and "kept for its return: the exclusion of line 7" in result.err
    plate.write_text(whole)
    excluded = run("fit", "--workspace", "work.json", "--json").json["excluded"]
    assert excluded == [{"line": 3, "reason": "also"}, {"line": 7, "reason": "bad"}]
