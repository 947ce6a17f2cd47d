"""fit() and steps(): the engine's front door."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from engine.arrays import Data
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.irls.strategy import accelerated_run, answer, textbook_run
from engine.models.design import Design
from engine.models.model import FittedFunction
from engine.progress import Progress, each_watched, watched, without_shares
from engine.results.fit import Fit
from engine.results.step import Step
from engine.selection.refitter import Refitter, prepared
from engine.selection.tuning import settle, tuned_fit
from engine.selection.weighting import settle_weights
from engine.spec import Spec


class Job:
    """Data and options, checked and made ready, with each `cv` settled. Its runs share one design."""

    def __init__(
        self, data: Data, spec: Spec, progress: Progress | None = None, design: Design | None = None
    ) -> None:
        """`design` is one that an earlier job made from the same data; it is used again if it serves."""
        self.data, self.asked, self.progress = data, spec, progress
        if spec.weights or (design and design.spec.weights):
            design = None  # a rule's weights depend on the other options
        weighted, self.weighting = watched(
            without_shares(progress), lambda: settle_weights(data, spec, tuned_fit)
        )
        #: The data with the prior weights that are fitted.
        self.weighted = weighted
        whole = Refitter(lambda: weighted, design=design)
        self.spec = watched(progress, lambda: settle(whole, spec))
        self.problem = watched(progress, lambda: whole.problem(self.spec))
        self.design = self.problem.design

    def fit(self) -> Fit:
        state = watched(self.progress, lambda: answer(self.problem, self.spec))
        return Fit(self.spec, state, self.asked, self.weighting)

    def least_squares(self) -> FittedFunction | None:
        """The plain least-squares fit of the same model, or None where there is none."""
        if self.problem.loss.classifies:
            return None
        if not self.problem.model.linear:
            plain = self.spec.replace(loss="l2", start=None, weights=None)
            return Job(self.weighted, plain, design=self.design).fit().function
        if self.problem.gram is None:
            return None
        return self.problem.model.function(replace(self.problem, penalty=None).least_squares())

    def steps(self, accelerated: bool = False) -> Iterator[Step]:
        strategy = accelerated_run if accelerated else textbook_run
        run = watched(self.progress, lambda: strategy(self.problem, self.spec))
        return (Step(self.spec, state).summarised(state) for state in each_watched(self.progress, run))


def _job(X: Any, y: Any, weights: Any, options: dict[str, Any]) -> Job:
    data, spec = prepared(X, y, weights, options)
    if spec.share:
        raise InputError("share needs groups: use fit_groups", "conflict", option="share", other="groups")
    return Job(data, spec)


@one_blas_thread
def fit(X: Any, y: Any, *, weights: Any = None, **options: Any) -> Fit:
    """Fit y on X, of shape (n,) or (n, p). The options are the fields of `Spec`.

    `weights` are relative inverse variances. Raises `InputError` for data or options that cannot be used.
    """
    return _job(X, y, weights, options).fit()


def steps(
    X: Any, y: Any, *, weights: Any = None, accelerated: bool = False, **options: Any
) -> Iterator[Step]:
    """The iterations of textbook IRLS, the start first; or, if `accelerated`, the accelerated ones."""
    return _job(X, y, weights, options).steps(accelerated)
