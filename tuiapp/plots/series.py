"""Plots of several quantities against one setting: sweeps and simulations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from engine import Breakdown, Decomposition, Floats, Sweep, Trial, brief, counted
from tuiapp.plots.axes import Axis
from tuiapp.plots.chart import SERIES_ROLES, Chart, Segments, Trace
from tuiapp.reports.sweeps import SYMBOLS

#: The most coefficient paths drawn, and the most that are named: the largest at cross-validation's choice.
MOST_PATHS, NAMED_PATHS = 30, len(SERIES_ROLES)
PATHS = "Coefficients"
#: What tells the series apart where there is only ASCII.
_PLAIN = "*o+x#~"


def series_chart(
    title: str, x: Axis, at: Floats, name: str, series: Mapping[str, Floats], log: bool = False
) -> Chart:
    """Each series has a colour, and its name on its line."""
    series = {label: values for label, values in series.items() if np.isfinite(values).any()}
    y = Axis.over(name, *series.values(), log=log, margin=0.08)
    styles = zip(series.items(), cycle(SERIES_ROLES), cycle(_PLAIN))
    traces = [
        Trace(Segments(np.r_[at[0], at], np.r_[values[0], values]), role, plain=plain, label=label)
        for (label, values), role, plain in styles
    ]
    return Chart(title, x, y, traces[::-1])


def setting_axis(over: str, values: Floats) -> Axis:
    return replace(Axis.over(SYMBOLS[over], values, log=over != "degree"), whole=over == "degree")


def sweep_charts(sweep: Sweep) -> list[Chart]:
    """The errors first, then the coefficient paths, then what is particular to this setting."""

    def each(value: Callable[[Trial], float | None]) -> Floats:
        return np.array([value(trial) for trial in sweep], dtype=float)

    at = each(lambda trial: trial.value)
    x = setting_axis(sweep.over, at)
    held_out, spread = each(lambda trial: trial.cv_error), each(lambda trial: trial.cv_se)
    measured = "0-1 error" if sweep.spec.make_loss().classifies else "MSE"
    errors = {"cv": held_out, "training": each(lambda trial: trial.train_error)}
    plain = {"held-out": each(lambda trial: trial.test_mse), "training": each(lambda trial: trial.train_mse)}
    tested = np.isfinite(plain["held-out"]).any()
    if sweep.spec.loss == "l2":
        errors["held-out"] = plain["held-out"]
    score = series_chart("Error", x, at, "score", errors, log=True)
    sides = [
        Trace(Segments(at, held_out - spread), "faint accent", 4),
        Trace(Segments(at, held_out + spread), "faint accent", 4, name="cv ± its standard error"),
    ]
    charts = [replace(score, traces=[*sides, *score.traces])]
    if tested and sweep.spec.loss != "l2":
        charts.append(series_chart("Test error", x, at, measured, plain, log=True))
    charts.append(_paths(sweep, x, at))
    if sweep.over == "delta":
        shares = {"beyond δ": each(lambda t: (t.beyond or 0) / t.fit.n), "efficiency": each(sweep.efficiency)}
        charts.append(series_chart("What δ costs", x, at, "share", shares))
    elif sweep.over == "lam":
        sizes = {
            "non-zero": each(lambda trial: trial.nonzero),
            "degrees of freedom": each(lambda trial: trial.dof),
        }
        split = {
            "empirical risk": each(lambda trial: trial.risk),
            "penalty": each(lambda trial: trial.penalty),
        }
        charts += [
            series_chart("Size", x, at, "terms", sizes),
            series_chart("Objective", x, at, "part", split),
        ]
    else:
        capacity = {"a rough guide": each(lambda trial: trial.capacity)}
        charts.append(series_chart("Capacity: an order of magnitude", x, at, "capacity", capacity))
    return [replace(chart, rules=_rules(sweep)) for chart in charts]


def _rules(sweep: Sweep) -> Sequence[tuple[float, str, str]]:
    rules = []
    if sweep.best and sweep.one_se:
        same = sweep.best is sweep.one_se
        rules = [(sweep.best.value, "min, 1se" if same else "min", "dim")]
        if not same:
            rules.append((sweep.one_se.value, "1se", "dim"))
    if (auto := sweep.references.get("auto")) and auto.delta:
        rules += [(auto.delta, "auto", "warn"), (sweep.noise, "noise", "warn")]
    return rules


def _paths(sweep: Sweep, x: Axis, at: Floats) -> Chart:
    """Each coefficient; with several, per width of its predictor, so that units do not decide the picture."""
    terms = list(dict.fromkeys(term for trial in sweep for term in trial.fit.terms))
    single = len(terms) == 1
    scaled = sweep.spec.linear and not single
    found = [
        dict(zip(t.fit.terms, t.fit.polynomial.centred[1:] if scaled else t.coef, strict=True)) for t in sweep
    ]
    paths = {term: np.array([each.get(term, 0.0) for each in found]) for term in terms}
    if not sweep.spec.linear:
        middles = {term: np.median(path) for term, path in paths.items()}
        changes = {
            term: 100 * (paths[term] - middle) / abs(middle) for term, middle in middles.items() if middle
        }
        return series_chart(PATHS, x, at, "% from its median", changes)
    if single:
        ends = {name: sweep.references[name].coef[0] for name in ("l1", "l2") if name in sweep.references}
        shown = {"slope": paths[terms[0]]} | {name: np.full(len(at), slope) for name, slope in ends.items()}
        return series_chart(PATHS, x, at, "coefficient", shown)
    chosen = sweep.trials.index(sweep.best) if sweep.best else 0
    ranked = sorted(paths, key=lambda term: (-abs(paths[term][chosen]), -np.abs(paths[term]).max()))[
        :MOST_PATHS
    ]
    chart = series_chart(PATHS, x, at, "effect", {term: paths[term] for term in ranked[:NAMED_PATHS]})
    rest = [Trace(Segments(at, paths[term]), "dim", 3, plain=".") for term in ranked[NAMED_PATHS:]]
    y = Axis.over("effect", np.zeros(1), *(paths[term] for term in ranked[:NAMED_PATHS]))
    legend = [[(counted(len(terms) - NAMED_PATHS, "other term") + " dotted", "dim")]] if rest else []
    return replace(chart, y=y, traces=[*rest, *chart.traces], legend=legend)


def decomposition_chart(found: Decomposition) -> Chart:
    at = np.array(found.values, dtype=float)
    floor = 10 ** np.floor(np.log10(found.test_mse.min() / 30 + 1e-300))  # a log axis has no zero
    parts = {"test error": found.test_mse, "bias²": found.bias2.clip(floor, None), "variance": found.variance}
    x = setting_axis(found.over, at)
    parts["noise"] = np.full(len(at), found.noise)
    legend = (
        [[(f"bias² under {brief(floor, 1)} is drawn there", "dim")]] if (found.bias2 < floor).any() else []
    )
    return replace(series_chart("Bias and variance", x, at, "error", parts, log=True), legend=legend)


def breakdown_chart(found: Breakdown) -> Chart:
    at = np.array(found.shares) * 100
    return series_chart("Breakdown", Axis.over("% outliers", at), at, "error", found.errors, log=True)
