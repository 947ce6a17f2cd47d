"""Sweeps over δ, λ or the degree, and the settling of `cv` by them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from engine.arrays import Data, Floats, matched
from engine.caching import lazy
from engine.errors import NOT_CONVERGED, InputError, Notice
from engine.losses import LOSSES, Loss
from engine.progress import Progress, each_watched
from engine.results.fit import Fit
from engine.selection.cross_validation import CrossValidation, Score, choices, grid
from engine.selection.refitter import Refitter, prepared
from engine.selection.tuning import Scores, settle, tuned_fit
from engine.selection.weighting import settle_weights
from engine.spec import TUNABLE, Spec

MAX_VALUES = 1000


@dataclass(frozen=True, eq=False)
class Trial:
    """One value of a sweep: its fit to all rows, and how that does. Errors that do not apply are None."""

    value: float
    fit: Fit
    #: The mean squared residual, without prior weights; for a classifying loss, the 0-1 error.
    train_mse: float
    test_mse: float | None
    #: The Euclidean distance of the intercept and coefficients from the true ones.
    distance: float | None
    #: The cross-validation score, on the rows fitted and on held-out rows, and the latter's standard error.
    train_error: float | None = None
    cv_error: float | None = None
    cv_se: float | None = None

    @property
    def intercept(self) -> float | None:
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
        share = min(1.0, self.fit.problem.model.size / self.fit.n)
        return float(np.sqrt(share * (1 - np.log(share))))


@dataclass(frozen=True, eq=False)
class Sweep(Sequence[Trial]):
    """Trials in the order of their values."""

    over: str
    spec: Spec
    trials: tuple[Trial, ...]
    #: Values that could not be fitted or cross-validated, each with the reason.
    skipped: tuple[tuple[float, Notice], ...]
    #: The share of the values tried so far.
    done: float
    #: Over δ: the fits `auto`, at the automatic δ; `l1` and `l2`, the two ends; and `mm`.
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
        if self.over == "degree":
            errors[[trial.fit.wild for trial in self]] = np.nan
        if np.isnan(errors).all():
            return None, None
        best, simplest = choices(self.over, [trial.value for trial in self], errors, spreads)
        return self[best], self[simplest]

    @property
    def best(self) -> Trial | None:
        """The trial of least cross-validated error. A degree whose curve swings wildly is passed over."""
        return self._choices[0]

    @property
    def one_se(self) -> Trial | None:
        """The simplest trial within one standard error of the best: lowest degree, largest λ or δ."""
        return self._choices[1]

    @property
    def noise(self) -> float:
        """Over δ: the noise level of the high-breakdown fit, since outliers inflate a biased fit's own."""
        return self.references["mm"].noise if self.references else 0.0

    def efficiency(self, trial: Trial) -> float | None:
        """Over δ: the efficiency at this δ under normal noise of the estimated level."""
        return efficiency(trial.fit.loss, trial.value / self.noise) if self.noise else None


def efficiency(loss: Loss, delta: float) -> float:
    """(Eψ′)²/Eψ² under standard normal noise, by quadrature. Eψ′ equals E[rψ], which needs no derivative."""
    r = np.linspace(-8, 8, 8000)
    density, psi = np.exp(-r * r / 2), loss.psi(r, max(delta, 1e-2))
    density /= density.sum()
    return float((density @ (r * psi)) ** 2 / (density @ psi**2))


def sweep(
    X: Any,
    y: Any,
    over: str = "delta",
    values: Sequence[float] | None = None,
    test: tuple[Any, Any] | None = None,
    *,
    truth: Sequence[float] | None = None,
    weights: Any = None,
    cv: bool = True,
    **options: Any,
) -> Sweep:
    """Fit and cross-validate at each value of `over`. `truth` is the true intercept and coefficients.

    With `cv=False` the values are only fitted, which gives a path at a tenth of the cost.
    """
    data, spec = prepared(X, y, weights, options)
    classes, tested = LOSSES[spec.loss].classifies, None
    if test is not None:
        tested = Data.of(matched(test[0], data.names, data.named), test[1], classes=classes)
        if tested.labels and data.labels:  # the test rows may hold only one of the two
            tested = replace(
                tested, y=(np.array(tested.labels) == data.labels[-1])[tested.y.astype(int)] * 1.0
            )
    return deque(sweeping(data, spec, over, values, tested, truth, cv=cv), maxlen=1)[0]


def sweeping(
    data: Data,
    spec: Spec,
    over: str,
    values: Sequence[float] | None = None,
    test: Data | None = None,
    truth: Sequence[float] | None = None,
    progress: Progress | None = None,
    cv: bool = True,
) -> Iterator[Sweep]:
    """The sweep as it fills in. Until `done` is 1, bounded scores rest on a provisional s₀."""
    return each_watched(progress, _sweeping(data, spec, over, values, test, truth, cv))


def _sweeping(
    data: Data,
    spec: Spec,
    over: str,
    values: Sequence[float] | None,
    test: Data | None,
    truth: Sequence[float] | None,
    cv: bool,
) -> Iterator[Sweep]:
    if over not in TUNABLE:
        raise InputError(f"over must be one of delta, lam, degree, not {over!r}")
    if not spec.uses(over):
        raise InputError(
            f"{spec.loss if over == 'delta' else 'a curve'} has no {over} to sweep", "no_effect", option=over
        )
    if values is not None and not 0 < len(values) <= MAX_VALUES:
        raise InputError(f"a sweep takes 1 to {MAX_VALUES:,} values, not {len(values):,}")
    if test is not None:
        test.refuse_unusable()
    # A rule's weights are settled once, by the options as given, so that every value is scored alike.
    weighted, weighting = settle_weights(data, spec, tuned_fit)
    fitter = Refitter(lambda: weighted)
    spec = settle(fitter, spec.replace(**{over: "cv"}), but=over)
    specs = [spec.replace(**{over: v}) for v in (grid(fitter, spec, over) if values is None else values)]
    if any(getattr(each, over) in ("auto", "cv") for each in specs):
        raise InputError("the values of a sweep must be numbers")
    scores = Scores(fitter, spec, over, [getattr(each, over) for each in specs]) if cv else None
    references = _references(fitter, spec) if over == "delta" else {}
    trials: dict[int, Trial] = {}
    skipped: list[tuple[float, Notice]] = []
    for i, each in enumerate(specs):
        value = getattr(each, over)
        try:
            state = fitter(each)
            if state.status == "not_converged":
                raise InputError(NOT_CONVERGED, "not_converged")
            trials[i] = _trial(value, Fit(each, state, each, weighting), test, truth)
            if scores:
                scores.add(i)
        except InputError as error:
            skipped.append((value, Notice(str(error), error.kind, **error.data)))
        finished = i + 1 == len(specs) or (over == "degree" and values is None and bool(skipped))
        if finished and not trials:
            reason = skipped[0][1]
            raise InputError(str(reason), reason.kind, **reason.data)
        if scores:
            trials |= {j: _scored(trials[j], score, scores.s0) for j, score in scores.fresh(finished).items()}
        done = 1.0 if finished else (i + 1) / len(specs)
        yield Sweep(over, spec, tuple(trials.values()), tuple(skipped), done, references)
        if finished:
            return


def _scored(trial: Trial, score: Score, s0: float) -> Trial:
    fit = trial.fit
    own = fit.problem.weighed(CrossValidation.row_scores(fit.state().r, fit.spec, s0))
    return replace(trial, train_error=float(own.mean()), cv_error=score[0], cv_se=score[1])


def _trial(value: float, fit: Fit, test: Data | None, truth: Sequence[float] | None) -> Trial:
    # Test rows have no prior weights, so the training error leaves them out too.
    if fit.classes:
        sides = fit.observations.y
        train = float(np.mean(((1 - fit.state().r) * sides > 0) != (sides > 0)))
    else:
        r = fit.observations.unweighted(fit.state().r)
        train = float(r @ r) / len(r)
    tested = distance = None
    if test is not None:
        guess = fit.predict(test.X)
        misses = (guess > 0) != (test.y == fit.positive) if fit.classes else (test.y - guess) ** 2
        tested = float(misses.mean())
    if truth is not None:
        gap = np.zeros(max(len(truth), len(fit.function.raw)))
        gap[: len(truth)] += truth
        gap[: len(fit.function.raw)] -= fit.function.raw
        distance = float(np.linalg.norm(gap))
    return Trial(value, fit, train, tested, distance)


def _references(whole: Refitter, spec: Spec) -> dict[str, Fit]:
    # A fitter of their own, so that the sweep does not start from their answers.
    auto, fitter = spec.replace(delta="auto"), Refitter(whole.rows, design=whole.design)
    specs = {
        "auto": auto,
        **{name: auto.replace(loss=name, start=None) for name in ("l1", "l2", "mm")},
    }
    return {name: Fit(each, fitter(each), each) for name, each in specs.items()}
