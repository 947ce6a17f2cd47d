"""Verdict: what a fit means, in plain words, and the one change that mends it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.results.fit import Fit


@dataclass(frozen=True, eq=False)
class Verdict:
    #: fine, outliers, exact, disagrees, uneven, serial, unchecked, undetermined, leverage, small_delta,
    #: least_squares, overfit, underfit, two_valued, groups or not_converged.
    kind: str
    #: `{rows}` and `{rejected}` stand for those rows, which only the caller knows how to name.
    template: str
    #: The rows that it is about, worst first.
    rows: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    #: The options that mend it, if any do; "x" is a transform of the predictor, "product" two predictors
    #: whose product should be another, and "by" a column.
    remedy: dict[str, Any] = field(default_factory=dict)
    #: The numbers and names in the sentence.
    data: dict[str, Any] = field(default_factory=dict)
    #: Where a high-breakdown fit disagrees, that fit. On a large file it is fitted to a sample.
    alternative: Fit | None = None
    #: How many of the last `rows` are there only because the loss gives them no weight.
    rejected: int = 0

    @property
    def quiet(self) -> bool:
        return self.kind == "fine"

    def words(
        self, name: Callable[[int], object] = lambda row: row + 1, noun: str = "row", most: int = 6
    ) -> str:
        """The sentence, with rows counted from 1 unless `name` says otherwise."""

        def listed(rows: Ints) -> str:
            shown = ", ".join(str(name(row)) for row in sorted(rows[:most].tolist()))
            more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
            return f"{noun if len(rows) == 1 else noun + 's'} {shown}{more}"

        own, rejected = np.split(self.rows, [len(self.rows) - self.rejected])
        return self.template.replace("{rejected}", listed(rejected)).replace("{rows}", listed(own))

    @property
    def text(self) -> str:
        return self.words()

    def __str__(self) -> str:
        return self.text


def worst_first(flags: Bools, size: Floats) -> Ints:
    rows = np.flatnonzero(flags)
    return rows[np.argsort(-np.abs(size[rows]), kind="stable")]
