"""The points that a fit leaves out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, overload

import numpy as np

from engine import Ints, lazy

#: Why a point is not fitted: a bad cell or line, an expression without a value, or its role.
KINDS = ("unusable", "not-finite", "blank", "qc", "unknown")


class Dropped(NamedTuple):
    line: int
    reason: str
    kind: str = "unusable"
    part: str = ""
    group: int | None = None


@dataclass(frozen=True, eq=False)
class DroppedRows(Sequence[Dropped]):
    """Words each reason only when it is asked for, since there may be millions.

    `kinds` indexes `KINDS`, and `groups` is -1 for a point in no group.
    """

    points: Ints
    kinds: Ints
    groups: Ints
    #: A point's line, reason and part.
    explain: Callable[[int], tuple[int, str, str]]

    def among(self, group: int | None = None, kinds: Collection[str] = KINDS) -> "DroppedRows":
        """Those of these kinds and of one group. A point in no group is listed with every group."""
        if group is None:
            places = np.arange(len(self))
        else:
            order, groups = self._by_group
            shared, start, end = groups.searchsorted([0, group, group + 1]).tolist()
            places = np.sort(np.concatenate([order[:shared], order[start:end]]))
        chosen = places[np.array([kind in kinds for kind in KINDS])[self.kinds[places]]]
        return replace(self, points=self.points[chosen], kinds=self.kinds[chosen], groups=self.groups[chosen])

    @lazy
    def _by_group(self) -> tuple[Ints, Ints]:
        """The places in order of group, and their groups, so that each group need not scan them all."""
        order = np.argsort(self.groups)
        return order, self.groups[order].astype(np.intp)

    def __len__(self) -> int:
        return len(self.points)

    @overload
    def __getitem__(self, index: int) -> Dropped: ...
    @overload
    def __getitem__(self, index: slice) -> list[Dropped]: ...
    def __getitem__(self, index: int | slice) -> Dropped | list[Dropped]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        line, reason, part = self.explain(int(self.points[index]))
        group = int(self.groups[index])
        return Dropped(line, reason, KINDS[self.kinds[index]], part, None if group < 0 else group)
