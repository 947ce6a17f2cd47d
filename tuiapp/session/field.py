"""Field: one setting of the dashboard, and how it is shown, chosen, typed and nudged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from engine import CURVES, LINEAR, LOSSES, InputError, as_text, brief, parse
from tuiapp.session.session import Session
from tuiapp.workspace.settings import differences, value_of
from tuiapp.workspace.state import Changes

MAX_SIMULATED = 100_000

#: The next value up or down from a number.
Stepper = Callable[[Session, float, int], float]


@dataclass(frozen=True, eq=False)
class Field:
    """An option of the workspace. Two fields of one name are the same field."""

    name: str
    label: str
    help: str
    #: What else people call it, for the palette's search.
    words: tuple[str, ...] = ()
    #: The values that can be picked from a list.
    choices: Callable[[Session], Sequence[Any]] = lambda _: ()
    step: Stepper | None = None
    typed: bool = False
    #: What None, or an empty list, is shown and typed as.
    unset: str = "none"
    #: Whether it has any effect, and whether it is listed although it has its default.
    applies: Callable[[Session], bool] = field(default=lambda _: True)
    listed: Callable[[Session], bool] = field(default=lambda _: True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Field) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def live(self) -> bool:
        """Whether the fit follows each keystroke, as it can for a number."""
        return self.step is not None

    def value(self, session: Session) -> Any:
        return value_of(session.workspace, self.name)

    def was_changed_last(self, session: Session) -> bool:
        past = session.history.past
        return bool(past) and self.name in differences(past[-1].workspace, session.workspace)

    def spell(self, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if value is None or value == ():
            return self.unset
        if isinstance(value, tuple) and all(isinstance(each, float) for each in value):
            return ",".join(brief(each, 6) for each in value)
        return brief(value, 6) if isinstance(value, float) else as_text(value)

    def text(self, session: Session) -> str:
        return self.spell(self.value(session))

    def outcome(self, session: Session) -> float | None:
        """What `auto` or `cv` came to, at the iteration on show."""
        step = session.shown
        if step is None or self.step is None or not isinstance(self.value(session), str):
            return None
        found = step.delta if self.name == "delta" else step.spec.value(self.name)
        return None if isinstance(found, str) else found

    def require_effect(self, session: Session) -> None:
        if not self.applies(session):
            raise InputError(f"{self.label} has no effect with these settings", "no_effect", option=self.name)

    def set(self, session: Session, value: Any, merge: bool = False) -> None:
        """A value, or its text. Raises InputError, changing nothing, for a bad one."""
        if isinstance(value, str):
            spelt = {self.spell(each): each for each in (self.value(session), *self.choices(session))}
            text = value.strip()
            value = spelt.get(text, None if text.lower() in ("", self.unset) else text)
        try:
            self._store(session, value, merge)
        except InputError as error:
            if error.kind != "option" or (wanted := error.data.get("wanted")) is None:
                raise
            raise InputError(
                f"{self.label} must be {wanted}, not {value!r}", "option", **error.data
            ) from None

    def _store(self, session: Session, value: Any, merge: bool) -> None:
        options = {self.name: value}
        if self.name == "loss" and value in LOSSES and LOSSES[value].classifies:
            options["start"] = None
            if session.workspace.spec.weights:
                options["weights"] = None
        if self.name == "model" and value is not None and value.lower() not in (LINEAR, *CURVES):
            parse(value)
        session.set(f"change of {self.label}", merge, **options)

    def nudge(self, session: Session, by: int) -> None:
        self.require_effect(session)
        value = self.value(session)
        if self.step is not None:
            start = (self.outcome(session) or 0) if isinstance(value, str) else value or 0
            self.set(session, self.step(session, start, by))
        elif choices := list(self.choices(session)):
            if value not in choices:
                choices.append(value)
            self.set(session, choices[(choices.index(value) + by) % len(choices)])
        else:
            raise InputError(f"{self.label} is typed, not chosen", "typed_only", option=self.name)


class ReadingField(Field):
    """An answer about how the file is to be read."""

    def _store(self, session: Session, value: Any, merge: bool) -> None:
        if self.name == "header_line" and isinstance(value, str):
            value = _number(self, int, value)
        session.set_read_option(self.name, value)


class DilutionField(Field):
    """It shows the column that results are multiplied by, whether that was named or found."""

    def value(self, session: Session) -> Any:
        run = session.run
        found = run.workspace.choice.dilution if run and run.asked.choice.dilution is None else None
        return super().value(session) or found


class ScenarioField(Field):
    """A setting of the simulator."""

    def value(self, session: Session) -> Any:
        return getattr(session.workspace.source.scenario, self.name, None)

    def _store(self, session: Session, value: Any, merge: bool) -> None:
        if self.typed:
            value = _number(self, int if self.name in ("n", "outliers") else float, value)
        if self.name == "n" and value > MAX_SIMULATED:
            raise InputError(f"the sample size must be at most {MAX_SIMULATED:,}", "option", option="n")
        resample(session, f"change of {self.label}", merge, **{self.name: value})


def _number(setting: Field, kind: type[float], value: Any) -> float:
    try:
        return kind(value)
    except (TypeError, ValueError):
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(
            f"{setting.label} must be {wanted}, not {value!r}", "option", option=setting.name
        ) from None


def resample(session: Session, action: str, merge: bool = False, **changes: Any) -> None:
    """Another simulated sample. Marks on the rows of the last one mean nothing in it."""
    source = session.workspace.source
    if source.scenario is None:
        raise InputError("this data is not simulated", "not_simulated")
    if "n" in changes:
        changes["outliers"] = min(source.scenario.outliers, changes["n"])
    source = replace(source, scenario=replace(source.scenario, **changes))
    session.change(action, merge, source=source, changes=Changes())
