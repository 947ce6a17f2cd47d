"""Calibration: x read back for unknowns, and how well the standards themselves read back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine.calibration import Reading, Weight, invert, recovery
from engine.digits import number
from engine.errors import InputError
from engine.records import Fit
from engine.validation import Progress
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import all_losses, answer_or_reason
from tuiapp.reports.grid import Cell, Grid, Shown
from tuiapp.tables.weights import RULES, weight_rule

#: Each row costs a few root searches, and nobody reads a longer table of standards.
MOST_STANDARDS = 2000


@dataclass(frozen=True)
class ReadBack:
    #: None for a reading that was typed.
    line: int | None
    label: str
    reading: Reading
    #: x under each of the other losses that reaches this reading.
    rivals: dict[str, float]

    @property
    def shift(self) -> float | None:
        """The furthest that another loss moves x, with its sign."""
        x = self.reading.x
        return (
            None if x is None else max((other - x for other in self.rivals.values()), key=abs, default=None)
        )


def can_read_back(analysis: Analysis) -> bool:
    return analysis.dataset.x_column is not None and not analysis.fit.loss.classifies


def read_back(
    analysis: Analysis, readings: Sequence[float] = (), progress: Progress | None = None
) -> list[ReadBack]:
    """The group's rows with a blank x, then the typed readings."""
    _check(analysis)
    asked: list[tuple[int | None, str, float, float | None]] = [
        *((row.line, row.label, row.y, row.weight) for row in analysis.unknowns),
        *((None, "", y, None) for y in (*analysis.readings, *readings)),
    ]
    fit, source = analysis.fit, analysis.dataset.choice.weights
    rivals = _rivals(analysis, progress) if asked else {}
    found = []
    for line, label, y, given in asked:
        if progress:
            progress(None)
        weight: Weight = given if given and 0 < given < math.inf else None
        if source in RULES:
            weight = partial(weight_rule, RULES[source])
        reading = invert(fit, y, weight)
        if source and weight is None:
            reading = replace(reading, flags=(*reading.flags, "mean weight assumed"))
        others = {name: recovery(rival, reading.x or 0.0, y)[0] for name, rival in rivals.items()}
        found.append(ReadBack(line, label, reading, {name: x for name, x in others.items() if x is not None}))
    return found


def unknowns(analysis: Analysis, readings: Sequence[float] = (), progress: Progress | None = None) -> Grid:
    found = read_back(analysis, readings, progress)
    dataset = analysis.dataset
    rows: list[tuple[Cell, ...]] = []
    for each in found:
        reading = each.reading
        name = "typed" if each.line is None else each.label or f"line {each.line}"
        width = None if reading.low is None or reading.high is None else reading.high - reading.low
        xs = [_x(analysis, x, width) for x in (reading.x, reading.low, reading.high, *reading.others)]
        flags = [flag.replace("the standards' ", "") for flag in reading.flags]
        flags += [f"also {other.text}" for other in xs[3:] if other is not None]
        shift = (
            None if each.shift is None else Shown(each.shift, "+" * (each.shift > 0) + number(each.shift, 2))
        )
        rows.append((name, _y(reading.y), *xs[:3], shift, ", ".join(flags)))
    notes = ["Low and high bound the 95% interval for one reading."]
    if any("no interval" in each.reading.flags for each in found):
        fit = analysis.fit
        notes = [f"{fit.spec.loss} gives no prediction band here." if fit.inference else fit.inference_note]
    notes.append("Shift is the furthest that another loss moves the answer.")
    headings = ("reading", dataset.y_name, dataset.names[0], "low", "high", "shift", "flags")
    return Grid(headings, rows, tuple(notes) if rows else (f"No row has a blank {dataset.names[0]}.",))


def standards(analysis: Analysis) -> Grid:
    """Each standard's x as read back from its own y, and that as a share of its known x."""
    _check(analysis)
    sample, dataset = analysis.sample, analysis.dataset
    shown = range(min(len(sample), MOST_STANDARDS))
    xs, ys = sample.X[: len(shown), 0].tolist(), sample.y[: len(shown)].tolist()
    found = [recovery(analysis.fit, x, y) for x, y in zip(xs, ys, strict=True)]
    assert dataset.x_column is not None
    # A share of a date would depend on where the calendar starts.
    shares = [share if dataset.x_column.kind == "number" else None for _, share in found]
    outliers = sample.spread(analysis.fit.outliers, 0)
    span = float(analysis.fit.curve.basis.width[0])
    return Grid.of(
        [
            ("row", [sample.number(i) for i in shown]),
            ("label", [sample.label(i) for i in shown]),
            (dataset.names[0], [_x(analysis, x, span) for x in xs]),
            (dataset.y_name, [_y(y) for y in ys]),
            ("read back", [_x(analysis, x, span) for x, _ in found]),
            ("recovery", [None if share is None else Shown(share, f"{share:.1%}") for share in shares]),
            ("weight", [Shown(w, f"{w:.2f}") for w in analysis.points.relative[: len(shown)].tolist()]),
            ("note", [sample.state_of(i) or "outlier" * bool(outliers[i]) for i in shown]),
        ],
        [f"The first {len(shown):,} of {len(sample):,} standards are shown."] * (len(shown) < len(sample)),
    )


def _check(analysis: Analysis) -> None:
    analysis.require_answer()
    if not can_read_back(analysis):
        raise InputError("read-back needs a regression on exactly one numeric predictor")


def _rivals(analysis: Analysis, progress: Progress | None) -> dict[str, Fit]:
    """The other losses' fits. A quantile is left out, as it estimates a different curve."""
    fits = {name: answer_or_reason(fit) for name, fit in all_losses(analysis, progress)}
    return {
        name: fit
        for name, fit in fits.items()
        if isinstance(fit, Fit) and fit is not analysis.fit and not fit.loss.uses_tau
    }


def _x(analysis: Analysis, x: float | None, width: float | None) -> Shown | None:
    """As a date or time if it is one; otherwise with digits enough to resolve `width`."""
    column = analysis.dataset.x_column
    if x is None or column is None:
        return None
    if column.kind != "number":
        return Shown(x, column.show(x))
    width = width or float(analysis.fit.curve.basis.width[0])
    digits = 3 + math.floor(math.log10(max(abs(x) / width, 1)))
    return Shown(x, number(x, min(max(digits, 4), 15)))


def _y(y: float) -> Shown:
    return Shown(y, f"{y:.7g}")
