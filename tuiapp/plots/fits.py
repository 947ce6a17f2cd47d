"""The main plot: the points and the fit, in the form that suits the model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from engine import Floats, Step
from tuiapp.drawing.text import Line
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import SERIES_ROLES, Chart, Contours, Dots, Function, Trace, entry, fit_trace, level
from tuiapp.plots.scene import EXCLUDED, MARKS, Scene

T = TypeVar("T")

#: For each role, its rows' x, y and lines.
Marks = Mapping[str, tuple[Floats, Floats, Sequence[int]]]

#: The marks and names of the rows that are measured but not fitted.
_ROLE_MARKS = {"unknown": ("?", "bold", "unknown"), "qc": ("Q", "warn", "QC"), "blank": ("b", "dim", "blank")}


def fit_chart(scene: Scene) -> Chart:
    step = scene.step
    if step is not None and step.classes:
        two_columns = scene.x is None and len(step.predictors) == 2
        return _boundary(scene, step) if two_columns else _scores(scene, step)
    if scene.x is not None:
        return _curve(scene, scene.x)
    return _observed(scene, step) if step is not None else _unfitted(scene)


def _title(scene: Scene) -> str:
    dataset, step = scene.sample.dataset, scene.step
    right = dataset.names[0] if len(dataset.names) == 1 else f"{len(dataset.names)} predictors"
    if step is not None and not step.spec.linear:
        right = f"{step.spec.model}({right})" if step.spec.model.isalnum() else step.spec.model
    return f"{dataset.y_name} ~ {right}"


def _unfitted(scene: Scene) -> Chart:
    """Several predictors and no fit: y against the first."""
    sample, (log_x, log_y) = scene.sample, scene.log_axes
    dots, y = scene.dots(sample.X[:, 0], sample.y), Axis.over(sample.dataset.y_name, sample.y, log=log_y)
    return Chart(_title(scene), scene.predictor_axis(0, log_x), y, (), [dots], (), scene.legend, dots)


def _curve(scene: Scene, x: Floats) -> Chart:
    step = scene.step
    traces = []
    if scene.before is not None:
        old = scene.along(scene.before.predict)
        traces.append(Trace(old, "faint accent", name="old line", if_hidden="old line behind new"))
    elif step is not None and not scene.others and (scene.bands or not scene.ghosts):
        is_plain = step.loss.family == "l2" and not step.spec.lam
        if scene.least_squares and not is_plain:
            plain, name = scene.along(scene.least_squares.predict), "least squares"
            traces.append(Trace(plain, "dim", 3, label=name, if_hidden=f"{name} behind fit"))
        traces += _bands(scene, step)
    if scene.truth:
        traces.append(Trace(scene.truth, "good", 2, label="truth", if_hidden="truth behind fit"))
    traces += [Trace(scene.along(ghost.predict), "dim") for ghost in scene.ghosts]
    traces += _others(scene, lambda other: scene.along(other.predict))
    if step is not None:
        traces.append(fit_trace(scene.along(step.predict)))
    dots = scene.dots(x, scene.sample.y)
    return Chart(_title(scene), *scene.axes(x, scene.sample.y), traces, [dots], (), scene.legend, dots)


def _others(scene: Scene, shape: Callable[[Step], Function | Contours]) -> list[Trace]:
    """The fits kept for comparison, each lettered."""
    traces = []
    for place, (name, other) in enumerate(scene.others):
        if scene.step and isinstance(other, Step) and bool(other.classes) == bool(scene.step.classes):
            role = SERIES_ROLES[1:][place % (len(SERIES_ROLES) - 1)]
            traces.append(Trace(shape(other), role, 2, name=name, label=letter(place)))
    return traces[::-1]


def letter(place: int) -> str:
    return chr(ord("A") + place % 26)


def lettered(named: Iterable[tuple[str, T]]) -> list[tuple[str, T]]:
    """Each name after the letter that its line has on the plot."""
    return [(f"{letter(place)} {name}", value) for place, (name, value) in enumerate(named)]


def prior_weights(scene: Scene, step: Step) -> Function | None:
    """The prior weight at each x, where it follows from x."""
    dataset = scene.sample.dataset
    if not step.weighted:
        return level(1.0)
    if step.spec.weights or scene.as_fitted or dataset.rule_weights(np.ones(1)) is None:
        return None
    return lambda x: np.asarray(dataset.rule_weights(x))


def band_widths(scene: Scene, step: Step) -> list[Trace]:
    """The half-widths of the 95% bands as functions of x, if they are asked for and the fit has them."""
    fit = scene.fit
    if not scene.bands or fit is None or fit.inference is None:
        return []
    prior = prior_weights(scene, step) or level(step.mean_weight)

    def new_point(x: Floats) -> Floats:
        if step.spec.weights:
            return scene.along(lambda X: fit.half_width(X, 1))(x)
        weights = prior(x)
        defined = np.isfinite(weights) & (weights > 0)
        widths = scene.along(lambda X: fit.half_width(X, 1, np.where(defined, weights, 1)))(x)
        return np.where(defined, widths, np.nan)

    traces = [
        Trace(scene.along(fit.half_width), "accent", 2, name="95% curve", if_hidden="95% curve behind fit")
    ]
    # A rule's weights follow the column, and the fitted predictor need not lead back to that.
    unknown_weights = scene.as_fitted and scene.sample.dataset.rule_weights(np.ones(1)) is not None
    if fit.predicts_readings and not unknown_weights:
        traces.insert(
            0, Trace(new_point, "warn", 3, name="95% new point", if_hidden="95% new point behind fit")
        )
    return traces


def either_side(centre: Function, half: Trace) -> list[Trace]:
    """A trace of a half-width, as two around the centre. The legend names one of them."""
    width = half.shape
    assert callable(width)
    below = replace(half, shape=lambda x: centre(x) - width(x), name="", if_hidden="")
    return [below, replace(half, shape=lambda x: centre(x) + width(x))]


def _bands(scene: Scene, step: Step) -> list[Trace]:
    """The 95% bands, or else ±δ, which widens as a weight rule says."""
    halves, prior, delta = band_widths(scene, step), prior_weights(scene, step), step.delta
    if not halves and delta and prior:
        halves = [_delta_trace(lambda x: delta * np.sqrt(step.mean_weight / prior(x)))]
    return [trace for half in halves for trace in either_side(scene.along(step.predict), half)]


def _delta_trace(half: Function) -> Trace:
    return Trace(half, "faint accent", 4, name="±δ", whole=True)


def delta_lines(step: Step, centre: Function) -> list[Trace]:
    """A centre line, and ±δ around it where one δ holds for every point."""
    sides = either_side(centre, _delta_trace(level(step.delta))) if step.delta and not step.weighted else []
    return [*sides, fit_trace(centre)]


def _observed(scene: Scene, step: Step) -> Chart:
    sample, (log_x, log_y) = scene.sample, scene.log_axes
    x = Axis.over("fitted", *(sample.points(end).fitted for end in scene.ends), sample.y, log=log_x)
    y = Axis.over(sample.dataset.y_name, sample.y, log=log_y)
    dots = scene.dots(scene.points.fitted, sample.y)
    return Chart(_title(scene), x, y, delta_lines(step, lambda at: at), [dots], (), scene.legend, dots)


def _class_dots(scene: Scene, step: Step, x: Floats, y: Floats) -> tuple[Dots, list[Line]]:
    """The glyph is the class; the colour and a change of glyph mark a point on the wrong side."""
    assert step.classes is not None
    high = scene.sample.y == step.positive
    wrong = high != (scene.points.fitted > 0)
    kinds = scene.marked(np.where(wrong, np.where(high, 3, 2), np.where(high, 1, 0)), EXCLUDED)
    marks = (("○", "warn"), ("●", "good"), ("▼", "bad"), ("▲", "bad"), *MARKS[EXCLUDED:])
    names = [f"{label:g}" if isinstance(label, float) else str(label) for label in step.classes]
    legend = [entry(*marks[0], names[0]), entry(*marks[1], names[1]), entry("▼▲", "bad", "wrong side")]
    return Dots(x, y, marks, kinds, 2, firm=EXCLUDED), legend + scene.changes_legend


def _scores(scene: Scene, step: Step) -> Chart:
    """The probability or the margin's score, against the one predictor or else against the score."""
    chance = step.loss.probability(np.zeros(1)) is not None
    high = scene.sample.y == step.positive

    def shown(scores: Function) -> Function:
        def function(x: Floats) -> Floats:
            chances = step.loss.probability(score := scores(x))
            return score if chances is None else chances

        return function

    y = Axis("probability", -0.08, 1.08) if chance else Axis("score", -2.2, 2.2)
    traces = [Trace(shown(level(0)), "dim", 5)]
    if scene.x is None:
        across, x = scene.points.fitted, Axis.over("score", *(end.fitted for end in scene.ends or [step]))
        traces.append(fit_trace(shown(lambda score: score)))
    else:
        across, x = scene.x, scene.axes(scene.x, np.ones(len(high)))[0]
        traces += _others(scene, lambda other: shown(scene.along(other.predict)))
        if scene.bands and (fit := scene.fit) and fit.inference:
            traces.append(Trace(shown(scene.along(lambda X: fit.band(X)[0])), "accent", 2))
            traces.append(Trace(shown(scene.along(lambda X: fit.band(X)[1])), "accent", 2, name="95% curve"))
        traces.append(fit_trace(shown(scene.along(step.predict))))
    dots, legend = _class_dots(scene, step, across, np.where(high, 1.0, 0.0 if chance else -1.0))
    return Chart(_title(scene), x, y, traces, [dots], (), legend, dots)


def _boundary(scene: Scene, step: Step) -> Chart:
    def scores(of: Step, levels: Sequence[float] = (0,)) -> Contours:
        return Contours(lambda x, y: of.predict(np.column_stack([x, y])), levels)

    X, (log_x, log_y) = scene.sample.X, scene.log_axes
    dots, legend = _class_dots(scene, step, X[:, 0], X[:, 1])
    margins = Trace(scores(step, (-1, 1)), "faint accent", 3, name="score ±1")
    traces = [margins, *_others(scene, scores), fit_trace(scores(step), "boundary")]
    y = Axis.over(scene.sample.dataset.names[1], X[:, 1], log=log_y)
    return Chart(_title(scene), scene.predictor_axis(0, log_x), y, traces, [dots], (), legend, dots)


def with_roles(scene: Scene, marks: Marks) -> Chart:
    """The fit with the unknowns, the QCs and the blanks. The axes make room for those whose x is known."""
    chart = fit_chart(scene)
    if scene.x is None or not marks:
        return chart
    dots, legend, xs, ys = [], [], [scene.x], [scene.sample.y]
    for role, (x, y, _) in marks.items():
        glyph, style, name = _ROLE_MARKS[role]
        if scene.as_fitted:
            x = scene.sample.dataset.predictors(x)[:, 0]
        if role != "unknown":
            xs, ys = [*xs, x], [*ys, y]
        if role != "unknown" or scene.fit:  # an unknown's place is on the answer, not on an earlier step
            dots.append(Dots(x, y, [(glyph, style)]))
            legend.append(entry(glyph, style, name))
    across, up = scene.axes(np.concatenate(xs), np.concatenate(ys))
    # A standard that has lost weight must not be hidden, so the standards are drawn last.
    return replace(chart, x=across, y=up, dots=[*dots, *chart.dots], legend=[*legend, *chart.legend])
