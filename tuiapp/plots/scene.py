"""Scene: a sample at one iteration, with everything that is drawn around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.caching import lazy
from engine.models.function import FittedFunction
from engine.results.fit import Fit
from engine.results.step import Points, Step
from tuiapp.drawing.text import Line
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Dots, entry
from tuiapp.workspace.sample import Sample

#: Full weight, then below 0.9, 0.5 and 0.1; then an excluded point and an edited one.
MARKS = (("●", "good"), ("◐", "good"), ("○", "warn"), ("×", "bad"), ("∅", "dim"), ("◆", "key"))
_STEPS = (0.9, 0.5, 0.1)
EXCLUDED, EDITED = 4, 5


@dataclass(frozen=True, eq=False)
class Scene:
    sample: Sample
    #: None where the sample could not be fitted.
    step: Step | None
    #: The first and the last step, whose residuals fix the limits that hold for all those between.
    ends: Sequence[Step] = ()
    least_squares: FittedFunction | None = None
    #: Fits to compare with, by name; a text in place of one is the reason that there is none.
    others: Sequence[tuple[str, Step | str]] = ()
    ghosts: Sequence[FittedFunction] = ()
    truth: Callable[[Floats], Floats] | None = None
    #: Draw the 95% bands in place of ±δ, where the step is an answer that has them.
    bands: bool = False
    log: tuple[bool, bool] = (False, False)

    @property
    def fit(self) -> Fit | None:
        return self.step if isinstance(self.step, Fit) else None

    @lazy
    def points(self) -> Points:
        if self.step is not None:
            return self.sample.points(self.step)
        unknown = np.full(len(self.sample), np.nan)
        return Points(unknown, unknown, unknown, unknown, unknown)

    @lazy
    def kinds(self) -> NDArray[Any]:
        """Each point's place in MARKS."""
        kinds = np.zeros(len(self.sample), dtype=np.int8)
        for limit in _STEPS:
            kinds += self.points.relative < limit
        return self.marked(kinds, EXCLUDED)

    def marked(self, kinds: NDArray[Any], first: int) -> NDArray[Any]:
        """`kinds`, with `first` for the excluded points and the next number for the edited ones."""
        if self.sample.is_edited:
            kinds[self.sample.edited] = first + 1
        if not self.sample.whole:
            kinds[~self.sample.included] = first
        return kinds

    def dots(self, x: Floats, y: Floats) -> Dots:
        return Dots(x, y, MARKS, self.kinds, len(_STEPS))

    @property
    def legend(self) -> list[Line]:
        weights = [("weight 1 ", "dim"), *MARKS[:4], (" 0", "dim")]
        return [*[weights] * (self.step is not None), *self.changes_legend]

    @property
    def changes_legend(self) -> list[Line]:
        excluded, edited = entry(*MARKS[EXCLUDED], "excluded"), entry(*MARKS[EDITED], "edited")
        return [excluded] * (not self.sample.whole) + [edited] * self.sample.is_edited

    def x_axis(self, j: int = 0) -> Axis:
        dataset = self.sample.dataset
        axis = Axis.over(dataset.names[j], self.sample.X[:, j], log=self.log[0])
        column = dataset.x_column
        return (
            replace(axis, show=column.show, dated=column.kind == "date")
            if column and column.kind != "number"
            else axis
        )

    def y_axis(self) -> Axis:
        return Axis.over(self.sample.dataset.y_name, self.sample.y, log=self.log[1])
