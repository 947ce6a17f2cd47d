"""From a workspace to its rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from engine import Data, InputError
from tuiapp.tables.dataset import Dataset, select
from tuiapp.tables.options import Choice
from tuiapp.tables.phrases import listed, quoted
from tuiapp.tables.reading import read_table
from tuiapp.tables.table import Table
from tuiapp.workspace.row_identity import Placement, place
from tuiapp.workspace.sample import Sample, points_of, shown_group
from tuiapp.workspace.state import Changes, Edit, Source, Workspace

_NO_CHOICE = Choice()


class Loaded(NamedTuple):
    #: With only the changes that apply, their marks on the lines where their rows are now.
    workspace: Workspace
    dataset: Dataset
    placement: Placement


def load(workspace: Workspace, progress: Callable[[float], None] | None = None) -> Loaded:
    table = load_table(workspace.source, choice=workspace.choice, progress=progress)
    placement = place(workspace.changes, table)
    placed = replace(workspace, changes=placement.present)
    dataset = dataset_of(placed, table)
    check_flags(workspace.changes, dataset)
    return Loaded(placed, dataset, placement)


def load_table(
    source: Source,
    data: bytes | None = None,
    progress: Callable[[float], None] | None = None,
    choice: Choice = _NO_CHOICE,
) -> Table:
    """The source's file, or `data` if its bytes are already at hand, or its simulated sample.

    In a file of several tables, the columns that `choice` names can tell which is meant.
    """
    if source.scenario is None:
        return read_table(source.path, source.options, choice, data=data, progress=progress)
    x, y = source.scenario.sample()
    text = "x,y\n" + "".join(f"{a!r},{b!r}\n" for a, b in zip(x.tolist(), y.tolist(), strict=True))
    return read_table("simulated", data=text.encode(), progress=progress)


def dataset_of(placed: Workspace, table: Table) -> Dataset:
    roles = {(each.mark.line, each.mark.part): each.role for each in placed.changes.roles}
    return select(table, placed.choice, intercept=placed.spec.intercept, model=placed.spec.model, roles=roles)


def check_flags(changes: Changes, dataset: Dataset) -> None:
    """Refuse a mark from a flag that would do nothing, or move several points to one place."""
    responses = [name for name in (dataset.choice.y, *dataset.choice.more_y) if name]
    for change in changes:
        if change.mark is None or change.mark.fingerprint:
            continue
        marks = [each.mark for each in place(Changes.of(change), dataset.table).present if each.mark]
        line = marks[0].line
        if isinstance(change, Edit):
            count = sum(len(points_of(dataset, mark)) for mark in marks)
            if not count:
                raise InputError(f"line {line} is left out of the fit, so it cannot be moved", "mark")
            if count > 1:
                part = dataset.part(int(points_of(dataset, marks[0])[0]))
                raise InputError(f"line {line} holds {count} points: name one, as {line}@{part}", "mark")
        elif dataset.table.find(part := marks[0].part) and part not in responses:
            raise InputError(f"{quoted(part)} is not fitted; y is {listed(responses)}", "mark")


def test_data(workspace: Workspace, dataset: Dataset) -> Data | None:
    """Held-out rows with the dataset's columns: the test file's, or a clean simulated sample."""
    source = workspace.source
    if source.test is not None:
        table = read_table(source.test, source.options, dataset.choice)
    elif source.scenario is not None:
        table = load_table(replace(source, scenario=source.scenario.clean()))
    else:
        return None
    # Test errors are unweighted, so a row needs no weight to count.
    held_out = select(table, Choice(by=dataset.choice.by), like=dataset)
    group = shown_group(workspace, dataset) if held_out.choice.by else None
    return Sample.of(held_out, Changes(), group).data
