"""Each point's pull: its weight times its residual."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart, Segments, Trace
from tuiapp.plots.residuals import ZERO_LINE
from tuiapp.plots.scene import Scene

#: With more points than these, stems on the fit, and on the plot of pulls, would merge into a block.
_MOST_ON_FIT, _MOST_STEMS = 15, 100


def _stems(x: Floats, foot: Floats, length: Floats, name: str = "") -> Trace:
    gaps = np.full(len(x), np.nan)
    ends = Segments(
        np.column_stack([x, x, gaps]).ravel(), np.column_stack([foot, foot + length, gaps]).ravel()
    )
    return Trace(ends, "dim", glyph="│", name=name)


def with_stems(chart: Chart, scene: Scene, pulls: Floats) -> Chart:
    """The fit with each pull standing on it, where the points are few and their pulls are in y's units."""
    step = scene.step
    if step is None or chart.points is None or len(pulls) > _MOST_ON_FIT:
        return chart
    if step.weighted or step.loss.relative_weights:
        return chart
    stems = _stems(chart.points.x, scene.points.fitted, pulls, "pull")
    return replace(chart, traces=[*chart.traces[:-1], stems, chart.traces[-1]])


def pull_chart(scene: Scene, over: Chart, pulls: Floats, reach: float) -> Chart:
    """The pulls of the points in `over`, on an axis that holds pulls up to `reach`."""
    assert over.points is not None
    x, traces = over.points.x, [ZERO_LINE]
    if len(x) <= _MOST_STEMS:
        traces.insert(0, _stems(x, np.zeros(len(x)), pulls))
    dots, end = scene.dots(x, pulls), 1.05 * reach or 1.0
    return Chart("Pulls, w·r", over.x, Axis("", -end, end), traces, [dots], (), scene.legend, dots)
