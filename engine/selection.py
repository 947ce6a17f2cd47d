"""Sweeps over δ, λ or the degree, and the settling of `cv` by them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from engine.arrays import Data, Floats
from engine.caching import lazy
from engine.errors import InputError
from engine.losses import LOSSES, Loss
from engine.records import Fit
from engine.spec import TUNABLE, Spec
from engine.validation import CrossValidation, HeldOut, Progress, Refitter, choices, grid, unsettled

MAX_VALUES = 1000


@dataclass(frozen=True, eq=False)
class Trial:
    """One value of a sweep: its fit to all rows, and how that does. Errors that do not apply are None."""

    value: float
    fit: Fit
    #: The mean squared residual; for a classifying loss, the 0-1 error.
    train_mse: float
    test_mse: float | None
    #: The Euclidean distance of the intercept and coefficients from the true ones.
    distance: float | None
    #: The cross-validation score, on the rows fitted and on held-out rows, and the latter's standard error.
    train_error: float | None = None
    cv_error: float | None = None
    cv_se: float | None = None

    @property
    def intercept(self) -> float:
        return self.fit.intercept

    @property
    def coef(self) -> Floats:
        return self.fit.coef

    @property
    def beyond(self) -> int | None:
        return self.fit.beyond

    @property
    def nonzero(self) -> int:
        return int(np.count_nonzero(self.coef))

    @property
    def dof(self) -> float:
        return self.fit.dof

    @property
    def risk(self) -> float:
        return self.fit.objective - self.fit.penalty

    @property
    def penalty(self) -> float:
        return self.fit.penalty

    @property
    def capacity(self) -> float:
        """√(d·(ln(n/d) + 1)/n) for d parameters: an order of magnitude for the gap, not a guarantee."""
        share = min(1.0, self.fit.problem.A.shape[1] / self.fit.n)
        return float(np.sqrt(share * (1 - np.log(share))))


@dataclass(frozen=True, eq=False)
class Sweep(Sequence[Trial]):
    """Trials in the order of their values."""

    over: str
    spec: Spec
    trials: tuple[Trial, ...]
    #: Values that could not be fitted or cross-validated, each with the reason.
    skipped: tuple[tuple[float, str], ...]
    #: The share of the values tried so far.
    done: float
    #: Over δ: the fit at the automatic δ, which gives that δ and the noise level, and the l1 and l2 fits.
    references: dict[str, Fit]

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | Sequence[Trial]:
        return self.trials[index]

    def __len__(self) -> int:
        return len(self.trials)

    @lazy
    def _choices(self) -> tuple[Trial | None, Trial | None]:
        errors, spreads = (
            np.array([getattr(t, name) for t in self], dtype=float) for name in ("cv_error", "cv_se")
        )
        if np.isnan(errors).all():
            return None, None
        best, simplest = choices(self.over, [trial.value for trial in self], errors, spreads)
        return self[best], self[simplest]

    @property
    def best(self) -> Trial | None:
        """The trial of least cross-validated error."""
        return self._choices[0]

    @property
    def one_se(self) -> Trial | None:
        """The simplest trial within one standard error of the best: lowest degree, largest λ or δ."""
        return self._choices[1]

    def efficiency(self, trial: Trial) -> float | None:
        """Over δ: the efficiency at this δ under normal noise of the estimated level."""
        auto = self.references.get("auto")
        return efficiency(trial.fit.loss, trial.value / auto.noise) if auto and auto.noise else None


def efficiency(loss: Loss, delta: float) -> float:
    """(Eψ′)²/Eψ² under standard normal noise, by quadrature. Eψ′ equals E[rψ], which needs no derivative."""
    r = np.linspace(-8, 8, 8000)
    density, pull = np.exp(-r * r / 2), loss.pull(r, max(delta, 1e-2))
    density /= density.sum()
    return float((density @ (r * pull)) ** 2 / (density @ pull**2))


def sweep(
    X: Any,
    y: Any,
    over: str = "delta",
    values: Sequence[float] | None = None,
    test: tuple[Any, Any] | None = None,
    *,
    truth: Sequence[float] | None = None,
    weights: Any = None,
    **options: Any,
) -> Sweep:
    """Fit and cross-validate at each value of `over`. `truth` is the true intercept and coefficients."""
    spec = Spec(**options)
    classes = LOSSES[spec.loss].classifies
    tested = None if test is None else Data.of(*test, classes=classes)
    *_, final = sweeping(Data.of(X, y, weights, classes), spec, over, values, tested, truth)
    return final


def sweeping(
    data: Data,
    spec: Spec,
    over: str,
    values: Sequence[float] | None = None,
    test: Data | None = None,
    truth: Sequence[float] | None = None,
    progress: Progress | None = None,
) -> Iterator[Sweep]:
    """The sweep as it fills in. Until `done` is 1, bounded scores rest on a provisional s₀."""
    if over not in TUNABLE:
        raise InputError(f"over must be one of delta, lam, degree, not {over!r}")
    if not spec.uses(over):
        raise InputError(f"{spec.loss} has no delta to sweep")
    if values is not None and not 0 < len(values) <= MAX_VALUES:
        raise InputError(f"a sweep takes 1 to {MAX_VALUES:,} values, not {len(values):,}")
    if test is not None:
        test.refuse_unusable()
    spec = settle(data, spec.replace(**{over: "cv"}), progress, but=over)
    specs = [spec.replace(**{over: v}) for v in (grid(data, spec, over) if values is None else values)]
    if any(getattr(each, over) in ("auto", "cv") for each in specs):
        raise InputError("the values of a sweep must be numbers")
    fitter, scores = Refitter(lambda: data, progress), _Scores(data, progress)
    references = _references(data, spec, progress) if over == "delta" else {}
    trials: dict[int, Trial] = {}
    skipped: list[tuple[float, str]] = []
    for i, each in enumerate(specs):
        value = getattr(each, over)
        try:
            state = fitter(each)
            if state.status == "not_converged":
                raise InputError("the fit did not converge")
            trials[i] = _trial(value, Fit(each, state, each), test, truth)
            scores.add(i, each)
        except InputError as error:
            skipped.append((value, str(error)))
        finished = i + 1 == len(specs) or (over == "degree" and values is None and bool(skipped))
        if finished and not trials:
            raise InputError(skipped[0][1])
        for j, (held_out, spread) in scores.fresh(finished).items():
            own = scores.validation.row_scores(trials[j].fit.state().r, each, scores.s0)
            train = float(trials[j].fit.problem.weighed(own).mean())
            trials[j] = replace(trials[j], train_error=train, cv_error=held_out, cv_se=spread)
        done = 1.0 if finished else (i + 1) / len(specs)
        yield Sweep(over, spec, tuple(trials.values()), tuple(skipped), done, references)
        if finished:
            return


class _Scores:
    """Held-out scores of the values so far. A bounded score depends on s₀, which later values can lower."""

    def __init__(self, data: Data, progress: Progress | None) -> None:
        self.validation = CrossValidation(data, progress)
        self.held: dict[int, tuple[Spec, list[HeldOut]]] = {}
        self.scored: set[int] = set()
        self.least = self.s0 = np.inf

    def add(self, place: int, spec: Spec) -> None:
        held = self.validation.hold_out(spec)
        self.held[place] = spec, held
        if not LOSSES[spec.loss].scores_itself:
            self.least = min(self.least, self.validation.spread(held))

    def fresh(self, final: bool) -> dict[int, tuple[float, float]]:
        """The scores that are new or have changed since the last call."""
        if self.least < self.s0 * (1 if final else 0.8):
            self.s0, self.scored = self.least, set()
        new = {
            i: self.validation.score(held, spec, self.s0)
            for i, (spec, held) in self.held.items()
            if i not in self.scored
        }
        self.scored.update(new)
        return new


def _trial(value: float, fit: Fit, test: Data | None, truth: Sequence[float] | None) -> Trial:
    train = fit.error_rate
    if train is None:
        r = fit.state().r
        train = float(r @ r) / len(r)
    tested = distance = None
    if test is not None:
        guess = fit.predict(test.X)
        misses = (guess > 0) != (test.y == fit.design.high) if fit.classes else (test.y - guess) ** 2
        tested = float(misses.mean())
    if truth is not None:
        gap = np.zeros(max(len(truth), len(fit.curve.raw)))
        gap[: len(truth)] += truth
        gap[: len(fit.curve.raw)] -= fit.curve.raw
        distance = float(np.linalg.norm(gap))
    return Trial(value, fit, train, tested, distance)


def _references(data: Data, spec: Spec, progress: Progress | None) -> dict[str, Fit]:
    auto, fitter = spec.replace(delta="auto"), Refitter(lambda: data, progress)
    specs = {
        "auto": auto,
        "l1": auto.replace(loss="l1", start=None),
        "l2": auto.replace(loss="l2", start=None),
    }
    return {name: Fit(each, fitter(each), each) for name, each in specs.items()}


def settle(data: Data, spec: Spec, progress: Progress | None = None, but: str | None = None) -> Spec:
    """Replace each `cv` by its choice, in the order degree, λ, δ."""
    if spec.delta == "cv" and not spec.uses("delta"):
        spec = spec.replace(delta="auto")
    waiting = [name for name in unsettled(spec) if name != but]
    for turn, over in enumerate(waiting):
        trying = _for_now(data, spec, over)
        values, scores = grid(data, trying, over), _Scores(data, progress)
        refusal = None
        for i, value in enumerate(values):
            if progress:
                progress((turn + i / len(values)) / len(waiting))
            try:
                scores.add(i, trying.replace(**{over: value}))
            except InputError as error:
                refusal = refusal or error
                if over == "degree":
                    break
        if not (found := scores.fresh(final=True)):
            Refitter(lambda: data)(
                trying.replace(**{over: values[0]})
            )  # the whole data's own refusal is clearer
            raise InputError(f"cross-validation cannot choose {over}, because in one fold {refusal}")
        tried = [values[i] for i in found]
        best, simplest = choices(over, tried, *np.array(list(found.values())).T)
        spec = spec.replace(**{over: tried[simplest if over == "degree" else best]})
    return spec


def _for_now(data: Data, spec: Spec, over: str) -> Spec:
    """While `over` is chosen, the options still waiting are degree 1, automatic δ and no penalty."""
    plain = {"degree": 1, "delta": "auto"}
    spec = spec.replace(
        **{name: value for name, value in plain.items() if name != over and getattr(spec, name) == "cv"}
    )
    if over == "lam" or spec.lam != "cv":
        return spec
    first = spec.replace(**{over: plain[over]})
    try:
        CrossValidation(data).hold_out(first.replace(lam=0))
    except InputError:  # these data need some penalty, so take the middle of its range
        values = grid(data, first, "lam")
        return spec.replace(lam=values[len(values) // 2])
    return spec.replace(lam=0)
