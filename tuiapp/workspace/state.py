"""Workspace: everything the user has decided, as one immutable value. It imports no numpy."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine import InputError, Spec, lazy
from tuiapp.tables.options import ROLES, Choice, ReadOptions

if TYPE_CHECKING:
    from engine import Scenario

#: The log axes by name: whether x is logarithmic, and whether y is.
LOG_AXES = {"none": (False, False), "x": (True, False), "y": (False, True), "xy": (True, True)}


@dataclass(frozen=True)
class Mark:
    """A row of the file. The fingerprint, empty until anchored, finds it again after the file changes."""

    line: int
    fingerprint: str = ""
    #: How many rows had this fingerprint. If fewer do now, the marked one may be among those deleted.
    copies: int = 1
    #: Where points share a line, the well or the y column that is meant. Empty means them all.
    part: str = ""
    #: How many other rows had these cells and more. None of them is this row with a cell gained.
    fuller: int = 0
    #: For a mark from format 1, the hash of the data in which it was on `line`.
    sha256: str = ""

    @property
    def spelt(self) -> str:
        """As the command line takes it."""
        return f"{self.line}@{self.part}" if self.part else str(self.line)

    @property
    def identity(self) -> Hashable:
        """What stays the same when the row moves."""
        return self.fingerprint or self.line, self.part


@dataclass(frozen=True)
class Exclusion:
    mark: Mark
    reason: str = ""


@dataclass(frozen=True)
class Edit:
    """A what-if: the row at `mark` moved to (x, y), or with no mark a new point there, in `group`.

    Where the fit is of an expression of one column, such as its logarithm, x and y are in the column's units.
    """

    mark: Mark | None
    x: tuple[float, ...]
    y: float
    group: str | None = None


@dataclass(frozen=True)
class RoleChange:
    """A row given another role in a calibration run than the file gives it."""

    mark: Mark
    role: str

    def __post_init__(self) -> None:
        if self.role not in ROLES:
            message = f"a role must be one of {', '.join(ROLES)}, not {self.role!r}"
            raise InputError(message, "option", option="role", value=self.role)


Change = Exclusion | Edit | RoleChange


@dataclass(frozen=True)
class Changes:
    """How the data that is fitted differs from the file, which is never written to."""

    exclusions: tuple[Exclusion, ...] = ()
    edits: tuple[Edit, ...] = ()
    roles: tuple[RoleChange, ...] = ()

    @classmethod
    def of(cls, *changes: Change) -> "Changes":
        return cls(
            tuple(each for each in changes if isinstance(each, Exclusion)),
            tuple(each for each in changes if isinstance(each, Edit)),
            tuple(each for each in changes if isinstance(each, RoleChange)),
        )

    def __iter__(self) -> Iterator[Change]:
        yield from self.exclusions
        yield from self.edits
        yield from self.roles

    @lazy
    def by_line(self) -> dict[int, list[Change]]:
        """The changes to the file's own rows."""
        found: dict[int, list[Change]] = {}
        for change in self:
            if change.mark:
                found.setdefault(change.mark.line, []).append(change)
        return found

    @lazy
    def decisions(self) -> Counter[Hashable]:
        """Each change without its line, which is not part of what was decided."""
        found: Counter[Hashable] = Counter()
        for change in self:
            decided = tuple(value for name, value in vars(change).items() if name != "mark")
            found[type(change).__name__, change.mark and change.mark.identity, decided] += 1
        return found


@dataclass(frozen=True)
class Pin:
    """A fit kept for comparison, with all that it was made from.

    One with no `choice`, as in a lesson, is of whichever rows and columns are on show.
    """

    spec: Spec
    changes: Changes = Changes()
    choice: Choice | None = None
    group: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    scenario: "Scenario | None" = None
    #: The hash of the data when it was pinned.
    sha256: str = ""


@dataclass(frozen=True)
class Source:
    """Where the rows come from: a path, "-" for standard input, or a simulated sample."""

    path: str = "-"
    options: ReadOptions = field(default_factory=ReadOptions)
    scenario: "Scenario | None" = None
    #: A file of held-out rows for sweeps.
    test: str | None = None

    @property
    def piped(self) -> bool:
        return self.path == "-" and self.scenario is None

    @property
    def files(self) -> tuple[str, ...]:
        """The user's files, which nothing may write to. Standard input, "-", may be one too."""
        data = None if self.scenario else self.path
        return tuple(path for path in (data, self.options.layout, self.test) if path)


@dataclass(frozen=True)
class Workspace:
    source: Source = field(default_factory=Source)
    choice: Choice = field(default_factory=Choice)
    spec: Spec = field(default_factory=Spec)
    changes: Changes = Changes()
    pins: tuple[Pin, ...] = ()
    #: With `choice.by`, the group on show; None means the first in the dashboard, and all in a report.
    group: str | None = None
    #: How far a recovery may be from 100%, in per cent: in general, and at the lowest standard.
    accept: tuple[float, float] | None = None
    #: Whether x and y are drawn on log axes. None leaves that to the data.
    log_axes: tuple[bool, bool] | None = None

    def __post_init__(self) -> None:
        if self.spec.share and self.choice.by is None:
            raise InputError("there are no groups to share parameters between", "no_groups", option="share")
        if self.accept is not None and not all(0 < limit <= 100 for limit in self.accept):
            message = "accept must be percentages above 0 and up to 100, as 15,20"
            raise InputError(message, "option", option="accept", value=self.accept)

    def decisions(self) -> Counter[Hashable]:
        """Each exclusion, what-if, role and pin, wherever its row is now: the work that must not be lost."""
        return self.changes.decisions + Counter(self.pins)

    def holds_all_of(self, other: "Workspace") -> bool:
        """Whether it has every decision of the other."""
        same = self.changes is other.changes and self.pins is other.pins
        return same or other.decisions() <= self.decisions()

    @property
    def has_decisions(self) -> bool:
        return bool(self.pins or self.changes.decisions)
