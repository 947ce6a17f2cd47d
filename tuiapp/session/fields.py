"""The table of settings. The fit's are made from the engine's options, so a new one appears by itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

from engine import CURVES, LINEAR, LOSS_OPTIONS, LOSSES, OPTIONS, TAILS, TRUE_CURVES, Option
from tuiapp.session.field import (
    MAX_SIMULATED,
    DilutionField,
    Field,
    ReadingField,
    ScenarioField,
    Stepper,
    resample,
)
from tuiapp.session.session import Session
from tuiapp.tables.options import NO_DILUTION, NO_ROLES, ReadOptions
from tuiapp.tables.weights import RULES

__all__ = ["DEGREE", "DELTA", "LAM", "LOSS", "MODEL", "PENALTY", "SHARE", "SIMULATED", "WEIGHTS", "Field"]
__all__ += ["all_fields", "fields_of", "resample"]

#: Values within this ratio are the same round value, so that a nudge always moves on.
_SAME = 1.001
#: Below this, on standardised predictors, λ changes nothing that can be seen.
_FIRST_LAM = 1e-3

#: What people call each setting, for the palette's search.
_WORDS = {
    "loss": "robust, estimator, method, least squares, OLS, biweight, bisquare, median, LAD",
    "delta": "delta, threshold, cut-off, tuning constant",
    "tau": "tau, quantile, percentile",
    "penalty": "regularisation, regularization, ridge, lasso, elastic net, shrinkage",
    "lam": "lambda, regularisation strength, cross-validation",
    "l1_ratio": "alpha, l1 ratio, elastic net, mixing",
    "degree": "polynomial, quadratic, cubic, order",
    "standardize": "standardise, standardize, normalise, units",
    "intercept": "through the origin, force through zero, constant, offset",
    "start": "initial fit, high breakdown, S-estimate",
    "weights": "weighting, weighted, 1/x, 1/x2, 1/x², 1/y, 1/y2, heteroscedastic, uneven noise, WLS",
    "intervals": "confidence intervals, standard errors, uncertainty, CI, bootstrap, classical",
    "model": "curve, nonlinear, formula, equation, dose response, EC50, IC50, ELISA, exponential, half-life, "
    "Michaelis-Menten, Hill, Gaussian",
    "guess": "starting values, initial values",
    "fix": "hold, constrain, constant, fixed parameter",
    "bounds": "limits, constrain, range, positive",
    "share": "shared parameters, global fit, compare groups, parallel",
    "role": "standards, blanks, QC, controls, unknowns, sample type",
    "sample": "replicates, duplicates, label, pool",
    "dilution": "dilution factor, diluted",
    "accept": "acceptance, recovery, tolerance, pass, fail, QC",
    "sheet": "worksheet, Excel, tab",
    "decimal": "decimal comma, decimal point, thousands",
    "date_order": "day first, month first, year first, date format",
    "table": "section, block, another table",
    "header_line": "column names, skip rows",
    "encoding": "character set, charset, code page, garbled",
    "layout": "plate map, plate layout, wells, template",
}


def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORDS[name].split(", ")) if name in _WORDS else ()


def next_round(value: float, by: int, factors: Sequence[float] = (1, 1.5, 2, 3, 5, 7)) -> float:
    """The next round value above or below, on a log scale."""
    power = math.floor(math.log10(value))
    values = [float(f"{factor}e{p}") for p in range(power - 1, power + 2) for factor in factors]
    if by > 0:
        return min(x for x in values if x > value * _SAME)
    return max(x for x in values if x < value / _SAME)


def _lam(session: Session, value: float, by: int) -> float:
    """λ leaves zero where it starts to matter, which for a lasso depends on y's units."""
    scale = session.shown and session.shown.scale
    unit = scale if scale and session.workspace.spec.alpha else 1
    first = next_round(_FIRST_LAM * unit / _SAME**2, 1, (1,))
    if not value:
        return first if by > 0 else 0
    return next_round(value, by, (1, 2, 5)) if by > 0 or value != first else 0


def _from_zero(first: float) -> Stepper:
    def step(_: Session, value: float, by: int) -> float:
        return max(first, next_round(value or first / 2, by)) if by > 0 or value > first else 0

    return step


def _by(size: float, low: float, high: float) -> Stepper:
    return lambda _, value, by: max(low, min(high, round(value + by * size, 6)))


def _stepper(option: Option) -> Stepper | None:
    """Whole numbers go by ones, a positive quantity by round values, and any other by twentieths."""
    if option.limits is None:
        return None
    low, high = option.limits
    if isinstance(option.default, int):
        return _by(1, low, high)
    if low >= 0 and high > 1:
        return lambda _, value, by: max(low, min(high, next_round(value or 1, by)))
    return _by((high - low) / 20, low, high)


def _of_option(name: str, **own: Any) -> Field:
    option = OPTIONS[name]
    choices: list[Any] = [True, False] if isinstance(option.default, bool) else list(option.words)
    if choices and option.default is None:
        choices.insert(0, None)

    def applies(session: Session) -> bool:
        return session.workspace.spec.uses(name)

    typed = option.limits is not None or option.parse is not None
    made = Field(name, option.label, option.help, _words(name), lambda _: choices, _stepper(option), typed)
    return replace(replace(made, applies=applies, listed=applies), **own)


def _losses(session: Session) -> list[str]:
    linear = session.workspace.spec.linear
    return [name for name, loss in LOSSES.items() if linear or not loss.classifies]


def _weights(session: Session) -> list[str | None]:
    """The rules that can apply. A column is typed, or marked among the columns."""
    dataset = session.run.sample.dataset if session.run else None
    rules = list(dict.fromkeys(RULES.values())) if dataset is None or dataset.x_units else []
    return [None, *rules, *(OPTIONS["weights"].words if session.workspace.spec.uses("weights") else ())]


def _models(session: Session) -> tuple[str, ...]:
    """The named curves are of one predictor."""
    several = session.run is not None and session.run.sample.X.shape[1] > 1
    return (LINEAR,) if several else (LINEAR, *CURVES)


def _shares(session: Session) -> list[tuple[str, ...]]:
    """None, then each parameter alone."""
    step = session.shown
    return [(), *((term,) for term in (step.terms if step else ()))]


def _always(_: Session) -> bool:
    return True


def _has_groups(session: Session) -> bool:
    return session.workspace.choice.by is not None


LOSS = _of_option("loss", choices=_losses, help="how much a large residual counts")
DELTA = _of_option("delta", listed=_always)
LAM = _of_option("lam", step=_lam)
DEGREE = _of_option("degree")
PENALTY = _of_option("penalty")
WEIGHTS = _of_option(
    "weights",
    choices=_weights,
    applies=_always,
    listed=_always,
    help="prior weights: a rule such as 1/x, auto to follow the noise, or a column",
)
MODEL = _of_option("model", choices=_models)
SHARE = _of_option("share", choices=_shares, applies=_has_groups, listed=_has_groups)
_FIRST = (
    DELTA,
    LAM,
    WEIGHTS,
    MODEL,
    *(_of_option(name) for name in ("fix", "guess", "bounds")),
    DEGREE,
    PENALTY,
    _of_option("l1_ratio", step=_by(0.1, 0, 1)),
    SHARE,
)
_LAST = (
    _of_option("intervals"),
    _of_option("intercept"),
    _of_option("start", unset="by loss"),
    _of_option("standardize", label="scaling"),
)
_TAU = _of_option("tau", step=_by(0.05, 0.05, 0.95))


def _is_simulated(session: Session) -> bool:
    return session.workspace.source.scenario is not None


def _of_scenario(name: str, label: str, text: str, values: Stepper | Sequence[str]) -> Field:
    made = ScenarioField(name, label, text, ("simulator",), applies=_is_simulated, listed=_is_simulated)
    return (
        replace(made, step=values, typed=True)
        if callable(values)
        else replace(made, choices=lambda _: values)
    )


SIMULATED = (
    _of_scenario(
        "n", "rows", "the sample size", lambda _, n, by: max(5, int(next_round(n, by, (1, 2, 4, 7))))
    ),
    _of_scenario("curve", "curve", "the true curve", tuple(TRUE_CURVES)),
    _of_scenario("noise", "noise", "the standard deviation of the noise", _from_zero(0.01)),
    _of_scenario("tails", "tails", "the distribution of the noise", TAILS),
    _of_scenario("outliers", "outliers", "how many rows are bad", _by(1, 0, MAX_SIMULATED)),
    _of_scenario(
        "lift", "lift", "how far up the bad rows are", lambda _, y, by: y + by * max(1, abs(y) // 5)
    ),
    _of_scenario("leverage", "leverage", "how far to the right the bad rows are", _from_zero(0.5)),
)


def _is_run(session: Session) -> bool:
    """Whether the file is a calibration run, not a plain one of x and y."""
    dataset = session.run.sample.dataset if session.run else None
    return dataset is not None and bool(dataset.has_roles or dataset.unknowns)


def _is_file(session: Session) -> bool:
    return not _is_simulated(session)


def _columns(kind: str, *also: str) -> Callable[[Session], list[str | None]]:
    """The columns of this kind that are not fitted."""

    def choices(session: Session) -> list[str | None]:
        choice = session.run.workspace.choice if session.run else session.workspace.choice
        columns = session.table.columns if session.table else ()
        taken = {choice.y, *choice.more_y, *choice.x}
        return [None, *also, *(each.name for each in columns if each.kind == kind and each.name not in taken)]

    return choices


def _dilutions(session: Session) -> list[str | None]:
    """Where a column was found, it stands in the place of auto."""
    choices = _columns("number", NO_DILUTION)(session)
    if session.workspace.choice.dilution is None and session.run and session.run.workspace.choice.dilution:
        return choices[1:]
    return choices


def _of_run(name: str, text: str, choices: Callable[[Session], Sequence[Any]], unset: str) -> Field:
    return Field(name, name, text, _words(name), choices, None, True, unset, _is_file, _is_run)


_RUN = (
    _of_run(
        "accept",
        "how far recoveries may be from 100%: in general, and at the lowest standard",
        lambda _: (None, (10.0, 15.0), (15.0, 20.0), (20.0, 25.0)),
        "default",
    ),
    _of_run(
        "role", "the column that says standard, blank, QC or unknown", _columns("text", NO_ROLES), "auto"
    ),
    _of_run("sample", "the column of labels that replicates share", _columns("text"), "auto"),
    DilutionField(**vars(_of_run("dilution", "the column of dilution factors", _dilutions, "auto"))),
)


def _tables(session: Session) -> list[str]:
    listings = session.table.listings if session.table else ()
    return [str(listing.number) for listing in listings] if len(listings) > 1 else []


def _of_reading(name: str, text: str, choices: Sequence[str]) -> Field:
    """Listed only where the file raises the question. The palette has them all."""

    def listed(session: Session) -> bool:
        if (table := session.table) is None:
            return False
        if name == "table":
            return len(table.listings) > 1
        if name == "layout":
            return bool(table.part(0))
        return any(getattr(note, "kind", None) == name for note in table.notes)

    values = _tables if name == "table" else lambda _: (None, *choices) if choices else ()
    label, unset = name.removesuffix("_line").replace("_", " "), "none" if name == "layout" else "auto"
    return ReadingField(name, label, text, _words(name), values, None, not choices, unset, _is_file, listed)


_READING = tuple(
    _of_reading(option.name, option.metadata["help"], option.metadata.get("choices", ()))
    for option in fields(ReadOptions)
)


def all_fields() -> list[Field]:
    """Every setting, the most used first. A loss's own parameters lead: they show only under that loss."""
    placed = {each.name for each in (LOSS, _TAU, *_FIRST, *_LAST)}
    new = {name: _of_option(name) for name in OPTIONS if name not in placed}
    of_losses = [_TAU, *(new.pop(name) for name in LOSS_OPTIONS if name in new)]
    return [LOSS, *of_losses, *_FIRST, *SIMULATED, *_RUN, *_LAST, *new.values(), *_READING]


def fields_of(session: Session) -> list[Field]:
    """The rows of the settings pane: those that apply here, and any of the file's that have been set."""
    return [
        each
        for each in all_fields()
        if each != LOSS
        and (each.listed(session) or (each in (*_RUN, *_READING) and each.value(session) is not None))
    ]
