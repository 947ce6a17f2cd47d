"""Grid: the one tabular record, which the command line prints and the dashboard shows and sorts."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Self

from engine import aligned, brief, number

Cell = str | int | float | None
Headed = tuple[str, Sequence[Cell]]


class Shown(float):
    """A number that sorts by its value and is written in a way of its own, such as a date."""

    text: str

    def __new__(cls, value: float, text: str = "") -> Self:
        shown = super().__new__(cls, value)
        shown.text = text
        return shown


@dataclass(frozen=True)
class Grid:
    headings: tuple[str, ...]
    rows: Sequence[tuple[Cell, ...]]
    notes: tuple[str, ...] = ()
    #: What each row stands for, where a view can go to it: a point's line and part, or a group's name.
    keys: Sequence[Hashable] = ()

    @classmethod
    def of(
        cls, columns: Sequence[Headed], notes: Sequence[str] = (), keys: Sequence[Hashable] = ()
    ) -> "Grid":
        """From headed columns. Empty ones after the first are left out, and decimal points line up."""
        kept = [columns[0], *(each for each in columns[1:] if any(c not in (None, "") for c in each[1]))]
        rows = list(zip(*(_lined_up(cells) for _, cells in kept), strict=True))
        return cls(tuple(heading for heading, _ in kept), rows, tuple(notes), keys)

    def is_text(self, column: int) -> bool:
        return any(isinstance(row[column], str) for row in self.rows)


def as_written(values: Sequence[float], like: Sequence[float] | None = None) -> Sequence[Cell]:
    """With the decimals that they, or the numbers `like` them, were given with, if those are few."""
    given = {value for value in (values if like is None else like) if not math.isnan(value)}
    exact = (places for places in range(7) if all(round(x, places) == x and abs(x) < 1e15 for x in given))
    places = next(exact, None)
    return [
        None if math.isnan(x) else Shown(x, brief(x, 6) if places is None else f"{x:.{places}f}")
        for x in values
    ]


def cell_text(cell: Cell) -> str:
    if isinstance(cell, Shown):
        return cell.text
    return number(cell) if cell is None or isinstance(cell, float) else str(cell)


def grid_text(grid: Grid, spell: Callable[[str], str] = str) -> str:
    """Aligned lines, then the notes. `spell` rewrites each cell before its width is measured."""
    rows = [[spell(cell_text(cell)) for cell in row] for row in (grid.headings, *grid.rows)]
    count = len(grid.headings)
    left = next((j for j in range(count) if not grid.is_text(j)), count)
    if left < count and grid.is_text(count - 1):
        lines = aligned([row[:-1] for row in rows], left)
        lines = [f"{line}  {row[-1]}".rstrip() for line, row in zip(lines, rows, strict=True)]
    else:
        lines = aligned(rows, left)
    return "\n".join([*lines, *map(spell, grid.notes)])


def _lined_up(cells: Sequence[Cell]) -> Sequence[Cell]:
    """Four digits for the largest number, and up to two more to give the smallest three."""

    def plain(cell: Cell) -> float:
        return (
            cell if isinstance(cell, float) and not isinstance(cell, Shown) and math.isfinite(cell) else 0.0
        )

    powers = [math.floor(math.log10(abs(value))) for value in map(plain, cells) if value]
    if not powers or not -3 <= max(powers) < 7:
        return cells
    places = max(0, 3 - max(powers), min(2 - min(powers), 5 - max(powers)))
    return [
        Shown(value, f"{value:.{places}f}" if abs(value) >= 10**-places else number(value, 2))
        if (value := plain(cell))
        else cell
        for cell in cells
    ]
