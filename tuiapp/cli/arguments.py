"""Parsed flags to a Workspace."""

from argparse import Namespace
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from engine.errors import InputError
from engine.spec import Spec
from tuiapp.tables.options import Choice, ReadOptions
from tuiapp.workspace.state import Changes, Workspace

if TYPE_CHECKING:
    from tuiapp.workspace.storage import Saved


def workspace_of(options: Namespace) -> "tuple[Workspace, Saved | None]":
    """The defaults, or the workspace named by `--workspace`, with the flags laid over them."""
    saved = None
    if options.workspace is not None:
        from tuiapp.workspace.storage import load

        saved = load(options.workspace)
    base = saved.workspace if saved else Workspace()
    source = replace(base.source, options=replace(base.source.options, **_given(options, ReadOptions)))
    if options.file is not None:
        source = replace(source, path=options.file, scenario=None)
    if (test := getattr(options, "test", None)) is not None:
        if test == "-" and source.path == "-":
            raise InputError("standard input cannot be both FILE and --test")
        source = replace(source, test=test)
    choice = replace(base.choice, **_given(options, Choice))
    spec = base.spec.replace(**_given(options, Spec)) if saved else Spec(**_given(options, Spec))
    group = options.group if options.group is not None or options.by else base.group
    added = [edit if edit.group else replace(edit, group=group) for edit in options.add or ()]
    if choice.by is None and (group is not None or any(edit.group for edit in added)):
        raise InputError("a group needs --by, to name the column that it is in")
    if choice.by is not None and any(edit.group is None for edit in added):
        raise InputError("with --by, an added point needs a group: write --add GROUP:X,Y")
    changes = Changes(
        (*base.changes.exclusions, *(options.exclude or ())),
        (*base.changes.edits, *(options.move or ()), *added),
    )
    return Workspace(source, choice, spec, changes, base.pins, group), saved


def _given(options: Namespace, record: Any) -> dict[str, Any]:
    """The record's fields for which a flag was given."""
    found = {field.name: getattr(options, field.name, None) for field in fields(record)}
    return {name: tuple(v) if isinstance(v, list) else v for name, v in found.items() if v is not None}
