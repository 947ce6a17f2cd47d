"""Plots of residuals: on δ's own scale under the fit, and in full against other quantities."""

from dataclasses import replace

import numpy as np

from engine import Floats, Step, brief
from tuiapp.drawing.text import Line
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart, Function, Trace, entry, level
from tuiapp.plots.fits import band_widths, delta_lines, either_side, prior_weights
from tuiapp.plots.scene import Scene

#: The plot reaches this many noise scales from zero, which holds every ordinary point,
_SCALES = 4.0
#: and at least this many times δ, so that there is room beyond the lines.
_DELTAS = 1.5
#: ±δ is drawn a hair outside, so that both lines fall in the rows of the points beyond them.
_OUTSIDE = 1.0001
#: Each has a dot at the inner edge of that row.
_DELTA_DOTS = ((1, "⡀"), (-1, "⠁"))

ZERO_LINE = Trace(level(0), "accent", glyph="─")


def residual_name(step: Step) -> str:
    return "1 − margin" if step.classes else "√p·residual" if step.weighted else "residual"


def close_up(scene: Scene, step: Step, over: Chart) -> Chart:
    """The residuals of the points in `over`, at their own scale. Far ones are held at the edge."""
    assert over.points is not None
    title = "Weighted residuals" if step.weighted else "Residuals"
    if step.delta:
        unit, title = step.delta, f"{title}, δ = {brief(step.delta)}"
        reach = max(_DELTAS, _SCALES / (step.loss.tuning or 1))
        ticks = ((-_OUTSIDE, "−δ"), (0.0, "0"), (_OUTSIDE, "+δ"))
        y = Axis("", -reach, reach, named=ticks, boundary=1.0)
        traces = [Trace(level(side * _OUTSIDE), "accent", glyph=dot, plain=".") for side, dot in _DELTA_DOTS]
    else:
        last = scene.ends[-1] if scene.ends else step
        reach = _SCALES * (last.scale or 0) or 1.1 * float(np.nanmax(np.abs(scene.points.scaled))) or 1.0
        unit, y, traces = 1.0, Axis("", -reach, reach), []
    prior, halves = prior_weights(scene, step), band_widths(scene, step) if scene.x is not None else []
    if prior and halves:
        halves = [_rescaled(half, prior, step.mean_weight * unit**2) for half in halves]
        traces = [trace for half in halves for trace in either_side(level(0), half)]
    across, up = over.points.x, scene.points.scaled / unit
    if not scene.sample.whole:  # an unknown residual must not be held at the edge
        across = np.where(np.isnan(up), np.nan, across)
    dots = scene.dots(across, up, held=True)
    legend = [*scene.legend, *held_legend(dots.y, reach)]
    return Chart(title, over.x, y, [*traces, ZERO_LINE], [dots], (), legend, dots)


def _rescaled(half: Trace, prior: Function, unit: float) -> Trace:
    width = half.shape
    assert callable(width)
    return replace(half, shape=lambda x: width(x) * np.sqrt(prior(x) / unit), if_hidden="")


def held_legend(values: Floats, reach: float) -> list[Line]:
    if np.nanmax(values, initial=0) > reach or np.nanmin(values, initial=0) < -reach:
        return [entry("▲▼", "", "further out")]
    return []


def residual_chart(scene: Scene, step: Step, x: Axis, values: Floats) -> Chart:
    ends = [scene.sample.points(end).scaled for end in scene.ends] or [scene.points.scaled]
    y = Axis.over(residual_name(step), np.zeros(1), *ends)
    traces = []
    if step.delta:
        traces = either_side(level(0), Trace(level(step.delta), "accent", 2, name="±δ"))
    dots = scene.dots(values, scene.points.scaled)
    return Chart(f"Residuals against {x.name}", x, y, [*traces, ZERO_LINE], [dots], (), scene.legend, dots)


def against_fitted(scene: Scene, step: Step) -> Chart:
    ends = [scene.sample.points(end).fitted for end in scene.ends or [step]]
    return residual_chart(scene, step, Axis.over("fitted", *ends, log=scene.log_axes[0]), scene.points.fitted)


def partial_chart(scene: Scene, step: Step, j: int) -> Chart:
    """The residuals plus predictor j's own part of the fit, which is zero at that predictor's centre."""
    x = scene.sample.X[:, j]

    def partial(of: Step) -> Floats:
        return scene.sample.points(of).residuals + of.polynomial.part(j, x)

    y = Axis.over(f"{scene.sample.dataset.y_name}, less the rest", *map(partial, scene.ends or [step]))
    traces, dots = delta_lines(step, lambda at: step.polynomial.part(j, at)), scene.dots(x, partial(step))
    title = f"Partial residuals {j + 1} of {len(step.predictors)}"
    return Chart(
        title,
        scene.predictor_axis(j, bool(scene.log and scene.log[0])),
        y,
        traces,
        [dots],
        (),
        scene.legend,
        dots,
    )
