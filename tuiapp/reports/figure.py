"""A figure to publish: the fit above, and its residuals below."""

from __future__ import annotations

import io
import textwrap
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Floats, thinned
from engine.errors import InputError
from engine.losses import L2, Logistic
from engine.results.equations import equation
from engine.results.fit import Fit
from engine.results.summary import settings
from tuiapp.reports import readback, text
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import under_loss
from tuiapp.tables.phrases import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
INK, GREY = "#222222", "#808080"
#: Past this many points the ordinary ones are thinned. Outliers and changed points are all drawn.
MOST_POINTS = 20_000

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eeeeee",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "date.converter": "concise",
    # Names come from the user's file, so a $ in one is only a dollar.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.12,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


def figure(analysis: Analysis, kind: str) -> bytes:
    """`kind` is png, svg or pdf."""
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        raise InputError("figures need matplotlib: install it, or Reweigh with its figures extra") from None
    out = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # A name in a script that the font lacks would otherwise print over the dashboard.
        warnings.simplefilter("ignore", UserWarning)
        page = Figure(figsize=(7, 5.6), layout="constrained")
        _draw(page, analysis)
        page.savefig(out, format=kind, dpi=200)
    return out.getvalue()


def _draw(page: Figure, analysis: Analysis) -> None:
    fit, sample, points, column = analysis.fit, analysis.sample, analysis.points, analysis.dataset.x_column
    top, bottom = page.subplots(2, sharex=True, height_ratios=(3, 1))
    y_name = _axis_name(analysis, analysis.dataset.y_name)
    x = sample.X[:, 0] if column else points.fitted
    y = (sample.y == fit.positive) * 1.0 if fit.classes else sample.y
    if column:
        _curve(top, analysis, np.linspace(x.min(), x.max(), 400))
        bottom.set_xlabel(_axis_name(analysis, column.name))
        if column.kind == "date":
            bottom.xaxis_date()
    elif fit.classes:
        top.axvline(0, color=BLUE, label="decision boundary")
        bottom.set_xlabel("score")
    else:
        top.plot([x.min(), x.max()], [x.min(), x.max()], color=BLUE, label="observed = fitted")
        bottom.set_xlabel(f"fitted {y_name}")
    _points(top, analysis, x, y)
    _points(bottom, analysis, x, np.where(sample.included, points.scaled, np.nan))
    _name_outliers(top, analysis, x, y)
    if readback.can_read_back(analysis):
        _unknowns(top, analysis)
    if fit.classes:
        top.set_yticks([0, 1], [f"{c:g}" if isinstance(c, float) else shortened(c) for c in fit.classes])
    top.set_ylabel(y_name)
    weighted = "residual" if sample.weights is None else "weighted residual"
    bottom.set_ylabel("1 − margin" if fit.classes else weighted)
    bottom.axhline(0, color=BLUE, linewidth=1)
    handles = top.get_legend_handles_labels()[0]
    if fit.delta:
        corners = [
            bottom.axhline(side * fit.delta, color=BLUE, lw=0.8, ls=":", label="±δ") for side in (-1, 1)
        ]
        handles.append(corners[0])
    page.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 5))
    page.align_ylabels()
    _titles(top, analysis)


def _titles(top: Axes, analysis: Analysis) -> None:
    fit = analysis.fit
    formula = equation(fit)
    heading = formula if len(formula) <= 70 else f"{shortened(fit.y_name)} on {len(fit.terms)} terms"
    warning = text.edited_warning(analysis.sample)
    lines = [*textwrap.wrap(f"{analysis.origin}: {settings(fit)}; n = {fit.n:,}", 100, max_lines=2), *warning]
    top.set_title(heading, loc="left", fontsize=12, color=INK, pad=11 + 11 * len(lines))
    above: Any = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    top.annotate("\n".join(lines), (0, 1), (0, 6), fontsize=8.5, color=RED if warning else GREY, **above)


def _axis_name(analysis: Analysis, name: str) -> str:
    column = analysis.dataset.table.column(name)
    unit = "hours" if column.kind == "time" else shortened(column.unit)
    return f"{shortened(name)} ({unit})" if unit else shortened(name)


def _curve(axes: Axes, analysis: Analysis, at: Floats) -> None:
    fit = analysis.fit
    if isinstance(fit.loss, Logistic):
        axes.plot(at, fit.probability(at), color=BLUE, label="probability")
    elif fit.classes:
        axes.plot(at, (fit.predict(at).clip(-1, 1) + 1) / 2, color=BLUE, label="score, within the margin")
    else:
        axes.plot(at, fit.predict(at), color=BLUE, linewidth=1.6, label=f"{fit.spec.loss} fit")
        if fit.inference:
            axes.fill_between(at, *fit.band(at), color=BLUE, alpha=0.15, linewidth=0, label="95% confidence")
        if not isinstance(fit.loss, L2) and isinstance(plain := under_loss(L2.name, analysis), Fit):
            axes.plot(at, plain.predict(at), color=GREY, linewidth=1, linestyle="--", label="least squares")


def _points(axes: Axes, analysis: Analysis, x: Floats, y: Floats) -> None:
    """Shape and fill carry the meaning, so that the figure survives printing in grey."""
    sample, fit, outlier = analysis.sample, analysis.fit, analysis.outliers
    ordinary = np.zeros(len(sample), dtype=bool)
    ordinary[thinned(len(sample), MOST_POINTS)] = True
    ordinary &= sample.included & ~outlier
    light = (analysis.points.relative < 0.5) & (not fit.loss.relative_weights)
    size = float(np.clip(400 / np.sqrt(len(sample)), 3, 22))
    kinds: list[tuple[str, Any, dict[str, Any]]] = [
        ("data", ordinary & ~light, {"color": INK, "linewidths": 0, "alpha": 0.8 if size > 15 else 0.4}),
        ("weight below ½", ordinary & light, {"facecolors": "white", "edgecolors": INK}),
        ("outlier", outlier, {"facecolors": "white", "edgecolors": RED, "marker": "^"}),
        ("excluded", ~sample.included, {"color": GREY, "marker": "x", "s": 28}),
        ("what-if", sample.edited, {"facecolors": "none", "edgecolors": PURPLE, "marker": "D", "s": 70}),
    ]
    for label, chosen, look in kinds:
        if count := np.count_nonzero(chosen):
            style = {"s": size, "linewidths": min(1, size / 15), **look}
            axes.scatter(
                x[chosen],
                y[chosen],
                label=label,
                zorder=3 if size > 15 else 1,
                rasterized=bool(count > 5000),
                **style,
            )


def _name_outliers(axes: Axes, analysis: Analysis, x: Floats, y: Floats) -> None:
    sample = analysis.sample
    outliers = np.flatnonzero(analysis.outliers).tolist()
    for i in outliers if len(outliers) <= 10 else ():
        name = label if 0 < len(label := sample.label(i)) <= 12 else sample.number(i)
        axes.annotate(name, (x[i], y[i]), (6, 6), textcoords="offset points", fontsize=7, color=RED)


def _unknowns(axes: Axes, analysis: Analysis) -> None:
    """Readings far outside the standards would squash the plot, so only those in range are drawn."""
    low, high = axes.get_xlim()
    found = [each.reading for each in readback.read_back(analysis)]
    shown = [(each.x, each) for each in found if each.x is not None and low <= each.x <= high]
    if not shown:
        return
    xs, ys = [x for x, _ in shown], [each.y for _, each in shown]
    axes.scatter(xs, ys, s=18, marker="s", color=GREEN, zorder=4, label="read back")
    for _, each in shown:
        if each.low is not None and each.high is not None:
            axes.hlines(each.y, each.low, each.high, color=GREEN, linewidth=1.2, zorder=4)
    axes.set_xlim(low, high)
