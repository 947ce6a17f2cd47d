"""The main plot: the points and the fit, in the form that suits the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.losses import Logistic
from engine.results.step import Step
from tuiapp.drawing.text import Line
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import SERIES_ROLES, Chart, Dots, Trace, entry
from tuiapp.plots.scene import MARKS, Scene
from tuiapp.tables.weights import RULES, weight_rule

Drawing = tuple[list[Trace], list[Line]]


def fit_chart(scene: Scene) -> Chart:
    step, count = scene.step, scene.sample.X.shape[1]
    if step is not None and step.classes:
        return _boundary(scene, step) if count == 2 else _scores(scene, step)
    return _observed(scene, step) if count > 1 and step is not None else _curve(scene)


def _title(scene: Scene) -> str:
    names = scene.sample.dataset.names
    return f"{scene.sample.dataset.y_name} ~ {names[0] if len(names) == 1 else f'{len(names)} predictors'}"


def _curve(scene: Scene) -> Chart:
    step, sample = scene.step, scene.sample
    traces = [Trace(ghost.predict, "dim", 4) for ghost in scene.ghosts]
    legend: list[Line] = []
    if scene.least_squares and not scene.others:
        traces.append(Trace(scene.least_squares.predict, "dim", 3))
        legend.append(entry("┄", "dim", "least squares"))
    if step is not None and not scene.others:
        bands, entries = _bands(scene, step)
        traces, legend = traces + bands, entries + legend
    if scene.truth:
        traces.append(Trace(scene.truth, "good", 2))
        legend.insert(0, entry("╌", "good", "truth"))
    others, names = _others(scene, lambda other: Trace(other.predict, ""))
    if step is not None:
        others.append(Trace(step.predict, "key"))
        legend.insert(0, entry("─", "key", "fit"))
    dots = scene.dots(sample.X[:, 0], sample.y)
    legend = names + scene.legend + legend
    return Chart(_title(scene), scene.x_axis(), scene.y_axis(), traces + others, [dots], (), legend, dots)


def _others(scene: Scene, trace: Callable[[Step], Trace]) -> Drawing:
    """The fits kept for comparison, each lettered."""
    traces, legend = [], []
    for place, (name, other) in enumerate(scene.others):
        if scene.step and isinstance(other, Step) and bool(other.classes) == bool(scene.step.classes):
            tag, role = letter(place), SERIES_ROLES[1:][place % (len(SERIES_ROLES) - 1)]
            traces.append(replace(trace(other), role=role, gap=2, tag=tag, tag_at=0.98 - 0.05 * (place % 8)))
            legend.append(entry(tag, role, name))
    return traces, legend


def letter(place: int) -> str:
    return chr(ord("A") + place % 26)


def _bands(scene: Scene, step: Step) -> Drawing:
    """±δ, or the 95% bands. Both widen as a weight rule says; a weights column has no curve to follow."""
    rule, fit = scene.sample.dataset.choice.weights, scene.fit

    def prior(x: Floats) -> Floats:
        return weight_rule(rule, x) if rule in RULES else np.full(len(x), step.design.weight_unit)

    def pair(half: Callable[[Floats], Floats], role: str, gap: int) -> list[Trace]:
        return [Trace(lambda x, side=side: step.predict(x) + side * half(x), role, gap) for side in (-1, 1)]

    if scene.bands and fit and (inference := fit.inference):
        traces, legend = pair(inference.half_width, "accent", 2), [entry("╌", "accent", "95% curve")]
        if inference.sigma is not None:
            traces = pair(lambda x: inference.half_width(x, prior(x)), "warn", 5) + traces
            legend.append(entry("┄", "warn", "95% new point"))
        return traces, legend
    if not (delta := step.delta):
        return [], []
    traces = pair(lambda x: delta * np.sqrt(step.design.weight_unit / prior(x)), "faint accent", 4)
    return traces, [entry("·", "accent", "±δ")]


def delta_lines(step: Step, centre: Callable[[Floats], Floats]) -> Drawing:
    """A centre line, and ±δ around it where one δ holds for every point."""
    traces = [Trace(centre, "key")]
    if not (delta := step.delta):
        return traces, []
    sides = [Trace(lambda x, side=side: centre(x) + side, "faint accent", 4) for side in (-delta, delta)]
    return sides + traces, [entry("·", "accent", "±δ" if step.design.prior is None else "±δ at mean weight")]


def _observed(scene: Scene, step: Step) -> Chart:
    y = scene.y_axis()
    x = Axis.over("fitted", scene.sample.y, log=scene.log[0])
    if scene.ends:
        x = Axis.over("fitted", scene.sample.y, *(end.fitted for end in scene.ends), log=scene.log[0])
    traces, legend = delta_lines(step, lambda at: at)
    dots = scene.dots(scene.points.fitted, scene.sample.y)
    return Chart(
        f"{_title(scene)}: observed against fitted", x, y, traces, [dots], (), scene.legend + legend, dots
    )


def _class_dots(scene: Scene, step: Step, x: Floats, y: Floats) -> tuple[Dots, list[Line]]:
    """The glyph is the class; the colour and a change of glyph mark a point on the wrong side."""
    assert step.classes is not None
    high = scene.sample.y == step.design.high
    kinds = scene.marked(high + 2 * (high != (scene.points.fitted > 0)), 4)
    marks = (("○", "warn"), ("●", "good"), ("▼", "bad"), ("▲", "bad"), *MARKS[4:])
    names = [f"{label:g}" if isinstance(label, float) else str(label) for label in step.classes]
    legend = [entry(*marks[0], names[0]), entry(*marks[1], names[1]), entry("▼▲", "bad", "wrong side")]
    return Dots(x, y, marks, kinds, 2), legend + scene.changes_legend


def _scores(scene: Scene, step: Step) -> Chart:
    """The probability or the margin's score, against the one predictor or else against the score."""
    single, chance = scene.sample.X.shape[1] == 1, isinstance(step.loss, Logistic)
    high = scene.sample.y == step.design.high

    def shown(score: Floats) -> Floats:
        return Logistic.probability(score) if chance else score

    across = scene.sample.X[:, 0] if single else scene.points.fitted
    dots, legend = _class_dots(scene, step, across, high * 1.0 if chance else high * 2.0 - 1)
    x = scene.x_axis() if single else Axis.over("score", *(end.fitted for end in scene.ends or [step]))
    y = Axis("probability", -0.08, 1.08) if chance else Axis("score", -2.2, 2.2)
    traces = [Trace(lambda at: shown(at * 0), "dim", 5)]
    if single:
        others, names = _others(scene, lambda other: Trace(lambda at: shown(other.predict(at)), ""))
        traces, legend = traces + others, legend + names
        if scene.bands and (fit := scene.fit) and fit.inference:
            traces += [Trace(lambda at, i=i: shown(fit.band(at)[i]), "accent", 2) for i in (0, 1)]
    traces.append(Trace(lambda at: shown(step.predict(at) if single else at), "key"))
    return Chart(_title(scene), x, y, traces, [dots], (), legend, dots)


def _boundary(scene: Scene, step: Step) -> Chart:
    def contour(of: Step, level: float = 0, role: str = "key", gap: int = 1) -> Trace:
        return Trace(lambda x, y: of.predict(np.column_stack([x, y])), role, gap, level)

    X = scene.sample.X
    dots, legend = _class_dots(scene, step, X[:, 0], X[:, 1])
    others, names = _others(scene, contour)
    traces = [*(contour(step, level, "faint accent", 4) for level in (-1, 1)), *others, contour(step)]
    legend = [*legend, *names, entry("─", "key", "boundary"), entry("·", "accent", "score ±1")]
    y = Axis.over(scene.sample.dataset.names[1], X[:, 1], log=scene.log[1])
    return Chart(_title(scene), scene.x_axis(), y, traces, [dots], (), legend, dots)


def with_readings(chart: Chart, readings: Sequence[tuple[float, float]]) -> Chart:
    """The unknowns, placed where they meet the curve."""
    if not readings:
        return chart
    x, y = np.array(readings).T
    dots = [*chart.dots, Dots(x, y, [("?", "key")])]
    return replace(chart, dots=dots, legend=[entry("?", "key", "unknown"), *chart.legend])
