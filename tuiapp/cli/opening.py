"""From the flags of `fit`, `steps` or `sweep` to the rows that they are about."""

import os
from argparse import Namespace

from engine import InputError
from tuiapp.cli import writing
from tuiapp.cli.arguments import workspace_of
from tuiapp.cli.console import Console
from tuiapp.tables.phrases import listed, quoted
from tuiapp.workspace.formats import Saved
from tuiapp.workspace.loading import Loaded, load
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Changes, Workspace


def asked_for(options: Namespace) -> tuple[Workspace, Saved | None]:
    workspace, saved = workspace_of(options)
    if options.file is None and saved is None:
        raise InputError("name a FILE, or - for standard input")
    writing.refuse_printing_to(writing.inputs_of(workspace, saved))
    return workspace, saved


def open_data(asked: Workspace, saved: Saved | None, options: Namespace, console: Console) -> Loaded:
    if asked.source.piped and os.isatty(0):
        console.progress.stop()  # the user is typing the data
    console.progress.stage("Reading")
    loaded = load(asked, console.progress)
    dataset, placement = loaded.dataset, loaded.placement
    for group in (asked.group, *(edit.group for edit in Changes.of(*options.changes or ()).edits)):
        if group is not None and group not in dataset.group_names:
            names = listed(dataset.group_names)
            raise InputError(f"{dataset.choice.by} has no group {quoted(group)}; it has {names}")
    if saved:
        news: list[str] = [notice for notice in (placement.absent_notice, placement.moved_notice) if notice]
        if saved.sha256 != dataset.table.sha256:
            news.insert(0, f"{dataset.table.name} has changed since the workspace was saved.")
        if news:
            console.warn(" ".join(news))
    console.progress.stage("Fitting")
    return loaded


def one_sample(options: Namespace, console: Console) -> tuple[Workspace, Sample]:
    workspace, dataset, _ = open_data(*asked_for(options), options, console)
    if dataset.choice.by and workspace.group is None:
        raise InputError(
            f"choose one group with --group; {dataset.choice.by} has {listed(dataset.group_names)}"
        )
    return workspace, Sample.of(dataset, workspace.changes, workspace.group)
