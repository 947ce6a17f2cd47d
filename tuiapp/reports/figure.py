"""A figure to hand in: the fit above, and its residuals below. Several groups are laid over each other."""

from __future__ import annotations

import io
import logging
import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from engine import Fit, Floats, InputError, counted, settings, thinned, under_loss
from tuiapp.reports import figure_style, run_page, text, wording
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.figure_style import AMBER, BLUE, GREEN, GREY, INK, PURPLE, RED, SKY
from tuiapp.reports.groups import GroupResult, without_a_fit
from tuiapp.reports.log_axes import usual_log_axes
from tuiapp.reports.readback import read_back
from tuiapp.tables.phrases import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Past this many points the ordinary ones are thinned. Outliers and changed points are all drawn.
MOST_POINTS = 20_000
#: More marks than this are drawn as pixels, which keeps an SVG or a PDF small.
_MOST_OUTLINED = 5000
MOST_GROUPS, _MOST_NAMED, _MOST_INTERVALS = 12, 10, 400
#: The characters that fit on a line of the heading, and of the small print under it.
_HEADING_WIDTH, _SMALL_WIDTH = 68, 92
_GROUP_COLOURS, _GROUP_MARKS = (BLUE, RED, GREEN, PURPLE, AMBER, SKY, INK), "os^Dv"
#: What a figure owns up to leaving out. A blank has no place on a log axis, and is not missed.
_COUNTED = {"unknown": "sample", "qc": "QC"}


def figure(analysis: Analysis, kind: str) -> bytes:
    return drawn([analysis], kind)


def group_figure(results: Sequence[GroupResult], _: Analysis, kind: str) -> bytes:
    return drawn([each.analysis for each in results if each.analysis], kind, notes=without_a_fit(results))


def drawn(
    analyses: Sequence[Analysis], kind: str, outlines: bool = False, notes: Sequence[str] = ()
) -> bytes:
    """`kind` is png, svg or pdf. `notes` go into the small print."""
    if len(analyses) > MOST_GROUPS:
        raise InputError(
            f"a figure holds {MOST_GROUPS} groups at most, not {len(analyses):,}", "one_fit_only"
        )
    # What matplotlib has to say about fonts would otherwise be printed over the dashboard.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    try:
        import matplotlib
        from matplotlib.figure import Figure
        from matplotlib.text import Text
    except ImportError:
        message = "figures need matplotlib: install it, or Reweigh with its figures extra"
        raise InputError(message, "missing_library", library="matplotlib") from None
    out = io.BytesIO()
    with matplotlib.rc_context(figure_style.style(outlines)), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        page = Figure(figsize=(7, 5.6), layout="constrained")
        _draw(page, analyses, notes)
        figure_style.use_fonts_for(page.findobj(Text))
        _drop_overprinted(page)
        page.savefig(out, format=kind, dpi=200)
    return out.getvalue()


def _draw(page: Figure, analyses: Sequence[Analysis], notes: Sequence[str]) -> None:
    first = analyses[0]
    top, bottom = page.subplots(2, sharex=True, height_ratios=(3, 1))
    places = [_places(each) for each in analyses]
    log_x = _scales(top, first, *(np.concatenate(values) for values in zip(*places, strict=True)))
    bottom.axhline(0, color=GREY, linewidth=0.8)
    if len(analyses) == 1:
        _one_fit(top, bottom, first, *places[0], log_x)
        if first.calibration and (beyond := _run_marks(top, first)):
            notes = [*notes, f"Not drawn, being beyond the axes: {beyond}."]
    else:
        for analysis, (x, y), *look in zip(analyses, places, cycle(_GROUP_COLOURS), cycle(_GROUP_MARKS)):
            _group(top, bottom, analysis, x, y, log_x, *look)
    _axis_names(top, bottom, first)
    handles = [handle for axes in (top, bottom) for handle in axes.get_legend_handles_labels()[0]]
    longest = max(len(str(handle.get_label())) for handle in handles)
    page.legend(handles=handles, loc="outside lower center", ncols=max(1, _SMALL_WIDTH // (longest + 6)))
    page.align_ylabels()
    _titles(page, top, analyses, notes)


def _places(analysis: Analysis) -> tuple[Floats, Floats]:
    """Where the points go: at x in its own units, or with several predictors at the fitted value."""
    sample, fit = analysis.sample, analysis.fit
    x = analysis.points.fitted if sample.x is None else sample.x
    return x, (sample.y == fit.positive) * 1.0 if fit.classes else sample.y


def _scales(top: Axes, analysis: Analysis, x: Floats, y: Floats) -> bool:
    """Set the log axes that were chosen, where there is anything to show on them. True if x is one."""
    log_x, log_y = analysis.workspace.log_axes or usual_log_axes(analysis.sample, analysis.fit.spec)
    column = analysis.dataset.x_column
    if column and column.kind == "date":
        top.xaxis_date()
        log_x = False
    if log_y and not analysis.fit.classes and len(shown := y[y > 0]):
        figure_style.log_y(top, shown)
    if log_x := log_x and bool((x > 0).any()):
        figure_style.log_x(top, x)
    return log_x


def _along(x: Floats, log: bool) -> Floats:
    """Where to draw a curve."""
    if not log:
        return np.linspace(x.min(), x.max(), 400)
    least = x[x > 0].min()
    return np.append(np.linspace(0, least, 60 if (x == 0).any() else 0), np.geomspace(least, x.max(), 400))


def _one_fit(top: Axes, bottom: Axes, analysis: Analysis, x: Floats, y: Floats, log_x: bool) -> None:
    fit, sample = analysis.fit, analysis.sample
    if sample.x is not None:
        _curve(top, analysis, _along(x, log_x))
    elif fit.classes:
        top.axvline(0, color=BLUE, label="decision boundary")
    else:
        top.plot(*[_along(x, log_x)] * 2, color=BLUE, label="observed = fitted")
    _points(top, analysis, x, y, labelled=True)
    _points(bottom, analysis, x, np.where(sample.included, analysis.points.scaled, np.nan), labelled=False)
    _name_outliers(top, analysis, x, y)
    if fit.delta:
        bottom.axhline(fit.delta, color=BLUE, linewidth=0.8, linestyle=":", label="±δ")
        bottom.axhline(-fit.delta, color=BLUE, linewidth=0.8, linestyle=":")


def _group(
    top: Axes, bottom: Axes, analysis: Analysis, x: Floats, y: Floats, log_x: bool, colour: str, mark: str
) -> None:
    sample, name = analysis.sample, shortened(analysis.sample.group or "")
    if sample.x is not None and not (log_x and x.max() <= 0):
        at = _along(x, log_x)
        top.plot(at, _heights(analysis.fit, analysis.dataset.predictors(at)), color=colour, linewidth=1.4)
    shown = np.flatnonzero(sample.included)
    shown = shown[thinned(len(shown), MOST_POINTS // MOST_GROUPS)]
    look: Any = {"s": 16, "marker": mark, "edgecolors": colour, "linewidths": 0.8, "zorder": 3}
    look["facecolors"] = np.where(analysis.outliers[shown], "white", colour)
    # matplotlib hides a label that starts with an underscore.
    top.scatter(x[shown], y[shown], label=f" {name}" if name.startswith("_") else name, **look)
    bottom.scatter(x[shown], analysis.points.scaled[shown], **look)


def _heights(fit: Fit, X: Floats) -> Floats:
    """The curve; for two classes the probability, or else the score within the margin."""
    score = fit.predict(X)
    if not fit.classes:
        return score
    chances = fit.loss.probability(score)
    return (score.clip(-1, 1) + 1) / 2 if chances is None else chances


def _curve(axes: Axes, analysis: Analysis, at: Floats) -> None:
    fit, X = analysis.fit, analysis.dataset.predictors(at)
    defined = np.isfinite(X).all(axis=1)
    at, X = at[defined], X[defined]
    axes.plot(at, _heights(fit, X), color=BLUE, linewidth=1.6, label=f"{fit.spec.loss} fit")
    if fit.classes:
        return
    if fit.loss.family != "l2" and not fit.spec.share:
        plain = under_loss("l2", fit, analysis.sample.data)
        if isinstance(plain, Fit) and plain.status != "not_converged":
            axes.plot(
                at,
                plain.predict(X),
                color=GREY,
                linewidth=1,
                linestyle="--",
                zorder=1.5,
                label="least squares",
            )
    if fit.inference:
        # The band of a curve that the data do not determine could squash everything else.
        reach = axes.dataLim.frozen()
        axes.fill_between(at, *fit.band(X), color=BLUE, alpha=0.15, linewidth=0, label="95% confidence")
        axes.dataLim.set(reach)


def _points(axes: Axes, analysis: Analysis, x: Floats, y: Floats, labelled: bool) -> None:
    """Shape and fill carry the meaning, so that the figure survives printing in grey."""
    sample, fit, outlier = analysis.sample, analysis.fit, analysis.outliers
    ordinary = np.zeros(len(sample), dtype=bool)
    ordinary[thinned(len(sample), MOST_POINTS)] = True
    ordinary &= sample.included & ~outlier
    light = (analysis.points.relative < 0.5) & (not fit.loss.relative_weights)
    size = float(np.clip(400 / np.sqrt(len(sample)), 3, 22))
    sparse = size > 15
    kinds: list[tuple[str, Any, dict[str, Any]]] = [
        (
            "standard" if analysis.is_run else "data",
            ordinary & ~light,
            {"color": INK, "linewidths": 0, "alpha": 0.8 if sparse else 0.4},
        ),
        ("weight below ½", ordinary & light, {"facecolors": "white", "edgecolors": INK}),
        ("outlier", outlier, {"facecolors": "white", "edgecolors": RED, "marker": "^"}),
        ("excluded", ~sample.included, {"color": GREY, "marker": "x", "s": 28}),
        ("what-if", sample.edited, {"facecolors": "none", "edgecolors": PURPLE, "marker": "D", "s": 70}),
    ]
    for label, chosen, look in kinds:
        if count := np.count_nonzero(chosen):
            style = {"s": size, "linewidths": min(1, size / 15), "zorder": 3 if sparse else 1, **look}
            style |= {"label": label if labelled else None, "rasterized": bool(count > _MOST_OUTLINED)}
            axes.scatter(x[chosen], y[chosen], **style)


def _name_outliers(axes: Axes, analysis: Analysis, x: Floats, y: Floats) -> None:
    sample = analysis.sample
    outliers = np.flatnonzero(analysis.outliers).tolist()
    for i in outliers if len(outliers) <= _MOST_NAMED else ():
        name = label if 0 < len(label := sample.label(i)) <= 12 else sample.part(i) or sample.number(i)
        axes.annotate(name, (x[i], y[i]), (6, 4), textcoords="offset points", fontsize=7, color=RED)


def _run_marks(axes: Axes, analysis: Analysis) -> str:
    """Readings far outside the standards would squash the plot, so those are only counted, in words."""
    looks: dict[str, dict[str, Any]] = {
        "unknown": {"label": "read back", "marker": "s", "s": 14, "color": GREEN, "linewidths": 0},
        "qc": {"label": "QC", "marker": "D", "s": 20, "facecolors": "none", "edgecolors": AMBER},
        "blank": {"label": "blank", "marker": "v", "s": 20, "facecolors": "none", "edgecolors": GREY},
    }
    found = read_back(analysis, rivals=False)
    if not (marks := run_page.marks(analysis, found)):
        return ""
    xs, ys, _ = zip(*marks.values(), strict=True)
    room = figure_style.make_room(axes, np.concatenate(xs), np.concatenate(ys))
    low, high = axes.get_xlim()
    for result in (each.result for each in found[:_MOST_INTERVALS]):
        if result.low is not None and result.high is not None and low <= result.low / result.dilution <= high:
            ends = result.low / result.dilution, result.high / result.dilution
            axes.hlines(result.response, *ends, color=GREEN, linewidth=1.2, zorder=4)
    beyond = []
    for (role, (x, y, _)), inside in zip(
        marks.items(), np.split(room, np.cumsum([len(x) for x in xs])[:-1]), strict=True
    ):
        if role in _COUNTED and not inside.all():
            beyond.append(counted(int(np.count_nonzero(~inside)), _COUNTED[role]))
        if (shown := np.flatnonzero(inside)).size:
            shown = shown[thinned(len(shown), _MOST_OUTLINED)]
            axes.scatter(x[shown], y[shown], zorder=4, **looks[role])
    return " and ".join(beyond)


def _axis_names(top: Axes, bottom: Axes, analysis: Analysis) -> None:
    fit, dataset = analysis.fit, analysis.dataset

    def named(name: str) -> str:
        column = dataset.table.find(name)
        if column is None or not column.unit or column.kind == "date":
            return shortened(name)
        return f"{shortened(name)} ({shortened(column.unit)})"

    top.set_ylabel(named(dataset.y_name))
    if dataset.x_units:
        bottom.set_xlabel(named(dataset.x_units.name))
    else:
        bottom.set_xlabel("score" if fit.classes else f"fitted {named(dataset.y_name)}")
    if fit.classes:
        top.set_yticks([0, 1], [f"{c:g}" if isinstance(c, float) else shortened(c) for c in fit.classes])
        bottom.set_ylabel("1 − margin")
    else:
        bottom.set_ylabel("weighted\nresidual" if fit.weighted else "residual")


def _titles(page: Figure, top: Axes, analyses: Sequence[Analysis], notes: Sequence[str]) -> None:
    """A failed run takes the heading. The small print is the axes' title, which avoids their `1e6`."""
    first, fit = analyses[0], analyses[0].fit
    if len(analyses) == 1:
        heading, alarm = wording.equation(fit, first.dataset), first.run_text if first.run_failed else ""
        if len(heading) > 2 * _HEADING_WIDTH:
            heading = f"{shortened(fit.y_name)} on {len(fit.terms)} terms"
        small = [f"{first.origin}: {settings(fit)}; n = {fit.n:,}"]
        if names := fit.undetermined.names:
            small.append(f"The data do not determine {', '.join(names)}.")
    else:
        heading = f"{first.dataset.table.name} by {first.dataset.choice.by}"
        failed = [each.sample.group or "" for each in analyses if each.run_failed]
        alarm = f"RUN FAILED: {', '.join(failed)}" if failed else ""
        small = [f"{text.options_used(fit.asked)}; hollow points are outliers"]
    small += notes
    edited = list(dict.fromkeys(line for each in analyses for line in text.edited_warning(each.sample)))
    small = [heading, *small, *edited] if alarm else [*small, *edited]
    lines = [line for each in small for line in figure_style.wrapped(each, _SMALL_WIDTH)]
    top.set_title("\n".join(lines), loc="left", fontsize=8.5, color=RED if edited else GREY)
    heading = "\n".join(figure_style.wrapped(alarm or heading, _HEADING_WIDTH))
    page.suptitle(heading, x=0.02, horizontalalignment="left", fontsize=11.5, color=RED if alarm else INK)


def _drop_overprinted(page: Figure) -> None:
    """Of the names of outliers that would overlap, keep the first."""
    names = list(page.axes[0].texts)
    if len(names) > 1:
        page.draw_without_rendering()
        taken: list[Any] = []
        for name in names:
            box = name.get_window_extent()
            if box.count_overlaps(taken):
                name.remove()
            else:
                taken.append(box)
