"""Changes to single points: excluding, restoring, moving, adding and giving a role."""

from dataclasses import dataclass, replace

from engine import InputError, lazy
from tuiapp.workspace.row_identity import locate, mark_of, place
from tuiapp.workspace.sample import Sample, covers, points_of
from tuiapp.workspace.state import Change, Changes, Edit, Exclusion, Mark, RoleChange


@dataclass(frozen=True, eq=False)
class Point:
    """A point as it was on show. It goes on meaning the same row, whatever then happens to the file."""

    sample: Sample
    #: Its place among the sample's points; None for a row that is not fitted, such as a QC.
    index: int | None
    #: Its row of the table; None for a point that was added.
    row: int | None
    part: str = ""

    @classmethod
    def at(cls, sample: Sample, i: int) -> "Point":
        row = int(sample.dataset.rows[sample.rows[i]]) if i < len(sample.rows) else None
        return cls(sample, i, row, sample.part(i))

    @property
    def number(self) -> str:
        return str((self.row or 0) + 1) if self.index is None else self.sample.number(self.index)

    @lazy
    def mark(self) -> Mark | None:
        return None if self.row is None else mark_of(self.sample.dataset.table, self.row, self.part)

    def index_in(self, sample: Sample) -> int | None:
        """Its place among the points of a later sample, if it is there."""
        old, new = self.sample, sample
        if self.index is not None and new.is_of(old.dataset, old.group):
            return self.index if self.index < len(new) else None
        if self.mark is None:
            i = len(new.rows) + self._added
            return i if new.group == old.group and i < len(new) else None
        if (row := locate([self.mark], new.dataset.table).get(self.mark)) is None:
            return None
        mark = replace(self.mark, line=int(new.dataset.table.lines[row]))
        return next(iter(new.places(points_of(new.dataset, mark)).tolist()), None)

    @property
    def _added(self) -> int:
        """Which of the group's added points it is."""
        assert self.index is not None
        return self.index - len(self.sample.rows)

    def split(self, changes: Changes, kind: type[Change]) -> tuple[list[Change], list[Change], list[Change]]:
        """The changes before this point's own of this kind, its own, and those after."""
        placement = place(changes, self.sample.dataset.table)
        present = list(placement.present)
        if (mark := self.mark) is None:
            group = self.sample.group
            added = [
                j
                for j, each in enumerate(present)
                if isinstance(each, Edit) and not each.mark and each.group == group
            ]
            if self._added >= len(added):
                raise InputError("that point has been removed", "no_point")
            own = [added[self._added]] if kind is Edit else []
        else:
            own = [
                j
                for j, each in enumerate(present)
                if isinstance(each, kind)
                and each.mark
                and each.mark.line == mark.line
                and covers(self.sample.dataset, each.mark, self.part)
            ]
        first = own[0] if own else len(present)
        after = [each for j, each in enumerate(present) if j > first and j not in own]
        return [*placement.absent, *present[:first]], [present[j] for j in own], after


def _replaced(changes: Changes, point: Point, kind: type[Change], *new: Change) -> Changes:
    """With the point's changes of this kind replaced by new ones, or by none."""
    before, own, after = point.split(changes, kind)
    return Changes.of(*before, *_for_neighbours(own, point), *new, *after)


def _for_neighbours(own: list[Change], point: Point) -> list[Change]:
    """A mark on a whole row of replicates goes on holding for the others."""
    choice, table = point.sample.dataset.choice, point.sample.dataset.table
    if point.row is None or not choice.more_y:
        return []
    well = table.part(point.row)
    parts = ["/".join(filter(None, (well, name))) for name in (choice.y, *choice.more_y)]
    return [
        replace(each, mark=replace(each.mark, part=part))
        for each in own
        if each.mark and each.mark.part == well != point.part
        for part in parts
        if part != point.part
    ]


def is_excluded(changes: Changes, point: Point) -> bool:
    return bool(point.split(changes, Exclusion)[1])


def excluding(changes: Changes, point: Point, reason: str = "") -> Changes:
    """An added point is not in the file, so excluding it removes it."""
    if point.mark is None:
        return unmoving(changes, point)
    return _replaced(changes, point, Exclusion, Exclusion(point.mark, reason))


def restoring(changes: Changes, point: Point) -> Changes:
    return _replaced(changes, point, Exclusion)


def position(changes: Changes, point: Point) -> tuple[tuple[float, ...], float]:
    """Where the point is, in its columns' own units, counting moves that the fit has not caught up with."""
    for edit in Changes.of(*point.split(changes, Edit)[1]).edits:
        return edit.x, edit.y
    return point.sample.position(_fitted(point))


def moving(changes: Changes, point: Point, x: tuple[float, ...], y: float) -> Changes:
    _fitted(point)
    return _replaced(changes, point, Edit, Edit(point.mark, x, y, None if point.mark else point.sample.group))


def unmoving(changes: Changes, point: Point) -> Changes:
    return _replaced(changes, point, Edit)


def with_role(changes: Changes, point: Point, role: str | None) -> Changes:
    """None gives the point back the role that it has in the file."""
    if point.mark is None:
        raise InputError("an added point has no role", "no_point")
    if role is None:
        return _replaced(changes, point, RoleChange)
    return _replaced(changes, point, RoleChange, RoleChange(point.mark, role))


def _fitted(point: Point) -> int:
    if point.index is None:
        raise InputError(f"Row {point.number} is not fitted, so it cannot be moved", "no_point")
    return point.index
