"""Plots that explain a fit: its loss and its convergence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine import LOSSES, Floats, Loss, Step, thinned
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import SERIES_ROLES, Chart, Dots, Segments, Trace, entry, fit_trace
from tuiapp.plots.residuals import residual_name
from tuiapp.plots.scene import Scene

LOSS_PAGES = ("ρ, the loss", "ψ, the pull", "the weight")
#: The plot of a convex loss reaches this many times δ. A redescending one is flat by this many scales.
_CONVEX_REACH, _FLAT_BY = 4.5, 9
#: An early step's δ can be far above the last one's. The plot then reaches this many times it.
_LEAST_REACH = 2
#: A kinked loss's weight is drawn level within this share of a typical residual, as it is unbounded at zero.
_KINK_WIDTH = 0.2


def loss_chart(scene: Scene, step: Step, page: int) -> Chart:
    """ρ, ψ or the weight, with each point on it. Far residuals are drawn at the edge."""
    loss, r = step.loss, scene.points.scaled
    if step.classes and page == 0:
        return _margin_losses(scene, step)
    last = scene.ends[-1] if scene.ends else step
    size = np.abs(last.points().scaled[thinned(last.n, 2000)])
    corners = _CONVEX_REACH if loss.convex else _FLAT_BY / (loss.tuning or 1)
    reach = max(3 * float(np.median(size)), corners * min(last.delta or 0, float(size.max())))
    reach = max(reach, _LEAST_REACH * min(step.delta or 0, float(size.max()))) or 1.0
    function = (loss.rho, loss.psi, loss.weight)[page]
    delta = _KINK_WIDTH * step.typical_residual if loss.kinked and page == 2 else step.threshold

    def curve(at: Floats) -> Floats:
        return function(at, delta)

    x, near = Axis.over(residual_name(step), np.array([-reach, reach])), r.clip(-reach, reach)
    y = Axis.over(LOSS_PAGES[page].split(",")[0], np.zeros(1), curve(np.linspace(-reach, reach, 201)))
    dots, legend = scene.dots(near, curve(near)), scene.legend
    rules = [(-step.delta, "", "faint accent"), (step.delta, "δ", "faint accent")] if step.delta else []
    if off := int(np.count_nonzero(np.abs(r) > reach)):
        legend.insert(0, [(f"{off:,} further out, at the edge", "dim")])
    return Chart(
        f"{loss.name}: {LOSS_PAGES[page]}", x, y, [fit_trace(curve, "")], [dots], rules, legend, dots
    )


def _margin_losses(scene: Scene, step: Step) -> Chart:
    """The 0-1 loss with the convex losses that stand in for it."""

    def of_margin(loss: Loss, margin: Floats) -> Floats:
        return loss.rho(1 - margin, 0)

    traces = [Trace(lambda margin: np.where(margin <= 0, 1.0, 0.0), "", label="0-1")]
    rivals = [loss() for loss in LOSSES.values() if loss.classifies and loss.name != step.loss.name]
    for loss, role in zip(rivals, SERIES_ROLES[2:], strict=False):
        traces.append(Trace(partial(of_margin, loss), role, 2, label=loss.name))
    traces.append(Trace(partial(of_margin, step.loss), "key", strong=True, label=step.loss.name))
    margin = (1 - scene.points.residuals).clip(-2.5, 4)
    marks, wrong = [("●", "good"), ("×", "bad")], (margin <= 0).astype(int)
    dots = Dots(margin, of_margin(step.loss, margin), marks, wrong)
    x, y = Axis("margin", -2.7, 4.2), Axis("loss", -0.2, 3.7)
    return Chart("Losses of the margin", x, y, traces, [dots], (), [entry(*marks[1], "wrong side")], dots)


def convergence_chart(steps: Sequence[Step], at: int, page: int) -> Chart:
    k = np.arange(len(steps), dtype=float)
    values = np.array([step.objective if page == 0 else step.change or np.nan for step in steps])
    x = replace(Axis.over("iteration", k), whole=True)
    measured = ("objective", "change of the fit")[page]
    y = Axis.over("", values, log=page == 1)
    plain = np.array([step.kind in ("start", "textbook") for step in steps])
    dots = Dots(k, values, [("◆", "warn"), ("●", "accent")], plain.astype(int))
    legend = [entry("●", "accent", "textbook step")]
    if not plain.all():
        legend.append(entry("◆", "warn", "other"))
    trace = Trace(Segments(k, values), "faint accent")
    return Chart(
        f"Convergence: {measured}", x, y, [trace], [dots], (), legend, spot=(float(at), float(values[at]))
    )
