"""A sample's standards, QCs and unknowns, handed to the engine's functions of a calibration run."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

import engine
from engine import Bools, Fit, Floats, InputError, Notice, Spec, brief, counted
from tuiapp.tables.dataset import Dataset
from tuiapp.tables.phrases import on_lines
from tuiapp.tables.roles import Measurement
from tuiapp.tables.weights import RULES, weight_rule
from tuiapp.workspace.sample import Sample
from tuiapp.workspace.state import Workspace

#: The label of a reading that is not in the file.
TYPED = "typed"


def calibrates(dataset: Dataset, spec: Spec) -> bool:
    return dataset.x_units is not None and not spec.make_loss().classifies


def check(dataset: Dataset, spec: Spec) -> None:
    if not calibrates(dataset, spec):
        raise InputError("read-back needs a regression on exactly one numeric predictor", "no_read_back")


def is_amount(dataset: Dataset) -> bool:
    """Whether x has a true zero. A share of a date would depend on where the calendar starts."""
    return dataset.x_column is not None and dataset.x_column.kind == "number"


def calibration_of(fit: Fit, sample: Sample) -> engine.Calibration:
    dataset = sample.dataset
    assert sample.x is not None
    rule = partial(weight_rule, dataset.choice.weights) if dataset.choice.weights in RULES else None
    return engine.Calibration(fit, sample.x[sample.included], dataset.predictors, rule, is_amount(dataset))


class Control(NamedTuple):
    """A standard, QC or blank of the run. One with a `fault`, such as being excluded, cannot pass."""

    measurement: Measurement
    fault: str = ""


def controls(sample: Sample, role: str) -> list[Control]:
    """The group's QCs or blanks, or its standards that are not among the points, in the file's order."""
    found = [Control(each) for each in (*sample.qcs, *sample.blanks) if each.role == role]
    found += [Control(each, "excluded") for each, _ in sample.set_aside if each.role == role]
    found += [Control(each, "no reading") for each in sample.unread if each.role == role]
    return sorted(found, key=lambda control: control.measurement.row)


def known_values(found: Sequence[Control]) -> tuple[Floats, Floats, Floats]:
    """x, y and the dilution. y is NaN for a reading that does not count, and x where it is not given."""
    rows = [(math.nan if m.x is None else m.x, math.nan if fault else m.y, m.dilution) for m, fault in found]
    x, y, dilutions = np.array(rows, dtype=float).reshape(-1, 3).T
    return x, y, dilutions


def is_judged(sample: Sample, workspace: Workspace) -> bool:
    """Whether the user asked, or there is a QC of known x."""
    dataset = sample.dataset
    if workspace.accept is not None:
        return True
    if not (dataset.qcs or dataset.unread) or not is_amount(dataset):
        return False
    return any(control.measurement.x for control in controls(sample, "qc"))


def acceptance_of(
    calibration: engine.Calibration, sample: Sample, used: Bools, workspace: Workspace
) -> engine.Acceptance:
    """Its standards are the sample's points, then those that could not be read."""
    assert sample.x is not None
    x, y, _ = known_values(controls(sample, "standard"))
    # A date or a time has no recovery, so none of its standards can pass.
    readings = np.where(used & calibration.is_amount, sample.y, np.nan)
    standards = np.r_[sample.x, x], np.r_[readings, y]
    qcs = known_values(controls(sample, "qc"))
    return engine.accept(calibration, standards, qcs, workspace.accept or engine.USUAL_TOLERANCE)


def run_text(acceptance: engine.Acceptance, edited: bool) -> str:
    if not acceptance.passed:
        return f"RUN FAILED: {'; '.join(acceptance.reasons)}."
    (standards, all_standards), (qcs, all_qcs) = acceptance.standards.count, acceptance.qcs.count
    outcome = "With the what-if points, the run would pass" if edited else "Run passed"
    text = f"{outcome}: {standards:,} of {counted(all_standards, 'standard')}"
    return f"{text} and {qcs:,} of {counted(all_qcs, 'QC')}." if all_qcs else f"{text}, and there are no QCs."


def cautions(calibration: engine.Calibration, sample: Sample) -> list[Notice]:
    """What a reader of the outcome should know, though it has no part in it."""
    found = []
    qcs = [each for each in sample.qcs if each.x]
    flags = calibration.range_flags(np.array([each.y for each in qcs], dtype=float))
    if lines := [each.line for each, own in zip(qcs, flags, strict=True) if own]:
        verb = "reads" if len(lines) == 1 else "read"
        text = f"{counted(len(lines), 'QC')} {verb} outside the standards' range ({_on(lines)})."
        found.append(Notice(text, "qc_range", lines=lines))
    results = results_of(calibration, sample.dataset, sample.blanks, pooled=False) if sample.blanks else []
    pairs = zip(sample.blanks, results, strict=True)
    if seen := [(blank.line, each.x or 0.0) for blank, each in pairs if is_detected(calibration, each)]:
        lines, standards = [line for line, _ in seen], calibration.standards
        share = max(x for _, x in seen) / standards[standards > 0].min()
        blanks, size = ("A blank was", "at") if len(seen) == 1 else (f"{len(seen):,} blanks were", "at up to")
        text = f"{blanks} detected ({_on(lines)}), {size} {share:.0%} of the lowest standard."
        found.append(Notice(text, "blank_detected", lines=lines))
    return found


def _on(lines: Sequence[int]) -> str:
    """Several wells may share a line."""
    return on_lines(sorted(set(lines)))


def is_detected(calibration: engine.Calibration, result: engine.SampleResult) -> bool:
    """Whether an undiluted result is above the critical value."""
    found = engine.limits(calibration)
    return found is not None and found.critical is not None and (result.x or 0) > found.critical


def tolerance_text(acceptance: engine.Acceptance) -> str:
    usual, lowest = map(brief, acceptance.tolerance)
    return f"To pass, a recovery must be within {usual}%, or {lowest}% at the lowest standard."


def results_of(
    calibration: engine.Calibration, dataset: Dataset, found: Sequence[Measurement], pooled: bool = True
) -> list[engine.SampleResult]:
    """Unknowns or blanks read back: as samples, or else each on its own and undiluted."""
    weights = None
    if dataset.choice.weights is not None and calibration.rule is None:
        weights = [each.weight if each.weight and 0 < each.weight < math.inf else math.nan for each in found]
    y, as_read = [each.y for each in found], [each.reading for each in found]
    if not pooled:
        return engine.read_samples(calibration, y, None, 1.0, weights, as_read)
    labels, dilutions = [each.sample for each in found], [each.dilution for each in found]
    return engine.read_samples(calibration, y, labels, dilutions, weights, as_read)


def typed(dataset: Dataset, readings: Sequence[float]) -> list[Measurement]:
    """Readings typed in the y column's own units, as unknowns on no line of the file."""
    fitted = dataset.y_units.to_fit(np.array(readings, dtype=float)).tolist()
    for reading, y in zip(readings, fitted, strict=True):
        if not math.isfinite(y):
            message = f"cannot read back from {reading:g}, where {dataset.y_name} has no finite value"
            raise InputError(message, "reading", value=reading)
    return [
        Measurement(
            row=-1,
            line=0,
            label="",
            y=y,
            weight=None,
            group=None,
            part="",
            role="unknown",
            sample=TYPED,
            dilution=1.0,
            x=None,
            reading=reading,
        )
        for reading, y in zip(readings, fitted, strict=True)
    ]
