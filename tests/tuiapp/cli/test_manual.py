"""The manual's shell examples run as typed, in order, and print what it shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tuiapp.cli import parsers
from tuiapp.workspace.formats import decode

DOCS = Path(__file__).resolve().parents[3] / "docs"


@pytest.mark.parametrize("page", ["command-line", "calibration", "curves", "exports", "workspaces"])
def test_examples(run, data, tmp_path, page):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    for name in "plate.csv", "elisa.txt", "doses.csv":
        shutil.copy(DOCS / name, tmp_path)
    blocks = re.findall(r"```console\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    for example in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        result = run(*shlex.split(command)[1:])
        assert result.code == 0, result.err
        missing = [line for line in shown if line not in ("...", *result.out.splitlines())]
        assert not missing, command


def test_every_flag_is_documented(run):
    helps = "".join(run(*words, "--help").out for words in [[], *([name] for name in parsers.COMMANDS)])
    page = (DOCS / "command-line.md").read_text("utf-8")
    assert not {flag for flag in re.findall(r"--[a-z][a-z0-9-]+", helps) if flag not in page}


def test_the_documented_workspace_loads():
    (example,) = re.findall(r"```json\n(.*?)```", (DOCS / "workspaces.md").read_text("utf-8"), re.DOTALL)
    assert decode(example.encode(), "/").workspace.pins[0].spec.loss == "l2"
