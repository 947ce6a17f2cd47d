"""Tying marks to the content of their rows, so that they follow those rows when the file changes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from engine.digits import counted
from engine.errors import InputError
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.phrases import listed
from tuiapp.workspace.sample import mark_of
from tuiapp.workspace.state import Changes, Mark, Workspace


def is_anchored(workspace: Workspace) -> bool:
    return all(mark.fingerprint for mark in _marks(workspace))


def anchor(workspace: Workspace, dataset: Dataset) -> Workspace:
    """Give each mark that has only a line, as those from flags do, the fingerprint of the row there."""
    if is_anchored(workspace):
        return workspace
    whole = _every_row(dataset)
    moved = {edit.mark for edit in workspace.changes.edits}

    def anchored(mark: Mark) -> Mark:
        if mark.fingerprint:
            return mark
        first, last = int(whole.lines[0]), int(whole.lines[-1])
        if not first <= mark.line <= last or mark.line not in whole.lines:
            raise InputError(
                f"line {mark.line} of {dataset.table.name} is not a data row; "
                f"the data is on lines {first} to {last}"
            )
        if mark in moved and mark.line not in dataset.lines:
            raise InputError(f"line {mark.line} is left out of the fit, so it cannot be moved")
        return mark_of(whole, int(np.searchsorted(whole.lines, mark.line)))

    return _remarked(workspace, anchored)


def rebase(workspace: Workspace, dataset: Dataset) -> tuple[Workspace, list[str]]:
    """Move each mark to its row in the changed file, and say what moved and what had to be dropped.

    Identical rows give the same fit whichever is marked, so any of them will do, unless some have gone.
    """
    whole = _every_row(dataset)
    alike: dict[str, list[Mark]] = {}
    for mark in sorted(set(_marks(workspace)), key=lambda mark: mark.line):
        alike.setdefault(mark.fingerprint, []).append(mark)
    places: dict[Mark, Mark] = {mark: mark for mark in alike.pop("", [])}
    lost: list[str] = []
    for fingerprint, marks in alike.items():
        lines = whole.lines[whole.find(fingerprint)].tolist()
        if len(lines) < max(len(marks), *(mark.copies for mark in marks)):
            why = "it had identical rows, and some have gone" if lines else "the row has changed or gone"
            lost += [f"The {_role(workspace, mark)} of line {mark.line} is dropped: {why}." for mark in marks]
            continue
        free = set(lines) - {mark.line for mark in marks}
        for mark in marks:
            line = mark.line if mark.line in lines else min(free, key=lambda at: (abs(at - mark.line), at))
            free.discard(line)
            places[mark] = Mark(line, fingerprint, len(lines))
    moves = [f"line {old.line} is now {new.line}" for old, new in places.items() if old != new]
    news = [f"{counted(len(moves), 'marked row')} moved: {listed(moves, 4)}."] if moves else []
    return _remarked(workspace, places.get), lost + news


def _every_row(dataset: Dataset) -> Dataset:
    """For fingerprints only: the rows that these columns leave out may be usable with others."""
    lines = dataset.table.lines
    return replace(dataset, rows=np.arange(len(lines)), lines=lines) if dataset.dropped else dataset


def _marks(workspace: Workspace) -> Iterator[Mark]:
    for changes in (workspace.changes, *(pin.changes for pin in workspace.pins)):
        yield from (exclusion.mark for exclusion in changes.exclusions)
        yield from (edit.mark for edit in changes.edits if edit.mark)


def _role(workspace: Workspace, mark: Mark) -> str:
    if any(exclusion.mark == mark for exclusion in workspace.changes.exclusions):
        return "exclusion"
    return "move" if any(edit.mark == mark for edit in workspace.changes.edits) else "pinned change"


def _remarked(workspace: Workspace, place: Callable[[Mark], Mark | None]) -> Workspace:
    """Every mark replaced by its new place. A change whose mark has none is dropped."""

    def remarked(changes: Changes) -> Changes:
        exclusions = {
            new: replace(each, mark=new) for each in changes.exclusions if (new := place(each.mark))
        }
        edits = [(edit, edit.mark and place(edit.mark)) for edit in changes.edits]
        kept = [replace(edit, mark=new) for edit, new in edits if new or not edit.mark]
        return Changes(tuple(exclusions.values()), tuple(kept))

    pins = tuple(replace(pin, changes=remarked(pin.changes)) for pin in workspace.pins)
    return replace(workspace, changes=remarked(workspace.changes), pins=pins)
