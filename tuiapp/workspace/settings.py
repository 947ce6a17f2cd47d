"""Setting a workspace's options by name, for flags, settings and remedies alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from engine import OPTIONS, InputError
from tuiapp.tables.options import Choice, ReadOptions
from tuiapp.tables.phrases import folded
from tuiapp.tables.weights import RULES
from tuiapp.workspace.state import LOG_AXES, Workspace

READ_OPTIONS = tuple(option.name for option in fields(ReadOptions))
COLUMNS = tuple(option.name for option in fields(Choice))


def option_names() -> tuple[str, ...]:
    return tuple(dict.fromkeys((*OPTIONS, *COLUMNS, *READ_OPTIONS, "accept", "log_axes")))


def value_of(workspace: Workspace, name: str) -> Any:
    """`weights` is the column or the rule, whichever is set, or a pair if both are."""
    if name == "weights":
        both = workspace.choice.weights, workspace.spec.weights
        return both if all(both) else both[0] or both[1]
    if name in OPTIONS:
        return workspace.spec.value(name)
    if name in COLUMNS:
        return getattr(workspace.choice, name)
    return getattr(workspace.source.options if name in READ_OPTIONS else workspace, name)


def differences(before: Workspace, after: Workspace) -> list[str]:
    """The names of the options that differ, those of a simulated sample included."""
    names = [name for name in option_names() if value_of(before, name) != value_of(after, name)]
    if before.source.scenario and after.source.scenario:
        old, new = vars(before.source.scenario), vars(after.source.scenario)
        names += [name for name in old if old[name] != new[name]]
    return names


def with_options(workspace: Workspace, options: Mapping[str, Any]) -> Workspace:
    """The workspace with these options of the fit, of the columns, of the reading or of its own.

    None is an option's default. Raises InputError for a value that cannot be used.
    """
    spec = {name: value for name, value in options.items() if name in OPTIONS}
    columns = {name: value for name, value in options.items() if name in COLUMNS}
    reading = {name: value for name, value in options.items() if name in READ_OPTIONS}
    own = {name: value for name, value in options.items() if name not in {*spec, *columns, *reading}}
    if "weights" in options:
        columns["weights"], spec["weights"] = _weights(options["weights"])
    if isinstance(own.get("accept"), str):
        own["accept"] = _accept(own["accept"])
    if isinstance(own.get("log_axes"), str):
        own["log_axes"] = LOG_AXES[own["log_axes"]]
    return replace(
        workspace,
        source=replace(workspace.source, options=replace(workspace.source.options, **reading)),
        choice=replace(workspace.choice, **columns),
        spec=workspace.spec.replace(**spec),
        **own,
    )


def _weights(given: str | Sequence[str | None] | None) -> tuple[str | None, str | None]:
    """The table's weights and the engine's. The last given counts, but the engine's multiply a column's."""
    of_table, of_engine = None, None
    for each in [given] if isinstance(given, str) else given or ():
        if not _is_engine_rule(each):
            of_table, of_engine = each, None
        elif of_table is not None and folded(of_table) in RULES:
            of_table, of_engine = None, each
        else:
            of_engine = each
    return of_table, of_engine


def _is_engine_rule(weights: str | None) -> bool:
    """The engine works out the weights that follow from the fit. The others come from the table."""
    try:
        OPTIONS["weights"].checked(weights)
    except InputError:
        return False
    return True


def _accept(text: str) -> tuple[float, float]:
    """One percentage, or a second for the lowest standard."""
    try:
        limits = [float(part) for part in re.split(r"[,\s]+", text.replace("%", "").strip())]
    except ValueError:
        limits = []
    if len(limits) not in (1, 2):
        message = f"accept must be one percentage or two, as 15,20, not {text!r}"
        raise InputError(message, "option", option="accept", value=text)
    return limits[0], limits[-1]


def with_columns_named(workspace: Workspace, resolved: Choice) -> Workspace:
    """With the y and x that were found written in, so that a new column in the file changes neither."""
    return replace(workspace, choice=replace(workspace.choice, y=resolved.y, x=resolved.x))
