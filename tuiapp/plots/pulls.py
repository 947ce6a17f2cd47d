"""Each point's pull: its weight times its residual."""

import numpy as np

from engine import Floats
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart, Segments, Trace
from tuiapp.plots.residuals import ZERO_LINE
from tuiapp.plots.scene import Scene

#: With more points than this, their stems would merge into a block.
_MOST_STEMS = 100


def pull_chart(scene: Scene, over: Chart, pulls: Floats, reach: float) -> Chart:
    """The pulls of the points in `over`, on an axis that holds pulls up to `reach`."""
    assert over.points is not None
    x, traces = over.points.x, [ZERO_LINE]
    if len(x) <= _MOST_STEMS:
        stems = Segments(np.repeat(x, 3), np.outer(pulls, [0, 1, np.nan]).ravel())
        traces.insert(0, Trace(stems, "dim", glyph="│"))
    dots, end = scene.dots(x, pulls), 1.05 * reach or 1.0
    return Chart("Pulls, w·r", over.x, Axis("", -end, end), traces, [dots], (), scene.legend, dots)
