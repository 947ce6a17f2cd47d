"""Workspace: everything the user has decided, as one immutable value. It imports no numpy."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.spec import Spec
from tuiapp.tables.options import Choice, ReadOptions

if TYPE_CHECKING:
    from engine.analysis.simulation import Scenario


@dataclass(frozen=True)
class Mark:
    """A row of the file. The fingerprint, empty until anchored, finds it again after the file changes."""

    line: int
    fingerprint: str = ""
    #: How many rows had this fingerprint. If fewer do now, the marked one may be among those deleted.
    copies: int = field(default=1, compare=False)


@dataclass(frozen=True)
class Exclusion:
    mark: Mark
    reason: str = ""


@dataclass(frozen=True)
class Edit:
    """A what-if: the row at `mark` moved to (x, y), or with no mark a new point there, in `group`."""

    mark: Mark | None
    x: tuple[float, ...]
    y: float
    group: str | None = None


@dataclass(frozen=True)
class Changes:
    """How the data that is fitted differs from the file, which is never written to."""

    exclusions: tuple[Exclusion, ...] = ()
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Pin:
    """A fit kept for comparison: its options, and the changes in force when it was pinned."""

    spec: Spec
    changes: Changes = Changes()


@dataclass(frozen=True)
class Source:
    """Where the rows come from: a path, "-" for standard input, or a simulated sample."""

    path: str = "-"
    options: ReadOptions = field(default_factory=ReadOptions)
    scenario: "Scenario | None" = None
    #: A file of held-out rows for sweeps.
    test: str | None = None

    @property
    def files(self) -> tuple[str, ...]:
        """The user's files, which nothing may write to."""
        return tuple(path for path in (self.path, self.test) if path and path != "-")


@dataclass(frozen=True)
class Workspace:
    source: Source = field(default_factory=Source)
    choice: Choice = field(default_factory=Choice)
    spec: Spec = field(default_factory=Spec)
    changes: Changes = Changes()
    pins: tuple[Pin, ...] = ()
    #: With `choice.by`, the group on show; None means the first in the dashboard, and all in a report.
    group: str | None = None
