"""A calibration run from the command line: its dilutions, the lines to exclude, and several exports."""

import csv
import shlex
from pathlib import Path

import pytest

COLUMNS = "run.csv", "-y", "area", "-x", "conc"


@pytest.fixture(autouse=True)
def run_file(tmp_path):
    """Row 4, on line 7 and in well A4, is an outlier. The sample is 5, diluted 10 times."""
    rows = [
        f"A{x},S{x},Standard,{x},1,{10 * x + 0.01 * (x * 7 % 5 - 2) + 9 * (x == 4)}" for x in range(1, 11)
    ]
    lines = ["Operator: JM", "", "Well,name,type,conc,Dilution,area", *rows, "B1,river,Unknown,,10,50"]
    (tmp_path / "run.csv").write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(("flags", "result"), [((), 50), (("--dilution", "none"), 5)])
def test_the_dilution_survives_saving_and_repeating(run, flags, result):
    record = run("fit", *COLUMNS, *flags, "--invert", "--json", "--save", "saved.json").json
    (unknown,) = record["unknowns"]
    assert (unknown["x"], unknown["label"]) == (pytest.approx(5, rel=0.01), "B1 river Unknown")
    command = shlex.split(run("fit", *COLUMNS, *flags, "--export", "command").out)[1:]
    for words in (("fit", *COLUMNS, *flags), ("fit", "--workspace", "saved.json"), command):
        assert run(*words, "--json").json["samples"][0]["x"] == pytest.approx(result, rel=0.01)


def test_an_export_does_not_hide_a_dilution_that_is_not_applied(run):
    Path("run.csv").write_text(Path("run.csv").read_text().replace("Dilution", "Conc/Dil"))
    assert "--dilution Conc/Dil" in run("fit", *COLUMNS, "--export", "samples").err


def test_an_outlier_comes_with_its_flag_and_the_standards_with_their_lines(run):
    out = run("fit", *COLUMNS).out
    assert "--exclude 7\n" in out and "S4 Standard" not in out
    heading, *rows = out.partition("Standards:\n")[2].splitlines()
    assert (heading.split()[:3], rows[3].split()[:4]) == (["row", "label", "line"], ["4", "A4", "S4", "7"])


@pytest.mark.parametrize("well", ["A4", "a04", "7@A4"])
def test_a_well_is_found_in_a_column_of_wells(run, well):
    assert run("fit", *COLUMNS, "--exclude", f"{well}:bubble", "--export", "command").out.endswith(
        " 7:bubble\n"
    )


def test_a_well_that_is_on_two_plates_is_refused_with_its_lines(run, plate):
    result = run("fit", plate, "--exclude", "A2")
    assert result.code == 2 and "lines 3, 15" in result.err


@pytest.mark.parametrize(
    "flags", ["-o a.md --export samples -o b.csv", "--export samples -o b.csv --export report -o a.md"]
)
def test_export_gives_the_kind_of_the_next_output(run, flags):
    assert run("fit", *COLUMNS, *flags.split(), "-o", "c.csv").code == 0
    assert Path("a.md").read_text().startswith("#") and "residual" in Path("c.csv").read_text()
    assert [row["label"] for row in csv.DictReader(Path("b.csv").read_text().splitlines())] == ["river"]


def test_one_export_may_follow_its_output(run):
    run("fit", *COLUMNS, "-o", "b.csv", "--export", "samples")
    assert Path("b.csv").read_text().startswith("label,result")


@pytest.mark.parametrize(
    "flags",
    [
        "-o a.md -o b.csv --export samples",
        "--export html --export samples -o b.csv",
        "--export csv -o - --export samples -o -",
    ],
)
def test_outputs_of_unclear_kind_are_refused(run, flags):
    result = run("fit", *COLUMNS, *flags.split())
    assert (result.code, result.out) == (2, "") and not Path("b.csv").exists()


@pytest.fixture
def batches():
    """The flags for two batches, of which B2 has only a sample."""
    rows = [f"B1,S{x},Standard,{x},{10 * x + 0.01 * (x * 7 % 5 - 2)}" for x in range(1, 9)]
    lines = ["batch,name,type,conc,area", *rows, "B1,river,Unknown,,50", "B2,lake,Unknown,,40"]
    Path("run.csv").write_text("\n".join(lines) + "\n")
    return *COLUMNS, "--by", "batch"


@pytest.mark.parametrize("flags", [(), ("--weights", "1/x2")])
def test_a_batch_without_standards_is_told_so(run, batches, flags):
    assert "failed: batch B2 has no standards" in run("fit", *batches, *flags).out
    assert run("fit", *batches, *flags, "--group", "B2").err == "reweigh: batch B2 has no standards\n"
    excluded = run("fit", *batches, *flags, "--group", "B1", "--exclude", "2,3,4,5,6,7,8,9")
    assert excluded.err == "reweigh: every standard of batch B1 is excluded\n"


@pytest.mark.parametrize("kind", ["samples", "csv", "svg", "command"])
def test_an_export_names_the_batch_that_it_leaves_out(run, batches, kind):
    code, out, err = run("fit", *batches, "--accept", "15", "--export", kind)
    assert code == 1 and "batch B2 has no standards" in err
    assert kind != "svg" or "batch B2 has no standards" in out
