"""The objective's contours over two coefficients, with the iterates' path and the penalty's shape."""

from collections.abc import Callable

import numpy as np

from engine import Floats, Surface
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import Chart, Contours, Dots, Segments, Trace, entry, fit_trace, level

#: Iterations up to this one are marked by their digit.
_LAST_NUMBERED = 9


def contour_chart(surface: Surface, names: tuple[str, str], logged: tuple[bool, bool], at: int) -> Chart:
    """The path is strong as far as iteration `at`. An axis that is `logged` has logarithms in `surface`."""

    def shown(values: Floats, j: int) -> Floats:
        return np.exp(values.clip(-700, 700)) if logged[j] else values

    def contours(function: Callable[[Floats, Floats], Floats], levels: list[float]) -> Contours:
        return Contours(
            lambda a, b: function(np.log(a) if logged[0] else a, np.log(b) if logged[1] else b), levels
        )

    x, y = (
        Axis.over(names[j], shown(np.array([surface.low[j], surface.high[j]]), j), log=logged[j], margin=0)
        for j in (0, 1)
    )
    a, b = (shown(surface.path[j], j) for j in (0, 1))
    answer, rules = surface.path[:, -1:], []
    if surface.penalty is None:
        title, traces = (
            "The path downhill",
            [Trace(contours(surface.loss, surface.levels), "dim", name="objective", plain=".-'")],
        )
    else:
        title, rules = "Loss against penalty", [(0.0, "", "dim")] if surface.penalised[0] else []
        traces = [
            Trace(contours(surface.loss, surface.levels), "dim", 2, plain="."),
            Trace(contours(surface.loss, [surface.answer_loss]), "good", label="equal loss", plain="o"),
            Trace(
                contours(surface.cost, surface.cost(*answer).tolist()),
                "warn",
                label="equal penalty",
                plain="#",
            ),
        ]
        if surface.penalised[1]:
            traces.insert(0, Trace(level(0), "dim", 3, plain="."))
    at = min(at, len(a) - 1)
    traces += [
        Trace(Segments(a[at:], b[at:]), "accent", 2),
        fit_trace(Segments(a[: at + 1], b[: at + 1]), ""),
    ]
    # A cell shows its last kind, so the answer comes last, and before it the earliest iteration.
    count = min(len(a) - 1, _LAST_NUMBERED + 1)
    marks = [*((str(k), "bold") for k in reversed(range(count))), ("◆", "key")]
    chosen = np.r_[np.arange(count)[::-1], -1]
    dots = Dots(a[chosen], b[chosen], marks, np.arange(count + 1), spaced=True)
    legend = [entry(*marks[-1], "answer")]
    return Chart(title, x, y, traces, [dots], rules, legend, spot=(float(a[at]), float(b[at])))
