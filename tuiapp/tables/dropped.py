"""The rows that a fit leaves out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, overload

from engine.arrays import Ints


class Dropped(NamedTuple):
    line: int
    reason: str


class Unknown(NamedTuple):
    """A reading whose x is blank, to be read back. `row` indexes the table."""

    row: int
    line: int
    label: str
    y: float
    weight: float | None
    group: int | None


class DroppedRows(Sequence[Dropped]):
    """Words each reason only when it is asked for, since there may be millions."""

    def __init__(self, rows: Ints, explain: Callable[[int], Dropped]) -> None:
        self._rows = rows
        self._explain = explain

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Dropped: ...
    @overload
    def __getitem__(self, index: slice) -> list[Dropped]: ...
    def __getitem__(self, index: int | slice) -> Dropped | list[Dropped]:
        if isinstance(index, slice):
            return [self._explain(row) for row in self._rows[index].tolist()]
        return self._explain(int(self._rows[index]))
