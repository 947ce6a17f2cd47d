"""Spec: the frozen, validated, serialisable options of a fit. Every interface builds one."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from engine.errors import InputError
from engine.losses import LOSSES, Loss

PENALTIES = ("none", "ridge", "lasso", "elasticnet")
STARTS = ("l2", "robust")
#: The options that cross-validation can choose, in the order in which it settles them.
TUNABLE = ("degree", "lam", "delta")
MAX_DEGREE = 20


def _number(value: Any) -> float:
    """A number or its spelling; NaN, which fails every range check, for anything else."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _checked(name: str, value: Any) -> Any:
    """The value in its standard form. Text is accepted wherever a number is, as flags and inputs give it."""
    if isinstance(value, str):
        value = value.strip().lower()
    x = _number(value)
    words: tuple[Any, ...] = ()
    fits = False
    match name:
        case "loss" | "penalty" | "start":
            words = {"loss": tuple(LOSSES), "penalty": PENALTIES, "start": STARTS}[name]
            wanted = "one of " + ", ".join(words)
        case "delta":
            words, fits, wanted = ("auto", "cv"), 0 < x < math.inf, "a positive number, auto or cv"
            if fits and not 1e-100 <= x <= 1e100:
                fits, wanted = False, "between 1e-100 and 1e100"
        case "lam":
            words, fits, wanted = ("cv",), 0 <= x <= 1e100, "a number from 0 up, or cv"
        case "degree":
            words, fits = ("cv",), 1 <= x <= MAX_DEGREE and x == int(x)
            wanted = f"a whole number from 1 to {MAX_DEGREE}, or cv"
        case "tau":
            fits, wanted = 0 < x < 1, "between 0 and 1"
        case "l1_ratio":
            fits, wanted = 0 <= x <= 1, "from 0 to 1"
        case _:
            if not hasattr(value, "__len__") and value in (True, False):
                return bool(value)
            wanted = "true or false"
    if fits:
        return int(x) if name == "degree" else x
    if isinstance(value, str) and value in words:
        return value
    raise InputError(f"{name} must be {wanted}, not {value!r}")


@dataclass(frozen=True, init=False)
class Spec:
    """Options left out, or None, take their defaults; `penalty` and `lam` default from each other."""

    loss: str = "huber"
    delta: float | Literal["auto", "cv"] = "auto"
    tau: float = 0.5
    penalty: str = "none"
    lam: float | Literal["cv"] = 0.0
    l1_ratio: float = 0.5
    degree: int | Literal["cv"] = 1
    standardize: bool = True
    intercept: bool = True
    start: str | None = None

    def __init__(self, **options: Any) -> None:
        if unknown := options.keys() - OPTIONS:
            raise InputError(f"unknown option {min(unknown)!r}; the options are {', '.join(OPTIONS)}")
        given = {name: _checked(name, value) for name, value in options.items() if value is not None}
        given.setdefault("penalty", "ridge" if given.get("lam") else "none")
        given.setdefault("lam", 0.0 if given["penalty"] == "none" else "cv")
        vars(self).update(given)
        if self.penalty == "none" and self.lam:
            raise InputError(f"lam is {self.lam} but penalty is none: name a penalty, or leave lam out")
        if self.start == "robust" and LOSSES[self.loss].classifies:
            raise InputError(f"{self.loss} has no robust start")

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def replace(self, **changes: Any) -> "Spec":
        """A copy with changes. `penalty` and `lam` follow each other as their defaults do."""
        options = {**vars(self), **changes}
        if "lam" in changes and "penalty" not in changes and self.penalty == "none":
            del options["penalty"]
        if "penalty" in changes and "lam" not in changes and "none" in (self.penalty, changes["penalty"]):
            del options["lam"]
        return Spec(**options)

    def make_loss(self) -> Loss:
        return LOSSES[self.loss](self.tau)

    @property
    def alpha(self) -> float:
        """The share of the penalty that is ‖b‖₁."""
        return {"lasso": 1.0, "elasticnet": self.l1_ratio}.get(self.penalty, 0.0)

    def uses(self, option: str) -> bool:
        """Whether the option has any effect, given the others."""
        loss = LOSSES[self.loss]
        return {
            "delta": loss.uses_delta(),
            "tau": loss.uses_tau,
            "l1_ratio": self.penalty == "elasticnet",
            "standardize": self.penalty != "none",
            "start": not loss.classifies,
        }.get(option, True)

    def changed(self) -> dict[str, Any]:
        """The options that have an effect and differ from their defaults: enough to repeat the fit."""
        return {
            field.name: value
            for field in fields(self)
            if self.uses(field.name)
            and ((value := getattr(self, field.name)) != field.default or self._names_zero(field.name))
        }

    def _names_zero(self, option: str) -> bool:
        """With a penalty named, a λ left out would mean cv."""
        return option == "lam" and self.penalty != "none"


OPTIONS = tuple(field.name for field in fields(Spec))
