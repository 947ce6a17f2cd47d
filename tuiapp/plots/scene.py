"""Scene: a sample at one iteration, with everything that is drawn around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine import Fit, FittedFunction, Floats, Points, Spec, Step, lazy
from tuiapp.drawing.text import Line
from tuiapp.plots.axes import Axis, both_axes
from tuiapp.plots.chart import Dots, Function, entry
from tuiapp.reports.log_axes import usual_log_axes
from tuiapp.workspace.sample import Sample

#: Full weight, then below 0.9, 0.5 and 0.1; then an excluded point and an edited one.
MARKS = (("●", "good"), ("◐", "good"), ("○", "warn"), ("×", "bad"), ("∅", "dim"), ("◆", "key"))
_STEPS = (0.9, 0.5, 0.1)
EXCLUDED, EDITED = 4, 5
#: More points than this span so many whole numbers that ticks fall on them anyway.
_FEW = 1000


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
    #: Log x and log y, or None for what suits the data.
    log: tuple[bool, bool] | None = None
    #: Half-way through a step: the step before, whose weights the points still have.
    before: Step | None = None
    #: x is the one predictor as it is fitted, such as 1/T, rather than the column that it comes from.
    as_fitted: bool = False

    @lazy
    def log_axes(self) -> tuple[bool, bool]:
        step = self.step or next(iter(self.ends), None)
        return self.log or usual_log_axes(self.sample, step.spec if step else Spec())

    @lazy
    def x(self) -> Floats | None:
        """Each point in the units of the one column that the predictors come from, if there is one."""
        sample = self.sample
        plain = self.as_fitted or (sample.x is None and sample.X.shape[1] == 1)
        return sample.X[:, 0] if plain else sample.x

    def along(self, predict: Function) -> Function:
        """A function of the predictors, as one of `x`."""
        dataset = self.sample.dataset
        if self.as_fitted or dataset.x_units is None:
            return predict
        return lambda x: predict(dataset.predictors(x))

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
    def weighed(self) -> Points:
        """The points at the step that gave them their weights."""
        return self.points if self.before is None else self.sample.points(self.before)

    @lazy
    def kinds(self) -> NDArray[Any]:
        """Each point's place in MARKS."""
        kinds = np.zeros(len(self.sample), dtype=np.int8)
        for limit in _STEPS:
            kinds += self.weighed.relative < limit
        return self.marked(kinds, EXCLUDED)

    def marked(self, kinds: NDArray[Any], first: int) -> NDArray[Any]:
        """`kinds`, with `first` for the excluded points and the next number for the edited ones."""
        if self.sample.is_edited:
            kinds[self.sample.edited] = first + 1
        if not self.sample.whole:
            kinds[~self.sample.included] = first
        return kinds

    def dots(self, x: Floats, y: Floats, held: bool = False) -> Dots:
        return Dots(x, y, MARKS, self.kinds, len(_STEPS), held, firm=EXCLUDED)

    @property
    def legend(self) -> list[Line]:
        if self.step is None or self.step.loss.family == "l2":
            return self.changes_legend
        return [[("weight 1 ", "dim"), *MARKS[:EXCLUDED], (" 0", "dim")], *self.changes_legend]

    @property
    def changes_legend(self) -> list[Line]:
        legend = []
        if not self.sample.whole:
            legend.append(entry(*MARKS[EXCLUDED], "excluded"))
        if self.sample.is_edited:
            legend.append(entry(*MARKS[EDITED], "edited"))
        return legend

    def axes(self, x: Floats, y: Floats) -> tuple[Axis, Axis]:
        """For values of the one x column and of y."""
        dataset = self.sample.dataset
        units = None if self.as_fitted else dataset.x_units
        name, column = (units.name, units.column) if units else (dataset.names[0], None)
        across, up = both_axes((name, dataset.y_name), x, y, self.log_axes)
        if column and column.kind != "number":
            across = replace(across, show=column.show, dated=column.kind == "date")
        elif len(x) <= _FEW and (x == x.round()).all():
            across = replace(across, whole=True)
        return across, up

    def predictor_axis(self, j: int, log: bool) -> Axis:
        return Axis.with_zero(self.sample.dataset.names[j], self.sample.X[:, j], log=log)
