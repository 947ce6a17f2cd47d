"""Tying marks to the content of their rows, so that they follow those rows when the file changes.

A mark is never dropped. One whose row is not in the file is absent, and applies again when the row is back.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from engine import InputError, Notice, counted
from tuiapp.tables.phrases import listed, on_lines, quoted
from tuiapp.tables.table import Table
from tuiapp.workspace.state import Change, Changes, Edit, Exclusion, Mark, RoleChange

_NOUNS = {Exclusion: "exclusion", Edit: "move", RoleChange: "role"}


@dataclass(frozen=True)
class Placement:
    """Where some changes fall in one table."""

    #: Those that apply, with their marks on the lines where their rows are now.
    present: Changes
    absent: Changes
    #: The old and the new line of each row that has moved.
    moves: tuple[tuple[int, int], ...]

    @property
    def whole(self) -> Changes:
        return Changes.of(*self.absent, *self.present)

    @property
    def moved_notice(self) -> Notice | None:
        if not self.moves:
            return None
        moves = listed([f"line {old} is now {new}" for old, new in self.moves], 4)
        return Notice(f"{counted(len(self.moves), 'marked row')} moved: {moves}.", "moved_marks")

    @property
    def absent_notice(self) -> Notice | None:
        marks = [f"the {_NOUNS[type(each)]} of line {each.mark.spelt}" for each in self.absent if each.mark]
        if not marks:
            return None
        text = f"Not applied, as the row is not in the data now, but kept for its return: {listed(marks, 3)}."
        return Notice(text, "absent_marks", count=len(marks))


def mark_of(table: Table, row: int, part: str = "") -> Mark:
    fingerprint = table.fingerprint(row)
    copies = len(table.find_rows(fingerprint, 0))
    fuller = len(table.find_rows(fingerprint, copies + 1)) - copies
    return Mark(int(table.lines[row]), fingerprint, copies, part, fuller)


def is_anchored(changes: Changes) -> bool:
    """False if a mark still depends on its line, as those from flags and from format 1 do."""
    return all(each.mark.fingerprint and not each.mark.sha256 for each in changes if each.mark)


def place(changes: Changes, table: Table) -> Placement:
    """Raises InputError for a mark from a flag that names no row."""
    anchored = [each for change in changes for each in _anchored(change, table)]
    rows = locate({each.mark for each in anchored if each.mark}, table)
    present: list[Change] = []
    absent: list[Change] = []
    moves = set()
    for change in anchored:
        if (mark := change.mark) is None:
            present.append(change)
        elif (row := rows.get(mark)) is None:
            absent.append(change)
        else:
            line = int(table.lines[row])
            if mark.sha256:
                change = replace(change, mark=mark_of(table, row, mark.part))
            elif line != mark.line:
                change = replace(change, mark=replace(mark, line=line))
            present.append(change)
            if line != mark.line:
                moves.add((mark.line, line))
    # Of two exclusions of one point, the later one has the reason.
    exclusions = {each.mark.spelt: each for each in present if isinstance(each, Exclusion)}
    applied = replace(Changes.of(*present), exclusions=tuple(exclusions.values()))
    return Placement(applied, Changes.of(*absent), tuple(sorted(moves)))


def locate(marks: Iterable[Mark], table: Table) -> dict[Mark, int]:
    """The row of each mark that has one.

    Identical rows give the same fit whichever is marked, so the nearest will do, unless some have gone.
    """
    alike: dict[str, list[Mark]] = {}
    for mark in sorted(marks, key=lambda mark: mark.line):
        alike.setdefault(mark.fingerprint, []).append(mark)
    found = {}
    for fingerprint, group in alike.items():
        rows = table.find_rows(fingerprint, 0)
        possible = [mark for mark in group if mark.copies <= len(rows)]
        if not possible:  # the row may have gained a cell
            rows = table.find_rows(fingerprint, len(rows) + 1)
            possible = [mark for mark in group if mark.copies + mark.fuller <= len(rows)]
        taken = _nearest([mark.line for mark in possible], {int(table.lines[row]): row for row in rows})
        for mark in group:
            if mark in possible and mark.line in taken:
                found[mark] = taken[mark.line]
            elif not rows and mark.sha256 and (there := _by_line(mark, table)) is not None:
                found[mark] = there
    return found


def _by_line(mark: Mark, table: Table) -> int | None:
    """Where the bytes are those that were marked, only the reading of the cells can have changed."""
    if mark.sha256 != table.sha256 or not table.lines[0] <= mark.line <= table.lines[-1]:
        return None
    rows = table.rows_at(mark.line)
    return rows[0] if len(rows) == 1 else None


def _nearest(lines: list[int], rows: dict[int, int]) -> dict[int, int]:
    """A different row for each of the lines, from these rows by their lines, for as long as they last."""
    taken = {line: rows[line] for line in lines if line in rows}
    free = rows.keys() - taken.keys()
    for line in lines:
        if line not in taken and free:
            nearest = min((abs(at - line), at) for at in free)[1]
            free.remove(nearest)
            taken[line] = rows[nearest]
    return taken


def _anchored(change: Change, table: Table) -> list[Change]:
    """A mark from a flag has only a line or a well. It becomes a mark on each row that is there."""
    if (mark := change.mark) is None or mark.fingerprint:
        return [change]
    line = mark.line
    if mark.part and not line:
        if not (lines := table.well_lines(mark.part)):
            raise InputError(f"{quoted(mark.part)} is not a line number, or a well of {table.name}", "mark")
        if len(lines) > 1:
            raise InputError(f"well {mark.part} is on {on_lines(lines)}; name the lines you mean", "mark")
        line = lines[0]
    if not (table.lines[0] <= line <= table.lines[-1] and (rows := table.rows_at(line))):
        span = f"the data is on lines {table.lines[0]} to {table.lines[-1]}"
        raise InputError(f"line {line} of {table.name} is not a data row; {span}", "mark")
    well, _, column = mark.part.partition("/")
    if line in table.well_lines(well):
        rows = table.rows_at(line, well)
    else:
        column = mark.part
    if column and not table.find(column):
        raise InputError(f"line {line} of {table.name} has no well or column {quoted(column)}", "mark")
    name = table.column(column).name if column else ""
    parts = {row: "/".join(filter(None, (table.part(row), name))) for row in rows}
    return [replace(change, mark=mark_of(table, row, part)) for row, part in parts.items()]
