"""Spec: the frozen, validated, serialisable options of a fit. Every interface builds one."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from engine import options as grammar
from engine.caching import lazy
from engine.errors import InputError
from engine.losses import LOSS_OPTIONS, LOSSES, Loss
from engine.options import Bounds, Option, Values

PENALTIES = ("none", "ridge", "lasso", "elasticnet")
STARTS = ("l2", "robust")
INTERVALS = ("auto", "classical", "bootstrap")
#: The prior weights that the engine works out from the fit itself.
WEIGHT_RULES = ("auto", "1/y", "1/y2")
#: The options that cross-validation can choose, in the order in which it settles them.
TUNABLE = ("degree", "lam", "delta")
MAX_DEGREE = 20
LINEAR = "linear"


def _model(text: Any) -> str:
    """A formula keeps its letter case, since it names columns."""
    if not (model := str.strip(text)):
        raise ValueError(text)
    return LINEAR if model.lower() == LINEAR else model


def _weight_rule(text: Any) -> str:
    rule = str.strip(text).lower().replace("^2", "2").replace("²", "2")
    if rule not in WEIGHT_RULES:
        raise ValueError(text)
    return rule


_GENERAL = (
    Option("loss", "huber", "one of the losses below", LOSSES.keys()),
    Option(
        "delta",
        "auto",
        "where the loss changes, in y's units; or auto, or cv",
        ("auto", "cv"),
        (1e-100, 1e100),
        "a positive number between 1e-100 and 1e100, auto or cv",
        "δ",
        "D",
    ),
    Option("penalty", "none", f"{', '.join(PENALTIES)}; a lam alone means ridge", PENALTIES),
    Option(
        "lam",
        0.0,
        "the penalty's strength, or cv; a penalty alone means cv",
        ("cv",),
        (0, 1e100),
        "a number from 0 up, or cv",
        "λ",
        "L",
    ),
    Option("l1_ratio", 0.5, "the lasso's share of an elastic net", (), (0, 1), "from 0 to 1", "α", "A"),
    Option(
        "degree",
        1,
        f"the highest power of each x, up to {MAX_DEGREE}; or cv",
        ("cv",),
        (1, MAX_DEGREE),
        metavar="N",
    ),
    Option("standardize", True, "penalise coefficients in their predictors' standard deviations"),
    Option("intercept", True, "fit a constant term"),
    Option("start", None, f"{' or '.join(STARTS)}, in place of the loss's own start", STARTS),
    Option(
        "weights",
        None,
        "prior weights from the noise, or of the fitted values",
        WEIGHT_RULES,
        parse=_weight_rule,
    ),
    Option("intervals", "auto", "auto follows the noise; classical assumes it even; or bootstrap", INTERVALS),
    Option(
        "model",
        LINEAR,
        "linear, a named curve, or a formula such as a*exp(-k*x)",
        wanted="linear, a named curve or a formula",
        metavar="CURVE",
        parse=_model,
    ),
    Option(
        "guess",
        (),
        "where to start",
        wanted="numbers by name, as k=1,c=0",
        metavar="K=V,…",
        parse=grammar.values,
    ),
    Option(
        "fix",
        (),
        "parameters to hold",
        wanted="numbers by name, as k=1,c=0",
        metavar="K=V,…",
        parse=grammar.values,
    ),
    Option(
        "bounds",
        (),
        "limits on parameters; a blank end is open",
        wanted="ranges by name, as k=0:,c=-1:1",
        metavar="K=LOW:HIGH,…",
        parse=grammar.bounds,
    ),
    Option(
        "share",
        (),
        "parameters that all groups have in common",
        wanted="names, as top,hill",
        metavar="K,…",
        parse=grammar.names,
    ),
)
#: Every option by name, those that losses declare included. Flags and settings are made from it.
OPTIONS: Mapping[str, Option] = ChainMap(LOSS_OPTIONS, {option.name: option for option in _GENERAL})

_LINEAR_ONLY = ("penalty", "lam", "degree", "intercept")
_CURVE_ONLY = ("guess", "fix", "bounds")


@dataclass(frozen=True, init=False, eq=False)
class Spec:
    """Options left out, or None, take their defaults; `penalty` and `lam` default from each other.

    A parameter that a loss declares is an option too, and `value` gives it.
    """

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
    weights: str | None = None
    intervals: str = "auto"
    model: str = LINEAR
    guess: Values = ()
    fix: Values = ()
    bounds: Bounds = ()
    share: tuple[str, ...] = ()

    def __init__(self, **options: Any) -> None:
        self._set({}, options)

    def _set(self, kept: dict[str, Any], changes: dict[str, Any]) -> None:
        given = dict(kept)
        for name, value in changes.items():
            if name not in OPTIONS:
                message = f"unknown option {name!r}; the options are {', '.join(OPTIONS)}"
                raise InputError(message, "unknown_option", option=name)
            given.pop(name, None)
            if value is not None:
                given[name] = OPTIONS[name].checked(value)
        given.setdefault("penalty", "ridge" if given.get("lam") else "none")
        given.setdefault("lam", 0.0 if given["penalty"] == "none" else "cv")
        vars(self).update(given, _given=given)
        self._refuse_conflicts()

    def _refuse_conflicts(self) -> None:
        classifies = LOSSES[self.loss].classifies
        if self.penalty == "none" and self.lam:
            message = f"lam is {self.lam} but penalty is none: name a penalty, or leave lam out"
            raise InputError(message, "conflict", option="lam", other="penalty")
        if classifies and self.start == "robust":
            raise InputError(f"{self.loss} has no robust start", "conflict", option="start", other="loss")
        if classifies and self.weights:
            message = f"{self.loss} has no noise for the weights {self.weights} to follow"
            raise InputError(message, "conflict", option="weights", other="loss")
        if classifies and not self.linear:
            message = f"a curve takes a regression loss, not {self.loss}"
            raise InputError(message, "conflict", option="loss", other="model")
        for name in _CURVE_ONLY if self.linear else _LINEAR_ONLY:
            if getattr(self, name) != getattr(Spec, name):
                why = "needs a curve as the model" if self.linear else "is for linear models, not curves"
                raise InputError(f"{name} {why}", "conflict", option=name, other="model")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self._values == other._values

    def __hash__(self) -> int:
        return hash(self._values)

    @lazy
    def _values(self) -> tuple[tuple[str, Any], ...]:
        given = vars(self)["_given"]
        return tuple(sorted(item for item in given.items() if item[1] != OPTIONS[item[0]].default))

    def value(self, option: str) -> Any:
        return getattr(self, option, OPTIONS[option].default)

    def to_dict(self) -> dict[str, Any]:
        """As `fit` takes them. `weights` is there only if it is a rule, so that an array can go beside."""
        return {name: self._plain(name) for name in OPTIONS if name != "weights" or self.weights}

    def _plain(self, option: str) -> Any:
        return dict(self.value(option)) if option in _CURVE_ONLY else self.value(option)

    def replace(self, **changes: Any) -> "Spec":
        """A copy with changes.

        `penalty` and `lam` follow each other as their defaults do. Another model drops the options that
        belonged to the last one.
        """
        kept = dict(vars(self)["_given"])
        if "lam" in changes and "penalty" not in changes and self.penalty == "none":
            del kept["penalty"]
        if "penalty" in changes and "lam" not in changes and "none" in (self.penalty, changes["penalty"]):
            del kept["lam"]
        if "model" in changes and OPTIONS["model"].checked(changes["model"] or LINEAR) != self.model:
            for name in (*_LINEAR_ONLY, *_CURVE_ONLY, "share"):
                kept.pop(name, None)
        spec = object.__new__(Spec)
        spec._set(kept, changes)
        return spec

    def make_loss(self) -> Loss:
        kind = LOSSES[self.loss]
        return kind(**{option.name: self.value(option.name) for option in kind.options})

    @property
    def linear(self) -> bool:
        return self.model == LINEAR

    @property
    def alpha(self) -> float:
        """The share of the penalty that is ‖b‖₁."""
        return {"lasso": 1.0, "elasticnet": self.l1_ratio}.get(self.penalty, 0.0)

    def uses(self, option: str) -> bool:
        """Whether the option has any effect, given the others."""
        loss = LOSSES[self.loss]
        if option in LOSS_OPTIONS:
            return any(own.name == option for own in loss.options)
        if option in _LINEAR_ONLY or option in _CURVE_ONLY:
            return self.linear == (option in _LINEAR_ONLY)
        return {
            "delta": loss.uses_delta(),
            "l1_ratio": self.penalty == "elasticnet",
            "standardize": self.penalty != "none",
            "start": not loss.classifies,
            "model": not loss.classifies,
            "weights": not loss.classifies,
        }.get(option, True)

    def changed(self) -> dict[str, Any]:
        """The options that have an effect and differ from their defaults: enough to repeat the fit."""
        differing = {name for name, _ in self._values}
        if self.penalty != "none":
            differing.add("lam")  # with a penalty named, a λ left out would mean cv
        return {name: self._plain(name) for name in OPTIONS if name in differing and self.uses(name)}
