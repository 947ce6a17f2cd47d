"""Options as flags, and the `reweigh fit` command that repeats a result."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from engine.errors import InputError
from tuiapp.reports.analysis import Analysis
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.options import flag
from tuiapp.workspace.state import Workspace


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """The arguments that set these options. None is the default, and needs none."""
    words: list[str] = []
    for name, value in options.items():
        if value is False:
            words.append(flag(f"no_{name}"))
        elif value is not None:
            words += _argument(flag(name), value)
    return words


def fit_command(analysis: Analysis) -> str:
    return command_for(analysis.workspace, analysis.dataset, analysis.sample.group, analysis.readings)


def group_command(_: object, first: Analysis) -> str:
    return command_for(first.workspace, first.dataset, None, first.readings)


def command_for(
    workspace: Workspace, dataset: Dataset, group: str | None, readings: tuple[float, ...] = ()
) -> str:
    """With `--by` and no group, the command that fits them all."""
    source, choice, changes = workspace.source, dataset.choice, workspace.changes
    if source.scenario is not None:
        raise InputError("a simulated sample has no file for a command to read; export its points instead")
    path = f"./{source.path}" if source.path.startswith("-") and source.path != "-" else source.path
    words = ["reweigh", "fit", path, *flags_of(asdict(source.options)), *_argument("-y", choice.y)]
    for name in choice.x:
        words += _argument("-x", name)
    words += flags_of(
        {"weights": choice.weights, "by": choice.by, "group": group, **workspace.spec.changed()}
    )
    lines = dataset.lines
    if group is not None:
        lines = lines[dataset.groups == dataset.group_names.index(group)]
    for each in changes.exclusions:
        if np.isin(each.mark.line, lines):
            words += ["--exclude", f"{each.mark.line}:{each.reason}" if each.reason else str(each.mark.line)]
    for edit in changes.edits:
        point = ",".join(map(_spelt, (*edit.x, edit.y)))
        if edit.mark is not None and np.isin(edit.mark.line, lines):
            words += ["--move", f"{edit.mark.line}:{point}"]
        elif (
            edit.mark is None and group in (None, edit.group) and (edit.group is None) == (choice.by is None)
        ):
            words += _argument("--add", point if edit.group == group else f"{edit.group}:{point}")
    if readings:
        words += ["--invert", *map(_spelt, readings)]
    return shlex.join(words)


def _argument(name: str, value: Any) -> list[str]:
    """A value that starts like a flag has to be joined to its own."""
    text = _spelt(value)
    return [f"{name}={text}"] if text.startswith("-") else [name, text]


def _spelt(value: Any) -> str:
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)
