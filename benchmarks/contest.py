"""One row of the table: Reweigh against the fastest of its peers, on each kind of data."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from timeit import repeat

import numpy as np

from benchmarks.accuracy import Answer, Measure
from benchmarks.data import regression
from benchmarks.timing import best, duration, outcome
from engine.arrays import Floats

#: Gives its time and its answer, or None if it cannot run.
Entrant = Callable[[Floats, Floats], tuple[float, Answer] | None]

#: Two objectives are equally accurate within this share; an error below ROUNDING is as good as none.
EQUAL, ROUNDING = 1e-10, 1e-12

_LINE = "{:12}{:>14}  {:13}{:>9}  {:22}{:>9}{:>7}{:>7}{:>7}{:>10}{:>8}  {}"
HEADING = _LINE.format(
    "job",
    "size",
    "data",
    "ours",
    "fastest peer",
    "time",
    "ratio",
    "target",
    "÷XᵀX",
    "our error",
    "theirs",
    "",
)


@dataclass(frozen=True)
class Job:
    name: str
    rows: int
    columns: int
    #: How many times faster than the fastest peer Reweigh must be; None for a row that only informs.
    target: float | None
    ours: Entrant
    peers: Mapping[str, Entrant]
    measure: Measure
    data: Callable[[int, int, str], tuple[Floats, Floats]] = regression
    #: The measure is an objective, and an error is its excess over the lowest that anyone reached.
    objective: bool = False
    #: A peer counts only if it reaches the same objective. Without this, it counts however rough its answer.
    equal_accuracy: bool = False
    #: An answer's `tuning` comes from a scale that is minimised, so ours must be no larger.
    minimises_scale: bool = False


def entrant(solve: Callable[..., Answer], **options: object) -> Entrant:
    return lambda X, y: best(partial(solve, X, y, **options))


def run(job: Job, kinds: Sequence[str]) -> list[bool]:
    """Print a line for each kind."""
    met: list[bool] = []
    fastest: dict[str, float] = {}
    for kind in kinds:
        X, y = job.data(job.rows, job.columns, kind)
        mine = job.ours(X, y)
        assert mine is not None
        results = _race(job, X, y, fastest)
        errors = {name: job.measure(X, y, answer) for name, (_, answer) in {**results, "": mine}.items()}
        if job.objective:
            errors = {name: value / min(errors.values()) - 1 for name, value in errors.items()}
        start = job.name, f"{job.rows:,}×{job.columns:,}", kind, duration(mine[0])
        if not results:
            print(_LINE.format(*start, "none", *[""] * 7))
            continue
        counted = [name for name in results if not job.equal_accuracy or errors[name] <= EQUAL]
        rival = min(counted or [min(results, key=errors.__getitem__)], key=lambda name: results[name][0])
        seconds, answer = results[rival]
        accurate = errors[""] <= max(errors[rival], ROUNDING)
        if job.minimises_scale:
            accurate &= bool(mine[1].tuning <= answer.tuning * (1 + 1e-6))
        met.append(accurate and seconds >= (job.target or 0) * mine[0])
        figures = (
            f"{seconds / mine[0]:.1f}",
            f"{job.target:g}" if job.target else "",
            f"{mine[0] / _floor(X, y):.1f}" if job.rows >= 100_000 else "",
            f"{errors['']:.0e}",
            f"{errors[rival]:.0e}",
        )
        verdict = outcome(met[-1]) if accurate else f"{outcome(False)}, less accurate"
        print(_LINE.format(*start, rival, duration(seconds), *figures, verdict), flush=True)
    return met if job.target else []


def _race(job: Job, X: Floats, y: Floats, fastest: dict[str, float]) -> dict[str, tuple[float, Answer]]:
    """A peer sits out if its `fastest` time on the kinds so far is over a second and well behind the lead."""
    results: dict[str, tuple[float, Answer]] = {}
    for name in sorted(job.peers, key=lambda name: fastest.get(name, 0)):
        lead = min((seconds for seconds, _ in results.values()), default=np.inf)
        if not job.equal_accuracy and fastest.get(name, 0) > max(1, 1.5 * lead):
            continue
        with warnings.catch_warnings(action="ignore"):
            found = job.peers[name](X, y)
        if found:
            results[name], fastest[name] = found, min(found[0], fastest.get(name, np.inf))
    return results


def _floor(X: Floats, y: Floats) -> float:
    """The time of one least-squares solve through XᵀX, with no intercept and no checks."""
    return min(repeat(lambda: np.linalg.solve(X.T @ X, y @ X), number=1, repeat=8))
