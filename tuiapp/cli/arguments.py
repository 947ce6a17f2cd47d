"""Parsed flags to a Workspace."""

from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from engine import InputError
from tuiapp.tables.options import Choice
from tuiapp.workspace.settings import option_names, with_options
from tuiapp.workspace.state import Change, Changes, Edit, Source, Workspace

if TYPE_CHECKING:
    from tuiapp.workspace.formats import Saved

_NEEDS_BY = "a group needs --by, to name the column that it is in"


def workspace_of(options: Namespace) -> "tuple[Workspace, Saved | None]":
    """The defaults, or the workspace named by `--workspace`, with the flags laid over them."""
    saved = None
    if options.workspace is not None:
        from tuiapp.workspace.storage import load

        saved = load(options.workspace)
    base = saved.workspace if saved else Workspace()
    given = _given(options)
    given = _freed(base.choice, given) | given
    workspace = with_options(replace(base, source=_source(base.source, options)), given)
    group = options.group if options.group is not None or options.by else base.group
    changes = [_in_group(change, group, workspace.choice.by) for change in options.changes or ()]
    if group is not None and workspace.choice.by is None:
        raise InputError(_NEEDS_BY)
    return replace(workspace, changes=Changes.of(*base.changes, *changes), group=group), saved


def _source(source: Source, options: Namespace) -> Source:
    if options.file is not None:
        source = replace(source, path=options.file, scenario=None)
    if (test := getattr(options, "test", None)) is not None:
        if test == "-" and source.path == "-":
            raise InputError("standard input cannot be both FILE and --test")
        source = replace(source, test=test)
    return source


def _given(options: Namespace) -> dict[str, Any]:
    """The workspace's options for which a flag was given."""
    given = {name: value for name in option_names() if (value := getattr(options, name, None)) is not None}
    if "x" in given:
        given["x"] = tuple(given["x"])
    if "y" in given:
        given["y"], given["more_y"] = options.y[0], tuple(options.y[1:])
    return given


def _freed(saved: Choice, given: dict[str, Any]) -> dict[str, Any]:
    """A saved y or x gives way to a flag that has another use for its column."""
    taken = {*map(given.get, ("y", "by", "dilution")), *given.get("x", ()), *given.get("weights", ())}
    return {
        "y": None if saved.y in taken else saved.y,
        "x": tuple(name for name in saved.x if name not in taken),
    }


def _in_group(change: Change, group: str | None, by: str | None) -> Change:
    """An added point that names no group goes to the one chosen."""
    if not isinstance(change, Edit) or change.mark is not None:
        return change
    if by is None and change.group:
        raise InputError(_NEEDS_BY)
    if by is not None and not (change.group or group):
        raise InputError("with --by, an added point needs a group: write --add GROUP:X,Y")
    return replace(change, group=change.group or group)
