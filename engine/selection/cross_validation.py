"""Cross-validation: the values to try, held-out scores, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Data, Floats
from engine.caching import lazy
from engine.errors import InputError
from engine.irls.scale import mad
from engine.irls.strategy import null_fit
from engine.losses import Tukey
from engine.models.model import FittedFunction
from engine.progress import Progress as Progress
from engine.progress import report_progress
from engine.selection.fold_refitter import FoldRefitter
from engine.selection.folds import folds_of
from engine.selection.gram_folds import held_out_squares
from engine.selection.refitter import Refitter as Refitter
from engine.spec import Spec

#: The mean score of all held-out rows, and its standard error from the folds' means.
Score = tuple[float, float]
_KEPT_ROWS = 1000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One fold's left-out rows, and the function fitted without them."""

    rows: Data
    function: FittedFunction
    #: As `Observations.high`, for two classes.
    high: float | None

    @property
    def residuals(self) -> Floats:
        """Many are worked out each time, since a path holds a hundred of these for each fold."""
        return self._kept if len(self.rows.y) <= _KEPT_ROWS else self._residuals()

    @lazy
    def _kept(self) -> Floats:
        return self._residuals()

    def _residuals(self) -> Floats:
        return self.rows.residuals(self.function.predict(self.rows.X), self.high)


class CrossValidation:
    """Held-out fits of one set of options after another. Centring, scaling and δ are redone in each fold."""

    def __init__(self, whole: Refitter, parameters: int = 0) -> None:
        """Every fold's training rows will be enough for so many `parameters`, if all the rows are."""
        self.whole = whole
        self.data = data = whole.rows().counted()
        if len(data.y) < 3:
            raise InputError(
                f"too few rows: {len(data.y)}, where cross-validation needs at least 3",
                "too_few_rows",
                rows=len(data.y),
                needed=3,
            )
        self.folds = folds_of(data, parameters)
        self.sizes = np.array([len(fold) for fold in self.folds])
        self.refit = FoldRefitter(whole, data, self.folds)

    @lazy
    def tests(self) -> list[Data]:
        return [self.data.take(fold) for fold in self.folds]

    def scores_at_once(self, spec: Spec, lams: Sequence[float]) -> dict[float, Score]:
        """The scores of those λ that need no fits one by one: for least squares, usually all of them."""
        lams = sorted({lam for lam in lams if lam}, reverse=True)
        if spec.make_loss().family != "l2" or not lams:
            return {}
        design = self.whole.problem(spec.replace(lam=lams[0])).design
        if design.linear_model.gram is None or design.linear_model.basis.rotation is not None:
            return {}
        totals = held_out_squares(self.data, design, self.folds, np.array(lams))
        if totals is None:
            return {}
        errors, spreads = self._summary(totals.T)
        return dict(zip(lams, zip(errors.tolist(), spreads.tolist(), strict=True), strict=True))

    def hold_out(self, spec: Spec) -> list[HeldOut]:
        held = []
        for rows, state in zip(self.tests, self.refit(spec), strict=True):
            if state.status == "not_converged":
                raise InputError("a fold did not converge", "not_converged")
            problem = state.problem
            high = problem.observations.high if problem.loss.classifies else None
            held.append(HeldOut(rows, problem.model.function(state.theta), high))
        return held

    def spread(self, held: list[HeldOut]) -> float:
        """The MAD scale of the held-out residuals, kept above rounding."""
        size = float(np.abs(self.data.y[:: len(self.data.y) // 100 + 1]).mean())
        return max(mad(np.concatenate([part.residuals for part in held])), 1e-12 * size, 1e-200)

    @staticmethod
    def row_scores(r: Floats, spec: Spec, s0: float) -> Floats:
        """The loss itself where it suits; otherwise a bounded score, so that outliers cannot choose."""
        loss = spec.make_loss()
        return loss.rho(r, np.inf) if loss.scores_itself else Tukey.share(Tukey.reach(r, Tukey.tuning * s0))

    def score(self, held: list[HeldOut], spec: Spec, s0: float) -> Score:
        report_progress()
        scores = self.row_scores(np.concatenate([part.residuals for part in held]), spec, s0)
        if spec.make_loss().classifies and self.data.weights is not None:
            scores = scores * self.data.weights[np.concatenate(self.folds)]
        error, spread = self._summary(np.add.reduceat(scores, self.sizes.cumsum() - self.sizes))
        return float(error), float(spread)

    def _summary(self, totals: Floats) -> tuple[Floats, Floats]:
        """Scores from the folds' totals, which lie along the last axis."""
        spread = (totals / self.sizes).std(axis=-1, ddof=1) / np.sqrt(len(self.sizes))
        return totals.sum(axis=-1) / len(self.data.y), spread


def choices(over: str, values: Sequence[float], errors: Floats, spreads: Floats) -> tuple[int, int]:
    """The places of the minimum, and of the simplest value within one standard error of it."""
    best = int(np.nanargmin(errors))
    close: list[int] = np.flatnonzero(errors <= errors[best] + spreads[best]).tolist()
    return best, int((min if over == "degree" else max)(close, key=lambda i: values[i]))


def grid(whole: Refitter, spec: Spec, over: str) -> list[float]:
    """The values that `cv` tries. Every other option must be settled."""
    if over == "degree":
        return list(range(1, 11))
    if over == "delta":
        state = whole(spec.replace(delta="auto"))
        scale = state.scale or state.problem.observations.y_step or 1.0
        return [scale * 2 ** (step / 4) for step in range(-4, 13)]
    # Start from the penalty that leaves only the intercept, judged by the pull on the other terms there.
    spec = spec.replace(lam=1.0, delta=spec.delta if isinstance(spec.delta, float) else "auto")
    problem = whole.problem(spec)
    spread, (n, k) = problem.design.linear_model.spread, problem.A.shape
    penalised = spread > 0
    if not penalised.any():
        return [1.0]
    null = null_fit(problem, spec)
    if spec.alpha > 0:
        top = (
            float((2 * np.abs(null.gradient)[penalised] / spread[penalised]).max())
            / n
            / max(spec.alpha, 1e-3)
        )
        top, span = top or 1.0, (1e-2 if k > n else 1e-5 if spec.degree != 1 else 1e-4)
        return list(np.geomspace(top, top * span, 100).tolist())
    sizes = np.ones(1) if spec.standardize else problem.A.var(axis=0)[penalised] / spread[penalised] ** 2
    weight = float(np.median(null.weights)) or 1.0
    return list(
        np.geomspace(
            1e3 * weight * sizes.max(), 1e-7 * weight * max(sizes.min(), 1e-12 * sizes.max()), 100
        ).tolist()
    )
