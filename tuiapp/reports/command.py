"""Options as flags, and the `reweigh fit` command that repeats a result."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from engine import InputError, as_text
from tuiapp.reports.analysis import Analysis
from tuiapp.tables.options import flag
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import LOG_AXES, Change, Edit, Exclusion, Workspace

#: The options that take one flag for each of their values.
_REPEATED = {"x": "-x", "y": "-y", "more_y": "-y"}


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """The arguments that set these options. None is the default, and needs none."""
    words: list[str] = []
    for name, value in options.items():
        if name in _REPEATED:
            for each in value if isinstance(value, tuple) else (value,):
                words += _argument(_REPEATED[name], each)
        elif value is False:
            words.append(flag(f"no_{name}"))
        elif value is not None:
            words += _argument(flag(name), value)
    return words


def fit_command(analysis: Analysis) -> str:
    return command_for(analysis, analysis.sample.group)


def group_command(_: object, first: Analysis) -> str:
    return command_for(first, None)


def command_for(analysis: Analysis, group: str | None) -> str:
    """With `--by` and no group, the command that fits them all."""
    workspace, choice = analysis.workspace, analysis.dataset.choice
    source = workspace.source
    if source.scenario is not None:
        message = "a simulated sample has no file for a command to read; export its points instead"
        raise InputError(message, "simulated")
    path = f"./{source.path}" if source.path.startswith("-") and source.path != "-" else source.path
    columns = {"y": choice.y, "more_y": choice.more_y} | asdict(choice)
    words = ["reweigh", "fit", path, *flags_of(asdict(source.options)), *flags_of(columns)]
    words += (
        flags_of({"group": group}) + flags_of(workspace.spec.changed()) + flags_of(_own_options(workspace))
    )
    # A shared fit rests on every group's rows.
    whole = group is None or workspace.spec.share
    for change in workspace.changes if whole else changes_in(analysis.sample):
        words += _change_flags(change, group, choice.by)
    if analysis.readings:
        words += ["--invert", *map(_spelt, analysis.readings)]
    return shlex.join(words)


def _own_options(workspace: Workspace) -> dict[str, str | None]:
    log = next((name for name, axes in LOG_AXES.items() if axes == workspace.log_axes), None)
    return {"accept": ",".join(map(_spelt, workspace.accept)) if workspace.accept else None, "log": log}


def changes_in(sample: Sample) -> list[Change]:
    """The user's changes to the rows of the sample's own group."""
    dataset = sample.dataset
    if sample.group is None or dataset.choice.by is None:
        return list(sample.changes)
    by = dataset.table.column(dataset.choice.by)

    def is_own(change: Change) -> bool:
        if change.mark is None:
            return isinstance(change, Edit) and change.group == sample.group
        return any(by.cell(row) == sample.group for row in dataset.place(change.mark.line, change.mark.part))

    return list(filter(is_own, sample.changes))


def _change_flags(change: Change, group: str | None, by: str | None) -> list[str]:
    if isinstance(change, Exclusion):
        return ["--exclude", f"{change.mark.spelt}:{change.reason}" if change.reason else change.mark.spelt]
    if not isinstance(change, Edit):
        return ["--set-role", f"{change.mark.spelt}:{change.role}"]
    point = ",".join(map(_spelt, (*change.x, change.y)))
    if change.mark is not None:
        return ["--move", f"{change.mark.spelt}:{point}"]
    if (change.group is None) != (by is None):  # it was added under other groups, and is in no fit now
        return []
    return _argument("--add", point if change.group == group else f"{change.group}:{point}")


def _argument(name: str, value: Any) -> list[str]:
    """A value that starts like a flag has to be joined to its own."""
    text = _spelt(value)
    return [f"{name}={text}"] if text.startswith("-") else [name, text]


def _spelt(value: Any) -> str:
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else as_text(value)
