import os
import shutil
import subprocess
import sys
import types

import pytest

from engine.losses import LOSSES, Huber
from tuiapp.cli import parsers, printing
from tuiapp.lessons.catalogue import TITLES
from tuiapp.workspace.state import Workspace

COMMAND = [sys.executable, "-m", "tuiapp"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit", "FILE"),
        ("fit absent.csv", "absent.csv"),
        ("fit plate.csv -y mass", "plate, well, conc, od"),
        ("fit plate.csv --loss l3", "huber"),
        ("fit plate.csv --delta -1", "positive"),
        ("fit plate.csv --degree 1.5", "whole number"),
        ("fit plate.csv --lam 1 --penalty none", "penalty"),
        ("fit plate.csv --bogus", "--bogus"),
        ("fit plate.csv --exclude 1", "not a data row"),
        ("fit plate.csv --exclude two", "line number"),
        ("fit plate.csv --move 3", "LINE:X,Y"),
        ("fit plate.csv --move 12:1,1", "left out"),
        ("fit plate.csv --add 1", "X,Y"),
        ("fit plate.csv --add 1,2,3", "x values"),
        ("fit plate.csv --add 1,2 --by plate", "GROUP"),
        ("fit plate.csv --add P9:1,2 --by plate", "P1, P2, P3"),
        ("fit plate.csv --group P1", "--by"),
        ("fit plate.csv --invert nan", "not a number"),
        ("fit plate.csv -x conc -x plate --invert 1", "one numeric predictor"),
        ("fit plate.csv --weights 1/x --add 0,0", "weight"),
        ("fit plate.csv -o fit.doc", "--export"),
        ("fit plate.csv -o no/fit.md", "folder"),
        ("fit plate.csv --export sklearn", "no equivalent"),
        ("fit plate.csv --export r --json", "-o"),
        ("fit --workspace plate.csv", "not JSON"),
        ("steps plate.csv --by plate", "--group"),
        ("sweep plate.csv", "--over"),
        ("sweep plate.csv --over delta --values 1,x", "not a number"),
        ("sweep plate.csv --over delta --loss l2", "no delta"),
        ("sweep - --over delta --test -", "standard input"),
        ("lesson knitting", "huber"),
        ("completion", "SHELL"),
        ("--ascii fit plate.csv", "must come first"),
        ("- --watch", "FILE"),
    ],
)
def test_bad_input_gives_one_line(run, plate, line, cause):
    result = run(*line.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.fixture
def launched(monkeypatch):
    calls = []

    def launch(workspace, **options):
        calls.append(types.SimpleNamespace(workspace=workspace, **options))
        return 0

    monkeypatch.setitem(sys.modules, "tuiapp.launch", types.SimpleNamespace(launch=launch))
    return calls


def test_what_the_dashboard_is_given(run, plate, launched):
    run("fit", plate, "--loss", "mm", "--save", "work.json")
    for line in (
        "",
        "lesson scale --ascii",
        "./fit --watch --lam 2 --exclude 3,4:bad",
        "--workspace work.json",
    ):
        assert run(*line.split()).code == 0
    bare, lesson, file, saved = launched
    assert (bare.workspace, bare.lesson, lesson.lesson, lesson.ascii) == (Workspace(), "huber", "scale", True)
    assert (file.lesson, file.watch, file.workspace.source.path) == (None, True, "./fit")
    assert file.workspace.spec.penalty == "ridge" and len(file.workspace.changes.exclusions) == 2
    assert saved.lesson is None and saved.workspace == saved.saved.workspace


def test_lessons_are_listed(run):
    assert all(name in run("lesson").out for name in TITLES)


def test_a_new_loss_appears_by_itself(run, data):
    class Gentle(Huber):
        name, summary = "gentle", "a loss for this test"

    try:
        assert "a loss for this test" in run("--help").out
        assert run("fit", data / "huber_train.csv", "--loss", "gentle").code == 0
    finally:
        del LOSSES["gentle"]


def test_ctrl_c_is_quiet(run, plate, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(printing, "analyse", interrupt)
    assert run("fit", plate) == (130, "", "")


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def imported(*words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words],
        capture_output=True,
        check=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert done.stdout
    return {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}


def test_imports_are_lean(plate):
    assert not imported("--help") & {"numpy", "textual"}
    assert not imported("fit", plate) & {"textual", "plotext", "matplotlib", "polars", "sklearn", "shtab"}


@pytest.mark.parametrize("shell", parsers.SHELLS)
def test_completion_scripts_parse(run, shell):
    script = run("completion", shell).out
    assert "hampel" in script
    if shell != "tcsh" and shutil.which(shell):
        subprocess.run([shell, "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize(
    ("words", "offer"), [("fit --loss tu", "tukey"), ("pl", "plate.csv"), ("sw", "sweep")]
)
@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_completion_offers(run, plate, shell, words, offer):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    ask = {
        "bash": f"COMP_WORDS=(reweigh {words}); COMP_CWORD={len(words.split())}\n"
        "_shtab_reweigh; echo $COMPREPLY",
        "fish": f"complete -C 'reweigh {words}'",
    }[shell]
    done = subprocess.run([shell, "-c", run("completion", shell).out + ask], capture_output=True, text=True)
    assert offer in done.stdout
