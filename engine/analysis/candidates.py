"""The shapes that one predictor's data might follow: a line, a logarithm, and the named curves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.analysis.adequacy import beats, simplest, sound
from engine.arrays import Data, thinned
from engine.errors import InputError, Notice
from engine.fitting import Job
from engine.models.named_curves import CURVES
from engine.progress import Progress, report_progress, watched
from engine.results.fit import Fit
from engine.spec import LINEAR, Spec

LINE, LOGARITHM = "line", "log10(x)"
#: A candidate is tried only with this many more distinct x than it has parameters, or any shape would do.
_SPARE_LEVELS = 1
#: Shapes are compared on at most this many rows.
MOST_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    #: The options that choose it, as in a verdict's remedy; "x" is the predictor's transform.
    remedy: dict[str, Any]
    #: How many parameters it has.
    size: int
    #: For the logarithm, a line in log10(x).
    fit: Fit


def candidates(data: Data, spec: Spec) -> Iterator[Candidate]:
    """Each shape that can be fitted with the spec's loss, simplest first, fitted when asked for."""
    if data.X.shape[1] != 1 or spec.make_loss().classifies:
        raise InputError("shapes are compared for a regression on one predictor", "one_predictor")
    x = data.counted().X[:, 0]
    levels = len(np.unique(x))
    plain = spec.replace(model=LINEAR, degree=1, lam=0, penalty="none", intercept=True, share=None)
    shapes = [
        (LINE, 2),
        (LOGARITHM, 2),
        *((row.name, len(row.expression.names) - 1) for row in CURVES.values()),
    ]
    for name, size in sorted(shapes, key=lambda shape: shape[1]):
        report_progress()
        if size + _SPARE_LEVELS > levels or (name == LOGARITHM and (x.min() <= 0 or data.dated)):
            continue
        rows = data
        remedy: dict[str, Any] = {"model": name} if name in CURVES else {"model": LINEAR, "degree": 1}
        if name == LOGARITHM:
            with np.errstate(all="ignore"):
                rows = replace(data, X=np.log10(data.X), names=(f"log10({data.names[0]})",))
            remedy["x"] = LOGARITHM
        try:
            fit = Job(rows, plain.replace(model=remedy["model"])).fit()
        except InputError:
            continue
        if fit.status != "not_converged":
            yield Candidate(name, remedy, size, fit)


def compare_shapes(
    data: Data, spec: Spec, progress: Progress | None = None
) -> list[tuple[Candidate, Notice]]:
    """Each candidate, simplest first, with its standing among them.

    The kind of the standing is "simplest" for the simplest that fits, and otherwise "fits", "beaten",
    "undetermined" or "wild". The test is the one by which the verdict chooses its remedy.
    """

    def compared() -> list[tuple[Candidate, Notice]]:
        rows = data.counted()
        found = list(candidates(rows.take(thinned(len(rows.y), MOST_ROWS)), spec))
        chosen = simplest([each.fit for each in found])
        return [(each, _standing(each.fit, found, chosen)) for each in found]

    return watched(progress, compared)


def _standing(fit: Fit, found: list[Candidate], chosen: Fit | None) -> Notice:
    if fit is chosen:
        return Notice("the simplest that fits", "simplest")
    others = sorted((each for each in found if each.fit is not fit), key=lambda each: each.fit is not chosen)
    better = (each.name for each in others if sound(each.fit) and beats(each.fit, fit))
    if name := next(better, None):
        return Notice(f"{name} fits better", "beaten", by=name)
    if names := fit.undetermined.names:
        return Notice(f"{names[0]} is undetermined", "undetermined", parameters=names)
    if fit.wild:
        return Notice("swings between the points", "wild")
    return Notice("fits too", "fits")
