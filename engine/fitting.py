"""fit() and steps(): the engine's front door."""

from collections.abc import Iterator
from typing import Any

from engine.arrays import Data
from engine.design import Design
from engine.losses import LOSSES
from engine.records import Fit, Step
from engine.running import accelerated_run, answer, pose, textbook_run
from engine.selection import settle
from engine.spec import Spec
from engine.validation import Progress


class Job:
    """Data and options, checked and made ready, with each `cv` settled. Its runs share one design."""

    def __init__(
        self, data: Data, spec: Spec, progress: Progress | None = None, design: Design | None = None
    ) -> None:
        """`design` is one that an earlier job made from the same data; it is used again if it serves."""
        self.asked, self.progress = spec, progress
        self.spec = spec = settle(data, spec, progress)
        self.design = design if design and design.serves(spec) else Design(data, spec)
        self.problem = pose(self.design, spec)

    def fit(self) -> Fit:
        progress = self.progress
        state = answer(self.problem, self.spec, pulse=(lambda: progress(None)) if progress else None)
        return Fit(self.spec, state, self.asked)

    def steps(self, accelerated: bool = False) -> Iterator[Step]:
        run = (accelerated_run if accelerated else textbook_run)(self.problem, self.spec)
        return (Step(self.spec, state).summarised(state) for state in run)


def _job(X: Any, y: Any, weights: Any, options: dict[str, Any]) -> Job:
    spec = Spec(**options)
    return Job(Data.of(X, y, weights, LOSSES[spec.loss].classifies), spec)


def fit(X: Any, y: Any, *, weights: Any = None, **options: Any) -> Fit:
    """Fit y on X, of shape (n,) or (n, p). The options are the fields of `Spec`.

    `weights` are relative inverse variances. Raises `InputError` for data or options that cannot be used.
    """
    return _job(X, y, weights, options).fit()


def steps(
    X: Any, y: Any, *, weights: Any = None, accelerated: bool = False, **options: Any
) -> Iterator[Step]:
    """The iterations of textbook IRLS, the start first; or, if `accelerated`, those of the faster road."""
    return _job(X, y, weights, options).steps(accelerated)
