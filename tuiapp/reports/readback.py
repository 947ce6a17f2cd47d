"""Calibration: x read back for unknowns, and how well the standards themselves read back."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine.analysis.assay_checks import recover
from engine.analysis.calibration import MEAN_WEIGHT, Reading, Weight, invert
from engine.digits import number
from engine.errors import InputError
from engine.progress import Progress
from engine.results.fit import Fit
from engine.spec import Spec
from tuiapp.reports.analysis import Analysis
from tuiapp.reports.comparison import all_losses, answer_or_reason
from tuiapp.reports.grid import Cell, Grid, Shown
from tuiapp.reports.groups import GroupResult
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.phrases import shortened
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
    def furthest(self) -> tuple[str, float] | None:
        """The other loss that moves x most, and by how much."""
        x = self.reading.x
        moves = [] if x is None else [(name, other - x) for name, other in self.rivals.items()]
        return max(moves, key=lambda move: abs(move[1]), default=None)


def recovery(fit: Fit, x: float, y: float) -> list[float | None]:
    return [None if math.isnan(each[0]) else float(each[0]) for each in recover(fit, [x], [y])]


def can_read_back(analysis: Analysis) -> bool:
    return _calibrates(analysis.dataset, analysis.fit.spec)


def check(dataset: Dataset, spec: Spec) -> None:
    if not _calibrates(dataset, spec):
        raise InputError("read-back needs a regression on exactly one numeric predictor; choose it with -x")


def _calibrates(dataset: Dataset, spec: Spec) -> bool:
    return dataset.x_column is not None and not spec.make_loss().classifies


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
            reading = replace(reading, flags=(*reading.flags, MEAN_WEIGHT))
        others = {name: recovery(rival, reading.x or 0.0, y)[0] for name, rival in rivals.items()}
        found.append(ReadBack(line, label, reading, {name: x for name, x in others.items() if x is not None}))
    return found


def unknowns(analysis: Analysis, readings: Sequence[float] = (), progress: Progress | None = None) -> Grid:
    return unknowns_grid(analysis, read_back(analysis, readings, progress))


def unknowns_grid(analysis: Analysis, found: Sequence[ReadBack]) -> Grid:
    dataset = analysis.dataset
    rows: list[tuple[Cell, ...]] = []
    for each, y in zip(found, _as_written([each.reading.y for each in found]), strict=True):
        reading = each.reading
        name = "typed" if each.line is None else shortened(each.label) or f"line {each.line}"
        width = None if reading.low is None or reading.high is None else reading.high - reading.low
        xs = [_x(analysis, x, width) for x in (reading.x, reading.low, reading.high, *reading.others)]
        flags = [flag.replace("the standards' ", "") for flag in reading.flags]
        flags += [f"also {other.text}" for other in xs[3:] if other is not None]
        rows.append((name, y, *xs[:3], _shift(each), ", ".join(flags)))
    notes = ["Low and high bound the 95% interval for one reading."]
    if any("no interval" in each.reading.flags for each in found):
        fit = analysis.fit
        notes = [f"{fit.spec.loss} gives no prediction band here." if fit.inference else fit.inference_note]
    if dataset.choice.weights in RULES and any(
        "range" in flag for each in found for flag in each.reading.flags
    ):
        notes.append(f"Out of range, the {dataset.choice.weights} rule is a guess: distrust that interval.")
    notes.append("Shift is the furthest that another loss, which is named, moves the answer.")
    headings = ("reading", dataset.y_name, dataset.names[0], "low", "high", "shift", "flags")
    return Grid(headings, rows, tuple(notes) if rows else (f"No row has a blank {dataset.names[0]}.",))


def group_unknowns(results: Iterable[GroupResult]) -> Grid:
    """The unknowns of every group that has a fit, in one table."""
    grids = {name: grid for name, analysis, _ in results if analysis and (grid := unknowns(analysis)).rows}
    if not grids:
        return Grid((), [], ("No group with a fit has anything to read back.",))
    rows = [(name, *row) for name, grid in grids.items() for row in grid.rows]
    notes = dict.fromkeys(note for grid in grids.values() for note in grid.notes)
    return Grid(("group", *next(iter(grids.values())).headings), rows, tuple(notes))


def standards(analysis: Analysis, most: int = MOST_STANDARDS) -> Grid:
    """Each standard's x as read back from its own y, and that as a share of its known x."""
    _check(analysis)
    sample, dataset = analysis.sample, analysis.dataset
    shown = range(min(len(sample), most))
    xs, ys = sample.X[: len(shown), 0].tolist(), sample.y[: len(shown)].tolist()
    found = [recovery(analysis.fit, x, y) for x, y in zip(xs, ys, strict=True)]
    plain = dataset.x_column is not None and dataset.x_column.kind == "number"
    # A share of a date would depend on where the calendar starts.
    shares = [share if plain else None for _, share in found]
    span = float(analysis.fit.ranges[1][0] - analysis.fit.ranges[0][0]) / 2
    return Grid.of(
        [
            ("row", [sample.number(i) for i in shown]),
            ("label", [sample.label(i) for i in shown]),
            (dataset.names[0], _as_written(xs) if plain else [_x(analysis, x, span) for x in xs]),
            (dataset.y_name, _as_written(ys)),
            ("read back", [_x(analysis, x, span) for x, _ in found]),
            ("recovery", [None if share is None else Shown(share, f"{share:.1%}") for share in shares]),
            ("weight", [Shown(w, f"{w:.2f}") for w in analysis.points.relative[: len(shown)].tolist()]),
            ("note", [sample.state_of(i) or "outlier" * bool(analysis.outliers[i]) for i in shown]),
        ],
        [f"The first {len(shown):,} of {len(sample):,} standards are shown."] * (len(shown) < len(sample)),
    )


def _check(analysis: Analysis) -> None:
    analysis.require_answer()
    check(analysis.dataset, analysis.fit.spec)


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
    width = width or float(analysis.fit.ranges[1][0] - analysis.fit.ranges[0][0]) / 2
    digits = 3 + math.floor(math.log10(max(abs(x) / width, 1)))
    return Shown(x, number(x, min(max(digits, 4), 15)))


def _shift(found: ReadBack) -> Shown | None:
    if found.furthest is None:
        return None
    loss, move = found.furthest
    return Shown(move, f"{'+' * (move > 0)}{number(move, 2)} ({loss})")


def _as_written(values: Sequence[float]) -> Sequence[Cell]:
    """With the decimals that they were given with, if those are few."""
    for places in range(7):
        if all(round(value, places) == value and abs(value) < 1e15 for value in values):
            return [Shown(value, f"{value:.{places}f}") for value in values]
    return [Shown(value, number(value, 6)) for value in values]
