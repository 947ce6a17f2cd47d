"""Several groups' points and fits on one plot."""

from collections.abc import Sequence

import numpy as np

from engine import Fit
from tuiapp.plots.chart import SERIES_ROLES, Chart, Dots, Trace, entry
from tuiapp.plots.scene import Scene
from tuiapp.workspace.sample import Sample

#: Each group has a colour and a shape. More than these on one plot could not be told apart.
_MARKS = tuple(zip("●■▲◆▼○", SERIES_ROLES, strict=True))
MOST_GROUPS = len(_MARKS)


def groups_chart(scene: Scene, groups: Sequence[tuple[str, Sample, Fit]], chosen: str) -> Chart:
    """The chosen group is drawn last, with the strong line. All must have one x column."""
    layers, legend, xs, ys = [], [], [], []
    for (name, sample, fit), (glyph, role) in zip(groups, _MARKS, strict=False):
        assert sample.x is not None
        xs.append(sample.x[sample.included])
        ys.append(sample.y[sample.included])
        trace = Trace(scene.along(fit.predict), role, strong=name == chosen)
        layers.append((name == chosen, trace, Dots(xs[-1], ys[-1], [(glyph, role)])))
        legend.append(entry(glyph, role, name))
    _, traces, dots = zip(*sorted(layers, key=lambda layer: layer[0]), strict=True)
    dataset = scene.sample.dataset
    title = f"{dataset.y_name} by {dataset.choice.by}"
    return Chart(title, *scene.axes(np.concatenate(xs), np.concatenate(ys)), traces, dots, (), legend)
