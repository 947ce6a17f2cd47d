"""Plots that explain a fit: its residuals, its loss and its convergence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, thinned
from engine.losses import LOSSES
from engine.results.step import Step
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import SERIES_ROLES, Chart, Dots, Trace, entry
from tuiapp.plots.fits import delta_lines
from tuiapp.plots.scene import Scene

LOSS_PAGES = ("ρ, the loss", "ψ, the pull", "the weight")


def _residual_axis(scene: Scene, step: Step) -> Axis:
    name = "1 − margin" if step.classes else "residual" if step.design.prior is None else "√w·residual"
    ends = [scene.sample.points(end).scaled for end in scene.ends] or [scene.points.scaled]
    return Axis.over(name, np.zeros(1), *ends)


def residual_chart(scene: Scene, step: Step, x: Axis, values: Floats) -> Chart:
    traces, _ = delta_lines(step, lambda at: at * 0)
    dots = scene.dots(values, scene.points.scaled)
    legend = scene.legend + [entry("·", "accent", "±δ")] * bool(step.delta)
    return Chart(
        f"Residuals against {x.name}", x, _residual_axis(scene, step), traces, [dots], (), legend, dots
    )


def against_fitted(scene: Scene, step: Step) -> Chart:
    ends = [scene.sample.points(end).fitted for end in scene.ends or [step]]
    return residual_chart(scene, step, Axis.over("fitted", *ends, log=scene.log[0]), scene.points.fitted)


def partial_chart(scene: Scene, step: Step, j: int) -> Chart:
    """The residuals plus predictor j's own part of the fit, which is zero at that predictor's centre."""
    centre, x = step.function.basis.centre, scene.sample.X[:, j]

    def partial(of: Step) -> Floats:
        return scene.sample.points(of).residuals + of.function.part(j, x)

    y = Axis.over(f"{scene.sample.dataset.y_name}, less the rest", *map(partial, scene.ends or [step]))
    traces, legend = delta_lines(step, lambda at: step.function.part(j, at))
    dots = scene.dots(x, partial(step))
    title = f"Partial residuals {j + 1} of {len(centre)}"
    return Chart(title, scene.x_axis(j), y, traces, [dots], (), scene.legend + legend, dots)


def loss_chart(scene: Scene, step: Step, page: int) -> Chart:
    """ρ, ψ or the weight, with each point on it. Far residuals are drawn at the edge."""
    loss, r, state = step.loss, scene.points.scaled, step.state()
    if step.classes and page == 0:
        return _margin_losses(scene, step)
    delta = state.delta if step.delta else 0.2 * state.unit if loss.relative_weights else np.inf
    last = scene.ends[-1] if scene.ends else step
    size = np.abs(last.state().r[thinned(last.n, 2000)])
    corners = 4.5 if loss.convex else 9 / (loss.tuning or 1)  # a redescending loss is flat by 9 scales
    reach = max(3 * float(np.median(size)), corners * min(last.delta or 0, float(size.max()))) or 1.0
    function = (loss.rho, lambda r, delta: 2 * loss.psi(r, delta), loss.weight)[page]
    delta = delta if page == 2 or step.delta else state.delta

    def curve(at: Floats) -> Floats:
        return function(at, delta)

    x, near = Axis.over(_residual_axis(scene, step).name, np.array([-reach, reach])), r.clip(-reach, reach)
    y = Axis.over(LOSS_PAGES[page].split(",")[0], np.zeros(1), curve(np.linspace(-reach, reach, 201)))
    dots = scene.dots(near, curve(near))
    rules = [(side * step.delta, "δ" * (side > 0), "faint accent") for side in (-1, 1)] if step.delta else []
    off = int(np.count_nonzero(np.abs(r) > reach))
    legend = scene.legend + [[(f"{off:,} further out, drawn at the edge", "dim")]] * bool(off)
    return Chart(f"{loss.name}: {LOSS_PAGES[page]}", x, y, [Trace(curve, "key")], [dots], rules, legend, dots)


def _margin_losses(scene: Scene, step: Step) -> Chart:
    """The 0-1 loss with the convex losses that stand in for it."""
    traces, legend = [Trace(lambda m: (m <= 0) * 1.0, "", 2, tag="0")], [entry("0", "", "0-1")]
    rivals = [loss() for loss in LOSSES.values() if loss.classifies]
    for loss, role in zip(rivals, SERIES_ROLES, strict=False):
        own = loss.name == step.loss.name
        traces.append(Trace(lambda m, loss=loss: loss.rho(1 - m, 0), role, 1 if own else 3))
        legend.append(entry("─" if own else "┄", role, loss.name))
    margin = (1 - scene.points.residuals).clip(-2.5, 4)
    dots = Dots(margin, step.loss.rho(1 - margin, 0), [("●", "good"), ("×", "bad")], (margin <= 0) * 1)
    x, y = Axis("margin", -2.7, 4.2), Axis("loss", -0.2, 3.7)
    return Chart("Losses of the margin", x, y, traces, [dots], (), legend, dots)


def convergence_chart(steps: Sequence[Step], at: int, page: int) -> Chart:
    k = np.arange(len(steps), dtype=float)
    values = np.array([step.objective if page == 0 else step.change or np.nan for step in steps])
    x = replace(Axis.over("iteration", k), whole=True)
    y = Axis.over(("objective", "change of the fit")[page], values, log=page == 1)
    plain = np.array([step.kind in ("start", "textbook") for step in steps])
    dots = Dots(k, values, [("◆", "warn"), ("●", "accent")], plain * 1)
    legend = [entry("●", "accent", "textbook step"), *[entry("◆", "warn", "other")] * (not plain.all())]
    trace = Trace.through(k, values, (x, y), "faint accent")
    return Chart("Convergence", x, y, [trace], [dots], (), legend, spot=(float(at), float(values[at])))
