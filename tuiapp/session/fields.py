"""The settings that the side pane lists: how each is shown, typed and nudged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.analysis.simulation import CURVES, TAILS
from engine.digits import brief
from engine.errors import InputError
from engine.losses import LOSSES
from engine.spec import MAX_DEGREE, PENALTIES, STARTS
from tuiapp.session.session import Session
from tuiapp.tables.weights import RULES

MAX_SIMULATED = 100_000


def rung(value: float, by: int, ladder: Sequence[float] = (1, 1.5, 2, 3, 5, 7)) -> float:
    """The next round value above or below, on a log scale."""
    power = math.floor(math.log10(value))
    rungs = [float(f"{factor}e{p}") for p in range(power - 1, power + 2) for factor in ladder]
    return (
        min(x for x in rungs if x > value * 1.001) if by > 0 else max(x for x in rungs if x < value / 1.001)
    )


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    #: The values in order, for a setting that is chosen; otherwise the next value up or down from a number.
    steps: Sequence[Any] | Callable[[Session, float, int], float]
    #: Whose option it is: the fit's, the simulated sample's or the choice of columns'.
    owner: str = "spec"

    @property
    def typed(self) -> bool:
        return callable(self.steps)

    def value(self, session: Session) -> Any:
        workspace = session.workspace
        return getattr(
            workspace.source.scenario if self.owner == "scenario" else getattr(workspace, self.owner),
            self.name,
        )

    def applies(self, session: Session) -> bool:
        return self.owner != "spec" or session.workspace.spec.uses(self.name)

    def require_effect(self, session: Session) -> None:
        if not self.applies(session):
            raise InputError(f"{self.label} has no effect with these settings")

    def outcome(self, session: Session) -> float | None:
        """What `auto` or `cv` came to, at the iteration on show."""
        step = session.shown
        if step is None or not isinstance(self.value(session), str) or not self.typed:
            return None
        return step.delta if self.name == "delta" else getattr(step.spec, self.name)

    def text(self, session: Session) -> str:
        value = self.value(session)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if value is None:
            return "by loss" if self.name == "start" else "none"
        return brief(value, 6) if isinstance(value, float) else str(value)

    def set(self, session: Session, value: Any, merge: bool = False) -> None:
        """Raises InputError, changing nothing, for a bad value."""
        action, workspace = f"change of {self.label}", session.workspace
        if self.owner == "spec":
            options = {self.name: value}
            if self.name == "loss" and LOSSES[value].classifies:
                options["start"] = None
            session.set(action, merge, **options)
        elif self.owner == "choice":
            session.change(action, merge, choice=replace(workspace.choice, **{self.name: value}))
        else:
            resample(session, action, merge, **{self.name: self._parsed(session, value)})

    def _parsed(self, session: Session, value: Any) -> Any:
        if not self.typed:
            return value
        kind = int if self.name in ("n", "outliers") else float
        try:
            number = kind(value)
        except ValueError:
            raise InputError(
                f"{self.label} must be a {'whole ' * (kind is int)}number, not {value!r}"
            ) from None
        if self.name == "n" and number > MAX_SIMULATED:
            raise InputError(f"the sample size must be at most {MAX_SIMULATED:,}")
        return number

    def nudge(self, session: Session, by: int) -> None:
        self.require_effect(session)
        value = self.value(session)
        if callable(self.steps):
            start = (self.outcome(session) or 0) if isinstance(value, str) else value
            self.set(session, self.steps(session, start, by))
        else:
            options = [*self.steps, *[value] * (value not in self.steps)]
            self.set(session, options[(options.index(value) + by) % len(options)])


def resample(session: Session, action: str, merge: bool = False, **changes: Any) -> None:
    """Another simulated sample. Marks on the rows of the last one mean nothing in it."""
    source = session.workspace.source
    if source.scenario is None:
        raise InputError("this data is not simulated")
    if "n" in changes:
        changes["outliers"] = min(source.scenario.outliers, changes["n"])
    source = replace(source, scenario=replace(source.scenario, **changes))
    session.change(action, merge, source=source, changes=type(session.changes)())


def _lam(session: Session, value: float, by: int) -> float:
    """λ leaves zero where it starts to matter, which for a lasso depends on y's units."""
    scale = session.shown and session.shown.scale
    first = rung(1e-3 * (scale if scale and session.workspace.spec.alpha else 1) * 0.99, 1, (1,))
    if not value:
        return first if by > 0 else 0
    lower = rung(value, by, (1, 2, 5))
    return lower if by > 0 or value != first else 0


def _from_zero(first: float) -> Callable[[Session, float, int], float]:
    return lambda _, value, by: max(first, rung(value or first / 2, by)) if by > 0 or value > first else 0


def _by(size: float, low: float, high: float) -> Callable[[Session, float, int], float]:
    return lambda _, value, by: max(low, min(high, round(value + by * size, 6)))


LOSS = Field("loss", "loss", tuple(LOSSES))
DELTA = Field("delta", "δ", lambda _, value, by: rung(value or 1, by))
LAM = Field("lam", "λ", _lam)
DEGREE = Field("degree", "degree", _by(1, 1, MAX_DEGREE))
PENALTY = Field("penalty", "penalty", PENALTIES)
TAU = Field("tau", "τ", _by(0.05, 0.05, 0.95))
ALPHA = Field("l1_ratio", "α", _by(0.1, 0, 1))
OTHERS = (
    Field("start", "start", (None, *STARTS)),
    Field("intercept", "intercept", (True, False)),
    Field("standardize", "scaling", (True, False)),
    Field("weights", "weights", (None, *RULES), "choice"),
)
SIMULATED = (
    Field("n", "rows", lambda _, value, by: max(5, int(rung(value, by, (1, 2, 4, 7)))), "scenario"),
    Field("curve", "curve", tuple(CURVES), "scenario"),
    Field("noise", "noise", _from_zero(0.01), "scenario"),
    Field("tails", "tails", TAILS, "scenario"),
    Field("outliers", "outliers", _by(1, 0, MAX_SIMULATED), "scenario"),
    Field("lift", "lift", lambda _, value, by: value + by * max(1, abs(value) // 5), "scenario"),
    Field("leverage", "leverage", _from_zero(0.5), "scenario"),
)


def fields_of(session: Session) -> list[Field]:
    """τ and α come forward only when they matter, so that the first four rows are always the useful ones."""
    spec = session.workspace.spec
    first = [TAU] * spec.uses("tau") + [DELTA, LAM, DEGREE, PENALTY] + [ALPHA] * spec.uses("l1_ratio")
    return [*first, *(SIMULATED if session.workspace.source.scenario else ()), *OTHERS]
