"""Changes to single points: excluding, restoring, moving and adding."""

from dataclasses import replace

from engine.errors import InputError
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Changes, Edit, Exclusion


def is_excluded(changes: Changes, sample: Sample, i: int) -> bool:
    line = sample.line(i)
    return any(each.mark.line == line for each in changes.exclusions)


def excluding(changes: Changes, sample: Sample, i: int, reason: str = "") -> Changes:
    """An added point is not in the file, so excluding it removes it."""
    if (mark := sample.mark(i)) is None:
        return unmoving(changes, sample, i)
    return replace(changes, exclusions=(*restoring(changes, sample, i).exclusions, Exclusion(mark, reason)))


def restoring(changes: Changes, sample: Sample, i: int) -> Changes:
    line = sample.line(i)
    return replace(changes, exclusions=tuple(each for each in changes.exclusions if each.mark.line != line))


def _place(changes: Changes, sample: Sample, i: int) -> int | None:
    """Which of the edits is this point's."""
    if i < len(sample.rows):
        line = sample.line(i)
        return next((j for j, edit in enumerate(changes.edits) if edit.mark and edit.mark.line == line), None)
    added = [j for j, edit in enumerate(changes.edits) if edit.mark is None and edit.group == sample.group]
    if i - len(sample.rows) >= len(added):
        raise InputError("that point has been removed")
    return added[i - len(sample.rows)]


def position(changes: Changes, sample: Sample, i: int) -> tuple[tuple[float, ...], float]:
    """Where the point is, counting moves that the fit on show has not caught up with."""
    if (j := _place(changes, sample, i)) is not None:
        return changes.edits[j].x, changes.edits[j].y
    return tuple(sample.X[i].tolist()), float(sample.y[i])


def moving(changes: Changes, sample: Sample, i: int, x: tuple[float, ...], y: float) -> Changes:
    edits = list(changes.edits)
    if (j := _place(changes, sample, i)) is None:
        edits.append(Edit(sample.mark(i), x, y))
    else:
        edits[j] = replace(edits[j], x=x, y=y)
    return replace(changes, edits=tuple(edits))


def unmoving(changes: Changes, sample: Sample, i: int) -> Changes:
    place = _place(changes, sample, i)
    return replace(changes, edits=tuple(edit for j, edit in enumerate(changes.edits) if j != place))


def adding(changes: Changes, sample: Sample, x: tuple[float, ...], y: float) -> Changes:
    return replace(changes, edits=(*changes.edits, Edit(None, x, y, sample.group)))
