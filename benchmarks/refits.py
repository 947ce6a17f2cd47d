"""Jobs made of many refits: cross-validation with a redescending loss, and the bootstrap."""

from functools import partial

import numpy as np

import engine
from benchmarks import rlang
from benchmarks.data import regression
from benchmarks.timing import best, duration, outcome
from engine.arrays import Floats


def run(quick: bool) -> list[bool]:
    return [_lam(), _degree(10 if quick else 100), *_bootstrap()]


def _lam() -> bool:
    fit = partial(engine.fit, *regression(2500, 6, "laplace"), loss="tukey")
    whole, chosen = best(partial(fit, lam="cv"))
    one = best(partial(fit, lam=chosen.lam))[0]
    met = whole <= 60 * one
    print(
        f"lam=cv with tukey, 2,500×6: {duration(whole)}, or {whole / one:.0f} fits; target 60  {outcome(met)}"
    )
    return met


def _one_by_one(X: Floats, y: Floats) -> None:
    for degree in range(1, 11):
        for fold in engine.folds(len(y)):
            engine.fit(np.delete(X, fold), np.delete(y, fold), loss="tukey", degree=degree)


def _degree(groups: int) -> bool:
    """Against a search for a robust start in every fold at every degree, which is timed on five groups."""
    X, y = regression(24 * groups, 1, "heavy-tails")
    labels = np.arange(len(y)) // 24
    ours = best(partial(engine.fit_groups, X, y, labels, loss="tukey", degree="cv"))[0]
    loop = best(lambda: [_one_by_one(X[labels == i], y[labels == i]) for i in range(5)])[0] * groups / 5
    met = loop >= 10 * ours
    print(
        f"degree=cv with tukey, {groups} groups of 24: {duration(ours)}; a loop over single fits: "
        f"{duration(loop)}; ratio {loop / ours:.1f}, target 10  {outcome(met)}"
    )
    return met


def _bootstrap() -> list[bool]:
    """At this size the intervals take 2,000 resamples."""
    X, y = regression(40, 1, "laplace")
    ours = best(lambda: engine.fit(X, y, intervals="bootstrap").params)[0]
    if (found := rlang.timed(X, y, "resampled")) is None:
        return []
    met = found[0] >= 10 * ours
    print(
        f"2,000 bootstrap refits of 40 rows: {duration(ours)}; a loop over rlm: {duration(found[0])}; "
        f"ratio {found[0] / ours:.1f}, target 10  {outcome(met)}"
    )
    return [met]
