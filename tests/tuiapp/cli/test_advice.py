"""What the command line adds to a refusal, and what it says while it works."""

import io
import re
import sys
import threading
from pathlib import Path

import pytest

from tuiapp.cli import printing, progress

LAB = Path(__file__).parent / "cases" / "lab"
FAILING_RUN = LAB / "assay-fails.csv", "-y", "area", "-x", "conc", "--weights", "1/x2"


@pytest.mark.parametrize(
    ("content", "flags", "advice"),
    [
        ("a,b,c\n1,2,3\n2,3,5\n3,5,6\n", "", "name it with -y"),
        ('x,y\n1,"1,234"\n2,"2,345"\n3,"3,111"\n', "", "--decimal point or --decimal comma"),
        (
            "x,y\n-1,2\n2,3\n3,5\n4,6\n",
            "--weights 1/x",
            "leave out with --exclude 2, or give --weights a column",
        ),
        ("t,y,\n1,0,61\n2,1,02\n3,1,41\n", "-x t -y y", "two columns, pass --decimal point"),
        ("t,y\n1,0,61\n2,1,02\n3,1,41\n", "", "decimal commas had split their numbers; save the file"),
        ("x,y\n1,2\n2,3\n3,5\n4,6\n", "--share x", "--by"),
        ("x,y\n1,2\n2,3\n3,5\n4,6\n", "--loss logistic", "try --model 4pl without --loss"),
        ("x,y\n1,0\n2,0\n3,1\n4,1\n", "--loss logistic", "try --lam 0.01"),
        ("x,y\n1,2\n2,3\n3,5\n4,6\n", "--model 4pk", "did you mean --model 4pl?"),
        ("x,y\n1,2\n2,3\n3,5\n4,6\n", "--export samples", "--invert Y"),
    ],
)
def test_a_refusal_names_the_flag_that_settles_it(run, content, flags, advice):
    Path("data.csv").write_text(content)
    result = run("fit", "data.csv", *flags.split())
    assert result.code == 2 and advice in result.err.splitlines()[0]


@pytest.mark.parametrize(
    ("flag", "formula", "columns_before"),
    [("--model", "a*exp(-k*conc +* c", 15), ("-x", "log10(conc", 5), ("--model", "`濃度`*a + $", 11)],
)
def test_a_bad_formula_is_marked_where_it_is_wrong(run, plate, flag, formula, columns_before):
    result = run("fit", plate, "-y", "od", flag, formula)
    assert result.code == 2 and result.err.splitlines()[1:] == [f"  {formula}", f"  {' ' * columns_before}^"]


def test_a_long_formula_is_shown_around_its_fault(run, plate):
    _, shown, caret = run("fit", plate, "--model", "conc + " * 50 + "$ + a" * 30).err.splitlines()
    assert len(shown) < 80 and shown[len(caret) - 1] == "$"


def test_a_failed_run_is_said_first_and_fails_the_command_only_under_accept(run):
    plain, judged = run("fit", *FAILING_RUN), run("fit", *FAILING_RUN, "--accept", "15,20")
    assert (plain.code, judged.code, run("fit", *FAILING_RUN, "--accept", "25").code) == (0, 1, 0)
    assert plain.out.startswith("RUN FAILED")


def test_a_failed_run_is_still_exported_and_is_said_where_no_report_is_printed(run):
    result = run("fit", *FAILING_RUN, "--accept", "15,20", "--export", "samples")
    assert result.code == 1 and "RUN FAILED" in result.err and "effluent" in result.out
    assert run("fit", *FAILING_RUN, "--accept", "15,20", "-o", "run.html").code == 1
    assert "RUN FAILED" in Path("run.html").read_text("utf-8")


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.fitting = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "Fitting... 50%" in text:
            self.fitting.set()
        return super().write(text)


def test_a_long_command_shows_progress_on_a_terminal_and_clears_it(run, plate, monkeypatch):
    terminal, analyse = Terminal(), printing.analyse

    def slowly(workspace, dataset, report):
        report(0.5)
        assert terminal.fitting.wait(30)
        return analyse(workspace, dataset, report)

    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "INTERVAL", 0.01)
    assert run("fit", plate).err == ""
    monkeypatch.setattr(printing, "analyse", slowly)
    monkeypatch.setattr(sys, "stderr", terminal)
    assert run("fit", plate).out.startswith("plate.csv")
    assert re.search(r"\r +\r$", terminal.getvalue()) and "\n" not in terminal.getvalue()
